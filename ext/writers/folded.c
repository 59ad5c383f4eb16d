/* prof_folded(stack, value) */
#include <math.h>

#include "base/number.h"
#include "writers/stack_tree.h"

typedef struct {
    StackTree *tree;
} State;

static void *begin(Heap *heap, Text options) {
    (void)options;
    State *state = HEAP_NEW(heap, State);
    state->tree = stack_tree_new(heap, 1);
    return state;
}

static void finish(void *state, Buffer *out) {
    const StackTree *tree = ((State *)state)->tree;
    IdArray order = stack_tree_in_order(tree);
    IdArray path = {0};
    for (size_t i = 0; i < order.count; i++) {
        double value = tree->self.items[order.items[i]].of[0];
        if (isnan(value)) {
            continue;
        }
        stack_tree_path(tree, order.items[i], &path);
        for (size_t depth = 0; depth < path.count; depth++) {
            buffer_add_string(out, depth ? ";" : "");
            buffer_add(out, stack_tree_frame(tree, path.items[depth]));
        }
        buffer_add_char(out, ' ');
        buffer_add_real(out, value);
        buffer_add_char(out, '\n');
    }
}

const Writer folded_writer = {
    .name = "prof_folded",
    .text_count = 1,
    .value_count = 1,
    .begin = begin,
    .add = stack_tree_add_row,
    .finish = finish,
};
