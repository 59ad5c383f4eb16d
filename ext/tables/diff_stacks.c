/* prof_diff_stacks: a row for each stack of two versions. */
#include "model/distinct_names.h"
#include "model/frame_text.h"
#include "tables/sides.h"

enum {
    STACK,
    BEFORE_VALUE,
    AFTER_VALUE,
    UNIT,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [STACK] = {"stack", CELL_TEXT, BY_VALUE},
    [BEFORE_VALUE] = {"before", CELL_REAL, BY_SCAN},
    [AFTER_VALUE] = {"after", CELL_REAL, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
};

static const Text *name_functions(Sides *sides) {
    Heap *scratch = heap_child(task_scratch(heap_task(sides->view.heap)));
    size_t count = sides->comparison->functions.count;
    PlacedName *functions = HEAP_ARRAY(scratch, PlacedName, count);
    for (size_t i = 0; i < count; i++) {
        const Identity *latest = latest_identity(&sides->comparison->functions.items[i]);
        Text file = identity_shown_file(latest);
        functions[i] = (PlacedName){latest->name, file.len ? file : latest->module, latest->line,
                                    latest->col, (int64_t)i + 1};
    }
    const Text *names = distinct_names(sides->view.heap, functions, count, sides->has_full_names);
    heap_release(scratch);
    return names;
}

static uint64_t prepare(Rows *rows) {
    Sides *sides = sides_of(rows);
    if (!sides->names) {
        sides->names = name_functions(sides);
    }
    return sides->stacks->selfs.count;
}

static bool has_row(Rows *rows, uint64_t row) {
    const StackSums *self = &sides_of(rows)->stacks->selfs.items[row];
    return self->sides[BEFORE] != 0 || self->sides[AFTER] != 0;
}

static Cell stack_cell(Rows *rows, uint32_t leaf) {
    const Sides *sides = sides_of(rows);
    const TrieNode *nodes = sides->stacks->trie.nodes.items;
    IdArray *functions = rows->state;
    functions->count = 0;
    for (uint32_t node = leaf; node != TRIE_ROOT; node = nodes[node].parent) {
        array_append(rows->heap, functions, nodes[node].label);
    }
    for (size_t i = functions->count; i-- > 0;) {
        size_t start = rows->text.len;
        buffer_add(&rows->text, sides->names[functions->items[i]]);
        frame_text_fit_in_stack(&rows->text, start);
        if (i > 0) {
            buffer_add_char(&rows->text, ';');
        }
    }
    return text_cell(buffer_text(&rows->text));
}

static Cell mean_cell(const Sides *sides, uint64_t row, int side) {
    return real_cell(sides->stacks->selfs.items[row].sides[side] /
                     sides->comparison->noise.run_counts[side]);
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    switch (column) {
    case STACK:
        return stack_cell(rows, (uint32_t)row);
    case BEFORE_VALUE:
        return mean_cell(sides_of(rows), row, BEFORE);
    case AFTER_VALUE:
        return mean_cell(sides_of(rows), row, AFTER);
    default:
        return text_cell(sides_of(rows)->unit);
    }
}

const Table DIFF_STACKS_TABLE = {
    .name = "diff_stacks",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_COMPARISON,
    .needs_stacks = true,
    .usual_row_count = 10000,
    .state_size = sizeof(IdArray),
    .compare = read_sides_with_stacks,
    .prepare = prepare,
    .has_row = has_row,
    .cell = cell,
};
