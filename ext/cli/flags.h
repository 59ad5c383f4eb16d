/* The verbs and the flags: what there is, for the parser, the help and the messages. */
#ifndef PROFVTAB_CLI_FLAGS_H
#define PROFVTAB_CLI_FLAGS_H

#include "base/text.h"

typedef enum {
    VERB_TOP,
    VERB_DIFF,
    VERB_TREND,
    VERB_GATE,
    VERB_FLAME,
    VERB_SQL,
    VERB_COUNT,
} Verb;

typedef struct {
    const char *name;
    const char *operands;
    const char *summary;
    const char *details;
} VerbManual;

extern const VerbManual VERBS[VERB_COUNT];

typedef enum {
    FLAG_OF_COMMAND,
    FLAG_THRESHOLD, /* an option of prof_gate */
    FLAG_READING,   /* an option of every table */
    FLAG_SETTING,   /* a key of prof_config */
} FlagKind;

typedef struct {
    FlagKind kind;
    unsigned verbs;    /* a bit for each that takes it */
    const char *key;   /* with underscores, as in SQL */
    const char *value; /* as the help names it; NULL for a switch, which is 0 or 1 */
    const char *meaning;
    char letter; /* of its short form, if it has one */
} Flag;

extern const Flag FLAGS[];
extern const size_t FLAG_COUNT;

/* A key may have hyphens for underscores. Both give NULL if there is no such flag. */
const Flag *flag_named(Text key);
const Flag *flag_of_letter(char letter);

bool flag_suits(const Flag *flag, Verb verb);

#endif
