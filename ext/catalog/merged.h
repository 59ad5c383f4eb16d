/* The runs of a group as one document, which its scope keeps while there is room. */
#ifndef PROFVTAB_CATALOG_MERGED_H
#define PROFVTAB_CATALOG_MERGED_H

#include "catalog/groups.h"
#include "catalog/item.h"

typedef struct MergeWork MergeWork;

typedef struct {
    Document document; /* with one profile, or none if the group has none */
    Text tags;         /* those that all the runs share, as a JSON object */
    View *views;
    uint32_t holders;
    MergeWork *work; /* NULL once it is finished */
} Merged;

/* The place for a group's. `variant` tells apart ways of reading the same files. */
Merged *merged_of(Scope *scope, size_t group, uint64_t variant);

static inline bool merged_is_ready(const Merged *merged) {
    return merged->document.heap && !merged->work;
}

/* This may free the scope's others that have no holders. */
void merged_begin(Merged *merged, Scope *scope, uint64_t variant);
void merged_add_run(Merged *merged, const ScanItem *run);
void merged_finish(Merged *merged, bool takes_mean);

#endif
