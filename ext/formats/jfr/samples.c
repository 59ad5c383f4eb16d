/* From a chunk's events to samples, with their stacks, threads and labels. */
#include <inttypes.h>

#include "base/json_write.h"
#include "formats/jfr/jfr.h"

/* The first of them that a file has is its default. */
typedef enum {
    MEASURE_SAMPLES,
    MEASURE_CPU,
    MEASURE_WALL,
    MEASURE_ALLOC,
    MEASURE_ALLOC_TLAB,
    MEASURE_MALLOC,
    MEASURE_LOCK,
    MEASURE_PARK,
    MEASURE_WAIT,
    MEASURE_SLEEP,
    MEASURE_NATIVE,
    MEASURE_COUNT,
} JfrMeasure;

static const struct {
    const char *name;
    const char *unit;
    JfrRole weight; /* JFR_UNUSED where each event counts as one */
} MEASURES[MEASURE_COUNT] = {
    [MEASURE_SAMPLES] = {"samples", "samples", JFR_UNUSED},
    [MEASURE_CPU] = {"cpu", "ns", JFR_SAMPLING_PERIOD},
    [MEASURE_WALL] = {"wall", "samples", JFR_SAMPLES},
    [MEASURE_ALLOC] = {"alloc", "bytes", JFR_WEIGHT},
    [MEASURE_ALLOC_TLAB] = {"alloc_tlab", "bytes", JFR_ALLOCATION_SIZE},
    [MEASURE_MALLOC] = {"malloc", "bytes", JFR_SIZE},
    [MEASURE_LOCK] = {"lock", "ns", JFR_DURATION},
    [MEASURE_PARK] = {"park", "ns", JFR_DURATION},
    [MEASURE_WAIT] = {"wait", "ns", JFR_DURATION},
    [MEASURE_SLEEP] = {"sleep", "ns", JFR_DURATION},
    [MEASURE_NATIVE] = {"native", "samples", JFR_UNUSED},
};

/* What an event can tell of costs that are in no row. */
typedef enum {
    GAP_NONE,
    GAP_CPU_SAMPLES,
    GAP_BUFFER,
    GAP_DATADOG,
    GAP_COUNT,
} JfrGap;

static const struct {
    const char *name;
    JfrMeasure measure;
} EVENTS[] = {
    {"jdk.ExecutionSample", MEASURE_SAMPLES},
    {"jdk.CPUTimeSample", MEASURE_CPU},
    {"profiler.WallClockSample", MEASURE_WALL},
    {"jdk.ObjectAllocationSample", MEASURE_ALLOC},
    {"jdk.ObjectAllocationInNewTLAB", MEASURE_ALLOC_TLAB},
    {"jdk.ObjectAllocationOutsideTLAB", MEASURE_ALLOC_TLAB},
    {"profiler.Malloc", MEASURE_MALLOC},
    {"jdk.JavaMonitorEnter", MEASURE_LOCK},
    {"jdk.ThreadPark", MEASURE_PARK},
    {"jdk.JavaMonitorWait", MEASURE_WAIT},
    {"jdk.ThreadSleep", MEASURE_SLEEP},
    {"jdk.NativeMethodSample", MEASURE_NATIVE},
};

struct JfrSamples {
    Profile *profile;
    Metric *metrics[MEASURE_COUNT];
    uint64_t gaps[GAP_COUNT];
    JfrNames names;
    Buffer labels;
};

/* What three fields of a type came to, so that their constants are decoded once. */
typedef struct {
    const JfrType *type;
    uint64_t values[3];
    uint32_t id;
} JfrMemo;

typedef struct {
    ARRAY(JfrMemo) list;
    HashIndex index;
} JfrMemos;

/* An event that will be a sample. */
typedef struct {
    double weight;
    double time; /* NAN if it has none */
    JfrMeasure measure;
    uint32_t trace;   /* NO_ID if it has none */
    uint32_t context; /* in JfrEvents.contexts */
} JfrSample;

struct JfrEvents {
    const JfrChunk *chunk;
    ARRAY(JfrSample) samples;
    uint64_t gaps[GAP_COUNT];
    ARRAY(JfrPlace) trace_places; /* in the order of their first samples */
    JfrTraces traces;
    JfrMemos context_memos;
    ARRAY(JfrPlace) contexts; /* the first event with each */
};

