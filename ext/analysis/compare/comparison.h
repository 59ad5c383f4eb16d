/* Two sides of several runs each, function by function and call by call. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_COMPARISON_H
#define PROFVTAB_ANALYSIS_COMPARE_COMPARISON_H

#include "analysis/compare/significance.h"

/* Costs are in the metric's unit. */
typedef struct {
    const Identity *identities[SIDES]; /* as the last run that has it spells it, or NULL */
    Measured self;
    Measured total;
    double self_pct_sums[SIDES];
} ComparedFunction;

typedef struct {
    Measured cost;
    double count_sums[SIDES]; /* NAN where the profiler does not count calls */
} ComparedCall;

typedef struct {
    Noise noise;
    ARRAY(ComparedFunction) functions; /* the later side's in its order, then the removed ones */
    EdgeArray edges;                   /* only their ends */
    ARRAY(ComparedCall) calls;         /* in the order of `edges` */
    const uint32_t *function_of_member;
} Comparison;

/* The cost of one sample, or NAN. Where samples weigh differently, the one that would give the same
 * variance. */
double effective_period(const Metric *metric);

typedef struct Tally Tally;

/* It keeps nothing of the profiles themselves. */
Tally *tally_new(Heap *heap);

/* All runs of BEFORE come first, and each side needs one. The result has the member of a build for
 * each function, NO_ID for an absent one, and lasts until the next call. */
const uint32_t *tally_add_run(Tally *tally, int side, Profile *profile, Metric *metric);

/* The result lives in the tally's heap. */
const Comparison *tally_compare(Tally *tally);

static inline const Identity *latest_identity(const ComparedFunction *function) {
    return function->identities[function->identities[AFTER] ? AFTER : BEFORE];
}

/* "added", "removed", or one of match_kind's. */
const char *match_word(const ComparedFunction *function);

#endif
