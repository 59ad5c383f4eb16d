/* A tree in which a node's children have distinct labels. A parent's id is below its children's. */
#ifndef PROFVTAB_BASE_TRIE_H
#define PROFVTAB_BASE_TRIE_H

#include "base/hash.h"

enum {
    TRIE_ROOT = 0
};

typedef struct {
    uint32_t parent; /* NO_ID for the root, and so is its label */
    uint32_t label;
} TrieNode;

typedef struct {
    ARRAY(TrieNode) nodes;
    HashIndex index;
} Trie;

/* A trie with only its root. */
Trie trie_new(Heap *heap);

/* The child with this label, added if it is new. */
uint32_t trie_child(Heap *heap, Trie *trie, uint32_t parent, uint32_t label);
/* The same, for a trie whose every node is found by a hash of all the labels on the way to it.
 * Those are known before any node is, so the look-ups along a path can wait for memory together. */
uint32_t trie_hashed_child(Heap *heap, Trie *trie, uint32_t parent, uint32_t label, uint64_t hash);

#endif
