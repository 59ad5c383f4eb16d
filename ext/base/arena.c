#include "base/arena.h"

enum {
    SMALLEST_CHUNK = 2 * KIB,
    LARGEST_CHUNK = 256 * KIB,
    GROWTH_DIVISOR = 2, /* thousands of small profiles are cached at once, so grow gently */
};

static char *take_room(Heap *heap, Arena *arena, size_t size) {
    if (size > arena->room) {
        size_t chunk = arena->allocated / GROWTH_DIVISOR;
        chunk = chunk < SMALLEST_CHUNK ? SMALLEST_CHUNK : chunk;
        chunk = chunk > LARGEST_CHUNK ? LARGEST_CHUNK : chunk;
        if (size > chunk / 2) {
            return heap_alloc(heap, size);
        }
        arena->next = heap_alloc(heap, chunk);
        arena->room = chunk;
        arena->allocated += chunk;
    }
    char *room = arena->next;
    arena->next += size;
    arena->room -= size;
    return room;
}

Text arena_copy(Heap *heap, Arena *arena, Text text) {
    char *copy = take_room(heap, arena, text.len + 1);
    if (text.len) {
        memcpy(copy, text.ptr, text.len);
    }
    copy[text.len] = '\0';
    return (Text){copy, text.len};
}
