#include "sqlite/cursor.h"

#include "sqlite/bound_sources.h"
#include "sqlite/look_ups.h"
#include "sqlite/row_values.h"
#include "sqlite/statement.h"
#include "sqlite/stored_sql.h"

enum {
    NOT_GIVEN = 0 /* beside SQLite's types */
};

/* A hidden column's value, kept to be echoed: some plans check it again, despite `omit`. */
typedef struct {
    int type; /* SQLite's, or NOT_GIVEN */
    Buffer bytes;
    int64_t integer;
    double real;
    const void *bound_at; /* where SQLite had the bytes, if it marked them as a parameter's */
} Argument;

/* What a cursor has from its first xFilter on, when it learns its statement. */
typedef struct {
    Heap *heap;
    Statement *statement;
    LookUps *look_ups;
    Argument arguments[MOST_ARGUMENTS];
    Heap *own_options_heap;
    bool has_scopes;       /* the query's sources are those of `arguments` */
    const char *plan_text; /* of the last xFilter; each plan has its own */
    bool is_inherited;     /* from a closed cursor, and not yet known to be the same statement's */
    ColumnSet maybe_of_row_value; /* see PlanDetails */
    bool has_read_statement;      /* and so knows `row_value_in` */
    RowValueIn row_value_in;
    bool has_sought_parameters; /* and so knows `has_parameters` */
    bool has_parameters;
} CursorState;

struct Cursor {
    sqlite3_vtab_cursor base;
    Connection *connection;
    const Table *table;
    CursorState state;
    bool is_at_end;
};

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

static void set_inherited(CursorState *state, bool is_inherited) {
    if (state->is_inherited != is_inherited) {
        state->is_inherited = is_inherited;
        state->statement->heir_count += is_inherited ? 1 : -1;
    }
}

static void release_state(Cursor *cursor) {
    CursorState *state = &cursor->state;
    set_inherited(state, false);
    for (int i = 0; state->look_ups && i < MOST_SOURCES; i++) {
        scope_release(state->look_ups->query.sources[i].scope);
    }
    heap_release(state->heap);
    statement_leave(cursor->connection, state->statement);
    *state = (CursorState){0};
}

static void enter_statement(Cursor *cursor, uint64_t number) {
    CursorState *state = &cursor->state;
    if (state->look_ups && state->statement->number == number) {
        set_inherited(state, false);
        return;
    }
    release_state(cursor);
    if (cursor->table->origin != ROWS_FIXED) {
        refuse_stored_read(cursor->connection, table_of(cursor)->name);
    }
    statement_join(cursor->connection, number, &state->statement);
    state->heap = heap_new(&cursor->connection->task);
    for (int i = 0; i < MOST_ARGUMENTS; i++) {
        state->arguments[i].bytes.heap = state->heap;
    }
    state->look_ups = look_ups_new(state->heap, state->statement->snapshot, cursor->table);
}

int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened) {
    VirtualTable *table = (VirtualTable *)vtab;
    Cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) {
        return SQLITE_NOMEM;
    }
    *cursor = (Cursor){.connection = table->connection, .table = table->table, .is_at_end = true};
    table->just_opened = cursor;
    table->connection->last_prepared = NULL;
    table->connection->must_plan_again = false;
    *opened = &cursor->base;
    return SQLITE_OK;
}

/* For each row of a correlated subquery, SQLite 3.40 opens a new cursor and then closes the old
 * one. The new one inherits its state, so that the snapshot lasts and nothing is done again. */
