/* Finds where the profiles in a log start, a stretch of text at a time. Places are offsets in the
 * log, whose window must stay at or before finder_clear_until. */
#ifndef PROFVTAB_READ_FINDER_H
#define PROFVTAB_READ_FINDER_H

#include "read/auction.h"

typedef struct {
    const Format *format; /* NULL for none */
    Strength strength;
    int64_t from;       /* where its reader is to begin */
    int64_t line_start; /* from here to `start` is the log's prefix */
    int64_t start;
} Find;

typedef struct Finder Finder;

Finder *finder_new(Heap *heap, Input *log, const Format *named);

/* An offer on text in the log's window. */
Find find_of_offer(const Finder *finder, Offer offer);

/* Searches the next stretch, unless there is a find already. False at the end of the log. Formats
 * of SYNTAX_LINES have their signs on any line, so one being `current` is not sought, and in the
 * first stretch none is. */
bool finder_advance(Finder *finder, const Format *current);

/* The next find, if the stretches so far have one. */
Find finder_next(const Finder *finder);

/* The line of the first JSON profile so far that has a prefix on each of its lines, or 0. */
int64_t finder_prefixed_json_line(const Finder *finder);

/* Goes on from after this find, which need not be the finder's own. */
void finder_pass(Finder *finder, Find find);

/* No profile that is still to be found begins before this. */
int64_t finder_clear_until(const Finder *finder);

static inline const char *log_place(const Input *log, int64_t offset) {
    return log->pos + (offset - input_offset(log));
}

#endif
