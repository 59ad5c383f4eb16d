/* A tree's stacks and frames as two lists, in an order that the order of the rows has no part in.
 */
#ifndef PROFVTAB_WRITERS_STACK_LIST_H
#define PROFVTAB_WRITERS_STACK_LIST_H

#include "writers/stack_tree.h"

typedef struct {
    const StackTree *tree;
    IdArray nodes; /* one for each stack: those at which a row ends */
    ARRAY(Text) frames;
    uint32_t *frame_of_label;
} StackList;

StackList stack_list_new(const StackTree *tree);

static inline double stack_list_value(const StackList *list, size_t stack) {
    return list->tree->self.items[list->nodes.items[stack]].of[0];
}

/* Replaces `frames` with the stack's indexes into list->frames, the outermost first. */
void stack_list_frames(const StackList *list, size_t stack, IdArray *frames);

#endif
