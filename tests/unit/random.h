#ifndef PROFVTAB_TESTS_RANDOM_H
#define PROFVTAB_TESTS_RANDOM_H

#include <stdint.h>

/* The same numbers in every run. `state` must not be 0. */
static inline uint64_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

#endif
