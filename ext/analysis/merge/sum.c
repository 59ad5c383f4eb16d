#include "analysis/merge/sum.h"

#include "analysis/match/builds.h"
#include "model/lines.h"

ProfileSum *sum_new(Heap *heap, const Profile *first, const Metric *metric) {
    Heap *own_heap = heap_child(heap);
    ProfileSum *sum = HEAP_NEW(own_heap, ProfileSum);
    sum->heap = own_heap;
    sum->profile = profile_new(heap, first->has_stacks);
    sum->profile->duration = 0;
    sum->metric = profile_add_metric(sum->profile, profile_text(first, metric->name),
                                     profile_text(first, metric->unit));
    sum->metric->quantity = profile_string(sum->profile, metric_quantity(first, metric));
    sum->metric->multiplier = metric->multiplier;
    sum->metric->divisor = metric->divisor;
    sum->metric->samples_taken = 0;
    metric_state_total(sum->metric, 0);
    sum->counts = HEAP_NEW(heap, Metric);
    return sum;
}

/* One part on its way into the sum. The arrays go by the part's ids, and are filled as needed. */
typedef struct {
    ProfileSum *sum;
    Heap *scratch;
    Task *task;
    const Profile *part;
    const Metric *metric;
    const FunctionId *functions;
    double factor; /* from the part's raw unit to the sum's */
    FrameId *frames_plus_one;
    StackId *stacks;
    ContextId *contexts;
    IdArray run;
    IdArray unmapped;
} Addition;

static StringId copy_string(const Addition *work, StringId id) {
    return id == NO_STRING ? NO_STRING
                           : profile_string(work->sum->profile, profile_text(work->part, id));
}

/* A sum of counts is known only if all of them are. */
static void add_count(Task *task, int64_t *sum, int64_t count) {
    if (count == UNKNOWN) {
        *sum = UNKNOWN;
    } else if (*sum != UNKNOWN) {
        add_calls(task, sum, count);
    }
}

static FrameId map_frame(Addition *work, FrameId id) {
    if (work->frames_plus_one[id] == 0) {
        Frame frame = work->part->frames.items[id];
        if (work->part->has_sampled_files && frame.line != NO_LINE) {
            frame.file = frame_file(work->part, &frame); /* the sum's function may get another */
        }
        frame.function = work->functions[frame.function];
        frame.file = copy_string(work, frame.file);
        work->frames_plus_one[id] = profile_intern_frame(work->sum->profile, frame) + 1;
    }
    return work->frames_plus_one[id] - 1;
}

static StackId map_stack(Addition *work, StackId id) {
    const Stack *stacks = work->part->stacks.items;
    for (StackId at = id; at != EMPTY_STACK && work->stacks[at] == EMPTY_STACK;
         at = stacks[at].parent) {
        array_append(work->scratch, &work->unmapped, at);
    }
    while (work->unmapped.count) {
        task_step(work->task);
        StackId at = work->unmapped.items[--work->unmapped.count];
        const FrameId *frames = stack_run(work->part, &stacks[at]);
        array_reserve(work->scratch, &work->run, stacks[at].length);
        for (uint32_t i = 0; i < stacks[at].length; i++) {
            work->run.items[i] = map_frame(work, frames[i]);
        }
        work->stacks[at] = profile_intern_stack(work->sum->profile, work->stacks[stacks[at].parent],
                                                work->run.items, stacks[at].length);
    }
    return work->stacks[id];
}

static ContextId map_context(Addition *work, SampleId sample) {
    ContextId id = profile_context_id(work->part, sample);
    if (id != NO_CONTEXT && work->contexts[id] == NO_CONTEXT) {
        const Context *context = profile_sample_context(work->part, sample);
        work->contexts[id] = profile_intern_context(
            work->sum->profile, (Context){.pid = UNKNOWN,
                                          .tid = UNKNOWN,
                                          .thread = copy_string(work, context->thread),
                                          .labels = copy_string(work, context->labels)});
    }
    return work->contexts[id];
}

