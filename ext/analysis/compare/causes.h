/* The functions in which a change starts that is both large enough and more than noise. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_CAUSES_H
#define PROFVTAB_ANALYSIS_COMPARE_CAUSES_H

#include "analysis/compare/blame.h"

typedef struct {
    double min_growth; /* a percentage of the cost's lower mean */
    double min_share;  /* a percentage of the whole run before */
    double max_p;
    bool ignores_moves; /* a cost that only came over from other callers is no change */
} Thresholds;

#define USUAL_THRESHOLDS ((Thresholds){.min_growth = 10, .min_share = 2, .max_p = 0.01})

typedef struct {
    FunctionId function;
    FunctionId callee; /* if the change is in the calls of one; else NO_ID */
    bool is_in_self;
    double change; /* of the parts that changed, in the direction asked for */
    double p_value;
} Cause;

typedef ARRAY(Cause) Causes;

/* At most one for a function, the greatest change first. */
Causes find_causes(Heap *heap, const Comparison *comparison, Direction direction,
                   Thresholds thresholds);

/* By FunctionId: whether a change starts there, either way and of any size that is not noise. */
const bool *mark_causes(Heap *heap, const Comparison *comparison, double max_p);

#endif
