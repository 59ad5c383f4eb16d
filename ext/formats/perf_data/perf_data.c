/* The two layouts of a recording. A pipe has a short header and then only records. A file has
 *
 *     a header    the events' ids    their attributes    the records    the features' sections
 *
 * Input cannot go back, so what lies before and after the records is held whole. */
#include "formats/perf_data/perf_data.h"

#define MAGIC "PERFILE2"
#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    SECTION_ENTRY_SIZE = 16,
    FEATURE_WORDS = 4,
    FEATURES_PER_WORD = 64,
    FEATURE_COUNT = FEATURE_WORDS * FEATURES_PER_WORD,
};

typedef struct {
    uint64_t offset;
    uint64_t size;
} PerfSection;

typedef struct {
    uint64_t event_size; /* its attributes, and the section of its ids */
    PerfSection events;
    PerfSection records;
    uint64_t features[FEATURE_WORDS];
    Buffer before; /* the records */
    Buffer after;
    bool has_read_after;
} PerfFile;

static _Noreturn void fail_header(const PerfData *data) {
    input_fail(data->input, "the header of the recording is cut off or damaged; get the whole "
                            "file, or record again");
}

static PerfSection take_section(PerfFields *fields) {
    uint64_t offset = take_u64(fields);
    return (PerfSection){offset, take_u64(fields)};
}

static uint64_t end_of_records(const PerfFile *file) {
    return file->records.offset + file->records.size;
}

/* NO_TEXT if the file does not have all of it. */
static Text section_bytes(const PerfFile *file, PerfSection section) {
    bool is_after = section.offset >= end_of_records(file);
    PerfFields fields = {.rest = buffer_text(is_after ? &file->after : &file->before)};
    (void)take_bytes(&fields, section.offset - (is_after ? end_of_records(file) : 0));
    Text bytes = take_bytes(&fields, section.size);
    return fields.is_short && section.size ? NO_TEXT : bytes;
}

static bool has_feature(const PerfFile *file, size_t feature) {
    return file->features[feature / FEATURES_PER_WORD] >> feature % FEATURES_PER_WORD & 1;
}

static void read_header(PerfData *data, PerfFile *file) {
    if (!input_need(data->input, FILE_HEADER_SIZE)) {
        fail_header(data);
    }
    PerfFields fields = {.rest = text_from(input_window(data->input), PIPE_HEADER_SIZE)};
    file->event_size = take_u64(&fields);
    file->events = take_section(&fields);
    file->records = take_section(&fields);
    (void)take_section(&fields); /* no longer used */
    for (size_t i = 0; i < FEATURE_WORDS; i++) {
        file->features[i] = take_u64(&fields);
    }
    if (file->event_size <= SECTION_ENTRY_SIZE || file->records.offset < FILE_HEADER_SIZE ||
        file->records.size >= PERF_NO_END - file->records.offset ||
        !input_take(data->input, file->records.offset, &file->before)) {
        fail_header(data);
    }
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        if (has_feature(file, feature)) {
            perf_data_refuse_feature(data, feature);
        }
    }
}

static void read_events(PerfData *data, const PerfFile *file) {
    PerfFields fields = {.rest = section_bytes(file, file->events)};
    do {
        Text attributes = take_bytes(&fields, file->event_size - SECTION_ENTRY_SIZE);
        Text ids = section_bytes(file, take_section(&fields));
        if (fields.is_short || !ids.ptr) {
            fail_header(data);
        }
        perf_data_add_event(data, attributes, ids);
    } while (fields.rest.len);
}

static void read_features(PerfData *data, const PerfFile *file) {
    PerfFields table = {.rest = buffer_text(&file->after)};
    bool is_whole = true;
    for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
        if (has_feature(file, feature)) {
            Text section = section_bytes(file, take_section(&table));
            if (section.ptr && !table.is_short) {
                perf_data_read_feature(data, feature, section);
            } else {
                is_whole = false;
            }
        }
    }
    if (!is_whole) {
        profile_warn(data->profile, NO_POSITION,
                     "the end of the recording is cut off or damaged; it has no samples, but "
                     "build-ids and the names of events can be missing");
    }
}

