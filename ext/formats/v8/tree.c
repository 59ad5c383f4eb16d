/* The tree of nodes in V8's profiles. */
#include "formats/v8/v8.h"

#include <inttypes.h>

#include "model/lines.h"

enum {
    SMALL_IDS_PER_NODE = 4
};

/* A node whose closing brace is still to come. */
typedef struct {
    uint32_t node;
    StringId deopt_reason;
    size_t first_ticks; /* in V8NodeReader.ticks */
    bool is_in_children;
    CallFrameDraft draft;
} V8OpenNode;

/* The ticks of a line wait for the end of their node, since its call frame may follow them. */
typedef struct {
    int32_t line;
    double ticks;
} PendingTicks;

typedef struct {
    V8Tree *tree;
    Json *json;
    Heap *heap;
    ARRAY(V8OpenNode) open; /* those past `depth` are kept for their buffers */
    size_t depth;
    ARRAY(PendingTicks) ticks;
} V8NodeReader;

static void open_node(V8NodeReader *reader) {
    V8Tree *tree = reader->tree;
    json_enter_object(reader->json);
    uint32_t parent = reader->depth ? reader->open.items[reader->depth - 1].node : NO_ID;
    array_pad(reader->heap, &reader->open, reader->depth + 1,
              (V8OpenNode){.draft = v8_empty_draft(reader->heap)});
    V8OpenNode *open = &reader->open.items[reader->depth++];
    open->node = (uint32_t)tree->nodes.count;
    open->deopt_reason = NO_STRING;
    open->first_ticks = reader->ticks.count;
    array_append(tree->heap, &tree->nodes,
                 (V8Node){.id = UNKNOWN, .parent = parent, .frame = NO_ID, .stack = NO_ID});
}

/* Hits that no line accounts for are a share too. */
static ShareRange add_line_shares(const V8NodeReader *reader, size_t first_ticks, double hits) {
    Profile *profile = reader->tree->profile;
    uint32_t first = (uint32_t)profile->line_shares.count;
    for (size_t i = first_ticks; i < reader->ticks.count; i++) {
        PendingTicks pending = reader->ticks.items[i];
        if (pending.ticks > 0) {
            profile_add_line_share(profile, (LineShare){NO_STRING, pending.line, pending.ticks});
            hits -= pending.ticks;
        }
    }
    if (hits > 0 && profile->line_shares.count > first) {
        profile_add_line_share(profile, (LineShare){NO_STRING, NO_LINE, hits});
    }
    return (ShareRange){first, (uint32_t)profile->line_shares.count - first};
}

static void close_node(V8NodeReader *reader) {
    V8Tree *tree = reader->tree;
    V8OpenNode *open = &reader->open.items[--reader->depth];
    V8Node *node = &tree->nodes.items[open->node];
    if (open->draft.has_name) {
        node->frame = v8_intern_draft(tree->frames, &open->draft);
    }
    if (node->frame == NO_ID) {
        task_fail(heap_task(tree->heap), "a node has no callFrame; record the profile again");
    }
    if (open->deopt_reason != NO_STRING) {
        v8_set_deopt_reason(tree->frames, node->frame, open->deopt_reason);
    }
    for (size_t i = open->first_ticks; i < reader->ticks.count; i++) {
        PendingTicks pending = reader->ticks.items[i];
        v8_add_line_ticks(tree->frames, node->frame, pending.line, pending.ticks);
    }
    node->ticks = add_line_shares(reader, open->first_ticks, node->self);
    reader->ticks.count = open->first_ticks;
}

static void read_link(V8NodeReader *reader, uint32_t node, bool other_is_parent) {
    V8Link link = {json_integer(reader->json), node, other_is_parent};
    array_append(reader->tree->heap, &reader->tree->links, link);
}

static bool enter_optional_array(Json *json) {
    if (json_take_null(json)) {
        return false;
    }
    json_enter_array(json);
    return true;
}

static void read_position_ticks(V8NodeReader *reader) {
    Json *json = reader->json;
    if (!enter_optional_array(json)) {
        return;
    }
    while (json_next_item(json)) {
        PendingTicks pending = {.line = NO_LINE};
        json_enter_object(json);
        for (Text key; json_next_key(json, &key);) {
            if (text_is(key, "line")) {
                pending.line = to_line(json_integer(json));
            } else if (text_is(key, "ticks")) {
                pending.ticks = json_number(json);
            } else {
                json_skip(json);
            }
        }
        if (pending.line > 0) {
            array_append(reader->heap, &reader->ticks, pending);
        }
    }
}

static double read_self(const V8NodeReader *reader) {
    double self = json_number(reader->json);
    if (self < 0) {
        task_fail(heap_task(reader->heap),
                  "a node has a negative hitCount or selfSize; record the profile again");
    }
    return self;
}

static StringId read_deopt_reason(const V8NodeReader *reader) {
    Text reason = json_take_null(reader->json) ? NO_TEXT : json_string(reader->json);
    return text_is(reason, "no reason") ? NO_STRING
                                        : profile_optional_string(reader->tree->profile, reason);
}

static void read_member(V8NodeReader *reader, V8OpenNode *open, Text key) {
    Json *json = reader->json;
    V8Node *node = &reader->tree->nodes.items[open->node];
    if (text_is(key, "id")) {
        node->id = json_integer(json);
    } else if (text_is(key, "callFrame")) {
        node->frame = v8_read_call_frame(reader->tree->frames, json);
    } else if (text_is(key, "hitCount") || text_is(key, "selfSize")) {
        node->self = read_self(reader);
    } else if (text_is(key, "children")) {
        open->is_in_children = enter_optional_array(json);
    } else if (text_is(key, "parent")) {
        if (!json_take_null(json)) {
            read_link(reader, open->node, true);
        }
    } else if (text_is(key, "positionTicks")) {
        read_position_ticks(reader);
    } else if (text_is(key, "deoptReason") || text_is(key, "bailoutReason")) {
        open->deopt_reason = read_deopt_reason(reader);
    } else if (!v8_read_flat_member(&open->draft, json, key)) {
        json_skip(json);
    }
}

