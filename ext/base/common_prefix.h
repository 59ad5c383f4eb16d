/* How far two long texts agree. A stack often starts like the one before it. */
#ifndef PROFVTAB_BASE_COMMON_PREFIX_H
#define PROFVTAB_BASE_COMMON_PREFIX_H

#include "base/text.h"
#include "base/word.h"

enum {
    PREFIX_STEP = 128 /* bytes that are compared at once */
};

static inline size_t common_prefix_size(Text a, Text b) {
    size_t limit = a.len < b.len ? a.len : b.len;
    size_t size = 0;
    while (size + PREFIX_STEP <= limit && memcmp(a.ptr + size, b.ptr + size, PREFIX_STEP) == 0) {
        size += PREFIX_STEP;
    }
    for (; size + WORD_SIZE <= limit; size += WORD_SIZE) {
        Word difference = word_at(a.ptr + size) ^ word_at(b.ptr + size);
        if (difference) {
            return size + first_flagged(difference);
        }
    }
    while (size < limit && a.ptr[size] == b.ptr[size]) {
        size++;
    }
    return size;
}

#endif