/* Reads the file a second time for what follows the records, unless it comes through a pipe. */
static void look_ahead(PerfData *data, PerfFile *file) {
    if (file->has_read_after || !file->records.size) {
        return;
    }
    Heap *heap = heap_child(data->heap);
    Input *again = reading_open_again(data->reading, heap);
    if (again) {
        (void)input_take(again, end_of_records(file), NULL);
        (void)input_take(again, UINT64_MAX, &file->after);
        file->has_read_after = true;
    }
    heap_release(heap);
}

static bool has_stack_dumps(const PerfData *data) {
    for (size_t i = 0; i < data->events.count; i++) {
        if (data->events.items[i]->fields & HAS_STACK) {
            return true;
        }
    }
    return false;
}

static void read_file(PerfData *data) {
    PerfFile file = {.before.heap = data->heap, .after.heap = data->heap};
    read_header(data, &file);
    /* `perf inject` puts them there when it makes a file of a pipe. */
    if (file.events.offset > file.records.offset) {
        look_ahead(data, &file);
    }
    read_events(data, &file);
    if (!file.records.size) {
        profile_lose(data->profile, NO_POSITION,
                     "perf did not finish this recording, as when it is killed or still runs; "
                     "the last samples are missing");
        (void)perf_data_read_records(data, PERF_NO_END);
        return;
    }
    /* No stack can be unwound before the build-ids have shown which binaries to trust. */
    if (has_stack_dumps(data) && has_feature(&file, FEATURE_BUILD_IDS)) {
        look_ahead(data, &file);
        data->queue.holds_all = !file.has_read_after;
    }
    if (file.has_read_after) {
        read_features(data, &file);
    }
    if (!perf_data_read_records(data, end_of_records(&file))) {
        uint64_t unread = end_of_records(&file) - (uint64_t)input_offset(data->input);
        if (!input_take(data->input, unread, NULL)) {
            return;
        }
    }
    if (!file.has_read_after) {
        (void)input_take(data->input, UINT64_MAX, &file.after);
        read_features(data, &file);
    }
}

static void check_magic(Input *input) {
    (void)input_need(input, PIPE_HEADER_SIZE);
    Text head = input_window(input);
    if (text_starts_with(head, BIG_ENDIAN_MAGIC) || text_starts_with(head, FIRST_MAGIC)) {
        input_fail(input, "this recording is from a big-endian machine or a perf before 3.4; "
                          "convert it with: perf script -i perf.data > perf.txt");
    }
    if (!text_starts_with(head, MAGIC)) {
        task_fail_at(input->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this does not start as perf's recordings do; leave out format=perf-data");
    }
}

static void read_perf_data(Reading *reading) {
    Input *input = reading->input;
    check_magic(input);
    Heap *heap = reading->scratch;
    PerfData data = {
        .reading = reading,
        .task = reading->task,
        .input = input,
        .heap = heap,
        .profile = reading_add_profile(reading, true),
        .text.heap = heap,
        .queue.rounds = {{.heap = heap}, {.heap = heap}},
        .known_frames = HEAP_ARRAY(heap, PerfKnownFrame, PERF_KNOWN_FRAMES),
        .kernel.version = 1,
        .last_version = 1,
    };
    data.stack_queue = stack_queue_new(heap, data.profile, &data.profile->samples.stacks);
    PerfFields fields = {.rest = input_window(input)};
    (void)take_bytes(&fields, strlen(MAGIC));
    if (take_u64(&fields) == PIPE_HEADER_SIZE) {
        input->pos += PIPE_HEADER_SIZE;
        (void)perf_data_read_records(&data, PERF_NO_END);
    } else {
        read_file(&data);
    }
    if (!data.events.count) {
        fail_header(&data);
    }
    perf_data_empty_queue(&data);
    perf_data_note_losses(&data);
    perf_data_finish_samples(&data);
    perf_data_finish_mappings(&data);
    perf_data_add_metrics(&data);
}

static Bid bid_perf_data(const Probe *probe) {
    return strong_bid_if(text_starts_with(probe->head, MAGIC) ||
                         text_starts_with(probe->head, BIG_ENDIAN_MAGIC) ||
                         text_starts_with(probe->head, FIRST_MAGIC));
}

const Format perf_data_format = {
    .name = "perf-data",
    .description = "The recordings of Linux perf, with names from the binaries that ran",
    .produced_by = "perf record -g ./app",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid_perf_data,
    .read = read_perf_data,
};
