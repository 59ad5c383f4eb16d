/* What it costs a p-value to be that of the best of all the splits of a series into before and
 * after. docs/fleets.md has the method. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_BEST_OF_SPLITS_H
#define PROFVTAB_ANALYSIS_COMPARE_BEST_OF_SPLITS_H

#include "base/array.h"

#define GAP_OF_UNRELATED_SPLITS 10.0

/* How unlike the tests at two neighbouring splits are, from the number of runs before each. */
double gap_between_splits(double earlier_count, double later_count, double run_count);

/* The chance that noise gives so low a p-value at any split. There is a gap for each but one. */
double p_value_of_best_split(Task *task, const RealArray *gaps, double p_value);

/* The p-value at one split for which that chance is `level`. */
double level_at_one_split(Task *task, const RealArray *gaps, double level);

#endif
