#include "sqlite/statement.h"

/* One execution of a prepared statement. */
typedef struct {
    const sqlite3_stmt *handle;
    int number;
} Run;

struct Statement {
    Heap *heap;
    Snapshot *snapshot;
    ARRAY(Run) runs; /* all that were under way when it began; its own is one of them */
    size_t cursor_count;
    Statement *older;
};

static sqlite3_stmt *next_running(sqlite3 *db, sqlite3_stmt *after) {
    do {
        after = sqlite3_next_stmt(db, after);
    } while (after && !sqlite3_stmt_busy(after));
    return after;
}

static Run run_of(sqlite3_stmt *handle) {
    return (Run){handle, sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_RUN, 0)};
}

static bool began_during(const Statement *statement, Run run) {
    for (size_t i = 0; i < statement->runs.count; i++) {
        Run known = statement->runs.items[i];
        if (known.handle == run.handle && known.number == run.number) {
            return true;
        }
    }
    return false;
}

/* A cursor is taken to be the newest statement's, unless something has started since that began.
 * A new plan counts too, since a new handle can have the address of an old one. */
static bool can_join(Connection *connection, const Statement *statement) {
    if (!statement || !statement->snapshot || connection->has_new_plan) {
        return false;
    }
    for (sqlite3_stmt *handle = NULL; (handle = next_running(connection->db, handle));) {
        if (!began_during(statement, run_of(handle))) {
            return false;
        }
    }
    return true;
}

Snapshot *statement_join(Connection *connection, Statement **joined) {
    if (can_join(connection, connection->statements)) {
        *joined = connection->statements;
        (*joined)->cursor_count++;
        return (*joined)->snapshot;
    }
    Heap *heap = heap_child(connection->heap);
    Statement *statement = HEAP_NEW(heap, Statement);
    *statement = (Statement){.heap = heap, .cursor_count = 1, .older = connection->statements};
    *joined = connection->statements = statement;
    connection->has_new_plan = false;
    for (sqlite3_stmt *handle = NULL; (handle = next_running(connection->db, handle));) {
        array_append(heap, &statement->runs, run_of(handle));
    }
    statement->snapshot = snapshot_begin(&connection->catalog, heap);
    return statement->snapshot;
}

void statement_leave(Connection *connection, Statement *statement) {
    if (!statement || --statement->cursor_count) {
        return;
    }
    Statement **link = &connection->statements;
    while (*link != statement) {
        link = &(*link)->older;
    }
    *link = statement->older;
    heap_release(statement->heap);
    catalog_tidy(&connection->catalog);
}
