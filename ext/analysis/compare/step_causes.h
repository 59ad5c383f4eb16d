/* Which of a trend's steps start in their own function. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_STEP_CAUSES_H
#define PROFVTAB_ANALYSIS_COMPARE_STEP_CAUSES_H

#include "analysis/compare/trend.h"

/* By function: whether its step is beyond noise, and it is a cause in the comparison of the runs
 * before that step with those after. */
const bool *mark_step_causes(Heap *heap, const Trend *trend, const CostStep *steps);

#endif
