#include "model/append.h"

#include "model/builder.h"

typedef struct {
    Profile *whole;
    const Profile *part;
    Heap *heap;
    Translation *ids;
} Appending;

static Metric *counterpart(const Profile *whole, const Profile *part, const Metric *metric) {
    return profile_find_metric(whole, profile_text(part, metric->name));
}

bool profile_can_append(const Profile *whole, const Profile *part) {
    for (size_t i = 0; i < part->metrics.count; i++) {
        const Metric *metric = part->metrics.items[i];
        const Metric *same = counterpart(whole, part, metric);
        if (!same ||
            !text_equal(profile_text(whole, same->unit), profile_text(part, metric->unit))) {
            return false;
        }
    }
    return true;
}

static StringId translate_string(const Appending *work, StringId id) {
    return profile_string(work->whole, profile_text(work->part, id));
}

static FrameId add_frame(const Appending *work, Frame frame) {
    Function function = work->part->functions.items[frame.function];
    function.name = translate_string(work, function.name);
    function.file = translate_string(work, function.file);
    function.module = translate_string(work, function.module);
    function.extra = translate_string(work, function.extra);
    function.id = UNKNOWN;
    frame.function = profile_intern_function(work->whole, function);
    frame.file = translate_string(work, frame.file);
    return profile_intern_frame(work->whole, frame);
}

static StackId add_stack(const Appending *work, const Stack *stack) {
    const FrameId *frames = stack_run(work->part, stack);
    IdArray *run = &work->ids->run;
    array_reserve(work->heap, run, stack->length);
    for (uint32_t i = 0; i < stack->length; i++) {
        FrameId *frame = &work->ids->frames.items[frames[i]];
        if (*frame == NO_ID) {
            *frame = add_frame(work, work->part->frames.items[frames[i]]);
        }
        run->items[i] = *frame;
    }
    return profile_intern_stack(work->whole, EMPTY_STACK, run->items, stack->length);
}

static ContextId translate_context(const Appending *work, ContextId id) {
    ContextId *translated = &work->ids->contexts.items[id];
    if (*translated == NO_CONTEXT && id != NO_CONTEXT) {
        Context context = work->part->contexts.items[id - 1];
        context.thread = translate_string(work, context.thread);
        context.labels = translate_string(work, context.labels);
        *translated = profile_intern_context(work->whole, context);
    }
    return *translated;
}

static void append_sample(const Appending *work, SampleId sample) {
    const Samples *samples = &work->part->samples;
    StackId own_stack = samples->stacks.items[sample];
    StackId *stack = &work->ids->stacks.items[own_stack];
    if (*stack == EMPTY_STACK && own_stack != EMPTY_STACK) {
        *stack = add_stack(work, &work->part->stacks.items[own_stack]);
    }
    SampleId id = profile_add_sample(work->whole, *stack);
    if (sample < samples->contexts.count) {
        sample_set_context(work->whole, id,
                           translate_context(work, samples->contexts.items[sample]));
    }
    if (sample < samples->times.count) {
        sample_set_time(work->whole, id, samples->times.items[sample]);
    }
}

void profile_append(Profile *whole, Profile *part, Heap *heap, Translation *translation) {
    Appending work = {whole, part, heap, translation};
    array_pad(heap, &translation->frames, part->frames.count, NO_ID);
    array_pad(heap, &translation->stacks, part->stacks.count, EMPTY_STACK);
    array_pad(heap, &translation->contexts, part->contexts.count + 1, NO_CONTEXT);
    SampleId first = (SampleId)whole->samples.stacks.count;
    for (SampleId sample = 0; sample < part->samples.stacks.count; sample++) {
        append_sample(&work, sample);
    }
    for (size_t i = 0; i < part->metrics.count; i++) {
        Metric *metric = part->metrics.items[i];
        Metric *same = counterpart(whole, part, metric);
        for (size_t at = 0; at < metric->values.count; at++) {
            metric_add_value(whole, same, first + metric_sample(metric, at),
                             metric->values.items[at]);
        }
        same->counting = metric->counting == COUNT_UNKNOWN ? COUNT_UNKNOWN : same->counting;
        metric->values.count = metric->sample_ids.count = 0;
    }
    part->samples.stacks.count = part->samples.contexts.count = part->samples.times.count = 0;
}
