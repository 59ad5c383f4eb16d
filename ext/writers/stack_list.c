#include "writers/stack_list.h"

#include <math.h>

StackList stack_list_new(const StackTree *tree) {
    Heap *heap = tree->heap;
    size_t label_count = tree->frames.texts.count + 1;
    StackList list = {.tree = tree, .frame_of_label = HEAP_ARRAY(heap, uint32_t, label_count)};
    bool *is_listed = HEAP_ARRAY(heap, bool, label_count);
    IdArray order = stack_tree_in_order(tree);
    for (size_t i = 0; i < order.count; i++) {
        task_step(heap_task(heap));
        uint32_t node = order.items[i];
        StringId label = tree->trie.nodes.items[node].label;
        if (node != TRIE_ROOT && !is_listed[label]) {
            is_listed[label] = true;
            list.frame_of_label[label] = (uint32_t)list.frames.count;
            array_append(heap, &list.frames, stack_tree_frame(tree, node));
        }
        if (!isnan(tree->self.items[node].of[0])) {
            array_append(heap, &list.nodes, node);
        }
    }
    heap_free(heap, order.items);
    heap_free(heap, is_listed);
    return list;
}

void stack_list_frames(const StackList *list, size_t stack, IdArray *frames) {
    const StackTree *tree = list->tree;
    task_step(heap_task(tree->heap));
    stack_tree_path(tree, list->nodes.items[stack], frames);
    for (size_t i = 0; i < frames->count; i++) {
        frames->items[i] = list->frame_of_label[tree->trie.nodes.items[frames->items[i]].label];
    }
}
