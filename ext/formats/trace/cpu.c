/* The CPU profiles that V8 writes into a trace: a Profile event, then ProfileChunk events with the
 * same pid and id. Older tools write one whole, as a CpuProfile event. */
#include <inttypes.h>

#include "formats/trace/trace.h"
#include "formats/v8/cpu.h"

typedef struct {
    V8Cpu cpu;
    uint32_t thread; /* the one sampled; chunks come from the profiler's own */
    double ts;
} Recording;

typedef struct {
    Trace *trace;
    V8Frames *frames;
    ARRAY(Recording) recordings;
    IdMap by_id;             /* the latest with this process and id */
    bool *has_recording;     /* by thread */
    RealArray sampled_until; /* by thread, in microseconds */
    int64_t stray_chunks;
} Gathering;

/* A Profile event goes before all chunks of its time. */
static bool is_before(const void *left, const void *right, const void *context) {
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
            if (!v8_take_null(json)) {
                json_enter_object(json);
                depth++;
            }
        } else if (!v8_read_cpu_member(cpu, json, key)) {
            json_skip(json);
        }
    }
    heap_release(heap);
}

static void read_event(Gathering *gathering, const CpuEvent *event) {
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
                     (Recording){cpu, event->thread, event->ts});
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

void trace_add_cpu_metrics(Trace *trace) {
    if (!trace->cpu) {
        trace->cpu = v8_add_time_metric(trace->profile);
        trace->cpu_count = v8_add_count_metric(trace->profile);
        trace->profile->default_metric = trace->cpu;
    }
}

/* Tracing and the inspector can each profile one thread at once. The first to start counts. */
static void add_recording(Gathering *gathering, Recording *recording, V8Target *target) {
    Trace *trace = gathering->trace;
    V8Cpu *cpu = &recording->cpu;
    v8_settle_cpu(cpu);
    if (!cpu->samples.count) {
        return;
    }
    if (!v8_cpu_has_time(cpu)) {
        task_fail(trace->task, "a CPU profile in the trace has no times; record it again");
    }
    trace_add_cpu_metrics(trace);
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
static void lose_chunks(Trace *trace, int64_t count) {
    static const char message[] =
        "ProfileChunk events that follow no Profile event: %" PRId64 "; their samples are left out";
    if (!trace->cpu) {
        profile_lose(trace->profile, NO_POSITION, message, count);
        return;
    }
    metric_note(trace->profile, trace->cpu, true, NO_POSITION, message, count);
    metric_share_loss(trace->profile, trace->cpu_count, trace->cpu);
}

void trace_add_cpu_samples(Trace *trace) {
    Gathering gathering = {
        .trace = trace,
        .frames = v8_frames_new(trace->heap, trace->profile),
        .has_recording = HEAP_ARRAY(trace->heap, bool, trace->threads.count),
    };
    array_sort(trace->heap, &trace->cpu_events, is_before, NULL);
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
    if (gathering.stray_chunks) {
        lose_chunks(trace, gathering.stray_chunks);
    }
}
