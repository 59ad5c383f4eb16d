/* What reading some bytes comes to, in a form that can be compared with the whole file's. */
#ifndef PROFVTAB_TESTS_DAMAGE_OUTCOME_H
#define PROFVTAB_TESTS_DAMAGE_OUTCOME_H

#include "read/format.h"

typedef struct {
    const Format *format; /* of the first profile, or NULL */
    bool is_weak;
    bool is_silent; /* a result, with no warning */
    size_t sample_count;
    /* The hash of each thing that the tables would say: a function, one of its costs, a sample.
     * A NULL says nothing. Only a silent outcome has facts, and the id counts the repeats. */
    IdMap facts;
} Outcome;

/* `format` is NULL to detect it. Aborts if a result breaks an invariant of the model. */
Outcome outcome_of(Heap *heap, Text bytes, const Format *format);

/* Whether `outcome` says anything that `other` does not. */
bool says_more(const Outcome *outcome, const Outcome *other);

#endif
