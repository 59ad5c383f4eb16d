/* Finding the callers in a dump of a stack, by the unwinding tables of verified binaries. */
#ifndef PROFVTAB_SYMBOLS_UNWIND_H
#define PROFVTAB_SYMBOLS_UNWIND_H

#include "model/stack_dump.h"
#include "symbols/search.h"

typedef struct Unwinder Unwinder;

/* For one profile. The binaries that it opens stay open until `heap` is released. */
Unwinder *unwinder_new(Heap *heap, SymbolSearch *search, Profile *profile);

/* Writes from 1 to `most` addresses in the process, leaf first; a caller's is inside its call. A
 * stack ends where the dump does, or in a binary that cannot be opened, of which the profile is
 * warned. */
size_t unwind_stack(Unwinder *unwinder, const StackDump *dump, uint64_t *addresses, size_t most);

#endif