/* Most stacks have one context, and so need no hashing. */
static SampleId *place_of_sample(ProfileSum *sum, StackId stack, ContextId context) {
    array_pad(sum->heap, &sum->first_sample_of_stack, (size_t)stack + 1, NO_ID);
    SampleId *first = &sum->first_sample_of_stack.items[stack];
    if (*first == NO_ID || profile_context_id(sum->profile, *first) == context) {
        return first;
    }
    return id_map_at(sum->heap, &sum->later_sample_of_key, id_pair(stack, context));
}

static SampleId sample_for(ProfileSum *sum, StackId stack, ContextId context) {
    SampleId *sample = place_of_sample(sum, stack, context);
    if (*sample == NO_ID) {
        *sample = profile_add_sample(sum->profile, stack);
        if (context != NO_CONTEXT) {
            sample_set_context(sum->profile, *sample, context);
        }
        metric_add_value(sum->profile, sum->metric, *sample, 0);
        if (sum->counts) {
            metric_add_value(sum->profile, sum->counts, *sample, 0);
        }
    }
    return *sample;
}

static void add_sample(Addition *work, size_t index) {
    ProfileSum *sum = work->sum;
    SampleId own = metric_sample(work->metric, index);
    StackId stack = map_stack(work, work->part->samples.stacks.items[own]);
    SampleId sample = sample_for(sum, stack, map_context(work, own));
    sum->metric->values.items[sample] += work->metric->values.items[index] * work->factor;
    int64_t count = sum->counts ? metric_sample_count(work->metric, index) : UNKNOWN;
    if (count == UNKNOWN) {
        sum->counts = NULL;
    } else {
        sum->counts->values.items[sample] += (double)count;
    }
    int64_t calls = profile_sample_calls(work->part, own);
    if (calls != UNKNOWN) {
        int64_t known = profile_sample_calls(sum->profile, sample);
        add_calls(work->task, &known, calls);
        sample_set_calls(sum->profile, sample, known);
    }
}

static void add_share(ProfileSum *sum, StackId stack, LineShare share) {
    uint64_t key = hash_mix(hash_mix(0, stack), id_pair(share.file, (uint32_t)share.line));
    uint32_t *index = id_map_at(sum->heap, &sum->share_of_key, key);
    if (*index == NO_ID) {
        *index = (uint32_t)sum->shares.count;
        array_append(sum->heap, &sum->shares, (StackShare){stack, share});
    } else {
        sum->shares.items[*index].share.weight += share.weight;
    }
}

static void add_shares_of_stack(const Addition *work, StackId own, double cost) {
    ShareRange range = stack_shares(work->part, own);
    const LineShare *shares = work->part->line_shares.items;
    double weight = 0;
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        weight += shares[i].weight;
    }
    if (weight == 0) {
        add_share(work->sum, work->stacks[own], (LineShare){NO_STRING, NO_LINE, cost});
        return;
    }
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        task_step(work->task);
        add_share(work->sum, work->stacks[own],
                  (LineShare){copy_string(work, shares[i].file), shares[i].line,
                              cost * shares[i].weight / weight});
    }
}

static void add_shares(const Addition *work) {
    const Profile *part = work->part;
    double *costs = HEAP_ARRAY(work->scratch, double, part->stacks.count);
    for (size_t i = 0; i < work->metric->values.count; i++) {
        StackId stack = part->samples.stacks.items[metric_sample(work->metric, i)];
        costs[stack] += work->metric->values.items[i] * work->factor;
    }
    for (StackId stack = EMPTY_STACK + 1; stack < part->stacks.count; stack++) {
        if (costs[stack] != 0) {
            add_shares_of_stack(work, stack, costs[stack]);
        }
    }
    work->sum->profile->lacks_call_lines = true;
}

static void add_samples(Addition *work) {
    const Profile *part = work->part;
    work->frames_plus_one = HEAP_ARRAY(work->scratch, FrameId, part->frames.count);
    work->stacks = HEAP_ARRAY(work->scratch, StackId, part->stacks.count);
    work->contexts = HEAP_ARRAY(work->scratch, ContextId, part->contexts.count + 1);
    for (size_t i = 0; i < work->metric->values.count; i++) {
        task_step(work->task);
        add_sample(work, i);
    }
    if (part->lacks_call_lines) {
        add_shares(work);
    }
}

