/* POSIX extended regular expressions, on bytes, whatever the host's locale. */
#ifndef PROFVTAB_BASE_PATTERN_H
#define PROFVTAB_BASE_PATTERN_H

#include "base/heap.h"

typedef struct Pattern Pattern;

/* `option` names it in a message. Freeing the block from `heap` frees all of it. */
Pattern *pattern_compile(Heap *heap, const char *option, const char *expression);

/* NULL where pattern_compile would refuse the expression. */
Pattern *pattern_try(Heap *heap, const char *expression);

bool pattern_matches(const Pattern *pattern, const char *text);

#endif
