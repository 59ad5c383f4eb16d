/* Finding `(a, b) IN (SELECT ...)` in the text of the running statement.
 *
 * SQLite offers each part of such a row value as a plain equality, just like a join's. It then
 * checks the rows with `=`, without the subquery's collation and affinity. So a look-up on a text
 * column loses or repeats rows if there is a COLLATE, or if it gets a number. Only the statement's
 * text tells it from a join, and that cannot be had until the statement runs. */
#ifndef PROFVTAB_SQLITE_ROW_VALUES_H
#define PROFVTAB_SQLITE_ROW_VALUES_H

#include "sqlite/connection.h"

typedef enum {
    ROW_VALUE_IN_NONE,
    ROW_VALUE_IN_PLAIN,
    ROW_VALUE_IN_COLLATED, /* there is a COLLATE in the row value or its subquery */
} RowValueIn;

RowValueIn find_row_value_in(Connection *connection);

/* Always fails. Where the statement can start again unnoticed, it first sets must_plan_again, and
 * xFilter is to return SQLITE_SCHEMA. */
_Noreturn void give_up_look_up(Connection *connection, const char *column);

#endif
