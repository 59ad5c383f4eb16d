/* The text of the running statement, which tells some things that SQLite does not. */
#ifndef PROFVTAB_SQLITE_RUNNING_SQL_H
#define PROFVTAB_SQLITE_RUNNING_SQL_H

#include "sqlite/connection.h"

/* Goes through the statements of which one is calling us. Start with NULL. */
sqlite3_stmt *next_running(sqlite3 *db, sqlite3_stmt *handle);

/* True if the calling statement only reads, and has given no row yet. */
bool can_start_again(sqlite3 *db);

/* A word, something in quotes, or one character. Empty at the end. Start with {sql, 0}. */
Text sql_next_token(Text previous);

bool sql_is_word(Text token, const char *word);

/* A bare word that is no keyword. */
bool sql_is_name(Text token);

#endif
