/* A callgrind file gives the cost of each call, and under recursion the calls nest: adding them up
 * counts the same work many times. Leaving out a function's calls to itself is exact. Inside a
 * longer cycle the file only gives a bound, which is the cost of the whole cycle. */
#include "base/json_write.h"
#include "formats/callgrind/graph.h"
#include "model/cycles.h"

/* Two views of one total. They differ where a function also ran with no recorded caller, or where
 * some of its cost is in no record. */
typedef struct {
    double entering; /* the calls to it */
    double inside;   /* its self cost and the calls from it */
} Flow;

typedef struct {
    Cycles cycles;
    Flow *of_function;
    Flow *of_cycle;
    double whole; /* the sum of the self costs */
    bool has_negative;
} Flows;

static void add_self_costs(Flows *flows, const Metric *metric) {
    for (size_t i = 0; i < metric->costs.count; i++) {
        double self = isnan(metric->costs.items[i].self) ? 0 : metric->costs.items[i].self;
        flows->of_function[i].inside = self;
        flows->of_cycle[flows->cycles.of_function[i]].inside += self;
        flows->whole += self;
        flows->has_negative |= self < 0;
    }
}

static void add_call_costs(Flows *flows, const Profile *profile, const Metric *metric) {
    for (size_t i = 0; i < profile->edges.count; i++) {
        task_step(heap_task(profile->heap));
        const Edge *edge = &profile->edges.items[i];
        double cost = metric->edge_totals.items[i];
        if (edge->caller != edge->callee) {
            flows->of_function[edge->caller].inside += cost;
            flows->of_function[edge->callee].entering += cost;
        }
        uint32_t from = flows->cycles.of_function[edge->caller];
        uint32_t to = flows->cycles.of_function[edge->callee];
        if (from != to) {
            flows->of_cycle[from].inside += cost;
            flows->of_cycle[to].entering += cost;
        }
    }
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

static double flow_total(Flow flow) {
    return flow.entering > flow.inside ? flow.entering : flow.inside;
}

static double bounded_total(const Flows *flows, size_t function) {
    double total = smaller(flow_total(flows->of_function[function]), flows->whole);
    uint32_t cycle = flows->cycles.of_function[function];
    return cycle == NO_CYCLE ? total : smaller(total, flow_total(flows->of_cycle[cycle]));
}

/* Where costs can be negative, as Xdebug 2's memory can, a part may exceed the whole. */
static double signed_total(const Flows *flows, size_t function) {
    return flows->cycles.of_function[function] == NO_CYCLE ? flows->of_function[function].inside
                                                           : NAN;
}

static void settle_edges(const Flows *flows, const Profile *profile, Metric *metric) {
    const Cost *costs = metric->costs.items;
    for (size_t i = 0; i < profile->edges.count; i++) {
        task_step(heap_task(profile->heap));
        const Edge *edge = &profile->edges.items[i];
        double *total = &metric->edge_totals.items[i];
        uint32_t cycle = flows->cycles.of_function[edge->caller];
        if (!flows->has_negative) {
            *total = smaller(*total, smaller(costs[edge->caller].total, costs[edge->callee].total));
        } else if (edge->caller == edge->callee ||
                   (cycle != NO_CYCLE && cycle == flows->cycles.of_function[edge->callee])) {
            *total = NAN;
        }
    }
}

static void settle_metric(Heap *scratch, const Profile *profile, Cycles cycles, Metric *metric) {
    Heap *heap = heap_child(scratch);
    Flows flows = {
        .cycles = cycles,
        .of_function = HEAP_ARRAY(heap, Flow, profile->functions.count),
        .of_cycle = HEAP_ARRAY(heap, Flow, (size_t)cycles.count + 1),
    };
    add_self_costs(&flows, metric);
    add_call_costs(&flows, profile, metric);
    for (size_t i = 0; i < profile->functions.count; i++) {
        task_step(heap_task(profile->heap));
        metric->costs.items[i].total =
            flows.has_negative ? signed_total(&flows, i) : bounded_total(&flows, i);
    }
    settle_edges(&flows, profile, metric);
    heap_release(heap);
}

static void note_cycles(Heap *scratch, Profile *profile, Cycles cycles) {
    Buffer extra = {.heap = scratch};
    for (size_t i = 0; i < profile->functions.count; i++) {
        task_step(heap_task(profile->heap));
        if (cycles.of_function[i] != NO_CYCLE) {
            extra.len = 0;
            json_put_number_member(&extra, "cycle", cycles.of_function[i]);
            profile->functions.items[i].extra = profile_string(profile, json_end_object(&extra));
        }
        task_step(heap_task(scratch));
    }
}

void callgrind_settle_totals(Heap *scratch, Profile *profile) {
    Cycles cycles = find_cycles(scratch, profile->functions.count, &profile->edges);
    note_cycles(scratch, profile, cycles);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        settle_metric(scratch, profile, cycles, profile->metrics.items[i]);
        task_poll(heap_task(scratch));
    }
}
