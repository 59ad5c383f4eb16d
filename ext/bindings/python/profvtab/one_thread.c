/* An automatic extension that loads profvtab only into the connections of a thread that asks.
 * It is in C because every thread that opens a connection runs it, and must not wait for Python. */
#include <sqlite3.h>

#define EXPORTED __attribute__((visibility("default")))

typedef int (*EntryPoint)(sqlite3 *db, char **error, const sqlite3_api_routines *api);

static _Thread_local EntryPoint wanted;

EXPORTED EntryPoint profvtab_wanted_in_thread(void) {
    return wanted;
}

EXPORTED void profvtab_want_in_thread(EntryPoint entry_point) {
    wanted = entry_point;
}

EXPORTED int profvtab_on_open(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    /* A SQLite that is built with SQLITE_OMIT_LOAD_EXTENSION has no routines to give. */
    return wanted && api ? wanted(db, error, api) : SQLITE_OK;
}