/* NO_ID at first, to be set. It moves when the next is added. */
static inline uint32_t *memo_at(Heap *heap, JfrMemos *memos, const JfrType *type, uint64_t first,
                                uint64_t second, uint64_t third) {
    uint64_t hash = hash_mix(hash_mix(type->index, first) ^ third, second);
    HashProbe probe = hash_probe(&memos->index, hash);
    for (uint32_t at; hash_next(&probe, &at);) {
        JfrMemo *memo = &memos->list.items[at];
        if (memo->type == type && memo->values[0] == first && memo->values[1] == second &&
            memo->values[2] == third) {
            return &memo->id;
        }
    }
    hash_insert(heap, &memos->index, hash, (uint32_t)memos->list.count);
    array_append(heap, &memos->list, (JfrMemo){type, {first, second, third}, NO_ID});
    return &array_last(&memos->list).id;
}

/* Stacks. */

static uint32_t trace_of(JfrEvents *events, const JfrRecord *event) {
    JfrConstant *known = jfr_constant(events->chunk, event, JFR_STACK_TRACE);
    if (known && known->trace != NO_ID) {
        return known->trace;
    }
    JfrPlace place = jfr_place(events->chunk, event, JFR_STACK_TRACE);
    if (!place.type) {
        return NO_ID;
    }
    uint32_t trace = (uint32_t)events->trace_places.count;
    array_append(events->chunk->heap, &events->trace_places, place);
    if (known) {
        known->trace = trace;
    }
    return trace;
}

/* Threads and labels. */

static StringId labels_of(JfrSamples *samples, const JfrChunk *chunk, const JfrRecord *event) {
    Buffer *labels = &samples->labels;
    labels->len = 0;
    JfrRecord class;
    jfr_read_record(chunk, jfr_place(chunk, event, JFR_CLASS), &class);
    Text recorded = jfr_text(chunk, &class, JFR_NAME, &samples->names.class_name);
    if (recorded.len) {
        samples->names.text.len = 0;
        jfr_add_class_name(&samples->names.text, recorded);
        json_put_string_member(labels, "class", buffer_text(&samples->names.text));
    }
    Text state = jfr_text(chunk, event, JFR_STATE, &samples->names.text);
    if (state.len) {
        json_put_string_member(labels, "state", state);
    }
    return profile_optional_string(samples->profile, json_end_object(labels));
}

static JfrRole thread_role(const JfrType *type) {
    return type->by_role[JFR_SAMPLED_THREAD] ? JFR_SAMPLED_THREAD : JFR_EVENT_THREAD;
}

static uint32_t context_of(JfrEvents *events, const JfrRecord *event, uint32_t offset) {
    Heap *heap = events->chunk->heap;
    const uint64_t *values = event->values;
    uint32_t *id = memo_at(heap, &events->context_memos, event->type,
                           values[thread_role(event->type)], values[JFR_STATE], values[JFR_CLASS]);
    if (*id == NO_ID) {
        *id = (uint32_t)events->contexts.count;
        array_append(heap, &events->contexts, (JfrPlace){event->type, offset});
    }
    return *id;
}

static ContextId intern_context(JfrSamples *samples, const JfrChunk *chunk, JfrPlace place) {
    JfrRecord event;
    jfr_read_record(chunk, place, &event);
    JfrRecord thread;
    jfr_read_record(chunk, jfr_place(chunk, &event, thread_role(place.type)), &thread);
    int64_t tid = jfr_number(&thread, JFR_OS_THREAD_ID);
    Context context = {.pid = UNKNOWN, .tid = tid ? tid : UNKNOWN};
    Text name = jfr_text(chunk, &thread, JFR_JAVA_NAME, &samples->names.text);
    name = name.len ? name : jfr_text(chunk, &thread, JFR_OS_NAME, &samples->names.text);
    context.thread = profile_optional_string(samples->profile, name);
    context.labels = labels_of(samples, chunk, &event);
    return profile_intern_context(samples->profile, context);
}

/* Events. */

