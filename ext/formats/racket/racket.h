/* The text report on its way to a profile. marks.c finds its fixed phrases and figures, racket.c
 * collects those of each report, table.c finds the names and sources between them, and profile.c
 * builds the profile. */
#ifndef PROFVTAB_FORMATS_RACKET_RACKET_H
#define PROFVTAB_FORMATS_RACKET_RACKET_H

#include "base/buffer.h"
#include "read/format.h"

/* Marks. Any white space may part their words. Names and sources lie between two marks. */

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
} RacketMarkKind;

static inline bool is_table_mark(RacketMarkKind kind) {
    return kind == MARK_HEADS || kind == MARK_RULE || kind == MARK_LINK || kind == MARK_ROW;
}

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
    RacketMarkKind kind;
    Text text;
    /* In the order printed; NAN where one is left out. The heads have their rule's width. */
    double figures[MARK_FIGURES];
} RacketMark;

/* The first mark in `text` that starts before `limit`. */
bool racket_find_mark(Text text, const char *limit, RacketMark *mark);

/* Start one as `{.input = input, .window = {.heap = heap}}`. */
typedef struct {
    Input *input;
    Buffer window;
    Text text;        /* that of `window`, or all of a short input */
    size_t gap_start; /* where the last mark ended */
    size_t searched;  /* no mark starts between gap_start and here */
    size_t line_end;  /* nor does a line end between gap_start and here */
    int64_t line;     /* of gap_start */
    bool is_at_end;
} RacketScanner;

typedef struct {
    RacketMark mark;
    Text gap;         /* since the mark before; a very long one loses its middle */
    int64_t gap_line; /* of the gap's start, unless it has lost its middle */
    int64_t line;     /* of the mark */
    bool is_reflowed; /* it shares a line with the mark before, or runs over a line end */
} RacketToken;

/* The texts last until the next call, and a chunk may be read past their ends. The last token is a
 * MARK_END. */
void racket_next_token(RacketScanner *scanner, RacketToken *token);

Bid racket_bid(const Probe *probe);

/* Reports. */

/* NAN where the report does not say. */
typedef struct {
    double total;
    double cpu_time;
    double samples;
    double interval;
    double threads;
    double hide_self_pct;
    double hide_local_pct;
    double hidden;
    double functions; /* with the hidden ones */
    double width;     /* of the rule below the column heads */
} RacketHeader;

/* A line of the table: a rule, a function's row, or a link to a caller or callee. */
typedef struct {
    RacketMarkKind kind;
    double figures[MARK_FIGURES]; /* of a row or link */
    int64_t line;
    /* In RacketReport.texts: what came before the mark, with each run of white space as one
     * character. */
    size_t gap_start;
    size_t gap_size;

    /* Set by racket_read_table. */
    uint32_t row;   /* the item that is the row of this index, or NO_ID */
    uint32_t owner; /* of a link: the row of its block, or NO_ID */
    Text name;      /* empty where it cannot be told */
    Text source;    /* of a row; empty if the row is not whole */
    bool follows_odd_text;
    bool is_doubtful; /* a link that odd text parts from its row */
    bool may_be_cut;  /* a row whose last number may have lost digits */
} RacketItem;

typedef struct {
    Heap *heap;
    Task *task;
    int64_t line;
    bool has_title;
    RacketHeader header;
    ARRAY(RacketItem) items; /* the last is a MARK_END, for its gap */
    Buffer texts;
    size_t row_count;
    size_t last_rule_width;
    size_t reflowed_count; /* of the items that do not have a line to themselves */
    bool ends_in_word;     /* the text stops with no white space after it */
} RacketReport;

static inline int64_t item_index(const RacketItem *item) {
    return (int64_t)item->figures[FIGURE_INDEX];
}

/* Tells names, sources and odd text apart, and gives each link its row. */
void racket_read_table(RacketReport *report);

void racket_build_profile(RacketReport *report, Profile *profile);

#endif
