/* The rows of a writer, "a;b;c" and a value or two, merged into a tree of frames. */
#ifndef PROFVTAB_WRITERS_STACK_TREE_H
#define PROFVTAB_WRITERS_STACK_TREE_H

#include "base/string_table.h"
#include "base/trie.h"
#include "writers/writer.h"

typedef struct {
    double of[MOST_WRITER_VALUES];
} StackValues;

typedef struct {
    size_t end;    /* of the frame, in the stack's text */
    uint64_t hash; /* of the labels so far */
    StringId label;
    uint32_t node;
} PathStep;

typedef struct {
    Buffer text;
    ARRAY(PathStep) steps;
} RecentStack;

enum {
    RECENT_STACK_COUNT = 3 /* with the one being added */
};

typedef struct {
    Heap *heap;
    int value_count;
    StringTable frames; /* valid UTF-8; model/frame_text.h takes them apart */
    Trie trie;          /* labelled with ids of `frames`; the root has the rows with no frame */
    ARRAY(StackValues) self; /* by node: the sums of the rows that end there; NAN if none does */

    /* A stack often starts like the last one, or, where threads take turns, the one before. */
    RecentStack recent[RECENT_STACK_COUNT];
    size_t oldest;
} StackTree;

StackTree *stack_tree_new(Heap *heap, int value_count);

/* A Writer.add for a state that starts with a StackTree pointer. Like sum(), it passes over a row
 * whose values are all NULL. A NULL stack has no frames, and one NULL value of two is 0. */
void stack_tree_add_row(void *state, const WriterRow *row);

static inline Text stack_tree_frame(const StackTree *tree, uint32_t node) {
    return strings_text(&tree->frames, tree->trie.nodes.items[node].label);
}

/* All nodes, each before its children, and those in the order of their frames' bytes. So what is
 * written does not depend on the order of the rows. */
IdArray stack_tree_in_order(const StackTree *tree);

/* Replaces `path` with the nodes from the outermost frame to `node`. */
void stack_tree_path(const StackTree *tree, uint32_t node, IdArray *path);

#endif
