#include "catalog/cache.h"

enum {
    FIRST_BUCKET_COUNT = 64
};

static CacheEntry **bucket_of(const Cache *cache, uint64_t hash) {
    return &cache->buckets[hash & (cache->bucket_count - 1)];
}

static CacheEntry *first_with_path(CacheEntry *entry, uint64_t hash, const char *path) {
    while (entry && (entry->hash != hash || strcmp(entry->path, path) != 0)) {
        entry = entry->next_in_bucket;
    }
    return entry;
}

CacheEntry *cache_first(const Cache *cache, const char *path) {
    if (cache->count == 0) {
        return NULL;
    }
    uint64_t hash = hash_string(path);
    return first_with_path(*bucket_of(cache, hash), hash, path);
}

CacheEntry *cache_next(const CacheEntry *entry) {
    return first_with_path(entry->next_in_bucket, entry->hash, entry->path);
}

static void append_to_bucket(Cache *cache, CacheEntry *entry) {
    CacheEntry **link = bucket_of(cache, entry->hash);
    while (*link) {
        link = &(*link)->next_in_bucket;
    }
    entry->next_in_bucket = NULL;
    *link = entry;
}

static void grow_buckets(Cache *cache) {
    CacheEntry **old = cache->buckets;
    size_t old_count = cache->bucket_count;
    size_t count = old_count ? 2 * old_count : FIRST_BUCKET_COUNT;
    cache->buckets = heap_zeroed(cache->heap, count, sizeof(void *));
    cache->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (CacheEntry *entry = old[i], *next = NULL; entry; entry = next) {
            next = entry->next_in_bucket;
            append_to_bucket(cache, entry);
        }
    }
    heap_free(cache->heap, old);
}

static void release_document(void *entry) {
    const Document *document = ((CacheEntry *)entry)->document;
    heap_release(document ? document->heap : NULL);
}

void cache_measure(Cache *cache, CacheEntry *entry) {
    cache->size -= entry->size;
    entry->size = sizeof *entry + heap_size(entry->document->heap);
    cache->size += entry->size;
}

CacheEntry *cache_add(Cache *cache, const char *path, const Format *forced, Document **document) {
    if (cache->count == cache->bucket_count) {
        grow_buckets(cache);
    }
    View **views = heap_zeroed((*document)->heap, (*document)->profiles.count, sizeof(void *));
    size_t path_size = strlen(path) + 1;
    CacheEntry *entry = heap_resource(cache->heap, sizeof *entry + path_size, release_document);
    entry->document = *document;
    *document = NULL;

    memcpy(entry->path, path, path_size);
    entry->views = views;
    entry->serial = ++cache->last_serial;
    entry->forced = forced;
    entry->holders = 1;
    entry->hash = hash_string(path);
    entry->next_in_bucket = *bucket_of(cache, entry->hash);
    *bucket_of(cache, entry->hash) = entry;
    cache->count++;
    cache_measure(cache, entry);
    return entry;
}

void cache_hold(Cache *cache, CacheEntry *entry) {
    if (entry->holders++ || entry->is_kept) {
        return;
    }
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
}

static void free_entry(Cache *cache, CacheEntry *entry) {
    cache->size -= entry->size;
    heap_free(cache->heap, entry);
}

void cache_release(Cache *cache, CacheEntry *entry) {
    if (!entry || --entry->holders) {
        return;
    }
    if (entry->is_forgotten) {
        free_entry(cache, entry);
        return;
    }
    cache_measure(cache, entry);
    if (!entry->is_kept) {
        entry->older = cache->newest;
        entry->newer = NULL;
        *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
        cache->newest = entry;
    }
}

void cache_forget(Cache *cache, CacheEntry *entry) {
    CacheEntry **link = bucket_of(cache, entry->hash);
    while (*link != entry) {
        link = &(*link)->next_in_bucket;
    }
    *link = entry->next_in_bucket;
    cache->count--;
    cache_hold(cache, entry);
    entry->is_forgotten = true;
    cache_release(cache, entry);
}

Document *cache_take_out(Cache *cache, CacheEntry *entry) {
    if (!entry->is_forgotten) {
        cache_forget(cache, entry);
    }
    if (--entry->holders) {
        return NULL;
    }
    Document *document = entry->document;
    entry->document = NULL;
    free_entry(cache, entry);
    return document;
}

void cache_forget_path(Cache *cache, const char *path) {
    for (CacheEntry *entry = NULL; (entry = cache_first(cache, path));) {
        cache_forget(cache, entry);
    }
}

void cache_forget_all(Cache *cache) {
    for (size_t i = 0; i < cache->bucket_count; i++) {
        while (cache->buckets[i]) {
            cache_forget(cache, cache->buckets[i]);
        }
    }
}

void cache_shrink_to(Cache *cache, size_t size) {
    while (cache->size > size && cache->oldest) {
        cache_forget(cache, cache->oldest);
    }
}
