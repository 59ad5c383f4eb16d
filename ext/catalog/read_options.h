/* The `options` argument of the tables. */
#ifndef PROFVTAB_CATALOG_READ_OPTIONS_H
#define PROFVTAB_CATALOG_READ_OPTIONS_H

#include "analysis/reshape/shape.h"
#include "read/registry.h"
#include "symbols/search.h"

typedef enum {
    NAMES_SHORT,
    NAMES_FULL,
    NAMES_DISTINCT,
} Naming;

typedef struct ReadOptions ReadOptions;

struct ReadOptions {
    Text text;            /* all of them, in a standard order; empty if there are none */
    Text metric;          /* NO_TEXT for the profile's default */
    const Format *format; /* NULL to detect it */
    bool skips_errors;
    bool is_strict;
    bool allows_partial;   /* a profile that has lost costs is shown, with a warning */
    SymbolOptions symbols; /* as given: see snapshot_symbol_options */
    Naming naming;
    bool orders_by_mtime;
    Text per; /* keys of tags, with commas between them; empty for none */
    Shape shape;

    /* Where profiles are merged, those for reading each run. `shape`, but for its slice, is then
     * for the result. */
    const ReadOptions *of_runs;
    bool takes_mean;
    bool asks_for_sum; /* in so many words, and not by `per` alone */
};

/* `overrides` wins over `base`, key by key. Either may be NO_TEXT. */
const ReadOptions *read_options_parse(Heap *heap, Text base, Text overrides);

/* What follows the warning's message if these options make it an error, else NULL. */
const char *read_options_refusal(const ReadOptions *options, const Warning *warning);

/* False if either merges, and they would not give the same result. */
bool read_options_merge_alike(const ReadOptions *a, const ReadOptions *b);

/* Takes a table's own keys out of `options`, as options_parse does, and returns the rest. */
Text read_options_split(Heap *heap, Text options, const char *const *own_keys, size_t own_count,
                        Text *own_values);

#endif
