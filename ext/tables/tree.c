/* The calling-context tree: a row for each distinct path from a root. */
#include "base/trie.h"
#include "model/costs.h"
#include "model/walk.h"
#include "tables/table.h"

enum {
    PROFILE,
    ID,
    PARENT_ID,
    DEPTH,
    NODE_ID,
    NAME,
    SELF,
    TOTAL,
    TOTAL_PCT,
    UNIT,
    METRIC,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [ID] = {"id", CELL_INTEGER, BY_RANGE},
    [PARENT_ID] = {"parent_id", CELL_INTEGER, BY_ID},
    [DEPTH] = {"depth", CELL_INTEGER, BY_SCAN},
    [NODE_ID] = {"node_id", CELL_INTEGER, BY_VALUE},
    [NAME] = {"name", CELL_TEXT, BY_VALUE},
    [SELF] = {"self", CELL_REAL, BY_SCAN},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},
    [TOTAL_PCT] = {"total_pct", CELL_REAL, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

typedef struct {
    uint32_t parent;
    FunctionId function;
    int64_t depth;
    Cost cost;
} Branch;

/* Indexed by `id`. Branch 0 is above the roots, and is no row. */
typedef struct {
    size_t count;
    Branch branches[];
} Tree;

/* Returns the trie's node for each stack that the walk visits. */
static uint32_t *merge_stacks(Heap *heap, const Profile *profile, Walk walk, Trie *trie) {
    uint32_t *node_of_stack = HEAP_ARRAY(heap, uint32_t, profile->stacks.count);
    for (size_t i = 1; i < walk.count; i++) {
        const Stack *stack = &profile->stacks.items[walk.visits[i].stack];
        uint32_t node = node_of_stack[stack->parent];
        for (uint32_t at = 0; at < stack->length; at++) {
            FunctionId function = profile->frames.items[stack_run(profile, stack)[at]].function;
            node = trie_child(heap, trie, node, function);
            task_step(heap_task(heap));
        }
        node_of_stack[walk.visits[i].stack] = node;
    }
    return node_of_stack;
}

static Tree *build_tree(const View *view) {
    Heap *scratch = heap_child(task_scratch(heap_task(view->heap)));
    Walk walk = walk_stacks(scratch, view->profile, view->metric);
    Trie trie = trie_new(scratch);
    const uint32_t *node_of_stack = merge_stacks(scratch, view->profile, walk, &trie);

    Tree *tree = heap_zeroed(view->heap, 1, sizeof(Tree) + trie.nodes.count * sizeof(Branch));
    Branch *branches = tree->branches;
    tree->count = trie.nodes.count;
    branches[TRIE_ROOT].depth = -1;
    for (size_t id = 1; id < tree->count; id++) {
        task_step(heap_task(scratch));
        TrieNode node = trie.nodes.items[id];
        branches[id] = (Branch){node.parent, node.label, branches[node.parent].depth + 1, {0, 0}};
    }
    for (size_t i = 1; i < walk.count; i++) {
        task_step(heap_task(scratch));
        branches[node_of_stack[walk.visits[i].stack]].cost.self += walk.visits[i].self;
    }
    for (size_t id = tree->count - 1; id != TRIE_ROOT; id--) {
        task_step(heap_task(scratch));
        branches[id].cost.total += branches[id].cost.self;
        branches[branches[id].parent].cost.total += branches[id].cost.total;
    }
    heap_release(scratch);
    return tree;
}

static const Tree *tree_of(const Rows *rows) {
    return *(const Tree **)rows->state;
}

static uint64_t prepare(Rows *rows) {
    void **tree = view_attachment(rows->item->view, COLUMNS, 0);
    if (!*tree) {
        *tree = build_tree(rows->item->view);
    }
    *(const Tree **)rows->state = *tree;
    return tree_of(rows)->count - 1;
}

static RowRange find_rows(Rows *rows, int64_t id) {
    bool exists = id >= 1 && (uint64_t)id < tree_of(rows)->count;
    return exists ? (RowRange){(uint64_t)id - 1, (uint64_t)id} : (RowRange){0, 0};
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const Metric *metric = rows->metric;
    const Branch *branch = &tree_of(rows)->branches[row + 1];
    switch (column) {
    case ID:
        return integer_cell((int64_t)row + 1);
    case PARENT_ID:
        return branch->parent == TRIE_ROOT ? NULL_CELL : integer_cell(branch->parent);
    case DEPTH:
        return integer_cell(branch->depth);
    case NODE_ID:
        return function_id_cell(profile, branch->function);
    case NAME:
        return function_name_cell(profile, branch->function);
    case SELF:
        return cost_cell(metric, branch->cost.self);
    case TOTAL:
        return cost_cell(metric, branch->cost.total);
    case TOTAL_PCT:
        return real_cell(percent_of(branch->cost.total, metric->pct_base));
    case UNIT:
        return string_cell(profile, metric->unit);
    case METRIC:
        return string_cell(profile, metric->name);
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table TREE_TABLE = {
    .name = "tree",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .needs_stacks = true,
    .usual_row_count = 10000,
    .state_size = sizeof(void *),
    .prepare = prepare,
    .cell = cell,
    .find_rows = find_rows,
};
