#include "base/trie.h"

Trie trie_new(Heap *heap) {
    Trie trie = {0};
    array_append(heap, &trie.nodes, (TrieNode){NO_ID, NO_ID});
    return trie;
}

uint32_t trie_child(Heap *heap, Trie *trie, uint32_t parent, uint32_t label) {
    return trie_hashed_child(heap, trie, parent, label, hash_mix(0, id_pair(parent, label)));
}

uint32_t trie_hashed_child(Heap *heap, Trie *trie, uint32_t parent, uint32_t label, uint64_t hash) {
    HashProbe probe = hash_probe(&trie->index, hash);
    uint32_t id = NO_ID;
    while (hash_next(&probe, &id)) {
        if (trie->nodes.items[id].parent == parent && trie->nodes.items[id].label == label) {
            return id;
        }
    }
    id = (uint32_t)trie->nodes.count;
    array_append(heap, &trie->nodes, (TrieNode){parent, label});
    hash_insert(heap, &trie->index, hash, id);
    return id;
}
