/* The cursor methods, which all tables share. */
#ifndef PROFVTAB_SQLITE_CURSOR_H
#define PROFVTAB_SQLITE_CURSOR_H

#include "sqlite/plan.h"

enum {
    LONGEST_NAME = 32
};

typedef struct Cursor Cursor;

typedef struct {
    sqlite3_vtab base;
    Connection *connection;
    const Table *table;
    char name[LONGEST_NAME]; /* with the prefix, if it was reached by that name */
    Planned last_planned;
    Cursor *just_opened; /* until any of this table's cursors is filtered or closed */
} VirtualTable;

int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened);
int cursor_close(sqlite3_vtab_cursor *base);
int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int value_count,
                  sqlite3_value **values);
int cursor_next(sqlite3_vtab_cursor *base);
int cursor_eof(sqlite3_vtab_cursor *base);
int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);
int cursor_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *row_id);

#endif
