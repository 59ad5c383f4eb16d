/* The entry point. */
#include "sqlite/register.h"

#include "profvtab.h"

SQLITE_EXTENSION_INIT1

enum {
    OLDEST_SQLITE = 3040000
};

static bool can_prepare(sqlite3 *db, const char *sql) {
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    sqlite3_finalize(statement);
    return result == SQLITE_OK;
}

/* Loading again must keep the open set, and cannot replace functions while a statement runs. */
static bool is_loaded(sqlite3 *db) {
    if (can_prepare(db, "SELECT prof_version()")) {
        return true;
    }
    /* This clears the error, which sqlite3_open would report after an automatic extension. */
    can_prepare(db, "SELECT 1");
    return false;
}

__attribute__((visibility("default"))) int sqlite3_profvtab_init(sqlite3 *db, char **error,
                                                                 const sqlite3_api_routines *api) {
#ifndef SQLITE_CORE
    /* A program has called this as if it were the static library. Without `api` we cannot reach
     * SQLite, even for a message. */
    if (!api) {
        return SQLITE_MISUSE;
    }
#endif
    SQLITE_EXTENSION_INIT2(api);
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        if (error) {
            *error = sqlite3_mprintf("profvtab: SQLite %s is too old; use 3.40 or later",
                                     sqlite3_libversion());
        }
        return SQLITE_ERROR;
    }
    if (is_loaded(db)) {
        return SQLITE_OK;
    }
    Connection *connection = connection_new(db);
    if (!connection) {
        return SQLITE_NOMEM;
    }
    int result = register_tables(connection);
    if (result == SQLITE_OK) {
        result = register_aggregates(connection);
    }
    if (result == SQLITE_OK) {
        result = register_functions(connection);
    }
    connection_release(connection);
    return result;
}
