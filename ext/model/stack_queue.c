#include "model/stack_queue.h"

#include "model/interning.h"

enum {
    MOST_QUEUED_STACKS = 32,
    FRAMES_PER_CACHE_LINE = 64 / sizeof(FrameId),
    MOST_FETCHED_FRAMES = 8 * FRAMES_PER_CACHE_LINE, /* the processor foresees the rest */
};

typedef struct {
    uint64_t hash;
    size_t place;
    size_t length;
    StackId parent;
    StackId candidate; /* the first with its hash */
} QueuedStack;

struct StackQueue {
    Heap *heap;
    Profile *profile;
    IdArray *ids;
    IdArray frames; /* of all that are queued */
    size_t count;
    QueuedStack stacks[MOST_QUEUED_STACKS];
};

StackQueue *stack_queue_new(Heap *heap, Profile *profile, IdArray *ids) {
    StackQueue *queue = HEAP_NEW(heap, StackQueue);
    queue->heap = heap;
    queue->profile = profile;
    queue->ids = ids;
    return queue;
}

void stack_queue_add(StackQueue *queue, size_t place, StackId parent, const FrameId *frames,
                     size_t count) {
    if (count == 0) {
        queue->ids->items[place] = parent;
        return;
    }
    uint64_t hash = stack_hash(parent, frames, count);
    hash_prefetch(&queue->profile->interning->stacks, hash);
    array_reserve(queue->heap, &queue->frames, queue->frames.count + count);
    memcpy(queue->frames.items + queue->frames.count, frames, count * sizeof *frames);
    queue->frames.count += count;
    queue->stacks[queue->count++] = (QueuedStack){hash, place, count, parent, EMPTY_STACK};
    if (queue->count == MOST_QUEUED_STACKS) {
        stack_queue_flush(queue);
    }
}

void stack_queue_flush(StackQueue *queue) {
    Profile *profile = queue->profile;
    const QueuedStack *end = queue->stacks + queue->count;
    for (QueuedStack *queued = queue->stacks; queued < end; queued++) {
        HashProbe probe = hash_probe(&profile->interning->stacks, queued->hash);
        if (hash_next(&probe, &queued->candidate)) {
            __builtin_prefetch(&profile->stacks.items[queued->candidate]);
        }
    }
    for (const QueuedStack *queued = queue->stacks; queued < end; queued++) {
        const Stack *stack = &profile->stacks.items[queued->candidate];
        size_t length = stack->length < MOST_FETCHED_FRAMES ? stack->length : MOST_FETCHED_FRAMES;
        for (size_t at = 0; at < length; at += FRAMES_PER_CACHE_LINE) {
            __builtin_prefetch(stack_run(profile, stack) + at);
        }
        if (length) {
            __builtin_prefetch(stack_run(profile, stack) + length - 1);
        }
    }
    const FrameId *frames = queue->frames.items;
    for (const QueuedStack *queued = queue->stacks; queued < end; queued++) {
        queue->ids->items[queued->place] =
            intern_hashed_stack(profile, queued->hash, queued->parent, frames, queued->length);
        frames += queued->length;
    }
    queue->count = 0;
    queue->frames.count = 0;
}
