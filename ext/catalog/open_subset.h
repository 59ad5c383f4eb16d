/* The source open:["a", "b#2"], which is some of the open profiles, each with its own options. */
#ifndef PROFVTAB_CATALOG_OPEN_SUBSET_H
#define PROFVTAB_CATALOG_OPEN_SUBSET_H

#include "catalog/open_set.h"

static inline bool is_open_subset(Text source) {
    return text_starts_with(source, OPEN_SET_NAME "[");
}

/* The list is in the task's scratch heap, and borrows from the open set. */
Sources open_subset_sources(Task *task, const OpenSet *set, Text source);

#endif
