/* Walks up the callers give candidate stacks, and their weights are fitted to the report's totals.
 * While totals are missed, more walks go looking for the functions that fall short. */
#include "analysis/estimate/estimate.h"

#include <float.h>

#include "analysis/estimate/fit.h"
#include "base/json_write.h"
#include "model/builder.h"
#include "model/costs.h"

enum {
    EXTRA_STACKS = 4096, /* beyond one for each function with a self cost */
    MOST_ROUNDS = 12,
    MOST_IDLE_ROUNDS = 2,   /* in a row; what is still missed then is out of reach */
    ROUND_BUDGET = 2 * MIB, /* of links, in the paths and the graph, over all rounds */
    STEPS_PER_POINT = 100,  /* of the miss that is reported */
    TOLERATED_MISS = 5,     /* points; a larger one is a warning */
    PART_BITS = 10,         /* a self cost is divided into at least 2^10 steps */
};

static const double CLOSE_ENOUGH = 1e-4; /* for the worst miss, as a fraction of the whole */
static const double LEAST_CHANGE = 1e-6; /* in the sum of all misses, for a round to count */

static double sum_of_misses(const LinkGraph *graph, const double *shortfall) {
    double sum = 0;
    for (FunctionId function = 0; function < graph->function_count; function++) {
        sum += fabs(shortfall[function]);
    }
    return sum;
}

static Paths fitted_paths(Heap *heap, const LinkGraph *graph) {
    double *shortfall = HEAP_ARRAY(heap, double, graph->function_count);
    Walker *walker = walker_new(heap, graph);
    Paths paths = paths_by_shares(walker);
    double miss = paths_fit(&paths, graph, shortfall);
    size_t work = 0;
    int idle_rounds = 0;
    for (int round = 0; round < MOST_ROUNDS && miss > CLOSE_ENOUGH; round++) {
        work += paths.links.count + graph->links.count;
        if (work > ROUND_BUDGET || idle_rounds == MOST_IDLE_ROUNDS) {
            break;
        }
        double before = sum_of_misses(graph, shortfall);
        paths_explore(walker, &paths, shortfall);
        paths_fit(&paths, graph, shortfall);
        paths_thin(&paths, graph, EXTRA_STACKS);
        miss = paths_fit(&paths, graph, shortfall);
        bool is_idle = fabs(before - sum_of_misses(graph, shortfall)) < LEAST_CHANGE;
        idle_rounds = is_idle ? idle_rounds + 1 : 0;
    }
    return paths;
}

typedef struct {
    Heap *scratch;
    const LinkGraph *graph;
    const Paths *paths;
    Profile *profile;
    Metric *metric;
    StackId *trunk_stacks; /* by FunctionId; EMPTY_STACK until it is needed */
    IdArray pending;
} Output;

static StackId push_function(Output *output, StackId stack, FunctionId function) {
    FrameId frame = profile_plain_frame(output->profile, function);
    task_step(heap_task(output->scratch));
    return profile_add_stack(output->profile, stack, &frame, 1);
}

/* The stack from a root down the trunk to `function`, which may be NO_ID. */
static StackId trunk_stack(Output *output, FunctionId function) {
    while (function != NO_ID && output->trunk_stacks[function] == EMPTY_STACK) {
        array_append(output->scratch, &output->pending, function);
        function = trunk_caller(output->graph, function);
    }
    StackId stack = function == NO_ID ? EMPTY_STACK : output->trunk_stacks[function];
    while (output->pending.count) {
        FunctionId callee = output->pending.items[--output->pending.count];
        stack = push_function(output, stack, callee);
        output->trunk_stacks[callee] = stack;
    }
    return stack;
}

static void add_sample(Output *output, const Path *path, double value) {
    const LinkGraph *graph = output->graph;
    const LinkId *ids = path_links(output->paths, path);
    const Link *links = graph->links.items;
    uint32_t length = path->length;
    FunctionId shared = links[ids[length - 1]].caller;
    while (length > 0 && graph->functions[links[ids[length - 1]].callee].trunk == ids[length - 1]) {
        shared = links[ids[--length]].callee;
    }
    StackId stack = trunk_stack(output, shared);
    while (length > 0) {
        FrameId frame = profile_plain_frame(output->profile, links[ids[--length]].callee);
        array_append(output->scratch, &output->pending, frame);
    }
    stack = profile_add_stack(output->profile, stack, output->pending.items, output->pending.count);
    output->pending.count = 0;
    SampleId sample = profile_add_sample(output->profile, stack);
    metric_add_value(output->profile, output->metric, sample, value);
    task_step(heap_task(output->scratch));
}

