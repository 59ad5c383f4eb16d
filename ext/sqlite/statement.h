/* Which statement a cursor belongs to. SQLite does not say, yet all cursors of a statement must
 * share a snapshot, and a statement that the host has left open must not hold later ones back. */
#ifndef PROFVTAB_SQLITE_STATEMENT_H
#define PROFVTAB_SQLITE_STATEMENT_H

#include "catalog/snapshot.h"
#include "sqlite/connection.h"

/* Sets *statement, which must then be passed to statement_leave even if this fails. */
Snapshot *statement_join(Connection *connection, Statement **statement);

void statement_leave(Connection *connection, Statement *statement); /* takes NULL */

#endif