int cursor_close(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    Cursor *heir = table_of(cursor)->just_opened;
    table_of(cursor)->just_opened = NULL;
    if (heir && heir != cursor && cursor->state.look_ups) {
        heir->state = cursor->state;
        set_inherited(&heir->state, true);
    } else {
        release_state(cursor);
    }
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static bool has_parameters_for_sources(Cursor *cursor) {
    CursorState *state = &cursor->state;
    if (!state->has_sought_parameters) {
        state->has_parameters = sources_are_parameters(
            cursor->connection->db, table_of(cursor)->name, source_count(cursor->table));
        state->has_sought_parameters = true;
    }
    return state->has_parameters;
}

/* True if the value is known, without reading it, to be the source that the last call had. */
static bool is_bound_again(Cursor *cursor, Argument *source, sqlite3_value *value) {
    const void *before = source->bound_at;
    source->bound_at = value && sqlite3_value_frombind(value) ? sqlite3_value_blob(value) : NULL;
    return before && before == source->bound_at &&
           (size_t)sqlite3_value_bytes(value) == source->bytes.len &&
           has_parameters_for_sources(cursor);
}

/* In a join the arguments are mostly the last call's, and then the scope is too. */
static void set_argument(Cursor *cursor, Argument *argument, sqlite3_value *value) {
    int type = value ? sqlite3_value_type(value) : NOT_GIVEN;
    Text bytes = value ? value_text(&cursor->connection->task, value) : NO_TEXT;
    if (type == argument->type && text_equal(bytes, buffer_text(&argument->bytes))) {
        return;
    }
    cursor->state.has_scopes = false;
    argument->type = type;
    argument->integer = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : 0;
    argument->real = type == SQLITE_FLOAT ? sqlite3_value_double(value) : 0;
    argument->bytes.len = 0;
    buffer_add(&argument->bytes, bytes);
}

/* Returns the rest, which are for reading. */
static Text take_own_options(Cursor *cursor, Text options) {
    CursorState *state = &cursor->state;
    const Table *table = cursor->table;
    if (table->own_key_count == 0) {
        return options;
    }
    Heap *heap = heap_child(state->heap);
    heap_release(state->own_options_heap);
    state->own_options_heap = heap;
    Text *values = HEAP_ARRAY(heap, Text, table->own_key_count);
    state->look_ups->query.own_options = values;
    return read_options_split(heap, options, table->own_keys, table->own_key_count, values);
}

static BoundSource bind_source(const CursorState *state, const Argument *source, Text options) {
    SourceArgument named = {SOURCE_TEXT, buffer_text(&source->bytes)};
    if (source->type == SQLITE_BLOB) {
        named.kind = SOURCE_BLOB;
    } else if (source->type == NOT_GIVEN) {
        named.kind = SOURCE_OPEN_SET;
    }
    return (BoundSource){scope_of(state->statement->snapshot, named, options),
                         named.kind == SOURCE_BLOB ? named.value : NO_TEXT};
}

/* False if a source is NULL, which gives no rows. */
static bool bind_sources(Cursor *cursor) {
    CursorState *state = &cursor->state;
    int count = source_count(cursor->table);
    for (int i = 0; i < count; i++) {
        if (state->arguments[i].type == SQLITE_NULL && cursor->table->is_verdict) {
            task_fail(&cursor->connection->task,
                      "a source of prof_%s is NULL, so it cannot judge; give both",
                      cursor->table->name);
        }
        if (state->arguments[i].type == SQLITE_NULL) {
            return false;
        }
        if (state->arguments[i].type == NOT_GIVEN && count > 1) {
            task_fail(&cursor->connection->task,
                      "prof_%s needs two sources; write prof_%s(before, after)",
                      cursor->table->name, cursor->table->name);
        }
    }
    if (state->has_scopes) {
        return true;
    }
    Text options = take_own_options(cursor, buffer_text(&state->arguments[count].bytes));
    for (int i = 0; i < count; i++) {
        BoundSource *bound = &state->look_ups->query.sources[i];
        Scope *previous = bound->scope;
        *bound = bind_source(state, &state->arguments[i], options);
        scope_release(previous);
    }
    state->has_scopes = true;
    return true;
}

typedef struct {
    Cursor *cursor;
    ColumnSet plan;
    const char *plan_text;
    sqlite3_value **values;
} Filtering;

static void take_arguments(const Filtering *filtering, sqlite3_value **values) {
    Cursor *cursor = filtering->cursor;
    CursorState *state = &cursor->state;
    /* Comparing a long list of files for each row of a join would be quadratic. */
    bool has_same_sources =
        (filtering->plan & PLAN_LITERAL_SOURCES) && filtering->plan_text == state->plan_text;
    for (int i = 0; i < argument_count(cursor->table); i++) {
        bool is_given = filtering->plan & column_bit(cursor->table->column_count + i);
        sqlite3_value *value = is_given ? *values++ : NULL;
        Argument *argument = &state->arguments[i];
        bool is_source = i < source_count(cursor->table);
        if (!is_source || !(has_same_sources || is_bound_again(cursor, argument, value))) {
            set_argument(cursor, argument, value);
        }
    }
    state->plan_text = filtering->plan_text;
}

static void check_row_values(Cursor *cursor) {
    CursorState *state = &cursor->state;
    ColumnSet doubtful = state->maybe_of_row_value;
    if (doubtful && !state->has_read_statement) {
        state->row_value_in = find_row_value_in(cursor->connection);
        state->has_read_statement = true;
    }
    if (state->row_value_in != ROW_VALUE_IN_COLLATED) {
        doubtful &= state->look_ups->given_numbers;
    }
    if (doubtful && state->row_value_in != ROW_VALUE_IN_NONE) {
        give_up_look_up(cursor->connection, cursor->table->columns[__builtin_ctz(doubtful)].name);
    }
}

static void filter(void *argument) {
    const Filtering *filtering = argument;
    Cursor *cursor = filtering->cursor;
    CursorState *state = &cursor->state;
    if (filtering->plan_text != state->plan_text || state->is_inherited) {
        PlanDetails details = plan_details(filtering->plan_text);
        enter_statement(cursor, details.statement);
        state->look_ups->matching_null = details.matching_null;
        state->maybe_of_row_value = details.maybe_of_row_value;
    }
    LookUps *look_ups = state->look_ups;
    ColumnSet columns = filtering->plan & (column_bit(cursor->table->column_count) - 1);
    take_arguments(filtering, look_ups_take(look_ups, columns, filtering->values));
    check_row_values(cursor);
    if (look_ups->can_match && bind_sources(cursor)) {
        cursor->is_at_end = !look_ups_first_row(look_ups);
    }
}

int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int value_count,
                  sqlite3_value **values) {
    (void)value_count;
    Filtering filtering = {(Cursor *)base, (ColumnSet)plan, plan_text, values};
    filtering.cursor->is_at_end = true;
    table_of(filtering.cursor)->just_opened = NULL;
    int result = run(table_of(filtering.cursor), filter, &filtering);
    /* On this code sqlite3_step prepares the statement again, and runs that. */
    return result == SQLITE_ERROR && filtering.cursor->connection->must_plan_again ? SQLITE_SCHEMA
                                                                                   : result;
}

static void advance(void *argument) {
    Cursor *cursor = argument;
    cursor->is_at_end = !look_ups_next_row(cursor->state.look_ups);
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
        result_argument(&cursor->connection->task, request->context,
                        &cursor->state.arguments[hidden]);
        return;
    }
    Cell cell = search_cell(cursor->state.look_ups->search, request->column);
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
    *row_id = search_row_id(((Cursor *)base)->state.look_ups->search);
    return SQLITE_OK;
}