/* A power of two that is no finer than the last bit of `cost`. Parts that are multiples of it, with
 * the rest, add up to `cost` without rounding in any order. Large counts stay whole. */
static double step_for(double cost) {
    double step = fmax(ldexp(1, ilogb(cost) - PART_BITS), DBL_TRUE_MIN);
    return step > 1 ? fmax(1, ldexp(1, ilogb(cost) - DBL_MANT_DIG + 1)) : step;
}

static void divide_self(Output *output, const Path *paths, size_t count, double self) {
    size_t heaviest = 0;
    for (size_t i = 1; i < count; i++) {
        if (paths[i].weight > paths[heaviest].weight) {
            heaviest = i;
        }
    }
    double cost = fabs(self);
    double step = step_for(cost);
    double weight = 0;
    double given = 0;
    for (size_t i = 0; i < count; i++) {
        weight += i == heaviest ? 0 : paths[i].weight;
        double due = fmin(round(cost / step * weight) * step, cost);
        if (due > given) {
            add_sample(output, &paths[i], copysign(due - given, self));
            given = due;
        }
    }
    if (given < cost) {
        add_sample(output, &paths[heaviest], copysign(cost - given, self));
    }
}

static void warn_of_miss(const Profile *summary, Profile *estimated, FunctionId missed,
                         double pct) {
    bool lacks_calls = summary->edges.count == 0 && summary->functions.count > 1;
    if (pct > TOLERATED_MISS) {
        profile_warn(estimated, NO_POSITION,
                     "the estimated total of '%.*s' is %.0f points off the report's%s; trust only "
                     "self costs, and read totals without stacks=estimate",
                     QUOTED(profile_text(summary, summary->functions.items[missed].name)),
                     ceil(pct), lacks_calls ? ", which has no call graph" : "");
    } else if (isnan(pct) && lacks_calls) {
        profile_warn(estimated, NO_POSITION,
                     "the report has no call graph, so each estimated stack is one frame; trust "
                     "only self costs");
    }
}

/* Some totals are out of reach of any stacks, so users are told how far off the worst one is. */
static void note_worst_miss(const Profile *summary, const Metric *metric, Profile *estimated,
                            const Metric *estimated_metric) {
    Metric summed = *estimated_metric; /* the unfinished original must stay without costs */
    metric_need_costs(estimated, &summed);
    double worst = NAN;
    FunctionId missed = 0;
    double all_self = 0;
    for (FunctionId function = 0; function < summary->functions.count; function++) {
        Cost cost = summed.costs.items[function];
        double miss = fabs(cost.total - metric->costs.items[function].total);
        if (miss > worst || isnan(worst)) {
            worst = miss;
            missed = function;
        }
        all_self += fabs(cost.self);
    }
    heap_free(estimated->heap, summed.costs.items);
    double pct = percent_of(worst, isnan(metric->pct_base) ? all_self : metric->pct_base);
    pct = round(pct * STEPS_PER_POINT) / STEPS_PER_POINT;
    if (isfinite(pct)) {
        json_put_number_member(&estimated->meta, "worst_miss_pct", pct);
    }
    if (all_self > 0 || worst > 0) {
        warn_of_miss(summary, estimated, missed, pct);
    }
}

void estimate_stacks(const Profile *summary, const Metric *metric, Profile *estimated,
                     Metric *estimated_metric) {
    Heap *scratch = heap_child(task_scratch(heap_task(estimated->heap)));
    LinkGraph graph = link_graph_new(scratch, summary, metric);
    Paths paths = fitted_paths(scratch, &graph);
    Output output = {
        .scratch = scratch,
        .graph = &graph,
        .paths = &paths,
        .profile = estimated,
        .metric = estimated_metric,
        .trunk_stacks = HEAP_ARRAY(scratch, StackId, graph.function_count),
    };
    for (size_t start = 0, end = 0; start < paths.list.count; start = end) {
        end = paths_end_of_leaf(&paths, start);
        const Path *first = &paths.list.items[start];
        divide_self(&output, first, end - start, metric->costs.items[first->leaf].self);
    }
    heap_release(scratch);
    note_worst_miss(summary, metric, estimated, estimated_metric);
}
