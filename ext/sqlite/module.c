/* The one virtual-table module, registered for each table under two names. */
#include <stdio.h>

#include "sqlite/cursor.h"
#include "sqlite/register.h"
#include "sqlite/statement.h"

static const Table *const TABLES[] = {
    &PROFILES_TABLE, &METRICS_TABLE, &NODES_TABLE, &EDGES_TABLE,    &SAMPLES_TABLE,
    &FRAMES_TABLE,   &TREE_TABLE,    &LINES_TABLE, &DIFF_TABLE,     &DIFF_STACKS_TABLE,
    &GATE_TABLE,     &SERIES_TABLE,  &TREND_TABLE, &PROBLEMS_TABLE, &FORMATS_TABLE,
};

static int declare_columns(sqlite3 *db, const Table *table) {
    static const char *const type_names[] = {
        [CELL_INTEGER] = "INTEGER", [CELL_REAL] = "REAL", [CELL_TEXT] = "TEXT"};
    /* By the number of sources. BLOB is the affinity that converts nothing. */
    static const char *const endings[] = {
        ")",
        ", source BLOB HIDDEN, options BLOB HIDDEN)",
        ", before_source BLOB HIDDEN, after_source BLOB HIDDEN, options BLOB HIDDEN)",
    };
    sqlite3_str *text = sqlite3_str_new(db);
    for (int i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        sqlite3_str_appendf(text, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(", column->name,
                            type_names[column->type]);
    }
    sqlite3_str_appendall(text, endings[source_count(table)]);
    char *sql = sqlite3_str_finish(text);
    int result = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return result;
}

/* A CREATE VIRTUAL TABLE that is already in a schema is connected without xCreate. It is known by
 * its arguments, its schema or its name. One that has none of its own is the eponymous table in all
 * respects, DIRECTONLY included. */
static bool is_stored_table(sqlite3 *db, int argc, const char *const *argv) {
    enum {
        MODULE_NAME,
        SCHEMA_NAME,
        TABLE_NAME,
        FIRST_ARGUMENT
    };
    return argc > FIRST_ARGUMENT || sqlite3_stricmp(argv[MODULE_NAME], argv[TABLE_NAME]) != 0 ||
           strcmp(argv[SCHEMA_NAME], sqlite3_db_name(db, 0)) != 0;
}

static int connect_table(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **error) {
    const Registration *registration = data;
    const Table *table = registration->definition;
    if (is_stored_table(db, argc, argv)) {
        *error = sqlite3_mprintf("profvtab: a stored virtual table may not read files; query %s "
                                 "directly",
                                 table->name);
        return SQLITE_ERROR;
    }
    int result = declare_columns(db, table);
    if (result == SQLITE_OK) {
        result = sqlite3_vtab_config(db, table->origin == ROWS_FIXED ? SQLITE_VTAB_INNOCUOUS
                                                                     : SQLITE_VTAB_DIRECTONLY);
    }
    if (result != SQLITE_OK) {
        return result;
    }
    VirtualTable *vtab = sqlite3_malloc(sizeof *vtab);
    if (!vtab) {
        return SQLITE_NOMEM;
    }
    *vtab = (VirtualTable){.connection = registration->connection, .table = table};
    (void)snprintf(vtab->name, sizeof vtab->name, "%s", argv[0]);
    *connected = &vtab->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *vtab) {
    sqlite3_free(vtab);
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *info) {
    VirtualTable *vtab = (VirtualTable *)base;
    Connection *connection = vtab->connection;
    return plan_table(vtab->table, statement_being_prepared(connection),
                      connection->must_plan_again, &vtab->last_planned, info);
}

/* There is no xCreate: a virtual table stored in someone else's database passes DIRECTONLY. */
static const sqlite3_module MODULE = {
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_filter,
    .xNext = cursor_next,
    .xEof = cursor_eof,
    .xColumn = cursor_column,
    .xRowid = cursor_row_id,
};

static int register_table(Connection *connection, const Table *table, const char *prefix) {
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, "%s%s", prefix, table->name);
    Registration *registration = registration_new(connection, table);
    if (!registration) {
        return SQLITE_NOMEM;
    }
    return sqlite3_create_module_v2(connection->db, name, &MODULE, registration, registration_free);
}

static bool has_module(sqlite3 *db, const char *name) {
    sqlite3_stmt *list = NULL;
    bool is_listed = false;
    sqlite3_prepare_v2(db, "PRAGMA module_list", -1, &list, NULL);
    while (list && !is_listed && sqlite3_step(list) == SQLITE_ROW) {
        is_listed = sqlite3_stricmp((const char *)sqlite3_column_text(list, 0), name) == 0;
    }
    sqlite3_finalize(list);
    return is_listed;
}

static bool can_prepare(sqlite3 *db, const char *sql) {
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    sqlite3_finalize(statement);
    return result == SQLITE_OK;
}

/* A well-known extension has a module `lines`. Loaded later, it replaces ours by itself. One that
 * is left from an earlier load of this library is known by its columns. */
static bool is_lines_taken(sqlite3 *db) {
    return has_module(db, "lines") &&
           !(has_module(db, "prof_lines") && can_prepare(db, "SELECT self_pct FROM main.lines"));
}

int register_tables(Connection *connection) {
    const Table *without_short_name = is_lines_taken(connection->db) ? &LINES_TABLE : NULL;
    int result = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(TABLES) && result == SQLITE_OK; i++) {
        result = register_table(connection, TABLES[i], "prof_");
        if (result == SQLITE_OK && TABLES[i]->origin != ROWS_OF_COMPARISON &&
            TABLES[i]->origin != ROWS_OF_SERIES && TABLES[i] != without_short_name) {
            result = register_table(connection, TABLES[i], "");
        }
    }
    return result;
}
