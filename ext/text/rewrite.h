/* Editing a block of text in place, where no edit makes it longer. */
#ifndef PROFVTAB_TEXT_REWRITE_H
#define PROFVTAB_TEXT_REWRITE_H

#include "base/text.h"

typedef struct {
    char *start;
    char *out; /* the end of what is done, never past rest.ptr */
    Text rest;
} Rewrite;

static inline Rewrite rewrite_begin(char *block, size_t size) {
    return (Rewrite){block, block, {block, size}};
}

static inline void rewrite_drop(Rewrite *rewrite, size_t count) {
    rewrite->rest = text_from(rewrite->rest, count);
}

static inline void rewrite_keep(Rewrite *rewrite, size_t count) {
    if (rewrite->out != rewrite->rest.ptr) {
        memmove(rewrite->out, rewrite->rest.ptr, count);
    }
    rewrite->out += count;
    rewrite_drop(rewrite, count);
}

static inline void rewrite_replace(Rewrite *rewrite, size_t count, char replacement) {
    rewrite_drop(rewrite, count);
    *rewrite->out++ = replacement;
}

static inline size_t rewrite_size(const Rewrite *rewrite) {
    return (size_t)(rewrite->out - rewrite->start);
}

/* Calls `edit` at each `trigger`, which it must keep, drop or replace. Returns the new size.
 * A block without the trigger costs one memchr. */
static inline size_t rewrite_each(char *block, size_t size, char trigger, void (*edit)(Rewrite *)) {
    Rewrite rewrite = rewrite_begin(block, size);
    for (const char *found; (found = text_find_char(rewrite.rest, trigger));) {
        rewrite_keep(&rewrite, (size_t)(found - rewrite.rest.ptr));
        edit(&rewrite);
    }
    rewrite_keep(&rewrite, rewrite.rest.len);
    return rewrite_size(&rewrite);
}

#endif
