/* What one statement sees: one version of each file, and one list of files for each source. */
#ifndef PROFVTAB_CATALOG_SNAPSHOT_H
#define PROFVTAB_CATALOG_SNAPSHOT_H

#include "catalog/catalog.h"
#include "catalog/notices.h"

/* A file that the statement has met. */
typedef struct {
    uint64_t serial;  /* of the cache entry last used; 0 before the first */
    uint64_t content; /* a hash of the digest; 0 if it could not be read */
    uint32_t reads;
    CacheEntry *pinned; /* held until the statement ends */
} FileVersion;

typedef struct Scope Scope;

typedef struct {
    Catalog *catalog;
    Heap *heap;
    uint64_t first_serial; /* cache entries from this one on were read during the statement */
    StringTable real_paths;
    ARRAY(FileVersion) versions; /* in the order of real_paths */
    size_t pinned_size;
    Arena paths; /* of the listings */
    StringTable listing_keys;
    ARRAY(Sources) listings; /* the files of each source, in the order of listing_keys */
    StringTable scope_keys;
    ARRAY(Scope *) scopes;      /* in the order of scope_keys */
    ARRAY(Scope *) kept_scopes; /* those that stay filled without holders */
    uint64_t profile_count;     /* for numbering them: see ScanItem.number */
    IdMap numbers_of_parts;     /* by a slot's number, where its file has many profiles */
    IdMap numbers_of_pairs;     /* by the ids of two scopes */
    Notices notices;
    SymbolStore *symbol_store;
} Snapshot;

/* The snapshot ends when its block is freed from `owner`, or `owner` is released. */
Snapshot *snapshot_begin(Catalog *catalog, Heap *owner);

/* With the default filled in, which is not the same for files and BLOBs. */
SymbolOptions snapshot_symbol_options(const Source *source);

/* The number by which the snapshot knows a file. */
uint32_t snapshot_file(Snapshot *snapshot, const Source *source);

/* The statement's version of the file, held; or NULL if it has to be read. */
CacheEntry *snapshot_find(Snapshot *snapshot, uint32_t file, const Source *source);

/* Takes over a document that was just read, as cache_add does. Returns NULL if it is not the
 * version that the statement saw before. */
CacheEntry *snapshot_add(Snapshot *snapshot, uint32_t file, const Source *source,
                         Document **document);

/* How many reshaped views that are not in use a profile of this held entry may keep. */
size_t snapshot_spare_views(Snapshot *snapshot, CacheEntry *entry, bool do_options_recur);

#endif
