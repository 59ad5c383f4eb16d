/* Matching one file name against `*`, `?` and `[...]`, the same in every locale. */
#ifndef PROFVTAB_SOURCE_GLOB_H
#define PROFVTAB_SOURCE_GLOB_H

#include "base/text.h"

/* A `[` that is never closed is an ordinary character. */
bool glob_has_wildcards(Text pattern);

/* Only a dot matches a leading dot. `?` and a set match one UTF-8 character, or one stray byte. */
bool glob_matches(Text pattern, Text name);

#endif
