/* prof_flamegraph(stack, value [, options]) and
 * prof_flamegraph_diff(stack, before, after [, options]) */
#include "writers/flamegraph.h"

#include "base/number.h"
#include "base/option_text.h"

enum {
    LEAST_WIDTH = 400,
    DEFAULT_WIDTH = 1200,
    MOST_WIDTH = 100000,
};

enum {
    OPTION_UNIT,
    OPTION_TITLE,
    OPTION_WIDTH,
    OPTION_COUNT,
};

static const char *const OPTION_KEYS[OPTION_COUNT] = {"unit", "title", "width"};

typedef struct {
    StackTree *tree;
    FlameGraph graph;
} FlameRows;

static int width_option(Task *task, Text value) {
    int64_t width = DEFAULT_WIDTH;
    if (value.ptr &&
        (!parse_unsigned(value, &width) || width < LEAST_WIDTH || width > MOST_WIDTH)) {
        task_fail(task, "bad value '%.*s' for option width; use a number of pixels from %d to %d",
                  QUOTED(value), LEAST_WIDTH, MOST_WIDTH);
    }
    return (int)width;
}

static FlameRows *state_new(Heap *heap, Text options, bool is_diff) {
    Text values[OPTION_COUNT] = {0};
    values[OPTION_TITLE] = text_of(is_diff ? "Flame graph of the change" : "Flame graph");
    options_parse(heap, options, OPTION_KEYS, OPTION_COUNT, values);

    FlameRows *state = HEAP_NEW(heap, FlameRows);
    state->tree = stack_tree_new(heap, is_diff ? 2 : 1);
    state->graph = (FlameGraph){
        .is_diff = is_diff,
        .title = values[OPTION_TITLE],
        .unit = values[OPTION_UNIT],
        .width = width_option(heap_task(heap), values[OPTION_WIDTH]),
        .fills_window = !values[OPTION_WIDTH].ptr,
    };
    return state;
}

static void *begin_plain(Heap *heap, Text options) {
    return state_new(heap, options, false);
}

static void *begin_diff(Heap *heap, Text options) {
    return state_new(heap, options, true);
}

static void add(void *state, const WriterRow *row) {
    const StackTree *tree = ((FlameRows *)state)->tree;
    for (int i = 0; i < tree->value_count; i++) {
        if (row->values[i] < 0) {
            task_fail(heap_task(tree->heap),
                      "a flame graph cannot draw the negative value of stack '%.*s'; filter such "
                      "rows out, or give prof_flamegraph_diff the values before and after",
                      QUOTED(row->texts[0]));
        }
    }
    stack_tree_add_row(state, row);
}

static void finish(void *argument, Buffer *out) {
    FlameRows *state = argument;
    flame_lay_out(&state->graph, state->tree);
    flame_draw(&state->graph, out);
}

const Writer flamegraph_writer = {
    .name = "prof_flamegraph",
    .text_count = 1,
    .value_count = 1,
    .has_options = true,
    .begin = begin_plain,
    .add = add,
    .finish = finish,
};

const Writer flamegraph_diff_writer = {
    .name = "prof_flamegraph_diff",
    .text_count = 1,
    .value_count = 2,
    .has_options = true,
    .begin = begin_diff,
    .add = add,
    .finish = finish,
};
