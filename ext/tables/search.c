#include "tables/search.h"

#include "catalog/file_fault.h"
#include "tables/row_index.h"

enum {
    ROW_BITS = 36,        /* of a row id; the rest number the profile */
    FEWEST_TO_INDEX = 16, /* rows in a profile, or files in a scope */
};

/* An index costs more than one pass over the rows, so it is built only when wanted a second time.
 */
typedef struct {
    Heap *heap;
    RowIndex *index;
} IndexPlace;

struct Search {
    const Table *table;
    Task *task;
    Scan *scan;
    Rows rows;
    uint64_t row_count;
    uint64_t row;

    Scope *scope; /* NULL if the rows come from no scan */
    Text blob;
    ColumnSet hashed_columns;
    uint64_t hash;
    bool has_range_value;
    int64_t range_value;

    /* The rows still to come are `matches` if that has an index, and else `range`. */
    RowRange range;
    RowMatches matches;
    bool is_across_profiles;
};

Search *search_new(Heap *heap, Snapshot *snapshot, const Table *table) {
    Search *search = HEAP_NEW(heap, Search);
    search->table = table;
    search->task = heap_task(heap);
    search->rows = (Rows){.heap = heap, .text.heap = heap};
    search->rows.state = heap_zeroed(heap, 1, table->state_size);
    search->scan = scan_new(heap, snapshot,
                            table->origin == ROWS_OF_PROBLEMS ? FAULTS_ARE_ITEMS : FAULTS_FAIL);
    if (table->needs_lines) {
        scan_require_lines(search->scan);
    }
    if (table->needs_stacks) {
        scan_require_stacks(search->scan);
    }
    return search;
}

static Cell cell_at(Search *search, uint64_t row, int column) {
    if (search->table->columns[column].look_up == BY_PROFILE) {
        return text_cell(search->rows.item->name);
    }
    search->rows.text.len = 0;
    return search->table->cell(&search->rows, row, column);
}

Cell search_cell(Search *search, int column) {
    return cell_at(search, search->row, column);
}

int64_t search_row_id(const Search *search) {
    uint64_t number = search->rows.item ? search->rows.item->number - 1 : 0;
    return (int64_t)((number << ROW_BITS) + search->row + 1);
}

static bool has_row(Search *search, uint64_t row) {
    return !search->table->has_row || search->table->has_row(&search->rows, row);
}

static uint64_t hash_row(Search *search, uint64_t row) {
    uint64_t hash = 0;
    for (ColumnSet rest = search->hashed_columns; rest; rest &= rest - 1) {
        hash = hash_cell(hash, cell_at(search, row, __builtin_ctz(rest)));
    }
    return hash;
}

static void prepare_rows(void *argument) {
    Search *search = argument;
    search->row_count = search->table->prepare(&search->rows);
}

/* Moves to the scan's next profile. False if there is none. */
static bool next_item(Search *search) {
    const ScanItem *item = scan_next(search->scan);
    if (!item) {
        return false;
    }
    search->rows.item = item;
    search->rows.profile = item->view ? item->view->profile : NULL;
    search->rows.metric = item->view ? item->view->metric : NULL;
    if (!task_try(search->task, prepare_rows, search)) {
        fail_again_in_file(search->task, item->name);
    }
    return true;
}

static void index_rows(Search *search, Heap *heap, RowIndex *index, bool with_places) {
    for (uint64_t row = 0; row < search->row_count; row++) {
        task_step(search->task);
        if (!has_row(search, row)) {
            continue;
        }
        row_index_add(heap, index, hash_row(search, row), row);
        if (with_places) {
            array_append(heap, &index->places, search->rows.item->place);
        }
    }
}

static void index_profile(Search *search, Heap *heap, RowIndex *index) {
    index_rows(search, heap, index, false);
}

static void index_scope(Search *search, Heap *heap, RowIndex *index) {
    scan_all(search->scan, search->scope, search->blob);
    while (next_item(search)) {
        index_rows(search, heap, index, true);
    }
}

/* The view's index on the hashed columns. NULL the first time that it is wanted. */
static const RowIndex *wanted_index(Search *search, View *view, Naming naming,
                                    void (*fill)(Search *, Heap *, RowIndex *)) {
    uint64_t variant = id_pair(naming, search->hashed_columns);
    void **attachment = view_attachment(view, search->table, variant);
    IndexPlace *place = *attachment;
    if (!place) {
        *attachment = HEAP_NEW(view->heap, IndexPlace);
        return NULL;
    }
    if (!place->index) {
        heap_release(place->heap); /* what a failed try has left */
        place->heap = NULL;
        place->heap = heap_child(view->heap);
        RowIndex *index = HEAP_NEW(place->heap, RowIndex);
        fill(search, place->heap, index);
        place->index = index;
    }
    return place->index;
}

