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

static const FrameId *translate_run(const Appending *work, const Stack *stack) {
    const FrameId *frames = stack_run(work->part, stack);
    array_reserve(work->heap, &work->ids->run, stack->length);
    FrameId *run = work->ids->run.items;
    FrameId *translated = work->ids->frames.items;
    for (size_t i = 0, length = stack->length; i < length; i++) {
        FrameId own = frames[i];
        if (translated[own] == NO_ID) {
            translated[own] = add_frame(work, work->part->frames.items[own]);
        }
        run[i] = translated[own];
    }
    return run;
}

/* Without call chains every stack is one frame, and needs no look-up. */
static StackId translate_lone_frame(const Appending *work, const Stack *stack) {
    StackId *id = &work->ids->lone_stacks.items[*stack_run(work->part, stack)];
    if (*id == EMPTY_STACK) {
        stack_queue_flush(work->ids->queue);
        *id = profile_intern_stack(work->whole, EMPTY_STACK, translate_run(work, stack), 1);
    }
    return *id;
}

static void append_stack(const Appending *work, const Stack *stack) {
    IdArray *sampled = &work->whole->samples.stacks;
    StackId known = stack->length == 1 ? translate_lone_frame(work, stack) : EMPTY_STACK;
    array_append(work->whole->heap, sampled, known);
    if (stack->length > 1) {
        stack_queue_add(work->ids->queue, sampled->count - 1, EMPTY_STACK,
                        translate_run(work, stack), stack->length);
    }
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

static void append_reals(Heap *heap, RealArray *to, const RealArray *from) {
    if (from->count) {
        array_reserve(heap, to, to->count + from->count);
        memcpy(to->items + to->count, from->items, from->count * sizeof *from->items);
        to->count += from->count;
    }
}

static void append_samples(const Appending *work) {
    Heap *heap = work->whole->heap;
    const Samples *from = &work->part->samples;
    Samples *to = &work->whole->samples;
    size_t first = to->stacks.count;
    if (from->contexts.count) {
        array_pad(heap, &to->contexts, first, NO_CONTEXT);
    }
    /* A sample at a time, since stacks and contexts number their strings together. */
    for (size_t i = 0; i < from->stacks.count; i++) {
        append_stack(work, &work->part->stacks.items[from->stacks.items[i]]);
        if (i < from->contexts.count) {
            ContextId context = translate_context(work, from->contexts.items[i]);
            array_append(heap, &to->contexts, context);
        }
    }
    stack_queue_flush(work->ids->queue);
    if (from->times.count) {
        array_pad(heap, &to->times, first, NAN);
    }
    append_reals(heap, &to->times, &from->times);
}

static void append_values(Profile *whole, Metric *to, const Metric *from, SampleId first) {
    bool has_every_sample =
        !from->sample_ids.count && !to->sample_ids.count && to->values.count == first;
    if (has_every_sample) {
        append_reals(whole->heap, &to->values, &from->values);
        return;
    }
    for (size_t at = 0; at < from->values.count; at++) {
        metric_add_value(whole, to, first + metric_sample(from, at), from->values.items[at]);
    }
}

void profile_append(Profile *whole, Profile *part, Heap *heap, Translation *translation) {
    Appending work = {whole, part, heap, translation};
    array_pad(heap, &translation->frames, part->frames.count, NO_ID);
    array_pad(heap, &translation->lone_stacks, part->frames.count, EMPTY_STACK);
    array_pad(heap, &translation->contexts, part->contexts.count + 1, NO_CONTEXT);
    if (!translation->queue) {
        translation->queue = stack_queue_new(heap, whole, &whole->samples.stacks);
    }
    SampleId first = (SampleId)whole->samples.stacks.count;
    append_samples(&work);
    for (size_t i = 0; i < part->metrics.count; i++) {
        Metric *metric = part->metrics.items[i];
        Metric *same = counterpart(whole, part, metric);
        append_values(whole, same, metric, first);
        same->counting = metric->counting == COUNT_UNKNOWN ? COUNT_UNKNOWN : same->counting;
        metric->values.count = metric->sample_ids.count = 0;
    }
    part->samples.stacks.count = part->samples.contexts.count = part->samples.times.count = 0;
    part->stacks.count = EMPTY_STACK + 1;
    part->stack_frames.count = 0;
}
