/* Which frames are drawn, and where. A diff has two towers on one scale: the profile after, and
 * beside it the stacks that vanished, which would have no width in the first. */
#include <math.h>

#include "writers/flamegraph.h"
#include "writers/xml_text.h"

static const double LEAST_PIXELS = 0.1;

/* The arrays are by node. */
typedef struct {
    FlameGraph *graph;
    const StackTree *tree;
    Task *task;
    IdArray order;
    uint32_t *depths;
    double *before; /* NULL unless it is a diff, and so is `vanished` */
    double *after;
    double *vanished;
} Layout;

/* The sizes of a frame's callees. */
typedef struct {
    double drawn;
    double omitted;
} Callees;

static size_t node_count(const Layout *layout) {
    return layout->tree->trie.nodes.count;
}

static uint32_t parent_of(const Layout *layout, uint32_t node) {
    return layout->tree->trie.nodes.items[node].parent;
}

static double self_of(const Layout *layout, size_t node, int column) {
    double value = layout->tree->self.items[node].of[column];
    return isnan(value) ? 0 : value;
}

/* Turns self values into totals. Adding in drawing order rounds alike for any order of rows. */
static void add_up(const Layout *layout, double *values) {
    for (size_t i = layout->order.count; i-- > 1;) {
        uint32_t node = layout->order.items[i];
        values[parent_of(layout, node)] += values[node];
        task_step(layout->task);
    }
}

static double *totals_of(const Layout *layout, int column) {
    double *totals = HEAP_ARRAY(layout->tree->heap, double, node_count(layout));
    for (size_t node = 0; node < node_count(layout); node++) {
        totals[node] = self_of(layout, node, column);
    }
    add_up(layout, totals);
    return totals;
}

static double *vanished_totals(const Layout *layout) {
    double *totals = HEAP_ARRAY(layout->tree->heap, double, node_count(layout));
    for (size_t node = 0; node < node_count(layout); node++) {
        totals[node] = layout->after[node] > 0 ? 0 : self_of(layout, node, 0);
    }
    add_up(layout, totals);
    return totals;
}

static uint32_t *depths_of(const Layout *layout) {
    uint32_t *depths = HEAP_ARRAY(layout->tree->heap, uint32_t, node_count(layout));
    for (uint32_t node = 1; node < node_count(layout); node++) {
        depths[node] = depths[parent_of(layout, node)] + 1;
    }
    return depths;
}

static bool is_wide_enough(const FlameGraph *graph, double size) {
    return size / graph->span >= graph->least_share;
}

/* A frame is no wider than its caller, so the caller of a drawn frame is drawn. */
static bool is_drawn(const Layout *layout, const double *sizes, uint32_t node) {
    if (node == TRIE_ROOT) {
        return sizes[node] > 0;
    }
    return layout->depths[node] <= FLAME_MOST_DEPTH && is_wide_enough(layout->graph, sizes[node]);
}

static size_t count_drawn(const Layout *layout, const double *sizes) {
    size_t count = 0;
    for (uint32_t node = 0; sizes && node < node_count(layout); node++) {
        count += is_drawn(layout, sizes, node);
        task_step(layout->task);
    }
    return count;
}

static void choose_least_share(const Layout *layout) {
    FlameGraph *graph = layout->graph;
    graph->least_share = LEAST_PIXELS / graph->width;
    while (count_drawn(layout, layout->after) + count_drawn(layout, layout->vanished) >
           FLAME_MOST_FRAMES) {
        graph->least_share *= 2;
    }
}

