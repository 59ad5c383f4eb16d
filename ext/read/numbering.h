/* From the numbers that a file gives its records to ids of ours. Nearly all writers count up from
 * 1, so nearly all numbers need no hashing. A zeroed one is empty. */
#ifndef PROFVTAB_READ_NUMBERING_H
#define PROFVTAB_READ_NUMBERING_H

#include "base/hash.h"

typedef struct {
    IdArray small; /* by number */
    IdMap large;
    size_t puts;
} Numbering;

/* NO_ID if the number has not been put. */
static inline uint32_t numbering_get(const Numbering *numbering, uint64_t number) {
    uint32_t id = number < numbering->small.count ? numbering->small.items[number] : NO_ID;
    return id != NO_ID ? id : id_map_get(&numbering->large, number);
}

/* A later put of a number replaces an earlier one. */
void numbering_put(Heap *heap, Numbering *numbering, uint64_t number, uint32_t id);

#endif
