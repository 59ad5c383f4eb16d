/* Moving samples from one profile that is being built to the end of another. The result, ids
 * included, is as if they had been added there in the first place. */
#ifndef PROFVTAB_MODEL_APPEND_H
#define PROFVTAB_MODEL_APPEND_H

#include "model/stack_queue.h"

/* What the part's ids have become in the whole. Keep one for each part; zeroed at first. */
typedef struct {
    IdArray frames;
    IdArray lone_stacks; /* by frame */
    IdArray contexts;
    IdArray run;
    StackQueue *queue;
} Translation;

/* True if the whole has each of the part's metrics, in the same unit. */
bool profile_can_append(const Profile *whole, const Profile *part);

/* Leaves the part without samples and stacks, ready for more. Its stacks must have no parents, and
 * come from profile_add_stack: they are interned here. */
void profile_append(Profile *whole, Profile *part, Heap *heap, Translation *translation);

#endif
