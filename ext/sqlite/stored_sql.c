#include "sqlite/stored_sql.h"

#include <stdio.h>

enum {
    TEMP_DATABASE = 1,
    LONGEST_PATTERN = 128,
};

static bool is_word_char(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

static bool has_word(const char *sql, const char *word) {
    size_t length = strlen(word);
    for (const char *at = sql; *at; at++) {
        if ((at == sql || !is_word_char(at[-1])) && sqlite3_strnicmp(at, word, (int)length) == 0 &&
            !is_word_char(at[length])) {
            return true;
        }
    }
    return false;
}

/* DIRECTONLY holds for views and triggers. The `type` column is not proof of what a row defines. */
static bool may_call(const char *definition, const char *function) {
    Text text = text_of(definition);
    return !text_starts_with(text, "CREATE VIEW ") && !text_starts_with(text, "CREATE TRIGGER ") &&
           has_word(definition, function);
}

/* SQLITE_ROW if a definition in the database may call the function, SQLITE_DONE if none does. */
static int find_caller(sqlite3 *db, const char *database, const char *function) {
    char *sql = sqlite3_mprintf("SELECT sql FROM \"%w\".sqlite_master", database);
    sqlite3_stmt *definitions = NULL;
    int result = sql ? sqlite3_prepare_v2(db, sql, -1, &definitions, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    while (result == SQLITE_OK && (result = sqlite3_step(definitions)) == SQLITE_ROW) {
        if (sqlite3_column_type(definitions, 0) == SQLITE_NULL) {
            result = SQLITE_OK;
            continue;
        }
        const char *definition = (const char *)sqlite3_column_text(definitions, 0);
        if (!definition) {
            result = SQLITE_NOMEM;
        } else if (!may_call(definition, function)) {
            result = SQLITE_OK;
        }
    }
    sqlite3_finalize(definitions);
    return result;
}

static void check_definitions(Connection *connection, const char *database, const char *function) {
    Task *task = &connection->task;
    int result = find_caller(connection->db, database, function);
    if (result == SQLITE_NOMEM) {
        task_fail_memory(task);
    }
    if (result == SQLITE_INTERRUPT) {
        task_fail_interrupt(task);
    }
    if (result == SQLITE_ROW) {
        task_fail(task,
                  "unsafe use of %s(): a table or index in the database '%s' names it; call it in "
                  "a statement of its own, outside a transaction",
                  function, database);
    }
    if (result != SQLITE_DONE) {
        task_fail(task, "%s() cannot check the schema of the database '%s': %s", function, database,
                  sqlite3_errstr(result));
    }
}

/* A full-text index runs statements of its own, which SQLite takes for the user's. They are known
 * by their spelling, and by running inside another. */
static bool is_in_inner_statement(sqlite3 *db, const char *pattern) {
    int running = 0;
    for (sqlite3_stmt *handle = NULL; (handle = sqlite3_next_stmt(db, handle));) {
        running += sqlite3_stmt_busy(handle) != 0;
    }
    for (sqlite3_stmt *handle = NULL; running > 1 && (handle = sqlite3_next_stmt(db, handle));) {
        const char *sql = sqlite3_stmt_busy(handle) ? sqlite3_sql(handle) : NULL;
        if (sql && sqlite3_strlike(pattern, sql, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* SQLite runs CHECK constraints and FTS4's `uncompress=` despite DIRECTONLY, and generated columns
 * and indexes too if it read the schema before we were loaded. It does not say who calls. But a
 * definition runs only while its database is in a transaction, and then reading it takes no lock.
 */
void refuse_stored_call(Connection *connection, const char *function) {
    sqlite3 *db = connection->db;
    const char *database = NULL;
    for (int i = 0; (database = sqlite3_db_name(db, i)); i++) {
        if (i != TEMP_DATABASE && sqlite3_txn_state(db, database) != SQLITE_TXN_NONE) {
            check_definitions(connection, database, function);
        }
    }
    char pattern[LONGEST_PATTERN];
    (void)snprintf(pattern, sizeof pattern, "SELECT rowid, rank FROM '%%' ORDER BY %s(\"%%",
                   function);
    if (is_in_inner_statement(db, pattern)) {
        task_fail(&connection->task, "unsafe use of %s(): a full-text index ranks by it", function);
    }
}

/* FTS4 and FTS5 write FROM 'main'.'nodes', with the quotes of strings. */
void refuse_stored_read(Connection *connection, const char *table) {
    char pattern[LONGEST_PATTERN];
    (void)snprintf(pattern, sizeof pattern, "%%'.'%s'%%", table);
    if (is_in_inner_statement(connection->db, pattern)) {
        task_fail(
            &connection->task,
            "unsafe use of %s: a full-text index has it as its content; index a copy of its rows",
            table);
    }
}
