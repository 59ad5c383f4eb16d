/* GHC's tree of cost centres, which its text and JSON reports share. */
#ifndef PROFVTAB_FORMATS_GHC_GHC_H
#define PROFVTAB_FORMATS_GHC_GHC_H

#include "read/format.h"

enum {
    GHC_TICKS,
    GHC_BYTES,
    GHC_MEASURES,
};

typedef struct {
    uint32_t parent; /* an earlier row, or NO_ID */
    FunctionId function;
    int64_t entries;
    double costs[GHC_MEASURES];
} GhcRow;

typedef struct {
    Heap *heap;
    Profile *profile;
    ARRAY(GhcRow) rows;
    double totals[GHC_MEASURES]; /* NAN if they are not stated; the costs are then percentages */
    double tick_us;
} GhcTree;

/* With the profile added, and no totals. */
GhcTree ghc_tree_begin(Reading *reading, Heap *heap);

FunctionId ghc_cost_centre(GhcTree *tree, Text label, Text module, Text source);

/* The sum of the rows' costs. */
double ghc_tree_sum(const GhcTree *tree, int measure);

/* Makes the metrics, and a sample of each row; without stacks, a self cost. */
void ghc_tree_finish(GhcTree *tree);
/* After that, for a tree whose costs are counts and not rounded shares. */
void ghc_tree_check_sums(const GhcTree *tree);

#endif
