/* Regular expressions, by PCRE2, whatever the host's locale. A pattern lives as long as its heap,
 * and is for that heap's thread. */
#ifndef PROFVTAB_BASE_PATTERN_H
#define PROFVTAB_BASE_PATTERN_H

#include "base/heap.h"
#include "base/text.h"

typedef struct Pattern Pattern;

/* A user's expression, which matches bytes. It fails with a message that names `option`. */
Pattern *pattern_of_option(Heap *heap, const char *option, Text expression);

/* An expression of Go's, which matches UTF-8 characters. NULL if it is not valid. */
Pattern *pattern_of_go(Heap *heap, Text expression);

/* Looks anywhere in `text`. It polls, and fails if the search passes a limit. */
bool pattern_matches(Pattern *pattern, Text text);

#endif
