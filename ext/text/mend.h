/* Undoes what terminals, editors, logs and web pages do to a report's text. */
#ifndef PROFVTAB_TEXT_MEND_H
#define PROFVTAB_TEXT_MEND_H

#include "base/text.h"

/* A zeroed one is ready. The first block decides what is done to markup and timestamps. */
typedef struct {
    bool is_for_entities; /* the text is a printed report, and is otherwise mended already */
    bool has_begun;
    bool is_web_page;
    bool has_entities;
    bool has_timestamps;
    bool is_inside_line;
} Mender;

/* How much of `text` can be mended without seeing what follows: whole lines, and most of a
 * very long one. */
size_t mendable_size(Text text);

/* Mends the next block in place, and returns its new size. */
size_t mend_block(Mender *mender, char *block, size_t size);

#endif
