/* The functions, calls and costs of a callgrind file, as it states them. */
#ifndef PROFVTAB_FORMATS_CALLGRIND_GRAPH_H
#define PROFVTAB_FORMATS_CALLGRIND_GRAPH_H

#include "model/builder.h"

typedef struct {
    StringId name;
    StringId file;
    StringId module;
} RoutineName;

/* A function as the file spells it. Two spellings can turn out to be one node. */
typedef struct {
    RoutineName name;
    int32_t line;
    bool has_costs;       /* it has a record of its own, and is not only called */
    bool file_is_assumed; /* a call to it named no file */
} Routine;

typedef struct {
    uint32_t caller;
    uint32_t callee;
    int64_t count;
} Arc;

/* Both arrays may end early, where the rest is 0. */
typedef struct {
    Metric *metric;
    RealArray self;     /* by routine */
    RealArray arc_cost; /* by arc */
} Event;

typedef struct {
    Heap *heap;
    Profile *profile;
    ARRAY(Routine) routines;
    HashIndex routine_index;
    ARRAY(Arc) arcs;
    HashIndex arc_index;
    ARRAY(Event *) events;
    bool records_calls; /* so a function with no calls made none */
    bool is_cut;
} RoutineGraph;

uint32_t routine_graph_routine(RoutineGraph *graph, RoutineName name);
uint32_t routine_graph_arc(RoutineGraph *graph, uint32_t caller, uint32_t callee);

static inline void routine_graph_add_cost(RoutineGraph *graph, RealArray *costs, size_t at,
                                          double cost) {
    array_pad(graph->heap, costs, at + 1, 0);
    costs->items[at] += cost;
}

/* Gives the profile its functions, edges and costs. */
void routine_graph_finish(RoutineGraph *graph);

/* Works out the totals of a profile that has its self costs and the costs of its calls. */
void callgrind_settle_totals(Heap *scratch, Profile *profile);

#endif
