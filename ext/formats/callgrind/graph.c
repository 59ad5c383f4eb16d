/* From routines and arcs, as a callgrind file states them, to functions, edges and totals. */
#include "base/json_write.h"
#include "formats/callgrind/callgrind.h"
#include "model/cycles.h"

static bool same_name(RoutineName a, RoutineName b) {
    return a.name == b.name && a.file == b.file && a.module == b.module;
}

uint32_t routine_graph_routine(RoutineGraph *graph, RoutineName name) {
    uint64_t hash = hash_mix(id_pair(name.file, 0), id_pair(name.module, name.name));
    HashProbe probe = hash_probe(&graph->routine_index, hash);
    uint32_t id = NO_ID;
    while (hash_next(&probe, &id)) {
        if (same_name(graph->routines.items[id].name, name)) {
            return id;
        }
    }
    id = (uint32_t)graph->routines.count;
    array_append(graph->heap, &graph->routines, (Routine){.name = name, .line = NO_LINE});
    hash_insert(graph->heap, &graph->routine_index, hash, id);
    return id;
}

uint32_t routine_graph_arc(RoutineGraph *graph, uint32_t caller, uint32_t callee) {
    uint64_t hash = hash_mix(0, id_pair(caller, callee));
    HashProbe probe = hash_probe(&graph->arc_index, hash);
    uint32_t id = NO_ID;
    while (hash_next(&probe, &id)) {
        if (graph->arcs.items[id].caller == caller && graph->arcs.items[id].callee == callee) {
            return id;
        }
    }
    id = (uint32_t)graph->arcs.count;
    array_append(graph->heap, &graph->arcs, (CallgrindArc){caller, callee, UNKNOWN, NO_ID});
    hash_insert(graph->heap, &graph->arc_index, hash, id);
    return id;
}

typedef struct {
    uint32_t count;
    uint32_t routine;
} RoutineNamesakes;

/* By StringId, the routines with costs that have that name. */
static const RoutineNamesakes *find_namesakes(const RoutineGraph *graph) {
    RoutineNamesakes *all =
        HEAP_ARRAY(graph->heap, RoutineNamesakes, graph->profile->strings.texts.count + 1);
    for (uint32_t i = 0; i < graph->routines.count; i++) {
        task_step(heap_task(graph->heap));
        if (graph->routines.items[i].has_costs) {
            RoutineNamesakes *namesakes = &all[graph->routines.items[i].name.name];
            *namesakes = (RoutineNamesakes){namesakes->count + 1, i};
        }
    }
    return all;
}

/* Older writers leave out the callee's file or object even where it is not the caller's. Such a
 * callee has no record, and stands for the one function of its name that has. */
static uint32_t resolve_routine(const RoutineGraph *graph, const RoutineNamesakes *all,
                                uint32_t id) {
    const Routine *routine = &graph->routines.items[id];
    RoutineNamesakes namesakes = all[routine->name.name];
    if (routine->has_costs || namesakes.count != 1) {
        return id;
    }
    bool is_same_file = graph->routines.items[namesakes.routine].name.file == routine->name.file;
    return routine->file_is_assumed || is_same_file ? namesakes.routine : id;
}

/* Returns the function of each routine. */
static const FunctionId *add_functions(const RoutineGraph *graph) {
    const RoutineNamesakes *namesakes = find_namesakes(graph);
    FunctionId *functions = HEAP_ARRAY(graph->heap, FunctionId, graph->routines.count);
    for (uint32_t i = 0; i < graph->routines.count; i++) {
        if (resolve_routine(graph, namesakes, i) == i) {
            const Routine *routine = &graph->routines.items[i];
            Function function = function_named(routine->name.name);
            function.file = routine->name.file;
            function.module = routine->name.module;
            function.line = function.file == NO_STRING ? NO_LINE : routine->line;
            functions[i] = profile_add_function(graph->profile, function);
        }
        task_step(heap_task(graph->heap));
    }
    for (uint32_t i = 0; i < graph->routines.count; i++) {
        task_step(heap_task(graph->heap));
        functions[i] = functions[resolve_routine(graph, namesakes, i)];
    }
    return functions;
}

