/* What a scan gives. */
#ifndef PROFVTAB_CATALOG_ITEM_H
#define PROFVTAB_CATALOG_ITEM_H

#include "catalog/scope.h"

typedef struct {
    uint32_t slot; /* or the group, where profiles are merged */
    uint32_t part; /* which of the file's profiles, from 1; 0 for all of them */
} Pick;

/* A profile, or a fault. It is valid until the scan moves. */
typedef struct {
    Pick place;
    uint64_t number; /* unique in the statement, and the same however the item is reached */
    Text path;
    Text name;        /* the `profile` column; NO_TEXT for a fault of the whole file */
    const Tags *tags; /* NULL for a merged profile */
    Text tags_json;
    uint32_t file; /* in the snapshot; NO_ID for a merged profile */
    const ReadOptions *options;
    const Document *document;
    View *view; /* NULL for a fault */

    bool is_skipped; /* the fault is only that a search found something else than a profile */
    int64_t fault_position;
    const char *fault_message;
} ScanItem;

/* NULL for a profile that is merged from several formats. */
static inline const Format *item_format(const ScanItem *item) {
    return item->document->formats.items[item->place.part - 1];
}

#endif
