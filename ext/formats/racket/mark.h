/* The fixed phrases and figures of Racket's text report. Any white space may part their words.
 * Names and sources are whatever lies between two marks. */
#ifndef PROFVTAB_FORMATS_RACKET_MARK_H
#define PROFVTAB_FORMATS_RACKET_MARK_H

#include <stdint.h>

#include "base/text.h"

typedef enum {
    MARK_END,     /* of the input */
    MARK_TITLE,   /* Profiling results, and its underline */
    MARK_TIME,    /* Total cpu time observed: 98ms (out of 141ms) */
    MARK_SAMPLES, /* Number of samples taken: 2 (once every 49ms) */
    MARK_THREADS, /* Threads observed: 3 */
    MARK_HIDDEN,  /* Hiding functions with self<1.0% and local<2.0%: 1 of 16 hidden) */
    MARK_HEADS,   /* the column heads, and the rule below them */
    MARK_RULE,    /* ---------- */
    MARK_ROW,     /* [12] 98(100.0%) 0(0.0%), before a function's name and source */
    MARK_LINK,    /* [12] 100.0%, after a caller's or callee's name */
} MarkKind;

enum {
    MARK_FIGURES = 5
};

/* Where the figures of a row and of a link are. */
enum {
    FIGURE_INDEX,
    ROW_TOTAL,
    ROW_TOTAL_PCT,
    ROW_SELF,
    ROW_SELF_PCT,
    LINK_PCT = 1,
};

typedef struct {
    MarkKind kind;
    Text text;
    /* In the order printed; NAN where one is left out. The heads have their rule's width. */
    double figures[MARK_FIGURES];
} Mark;

/* The first mark in `text` that starts before `limit`. */
bool racket_find_mark(Text text, const char *limit, Mark *mark);

#endif
