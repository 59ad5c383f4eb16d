/* How much of each function's cost goes to each of its callers. */
#include "analysis/estimate/graph.h"

#include <float.h>

#include "model/cycles.h"

/* A call that the report gives no cost is still a way to a root. */
static const double LEAST_SHARE = 1e-6;
/* A function's total and its edges can differ by this share through rounding alone. */
static const double ROUNDING = 0.02;

typedef struct {
    Heap *heap;
    const Profile *summary;
    const Metric *metric;
    Cycles cycles;
    double whole;
    bool has_negative;  /* then totals say nothing about shares */
    EdgeId *first_edge; /* by callee */
    EdgeId *next_edge;
    LinkGraph graph;
} GraphBuilder;

/* What the edges into one function have in common. */
typedef struct {
    double total; /* of those that have one */
    size_t count;
    size_t without_total;
    size_t without_calls;
} Incoming;

static double self_of(const GraphBuilder *builder, FunctionId function) {
    double self = builder->metric->costs.items[function].self;
    return isnan(self) || builder->summary->functions.items[function].is_absent ? 0 : self;
}

/* NAN for a total that is of no use. */
static double fraction_of(const GraphBuilder *builder, double total) {
    double fraction = total / builder->whole;
    return builder->has_negative || fraction < 0 || fraction > FLT_MAX ? NAN : fraction;
}

static double edge_total(const GraphBuilder *builder, EdgeId edge) {
    return fraction_of(builder, builder->metric->edge_totals.items[edge]);
}

static void add_functions(GraphBuilder *builder) {
    LinkGraph *graph = &builder->graph;
    for (FunctionId function = 0; function < graph->function_count; function++) {
        task_step(heap_task(builder->heap));
        builder->whole += fabs(self_of(builder, function));
        builder->has_negative |= self_of(builder, function) < 0;
    }
    builder->whole = fmax(builder->whole, DBL_TRUE_MIN);
    for (FunctionId function = 0; function < graph->function_count; function++) {
        task_step(heap_task(builder->heap));
        double self = fabs(self_of(builder, function));
        graph->functions[function] = (Callee){
            .self = self > 0 ? fmax(self / builder->whole, DBL_MIN) : 0,
            .target = fraction_of(builder, builder->metric->costs.items[function].total),
        };
    }
}

static void group_edges(GraphBuilder *builder) {
    const Profile *summary = builder->summary;
    for (FunctionId function = 0; function < summary->functions.count; function++) {
        task_step(heap_task(builder->heap));
        builder->first_edge[function] = NO_ID;
    }
    for (EdgeId edge = (EdgeId)summary->edges.count; edge-- > 0;) {
        task_step(heap_task(builder->heap));
        EdgeId *first = &builder->first_edge[summary->edges.items[edge].callee];
        builder->next_edge[edge] = *first;
        *first = edge;
    }
}

static bool is_recursive(const GraphBuilder *builder, FunctionId caller, FunctionId callee) {
    const uint32_t *cycle = builder->cycles.of_function;
    return caller == callee || (cycle[caller] != NO_CYCLE && cycle[caller] == cycle[callee]);
}

/* gprof's total for a member of a cycle leaves out the other members. The sign of it is a call into
 * the cycle that costs more than its callee. Such totals are not those of any stacks. */
static void drop_partial_totals(GraphBuilder *builder, Heap *scratch) {
    Callee *functions = builder->graph.functions;
    const uint32_t *cycle = builder->cycles.of_function;
    bool *is_partial = HEAP_ARRAY(scratch, bool, (size_t)builder->cycles.count + 1);
    for (EdgeId id = 0; id < builder->summary->edges.count; id++) {
        task_step(heap_task(builder->heap));
        const Edge *edge = &builder->summary->edges.items[id];
        if (!is_recursive(builder, edge->caller, edge->callee) &&
            edge_total(builder, id) > functions[edge->callee].target * (1 + ROUNDING)) {
            is_partial[cycle[edge->callee]] = true;
        }
    }
    for (FunctionId function = 0; function < builder->graph.function_count; function++) {
        task_step(heap_task(builder->heap));
        if (cycle[function] != NO_CYCLE && is_partial[cycle[function]]) {
            functions[function].target = NAN;
        }
    }
}

/* The percentage of the function's cost that the report gives to its callers; NAN if it has none.
 */
static double pct_under_callers(const GraphBuilder *builder, FunctionId callee) {
    double pct = 0;
    for (EdgeId id = builder->first_edge[callee]; id != NO_ID; id = builder->next_edge[id]) {
        task_step(heap_task(builder->heap));
        pct += builder->summary->edges.items[id].pct_of_callee;
    }
    return pct;
}

/* For each cycle that nothing else calls, its member with the highest total; else NO_ID. Among
 * equals, the root is the one whose callers leave the most unexplained. */
