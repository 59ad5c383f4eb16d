/* The runs of one side of a comparison, merged function by function. */
#ifndef PROFVTAB_ANALYSIS_RUNS_H
#define PROFVTAB_ANALYSIS_RUNS_H

#include "analysis/match.h"
#include "analysis/significance.h"

typedef struct Runs Runs;

Runs *runs_new(Heap *heap);

/* Keeps nothing of the profile itself. */
void runs_add(Runs *runs, Profile *profile, Metric *metric);

size_t runs_count(const Runs *runs);

/* Every function of any run, as the last run that has it spells it. */
const CallGraph *runs_graph(const Runs *runs);

/* Over all runs, in the metric's unit. A run without the function counts as 0. */
typedef struct {
    Measured self;
    double total;
    double self_pct;
} MeanCosts;

/* NO_ID is a function that no run has. */
MeanCosts runs_mean(const Runs *runs, uint32_t function);

#endif
