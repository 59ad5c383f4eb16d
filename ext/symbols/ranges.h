/* Ranges of addresses, which may nest or overlap, and the one that holds an address. */
#ifndef PROFVTAB_SYMBOLS_RANGES_H
#define PROFVTAB_SYMBOLS_RANGES_H

#include "base/hash.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t id;    /* the owner's */
    uint32_t outer; /* set by ranges_link: the last range before it that ends later, or NO_ID */
} AddressRange;

typedef ARRAY(AddressRange) AddressRanges;

/* Those with one start keep their order. */
void ranges_sort(Heap *heap, AddressRanges *ranges);
/* After sorting, once their ends are settled. */
void ranges_link(AddressRanges *ranges);

/* The place of the last range that holds the address, or NO_ID. */
uint32_t ranges_find(Task *task, const AddressRanges *ranges, uint64_t address);

#endif
