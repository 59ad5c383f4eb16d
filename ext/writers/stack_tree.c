#include "writers/stack_tree.h"

#include <math.h>

#include "base/common_prefix.h"

static const StackValues NO_VALUES = {{NAN, NAN}};

StackTree *stack_tree_new(Heap *heap, int value_count) {
    StackTree *tree = HEAP_NEW(heap, StackTree);
    tree->heap = heap;
    tree->value_count = value_count;
    tree->trie = trie_new(heap);
    array_append(heap, &tree->self, NO_VALUES);
    for (size_t i = 0; i < RECENT_STACK_COUNT; i++) {
        tree->recent[i].text.heap = heap;
        array_start(heap, &tree->recent[i].steps);
    }
    return tree;
}

/* Puts `stack` in place of the oldest, with the steps that it shares with the nearest other. */
static RecentStack *start_recent(StackTree *tree, Text stack) {
    RecentStack *started = &tree->recent[tree->oldest];
    tree->oldest = (tree->oldest + 1) % RECENT_STACK_COUNT;
    const RecentStack *nearest = &tree->recent[tree->oldest];
    size_t shared = 0;
    for (const RecentStack *other = tree->recent; other < tree->recent + RECENT_STACK_COUNT;
         other++) {
        size_t length = other == started ? 0 : common_prefix_size(stack, buffer_text(&other->text));
        if (length > shared) {
            nearest = other;
            shared = length;
        }
    }
    /* A frame that ends where the texts part is shared only if it ends there in both. */
    size_t limit = shared + (shared == stack.len || stack.ptr[shared] == ';');
    size_t count = nearest->steps.count;
    while (count && nearest->steps.items[count - 1].end >= limit) {
        count--;
    }
    array_reserve(tree->heap, &started->steps, count);
    memcpy(started->steps.items, nearest->steps.items, count * sizeof(PathStep));
    started->steps.count = count;
    started->text.len = 0;
    buffer_add(&started->text, stack);
    return started;
}

/* Adds a step, as yet without its node, for each frame that has none. */
static void add_steps(StackTree *tree, RecentStack *recent, Text stack) {
    bool has_steps = recent->steps.count > 0;
    Text rest = text_from(stack, has_steps ? array_last(&recent->steps).end : 0);
    uint64_t hash = has_steps ? array_last(&recent->steps).hash : 0;
    for (Text frame; text_take_field(&rest, ';', &frame);) {
        if (frame.len == 0) {
            continue;
        }
        StringId label = strings_intern_utf8(tree->heap, &tree->frames, frame);
        hash = hash_mix(hash, label);
        hash_prefetch(&tree->trie.index, hash);
        size_t end = (size_t)(text_end(frame) - stack.ptr);
        array_append(tree->heap, &recent->steps, (PathStep){end, hash, label, NO_ID});
    }
}

static uint32_t node_of(StackTree *tree, Text stack) {
    if (stack.len == 0) {
        return TRIE_ROOT;
    }
    RecentStack *recent = start_recent(tree, stack);
    size_t shared = recent->steps.count;
    uint32_t node = shared ? array_last(&recent->steps).node : TRIE_ROOT;
    add_steps(tree, recent, stack);
    for (size_t i = shared; i < recent->steps.count; i++) {
        PathStep *step = &recent->steps.items[i];
        node = trie_hashed_child(tree->heap, &tree->trie, node, step->label, step->hash);
        step->node = node;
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
