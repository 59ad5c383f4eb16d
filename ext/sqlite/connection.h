/* The extension's state on one database connection, and the way in from SQLite's callbacks. */
#ifndef PROFVTAB_SQLITE_CONNECTION_H
#define PROFVTAB_SQLITE_CONNECTION_H

#include <sqlite3ext.h>

#include "base/notice_wording.h"
#include "catalog/catalog.h"
#include "catalog/notices.h"

SQLITE_EXTENSION_INIT3

typedef struct Statement Statement;

typedef struct {
    sqlite3 *db;
    Task task;
    Heap *heap;
    Catalog catalog;
    int reference_count;   /* one for each module and function */
    Statement *statements; /* those with open cursors, newest first */
    /* Cleared when a cursor opens, since a later handle can have the same address. */
    const sqlite3_stmt *last_prepared;
    uint64_t last_statement_number;
    bool must_plan_again; /* until a cursor opens: see row_values.h */
    int64_t last_poll_ms;
    const NoticeWording *wording; /* or NULL */
} Connection;

/* NULL if there is no memory. The caller has the one reference. */
Connection *connection_new(sqlite3 *db);
void connection_release(Connection *connection);

/* Runs `work` as the connection's task. On failure, *message is from sqlite3_malloc, or NULL. */
int connection_run(Connection *connection, void (*work)(void *), void *argument, char **message);

/* The same for a function's callback: a failure becomes the function's result. */
void connection_run_function(Connection *connection, sqlite3_context *context, void (*work)(void *),
                             void *argument);

/* Tells SQLite's log of a statement's notices, if it has any, and a person at a terminal. */
void connection_report(Connection *connection, const Notices *notices);

/* What a module or function is registered with. It holds a reference to the connection. */
typedef struct {
    Connection *connection;
    const void *definition;
} Registration;

Registration *registration_new(Connection *connection, const void *definition); /* or NULL */
void registration_free(void *registration);

/* The value as UTF-8, or its bytes if it is a BLOB. NO_TEXT for NULL. */
Text value_text(Task *task, sqlite3_value *value);

/* For a value that is not NULL. */
SourceArgument value_source(Task *task, sqlite3_value *value);

#endif
