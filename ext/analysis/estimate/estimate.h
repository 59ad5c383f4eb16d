/* Stacks inferred from a summary report's call graph. */
#ifndef PROFVTAB_ANALYSIS_ESTIMATE_ESTIMATE_H
#define PROFVTAB_ANALYSIS_ESTIMATE_ESTIMATE_H

#include "model/profile.h"

/* Adds frames, stacks and samples to `estimated`, with their values in `estimated_metric`. That
 * profile is being built, and already has the functions of `summary` under the same FunctionIds.
 * Each function's samples add up to its self cost in `metric`. Adds `worst_miss_pct` to the meta,
 * and a warning if the totals cannot be trusted. */
void estimate_stacks(const Profile *summary, const Metric *metric, Profile *estimated,
                     Metric *estimated_metric);

#endif
