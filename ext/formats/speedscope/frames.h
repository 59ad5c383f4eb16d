/* The shared frames of a speedscope file. They often come after the stacks, so those are built
 * with the file's own indexes in place of frames, and are rewritten at the end. */
#ifndef PROFVTAB_FORMATS_SPEEDSCOPE_FRAMES_H
#define PROFVTAB_FORMATS_SPEEDSCOPE_FRAMES_H

#include "read/format.h"
#include "syntax/json.h"

/* Start one with its first four members. */
typedef struct {
    Heap *heap;
    Input *input;
    Json *json;
    Profile *profile;
    ARRAY(Function) listed;
    size_t wanted;       /* one more than the highest index that was read */
    int64_t wanted_line; /* where that was */
} SharedFrames;

/* Reads the value of "shared". */
void shared_frames_read(SharedFrames *frames);

FrameId shared_frames_read_index(SharedFrames *frames);

/* No stack can be added after this. */
void shared_frames_resolve(SharedFrames *frames, Text exporter);

#endif
