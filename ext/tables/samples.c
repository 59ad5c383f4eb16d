/* A row for each recorded sample. */
#include "model/costs.h"
#include "model/frame_text.h"
#include "tables/shown_names.h"

enum {
    PROFILE,
    ID,
    NODE_ID,
    NAME,
    STACK,
    DEPTH,
    VALUE,
    UNIT,
    METRIC,
    COUNT,
    TIME,
    PID,
    TID,
    THREAD,
    LABELS,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},  [ID] = {"id", CELL_INTEGER, BY_RANGE},
    [NODE_ID] = {"node_id", CELL_INTEGER, BY_VALUE}, [NAME] = {"name", CELL_TEXT, BY_VALUE},
    [STACK] = {"stack", CELL_TEXT, BY_VALUE},        [DEPTH] = {"depth", CELL_INTEGER, BY_SCAN},
    [VALUE] = {"value", CELL_REAL, BY_SCAN},         [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},       [COUNT] = {"count", CELL_INTEGER, BY_SCAN},
    [TIME] = {"time", CELL_REAL, BY_SCAN},           [PID] = {"pid", CELL_INTEGER, BY_SCAN},
    [TID] = {"tid", CELL_INTEGER, BY_VALUE},         [THREAD] = {"thread", CELL_TEXT, BY_VALUE},
    [LABELS] = {"labels", CELL_TEXT, BY_SCAN},       [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    profile_need_samples(rows->profile);
    return rows->metric->values.count;
}

static RowRange find_rows(Rows *rows, int64_t id) {
    uint32_t row = find_sample_by_id(rows->metric, id);
    return row == NO_ID ? (RowRange){0, 0} : (RowRange){row, (uint64_t)row + 1};
}

static void add_frame(Rows *rows, const Frame *frame) {
    const Profile *profile = rows->profile;
    const Function *function = &profile->functions.items[frame->function];
    FrameText text = {shown_name(rows, frame->function), NO_TEXT, NO_LINE};
    if (rows->item->options->naming == NAMES_FULL) {
        text.file = profile_text(profile, frame_file(profile, frame));
        text.line = frame->line == NO_LINE ? function->line : frame->line;
    }
    size_t start = rows->text.len;
    frame_text_add(&rows->text, text);
    frame_text_fit_in_stack(&rows->text, start);
}

static Cell stack_cell(Rows *rows, StackId stack) {
    const Profile *profile = rows->profile;
    IdArray *frames = rows->state;
    profile_stack_frames(profile, stack, rows->heap, frames);
    for (size_t i = 0; i < frames->count; i++) {
        if (i > 0) {
            buffer_add_char(&rows->text, ';');
        }
        add_frame(rows, &profile->frames.items[frames->items[i]]);
    }
    return text_cell(buffer_text(&rows->text));
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const Metric *metric = rows->metric;
    SampleId sample = metric_sample(metric, row);
    StackId stack = profile->samples.stacks.items[sample];
    switch (column) {
    case ID:
        return integer_cell((int64_t)sample + 1);
    case NODE_ID:
        return function_id_cell(profile, profile_stack_leaf(profile, stack));
    case NAME:
        return function_name_cell(profile, profile_stack_leaf(profile, stack));
    case STACK:
        return stack_cell(rows, stack);
    case DEPTH:
        return integer_cell(profile->stacks.items[stack].depth);
    case VALUE:
        return cost_cell(metric, metric->values.items[row]);
    case UNIT:
        return string_cell(profile, metric->unit);
    case METRIC:
        return string_cell(profile, metric->name);
    case COUNT:
        return integer_cell(metric_sample_count(metric, row));
    case TIME:
        return real_cell(profile_sample_time(profile, sample));
    case PID:
        return integer_cell(profile_sample_context(profile, sample)->pid);
    case TID:
        return integer_cell(profile_sample_context(profile, sample)->tid);
    case THREAD:
        return string_cell(profile, profile_sample_context(profile, sample)->thread);
    case LABELS:
        return string_cell(profile, profile_sample_context(profile, sample)->labels);
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table SAMPLES_TABLE = {
    .name = "samples",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .usual_row_count = 10000,
    .state_size = sizeof(IdArray),
    .find_rows = find_rows,
    .prepare = prepare,
    .cell = cell,
};
