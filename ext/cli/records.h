/* Rows for programs: every column, and every digit. Both return the number of rows. */
#ifndef PROFVTAB_CLI_RECORDS_H
#define PROFVTAB_CLI_RECORDS_H

#include "cli/database.h"
#include "cli/destination.h"

size_t print_csv(Destination *destination, Prepared *query);
size_t print_json(Destination *destination, Prepared *query);

#endif
