#include "base/array.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 16,
    DOUBLING_LIMIT = 16 * MIB, /* past this, doubling would waste too much of max_memory_mb */
    LATE_GROWTH_DIVISOR = 4,
};

static const size_t MOST_ITEMS = UINT32_MAX - 1;

void *array_grow(Heap *heap, void *items, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted > MOST_ITEMS) {
        task_fail(heap_task(heap),
                  "more than %zu items of one kind, which is the limit; split the input",
                  MOST_ITEMS);
    }
    bool is_small = *capacity * item_size < DOUBLING_LIMIT;
    size_t grown = *capacity + (is_small ? *capacity : *capacity / LATE_GROWTH_DIVISOR);
    if (grown < FIRST_CAPACITY) {
        grown = FIRST_CAPACITY;
    }
    if (grown < wanted || grown > MOST_ITEMS) {
        grown = wanted;
    }
    items = heap_resize(heap, items, grown, item_size);
    *capacity = grown;
    return items;
}

typedef struct {
    Task *task;
    size_t item_size;
    bool (*before)(const void *, const void *, const void *);
    const void *context;
    char *spare;
} Sorting;

/* Merges the sorted runs [left, right) and [right, end) in place. */
static void merge_runs(const Sorting *sorting, char *left, char *right, const char *end) {
    size_t size = sorting->item_size;
    task_step(sorting->task);
    if (!sorting->before(right, right - size, sorting->context)) {
        return;
    }
    char *out = left;
    const char *moved = memcpy(sorting->spare, left, (size_t)(right - left));
    const char *moved_end = moved + (right - left);
    for (; moved < moved_end && right < end; out += size) {
        task_step(sorting->task);
        if (sorting->before(right, moved, sorting->context)) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, moved, size);
            moved += size;
        }
    }
    memcpy(out, moved, (size_t)(moved_end - moved));
}

void array_sort_items(Heap *heap, void *items, size_t count, size_t item_size,
                      bool (*before)(const void *, const void *, const void *),
                      const void *context) {
    if (count < 2) {
        return;
    }
    char *spare = heap_resize(heap, NULL, count, item_size);
    Sorting sorting = {heap_task(heap), item_size, before, context, spare};
    char *base = items;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t left = 0; left + run < count; left += 2 * run) {
            size_t end = left + 2 * run < count ? left + 2 * run : count;
            merge_runs(&sorting, base + left * item_size, base + (left + run) * item_size,
                       base + end * item_size);
        }
    }
    heap_free(heap, spare);
}
