/* Another extension with a module called `lines`, which says so when it is used. */
#include <sqlite3ext.h>
#include <stddef.h>

SQLITE_EXTENSION_INIT1

static int refuse(sqlite3 *db, void *data, int argc, const char *const *argv, sqlite3_vtab **table,
                  char **error) {
    (void)db, (void)data, (void)argc, (void)argv, (void)table;
    *error = sqlite3_mprintf("the other lines");
    return SQLITE_ERROR;
}

static const sqlite3_module MODULE = {.xConnect = refuse};

int sqlite3_extension_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    (void)error;
    SQLITE_EXTENSION_INIT2(api)
    return sqlite3_create_module(db, "lines", &MODULE, NULL);
}
