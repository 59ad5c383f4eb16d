/* Candidate stacks, found by walking up a call graph. */
#ifndef PROFVTAB_ANALYSIS_ESTIMATE_PATHS_H
#define PROFVTAB_ANALYSIS_ESTIMATE_PATHS_H

#include "analysis/estimate/graph.h"

/* The links from a leaf upwards. The last has no caller, unless the path was too long to spell
 * out: then the stack goes on from that caller along the trunk. */
typedef struct {
    FunctionId leaf;
    uint32_t first; /* in Paths.links */
    uint32_t length;
    double weight; /* its part of the leaf's self cost; a leaf's weights add up to 1 */
} Path;

typedef struct {
    Heap *heap;       /* of its own */
    ARRAY(Path) list; /* in the order of their leaves */
    IdArray links;
} Paths;

static inline const LinkId *path_links(const Paths *paths, const Path *path) {
    return paths->links.items + path->first;
}

/* The index after the last path that has the same leaf as the one at `start`. */
size_t paths_end_of_leaf(const Paths *paths, size_t start);

typedef struct Walker Walker;

Walker *walker_new(Heap *heap, const LinkGraph *graph);

/* Paths for every function with a self cost, in proportion to the shares of their links. */
Paths paths_by_shares(Walker *walker);

/* Adds light paths that seek the functions with a positive `shortfall` and avoid the others. */
void paths_explore(Walker *walker, Paths *paths, const double *shortfall);

/* Leaves at most `limit` paths, and one more for each leaf. Light ones stand in for each other. */
void paths_thin(Paths *paths, const LinkGraph *graph, size_t limit);

#endif
