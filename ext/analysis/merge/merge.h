/* Many runs as one profile. They are taken one at a time, and none is kept. */
#ifndef PROFVTAB_ANALYSIS_MERGE_MERGE_H
#define PROFVTAB_ANALYSIS_MERGE_MERGE_H

#include "model/profile.h"

typedef struct Merger Merger;

/* The merged profile will be in `heap`. */
Merger *merger_new(Heap *heap);

/* All runs must show one metric, and either all have stacks or none. `name` is for its warnings. */
void merger_add_run(Merger *merger, Text name, const Profile *run, const Metric *metric);

/* After one run or more. Its default metric is the one shown, and of the others that all runs have
 * it knows only the totals. This frees the merger. */
Profile *merger_finish(Merger *merger, bool takes_mean);

/* Has the result's `meta` say that some run's stacks are estimated. */
void merger_note_estimate(Merger *merger);

#endif
