#include "model/costs.h"

#include "base/number.h"
#include "model/builder.h"
#include "model/interning.h"
#include "model/walk.h"

/* Recursion must not count a sample twice. So whatever is credited with a visit's total remembers
 * the visit's `end`, and takes no more credit until the walk has passed that. */

enum {
    VISITS_PER_FETCH = 8
};

struct Derived {
    bool has_costs;
    bool has_edges;
    int64_t *calls; /* by FunctionId; NULL if the samples have none */
    EdgeArray edges;
    RealArray edge_totals;
};

static Derived *derived_of(Profile *profile, Metric *metric) {
    if (!metric->derived) {
        metric->derived = HEAP_NEW(profile->heap, Derived);
    }
    return metric->derived;
}

static int64_t *sum_calls(Profile *profile, Walk walk) {
    IntegerArray calls = {0};
    array_pad(profile->heap, &calls, profile->functions.count, UNKNOWN);
    for (size_t i = 1; i < walk.count; i++) {
        FunctionId leaf = profile_stack_leaf(profile, walk.visits[i].stack);
        add_calls(heap_task(profile->heap), &calls.items[leaf], walk.visits[i].calls);
    }
    return calls.items;
}

/* A walk takes the stacks in another order than they are stored in. */
static inline __attribute__((always_inline)) void prefetch_visits(const Profile *profile, Walk walk,
                                                                  size_t at) {
    size_t near = at + VISITS_PER_FETCH;
    size_t far = near + VISITS_PER_FETCH;
    if (far < walk.count) {
        __builtin_prefetch(&profile->stacks.items[walk.visits[far].stack]);
        __builtin_prefetch(stack_run(profile, &profile->stacks.items[walk.visits[near].stack]));
    }
}

void metric_need_costs(Profile *profile, Metric *metric) {
    if (!profile->has_stacks || derived_of(profile, metric)->has_costs) {
        return;
    }
    Task *task = heap_task(profile->heap);
    Heap *scratch = heap_child(task_scratch(task));
    Walk walk = walk_stacks(scratch, profile, metric);
    uint32_t *credited_until = HEAP_ARRAY(scratch, uint32_t, profile->functions.count);
    metric->costs.count = 0;
    array_pad(profile->heap, &metric->costs, profile->functions.count, (Cost){0, 0});
    Cost *costs = metric->costs.items;
    const Frame *frames = profile->frames.items;

    for (uint32_t i = 1; i < walk.count; i++) {
        Visit visit = walk.visits[i];
        const Stack *stack = &profile->stacks.items[visit.stack];
        const FrameId *run = stack_run(profile, stack);
        prefetch_visits(profile, walk, i);
        const double credits[] = {0, visit.total}; /* recursion would mislead a branch */
        for (uint32_t at = 0; at < stack->length; at++) {
            FunctionId function = frames[run[at]].function;
            uint32_t until = credited_until[function];
            costs[function].total += credits[until <= i];
            credited_until[function] = until > visit.end ? until : visit.end;
        }
        costs[frames[run[stack->length - 1]].function].self += visit.self;
        task_step(task);
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (profile->functions.items[i].lacks_total) {
            costs[i].total = NAN;
        }
    }
    if (profile->samples.calls.count) {
        metric->derived->calls = sum_calls(profile, walk);
    }
    metric->derived->has_costs = true;
    heap_release(scratch);
}

double percent_of(double part, double whole) {
    if (whole == 0) {
        return NAN;
    }
    if (part == whole) {
        return PERCENT;
    }
    /* Multiplying first keeps round results exact, as in 100 * 7 / 100. */
    double scaled = PERCENT * part;
    return isinf(scaled) ? part / whole * PERCENT : scaled / whole;
}

Cost function_pcts(const Metric *metric, FunctionId function) {
    if (isnan(metric->pct_base) && function < metric->printed_pcts.count) {
        return metric->printed_pcts.items[function];
    }
    Cost cost = metric->costs.items[function];
    return (Cost){percent_of(cost.self, metric->pct_base),
                  percent_of(cost.total, metric->pct_base)};
}

