/* Which statement a cursor belongs to. SQLite does not say, yet all cursors of a statement must
 * share a snapshot, and statements that run side by side must not. So each plan carries the number
 * of the statement that it was made for. */
#ifndef PROFVTAB_SQLITE_STATEMENT_H
#define PROFVTAB_SQLITE_STATEMENT_H

#include "catalog/snapshot.h"
#include "sqlite/connection.h"

/* One run of a prepared statement. It ends with its last cursor. */
struct Statement {
    uint64_t number;
    Snapshot *snapshot;
    size_t cursor_count;
    /* Of those cursors, the ones that may be another statement's: see cursor_close. */
    size_t heir_count;
    Heap *heap;
    Statement *older;
};

/* For xBestIndex: the number of the statement that is being prepared. Never 0. */
uint64_t statement_being_prepared(Connection *connection);

/* Sets *joined, which must then be passed to statement_leave even if this fails. */
void statement_join(Connection *connection, uint64_t number, Statement **joined);

void statement_leave(Connection *connection, Statement *statement); /* takes NULL */

#endif