static void add_summary_functions(const Addition *work) {
    Profile *profile = work->sum->profile;
    Metric *metric = work->sum->metric;
    for (size_t id = metric->costs.count; id < profile->functions.count; id++) {
        bool is_absent = profile->functions.items[id].is_absent;
        *metric_cost(profile, metric, (FunctionId)id) = is_absent ? UNKNOWN_COST : (Cost){0, 0};
        profile->functions.items[id].calls = is_absent ? UNKNOWN : 0;
    }
    for (FunctionId id = 0; id < work->part->functions.count; id++) {
        task_step(work->task);
        metric->costs.items[work->functions[id]].self +=
            work->metric->costs.items[id].self * work->factor;
        add_count(work->task, &profile->functions.items[work->functions[id]].calls,
                  work->part->functions.items[id].calls);
    }
}

static void add_summary_totals(const Addition *work) {
    ProfileSum *sum = work->sum;
    double whole = sum->parts_are_runs ? work->metric->total : INFINITY;
    array_pad(sum->heap, &sum->totals_in_part, sum->profile->functions.count, 0);
    for (FunctionId id = 0; id < work->part->functions.count; id++) {
        double *total = &sum->totals_in_part.items[work->functions[id]];
        *total = add_inclusive(*total, work->metric->costs.items[id].total, whole);
    }
    for (FunctionId id = 0; id < work->part->functions.count; id++) {
        double *total = &sum->totals_in_part.items[work->functions[id]];
        sum->metric->costs.items[work->functions[id]].total += *total * work->factor;
        *total = 0;
    }
}

static void add_summary_edges(const Addition *work) {
    Profile *profile = work->sum->profile;
    for (EdgeId own = 0; own < work->part->edges.count; own++) {
        task_step(work->task);
        const Edge *edge = &work->part->edges.items[own];
        size_t count = profile->edges.count;
        EdgeId id = profile_intern_edge(profile, work->functions[edge->caller],
                                        work->functions[edge->callee]);
        double *total = metric_edge_total(profile, work->sum->metric, id);
        if (id == count) {
            *total = 0;
            profile->edges.items[id].calls = 0;
        }
        *total += work->metric->edge_totals.items[own] * work->factor;
        add_count(work->task, &profile->edges.items[id].calls, edge->calls);
    }
}

static void add_summary_lines(const Addition *work) {
    ProfileSum *sum = work->sum;
    Profile *profile = sum->profile;
    for (LineId own = 0; own < work->part->lines.count; own++) {
        task_step(work->task);
        SourceLine line = work->part->lines.items[own];
        line.function = work->functions[line.function];
        line.file = copy_string(work, line.file);
        LineId id = lines_intern(profile->heap, &profile->lines, sum->heap, &sum->line_index, line);
        Cost *cost = metric_line_cost(profile, sum->metric, id);
        cost->self += work->metric->line_costs.items[own].self * work->factor;
        cost->total += work->metric->line_costs.items[own].total * work->factor;
    }
    profile->has_lines |= work->part->has_lines;
}

void sum_add(ProfileSum *sum, const Profile *part, const Metric *metric,
             const FunctionId *functions) {
    Addition work = {
        .sum = sum,
        .scratch = heap_child(sum->heap),
        .task = heap_task(sum->heap),
        .part = part,
        .metric = metric,
        .functions = functions,
        .factor =
            metric->multiplier * sum->metric->divisor / (metric->divisor * sum->metric->multiplier),
    };
    if (part->has_stacks) {
        add_samples(&work);
    } else {
        add_summary_functions(&work);
        add_summary_totals(&work);
        add_summary_edges(&work);
        add_summary_lines(&work);
    }
    sum->has_part_without_lines |=
        !part->has_lines && !part->lacks_call_lines && part->functions.count;
    double total = metric->total * work.factor;
    double period = metric->counting == COUNT_BY_PERIOD ? metric->period * work.factor : NAN;
    sum->metric->total += total;
    sum->metric->is_sliced |= metric->is_sliced;
    sum->metric->slice_total += metric_slice_total(metric) * work.factor;
    sum->weighted_periods += total == 0 ? 0 : period * total;
    sum->profile->duration += part->duration;
    sum->profile->has_sampled_files |= part->has_sampled_files;
    add_count(work.task, &sum->metric->samples_taken, metric->samples_taken);
    heap_release(work.scratch);
}

