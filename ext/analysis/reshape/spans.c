#include "analysis/reshape/spans.h"

#include "model/builder.h"
#include "model/labels.h"

/* The span around this one, or NO_ID. Call it for each span in order, with the same `open`. */
static SampleId enter_span(Heap *heap, const Profile *profile, IdArray *open, SampleId span) {
    if (!profile->has_nested_spans) {
        return NO_ID;
    }
    size_t outer_count = profile->stacks.items[profile->samples.stacks.items[span]].depth - 1;
    array_pad(heap, open, outer_count, NO_ID);
    open->count = outer_count;
    SampleId outer = open->count ? array_last(open) : NO_ID;
    array_append(heap, open, span);
    return outer;
}

const OwnTime *spans_own_times(Heap *heap, const Profile *profile, TimeWindow window) {
    const Samples *samples = &profile->samples;
    OwnTime *times = HEAP_ARRAY(heap, OwnTime, samples->ends.count);
    IdArray open = {0};
    for (SampleId span = 0; span < samples->ends.count; span++) {
        task_step(heap_task(heap));
        if (!profile_sample_is_span(profile, span)) {
            continue;
        }
        double start = samples->times.items[span];
        double end = samples->ends.items[span];
        times[span].whole = end - start;
        times[span].in_window = fmax(0, fmin(end, window.to) - fmax(start, window.from));
        SampleId outer = enter_span(heap, profile, &open, span);
        if (outer != NO_ID) {
            times[outer].whole -= times[span].whole;
            times[outer].in_window -= times[span].in_window;
        }
    }
    return times;
}

typedef struct {
    const Profile *original;
    Profile *named;
    Text key;
    Buffer label;
    Buffer name;
} SpanNaming;

static FrameId named_frame(SpanNaming *naming, SampleId span) {
    const Profile *original = naming->original;
    const Stack *stack = &original->stacks.items[original->samples.stacks.items[span]];
    Frame frame = original->frames.items[stack_run(original, stack)[stack->length - 1]];
    const Context *context = profile_sample_context(original, span);
    if (context_label(original, context, naming->key, ',', &naming->label) && naming->label.len) {
        Function function = original->functions.items[frame.function];
        naming->name.len = 0;
        buffer_add(&naming->name, profile_text(original, function.name));
        buffer_add_char(&naming->name, ' ');
        buffer_add(&naming->name, buffer_text(&naming->label));
        function.name = profile_string(naming->named, buffer_text(&naming->name));
        function.id = UNKNOWN;
        frame.function = profile_intern_function(naming->named, function);
    }
    return profile_intern_frame(naming->named, frame);
}

Profile *spans_named_with(Heap *heap, const Profile *profile, const Metric *metric, Text key) {
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    Profile *named = profile_derive(heap, profile, metric, true);
    profile_copy_functions(named, profile);
    SpanNaming naming = {profile, named, key, {.heap = scratch}, {.heap = scratch}};
    IdArray open = {0};
    for (SampleId sample = 0; sample < profile->samples.stacks.count; sample++) {
        task_step(heap_task(heap));
        StackId stack = EMPTY_STACK;
        if (profile_sample_is_span(profile, sample)) {
            SampleId outer = enter_span(scratch, profile, &open, sample);
            FrameId frame = named_frame(&naming, sample);
            stack = outer == NO_ID ? EMPTY_STACK : named->samples.stacks.items[outer];
            stack = profile_intern_stack(named, stack, &frame, 1);
        }
        profile_add_sample(named, stack);
    }
    heap_release(scratch);
    profile_finish_derived(named, profile);
    named->has_lines = profile->has_lines;
    named->has_nested_spans = true;
    named->samples.ends = profile->samples.ends;
    named->samples.calls = profile->samples.calls;
    named->default_metric->values = metric->values;
    named->default_metric->sample_ids = metric->sample_ids;
    return named;
}
