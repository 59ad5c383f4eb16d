/* What perf notes about a recording as a whole. A file has these in sections after its data, and a
 * pipe in records before it. */
#include "base/json_write.h"
#include "formats/perf_data/perf_data.h"

static Text take_string(PerfFields *fields) {
    return before_nul(take_bytes(fields, take_u32(fields)));
}

static void read_build_ids(PerfData *data, Text section) {
    while (section.len >= RECORD_HEADER_SIZE) {
        task_step(data->task);
        PerfRecord record = perf_record_at(section.ptr);
        if (record.size < RECORD_HEADER_SIZE || record.size > section.len) {
            break;
        }
        perf_data_read_build_id(data, &record);
        section = text_from(section, record.size);
    }
}

/* In the order of the attributes. */
static void read_event_names(PerfData *data, PerfFields *fields) {
    uint32_t count = take_u32(fields);
    uint32_t attributes_size = take_u32(fields);
    for (size_t i = 0; i < count && i < data->events.count; i++) {
        (void)take_bytes(fields, attributes_size);
        uint32_t ids = take_u32(fields);
        Text name = take_string(fields);
        (void)take_items(fields, ids, WORD_SIZE);
        if (!fields->is_short) {
            data->events.items[i]->name = heap_text(data->heap, name);
        }
    }
}

static Text take_command_line(PerfData *data, PerfFields *fields) {
    Buffer *line = &data->text;
    line->len = 0;
    for (uint32_t left = take_u32(fields); left && !fields->is_short; left--) {
        task_step(data->task);
        buffer_add_string(line, line->len ? " " : "");
        buffer_add(line, take_string(fields));
    }
    return buffer_text(line);
}

void perf_data_refuse_feature(PerfData *data, uint64_t feature) {
    if (feature == FEATURE_STAT) {
        task_fail(data->task, "this is from `perf stat record`, which takes no samples; "
                              "record with `perf record`");
    }
    if (feature == FEATURE_DIRECTORY) {
        task_fail(data->task, "this is from `perf record --threads`, whose samples are in other "
                              "files; convert the directory with: perf script -i DIR > perf.txt");
    }
}

void perf_data_read_feature(PerfData *data, uint64_t feature, Text section) {
    /* As in the header that `perf script` prints. */
    static const char *const META_KEYS[] = {
        [FEATURE_HOSTNAME] = "hostname",       [FEATURE_OS_RELEASE] = "os_release",
        [FEATURE_VERSION] = "perf_version",    [FEATURE_ARCH] = "arch",
        [FEATURE_CPU_DESCRIPTION] = "cpudesc", [FEATURE_CPU_ID] = "cpuid",
        [FEATURE_COMMAND_LINE] = "cmdline",
    };
    PerfFields fields = {.rest = section};
    if (feature == FEATURE_BUILD_IDS) {
        read_build_ids(data, section);
    } else if (feature == FEATURE_EVENTS) {
        read_event_names(data, &fields);
    } else if (feature < COUNT_OF(META_KEYS) && META_KEYS[feature] &&
               !(data->features_in_meta >> feature & 1)) {
        Text value = feature == FEATURE_COMMAND_LINE ? take_command_line(data, &fields)
                                                     : take_string(&fields);
        json_put_string_member(&data->profile->meta, META_KEYS[feature], value);
        data->features_in_meta |= 1U << feature;
        if (feature == FEATURE_ARCH) {
            data->processor_name = heap_text(data->heap, value);
        }
    }
}
