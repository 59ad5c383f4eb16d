#include "sqlite/cursor.h"

#include "base/number.h"
#include "sqlite/statement.h"

/* A hidden column's value, kept to be echoed: some plans check it again, despite `omit`. */
typedef struct {
    int type; /* SQLite's; 0 if the argument is not given */
    Buffer bytes;
    int64_t integer;
    double real;
} Argument;

typedef struct {
    sqlite3_vtab_cursor base;
    Connection *connection;
    const Table *table;
    Heap *heap;
    Statement *statement;
    Snapshot *snapshot;
    Search *search;
    Argument arguments[ARGUMENT_COUNT];
    Scope *scope; /* of `arguments`, once it is known */
    bool is_at_end;
} Cursor;

static int run(VirtualTable *vtab, void (*work)(void *), void *argument) {
    char *message = NULL;
    int result = connection_run(vtab->connection, work, argument, &message);
    if (message) {
        sqlite3_free(vtab->base.zErrMsg);
        vtab->base.zErrMsg = message;
    }
    return result;
}

static VirtualTable *table_of(const Cursor *cursor) {
    return (VirtualTable *)cursor->base.pVtab;
}

static void set_up(void *argument) {
    Cursor *cursor = argument;
    cursor->snapshot = statement_join(cursor->connection, &cursor->statement);
    cursor->heap = heap_new(&cursor->connection->task);
    cursor->search = search_new(cursor->heap, cursor->snapshot, cursor->table);
    for (int i = 0; i < ARGUMENT_COUNT; i++) {
        cursor->arguments[i].bytes.heap = cursor->heap;
    }
}

int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened) {
    VirtualTable *table = (VirtualTable *)vtab;
    Cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) {
        return SQLITE_NOMEM;
    }
    *cursor = (Cursor){.connection = table->connection, .table = table->table, .is_at_end = true};
    int result = run(table, set_up, cursor);
    if (result == SQLITE_OK) {
        *opened = &cursor->base;
    } else {
        cursor_close(&cursor->base);
    }
    return result;
}

int cursor_close(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    heap_release(cursor->heap);
    statement_leave(cursor->connection, cursor->statement);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

/* In a join the arguments are mostly the last call's, and then the scope is too. */
static void set_argument(Cursor *cursor, Argument *argument, sqlite3_value *value) {
    int type = value ? sqlite3_value_type(value) : 0;
    Text bytes = value ? value_text(&cursor->connection->task, value) : NO_TEXT;
    if (type == argument->type && text_equal(bytes, buffer_text(&argument->bytes))) {
        return;
    }
    cursor->scope = NULL;
    argument->type = type;
    argument->integer = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : 0;
    argument->real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : 0;
    argument->bytes.len = 0;
    buffer_add(&argument->bytes, bytes);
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

static void find_scope(Cursor *cursor, Query *query) {
    const Argument *source = &cursor->arguments[ARGUMENT_SOURCE];
    SourceArgument named = {SOURCE_TEXT, buffer_text(&source->bytes)};
    if (source->type == SQLITE_BLOB) {
        named.kind = SOURCE_BLOB;
        query->blob = named.value;
    } else if (source->type == 0) {
        named.kind = SOURCE_OPEN_SET;
    }
    if (!cursor->scope) {
        Text options = buffer_text(&cursor->arguments[ARGUMENT_OPTIONS].bytes);
        cursor->scope = scope_of(cursor->snapshot, named, options);
    }
    query->scope = cursor->scope;
}

typedef struct {
    Cursor *cursor;
    ColumnSet given;
    sqlite3_value **values;
} Filtering;

static void filter(void *argument) {
    const Filtering *filtering = argument;
    Cursor *cursor = filtering->cursor;
    const Table *table = cursor->table;
    sqlite3_value **next_value = filtering->values;
    Query query;
    query.scope = NULL;
    query.blob = NO_TEXT;
    query.columns = 0;
    bool can_match = true;
    for (int column = 0; column < table->column_count + argument_count(table); column++) {
        sqlite3_value *value = filtering->given & column_bit(column) ? *next_value++ : NULL;
        if (column >= table->column_count) {
            set_argument(cursor, &cursor->arguments[column - table->column_count], value);
        } else if (value) {
            query.values[column] =
                look_up_value(&cursor->connection->task, &table->columns[column], value);
            query.columns |= query.values[column].type == CELL_NULL ? 0 : column_bit(column);
            can_match &= sqlite3_value_type(value) != SQLITE_NULL;
        }
    }
    if (!can_match || cursor->arguments[ARGUMENT_SOURCE].type == SQLITE_NULL) {
        return;
    }
    if (argument_count(table)) {
        find_scope(cursor, &query);
    }
    search_start(cursor->search, &query);
    cursor->is_at_end = !search_next(cursor->search);
}

int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int value_count,
                  sqlite3_value **values) {
    (void)plan_text;
    (void)value_count;
    Filtering filtering = {(Cursor *)base, (ColumnSet)plan, values};
    filtering.cursor->is_at_end = true;
    return run(table_of(filtering.cursor), filter, &filtering);
}

static void advance(void *argument) {
    Cursor *cursor = argument;
    cursor->is_at_end = !search_next(cursor->search);
}

int cursor_next(sqlite3_vtab_cursor *base) {
    return run(table_of((Cursor *)base), advance, base);
}

int cursor_eof(sqlite3_vtab_cursor *base) {
    return ((Cursor *)base)->is_at_end;
}

/* Text is always copied: SQLite may keep it after the cache has dropped the profile. */
static void result_text(sqlite3_context *context, Text text) {
    sqlite3_result_text64(context, text.ptr, text.len, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void result_argument(Task *task, sqlite3_context *context, const Argument *argument) {
    Text bytes = buffer_text(&argument->bytes);
    switch (argument->type) {
    case SQLITE_TEXT:
        result_text(context, bytes);
        break;
    case SQLITE_BLOB:
        sqlite3_result_blob64(context, bytes.ptr, bytes.len, SQLITE_TRANSIENT);
        break;
    case SQLITE_INTEGER:
        sqlite3_result_int64(context, argument->integer);
        break;
    case SQLITE_FLOAT:
        sqlite3_result_double(context, argument->real);
        break;
    default:
        /* SQLite may be about to test NULL = NULL, and drop every row in silence. */
        task_fail(task, "this query reads `options`, which is NULL; pass '' for no options");
    }
}

typedef struct {
    Cursor *cursor;
    sqlite3_context *context;
    int column;
} ColumnRequest;

static void give_column(void *argument) {
    const ColumnRequest *request = argument;
    Cursor *cursor = request->cursor;
    int hidden = request->column - cursor->table->column_count;
    if (hidden >= 0) {
        result_argument(&cursor->connection->task, request->context, &cursor->arguments[hidden]);
        return;
    }
    Cell cell = search_cell(cursor->search, request->column);
    if (cell.type == CELL_INTEGER) {
        sqlite3_result_int64(request->context, cell.integer);
    } else if (cell.type == CELL_REAL) {
        sqlite3_result_double(request->context, cell.real);
    } else if (cell.type == CELL_TEXT) {
        result_text(request->context, cell.text);
    }
}

int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    ColumnRequest request = {(Cursor *)base, context, column};
    return run(table_of(request.cursor), give_column, &request);
}

int cursor_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *row_id) {
    *row_id = search_row_id(((Cursor *)base)->search);
    return SQLITE_OK;
}
