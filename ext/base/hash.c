#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOT_COUNT = 64,
    SLOTS_PER_ID = 2, /* linear probing slows down past half full */
    LOWERED_AT_ONCE = 256,
    ZEROED_AT_ONCE = 512, /* slots: a page */
};

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(size ? bytes : "", size);
}

Text loose_stem(Text text) {
    const char *nul = text_find_char(text, '\0');
    if (nul) {
        text = text_between(text.ptr, nul);
    }
    while (text.len && text.ptr[text.len - 1] == ' ') {
        text.len--;
    }
    return text;
}

uint64_t hash_loosely(Text text) {
    uint64_t hash = 0;
    char lowered[LOWERED_AT_ONCE];
    for (Text rest = loose_stem(text); rest.len;) {
        Text piece = text_take_head(&rest, sizeof lowered);
        for (size_t i = 0; i < piece.len; i++) {
            lowered[i] = lower_case(piece.ptr[i]);
        }
        hash = hash_mix(hash, hash_bytes(lowered, piece.len));
    }
    return hash;
}

static void place(HashIndex *index, HashSlot slot) {
    size_t at = slot.hash & index->mask;
    while (index->slots[at].id_plus_one) {
        at = (at + 1) & index->mask;
    }
    index->slots[at] = slot;
}

/* Zeroed by hand: a page from calloc that is read before it is written faults twice. */
static HashSlot *new_empty_slots(Heap *heap, size_t count) {
    HashSlot *slots = heap_resize(heap, NULL, count, sizeof *slots);
    size_t piece = count < ZEROED_AT_ONCE ? count : ZEROED_AT_ONCE;
    for (size_t at = 0; at < count; at += piece) {
        task_step(heap_task(heap));
        memset(slots + at, 0, piece * sizeof *slots);
    }
    return slots;
}

/* Places the used ones among FIRST_SLOT_COUNT slots, with no branch: it could not be predicted. */
static void place_used(Task *task, HashIndex *index, const HashSlot *slots) {
    HashSlot used[FIRST_SLOT_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < FIRST_SLOT_COUNT; i++) {
        used[count] = slots[i];
        count += slots[i].id_plus_one != 0;
    }
    for (size_t i = 0; i < count; i++) {
        task_step(task);
        place(index, used[i]);
    }
}

static void grow(Heap *heap, HashIndex *index, size_t count) {
    size_t old_count = index->slots ? index->mask + 1 : 0;
    size_t slot_count = FIRST_SLOT_COUNT;
    while (slot_count < count * SLOTS_PER_ID) {
        slot_count *= 2;
    }
    /* An interrupt leaves the index as it was. */
    Task *task = heap_task(heap);
    HashIndex grown = *index;
    grown.slots = new_empty_slots(heap, slot_count);
    grown.mask = slot_count - 1;
    for (size_t i = 0; i < old_count; i += FIRST_SLOT_COUNT) {
        place_used(task, &grown, index->slots + i);
    }
    heap_free(heap, index->slots);
    *index = grown;
}

void hash_reserve(Heap *heap, HashIndex *index, size_t count) {
    if (!index->slots || count * SLOTS_PER_ID > index->mask + 1) {
        grow(heap, index, count);
    }
}

void hash_insert(Heap *heap, HashIndex *index, uint64_t hash, uint32_t id) {
    hash_reserve(heap, index, index->count + 1);
    place(index, (HashSlot){(uint32_t)hash, id + 1});
    index->count++;
}

void hash_clear(HashIndex *index) {
    if (index->slots) {
        memset(index->slots, 0, (index->mask + 1) * sizeof *index->slots);
    }
    index->count = 0;
}

void hash_free(Heap *heap, HashIndex *index) {
    heap_free(heap, index->slots);
    *index = (HashIndex){0};
}

static IdMapEntry *find_entry(const IdMap *map, uint64_t key) {
    HashProbe probe = hash_probe(&map->index, hash_mix(0, key));
    for (uint32_t at; hash_next(&probe, &at);) {
        if (map->entries.items[at].key == key) {
            return &map->entries.items[at];
        }
    }
    return NULL;
}

uint32_t id_map_get(const IdMap *map, uint64_t key) {
    const IdMapEntry *entry = find_entry(map, key);
    return entry ? entry->id : NO_ID;
}

uint32_t *id_map_at(Heap *heap, IdMap *map, uint64_t key) {
    IdMapEntry *entry = find_entry(map, key);
    if (entry) {
        return &entry->id;
    }
    array_append(heap, &map->entries, (IdMapEntry){key, NO_ID});
    hash_insert(heap, &map->index, hash_mix(0, key), (uint32_t)map->entries.count - 1);
    return &array_last(&map->entries).id;
}

void id_map_free(Heap *heap, IdMap *map) {
    hash_free(heap, &map->index);
    heap_free(heap, map->entries.items);
    *map = (IdMap){0};
}
