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

/* The path in `body of "/a/b.rkt"`, or NO_TEXT. Racket escapes nothing in it. */
Text path_of_module_body(Text name);

/* True for "....rkt", which could be any file. */
bool is_cut_to_nothing(Text path);

/* Gives each path that was cut the longest spelling among `paths`, where only one fits. */
void lengthen_cut_paths(Heap *heap, Text *paths, size_t count);

#endif