static Metric *metric_for(JfrSamples *samples, JfrMeasure measure) {
    if (!samples->metrics[measure]) {
        Metric *metric = profile_add_metric(samples->profile, text_of(MEASURES[measure].name),
                                            text_of(MEASURES[measure].unit));
        metric->counting = COUNT_ONE_EACH;
        if (measure == MEASURE_WALL) {
            metric->counting = COUNT_BY_PERIOD;
            metric->period = 1;
        }
        samples->metrics[measure] = metric;
    }
    return samples->metrics[measure];
}

static double weight_of(const JfrCursor *cursor, const JfrRecord *event, JfrMeasure measure) {
    JfrRole role = MEASURES[measure].weight;
    if (role == JFR_UNUSED) {
        return 1;
    }
    if (measure == MEASURE_ALLOC_TLAB && jfr_number(event, JFR_TLAB_SIZE)) {
        role = JFR_TLAB_SIZE;
    }
    if (!jfr_has_number(event, role)) {
        jfr_fail(cursor, "an event lacks the field that holds its cost");
    }
    double weight = (double)jfr_number(event, role);
    /* Whole nanoseconds, as the JDK gives them, add up exactly. */
    bool is_in_ticks = role == JFR_DURATION || role == JFR_SAMPLING_PERIOD;
    return is_in_ticks ? trunc(weight / cursor->chunk->ticks_per_ns) : weight;
}

static double time_of(const JfrChunk *chunk, const JfrRecord *event) {
    if (!jfr_has_number(event, JFR_START_TIME)) {
        return NAN;
    }
    int64_t ticks = (int64_t)(event->values[JFR_START_TIME] - chunk->start_ticks);
    return chunk->start + (double)ticks / chunk->ticks_per_ns;
}

typedef struct {
    JfrMeasure measure;
    JfrGap gap;
    JfrRecord record; /* each event of the type sets the same fields */
} JfrWanted;

static JfrGap gap_told_by(Text type) {
    if (text_is(type, "jdk.CPUTimeSamplesLost")) {
        return GAP_CPU_SAMPLES;
    }
    if (text_is(type, "jdk.DataLoss")) {
        return GAP_BUFFER;
    }
    bool is_datadog_sample = text_starts_with(type, "datadog.") && text_ends_with(type, "Sample");
    return is_datadog_sample ? GAP_DATADOG : GAP_NONE;
}

/* NULL for a type that is no event of ours. */
static JfrWanted *want_type(Heap *heap, const JfrType *type) {
    JfrWanted wanted = {.measure = MEASURE_COUNT, .record.type = type};
    wanted.gap = gap_told_by(type->name);
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        if (text_is(type->name, EVENTS[i].name)) {
            wanted.measure = EVENTS[i].measure;
        }
    }
    if (wanted.measure == MEASURE_COUNT && wanted.gap == GAP_NONE) {
        return NULL;
    }
    JfrWanted *kept = HEAP_NEW(heap, JfrWanted);
    *kept = wanted;
    return kept;
}

static void read_event(JfrEvents *events, JfrCursor *cursor, JfrWanted *wanted) {
    JfrRecord *event = &wanted->record;
    uint32_t offset = jfr_offset(cursor);
    jfr_take_fields(cursor, event, event->type->used_fields);
    if (wanted->gap != GAP_NONE) {
        events->gaps[wanted->gap] +=
            wanted->gap == GAP_CPU_SAMPLES ? (uint32_t)jfr_number(event, JFR_LOST_SAMPLES) : 1;
        return;
    }
    JfrSample sample = {.measure = wanted->measure, .time = time_of(events->chunk, event)};
    sample.weight = weight_of(cursor, event, wanted->measure);
    sample.trace = trace_of(events, event);
    sample.context = context_of(events, event, offset);
    array_append(events->chunk->heap, &events->samples, sample);
}

