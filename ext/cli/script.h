/* The SQL for a command line: a file of sql/, with values in place of its parameters. The command
 * runs the very text that --show-sql prints. */
#ifndef PROFVTAB_CLI_SCRIPT_H
#define PROFVTAB_CLI_SCRIPT_H

#include "cli/arguments.h"

/* These three run in this order. Only `sql` opens its sources. */
const char *script_of_settings(Heap *heap, const Arguments *arguments);
const char *script_of_opening(Heap *heap, const Arguments *arguments);
const char *script_of_verb(Heap *heap, const Arguments *arguments);

/* The query that says what `gate` or `diff` compares. */
const char *script_of_compared(Heap *heap, const Arguments *arguments);

/* All that sqlite3 needs to give the same rows. */
void script_add_for_shell(Buffer *script, const Arguments *arguments);

#endif
