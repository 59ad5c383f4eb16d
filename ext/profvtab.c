/* The entry point. */
#include "sqlite/register.h"

#include "profvtab.h"

SQLITE_EXTENSION_INIT1

enum {
    OLDEST_SQLITE = 3040000
};

#ifndef SQLITE_CORE
/* Every connection calls SQLite through this one pointer. So it is written once, whichever thread
 * comes first, and a second copy of SQLite cannot have it. */
static bool adopt_routines(const sqlite3_api_routines *api) {
    const sqlite3_api_routines *adopted = __atomic_load_n(&sqlite3_api, __ATOMIC_SEQ_CST);
    if (!adopted && __atomic_compare_exchange_n(&sqlite3_api, &adopted, api, false,
                                                __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        return true;
    }
    return adopted == api;
}
#endif

static int try_to_prepare(sqlite3 *db, const char *sql) {
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    sqlite3_finalize(statement);
    return result;
}

static int register_all(sqlite3 *db) {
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

__attribute__((visibility("default"))) int sqlite3_profvtab_init(sqlite3 *db, char **error,
                                                                 const sqlite3_api_routines *api) {
#ifdef SQLITE_CORE
    (void)api;
#else
    /* A program has called this as if it were the static library. Without `api` we cannot reach
     * SQLite, even for a message. */
    if (!api) {
        return SQLITE_MISUSE;
    }
    if (!adopt_routines(api)) {
        if (error) {
            *error =
                api->mprintf("profvtab: another copy of SQLite in this process has loaded this "
                             "library; copy the library to another directory, and load that");
        }
        return SQLITE_ERROR;
    }
#endif
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        if (error) {
            *error = sqlite3_mprintf("profvtab: SQLite %s is too old; use 3.40 or later",
                                     sqlite3_libversion());
        }
        return SQLITE_ERROR;
    }
    /* Loading again must keep the open set, and cannot replace functions while a statement runs. */
    int result = try_to_prepare(db, "SELECT prof_version()");
    if (result == SQLITE_OK || result == SQLITE_NOMEM || result == SQLITE_INTERRUPT) {
        return result;
    }
    /* This clears the error, which sqlite3_open would report after an automatic extension. */
    (void)try_to_prepare(db, "SELECT 1");
    return register_all(db);
}