JfrEvents *jfr_read_events(const JfrChunk *chunk, JfrSpeller *speller) {
    JfrWanted **wanted = HEAP_ARRAY(chunk->heap, JfrWanted *, chunk->schema->types.count);
    for (size_t i = 0; i < chunk->schema->types.count; i++) {
        task_step(chunk->task);
        wanted[i] = want_type(chunk->heap, &chunk->schema->types.items[i]);
    }
    JfrEvents *events = HEAP_NEW(chunk->heap, JfrEvents);
    events->chunk = chunk;
    JfrCursor cursor = jfr_cursor_at(chunk, JFR_HEADER_SIZE);
    uint64_t last_id = JFR_METADATA_EVENT;
    JfrWanted *kind = NULL;
    while (cursor.pos < cursor.end) {
        task_step(chunk->task);
        uint64_t type_id = 0;
        JfrCursor event = jfr_take_event(&cursor, &type_id);
        if (type_id != last_id) {
            uint32_t index = id_map_get(&chunk->schema->ids, type_id);
            kind = type_id > JFR_CHECKPOINT_EVENT && index != NO_ID ? wanted[index] : NULL;
            last_id = type_id;
        }
        if (kind) {
            read_event(events, &event, kind);
        }
    }
    events->traces =
        jfr_spell(speller, chunk, events->trace_places.items, events->trace_places.count);
    return events;
}

/* Samples. */

void jfr_add_samples(JfrSamples *samples, const JfrEvents *events) {
    const JfrChunk *chunk = events->chunk;
    Profile *profile = samples->profile;
    ContextId *contexts = HEAP_ARRAY(chunk->heap, ContextId, events->contexts.count);
    for (size_t i = 0; i < events->contexts.count; i++) {
        task_step(chunk->task);
        contexts[i] = intern_context(samples, chunk, events->contexts.items[i]);
    }
    const StackId *stacks = jfr_stacks(chunk, profile, &samples->names, &events->traces);
    for (size_t i = 0; i < events->samples.count; i++) {
        task_step(chunk->task);
        JfrSample read = events->samples.items[i];
        SampleId sample =
            profile_add_sample(profile, read.trace == NO_ID ? EMPTY_STACK : stacks[read.trace]);
        sample_set_context(profile, sample, contexts[read.context]);
        metric_add_value(profile, metric_for(samples, read.measure), sample, read.weight);
        if (!isnan(read.time)) {
            sample_set_time(profile, sample, read.time);
        }
    }
    for (size_t i = 0; i < GAP_COUNT; i++) {
        samples->gaps[i] += events->gaps[i];
    }
}

JfrSamples *jfr_samples_new(Heap *heap, Profile *profile) {
    JfrSamples *samples = HEAP_NEW(heap, JfrSamples);
    samples->profile = profile;
    JfrNames *names = &samples->names;
    names->class_name = names->method = names->descriptor = (Buffer){.heap = heap};
    names->text = samples->labels = (Buffer){.heap = heap};
    return samples;
}

static void warn_of_gaps(const JfrSamples *samples) {
    const uint64_t *gaps = samples->gaps;
    if (samples->metrics[MEASURE_CPU] && gaps[GAP_CPU_SAMPLES]) {
        metric_note(samples->profile, samples->metrics[MEASURE_CPU], false, NO_POSITION,
                    "the JVM could not record %" PRIu64
                    " CPU-time samples; their time is in no row",
                    gaps[GAP_CPU_SAMPLES]);
    }
    if (gaps[GAP_BUFFER]) {
        profile_warn(samples->profile, NO_POSITION,
                     "the JVM dropped events that its buffers could not hold (jdk.DataLoss); "
                     "record with a larger memorysize");
    }
    if (gaps[GAP_DATADOG]) {
        profile_warn(samples->profile, NO_POSITION,
                     "%" PRIu64 " samples of Datadog's own profiler (datadog.*) are not read",
                     gaps[GAP_DATADOG]);
    }
}

void jfr_finish_samples(JfrSamples *samples) {
    Profile *profile = samples->profile;
    Metric **metrics = samples->metrics;
    size_t place = 0;
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        if (metrics[i]) {
            profile->metrics.items[place++] = metrics[i];
        }
    }
    profile->default_metric = place ? profile->metrics.items[0] : NULL;
    if (metrics[MEASURE_ALLOC_TLAB] && !metrics[MEASURE_ALLOC]) {
        Text name = text_of(MEASURES[MEASURE_ALLOC].name);
        metrics[MEASURE_ALLOC_TLAB]->name = profile_string(profile, name);
    }
    warn_of_gaps(samples);
}
