/* Reshaping a profile's stacks: the filters, recursion=collapse and invert=1. */
#ifndef PROFVTAB_ANALYSIS_RESHAPE_RESTACK_H
#define PROFVTAB_ANALYSIS_RESHAPE_RESTACK_H

#include "analysis/reshape/grouping.h"

/* Fills `reshaped` and its default metric. Samples keep their ids, unless lines divide them. */
void restack(Heap *scratch, const Profile *original, const Metric *metric, const Shape *shape,
             Grouper *grouper, Profile *reshaped);

#endif
