/* The sampled stacks that a trace can hold beside its spans, in two forms. */
#include <inttypes.h>

#include "base/json_write.h"
#include "formats/trace/trace.h"
#include "formats/v8/v8.h"
#include "model/units.h"

/* The CPU profiles that V8 writes into a trace: a Profile event, then ProfileChunk events with the
 * same pid and id. Older tools write one whole, as a CpuProfile event. */

typedef struct {
    V8Cpu cpu;
    uint32_t thread; /* the one sampled; chunks come from the profiler's own */
    double ts;
    bool is_in_chunks;
} CpuRecording;

typedef struct {
    Trace *trace;
    V8Frames *frames;
    ARRAY(CpuRecording) recordings;
    IdMap by_id;             /* the latest with this process and id */
    bool *has_recording;     /* by thread */
    RealArray sampled_until; /* by thread, in microseconds */
    int64_t stray_chunks;
    int64_t lost_nodes;
    CallFrameId unknown; /* stands for them, once there is one */
} CpuGathering;

/* A Profile event goes before all chunks of its time. */
static bool is_cpu_event_before(const void *left, const void *right, const void *context) {
    (void)context;
    const CpuEvent *a = left;
    const CpuEvent *b = right;
    if ((a->kind == CPU_WHOLE) != (b->kind == CPU_WHOLE)) {
        return b->kind == CPU_WHOLE;
    }
    return a->ts != b->ts ? a->ts < b->ts : a->kind < b->kind;
}

static void read_args(Trace *trace, const CpuEvent *event, V8Cpu *cpu) {
    Heap *heap = heap_child(trace->heap);
    Json *json = trace_open_args(heap, event->args, event->line);
    json_enter_object(json);
    for (size_t depth = 1; depth;) {
        Text key;
        if (!json_next_key(json, &key)) {
            depth--;
        } else if (text_is(key, "data") || text_is(key, "cpuProfile")) {
            if (!json_take_null(json)) {
                json_enter_object(json);
                depth++;
            }
        } else if (!v8_read_cpu_member(cpu, json, key)) {
            json_skip(json);
        }
    }
    heap_release(heap);
}

static void read_event(CpuGathering *gathering, const CpuEvent *event) {
    Trace *trace = gathering->trace;
    if (event->kind == CPU_WHOLE && gathering->has_recording[event->thread]) {
        return; /* the same samples again */
    }
    uint32_t process = trace->threads.items[event->thread].process;
    uint32_t *index = id_map_at(trace->heap, &gathering->by_id, id_pair(process, event->id));
    if (event->kind != CPU_CHUNK) {
        *index = (uint32_t)gathering->recordings.count;
        gathering->has_recording[event->thread] |= event->kind == CPU_START;
        V8Cpu cpu = v8_cpu_new(trace->heap, trace->profile, gathering->frames);
        array_append(trace->heap, &gathering->recordings,
                     (CpuRecording){cpu, event->thread, event->ts, event->kind == CPU_START});
    }
    if (*index == NO_ID) {
        gathering->stray_chunks++;
        return;
    }
    V8Cpu *cpu = &gathering->recordings.items[*index].cpu;
    read_args(trace, event, cpu);
    /* A chunk has lines only if one of its samples does. */
    array_pad(trace->heap, &cpu->lines, cpu->samples.count, 0);
    if (event->kind == CPU_CHUNK && cpu->times.count != cpu->samples.count) {
        task_fail_at(trace->task, FAULT_ERROR, event->line,
                     "a ProfileChunk does not have one of timeDeltas for each sample; "
                     "record the trace again");
    }
}

/* Unless they are there. */
static void add_cpu_metrics(Trace *trace) {
    if (!trace->cpu) {
        trace->cpu = v8_add_time_metric(trace->profile);
        trace->cpu_count = profile_add_count_metric(trace->profile, "samples");
        trace->profile->default_metric = trace->cpu;
    }
}

