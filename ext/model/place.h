/* Places in source files as Racket prints them, with paths that may have lost their start. */
#ifndef PROFVTAB_MODEL_PLACE_H
#define PROFVTAB_MODEL_PLACE_H

#include "model/builder.h"

/* Stands for the lost start of a path. */
#define CUT "..."

typedef struct {
    Text path; /* empty if not known; starts with "..." if it was cut */
    int32_t line;
    int32_t col;
} Place;

#define NOWHERE ((Place){{NULL, 0}, NO_LINE, NO_LINE})

static inline bool is_tail_of(Text tail, Text text) {
    return text.len >= tail.len && text_equal(text_from(text, text.len - tail.len), tail);
}

/* path:line:col, or path:#position. Anything else leaves `place` as it is. */
bool parse_place(Text text, Place *place);

/* The path in `body of "/a/b.rkt"`, with its backslashes still doubled; or NO_TEXT. */
Text path_of_module_body(Text name);

/* The file that such a path names, as a string of the profile. */
StringId profile_quoted_path(Profile *profile, Text path);

/* True for "....rkt", which could be any file. */
bool is_cut_to_nothing(Text path);

/* Gives each path that was cut the longest spelling among `paths`, where only one fits. */
void lengthen_cut_paths(Heap *heap, Text *paths, size_t count);

#endif
