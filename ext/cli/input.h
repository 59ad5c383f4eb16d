/* What the command reads by itself: standard input, and a file of SQL. */
#ifndef PROFVTAB_CLI_INPUT_H
#define PROFVTAB_CLI_INPUT_H

#include "cli/database.h"

#define STANDARD_INPUT_PATH "/dev/stdin"

/* Makes standard input a file, and returns the source that stands for it. */
const char *standard_input_as_source(Database *database);

/* `path` may be "-". */
const char *read_statements(Heap *heap, const char *path);

#endif
