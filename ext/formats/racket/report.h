/* One text report on its way to a profile. racket.c collects its header and items,
 * racket_table.c makes rows and links of the items, and racket_profile.c builds the profile. */
#ifndef PROFVTAB_FORMATS_RACKET_REPORT_H
#define PROFVTAB_FORMATS_RACKET_REPORT_H

#include "formats/racket/mark.h"
#include "read/format.h"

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
} Header;

/* A line of the table: a rule, a function's row, or a link to a caller or callee. */
typedef struct {
    MarkKind kind;
    double figures[MARK_FIGURES]; /* of a row or link */
    int64_t line;
    /* In Report.texts: what came before the mark, with each run of white space as one character. */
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
} Item;

typedef struct {
    Heap *heap;
    int64_t line;
    bool has_title;
    Header header;
    ARRAY(Item) items; /* the last is a MARK_END, for its gap */
    Buffer texts;
    size_t row_count;
    size_t last_rule_width;
    size_t reflowed_count; /* of the items that do not have a line to themselves */
    bool ends_in_word;     /* the text stops with no white space after it */
} Report;

static inline int64_t item_index(const Item *item) {
    return (int64_t)item->figures[FIGURE_INDEX];
}

/* Tells names, sources and odd text apart, and gives each link its row. */
void racket_read_table(Report *report);

void racket_build_profile(Report *report, Profile *profile);

/* `lone_link` is one whose twin in the other block is missing, or NULL. */
void racket_warn_of_damage(const Report *report, Profile *profile, const Item *lone_link);

#endif
