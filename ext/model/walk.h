/* A metric's stacks in depth-first order, each with the cost on and under it. Going through these
 * takes time in proportion to the stored frames, however deep the stacks are. */
#ifndef PROFVTAB_MODEL_WALK_H
#define PROFVTAB_MODEL_WALK_H

#include "model/profile.h"

typedef struct {
    StackId stack;
    uint32_t end;  /* the index of the first visit that is not under this one */
    double self;   /* raw, of the samples with exactly this stack */
    double total;  /* with those under it */
    int64_t calls; /* of the samples with exactly this stack */
} Visit;

typedef struct {
    Visit *visits; /* visits[0] is EMPTY_STACK, with all the others under it */
    size_t count;
} Walk;

/* Leaves out the stacks that none of the metric's samples is on or under. */
Walk walk_stacks(Heap *heap, const Profile *profile, const Metric *metric);

#endif
