/* Adding the tables and functions to a connection. Each returns an SQLite result code. */
#ifndef PROFVTAB_SQLITE_REGISTER_H
#define PROFVTAB_SQLITE_REGISTER_H

#include "sqlite/connection.h"

int register_tables(Connection *connection);
int register_aggregates(Connection *connection);
int register_functions(Connection *connection);

#endif