static void read_child(V8NodeReader *reader, V8OpenNode *open) {
    if (!json_next_item(reader->json)) {
        open->is_in_children = false;
    } else if (json_peek(reader->json) == JSON_OBJECT) {
        open_node(reader);
    } else {
        read_link(reader, open->node, false);
    }
}

static void read_node(V8NodeReader *reader) {
    open_node(reader);
    while (reader->depth) {
        V8OpenNode *open = &reader->open.items[reader->depth - 1];
        Text key;
        if (open->is_in_children) {
            read_child(reader, open);
        } else if (json_next_key(reader->json, &key)) {
            read_member(reader, open, key);
        } else {
            close_node(reader);
        }
    }
}

void v8_read_head(V8Tree *tree, Json *json) {
    V8NodeReader reader = {.tree = tree, .json = json, .heap = heap_child(tree->heap)};
    read_node(&reader);
    heap_release(reader.heap);
}

void v8_read_nodes(V8Tree *tree, Json *json) {
    V8NodeReader reader = {.tree = tree, .json = json, .heap = heap_child(tree->heap)};
    json_enter_array(json);
    while (json_next_item(json)) {
        read_node(&reader);
    }
    heap_release(reader.heap);
}

/* Linking. */

static _Noreturn void fail_at_node(const V8Tree *tree, int64_t id, const char *what_is_wrong) {
    task_fail(heap_task(tree->heap), "node %" PRId64 " %s; record the profile again", id,
              what_is_wrong);
}

uint32_t v8_need_node(const V8Tree *tree, int64_t id) {
    uint32_t node = v8_find_node(tree, id);
    if (node == NO_ID) {
        fail_at_node(tree, id, "is referred to, but is not in the file");
    }
    return node;
}

static void index_ids(V8Tree *tree) {
    Task *task = heap_task(tree->heap);
    const size_t small_ids = tree->nodes.count * SMALL_IDS_PER_NODE;
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        int64_t id = tree->nodes.items[node].id;
        task_step(task);
        if (id == UNKNOWN) {
            continue;
        }
        if ((uint64_t)id < small_ids) {
            array_pad(tree->heap, &tree->by_small_id, (size_t)id + 1, NO_ID);
        }
        uint32_t *slot = (uint64_t)id < tree->by_small_id.count
                             ? &tree->by_small_id.items[id]
                             : id_map_at(tree->heap, &tree->by_other_id, (uint64_t)id);
        if (*slot != NO_ID) {
            fail_at_node(tree, id, "is defined twice");
        }
        *slot = node;
    }
}

/* True if the parent is listed before the child. */
static bool follow_link(V8Tree *tree, V8Link link) {
    uint32_t other = v8_need_node(tree, link.other_id);
    uint32_t parent = link.other_is_parent ? other : link.node;
    uint32_t child_index = link.other_is_parent ? link.node : other;
    V8Node *child = &tree->nodes.items[child_index];
    if (child->parent != NO_ID && child->parent != parent) {
        fail_at_node(tree, child->id, "has two parents");
    }
    child->parent = parent;
    return parent < child_index;
}

/* Climbs from each node until it meets an earlier climb, or its own. */
static void check_for_cycles(const V8Tree *tree) {
    const V8Node *nodes = tree->nodes.items;
    uint32_t *climb_of = HEAP_ARRAY(tree->heap, uint32_t, tree->nodes.count);
    for (uint32_t start = 0; start < tree->nodes.count; start++) {
        uint32_t climb = start + 1;
        uint32_t node = start;
        for (; node != NO_ID && !climb_of[node]; node = nodes[node].parent) {
            climb_of[node] = climb;
        }
        if (node != NO_ID && climb_of[node] == climb) {
            fail_at_node(tree, nodes[node].id, "is its own ancestor, in a cycle of links");
        }
    }
    heap_free(tree->heap, climb_of);
}

void v8_link_tree(V8Tree *tree) {
    index_ids(tree);
    Task *task = heap_task(tree->heap);
    bool is_in_order = true;
    for (size_t i = 0; i < tree->links.count; i++) {
        is_in_order &= follow_link(tree, tree->links.items[i]);
        task_step(task);
    }
    tree->links.count = 0;
    array_trim(tree->heap, &tree->links);
    if (!is_in_order) {
        check_for_cycles(tree);
    }
}

StackId v8_node_stack(V8Tree *tree, uint32_t node) {
    V8Node *nodes = tree->nodes.items;
    for (; node != NO_ID && nodes[node].stack == NO_ID; node = nodes[node].parent) {
        array_append(tree->heap, &tree->path, node);
    }
    StackId stack = node == NO_ID ? EMPTY_STACK : nodes[node].stack;
    for (; tree->path.count; tree->path.count--) {
        V8Node *next = &nodes[array_last(&tree->path)];
        if (stack != EMPTY_STACK || !v8_is_root(tree->frames, next->frame)) {
            FunctionId function = v8_function(tree->frames, next->frame);
            FrameId frame = profile_plain_frame(tree->profile, function);
            stack = profile_add_stack(tree->profile, stack, &frame, 1);
        }
        next->stack = stack;
    }
    return stack;
}
