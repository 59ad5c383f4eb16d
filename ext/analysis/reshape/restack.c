#include "analysis/reshape/restack.h"

#include "base/pattern.h"
#include "model/builder.h"

/* A bit for each Filter that matches. */
typedef uint8_t Matches;

typedef struct {
    StackId stack;
    Matches seen;        /* by any frame, even a hidden one */
    bool has_begun;      /* a frame has matched show_from */
    bool keeps_its_leaf; /* so that a sample's calls are still its leaf's */
} NewStack;

typedef struct {
    Heap *scratch;
    Task *task;
    const Profile *original;
    const Shape *shape;
    Profile *reshaped;
    Matches *frame_matches; /* these three go by the original's ids */
    FrameId *new_frames;
    NewStack *new_stacks;
    IdArray run;
} Restacking;

static bool has(Matches matches, Filter filter) {
    return (matches >> filter & 1) != 0;
}

static bool is_set(const Restacking *work, Filter filter) {
    return work->shape->filters[filter] != NULL;
}

typedef enum {
    NOT_TRIED,
    MATCHES,
    DOES_NOT_MATCH,
} FrameVerdict;

static bool string_matches(const Restacking *work, Pattern *pattern, uint8_t *verdicts,
                           StringId id) {
    if (id != NO_STRING && verdicts[id] == NOT_TRIED) {
        task_poll(work->task);
        bool matches = pattern_matches(pattern, profile_text(work->original, id));
        verdicts[id] = matches ? MATCHES : DOES_NOT_MATCH;
    }
    return verdicts[id] == MATCHES;
}

static void match_frames(Restacking *work, Filter filter) {
    const Profile *original = work->original;
    Heap *heap = heap_child(work->scratch);
    Pattern *pattern = pattern_of_option(heap, "", text_of(work->shape->filters[filter]));
    uint8_t *verdicts = HEAP_ARRAY(heap, uint8_t, original->strings.texts.count + 1);
    for (size_t i = 0; i < original->frames.count; i++) {
        const Frame *frame = &original->frames.items[i];
        StringId name = original->functions.items[frame->function].name;
        if (string_matches(work, pattern, verdicts, name) ||
            string_matches(work, pattern, verdicts, frame_file(original, frame))) {
            work->frame_matches[i] |= (Matches)(1 << filter);
        }
    }
    heap_release(heap);
}

static void map_frames(Restacking *work, Grouper *grouper) {
    const Profile *original = work->original;
    for (size_t i = 0; i < original->frames.count; i++) {
        Frame frame = original->frames.items[i];
        FunctionId group = group_of(grouper, frame);
        /* Its group may end up with another file, or none. */
        frame.file = frame_file(original, &frame);
        frame.function = group;
        work->new_frames[i] = profile_intern_frame(work->reshaped, frame);
    }
}

static bool is_hidden(const Restacking *work, Matches matches) {
    return has(matches, FILTER_HIDE) || (is_set(work, FILTER_SHOW) && !has(matches, FILTER_SHOW));
}

/* As in pprof: focus and ignore see all frames, and show_from only those that stay. */
static NewStack map_stack(Restacking *work, const Stack *stack) {
    NewStack mapped = work->new_stacks[stack->parent];
    FunctionId last = profile_stack_leaf(work->reshaped, mapped.stack);
    const FrameId *run = stack_run(work->original, stack);
    work->run.count = 0;
    for (uint32_t i = 0; i < stack->length; i++) {
        Matches matches = work->frame_matches[run[i]];
        bool is_shown = !is_hidden(work, matches);
        mapped.seen |= matches;
        mapped.has_begun |= is_shown && has(matches, FILTER_SHOW_FROM);
        mapped.keeps_its_leaf = is_shown && mapped.has_begun;
        FrameId frame = work->new_frames[run[i]];
        FunctionId function = work->reshaped->frames.items[frame].function;
        if (mapped.keeps_its_leaf && !(work->shape->collapses_recursion && function == last)) {
            array_append(work->scratch, &work->run, frame);
            last = function;
        }
    }
    mapped.stack =
        profile_add_stack(work->reshaped, mapped.stack, work->run.items, work->run.count);
    task_step(work->task);
    return mapped;
}

