#include "symbols/ranges.h"

static bool starts_before(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const AddressRange *)a)->start < ((const AddressRange *)b)->start;
}

void ranges_sort(Heap *heap, AddressRanges *ranges) {
    array_sort(heap, ranges, starts_before, NULL);
}

void ranges_link(AddressRanges *ranges) {
    for (uint32_t i = 0; i < ranges->count; i++) {
        uint32_t outer = i ? i - 1 : NO_ID;
        while (outer != NO_ID && ranges->items[outer].end <= ranges->items[i].end) {
            outer = ranges->items[outer].outer;
        }
        ranges->items[i].outer = outer;
    }
}

uint32_t ranges_find(Task *task, const AddressRanges *ranges, uint64_t address) {
    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    uint32_t at = low ? (uint32_t)low - 1 : NO_ID;
    while (at != NO_ID && ranges->items[at].end <= address) {
        at = ranges->items[at].outer;
        task_step(task);
    }
    return at;
}
