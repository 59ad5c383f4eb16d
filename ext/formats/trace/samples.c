/* The "samples" beside a trace's events, and the tree of "stackFrames" that they point into.
 * Hermes, the JavaScript engine of React Native, writes its profiles so. */
#include "base/json_write.h"
#include "formats/trace/trace.h"

typedef struct {
    Trace *trace;
    StackId *stacks; /* by a frame's id; NO_ID until it is needed */
    IdArray chain;
} Resolver;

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

static StackId stack_of(Resolver *resolver, StringId id) {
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
    trace_add_cpu_metrics(trace);
    trace->cpu->counting = trace->cpu_count->counting = COUNT_BY_METRIC;
    trace->cpu->count_metric = trace->cpu_count->count_metric = trace->cpu_count;
    Resolver resolver = {.trace = trace, .stacks = trace_ids_by_name(trace)};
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
