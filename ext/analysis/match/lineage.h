/* Which members of all the builds are one function. */
#ifndef PROFVTAB_ANALYSIS_MATCH_LINEAGE_H
#define PROFVTAB_ANALYSIS_MATCH_LINEAGE_H

#include "analysis/match/builds.h"

/* A function has at most one member in a run. */
typedef struct {
    const uint32_t *function_of; /* by MemberId */
    uint32_t function_count;
} Lineage;

/* After the last run. */
Lineage trace_lineage(Heap *heap, Builds *builds);

#endif