static void supply_node(CpuGathering *gathering, V8Tree *tree, IdMap *places, int64_t id) {
    Heap *heap = gathering->trace->heap;
    task_step(gathering->trace->task);
    if (id_map_get(places, (uint64_t)id) != NO_ID) {
        return;
    }
    *id_map_at(heap, places, (uint64_t)id) = (uint32_t)tree->nodes.count;
    if (!gathering->lost_nodes++) {
        CallFrameDraft draft = v8_empty_draft(heap);
        buffer_add_string(&draft.name, "(unknown)");
        gathering->unknown = v8_intern_draft(gathering->frames, &draft);
    }
    array_append(tree->heap, &tree->nodes,
                 (V8Node){.id = id, .parent = NO_ID, .frame = gathering->unknown, .stack = NO_ID});
}

/* Each node is in one chunk only. When a full buffer drops that, later chunks still refer to it. */
static void supply_lost_nodes(CpuGathering *gathering, V8Cpu *cpu) {
    V8Tree *tree = &cpu->tree;
    IdMap places = {0};
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        *id_map_at(gathering->trace->heap, &places, (uint64_t)tree->nodes.items[i].id) = i;
    }
    for (size_t i = 0; i < tree->links.count; i++) {
        supply_node(gathering, tree, &places, tree->links.items[i].other_id);
    }
    for (size_t i = 0; i < cpu->samples.count; i++) {
        supply_node(gathering, tree, &places, cpu->samples.items[i]);
    }
}

/* Tracing and the inspector can each profile one thread at once. The first to start counts. */
static void add_recording(CpuGathering *gathering, CpuRecording *recording, V8Target *target) {
    Trace *trace = gathering->trace;
    V8Cpu *cpu = &recording->cpu;
    if (recording->is_in_chunks) {
        supply_lost_nodes(gathering, cpu);
    }
    v8_settle_cpu(cpu);
    if (!cpu->samples.count) {
        return;
    }
    if (!v8_cpu_has_time(cpu)) {
        task_fail(trace->task, "a CPU profile in the trace has no times; record it again");
    }
    add_cpu_metrics(trace);
    target->time = trace->cpu;
    target->count = trace->cpu_count;
    double start = isnan(cpu->start) ? recording->ts : cpu->start;
    target->context = trace_context(trace, recording->thread, NULL);
    target->start_tick = trace_time(trace, start);
    double *sampled_until = &gathering->sampled_until.items[recording->thread];
    target->covered = *sampled_until - start;
    for (size_t i = 0; i < cpu->times.count; i++) {
        *sampled_until = fmax(*sampled_until, start + cpu->times.items[i]);
    }
    (void)trace_time(trace, fmax(start, *sampled_until));
    v8_add_cpu_samples(cpu, target);
}

/* With no sample left there is no metric to blame, and spans would pass for the whole trace. */
static void lose_chunks(Trace *trace, int64_t count, const char *which, const char *result) {
    if (!count) {
        return;
    }
    if (!trace->cpu) {
        profile_lose(trace->profile, NO_POSITION, "%s: %" PRId64 "; %s", which, count, result);
        return;
    }
    metric_note(trace->profile, trace->cpu, true, NO_POSITION, "%s: %" PRId64 "; %s", which, count,
                result);
    metric_share_loss(trace->profile, trace->cpu_count, trace->cpu);
}

void trace_add_cpu_samples(Trace *trace) {
    CpuGathering gathering = {
        .trace = trace,
        .frames = v8_frames_new(trace->heap, trace->profile),
        .has_recording = HEAP_ARRAY(trace->heap, bool, trace->threads.count),
    };
    array_sort(trace->heap, &trace->cpu_events, is_cpu_event_before, NULL);
    for (size_t i = 0; i < trace->cpu_events.count; i++) {
        read_event(&gathering, &trace->cpu_events.items[i]);
        task_poll(trace->task);
    }
    array_pad(trace->heap, &gathering.sampled_until, trace->threads.count, -INFINITY);
    V8Target target = {.ticks_per_microsecond = NANOSECONDS_PER_MICROSECOND};
    for (size_t i = 0; i < gathering.recordings.count; i++) {
        add_recording(&gathering, &gathering.recordings.items[i], &target);
    }
    v8_write_extras(gathering.frames);
    lose_chunks(trace, gathering.stray_chunks, "ProfileChunk events that follow no Profile event",
                "their samples are left out");
    lose_chunks(trace, gathering.lost_nodes, "nodes of a ProfileChunk that is missing",
                "its samples are lost, and those nodes are (unknown)");
}

/* The "samples" beside a trace's events, and the tree of "stackFrames" that they point into.
 * Hermes, the JavaScript engine of React Native, writes its profiles so. */

