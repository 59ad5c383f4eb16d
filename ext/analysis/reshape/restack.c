#include "analysis/reshape/restack.h"

#include "base/pattern.h"
#include "model/builder.h"
#include "model/lines.h"

/* A bit for each Filter that matches. */
typedef uint8_t Matches;

typedef struct {
    StackId stack;
    Matches seen;        /* by any frame, even a hidden one */
    bool has_begun;      /* a frame has matched show_from */
    bool keeps_its_leaf; /* so that a sample's calls are still its leaf's */
} NewStack;

/* The samples of a stack whose self cost is divided among lines. */
typedef struct {
    double weight; /* of all its shares; 0 if it is not divided */
    double value;
    double count; /* NAN if it is not known */
    ContextId context;
    bool has_samples;
} SharedCost;

typedef struct {
    Heap *scratch;
    Task *task;
    const Profile *original;
    const Shape *shape;
    Grouper *grouper;
    Profile *reshaped;
    bool collapses_recursion;
    bool *has_unplaced_calls; /* by the original's FunctionId: it calls from lines unknown */
    SharedCost *shared_costs; /* by the original's StackId; NULL if none is divided */
    Matches *frame_matches;   /* these three go by the original's ids */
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
        bool matches = pattern_matches(pattern, profile_text(work->reshaped, id));
        verdicts[id] = matches ? MATCHES : DOES_NOT_MATCH;
    }
    return verdicts[id] == MATCHES;
}

static void match_frames(Restacking *work, Filter filter) {
    const Profile *original = work->original;
    Heap *heap = heap_child(work->scratch);
    Pattern *pattern = pattern_of_option(heap, "", text_of(work->shape->filters[filter]));
    uint8_t *verdicts = HEAP_ARRAY(heap, uint8_t, work->reshaped->strings.texts.count + 1);
    for (size_t i = 0; i < original->frames.count; i++) {
        const Frame *frame = &original->frames.items[i];
        StringId name = spelled_name(work->grouper, frame->function);
        if (string_matches(work, pattern, verdicts, name) ||
            string_matches(work, pattern, verdicts, frame_file(original, frame))) {
            work->frame_matches[i] |= (Matches)(1 << filter);
        }
    }
    heap_release(heap);
}

static void find_unplaced_calls(Restacking *work) {
    const Profile *original = work->original;
    for (StackId id = 1; id < original->stacks.count; id++) {
        const Stack *stack = &original->stacks.items[id];
        FunctionId caller = profile_stack_leaf(original, stack->parent);
        for (uint32_t i = 0; i < stack->length; i++) {
            if (caller != NO_ID) {
                work->has_unplaced_calls[caller] = true;
            }
            caller = original->frames.items[stack_run(original, stack)[i]].function;
        }
        task_step(work->task);
    }
}

static FrameId map_frame(Restacking *work, Frame frame, FunctionId group) {
    bool lacks_total = frame.line != NO_LINE && work->has_unplaced_calls[frame.function];
    /* Its group may end up with another file, or none. */
    frame.file = frame_file(work->original, &frame);
    frame.function = group;
    FrameId id = profile_intern_frame(work->reshaped, frame);
    work->reshaped->frames.items[id].lacks_total |= lacks_total;
    if (work->shape->grouping == GROUP_BY_LINE) {
        work->reshaped->functions.items[group].lacks_total |= lacks_total;
    }
    return id;
}

static void map_frames(Restacking *work) {
    for (size_t i = 0; i < work->original->frames.count; i++) {
        Frame frame = work->original->frames.items[i];
        work->new_frames[i] = map_frame(work, frame, group_of(work->grouper, frame));
    }
}

static FrameId leaf_frame(const Profile *profile, const Stack *stack) {
    return stack_run(profile, stack)[stack->length - 1];
}

static bool is_hidden(const Restacking *work, Matches matches) {
    return has(matches, FILTER_HIDE) || (is_set(work, FILTER_SHOW) && !has(matches, FILTER_SHOW));
}

/* As in pprof: focus and ignore see all frames, and show_from only those that stay. `new_leaf` is
 * what the last frame becomes. */
