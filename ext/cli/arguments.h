/* The command line, taken apart and checked. The library checks the values of its own options. */
#ifndef PROFVTAB_CLI_ARGUMENTS_H
#define PROFVTAB_CLI_ARGUMENTS_H

#include "base/buffer.h"
#include "cli/flags.h"
#include "cli/parameters.h"

typedef enum {
    OUTPUT_TABLE,
    OUTPUT_CSV,
    OUTPUT_JSON,
    OUTPUT_MARKDOWN,
} OutputForm;

typedef struct {
    Verb verb;
    OutputForm form;
    const char **values;    /* for each of FLAGS; NULL if it is not given */
    const char *statements; /* of `sql`, unless they are in a file */
    ARRAY(const char *) sources;
    SqlParameters parameters; /* of `sql` */
} Arguments;

/* Any other name fails. */
Verb verb_named(Task *task, const char *name);

/* `words` start with the verb. With --help, only the verb and that flag are known. */
Arguments arguments_parse(Heap *heap, int count, char **words);

/* NULL if the flag is not given. */
const char *argument_value(const Arguments *arguments, const char *key);
bool argument_is(const Arguments *arguments, const char *key, const char *value);
bool argument_is_on(const Arguments *arguments, const char *key);

/* Adds the flags of this kind as the library's options. */
void arguments_add_options(Buffer *options, const Arguments *arguments, FlagKind kind);

/* Whether the two sources are before and after. */
bool arguments_compare(const Arguments *arguments);

bool is_standard_stream(const char *name);

#endif
