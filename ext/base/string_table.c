#include "base/string_table.h"

#include "base/utf8.h"

enum {
    STRINGS_THAT_STAY_CACHED = 1024
};

static StringId find_hashed(const StringTable *table, Text text, uint64_t hash) {
    HashProbe probe = hash_probe(&table->index, hash);
    for (uint32_t at; hash_next(&probe, &at);) {
        if (text_equal(table->texts.items[at], text)) {
            return at + 1;
        }
    }
    return NO_STRING;
}

static StringId add_hashed(Heap *heap, StringTable *table, Text text, uint64_t hash) {
    hash_reserve(heap, &table->index, table->index.count + 1);
    array_append(heap, &table->texts, arena_copy(heap, &table->arena, text));
    hash_insert(heap, &table->index, hash, (uint32_t)table->texts.count - 1);
    return (StringId)table->texts.count;
}

StringId strings_find(const StringTable *table, Text text) {
    return text.ptr ? find_hashed(table, text, hash_text(text)) : NO_STRING;
}

StringId strings_intern(Heap *heap, StringTable *table, Text text) {
    if (!text.ptr) {
        return NO_STRING;
    }
    uint64_t hash = hash_text(text);
    StringId id = find_hashed(table, text, hash);
    return id ? id : add_hashed(heap, table, text, hash);
}

/* A look-up reads a slot, then the text that it points to, then that text's bytes. */
static void prefetch_matches(const StringTable *table, const uint64_t *hashes, size_t count) {
    const Text *matches[STRINGS_PER_BATCH];
    size_t match_count = 0;
    for (size_t i = 0; i < count; i++) {
        HashProbe probe = hash_probe(&table->index, hashes[i]);
        uint32_t at = 0;
        if (hash_next(&probe, &at)) {
            __builtin_prefetch(&table->texts.items[at]);
            matches[match_count++] = &table->texts.items[at];
        }
    }
    for (size_t i = 0; i < match_count; i++) {
        __builtin_prefetch(matches[i]->ptr);
        __builtin_prefetch(text_end(*matches[i]));
    }
}

void strings_intern_batch(Heap *heap, StringTable *table, const Text *texts, size_t count,
                          StringId *ids) {
    uint64_t hashes[STRINGS_PER_BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_text(texts[i]);
        hash_prefetch(&table->index, hashes[i]);
    }
    if (table->texts.count > STRINGS_THAT_STAY_CACHED) {
        prefetch_matches(table, hashes, count);
    }
    for (size_t i = 0; i < count; i++) {
        StringId id = find_hashed(table, texts[i], hashes[i]);
        ids[i] = id ? id : add_hashed(heap, table, texts[i], hashes[i]);
    }
}

void strings_reserve(Heap *heap, StringTable *table, size_t count) {
    array_reserve(heap, &table->texts, count);
    hash_reserve(heap, &table->index, count);
}

StringId strings_intern_utf8(Heap *heap, StringTable *table, Text text) {
    if (!text.ptr) {
        return NO_STRING;
    }
    uint64_t hash = hash_text(text);
    StringId id = find_hashed(table, text, hash);
    if (id) {
        return id;
    }
    if (utf8_is_valid(text)) {
        return add_hashed(heap, table, text, hash);
    }
    Buffer valid = {.heap = heap};
    buffer_add_valid_utf8(&valid, text);
    id = strings_intern(heap, table, buffer_text(&valid));
    heap_free(heap, valid.data);
    return id;
}

static bool string_is_before(const void *a, const void *b, const void *table) {
    return text_compare(strings_text(table, *(const StringId *)a),
                        strings_text(table, *(const StringId *)b)) < 0;
}

IdArray strings_in_order(Heap *heap, const StringTable *table) {
    IdArray ids = {0};
    for (StringId id = 1; id <= table->texts.count; id++) {
        array_append(heap, &ids, id);
    }
    array_sort(heap, &ids, string_is_before, table);
    return ids;
}
