/* From a slot to its document: out of the cache, from a worker, or by reading it now. */
#ifndef PROFVTAB_CATALOG_LOADER_H
#define PROFVTAB_CATALOG_LOADER_H

#include "catalog/read_ahead.h"
#include "catalog/scope.h"

typedef struct {
    Heap *heap;
    Snapshot *snapshot;
    /* The last document, held even when a scan ends: in a join the next scan wants it again. */
    CacheEntry *entry;
    const Slot *entry_slot;
    Document *unclaimed; /* read, and not yet in the cache */

    bool keeps_little; /* each document is wanted once, so only the first few stay in the cache */
    bool has_read_entry;

    ReadAhead *ahead;
    uint32_t next_to_queue;
    uint32_t reads_in_order;
} Loader;

/* Holds the slot's document in loader->entry and returns NULL, or returns why there can be none.
 * `is_in_order` says that the slots after it will be wanted next. */
const char *loader_load(Loader *loader, Scope *scope, uint32_t slot, Text blob, bool is_in_order);

/* No option may skip this: the statement has already used the other version. */
_Noreturn void fail_as_changed(Task *task, const Source *source);

void loader_stop_reading_ahead(Loader *loader);

/* Lets go of its documents. Its heap's release stops the reading ahead. */
void loader_release(Loader *loader);

#endif
