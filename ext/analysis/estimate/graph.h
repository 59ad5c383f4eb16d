/* A summary report's call graph, as the choices of a walk from a function up to a root. */
#ifndef PROFVTAB_ANALYSIS_ESTIMATE_GRAPH_H
#define PROFVTAB_ANALYSIS_ESTIMATE_GRAPH_H

#include "model/profile.h"

typedef uint32_t LinkId;

/* One way up from a function. */
typedef struct {
    FunctionId caller; /* NO_ID where the stack begins with the callee */
    FunctionId callee;
    double share;  /* among the callee's links; above 0 */
    double target; /* the total to fit, or NAN */
} Link;

typedef struct {
    LinkId first_link;
    LinkId end_link;
    LinkId trunk;  /* following trunk links reaches a root, and repeats no function */
    double self;   /* never negative */
    double target; /* the total to fit, or NAN */
} Callee;

/* Costs here are fractions of the sum of all self costs. */
typedef struct {
    Callee *functions; /* by FunctionId */
    size_t function_count;
    ARRAY(Link) links; /* grouped by callee; every function has one */
    IdArray downwards; /* every function, after its trunk link's caller */
} LinkGraph;

LinkGraph link_graph_new(Heap *heap, const Profile *summary, const Metric *metric);

/* Sets each function's `trunk`, and `downwards`. Every function must lead to a root. */
void link_graph_grow_trunk(Heap *heap, LinkGraph *graph);

static inline FunctionId trunk_caller(const LinkGraph *graph, FunctionId function) {
    return graph->links.items[graph->functions[function].trunk].caller;
}

#endif
