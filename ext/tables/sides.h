/* Reading the two sides of a comparison, once in a statement. */
#ifndef PROFVTAB_TABLES_SIDES_H
#define PROFVTAB_TABLES_SIDES_H

#include "analysis/compare/stacks.h"
#include "tables/table.h"

typedef struct {
    ScanItem item; /* first, so that the item leads back to this */
    View view;
    const Comparison *comparison;
    Text unit;
    const bool *is_cause; /* for prof_diff, which fills it in when it is first asked for */

    /* For prof_diff_stacks, which fills in the names. */
    const ComparedStacks *stacks;
    bool has_full_names;
    const Text *names;
} Sides;

/* For Table.compare. */
const ScanItem *read_sides(BoundSource before, BoundSource after);

/* The same, but it fails unless every file is a run with costs that is on one side only. */
const ScanItem *read_sides_for_verdict(BoundSource before, BoundSource after);

/* As read_sides, with Sides.stacks. */
const ScanItem *read_sides_with_stacks(BoundSource before, BoundSource after);

static inline Sides *sides_of(const Rows *rows) {
    return (Sides *)rows->item;
}

#endif
