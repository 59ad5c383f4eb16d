/* Each distinct string once, under a small number. A zeroed table is empty. Strings never move,
 * and have a NUL after them. */
#ifndef PROFVTAB_BASE_STRING_TABLE_H
#define PROFVTAB_BASE_STRING_TABLE_H

#include "base/arena.h"
#include "base/hash.h"

/* Counts from 1, in the order of first appearance. */
typedef uint32_t StringId;

enum {
    NO_STRING = 0,
    STRINGS_PER_BATCH = 32, /* at most */
};

typedef struct {
    ARRAY(Text) texts;
    HashIndex index;
    Arena arena;
} StringTable;

/* Keeps any bytes as they are. NO_TEXT gives NO_STRING. */
StringId strings_intern(Heap *heap, StringTable *table, Text text);
/* The same, but what is kept is valid UTF-8. */
StringId strings_intern_utf8(Heap *heap, StringTable *table, Text text);
/* As strings_intern for each text in turn, none of which is NO_TEXT. In a table that outgrows the
 * processor's cache this is faster, since the look-ups wait for memory together. */
void strings_intern_batch(Heap *heap, StringTable *table, const Text *texts, size_t count,
                          StringId *ids);
/* Makes room for `count` strings in all. */
void strings_reserve(Heap *heap, StringTable *table, size_t count);
/* NO_STRING if it is not there. */
StringId strings_find(const StringTable *table, Text text);
/* All ids, in the order of their strings' bytes. */
IdArray strings_in_order(Heap *heap, const StringTable *table);

static inline Text strings_text(const StringTable *table, StringId id) {
    return id == NO_STRING ? NO_TEXT : table->texts.items[id - 1];
}

#endif
