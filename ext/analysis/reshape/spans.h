/* What slices do to samples that last for a time. */
#ifndef PROFVTAB_ANALYSIS_RESHAPE_SPANS_H
#define PROFVTAB_ANALYSIS_RESHAPE_SPANS_H

#include "model/profile.h"

typedef struct {
    double from; /* in ticks */
    double to;
} TimeWindow;

/* The time that a span has to itself, in ticks. */
typedef struct {
    double whole;
    double in_window;
} OwnTime;

/* By SampleId, as far as Samples.ends goes. */
const OwnTime *spans_own_times(Heap *heap, const Profile *profile, TimeWindow window);

/* A new profile in `heap` of the nested spans alone, in which each one's name is followed by its
 * label `key`. Samples keep their ids. It borrows from `profile`. */
Profile *spans_named_with(Heap *heap, const Profile *profile, const Metric *metric, Text key);

#endif
