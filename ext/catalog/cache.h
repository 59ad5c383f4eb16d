/* A connection's parsed documents. Those that nothing holds are dropped, the least lately used
 * first, when the cache is over its size. */
#ifndef PROFVTAB_CATALOG_CACHE_H
#define PROFVTAB_CATALOG_CACHE_H

#include "catalog/view.h"
#include "read/document.h"

typedef struct CacheEntry CacheEntry;

struct CacheEntry {
    Document *document;
    View **views;         /* a list for each of the document's profiles */
    uint64_t serial;      /* never used twice, so it can be remembered past the entry's life */
    const Format *forced; /* the format option that it was read with */
    bool is_kept;         /* it came from a pipe and cannot be read again */

    /* The rest is the cache's own. */
    bool is_forgotten;
    uint32_t holders;
    size_t size;
    uint64_t hash;
    CacheEntry *next_in_bucket;
    CacheEntry *older;
    CacheEntry *newer;
    char path[];
};

typedef struct {
    Heap *heap;
    CacheEntry **buckets;
    size_t bucket_count;
    size_t count;
    CacheEntry *oldest; /* of those that may be dropped */
    CacheEntry *newest;
    size_t size; /* of all entries, in bytes */
    uint64_t last_serial;
} Cache;

/* The entries for one path, newest first. NULL after the last. */
CacheEntry *cache_first(const Cache *cache, const char *path);
CacheEntry *cache_next(const CacheEntry *entry);

/* Takes over *document and clears it, unless it fails. The new entry is held. */
CacheEntry *cache_add(Cache *cache, const char *path, const Format *forced, Document **document);

/* Counts the entry anew: a document grows as it gets views, costs and indexes. */
void cache_measure(Cache *cache, CacheEntry *entry);

void cache_hold(Cache *cache, CacheEntry *entry);
void cache_release(Cache *cache, CacheEntry *entry); /* takes NULL */

/* No look-up finds the entry again; it is freed once nothing holds it. */
void cache_forget(Cache *cache, CacheEntry *entry);
void cache_forget_path(Cache *cache, const char *path);
void cache_forget_all(Cache *cache);

/* Forgets and releases a held entry. If nothing else held it, the caller gets its document. */
Document *cache_take_out(Cache *cache, CacheEntry *entry);

void cache_shrink_to(Cache *cache, size_t size);

#endif
