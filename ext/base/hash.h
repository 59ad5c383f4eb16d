/* Hashing, and the hash tables. Zeroed tables are empty. */
#ifndef PROFVTAB_BASE_HASH_H
#define PROFVTAB_BASE_HASH_H

#include <string.h>

#include "base/array.h"
#include "base/text.h"

/* What a look-up gives when it finds nothing. */
#define NO_ID UINT32_MAX

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t hash_text(Text text) {
    return hash_bytes(text.ptr, text.len);
}

/* The part that counts in hash_loosely: no trailing spaces, and nothing from a NUL on. */
Text loose_stem(Text text);

/* The same for all texts that are equal under one of SQLite's BINARY, NOCASE and RTRIM. */
uint64_t hash_loosely(Text text);

static inline uint64_t hash_string(const char *string) {
    return hash_bytes(string, strlen(string));
}

/* Mixes `value` into `hash`. Start from any constant. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const int half = 32;
    hash = (hash ^ value) * golden_ratio;
    hash = (hash ^ (hash >> half)) * golden_ratio;
    return hash ^ (hash >> half);
}

static inline uint64_t id_pair(uint32_t first, uint32_t second) {
    const int id_bits = 32;
    return (uint64_t)first << id_bits | second;
}

typedef struct {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in a free slot */
} HashSlot;

/* Finds items in an array that the caller keeps, and compares:
 *
 *     HashProbe probe = hash_probe(&index, hash);
 *     for (uint32_t id; hash_next(&probe, &id);) {
 *         if (same(items[id], wanted)) ...
 */
typedef struct {
    HashSlot *slots;
    size_t mask;
    size_t count;
} HashIndex;

typedef struct {
    const HashIndex *index;
    uint32_t hash;
    size_t at;
} HashProbe;

static inline HashProbe hash_probe(const HashIndex *index, uint64_t hash) {
    return (HashProbe){index, (uint32_t)hash, (uint32_t)hash};
}

static inline bool hash_next(HashProbe *probe, uint32_t *id) {
    if (!probe->index->slots) {
        return false;
    }
    for (;;) {
        HashSlot slot = probe->index->slots[probe->at++ & probe->index->mask];
        if (slot.id_plus_one == 0) {
            return false;
        }
        if (slot.hash == probe->hash) {
            *id = slot.id_plus_one - 1;
            return true;
        }
    }
}

/* Starts to load what a probe for this hash will read first. */
static inline __attribute__((always_inline)) void hash_prefetch(const HashIndex *index,
                                                                uint64_t hash) {
    if (index->slots) {
        __builtin_prefetch(&index->slots[(uint32_t)hash & index->mask]);
    }
}

/* Makes room for `count` ids in all, so that inserting them cannot fail. */
void hash_reserve(Heap *heap, HashIndex *index, size_t count);
void hash_insert(Heap *heap, HashIndex *index, uint64_t hash, uint32_t id);
/* Empties the index and keeps its room. */
void hash_clear(HashIndex *index);
void hash_free(Heap *heap, HashIndex *index);

/* From any 64-bit key to an id. Entries stay in the order of their first put. */
typedef struct {
    uint64_t key;
    uint32_t id;
} IdMapEntry;

typedef struct {
    HashIndex index;
    ARRAY(IdMapEntry) entries;
} IdMap;

uint32_t id_map_get(const IdMap *map, uint64_t key);
/* The key's id, to read or set; NO_ID for a new key. It moves when the next key is added. */
uint32_t *id_map_at(Heap *heap, IdMap *map, uint64_t key);
void id_map_free(Heap *heap, IdMap *map);

#endif
