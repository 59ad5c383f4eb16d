/* The values that xFilter gets for a table's own columns, and the rows that a search finds for
 * them.
 *
 * An IN on a text column comes as one list. If SQLite passed its values one by one, it would check
 * each with `=`, which has other rules for numbers and collations than IN, and so lose and repeat
 * rows. */
#ifndef PROFVTAB_SQLITE_LOOK_UPS_H
#define PROFVTAB_SQLITE_LOOK_UPS_H

#include "sqlite/connection.h"
#include "tables/search.h"

typedef struct {
    const Table *table;
    Heap *heap;
    Search *search;
    Query query;
    ColumnSet matching_null; /* see PlanDetails */
    ColumnSet given_numbers; /* the columns whose value is a number */
    bool can_match;

    Heap *list_heap; /* NULL unless there is a list */
    int list_column;
    ARRAY(Text) list; /* no two with the same loose hash, which would find the same rows */
    size_t next_in_list;
    uint64_t listed_hash; /* of the value being searched for */
} LookUps;

LookUps *look_ups_new(Heap *heap, Snapshot *snapshot, const Table *table);

/* Takes a value for each of `columns`, and returns the values that are left. */
sqlite3_value **look_ups_take(LookUps *look_ups, ColumnSet columns, sqlite3_value **values);

/* Each moves the search to a row, or returns false. Set the query's sources before the first. */
bool look_ups_first_row(LookUps *look_ups);
bool look_ups_next_row(LookUps *look_ups);

#endif
