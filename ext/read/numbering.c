#include "read/numbering.h"

/* A number is small if an array that reaches it stays in proportion to the records. */
enum {
    SLACK = 64 * KIB,
    SLOTS_PER_RECORD = 16,
};

void numbering_put(Heap *heap, Numbering *numbering, uint64_t number, uint32_t id) {
    if (number < SLACK + SLOTS_PER_RECORD * numbering->puts++) {
        array_pad(heap, &numbering->small, number + 1, NO_ID);
        numbering->small.items[number] = id;
    } else {
        *id_map_at(heap, &numbering->large, number) = id;
    }
}
