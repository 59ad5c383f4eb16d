/* Interns stacks some dozens at a time. In a large profile one look-up waits for memory three
 * times; those of a batch wait together. The ids are those that profile_intern_stack would give. */
#ifndef PROFVTAB_MODEL_STACK_QUEUE_H
#define PROFVTAB_MODEL_STACK_QUEUE_H

#include "model/profile.h"

typedef struct StackQueue StackQueue;

/* `ids` is where the stacks' ids are to go. */
StackQueue *stack_queue_new(Heap *heap, Profile *profile, IdArray *ids);

/* Sets ids->items[place], which must exist, by the next flush at the latest. The frames are root
 * first, and are copied. */
void stack_queue_add(StackQueue *queue, size_t place, StackId parent, const FrameId *frames,
                     size_t count);

/* Call this before reading the ids, or adding a stack in another way. */
void stack_queue_flush(StackQueue *queue);

#endif
