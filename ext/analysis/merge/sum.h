/* Adding profiles up, once it is known which of their functions are one. */
#ifndef PROFVTAB_ANALYSIS_MERGE_SUM_H
#define PROFVTAB_ANALYSIS_MERGE_SUM_H

#include "model/builder.h"

typedef struct {
    StackId stack;
    LineShare share;
} StackShare;

typedef struct {
    Profile *profile;    /* the caller adds its functions */
    Metric *metric;      /* its only one */
    bool parts_are_runs; /* so functions of a part that become one are copies */

    /* The rest is private. */
    Heap *heap;
    RealArray totals_in_part; /* by function; 0 between parts */
    Metric *counts;           /* the samples behind each value; NULL once a part does not tell */
    IdArray first_sample_of_stack;
    IdMap later_sample_of_key; /* by stack and context */
    double weighted_periods;
    HashIndex line_index;
    ARRAY(StackShare) shares; /* weighed by cost */
    IdMap share_of_key;
    bool has_part_without_lines;
} ProfileSum;

/* An empty profile in `heap`, of the kind and with the metric of the first part. */
ProfileSum *sum_new(Heap *heap, const Profile *first, const Metric *metric);

/* `functions` has the sum's function for each of the part's. Samples with one stack, thread name
 * and labels become one, and have no time, pid or tid. */
void sum_add(ProfileSum *sum, const Profile *part, const Metric *metric,
             const FunctionId *functions);

/* In place of profile_finish. Costs, calls and the duration are divided by `divisor`. */
void sum_finish(ProfileSum *sum, size_t divisor);

#endif
