/* What in a function's name lasts from one version to the next. */
#ifndef PROFVTAB_ANALYSIS_MATCH_NAMES_H
#define PROFVTAB_ANALYSIS_MATCH_NAMES_H

#include "analysis/match/match.h"

typedef enum {
    NAME_OWN,
    NAME_CUSTOMARY, /* a program may well have several: __init__, go */
    NAME_GENERIC,   /* says nothing: ???, loop, a location */
} NameKind;

typedef enum {
    SUFFIX_NONE,
    SUFFIX_COMPILER,      /* ::h0123456789abcdef, .isra.0 */
    SUFFIX_COUNTER,       /* run-improve47 */
    SUFFIX_CHOSEN_NUMBER, /* perhaps a counter, but such as people write: step2, read16 */
} Suffix;

typedef struct {
    uint64_t whole; /* a hash of the name, without any directory or location in it */
    uint64_t stem;  /* the same without the suffix. Partners have one stem */
    Text path;      /* the function's file, or else the one in its name */
    NameKind kind;
    Suffix suffix;
} Name;

Name match_read_name(const Identity *function);

#endif
