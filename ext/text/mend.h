/* Undoes what terminals, editors, logs and web pages do to a report's text. */
#ifndef PROFVTAB_TEXT_MEND_H
#define PROFVTAB_TEXT_MEND_H

#include "text/line_prefix.h"

/* A zeroed one is ready. The first block decides what is done to markup and line prefixes. */
typedef struct {
    bool keeps_looking; /* for line prefixes, in later blocks too */
    bool has_begun;
    bool is_web_page;
    bool has_entities;
    bool is_inside_line;
    LinePrefixes prefixes;
} Mender;

/* How much of `text` can be mended without seeing what follows: whole lines, and most of a
 * very long one. */
size_t mendable_size(Text text);

/* Mends the next block in place, and returns its new size. */
size_t mend_block(Mender *mender, char *block, size_t size);

#endif