static int64_t mean_calls(int64_t calls, size_t divisor) {
    return calls == UNKNOWN ? UNKNOWN : llround((double)calls / (double)divisor);
}

/* A sample that has calls. */
typedef struct {
    SampleId sample;
    FunctionId callee;
    FunctionId caller; /* NO_ID for a root */
} CountedSample;

static CountedSample counted_sample(const Profile *profile, SampleId sample) {
    StackId id = profile->samples.stacks.items[sample];
    const Stack *stack = &profile->stacks.items[id];
    FunctionId caller = profile_stack_leaf(profile, stack->parent);
    if (stack->length > 1) {
        caller = profile->frames.items[stack_run(profile, stack)[stack->length - 2]].function;
    }
    return (CountedSample){sample, profile_stack_leaf(profile, id), caller};
}

static bool is_of_earlier_call(const void *first, const void *second, const void *context) {
    (void)context;
    const CountedSample *a = first;
    const CountedSample *b = second;
    return id_pair(a->callee, a->caller) < id_pair(b->callee, b->caller);
}

/* A function can have many samples of one call each. Rounded one by one, they would all become 0 or
 * all stay 1, so it is their running sum that is rounded. */
static void divide_calls_of_samples(ProfileSum *sum, size_t divisor) {
    IntegerArray *calls = &sum->profile->samples.calls;
    ARRAY(CountedSample) counted = {0};
    for (SampleId sample = 0; sample < calls->count; sample++) {
        task_step(heap_task(sum->heap));
        if (calls->items[sample] != UNKNOWN) {
            array_append(sum->heap, &counted, counted_sample(sum->profile, sample));
        }
    }
    array_sort(sum->heap, &counted, is_of_earlier_call, NULL);
    int64_t running = 0;
    for (size_t i = 0; i < counted.count; i++) {
        if (i > 0 && counted.items[i].callee != counted.items[i - 1].callee) {
            running = 0;
        }
        int64_t *own = &calls->items[counted.items[i].sample];
        int64_t given = mean_calls(running, divisor);
        add_calls(heap_task(sum->heap), &running, *own);
        *own = mean_calls(running, divisor) - given;
    }
}

static void take_mean(ProfileSum *sum, size_t divisor) {
    Profile *profile = sum->profile;
    sum->metric->divisor *= (double)divisor;
    profile->duration /= (double)divisor;
    for (size_t i = 0; i < profile->functions.count; i++) {
        profile->functions.items[i].calls = mean_calls(profile->functions.items[i].calls, divisor);
    }
    for (size_t i = 0; i < profile->edges.count; i++) {
        profile->edges.items[i].calls = mean_calls(profile->edges.items[i].calls, divisor);
    }
    divide_calls_of_samples(sum, divisor);
}

static bool is_of_earlier_stack(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const StackShare *)a)->stack < ((const StackShare *)b)->stack;
}

static void finish_lines(ProfileSum *sum) {
    Profile *profile = sum->profile;
    array_sort(sum->heap, &sum->shares, is_of_earlier_stack, NULL);
    for (uint32_t i = 0; i < sum->shares.count; i++) {
        StackShare shared = sum->shares.items[i];
        ShareRange range = stack_shares(profile, shared.stack);
        profile_add_line_share(profile, shared.share);
        stack_set_shares(profile, shared.stack, (ShareRange){i - range.count, range.count + 1});
    }
    /* Only frames can say that some of the cost has no line. */
    if (sum->has_part_without_lines && (!profile->has_stacks || profile->lacks_call_lines)) {
        profile->has_lines = profile->lacks_call_lines = false;
        profile->lines.count = sum->metric->line_costs.count = profile->stack_shares.count = 0;
    }
}

void sum_finish(ProfileSum *sum, size_t divisor) {
    Profile *profile = sum->profile;
    Metric *metric = sum->metric;
    if (profile->has_stacks && sum->counts) {
        metric->counting = COUNT_BY_METRIC;
        metric->count_metric = sum->counts;
    } else if (!profile->has_stacks && sum->weighted_periods > 0) {
        metric->counting = COUNT_BY_PERIOD;
        metric->period = sum->weighted_periods / metric->total;
    }
    if (divisor > 1) {
        take_mean(sum, divisor);
    }
    finish_lines(sum);
    heap_release(sum->heap);
    profile_finish(profile);
}
