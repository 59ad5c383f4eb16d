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

typedef struct {
    JfrSamples *samples;
    Profile *profile;
    const JfrChunk *chunk;
    ARRAY(JfrPlace) traces; /* in the order of their first samples */
    IdArray sample_traces;  /* for each of the chunk's samples; NO_ID if it has none */
    JfrMemos contexts;
} JfrPass;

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

static uint32_t trace_of(JfrPass *pass, const JfrRecord *event) {
    JfrConstant *known = jfr_constant(pass->chunk, event, JFR_STACK_TRACE);
    if (known && known->trace != NO_ID) {
        return known->trace;
    }
    JfrPlace place = jfr_place(pass->chunk, event, JFR_STACK_TRACE);
    if (!place.type) {
        return NO_ID;
    }
    uint32_t trace = (uint32_t)pass->traces.count;
    array_append(pass->chunk->heap, &pass->traces, place);
    if (known) {
        known->trace = trace;
    }
    return trace;
}

static void set_stacks(const JfrPass *pass) {
    const StackId *stacks = jfr_stacks(pass->chunk, pass->profile, &pass->samples->names,
                                       pass->traces.items, pass->traces.count);
    IdArray *sampled = &pass->profile->samples.stacks;
    size_t first = sampled->count - pass->sample_traces.count;
    for (size_t i = 0; i < pass->sample_traces.count; i++) {
        uint32_t trace = pass->sample_traces.items[i];
        sampled->items[first + i] = trace == NO_ID ? EMPTY_STACK : stacks[trace];
    }
}

/* Threads and labels. */

static StringId labels_of(JfrPass *pass, const JfrRecord *event) {
    JfrSamples *samples = pass->samples;
    Buffer *labels = &samples->labels;
    labels->len = 0;
    JfrRecord class;
    jfr_read_record(pass->chunk, jfr_place(pass->chunk, event, JFR_CLASS), &class);
    Text recorded = jfr_text(pass->chunk, &class, JFR_NAME, &samples->names.class_name);
    if (recorded.len) {
        samples->names.text.len = 0;
        jfr_add_class_name(&samples->names.text, recorded);
        json_put_string_member(labels, "class", buffer_text(&samples->names.text));
    }
    Text state = jfr_text(pass->chunk, event, JFR_STATE, &samples->names.text);
    if (state.len) {
        json_put_string_member(labels, "state", state);
    }
    return profile_optional_string(pass->profile, json_end_object(labels));
}

static ContextId context_of(JfrPass *pass, const JfrRecord *event) {
    JfrRole role = event->type->by_role[JFR_SAMPLED_THREAD] ? JFR_SAMPLED_THREAD : JFR_EVENT_THREAD;
    const uint64_t *values = event->values;
    ContextId *id = memo_at(pass->chunk->heap, &pass->contexts, event->type, values[role],
                            values[JFR_STATE], values[JFR_CLASS]);
    if (*id == NO_ID) {
        const JfrChunk *chunk = pass->chunk;
        JfrRecord thread;
        jfr_read_record(chunk, jfr_place(chunk, event, role), &thread);
        int64_t tid = jfr_number(&thread, JFR_OS_THREAD_ID);
        Context context = {.pid = UNKNOWN, .tid = tid ? tid : UNKNOWN};
        Text name = jfr_text(chunk, &thread, JFR_JAVA_NAME, &pass->samples->names.text);
        name = name.len ? name : jfr_text(chunk, &thread, JFR_OS_NAME, &pass->samples->names.text);
        context.thread = profile_optional_string(pass->profile, name);
        context.labels = labels_of(pass, event);
        *id = profile_intern_context(pass->profile, context);
    }
    return *id;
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

static void add_sample(JfrPass *pass, const JfrRecord *event, Metric *metric, double weight) {
    Profile *profile = pass->profile;
    const JfrChunk *chunk = pass->chunk;
    array_append(chunk->heap, &pass->sample_traces, trace_of(pass, event));
    SampleId sample = profile_add_sample(profile, EMPTY_STACK);
    sample_set_context(profile, sample, context_of(pass, event));
    metric_add_value(profile, metric, sample, weight);
    if (jfr_has_number(event, JFR_START_TIME)) {
        int64_t ticks = (int64_t)(event->values[JFR_START_TIME] - chunk->start_ticks);
        sample_set_time(profile, sample, chunk->start + (double)ticks / chunk->ticks_per_ns);
    }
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

static void read_event(JfrPass *pass, JfrCursor *cursor, JfrWanted *wanted) {
    JfrRecord *event = &wanted->record;
    jfr_take_fields(cursor, event, event->type->used_fields);
    if (wanted->gap != GAP_NONE) {
        pass->samples->gaps[wanted->gap] +=
            wanted->gap == GAP_CPU_SAMPLES ? (uint32_t)jfr_number(event, JFR_LOST_SAMPLES) : 1;
        return;
    }
    double weight = weight_of(cursor, event, wanted->measure);
    add_sample(pass, event, metric_for(pass->samples, wanted->measure), weight);
}

void jfr_add_samples(JfrSamples *samples, const JfrChunk *chunk) {
    JfrWanted **wanted = HEAP_ARRAY(chunk->heap, JfrWanted *, chunk->schema->types.count);
    for (size_t i = 0; i < chunk->schema->types.count; i++) {
        task_step(chunk->task);
        wanted[i] = want_type(chunk->heap, &chunk->schema->types.items[i]);
    }
    JfrPass pass = {.samples = samples, .profile = samples->profile, .chunk = chunk};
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
            read_event(&pass, &event, kind);
        }
    }
    set_stacks(&pass);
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
