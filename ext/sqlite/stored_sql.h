/* Keeping SQL that is stored in a database from reading files and changing settings, where
 * DIRECTONLY does not. */
#ifndef PROFVTAB_SQLITE_STORED_SQL_H
#define PROFVTAB_SQLITE_STORED_SQL_H

#include "sqlite/connection.h"

/* Fails if this call of the function may come from a table's definition or from a full-text index.
 */
void refuse_stored_call(Connection *connection, const char *function);

/* Fails if a full-text index is reading the table of this name as its content. */
void refuse_stored_read(Connection *connection, const char *table);

#endif
