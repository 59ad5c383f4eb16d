/* Knowing that a source is a bound parameter, as in nodes(:runs).
 *
 * SQLite hands such a value over again for each row of a join, and comparing a long one each time
 * would be quadratic. It marks the value as bound, but so it does a copy, whose buffer may hold
 * another parameter in the next row. Only the statement's text tells them apart. */
#ifndef PROFVTAB_SQLITE_BOUND_SOURCES_H
#define PROFVTAB_SQLITE_BOUND_SOURCES_H

#include "sqlite/connection.h"

/* True if the running statement calls the table, and has parameters for sources in every call. */
bool sources_are_parameters(sqlite3 *db, const char *table, int source_count);

#endif
