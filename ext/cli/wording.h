/* What the command says about its flags: the help, and the library's advice in their terms. */
#ifndef PROFVTAB_CLI_WORDING_H
#define PROFVTAB_CLI_WORDING_H

#include "base/buffer.h"
#include "cli/flags.h"

void add_overview(Buffer *text);
void add_help(Buffer *text, Verb verb);

/* Adds one of the library's messages, with "--on-error=skip" where it has "on_error=skip". */
void add_in_terms_of_flags(Buffer *text, Text message);

/* The same for a callback, which may not fail: from malloc, or NULL. */
char *copy_in_terms_of_flags(const char *message);

#endif