/* Also counts the frames that are left out. */
static Callees *measure_callees(const Layout *layout, const double *sizes) {
    Callees *callees = HEAP_ARRAY(layout->tree->heap, Callees, node_count(layout));
    for (size_t i = 1; i < layout->order.count; i++) {
        uint32_t node = layout->order.items[i];
        Callees *siblings = &callees[parent_of(layout, node)];
        if (is_drawn(layout, sizes, node)) {
            siblings->drawn += sizes[node];
        } else if (sizes[node] > 0) {
            bool is_deep = layout->depths[node] > FLAME_MOST_DEPTH;
            layout->graph->deep_count += is_deep;
            layout->graph->narrow_count += !is_deep;
            siblings->omitted += sizes[node];
        }
        task_step(layout->task);
    }
    return callees;
}

static void add_box(const Layout *layout, FlameBox box) {
    FlameGraph *graph = layout->graph;
    array_append(layout->tree->heap, &graph->boxes, box);
    graph->cut_name_count += !xml_text_fits(box.name, FLAME_MOST_NAME_COLUMNS);
    if (box.depth >= graph->row_count) {
        graph->row_count = box.depth + 1;
    }
}

static FlameBox frame_box(const Layout *layout, const double *sizes, uint32_t node) {
    bool is_vanished = sizes == layout->vanished;
    Text foot = text_of(is_vanished ? "vanished" : "all");
    return (FlameBox){
        .kind = is_vanished && layout->after[node] > 0 ? BOX_HOLDER : BOX_FRAME,
        .is_vanished = is_vanished,
        .name = node == TRIE_ROOT ? foot : stack_tree_frame(layout->tree, node),
        .depth = layout->depths[node],
        .size = sizes[node],
        .before = layout->before ? layout->before[node] : 0,
        .after = layout->after[node],
    };
}

/* Without this box, what is left out would look like the caller's own cost. */
static FlameBox omitted_box(const FlameBox *caller, Callees callees) {
    bool is_deep = caller->depth == FLAME_MOST_DEPTH;
    return (FlameBox){
        .kind = BOX_OMITTED,
        .is_vanished = caller->is_vanished,
        .name = text_of(is_deep ? "(frames too deep to draw)" : "(frames too narrow to draw)"),
        .depth = caller->depth + 1,
        .start = caller->start + callees.drawn,
        .size = callees.omitted,
    };
}

static void place_tower(const Layout *layout, const double *sizes, double start) {
    Callees *callees = measure_callees(layout, sizes);
    double next_start[FLAME_MOST_DEPTH + 2] = {start}; /* by depth */
    for (size_t i = 0; i < layout->order.count; i++) {
        uint32_t node = layout->order.items[i];
        task_step(layout->task);
        if (!is_drawn(layout, sizes, node)) {
            continue;
        }
        FlameBox box = frame_box(layout, sizes, node);
        box.start = next_start[box.depth];
        next_start[box.depth] += box.size;
        next_start[box.depth + 1] = box.start;
        add_box(layout, box);
        if (is_wide_enough(layout->graph, callees[node].omitted)) {
            add_box(layout, omitted_box(&box, callees[node]));
        }
    }
    heap_free(layout->tree->heap, callees);
}

void flame_lay_out(FlameGraph *graph, const StackTree *tree) {
    Layout layout = {graph, tree, heap_task(tree->heap), .order = stack_tree_in_order(tree)};
    layout.depths = depths_of(&layout);
    layout.after = totals_of(&layout, tree->value_count - 1);
    graph->after = layout.after[TRIE_ROOT];
    if (graph->is_diff) {
        layout.before = totals_of(&layout, 0);
        layout.vanished = vanished_totals(&layout);
        graph->before = layout.before[TRIE_ROOT];
        graph->vanished = layout.vanished[TRIE_ROOT];
    }
    graph->span = graph->after + graph->vanished;
    if (isinf(graph->span) || isinf(graph->before)) {
        task_fail(layout.task, "the values overflow when added; scale them down");
    }
    if (graph->span > 0) {
        choose_least_share(&layout);
        place_tower(&layout, layout.after, 0);
    }
    if (layout.vanished && graph->vanished > 0) {
        place_tower(&layout, layout.vanished, graph->after);
    }
}
