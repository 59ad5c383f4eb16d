/* Growing arrays of any type. A zeroed one is empty. The macros evaluate `array` more than once,
 * and growing moves the items. */
#ifndef PROFVTAB_BASE_ARRAY_H
#define PROFVTAB_BASE_ARRAY_H

#include "base/heap.h"

#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        Type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

enum {
    ITEMS_PADDED_PER_POLL = 64 * KIB
};

typedef ARRAY(uint32_t) IdArray;
typedef ARRAY(int64_t) IntegerArray;
typedef ARRAY(double) RealArray;

/* No array grows past 2^32 - 2 items, so an index always fits an id. */
void *array_grow(Heap *heap, void *items, size_t *capacity, size_t wanted, size_t item_size);

#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

/* Makes room for `wanted` items in all. */
#define array_reserve(heap, array, wanted)                                                         \
    ((wanted) > (array)->capacity                                                                  \
         ? (void)((array)->items = array_grow(heap, (array)->items, &(array)->capacity, wanted,    \
                                              ARRAY_ITEM_SIZE(array)))                             \
         : (void)0)

/* Gives an empty array room, so that `items` is not NULL where other data index it. */
#define array_start(heap, array) array_reserve(heap, array, 1)

/* Adds an item. Its expression may read the array, but not change it. */
#define array_append(heap, array, ...)                                                             \
    (array_reserve(heap, array, (array)->count + 1),                                               \
     (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

/* Appends the filler until there are at least `wanted` items. Then `items` is not NULL. */
#define array_pad(heap, array, wanted, ...)                                                        \
    do {                                                                                           \
        size_t padded_count = (wanted);                                                            \
        array_reserve(heap, array, padded_count ? padded_count : 1);                               \
        while ((array)->count < padded_count) {                                                    \
            (array)->items[(array)->count++] = (__VA_ARGS__);                                      \
            if ((array)->count % ITEMS_PADDED_PER_POLL == 0) {                                     \
                task_poll(heap_task(heap));                                                        \
            }                                                                                      \
        }                                                                                          \
    } while (0)

#define array_last(array) ((array)->items[(array)->count - 1])

/* Gives back the room that is not used. */
#define array_trim(heap, array)                                                                    \
    ((array)->count < (array)->capacity                                                            \
         ? (void)((array)->items =                                                                 \
                      heap_resize(heap, (array)->items, (array)->count, ARRAY_ITEM_SIZE(array)),   \
                  (array)->capacity = (array)->count)                                              \
         : (void)0)

/* A stable sort that can be interrupted. `before` says whether `a` must come before `b`. */
void array_sort_items(Heap *heap, void *items, size_t count, size_t item_size,
                      bool (*before)(const void *a, const void *b, const void *context),
                      const void *context);

#define array_sort(heap, array, before, context)                                                   \
    array_sort_items(heap, (array)->items, (array)->count, ARRAY_ITEM_SIZE(array), before, context)

#endif
