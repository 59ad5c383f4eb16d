/* The events of a recording: what their samples hold, which one a record belongs to, and their
 * metrics. A file names its events after its data, so the metrics are made last. */
#include <inttypes.h>

#include "base/json_write.h"
#include "formats/perf/perf.h"
#include "formats/perf_data/perf_data.h"

enum {
    SMALLEST_ATTRIBUTES = 64,
    UNUSED_ATTRIBUTES_SIZE = 24, /* between the flags and the kinds of branches */
    MOST_EVENTS = 65536,
};

/* With --no-period, the kernel varies the period to keep a frequency, and does not record it. */
static bool lacks_periods(const PerfAttributes *event) {
    return event->flags & EVENT_HAS_FREQUENCY && !(event->fields & HAS_PERIOD);
}

void perf_data_add_event(PerfData *data, Text attributes, Text ids) {
    if (attributes.len < SMALLEST_ATTRIBUTES || data->events.count == MOST_EVENTS) {
        input_fail(data->input, "the description of an event is damaged; record again");
    }
    PerfFields fields = {.rest = attributes};
    PerfAttributes *event = HEAP_NEW(data->heap, PerfAttributes);
    event->type = take_u32(&fields);
    (void)take_u32(&fields); /* the size */
    event->config = take_u64(&fields);
    event->period = take_u64(&fields);
    event->fields = take_u64(&fields);
    event->counter_fields = take_u64(&fields);
    event->flags = take_u64(&fields);
    if (lacks_periods(event)) {
        event->period = 1;
    }
    (void)take_bytes(&fields, UNUSED_ATTRIBUTES_SIZE);
    event->branch_kinds = take_u64(&fields);
    event->registers = take_u64(&fields);

    for (size_t at = 0; at + WORD_SIZE <= ids.len; at += WORD_SIZE) {
        task_step(data->task);
        *id_map_at(data->heap, &data->event_ids, word_at(ids.ptr + at)) =
            (uint32_t)data->events.count;
    }
    array_append(data->heap, &data->events, event);
}

PerfAttributes *perf_data_event_with_id(const PerfData *data, uint64_t id) {
    uint32_t index = id_map_get(&data->event_ids, id);
    return index == NO_ID ? NULL : data->events.items[index];
}

/* The word that starts so many bytes into the record, or before its end. 0 if there is none. */
static uint64_t word_after(const PerfRecord *record, size_t size) {
    return size + WORD_SIZE <= record->body.len ? word_at(record->body.ptr + size) : 0;
}

static uint64_t word_before_end(const PerfRecord *record, size_t size) {
    return size && size <= record->body.len ? word_at(text_end(record->body) - size) : 0;
}

/* perf sees to it that all events have the id in one place. */
static uint64_t id_of(const PerfAttributes *first, const PerfRecord *record) {
    bool is_sample = record->type == RECORD_SAMPLE;
    if (!is_sample && !(first->flags & EVENT_MARKS_ALL_RECORDS)) {
        return 0;
    }
    if (first->fields & HAS_IDENTIFIER) {
        return is_sample ? word_after(record, 0) : word_before_end(record, WORD_SIZE);
    }
    if (!(first->fields & HAS_ID)) {
        return 0;
    }
    size_t before = size_of_words(first->fields, HAS_IP | HAS_TID | HAS_TIME | HAS_ADDRESS);
    size_t from = size_of_words(first->fields, HAS_ID | HAS_STREAM_ID | HAS_CPU);
    return is_sample ? word_after(record, before) : word_before_end(record, from);
}

PerfAttributes *perf_data_event_of(const PerfData *data, const PerfRecord *record) {
    if (!data->events.count) {
        return NULL;
    }
    PerfAttributes *first = data->events.items[0];
    uint64_t id = data->events.count > 1 ? id_of(first, record) : 0;
    return id ? perf_data_event_with_id(data, id) : first;
}

uint64_t perf_data_time_of(const PerfAttributes *event, const PerfRecord *record) {
    if (!event || !(event->fields & HAS_TIME)) {
        return 0;
    }
    if (record->type == RECORD_SAMPLE) {
        return word_after(record, size_of_words(event->fields, HAS_IDENTIFIER | HAS_IP | HAS_TID));
    }
    const uint64_t last_fields = HAS_TIME | HAS_ID | HAS_STREAM_ID | HAS_CPU | HAS_IDENTIFIER;
    return event->flags & EVENT_MARKS_ALL_RECORDS
               ? word_before_end(record, size_of_words(event->fields, last_fields))
               : 0;
}

void perf_data_add_value(PerfData *data, PerfAttributes *event, SampleId sample, uint64_t period) {
    if (!event->collected.values.count) {
        array_append(data->heap, &data->sampled_events, event);
    }
    event->has_weights |= period != 1;
    metric_add_value(data->profile, &event->collected, sample, (double)period);
}

/* --- Metrics --- */

/* For a recording that has lost its names, as when the recorder was killed. */
static Text make_name(Heap *heap, const PerfAttributes *event) {
    static const char *const HARDWARE[] = {
        "cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branches",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
    };
    static const char *const SOFTWARE[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults",
    };
    Buffer name = {.heap = heap};
    if (event->type == EVENT_TYPE_HARDWARE && event->config < COUNT_OF(HARDWARE)) {
        buffer_add_string(&name, HARDWARE[event->config]);
    } else if (event->type == EVENT_TYPE_SOFTWARE && event->config < COUNT_OF(SOFTWARE)) {
        buffer_add_string(&name, SOFTWARE[event->config]);
    } else {
        buffer_printf(&name, "type%" PRIu32 "-0x%" PRIx64, event->type, event->config);
    }
    if (event->flags & (EVENT_EXCLUDES_USER | EVENT_EXCLUDES_KERNEL | EVENT_EXCLUDES_HYPERVISOR)) {
        buffer_printf(&name, ":%s%s%s", event->flags & EVENT_EXCLUDES_KERNEL ? "" : "k",
                      event->flags & EVENT_EXCLUDES_USER ? "" : "u",
                      event->flags & EVENT_EXCLUDES_HYPERVISOR ? "" : "h");
    }
    return buffer_text(&name);
}

static void add_metric(PerfData *data, const PerfAttributes *event) {
    if (text_is(event->name, "offcpu-time") && event->fields & HAS_RAW) {
        task_fail(data->task, "this perf keeps --off-cpu samples inside BPF output, which is not "
                              "read; convert the file with: perf script > perf.txt");
    }
    bool has_periods =
        event->has_weights || !(event->type == EVENT_TYPE_TRACEPOINT || lacks_periods(event));
    Metric *metric = perf_add_event_metric(data->profile, &data->text, event->name, has_periods);
    metric->values = event->collected.values;
    metric->sample_ids = event->collected.sample_ids;
}

void perf_data_add_metrics(PerfData *data) {
    Buffer *meta = &data->profile->meta;
    for (size_t i = 0; i < data->events.count; i++) {
        PerfAttributes *event = data->events.items[i];
        if (!event->name.len) {
            event->name = make_name(data->heap, event);
        }
        if (i == 0) {
            json_put_key(meta, text_of("events"));
        }
        buffer_add_char(meta, i ? ',' : '[');
        json_put_string(meta, event->name);
    }
    buffer_add_string(meta, data->events.count ? "]" : "");
    for (size_t i = 0; i < data->sampled_events.count; i++) {
        task_poll(data->task);
        add_metric(data, data->sampled_events.items[i]);
    }
    perf_finish_metrics(data->profile, &data->text);
}
