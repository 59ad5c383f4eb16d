/* The tree of nodes in V8's CPU and heap profiles, whether nested or linked by ids. */
#ifndef PROFVTAB_FORMATS_V8_TREE_H
#define PROFVTAB_FORMATS_V8_TREE_H

#include "formats/v8/frames.h"

typedef struct {
    int64_t id;
    double self;     /* hitCount or selfSize */
    uint32_t parent; /* an index, or NO_ID */
    CallFrameId frame;
    StackId stack; /* NO_ID until a sample needs it */
} V8Node;

/* A link by id, which waits until all nodes are read. */
typedef struct {
    int64_t other_id;
    uint32_t node;
    bool other_is_parent;
} V8Link;

typedef struct {
    Heap *heap;
    Profile *profile;
    V8Frames *frames;
    ARRAY(V8Node) nodes;
    ARRAY(V8Link) links;
    IdArray by_small_id; /* V8 counts its nodes from 1 */
    IdMap by_other_id;
    IdArray path;
} V8Tree;

/* Reads a node, with those that are nested in it. */
void v8_read_head(V8Tree *tree, Json *json);
/* Reads an array of nodes. A tree can come in several. */
void v8_read_nodes(V8Tree *tree, Json *json);

/* Call this once all nodes are read, and before the rest. It fails unless they form trees. */
void v8_link_tree(V8Tree *tree);

/* The node's index, or NO_ID. */
static inline uint32_t v8_find_node(const V8Tree *tree, int64_t id) {
    if ((uint64_t)id < tree->by_small_id.count) {
        return tree->by_small_id.items[id];
    }
    return id_map_get(&tree->by_other_id, (uint64_t)id);
}

/* The same, but it fails if there is none. */
uint32_t v8_need_node(const V8Tree *tree, int64_t id);

/* The stack that ends in the node; empty for `(root)`. */
StackId v8_node_stack(V8Tree *tree, uint32_t node);

/* The metric `samples`. */
Metric *v8_add_count_metric(Profile *profile);

#endif
