/* Matching one file name against `*`, `?` and `[...]`, the same in every locale. */
#ifndef PROFVTAB_SOURCE_GLOB_H
#define PROFVTAB_SOURCE_GLOB_H

#include "base/heap.h"
#include "base/text.h"

typedef struct Glob Glob;

/* A `[` that is never closed is an ordinary character. */
bool glob_has_wildcards(Text pattern);

/* Borrows `pattern`. */
Glob *glob_new(Heap *heap, Text pattern);

/* Only a dot matches a leading dot. `?` and a set match one UTF-8 character, or one stray byte. */
bool glob_matches(Glob *glob, Text name);

#endif
