/* Choosing how to run a table, for xBestIndex.
 *
 * A plan's number has a bit for each column, hidden ones too, that has an equality. xFilter gets
 * their values in the order of the columns. A plan's text holds a PlanDetails. */
#ifndef PROFVTAB_SQLITE_PLAN_H
#define PROFVTAB_SQLITE_PLAN_H

#include "sqlite/connection.h"
#include "tables/search.h"

/* The hidden columns follow the table's own: its sources, and then `options`. */
static inline int source_count(const Table *table) {
    return table->origin == ROWS_FIXED ? 0 : table->origin == ROWS_OF_COMPARISON ? 2 : 1;
}

static inline int argument_count(const Table *table) {
    return source_count(table) ? source_count(table) + 1 : 0;
}

enum {
    MOST_ARGUMENTS = MOST_SOURCES + 1,
    /* A further bit of the number: the sources are written out, and so the same in every call. */
    PLAN_LITERAL_SOURCES = 1 << (MOST_COLUMNS + MOST_ARGUMENTS),
};

/* The last use of a table that was planned, apart from the branches of its ORs. */
typedef struct {
    uint64_t statement;
    uint64_t columns_used;
    int constraint_count;
    uint64_t constraints_hash;
} Planned;

/* With `shuns_row_values`, no equality on text is used that may be part of a row value's IN. */
int plan_table(const Table *table, uint64_t statement, bool shuns_row_values, Planned *last,
               sqlite3_index_info *info);

/* What does not fit in a plan's number. */
typedef struct {
    uint64_t statement;
    ColumnSet matching_null;      /* the columns that are compared with IS */
    ColumnSet maybe_of_row_value; /* the text columns whose equality may be part of an IN */
} PlanDetails;

PlanDetails plan_details(const char *plan_text);

#endif
