#include "sqlite/look_ups.h"

#include "base/number.h"

LookUps *look_ups_new(Heap *heap, Snapshot *snapshot, const Table *table) {
    LookUps *look_ups = HEAP_NEW(heap, LookUps);
    look_ups->table = table;
    look_ups->heap = heap;
    look_ups->search = search_new(heap, snapshot, table);
    return look_ups;
}

/* A value of another type can still be equal once SQLite has converted it ('042' and 42), so for
 * that there is no look-up. */
static Cell look_up_value(Task *task, const Column *column, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (column->type == CELL_TEXT) {
        return type == SQLITE_TEXT ? text_cell(value_text(task, value)) : NULL_CELL;
    }
    if (type == SQLITE_FLOAT && is_whole(sqlite3_value_double(value))) {
        return integer_cell((int64_t)sqlite3_value_double(value));
    }
    return type == SQLITE_INTEGER ? integer_cell(sqlite3_value_int64(value)) : NULL_CELL;
}

static void drop_list(LookUps *look_ups) {
    heap_release(look_ups->list_heap);
    look_ups->list_heap = NULL;
    look_ups->list.items = NULL;
    look_ups->list.count = look_ups->list.capacity = look_ups->next_in_list = 0;
}

/* For `IS NULL`. Only a fault has no profile. */
static void take_null(LookUps *look_ups, int column) {
    const Table *table = look_ups->table;
    LookUp look_up = table->columns[column].look_up;
    if (look_up == BY_RANGE || (look_up == BY_PROFILE && table->origin != ROWS_OF_PROBLEMS)) {
        look_ups->can_match = false;
        return;
    }
    look_ups->query.columns |= column_bit(column);
    look_ups->query.values[column] = NULL_CELL;
}

static void add_to_list(LookUps *look_ups, IdMap *listed, Text text) {
    Heap *heap = look_ups->list_heap;
    uint32_t *place = id_map_at(heap, listed, hash_loosely(text));
    if (*place == NO_ID) {
        *place = (uint32_t)look_ups->list.count;
        Text copy = heap_text(heap, text);
        array_append(heap, &look_ups->list, copy);
    }
}

/* For a value of type NULL, which is what a list has too. */
static void take_null_or_list(LookUps *look_ups, int column, sqlite3_value *value) {
    sqlite3_value *item = NULL;
    int result = sqlite3_vtab_in_first(value, &item);
    if (result == SQLITE_ERROR || result == SQLITE_MISUSE) {
        look_ups->can_match = false;
        return;
    }
    Heap *heap = look_ups->list_heap = heap_child(look_ups->heap);
    look_ups->list_column = column;
    IdMap listed = {0};
    for (; result == SQLITE_OK; result = sqlite3_vtab_in_next(value, &item)) {
        int type = sqlite3_value_type(item);
        if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
            break;
        }
        if (type == SQLITE_TEXT) {
            add_to_list(look_ups, &listed, value_text(heap_task(heap), item));
        }
    }
    /* A scan gives the right rows whatever has stopped us. */
    if (result != SQLITE_DONE) {
        drop_list(look_ups);
    }
}

sqlite3_value **look_ups_take(LookUps *look_ups, ColumnSet columns, sqlite3_value **values) {
    Query *query = &look_ups->query;
    drop_list(look_ups);
    look_ups->can_match = true;
    look_ups->given_numbers = 0;
    query->columns = 0;
    for (ColumnSet rest = columns; rest; rest &= rest - 1) {
        int column = __builtin_ctz(rest);
        sqlite3_value *value = *values++;
        int type = sqlite3_value_type(value);
        if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
            look_ups->given_numbers |= column_bit(column);
        }
        if (type == SQLITE_NULL) {
            if (look_ups->matching_null & column_bit(column)) {
                take_null(look_ups, column);
            } else {
                take_null_or_list(look_ups, column, value);
            }
            continue;
        }
        query->values[column] =
            look_up_value(heap_task(look_ups->heap), &look_ups->table->columns[column], value);
        query->columns |= query->values[column].type == CELL_NULL ? 0 : column_bit(column);
    }
    return values;
}

static bool start_next_in_list(LookUps *look_ups) {
    if (look_ups->next_in_list == look_ups->list.count) {
        return false;
    }
    Query *query = &look_ups->query;
    query->columns |= column_bit(look_ups->list_column);
    Text text = look_ups->list.items[look_ups->next_in_list++];
    query->values[look_ups->list_column] = text_cell(text);
    look_ups->listed_hash = hash_loosely(text);
    search_start(look_ups->search, query);
    return true;
}

bool look_ups_first_row(LookUps *look_ups) {
    Query *query = &look_ups->query;
    if (!look_ups->list_heap) {
        search_start(look_ups->search, query);
        return search_next(look_ups->search);
    }
    /* The later searches start after xFilter has returned. */
    for (ColumnSet rest = query->columns; rest; rest &= rest - 1) {
        Cell *value = &query->values[__builtin_ctz(rest)];
        if (value->type == CELL_TEXT) {
            value->text = heap_text(look_ups->list_heap, value->text);
        }
    }
    return start_next_in_list(look_ups) && look_ups_next_row(look_ups);
}

/* A search can give other rows too, and SQLite would pass those that the list has elsewhere. */
static bool has_listed_value(const LookUps *look_ups) {
    Cell cell = search_cell(look_ups->search, look_ups->list_column);
    return cell.type == CELL_TEXT && hash_loosely(cell.text) == look_ups->listed_hash;
}

bool look_ups_next_row(LookUps *look_ups) {
    if (!look_ups->list_heap) {
        return search_next(look_ups->search);
    }
    do {
        while (search_next(look_ups->search)) {
            if (has_listed_value(look_ups)) {
                return true;
            }
        }
        task_step(heap_task(look_ups->heap));
    } while (start_next_in_list(look_ups));
    return false;
}
