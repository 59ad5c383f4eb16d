#include "tables/row_index.h"

uint64_t hash_cell(uint64_t hash, Cell cell) {
    if (cell.type == CELL_TEXT) {
        return hash_mix(hash, hash_loosely(cell.text));
    }
    return hash_mix(hash, (uint64_t)(cell.type == CELL_INTEGER ? cell.integer : UNKNOWN));
}

void row_index_add(Heap *heap, RowIndex *index, uint64_t hash, uint64_t row) {
    if (row >= NO_ID) {
        task_fail(heap_task(heap), "more than %u rows to index, which is the limit; join on an id",
                  NO_ID);
    }
    uint32_t added = (uint32_t)index->entries.count;
    array_append(heap, &index->entries, (RowEntry){(uint32_t)row, added});
    uint32_t *last = id_map_at(heap, &index->last_of_hash, hash);
    if (*last != NO_ID) {
        index->entries.items[added].next = index->entries.items[*last].next;
        index->entries.items[*last].next = added;
    }
    *last = added;
}

RowMatches row_index_find(const RowIndex *index, uint64_t hash) {
    uint32_t last = id_map_get(&index->last_of_hash, hash);
    return (RowMatches){index, last == NO_ID ? NO_ID : index->entries.items[last].next, last};
}

uint32_t row_matches_next(RowMatches *matches) {
    uint32_t at = matches->at;
    if (at != NO_ID) {
        matches->at = at == matches->last ? NO_ID : matches->index->entries.items[at].next;
    }
    return at;
}
