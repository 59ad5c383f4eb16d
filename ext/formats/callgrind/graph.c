#include "formats/callgrind/graph.h"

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
    array_append(graph->heap, &graph->arcs, (Arc){caller, callee, 0});
    hash_insert(graph->heap, &graph->arc_index, hash, id);
    return id;
}

typedef struct {
    uint32_t count;
    uint32_t routine;
} Namesakes;

/* By StringId, the routines with costs that have that name. */
static const Namesakes *find_namesakes(const RoutineGraph *graph) {
    Namesakes *all = HEAP_ARRAY(graph->heap, Namesakes, graph->profile->strings.texts.count + 1);
    for (uint32_t i = 0; i < graph->routines.count; i++) {
        task_step(heap_task(graph->heap));
        if (graph->routines.items[i].has_costs) {
            Namesakes *namesakes = &all[graph->routines.items[i].name.name];
            *namesakes = (Namesakes){namesakes->count + 1, i};
        }
    }
    return all;
}

/* Older writers leave out the callee's file or object even where it is not the caller's. Such a
 * callee has no record, and stands for the one function of its name that has. */
static uint32_t resolve_routine(const RoutineGraph *graph, const Namesakes *all, uint32_t id) {
    const Routine *routine = &graph->routines.items[id];
    Namesakes namesakes = all[routine->name.name];
    if (routine->has_costs || namesakes.count != 1) {
        return id;
    }
    bool is_same_file = graph->routines.items[namesakes.routine].name.file == routine->name.file;
    return routine->file_is_assumed || is_same_file ? namesakes.routine : id;
}

/* Returns the function of each routine. */
static const FunctionId *add_functions(const RoutineGraph *graph) {
    const Namesakes *namesakes = find_namesakes(graph);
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
        Arc arc = graph->arcs.items[i];
        edges[i] = profile_intern_edge(profile, functions[arc.caller], functions[arc.callee]);
        add_calls(task, &profile->edges.items[edges[i]].calls, arc.count);
        add_calls(task, &profile->functions.items[functions[arc.callee]].calls, arc.count);
        task_step(task);
    }
    return edges;
}

static void add_costs(const RoutineGraph *graph, const Event *event, const FunctionId *functions,
                      const EdgeId *edges) {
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

void routine_graph_finish(RoutineGraph *graph) {
    const FunctionId *functions = add_functions(graph);
    const EdgeId *edges = add_edges(graph, functions);
    for (size_t i = 0; i < graph->events.count; i++) {
        add_costs(graph, graph->events.items[i], functions, edges);
        task_poll(heap_task(graph->heap));
    }
    if (graph->records_calls || graph->arcs.count) {
        callgrind_settle_totals(graph->heap, graph->profile);
    }
}