int64_t function_calls(const Profile *profile, const Metric *metric, FunctionId function) {
    if (!profile->has_stacks) {
        return profile->functions.items[function].calls;
    }
    return metric->derived->calls ? metric->derived->calls[function] : UNKNOWN;
}

typedef struct {
    Profile *profile;
    Derived *derived;
    Heap *scratch;
    HashIndex index;
    IdArray credited_until; /* by EdgeId */
} EdgeSumming;

static void credit_edges(EdgeSumming *summing, const Visit *visit, uint32_t visit_index) {
    Profile *profile = summing->profile;
    Derived *derived = summing->derived;
    const Stack *stack = &profile->stacks.items[visit->stack];
    const FrameId *run = stack_run(profile, stack);
    FunctionId caller = profile_stack_leaf(profile, stack->parent);
    EdgeId edge = NO_ID;
    for (uint32_t at = 0; at < stack->length; at++) {
        FunctionId callee = profile->frames.items[run[at]].function;
        if (caller != NO_ID) {
            edge = edges_intern(profile->heap, &derived->edges, summing->scratch, &summing->index,
                                caller, callee);
            if (edge == derived->edge_totals.count) {
                array_append(profile->heap, &derived->edge_totals, 0);
                array_append(summing->scratch, &summing->credited_until, 0);
            }
            if (summing->credited_until.items[edge] <= visit_index) {
                summing->credited_until.items[edge] = visit->end;
                derived->edge_totals.items[edge] += visit->total;
            }
        }
        caller = callee;
    }
    if (edge != NO_ID) {
        add_calls(heap_task(profile->heap), &derived->edges.items[edge].calls, visit->calls);
    }
}

static void sum_edges(Profile *profile, Metric *metric, Derived *derived) {
    Task *task = heap_task(profile->heap);
    EdgeSumming summing = {
        .profile = profile, .derived = derived, .scratch = heap_child(task_scratch(task))};
    derived->edges.count = 0;
    derived->edge_totals.count = 0;
    Walk walk = walk_stacks(summing.scratch, profile, metric);
    for (uint32_t i = 1; i < walk.count; i++) {
        credit_edges(&summing, &walk.visits[i], i);
        task_step(task);
    }
    array_trim(profile->heap, &derived->edges);
    array_trim(profile->heap, &derived->edge_totals);
    derived->has_edges = true;
    heap_release(summing.scratch);
}

EdgeSet metric_edges(Profile *profile, Metric *metric) {
    if (!profile->has_stacks) {
        return (EdgeSet){profile->edges.items, metric->edge_totals.items, profile->edges.count};
    }
    Derived *derived = derived_of(profile, metric);
    if (!derived->has_edges) {
        sum_edges(profile, metric, derived);
    }
    return (EdgeSet){derived->edges.items, derived->edge_totals.items, derived->edges.count};
}

static void add_summary_values(Profile *profile, Metric *metric) {
    metric->values.count = 0;
    metric->sample_ids.count = 0;
    for (FunctionId function = 0; function < profile->functions.count; function++) {
        double self = metric->costs.items[function].self;
        if (self != 0 && !isnan(self) && !profile->functions.items[function].is_absent) {
            metric_add_value(profile, metric, function, self);
        }
    }
}

void profile_need_samples(Profile *profile) {
    if (profile->has_stacks || profile->has_summary_samples) {
        return;
    }
    profile->frames.count = 0;
    profile->stacks.count = EMPTY_STACK + 1;
    profile->stack_frames.count = 0;
    profile->samples.stacks.count = 0;
    /* Function, frame and sample share a number, so a sample's id is the same in any metric. */
    for (FunctionId function = 0; function < profile->functions.count; function++) {
        array_append(profile->heap, &profile->frames,
                     (Frame){.function = function, .line = NO_LINE});
        profile_add_sample(profile, profile_add_stack(profile, EMPTY_STACK, &function, 1));
    }
    for (size_t i = 0; i < profile->metrics.count; i++) {
        add_summary_values(profile, profile->metrics.items[i]);
    }
    profile->has_summary_samples = true;
}
