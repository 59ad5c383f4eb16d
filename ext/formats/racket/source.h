/* A row's "name source": where each ends, and the place that it tells of. Words are parted by
 * single spaces. */
#ifndef PROFVTAB_FORMATS_RACKET_SOURCE_H
#define PROFVTAB_FORMATS_RACKET_SOURCE_H

#include "model/place.h"

/* True if `text` is a name and then a source. */
bool racket_ends_with_source(Text text);

/* The same, and the source has its line and column, or its position. */
bool racket_ends_with_place(Text text);

/* True if no longer source could have been cut to this one. */
bool racket_source_is_surely_whole(Text text);

/* The length of the "name source" that `text` starts with, or 0. `name_size` is 0 if unknown. */
size_t racket_row_size(Text text, size_t name_size);

/* The length of the name, for a row that no caller or callee line spells. */
size_t racket_guess_name_size(Text row);

Place racket_place(Text name, Text source);

#endif
