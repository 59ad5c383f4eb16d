/* profvtab: profilers' reports as SQLite tables. */
#ifndef PROFVTAB_H
#define PROFVTAB_H

#include <sqlite3.h>

#define PROFVTAB_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Registers the tables and functions on one connection. */
int sqlite3_profvtab_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
