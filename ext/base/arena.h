/* Many small pieces that never move and are freed together. A zeroed arena is empty. */
#ifndef PROFVTAB_BASE_ARENA_H
#define PROFVTAB_BASE_ARENA_H

#include "base/heap.h"
#include "base/text.h"

typedef struct {
    char *next;
    size_t room;
    size_t allocated;
} Arena;

/* A copy with a NUL after it. Always pass the same heap. */
Text arena_copy(Heap *heap, Arena *arena, Text text);

#endif
