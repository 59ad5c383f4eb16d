/* Choosing how to run a table, for xBestIndex.
 *
 * A plan's number has a bit for each column, hidden ones too, that has an equality. xFilter gets
 * their values in the order of the columns. */
#ifndef PROFVTAB_SQLITE_PLAN_H
#define PROFVTAB_SQLITE_PLAN_H

#include "sqlite/connection.h"
#include "tables/search.h"

/* The hidden columns, which follow the table's own. */
enum {
    ARGUMENT_SOURCE,
    ARGUMENT_OPTIONS,
    ARGUMENT_COUNT,
};

static inline int argument_count(const Table *table) {
    return table->origin == ROWS_FIXED ? 0 : ARGUMENT_COUNT;
}

int plan_table(const Table *table, sqlite3_index_info *info);

#endif