/* Not for `problems`: it shows the path as the query spells it, and all spellings share a view. */
static bool is_worth_an_index(const Search *search) {
    return search->hashed_columns && search->row_count >= FEWEST_TO_INDEX &&
           search->table->origin != ROWS_OF_PROBLEMS;
}

static void choose_rows_of_item(Search *search) {
    const ScanItem *item = search->rows.item;
    search->range = (RowRange){0, search->row_count};
    search->matches.index = NULL;
    if (search->has_range_value) {
        search->range = search->table->find_rows(&search->rows, search->range_value);
    } else if (is_worth_an_index(search)) {
        Naming naming = item->options ? item->options->naming : NAMES_SHORT;
        const RowIndex *index = wanted_index(search, item->view, naming, index_profile);
        if (index) {
            search->matches = row_index_find(index, search->hash);
        }
    }
}

/* Sorts the query's values by how they are served, and returns the profile's name, if given. */
static Text take_values(Search *search, const Query *query) {
    const Column *columns = search->table->columns;
    Text profile = NO_TEXT;
    int range_column = -1;
    search->hashed_columns = 0;
    for (ColumnSet rest = query->columns; rest; rest &= rest - 1) {
        int column = __builtin_ctz(rest);
        if (columns[column].look_up == BY_PROFILE) {
            profile =
                query->values[column].type == CELL_TEXT ? query->values[column].text : NO_TEXT;
        } else if (columns[column].look_up == BY_RANGE) {
            range_column = column;
        } else {
            search->hashed_columns |= column_bit(column);
        }
    }
    /* A range is found in one profile at a time, which over many files would be quadratic. */
    if (range_column >= 0 && search->hashed_columns && !profile.ptr && search->scope &&
        search->scope->slot_count >= FEWEST_TO_INDEX) {
        search->hashed_columns |= column_bit(range_column);
        range_column = -1;
    }
    search->has_range_value = range_column >= 0;
    search->range_value = range_column >= 0 ? query->values[range_column].integer : 0;
    search->hash = 0;
    for (ColumnSet rest = search->hashed_columns; rest; rest &= rest - 1) {
        search->hash = hash_cell(search->hash, query->values[__builtin_ctz(rest)]);
    }
    return profile;
}

static bool start_across_profiles(Search *search) {
    if (!search->hashed_columns || search->has_range_value ||
        !scope_has_many_profiles(search->scope)) {
        return false;
    }
    const RowIndex *index = wanted_index(search, &search->scope->shared, NAMES_SHORT, index_scope);
    if (!index) {
        return false;
    }
    search->matches = row_index_find(index, search->hash);
    search->rows.item = NULL;
    return true;
}

void search_start(Search *search, const Query *query) {
    const Table *table = search->table;
    bool has_one_item = table->compare || table->follow;
    search->scope = has_one_item ? NULL : query->sources[0].scope;
    search->blob = query->sources[0].blob;
    search->rows.own_options = query->own_options;
    search->range = (RowRange){0, 0};
    search->matches.index = NULL;
    search->is_across_profiles = false;
    Text profile = take_values(search, query);
    if (has_one_item) {
        search->rows.item = table->compare ? table->compare(query->sources[0], query->sources[1])
                                           : table->follow(query->sources[0]);
        prepare_rows(search);
        choose_rows_of_item(search);
    } else if (!search->scope) {
        search->range.end = table->prepare(&search->rows);
    } else if (profile.ptr) {
        scan_named(search->scan, search->scope, search->blob, profile);
    } else if (start_across_profiles(search)) {
        search->is_across_profiles = true;
    } else {
        scan_all(search->scan, search->scope, search->blob);
    }
}

/* False if the profile is no longer there to be shown. */
static bool move_to_place(Search *search, Pick place) {
    const ScanItem *item = search->rows.item;
    if (item && item->place.slot == place.slot && item->place.part == place.part) {
        return true;
    }
    search->rows.item = NULL;
    scan_pick(search->scan, search->scope, search->blob, place);
    return next_item(search);
}

static bool next_match(Search *search) {
    const RowIndex *index = search->matches.index;
    for (uint32_t at = 0; (at = row_matches_next(&search->matches)) != NO_ID;) {
        if (!search->is_across_profiles || move_to_place(search, index->places.items[at])) {
            search->row = index->entries.items[at].row;
            return true;
        }
    }
    return false;
}

static bool next_in_range(Search *search) {
    while (search->range.first < search->range.end) {
        search->row = search->range.first++;
        if (has_row(search, search->row) &&
            (!search->hashed_columns || hash_row(search, search->row) == search->hash)) {
            return true;
        }
        task_step(search->task);
    }
    return false;
}

bool search_next(Search *search) {
    while (!(search->matches.index ? next_match(search) : next_in_range(search))) {
        if (!search->scope || search->is_across_profiles || !next_item(search)) {
            return false;
        }
        choose_rows_of_item(search);
    }
    return true;
}
