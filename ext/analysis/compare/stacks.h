/* The two sides of a comparison, stack by stack. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_STACKS_H
#define PROFVTAB_ANALYSIS_COMPARE_STACKS_H

#include "analysis/compare/comparison.h"
#include "base/trie.h"

typedef struct {
    double sides[SIDES]; /* in the metric's unit, summed over the runs */
} StackSums;

/* While runs are added, the labels are members of builds. */
typedef struct {
    Heap *heap;
    Trie trie;
    ARRAY(StackSums) selfs; /* by node */
} ComparedStacks;

ComparedStacks *compared_stacks_new(Heap *heap);

/* `members` is what tally_add_run gave for this run. */
void compared_stacks_add_run(ComparedStacks *stacks, int side, const Profile *profile,
                             const Metric *metric, const uint32_t *members);

/* The same stacks in `heap`, labelled by the comparison's functions. */
ComparedStacks *compared_stacks_join(Heap *heap, const ComparedStacks *of_members,
                                     const Comparison *comparison);

#endif
