/* A row for each frame of each sample. */
#include "model/costs.h"
#include "tables/table.h"

enum {
    PROFILE,
    SAMPLE_ID,
    DEPTH,
    NODE_ID,
    NAME,
    FILE_NAME,
    LINE,
    IS_LEAF,
    INLINED,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [SAMPLE_ID] = {"sample_id", CELL_INTEGER, BY_RANGE},
    [DEPTH] = {"depth", CELL_INTEGER, BY_SCAN},
    [NODE_ID] = {"node_id", CELL_INTEGER, BY_VALUE},
    [NAME] = {"name", CELL_TEXT, BY_VALUE},
    [FILE_NAME] = {"file", CELL_TEXT, BY_VALUE},
    [LINE] = {"line", CELL_INTEGER, BY_SCAN},
    [IS_LEAF] = {"is_leaf", CELL_INTEGER, BY_SCAN},
    [INLINED] = {"inlined", CELL_INTEGER, BY_SCAN},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

typedef struct {
    const uint64_t *first_rows; /* of each of the metric's samples, and then the number of rows */
    size_t current;             /* the sample whose rows these are */
    RowRange current_rows;
    IdArray frames;
} FrameRows;

static uint64_t *count_rows(const View *view) {
    const Profile *profile = view->profile;
    size_t count = view->metric->values.count;
    uint64_t *first_rows = HEAP_ARRAY(view->heap, uint64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        StackId stack = profile->samples.stacks.items[metric_sample(view->metric, i)];
        first_rows[i + 1] = first_rows[i] + profile->stacks.items[stack].depth;
    }
    return first_rows;
}

static uint64_t prepare(Rows *rows) {
    FrameRows *state = rows->state;
    profile_need_samples(rows->profile);
    void **first_rows = view_attachment(rows->item->view, COLUMNS, 0);
    if (!*first_rows) {
        *first_rows = count_rows(rows->item->view);
    }
    state->first_rows = *first_rows;
    state->current = 0;
    state->current_rows = (RowRange){0, 0};
    return state->first_rows[rows->metric->values.count];
}

static RowRange rows_of(const FrameRows *state, size_t sample) {
    return (RowRange){state->first_rows[sample], state->first_rows[sample + 1]};
}

static RowRange find_rows(Rows *rows, int64_t sample_id) {
    uint32_t sample = find_sample_by_id(rows->metric, sample_id);
    return sample == NO_ID ? (RowRange){0, 0} : rows_of(rows->state, sample);
}

static bool holds(RowRange range, uint64_t row) {
    return row >= range.first && row < range.end;
}

static size_t sample_of_row(const FrameRows *state, size_t sample_count, uint64_t row) {
    size_t next = state->current + 1;
    if (next < sample_count && holds(rows_of(state, next), row)) {
        return next;
    }
    size_t low = 0;
    size_t high = sample_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (state->first_rows[middle] <= row) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

static void move_to_sample_of(Rows *rows, uint64_t row) {
    FrameRows *state = rows->state;
    size_t sample = sample_of_row(state, rows->metric->values.count, row);
    StackId stack = rows->profile->samples.stacks.items[metric_sample(rows->metric, sample)];
    profile_stack_frames(rows->profile, stack, rows->heap, &state->frames);
    state->current = sample;
    state->current_rows = rows_of(state, sample);
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const FrameRows *state = rows->state;
    if (!holds(state->current_rows, row)) {
        move_to_sample_of(rows, row);
    }
    uint64_t depth = row - state->current_rows.first;
    const Frame *frame = &profile->frames.items[state->frames.items[depth]];
    switch (column) {
    case SAMPLE_ID:
        return integer_cell((int64_t)metric_sample(rows->metric, state->current) + 1);
    case DEPTH:
        return integer_cell((int64_t)depth);
    case NODE_ID:
        return function_id_cell(profile, frame->function);
    case NAME:
        return function_name_cell(profile, frame->function);
    case FILE_NAME:
        return string_cell(profile, frame_file(profile, frame));
    case LINE:
        return line_cell(frame->line);
    case IS_LEAF:
        return integer_cell(row + 1 == state->current_rows.end);
    case INLINED:
        return integer_cell(frame->is_inlined);
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table FRAMES_TABLE = {
    .name = "frames",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .usual_row_count = 200000,
    .state_size = sizeof(FrameRows),
    .find_rows = find_rows,
    .prepare = prepare,
    .cell = cell,
};