static bool is_kept(const Restacking *work, const NewStack *mapped) {
    bool can_lose_frames =
        is_set(work, FILTER_HIDE) || is_set(work, FILTER_SHOW) || is_set(work, FILTER_SHOW_FROM);
    return !has(mapped->seen, FILTER_IGNORE) &&
           (!is_set(work, FILTER_FOCUS) || has(mapped->seen, FILTER_FOCUS)) &&
           (mapped->stack != EMPTY_STACK || !can_lose_frames);
}

static void invert_samples(Restacking *work) {
    Profile *profile = work->reshaped;
    IdArray *frames = &work->run;
    StackId *inverted = HEAP_ARRAY(work->scratch, StackId, profile->stacks.count);
    for (size_t i = 0; i < profile->samples.stacks.count; i++) {
        StackId *stack = &profile->samples.stacks.items[i];
        if (*stack != EMPTY_STACK && inverted[*stack] == EMPTY_STACK) {
            profile_stack_frames(profile, *stack, work->scratch, frames);
            reverse_frames(frames->items, frames->count);
            inverted[*stack] =
                profile_add_stack(profile, EMPTY_STACK, frames->items, frames->count);
        }
        *stack = inverted[*stack];
        task_step(work->task);
    }
}

/* By all samples and not just the metric's, so that every metric has the same nodes. */
static void leave_out_unused_functions(Restacking *work) {
    Profile *profile = work->reshaped;
    bool *is_used = HEAP_ARRAY(work->scratch, bool, profile->stacks.count);
    for (size_t i = 0; i < profile->samples.stacks.count; i++) {
        is_used[profile->samples.stacks.items[i]] = true;
    }
    bool *is_on_a_stack = HEAP_ARRAY(work->scratch, bool, profile->functions.count);
    for (size_t id = profile->stacks.count - 1; id != EMPTY_STACK; id--) {
        const Stack *stack = &profile->stacks.items[id];
        for (uint32_t i = 0; is_used[id] && i < stack->length; i++) {
            is_on_a_stack[profile->frames.items[stack_run(profile, stack)[i]].function] = true;
        }
        is_used[stack->parent] |= is_used[id];
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        profile->functions.items[i].is_absent |= !is_on_a_stack[i];
    }
}

static void map_samples(Restacking *work, const Metric *metric) {
    const Profile *original = work->original;
    const IdArray *stacks = &original->samples.stacks;
    bool keeps_calls =
        original->samples.calls.count && !work->shape->inverts && !work->shape->collapses_recursion;
    for (SampleId sample = 0; sample < stacks->count; sample++) {
        const NewStack *mapped = &work->new_stacks[stacks->items[sample]];
        profile_add_sample(work->reshaped, is_kept(work, mapped) ? mapped->stack : EMPTY_STACK);
        if (keeps_calls && mapped->keeps_its_leaf) {
            sample_set_calls(work->reshaped, sample, profile_sample_calls(original, sample));
        }
        task_step(work->task);
    }
    for (size_t i = 0; i < metric->values.count; i++) {
        SampleId sample = metric_sample(metric, i);
        if (is_kept(work, &work->new_stacks[stacks->items[sample]])) {
            metric_add_value(work->reshaped, work->reshaped->default_metric, sample,
                             metric->values.items[i]);
        }
        task_step(work->task);
    }
}

void restack(Heap *scratch, const Profile *original, const Metric *metric, const Shape *shape,
             Grouper *grouper, Profile *reshaped) {
    Restacking work = {
        .scratch = scratch,
        .task = heap_task(scratch),
        .original = original,
        .shape = shape,
        .reshaped = reshaped,
        .frame_matches = HEAP_ARRAY(scratch, Matches, original->frames.count),
        .new_frames = HEAP_ARRAY(scratch, FrameId, original->frames.count),
        .new_stacks = HEAP_ARRAY(scratch, NewStack, original->stacks.count),
    };
    for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
        if (is_set(&work, filter)) {
            match_frames(&work, filter);
        }
    }
    map_frames(&work, grouper);
    work.new_stacks[EMPTY_STACK].has_begun = !is_set(&work, FILTER_SHOW_FROM);
    for (size_t i = 1; i < original->stacks.count; i++) {
        work.new_stacks[i] = map_stack(&work, &original->stacks.items[i]);
    }
    map_samples(&work, metric);
    if (shape_has_filters(shape)) {
        leave_out_unused_functions(&work);
    }
    if (shape->inverts) {
        invert_samples(&work);
    }
}