static FunctionId *find_heads(const GraphBuilder *builder, Heap *scratch) {
    const Callee *functions = builder->graph.functions;
    const uint32_t *cycle = builder->cycles.of_function;
    double *head_pcts = HEAP_ARRAY(scratch, double, (size_t)builder->cycles.count + 1);
    IdArray heads = {0};
    array_pad(scratch, &heads, (size_t)builder->cycles.count + 1, NO_ID);
    for (FunctionId function = 0; function < builder->graph.function_count; function++) {
        task_step(heap_task(builder->heap));
        FunctionId *head = &heads.items[cycle[function]];
        double pct = pct_under_callers(builder, function);
        if (*head == NO_ID || functions[function].target > functions[*head].target ||
            (functions[function].target == functions[*head].target &&
             pct < head_pcts[cycle[function]])) {
            *head = function;
            head_pcts[cycle[function]] = pct;
        }
    }
    for (EdgeId id = 0; id < builder->summary->edges.count; id++) {
        task_step(heap_task(builder->heap));
        const Edge *edge = &builder->summary->edges.items[id];
        if (!is_recursive(builder, edge->caller, edge->callee)) {
            heads.items[cycle[edge->callee]] = NO_ID;
        }
    }
    heads.items[NO_CYCLE] = NO_ID;
    return heads.items;
}

static Incoming sum_incoming(const GraphBuilder *builder, FunctionId callee) {
    Incoming incoming = {0};
    for (EdgeId id = builder->first_edge[callee]; id != NO_ID; id = builder->next_edge[id]) {
        double total = edge_total(builder, id);
        incoming.count++;
        incoming.total += isnan(total) ? 0 : total;
        incoming.without_total += isnan(total);
        incoming.without_calls += builder->summary->edges.items[id].calls <= 0;
    }
    return incoming;
}

static bool has_totals(Incoming incoming) {
    return incoming.without_total == 0 && incoming.total > 0;
}

/* Comparable among the edges into one function. */
static double edge_weight(const GraphBuilder *builder, EdgeId id, Incoming incoming) {
    if (has_totals(incoming)) {
        return edge_total(builder, id);
    }
    const Edge *edge = &builder->summary->edges.items[id];
    const Callee *caller = &builder->graph.functions[edge->caller];
    double weight = incoming.without_calls == 0 ? (double)edge->calls : 1;
    bool spends_nothing_in_calls = caller->target <= caller->self;
    bool is_unproven_repeat = edge->caller == edge->callee && edge->calls <= 0;
    return spends_nothing_in_calls || is_unproven_repeat ? weight * LEAST_SHARE : weight;
}

/* The part of a function's total that none of its edges accounts for. */
static double hidden_weight(const Callee *callee, Incoming incoming) {
    double hidden = callee->target - incoming.total;
    return has_totals(incoming) && hidden > ROUNDING * callee->target ? hidden : 0;
}

static void normalise_shares(LinkGraph *graph, const Callee *callee) {
    double sum = DBL_MIN;
    for (LinkId link = callee->first_link; link < callee->end_link; link++) {
        sum += graph->links.items[link].share;
    }
    for (LinkId link = callee->first_link; link < callee->end_link; link++) {
        graph->links.items[link].share = fmax(graph->links.items[link].share / sum, LEAST_SHARE);
    }
}

static void add_links(GraphBuilder *builder, FunctionId function, bool heads_cycle) {
    LinkGraph *graph = &builder->graph;
    Callee *callee = &graph->functions[function];
    Incoming incoming = sum_incoming(builder, function);
    Link root = {NO_ID, function, hidden_weight(callee, incoming), NAN};
    bool has_absent_caller = false;
    bool has_other_caller = false;
    double all_weights = 0;
    callee->first_link = (LinkId)graph->links.count;
    for (EdgeId id = builder->first_edge[function]; id != NO_ID; id = builder->next_edge[id]) {
        FunctionId caller = builder->summary->edges.items[id].caller;
        double weight = edge_weight(builder, id, incoming);
        all_weights += weight;
        has_other_caller |= caller != function;
        if (builder->summary->functions.items[caller].is_absent) {
            has_absent_caller = true;
            root.share += weight;
        } else {
            /* Within recursion, reports give only bounds for an edge. */
            bool is_fitted = incoming.count > 1 && !is_recursive(builder, caller, function);
            double target = is_fitted ? edge_total(builder, id) : NAN;
            array_append(builder->heap, &graph->links, (Link){caller, function, weight, target});
        }
        task_step(heap_task(builder->heap));
    }
    if (root.share == 0 && (heads_cycle || !has_other_caller)) {
        root.share = incoming.count ? all_weights : 1;
    }
    if (root.share > 0 || has_absent_caller) {
        array_append(builder->heap, &graph->links, root);
    }
    callee->end_link = (LinkId)graph->links.count;
    normalise_shares(graph, callee);
}

LinkGraph link_graph_new(Heap *heap, const Profile *summary, const Metric *metric) {
    Heap *scratch = heap_child(heap);
    size_t count = summary->functions.count;
    GraphBuilder builder = {
        .heap = heap,
        .summary = summary,
        .metric = metric,
        .cycles = find_cycles(scratch, summary->functions.count, &summary->edges),
        .first_edge = HEAP_ARRAY(scratch, EdgeId, count),
        .next_edge = HEAP_ARRAY(scratch, EdgeId, summary->edges.count),
        .graph = {.functions = HEAP_ARRAY(heap, Callee, count), .function_count = count},
    };
    add_functions(&builder);
    group_edges(&builder);
    drop_partial_totals(&builder, scratch);
    const FunctionId *heads = find_heads(&builder, scratch);
    for (FunctionId function = 0; function < count; function++) {
        task_step(heap_task(heap));
        add_links(&builder, function, heads[builder.cycles.of_function[function]] == function);
    }
    heap_release(scratch);
    link_graph_grow_trunk(heap, &builder.graph);
    return builder.graph;
}
