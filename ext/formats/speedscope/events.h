/* Turns the events that open and close frames into samples: one for each stretch of time in which
 * the stack stays the same. */
#ifndef PROFVTAB_FORMATS_SPEEDSCOPE_EVENTS_H
#define PROFVTAB_FORMATS_SPEEDSCOPE_EVENTS_H

#include "read/format.h"

typedef struct Events Events;

/* Each sample is added to `profile`, and its length to `weights` and start to `starts`. Those two
 * belong to `heap`. */
Events *events_new(Heap *heap, Input *input, Profile *profile, RealArray *weights,
                   RealArray *starts);

void events_open(Events *events, FrameId frame, double at);
void events_close(Events *events, FrameId frame, double at);

/* Frames that are still open last until `end`, unless that is NAN, and get a warning. */
void events_finish(Events *events, double end);

#endif
