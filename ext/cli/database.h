/* SQLite, with its errors as failures of the task and its handles in a heap. */
#ifndef PROFVTAB_CLI_DATABASE_H
#define PROFVTAB_CLI_DATABASE_H

#include "base/buffer.h"
#include "base/notice_wording.h"
#include "cli/parameters.h"
#include "profvtab.h"

typedef struct {
    Heap *heap;
    sqlite3 *handle;
} Database;

typedef struct {
    Database *database;
    sqlite3_stmt *handle; /* NULL if the SQL had only spaces and comments */
} Prepared;

/* An empty one in memory, with profvtab's tables. */
Database *database_open(Heap *heap);

void database_run(Database *database, const char *sql);

/* `wording` must outlast the database. */
void database_reword_notices(Database *database, NoticeWording *wording);

/* Prepares the first statement, and moves `*sql` past it. */
Prepared *query_take(Database *database, const char **sql);
Prepared *query_new(Database *database, const char *sql);
void query_free(Prepared *query);

/* Any other parameter of the query stays NULL. */
void query_bind(Prepared *query, const SqlParameters *parameters);

/* False after the last row. */
bool query_step(Prepared *query);

/* NO_TEXT for NULL, and hexadecimal digits for a BLOB. It lasts until the next step or change of
 * `room`. */
Text query_text(Prepared *query, int column, Buffer *room);

/* What a query of one parameter and one row gives for this value, as lasting text. */
Text query_call_with_text(Prepared *query, Text value);
Text query_call_with_real(Prepared *query, double value);

#endif