static NewStack map_stack(Restacking *work, const Stack *stack, FrameId new_leaf) {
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
        FrameId frame = i == stack->length - 1 ? new_leaf : work->new_frames[run[i]];
        FunctionId function = work->reshaped->frames.items[frame].function;
        if (mapped.keeps_its_leaf && !(work->collapses_recursion && function == last)) {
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

/* Shares of lines. No sample says which of them it was on, so the samples of such a stack give way
 * to a new one for each line, which has no time. */

static void find_shared_stacks(Restacking *work) {
    const Profile *original = work->original;
    work->shared_costs = HEAP_ARRAY(work->scratch, SharedCost, original->stacks.count);
    for (StackId id = 1; id < original->stack_shares.count; id++) {
        const NewStack *mapped = &work->new_stacks[id];
        if (!mapped->keeps_its_leaf || !is_kept(work, mapped)) {
            continue;
        }
        ShareRange range = stack_shares(original, id);
        for (uint32_t i = 0; i < range.count; i++) {
            work->shared_costs[id].weight += original->line_shares.items[range.first + i].weight;
            task_step(work->task);
        }
    }
}

static bool is_shared(const Restacking *work, StackId stack) {
    return work->shared_costs && work->shared_costs[stack].weight != 0;
}

static void gather_shared_costs(Restacking *work, const Metric *metric, Metric *counts) {
    const Samples *samples = &work->original->samples;
    for (size_t i = 0; i < metric->values.count; i++) {
        SampleId sample = metric_sample(metric, i);
        StackId stack = samples->stacks.items[sample];
        int64_t known_count = metric_sample_count(metric, i);
        double count = known_count == UNKNOWN ? NAN : (double)known_count;
        ContextId context = profile_context_id(work->original, sample);
        if (is_shared(work, stack)) {
            SharedCost *shared = &work->shared_costs[stack];
            shared->value += metric->values.items[i];
            shared->count += count;
            shared->context = context;
            shared->has_samples = true;
        } else {
            metric_add_value(work->reshaped, counts, sample, count);
            sample_set_context(work->reshaped, sample, context);
        }
        task_step(work->task);
    }
}

static StackId map_stack_at_line(Restacking *work, const Stack *stack, LineShare share) {
    Frame leaf = work->original->frames.items[leaf_frame(work->original, stack)];
    Frame at_line = {.function = leaf.function, .file = share.file, .line = share.line};
    /* Any other grouping must give the nodes that it gives without lines. */
    FunctionId group =
        group_of(work->grouper, work->shape->grouping == GROUP_BY_LINE ? at_line : leaf);
    return map_stack(work, stack, map_frame(work, at_line, group)).stack;
}

static void add_line_samples(Restacking *work, const Metric *metric) {
    const Profile *original = work->original;
    Profile *reshaped = work->reshaped;
    Metric *counts = HEAP_NEW(reshaped->heap, Metric);
    gather_shared_costs(work, metric, counts);
    for (StackId id = 1; id < original->stack_shares.count; id++) {
        const SharedCost *shared = &work->shared_costs[id];
        ShareRange range = stack_shares(original, id);
        for (uint32_t i = 0; shared->has_samples && i < range.count; i++) {
            LineShare share = original->line_shares.items[range.first + i];
            StackId stack = map_stack_at_line(work, &original->stacks.items[id], share);
            SampleId sample = profile_add_sample(reshaped, stack);
            sample_set_context(reshaped, sample, shared->context);
            metric_add_value(reshaped, reshaped->default_metric, sample,
                             shared->value * share.weight / shared->weight);
            metric_add_value(reshaped, counts, sample,
                             round(shared->count * share.weight / shared->weight));
        }
    }
    if (metric->counting != COUNT_UNKNOWN) {
        reshaped->default_metric->counting = COUNT_BY_METRIC;
        reshaped->default_metric->count_metric = counts;
    }
}

static bool keeps_samples_of(const Restacking *work, StackId stack) {
    return is_kept(work, &work->new_stacks[stack]) && !is_shared(work, stack);
}

static void map_samples(Restacking *work, const Metric *metric) {
    const Profile *original = work->original;
    const IdArray *stacks = &original->samples.stacks;
    bool keeps_calls =
        original->samples.calls.count && !work->shape->inverts && !work->shape->collapses_recursion;
    for (SampleId sample = 0; sample < stacks->count; sample++) {
        const NewStack *mapped = &work->new_stacks[stacks->items[sample]];
        bool stays = keeps_samples_of(work, stacks->items[sample]);
        profile_add_sample(work->reshaped, stays ? mapped->stack : EMPTY_STACK);
        if (keeps_calls && mapped->keeps_its_leaf) {
            sample_set_calls(work->reshaped, sample, profile_sample_calls(original, sample));
        }
        task_step(work->task);
    }
    for (size_t i = 0; i < metric->values.count; i++) {
        SampleId sample = metric_sample(metric, i);
        if (keeps_samples_of(work, stacks->items[sample])) {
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
        .grouper = grouper,
        .reshaped = reshaped,
        /* Collapsing changes no node's cost, but would move self costs to the line of a call. */
        .collapses_recursion = shape->collapses_recursion &&
                               (!shape->is_for_lines || shape->grouping == GROUP_BY_LINE),
        .has_unplaced_calls = HEAP_ARRAY(scratch, bool, original->functions.count),
        .frame_matches = HEAP_ARRAY(scratch, Matches, original->frames.count),
        .new_frames = HEAP_ARRAY(scratch, FrameId, original->frames.count),
        .new_stacks = HEAP_ARRAY(scratch, NewStack, original->stacks.count),
    };
    for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
        if (is_set(&work, filter)) {
            match_frames(&work, filter);
        }
    }
    if (original->lacks_call_lines && shape_needs_lines(shape)) {
        find_unplaced_calls(&work);
    }
    map_frames(&work);
    work.new_stacks[EMPTY_STACK].has_begun = !is_set(&work, FILTER_SHOW_FROM);
    for (size_t i = 1; i < original->stacks.count; i++) {
        const Stack *stack = &original->stacks.items[i];
        work.new_stacks[i] = map_stack(&work, stack, work.new_frames[leaf_frame(original, stack)]);
    }
    bool divides_stacks = original->stack_shares.count && shape_needs_lines(shape);
    if (divides_stacks) {
        find_shared_stacks(&work);
    }
    map_samples(&work, metric);
    if (divides_stacks) {
        add_line_samples(&work, metric);
    }
    if (shape_has_filters(shape) || divides_stacks) {
        leave_out_unused_functions(&work);
    }
    if (shape->inverts) {
        invert_samples(&work);
    }
}
