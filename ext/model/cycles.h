/* The cycles in a call graph. */
#ifndef PROFVTAB_MODEL_CYCLES_H
#define PROFVTAB_MODEL_CYCLES_H

#include "model/profile.h"

enum {
    NO_CYCLE = 0
};

/* A cycle is two or more functions that each lead to all the others. */
typedef struct {
    uint32_t *of_function; /* by FunctionId; counts from 1 */
    uint32_t count;
    IdArray callees_first; /* all functions, with those of a cycle side by side */
} Cycles;

Cycles find_cycles(Heap *heap, size_t function_count, const EdgeArray *edges);

#endif
