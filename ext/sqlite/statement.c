#include "sqlite/statement.h"

/* A handle gets its SQL last of all. The oldest one without is the statement itself; any others
 * are its triggers. An open BLOB has none either, but is busy. */
static const sqlite3_stmt *unfinished_handle(sqlite3 *db) {
    const sqlite3_stmt *oldest = NULL;
    for (sqlite3_stmt *handle = NULL; (handle = sqlite3_next_stmt(db, handle));) {
        if (!sqlite3_sql(handle) && !sqlite3_stmt_busy(handle)) {
            oldest = handle;
        }
    }
    return oldest;
}

uint64_t statement_being_prepared(Connection *connection) {
    const sqlite3_stmt *handle = unfinished_handle(connection->db);
    if (!handle || handle != connection->last_prepared) {
        connection->last_prepared = handle;
        connection->last_statement_number++;
    }
    return connection->last_statement_number;
}

static Statement *find_running(const Connection *connection, uint64_t number) {
    for (Statement *statement = connection->statements; statement; statement = statement->older) {
        if (statement->number == number && statement->snapshot &&
            statement->cursor_count > statement->heir_count) {
            return statement;
        }
    }
    return NULL;
}

void statement_join(Connection *connection, uint64_t number, Statement **joined) {
    Statement *statement = find_running(connection, number);
    if (statement) {
        statement->cursor_count++;
        *joined = statement;
        return;
    }
    Heap *heap = heap_child(connection->heap);
    statement = HEAP_NEW(heap, Statement);
    *statement = (Statement){
        .number = number, .cursor_count = 1, .heap = heap, .older = connection->statements};
    *joined = connection->statements = statement;
    statement->snapshot = snapshot_begin(&connection->catalog, heap);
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
    if (statement->snapshot) {
        connection_report(connection, &statement->snapshot->notices);
    }
    heap_release(statement->heap);
    catalog_tidy(&connection->catalog);
}