typedef struct {
    Trace *trace;
    StackId *stacks; /* by a frame's id; NO_ID until it is needed */
    IdArray chain;
} TraceResolver;

static TraceFrame read_frame(Trace *trace, Json *json) {
    TraceFrame frame = {0};
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "name")) {
            frame.name = trace_read_text(trace, json);
        } else if (text_is(key, "category")) {
            frame.category = trace_read_text(trace, json);
        } else if (text_is(key, "parent")) {
            frame.parent = trace_read_text(trace, json);
        } else {
            json_skip(json);
        }
    }
    return frame;
}

void trace_read_frames(Trace *trace, Json *json) {
    if (json_peek(json) != JSON_OBJECT) {
        json_skip(json);
        return;
    }
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        StringId id = trace_keep_text(trace, key);
        TraceFrame frame = read_frame(trace, json);
        *id_map_at(trace->heap, &trace->frame_places, id) = (uint32_t)trace->frames.count;
        array_append(trace->heap, &trace->frames, frame);
    }
}

static const TraceFrame *need_frame(const Trace *trace, StringId id) {
    uint32_t place = id_map_get(&trace->frame_places, id);
    if (place == NO_ID) {
        task_fail(trace->task, "\"stackFrames\" lacks the frame '%.*s'; record the trace again",
                  QUOTED(strings_text(&trace->texts, id)));
    }
    return &trace->frames.items[place];
}

static FrameId model_frame(Trace *trace, const TraceFrame *frame) {
    Profile *profile = trace->profile;
    Function function = trace_function(trace, frame->name);
    if (frame->category) {
        trace->draft.len = 0;
        json_put_string_member(&trace->draft, "category",
                               strings_text(&trace->texts, frame->category));
        function.extra = profile_string(profile, json_end_object(&trace->draft));
    }
    return profile_plain_frame(profile, profile_intern_function(profile, function));
}

static StackId stack_of(TraceResolver *resolver, StringId id) {
    Trace *trace = resolver->trace;
    for (; resolver->stacks[id] == NO_ID; id = need_frame(trace, id)->parent) {
        if (resolver->chain.count > trace->frames.count) {
            task_fail(trace->task,
                      "the parents in \"stackFrames\" form a cycle; record the trace again");
        }
        array_append(trace->heap, &resolver->chain, id);
        task_step(trace->task);
    }
    StackId stack = resolver->stacks[id];
    while (resolver->chain.count) {
        id = resolver->chain.items[--resolver->chain.count];
        FrameId frame = model_frame(trace, need_frame(trace, id));
        stack = resolver->stacks[id] = profile_intern_stack(trace->profile, stack, &frame, 1);
        task_step(trace->task);
    }
    return stack;
}

static bool is_before(const void *left, const void *right, const void *context) {
    (void)context;
    const TraceSample *a = left;
    const TraceSample *b = right;
    return a->thread != b->thread ? a->thread < b->thread : a->time < b->time;
}

void trace_add_listed_samples(Trace *trace) {
    if (!trace->samples.count) {
        return;
    }
    Profile *profile = trace->profile;
    add_cpu_metrics(trace);
    trace->cpu->counting = trace->cpu_count->counting = COUNT_BY_METRIC;
    trace->cpu->count_metric = trace->cpu_count->count_metric = trace->cpu_count;
    TraceResolver resolver = {.trace = trace, .stacks = trace_ids_by_name(trace)};
    resolver.stacks[NO_STRING] = EMPTY_STACK;
    array_sort(trace->heap, &trace->samples, is_before, NULL);
    ContextId context = NO_CONTEXT;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const TraceSample *sample = &trace->samples.items[i];
        bool is_first = i == 0 || sample[-1].thread != sample->thread;
        if (is_first) {
            context = trace_context(trace, sample->thread, NULL);
        }
        double interval = is_first ? 0 : sample->time - sample[-1].time;
        SampleId id = profile_add_sample(profile, stack_of(&resolver, sample->frame));
        sample_set_context(profile, id, context);
        sample_set_time(profile, id, sample->time);
        metric_add_value(profile, trace->cpu, id, interval / NANOSECONDS_PER_MICROSECOND);
        metric_add_value(profile, trace->cpu_count, id, sample->weight);
        task_step(trace->task);
    }
}
