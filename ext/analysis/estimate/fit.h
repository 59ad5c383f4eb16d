/* Weights for candidate stacks that give the report's totals. */
#ifndef PROFVTAB_ANALYSIS_ESTIMATE_FIT_H
#define PROFVTAB_ANALYSIS_ESTIMATE_FIT_H

#include "analysis/estimate/paths.h"

/* Moves weight among the paths of each leaf. Sets `shortfall`, by FunctionId, to the target less
 * the fitted total, or 0 where there is no target. Returns the worst miss. */
double paths_fit(Paths *paths, const LinkGraph *graph, double *shortfall);

#endif
