/* From the hash of some cells to the rows that have it, in the order that they were added. The
 * cells themselves are not kept, so whoever looks up must check the rows. A zeroed index is empty.
 */
#ifndef PROFVTAB_TABLES_ROW_INDEX_H
#define PROFVTAB_TABLES_ROW_INDEX_H

#include "tables/table.h"

typedef struct {
    uint32_t row;
    uint32_t next; /* the entries of one hash form a ring */
} RowEntry;

typedef struct {
    IdMap last_of_hash;
    ARRAY(RowEntry) entries;
    ARRAY(Pick) places; /* beside `entries`, in an index over several profiles */
} RowIndex;

typedef struct {
    const RowIndex *index;
    uint32_t at; /* NO_ID after the last */
    uint32_t last;
} RowMatches;

/* Text is hashed loosely, so that one index serves all of SQLite's own collations. */
uint64_t hash_cell(uint64_t hash, Cell cell);

void row_index_add(Heap *heap, RowIndex *index, uint64_t hash, uint64_t row);
RowMatches row_index_find(const RowIndex *index, uint64_t hash);

/* The next entry's number, or NO_ID. */
uint32_t row_matches_next(RowMatches *matches);

#endif
