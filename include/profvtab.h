/* profvtab: profilers' reports as SQLite tables. */
#ifndef PROFVTAB_H
#define PROFVTAB_H

#include <sqlite3.h>

#define PROFVTAB_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Registers the tables and functions on one connection, and returns SQLITE_OK or an error code.
 * With the static library, call sqlite3_profvtab_init(db, NULL, NULL), or give this function to
 * sqlite3_auto_extension. A message left in `*error` is the caller's to sqlite3_free. */
int sqlite3_profvtab_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
