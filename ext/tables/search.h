/* Finding a table's rows that may match some equalities. It can give rows that do not match, since
 * SQLite checks each again, but never leaves out one that does. */
#ifndef PROFVTAB_TABLES_SEARCH_H
#define PROFVTAB_TABLES_SEARCH_H

#include "tables/table.h"

enum {
    MOST_COLUMNS = 26,
    MOST_SOURCES = 2,
};

/* A bit for each column. */
typedef uint32_t ColumnSet;

static inline ColumnSet column_bit(int column) {
    return (ColumnSet)1 << column;
}

typedef struct {
    BoundSource sources[MOST_SOURCES]; /* as many as the table takes */
    ColumnSet columns;
    Cell values[MOST_COLUMNS]; /* for `columns`, each NULL or of its column's type */
    const Text *own_options;   /* see Rows */
} Query;

typedef struct Search Search;

/* It ends when `heap` is released, which must be before the snapshot ends. */
Search *search_new(Heap *heap, Snapshot *snapshot, const Table *table);

/* The query's values are not needed after this call. */
void search_start(Search *search, const Query *query);

/* Moves to the first or next row. False at the end. */
bool search_next(Search *search);

/* Valid until the next call on `search`. */
Cell search_cell(Search *search, int column);

/* The same for a row in every plan of a statement, and for no other row. */
int64_t search_row_id(const Search *search);

#endif