/* Returns the edge of each arc. */
static const EdgeId *add_edges(const RoutineGraph *graph, const FunctionId *functions) {
    Profile *profile = graph->profile;
    Task *task = heap_task(graph->heap);
    EdgeId *edges = HEAP_ARRAY(graph->heap, EdgeId, graph->arcs.count);
    for (size_t i = 0; i < graph->arcs.count; i++) {
        CallgrindArc arc = graph->arcs.items[i];
        edges[i] = profile_intern_edge(profile, functions[arc.caller], functions[arc.callee]);
        add_calls(task, &profile->edges.items[edges[i]].calls, arc.count);
        add_calls(task, &profile->functions.items[functions[arc.callee]].calls, arc.count);
        task_step(task);
    }
    return edges;
}

static void add_costs(const RoutineGraph *graph, const CallgrindEvent *event,
                      const FunctionId *functions, const EdgeId *edges) {
    Profile *profile = graph->profile;
    Metric *metric = event->metric;
    /* The record of a function that is only called may be in what was cut off. */
    Cost without_record = {graph->is_cut ? NAN : 0, NAN};
    array_pad(profile->heap, &metric->costs, profile->functions.count, without_record);
    for (size_t i = 0; i < graph->routines.count; i++) {
        task_step(heap_task(graph->heap));
        if (graph->routines.items[i].has_costs) {
            metric->costs.items[functions[i]].self =
                i < event->self.count ? event->self.items[i] : 0;
        }
    }
    array_pad(profile->heap, &metric->edge_totals, profile->edges.count, 0);
    for (size_t i = 0; i < event->arc_cost.count; i++) {
        metric->edge_totals.items[edges[i]] += event->arc_cost.items[i];
    }
}

/* A callgrind file gives the cost of each call, and under recursion the calls nest: adding them up
 * counts the same work many times. Leaving out a function's calls to itself is exact. Inside a
 * longer cycle the file only gives a bound, which is the cost of the whole cycle. */

/* Two views of one total. They differ where a function also ran with no recorded caller, or where
 * some of its cost is in no record. */
typedef struct {
    double entering; /* the calls to it */
    double inside;   /* its self cost and the calls from it */
} CostFlow;

typedef struct {
    Cycles cycles;
    CostFlow *of_function;
    CostFlow *of_cycle;
    double whole; /* the sum of the self costs */
    bool has_negative;
} CostFlows;

static void add_self_costs(CostFlows *flows, const Metric *metric) {
    for (size_t i = 0; i < metric->costs.count; i++) {
        double self = isnan(metric->costs.items[i].self) ? 0 : metric->costs.items[i].self;
        flows->of_function[i].inside = self;
        flows->of_cycle[flows->cycles.of_function[i]].inside += self;
        flows->whole += self;
        flows->has_negative |= self < 0;
    }
}

static void add_call_costs(CostFlows *flows, const Profile *profile, const Metric *metric) {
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

static double flow_total(CostFlow flow) {
    return flow.entering > flow.inside ? flow.entering : flow.inside;
}

static double bounded_total(const CostFlows *flows, size_t function) {
    double total = smaller(flow_total(flows->of_function[function]), flows->whole);
    uint32_t cycle = flows->cycles.of_function[function];
    return cycle == NO_CYCLE ? total : smaller(total, flow_total(flows->of_cycle[cycle]));
}

/* Where costs can be negative, as Xdebug 2's memory can, a part may exceed the whole. */
static double signed_total(const CostFlows *flows, size_t function) {
    return flows->cycles.of_function[function] == NO_CYCLE ? flows->of_function[function].inside
                                                           : NAN;
}

static void settle_edges(const CostFlows *flows, const Profile *profile, Metric *metric) {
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
    CostFlows flows = {
        .cycles = cycles,
        .of_function = HEAP_ARRAY(heap, CostFlow, profile->functions.count),
        .of_cycle = HEAP_ARRAY(heap, CostFlow, (size_t)cycles.count + 1),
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
    }
}

static void settle_totals(Heap *scratch, Profile *profile, Cycles cycles) {
    note_cycles(scratch, profile, cycles);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        settle_metric(scratch, profile, cycles, profile->metrics.items[i]);
        task_poll(heap_task(scratch));
    }
}

void routine_graph_finish(RoutineGraph *graph) {
    const FunctionId *functions = add_functions(graph);
    const EdgeId *edges = add_edges(graph, functions);
    for (size_t i = 0; i < graph->events.count; i++) {
        add_costs(graph, graph->events.items[i], functions, edges);
        task_poll(heap_task(graph->heap));
    }
    Profile *profile = graph->profile;
    Cycles cycles = find_cycles(graph->heap, profile->functions.count, &profile->edges);
    if (graph->records_calls || graph->arcs.count) {
        settle_totals(graph->heap, profile, cycles);
    }
    callgrind_finish_lines(graph, functions, cycles);
}
