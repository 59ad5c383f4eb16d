/* Which parts of the call graph best account for a change, whether or not it is more than noise.
 *
 * A function's cost has parts: its own, and one for each callee. A change in one part shows in all
 * that contains it, but diluted, and in all that it contains, but in pieces. So each part is scored
 * by how unlike the rest of the run it changed, and a call takes the blame if it scores higher than
 * the best account of what lies below it. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_BLAME_H
#define PROFVTAB_ANALYSIS_COMPARE_BLAME_H

#include "analysis/compare/comparison.h"

typedef enum {
    SHRINKING = -1,
    GROWING = 1,
} Direction;

/* One function, or all those of a cycle. */
typedef struct {
    const FunctionId *members;
    size_t member_count;
    double change;         /* the greatest of a member's total, in the direction asked for */
    double score;          /* of the best account of it */
    double score_of_calls; /* the part of that which blames calls, here or below */
    double given_up;       /* by callers that have mostly stopped calling it */
    double taken_over;     /* the part of the change that was spent under other callers before */

    /* At most one of these is set. If neither is, the members' parts account for it one by one. */
    EdgeId blamed_inner_call;
    FunctionId blamed_total;
    bool is_mostly_own; /* the change of that total is nearly all in the function itself */
} Knot;

typedef struct {
    const Comparison *comparison;
    Direction direction;
    ARRAY(Knot) knots;  /* callees first */
    uint32_t *knot_of;  /* by FunctionId */
    EdgeId *first_call; /* by FunctionId, then through `next_call`; NO_ID ends the list */
    EdgeId *next_call;
    bool *is_blamed; /* by EdgeId, for the calls between knots */
} Blame;

Blame find_blame(Heap *heap, const Comparison *comparison, Direction direction);

/* How far the mean moved in the direction asked for. 0 if it did not, or is not known. */
double blamed_change(const Blame *blame, const Measured *cost);

/* The part of a call's change that only came over from other callers, of the callee or below it. */
double change_taken_over(const Blame *blame, EdgeId call);

/* Whether the profiler counted calls, and their number accounts for most of the change. */
bool is_due_to_call_count(const Blame *blame, EdgeId call);

#endif
