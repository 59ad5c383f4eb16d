#include "writers/stack_tree.h"

#include <math.h>

static const StackValues NO_VALUES = {{NAN, NAN}};

StackTree *stack_tree_new(Heap *heap, int value_count) {
    StackTree *tree = HEAP_NEW(heap, StackTree);
    tree->heap = heap;
    tree->value_count = value_count;
    tree->trie = trie_new(heap);
    array_append(heap, &tree->self, NO_VALUES);
    return tree;
}

static uint32_t node_of(StackTree *tree, Text stack) {
    IdArray *path = &tree->path;
    uint32_t node = TRIE_ROOT;
    size_t depth = 0;
    for (Text frame; text_take_field(&stack, ';', &frame);) {
        if (frame.len == 0) {
            continue;
        }
        if (depth >= path->count ||
            !text_equal(frame, stack_tree_frame(tree, path->items[depth]))) {
            StringId label = strings_intern_utf8(tree->heap, &tree->frames, frame);
            uint32_t child = trie_child(tree->heap, &tree->trie, node, label);
            path->count = depth;
            array_append(tree->heap, path, child);
        }
        node = path->items[depth++];
    }
    array_pad(tree->heap, &tree->self, tree->trie.nodes.count, NO_VALUES);
    return node;
}

void stack_tree_add_row(void *state, const WriterRow *row) {
    StackTree *tree = *(StackTree **)state;
    bool has_value = false;
    for (int i = 0; i < tree->value_count; i++) {
        has_value |= !isnan(row->values[i]);
    }
    if (!has_value) {
        return;
    }
    uint32_t node = node_of(tree, row->texts[0]);
    for (int i = 0; i < tree->value_count; i++) {
        double *sum = &tree->self.items[node].of[i];
        *sum = (isnan(*sum) ? 0 : *sum) + (isnan(row->values[i]) ? 0 : row->values[i]);
        if (isinf(*sum)) {
            task_fail(heap_task(tree->heap), "the values overflow when added; scale them down");
        }
    }
}

/* All nodes but the root, by the bytes of their frames. Only the distinct frames are compared. */
static uint32_t *nodes_by_frame(Heap *heap, const StackTree *tree) {
    const TrieNode *nodes = tree->trie.nodes.items;
    size_t node_count = tree->trie.nodes.count;
    IdArray labels = strings_in_order(heap, &tree->frames);

    uint32_t *next_place = HEAP_ARRAY(heap, uint32_t, labels.count + 1);
    for (size_t node = 1; node < node_count; node++) {
        next_place[nodes[node].label]++;
    }
    uint32_t placed = 0;
    for (size_t i = 0; i < labels.count; i++) {
        uint32_t count = next_place[labels.items[i]];
        next_place[labels.items[i]] = placed;
        placed += count;
    }
    uint32_t *sorted = HEAP_ARRAY(heap, uint32_t, node_count);
    for (uint32_t node = 1; node < node_count; node++) {
        sorted[next_place[nodes[node].label]++] = node;
    }
    return sorted;
}

IdArray stack_tree_in_order(const StackTree *tree) {
    Heap *scratch = heap_child(tree->heap);
    const TrieNode *nodes = tree->trie.nodes.items;
    size_t count = tree->trie.nodes.count;
    const uint32_t *sorted = nodes_by_frame(scratch, tree);
    uint32_t *first_child = HEAP_ARRAY(scratch, uint32_t, count); /* TRIE_ROOT for none */
    uint32_t *next_sibling = HEAP_ARRAY(scratch, uint32_t, count);
    for (size_t i = count - 1; i-- > 0;) {
        task_step(heap_task(scratch));
        uint32_t node = sorted[i];
        next_sibling[node] = first_child[nodes[node].parent];
        first_child[nodes[node].parent] = node;
    }
    IdArray order = {0};
    array_reserve(tree->heap, &order, count);
    for (uint32_t node = TRIE_ROOT; order.count < count;) {
        array_append(tree->heap, &order, node);
        uint32_t next = first_child[node];
        for (; next == TRIE_ROOT && node != TRIE_ROOT; node = nodes[node].parent) {
            next = next_sibling[node];
        }
        node = next;
        task_step(heap_task(scratch));
    }
    heap_release(scratch);
    return order;
}

void stack_tree_path(const StackTree *tree, uint32_t node, IdArray *path) {
    const TrieNode *nodes = tree->trie.nodes.items;
    size_t depth = 0;
    for (uint32_t at = node; at != TRIE_ROOT; at = nodes[at].parent) {
        depth++;
    }
    array_reserve(tree->heap, path, depth);
    path->count = depth;
    for (; node != TRIE_ROOT; node = nodes[node].parent) {
        path->items[--depth] = node;
    }
}
