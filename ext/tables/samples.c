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

enum {
    MOST_SPELLED_BYTES = 16 * MIB,
    COPIED_AT_ONCE = 64, /* a copy of a fixed size takes no call and no branch */
    ROWS_PER_FETCH = 4,
};

typedef struct {
    uint32_t start;
    uint32_t size; /* 0 until the frame is spelled */
} SpelledFrame;

/* A view's frames as `stack` shows them, each with a ";" after it. */
typedef struct {
    Buffer text; /* has COPIED_AT_ONCE bytes to spare */
    SpelledFrame *of_frames;
} Spellings;

static Spellings *spellings_of(const Rows *rows) {
    static const char owner = 0;
    View *view = rows->item->view;
    void **attachment = view_attachment(view, &owner, rows->item->options->naming);
    if (!*attachment) {
        Spellings *spellings = HEAP_NEW(view->heap, Spellings);
        spellings->text.heap = view->heap;
        spellings->of_frames = HEAP_ARRAY(view->heap, SpelledFrame, rows->profile->frames.count);
        *attachment = spellings;
    }
    return *attachment;
}

static void add_new_frame(Rows *rows, Spellings *spellings, FrameId id) {
    const Profile *profile = rows->profile;
    const Frame *frame = &profile->frames.items[id];
    const Function *function = &profile->functions.items[frame->function];
    FrameText text = {shown_name(rows, frame->function), NO_TEXT, NO_LINE};
    if (rows->item->options->naming == NAMES_FULL) {
        text.file = profile_text(profile, frame_file(profile, frame));
        text.line = frame->line == NO_LINE ? function->line : frame->line;
    }
    size_t start = rows->text.len;
    frame_text_add(&rows->text, text);
    frame_text_fit_in_stack(&rows->text, start);
    buffer_add_char(&rows->text, ';');

    Text spelled = text_from(buffer_text(&rows->text), start);
    Buffer *kept = &spellings->text;
    if (kept->len + spelled.len <= MOST_SPELLED_BYTES) {
        buffer_room(kept, spelled.len + COPIED_AT_ONCE);
        spellings->of_frames[id] = (SpelledFrame){(uint32_t)kept->len, (uint32_t)spelled.len};
        buffer_add(kept, spelled);
    }
}

static void add_frame(Rows *rows, Spellings *spellings, FrameId id) {
    SpelledFrame spelling = spellings->of_frames[id];
    if (spelling.size == 0) {
        add_new_frame(rows, spellings, id);
        return;
    }
    const char *from = spellings->text.data + spelling.start;
    char *to = buffer_room(&rows->text, spelling.size + COPIED_AT_ONCE);
    rows->text.len += spelling.size;
    memcpy(to, from, COPIED_AT_ONCE);
    if (spelling.size > COPIED_AT_ONCE) {
        memcpy(to, from, spelling.size);
    }
}

static const Stack *stack_of_row(const Rows *rows, uint64_t row) {
    const Profile *profile = rows->profile;
    return &profile->stacks.items[profile->samples.stacks.items[metric_sample(rows->metric, row)]];
}

/* Rows mostly come in order, and their stacks lie all over memory. Each step loads what the one
 * after it reads. gcc drops a call that only prefetches, unless it is inlined. */
static inline __attribute__((always_inline)) void prefetch_stacks(const Rows *rows, uint64_t row) {
    const Profile *profile = rows->profile;
    uint64_t near = row + ROWS_PER_FETCH;
    uint64_t middle = near + ROWS_PER_FETCH;
    uint64_t far = middle + ROWS_PER_FETCH;
    if (far >= rows->metric->values.count || profile->stack_frames.count == 0) {
        return;
    }
    __builtin_prefetch(stack_of_row(rows, far));
    const Stack *stack = stack_of_row(rows, middle);
    __builtin_prefetch(stack_run(profile, stack));
    __builtin_prefetch(&profile->stacks.items[stack->parent]);
    const Stack *parent = &profile->stacks.items[stack_of_row(rows, near)->parent];
    __builtin_prefetch(stack_run(profile, parent));
    __builtin_prefetch(stack_run(profile, parent) + parent->length / 2);
    __builtin_prefetch(stack_run(profile, parent) + parent->length);
}

static Cell stack_cell(Rows *rows, StackId stack) {
    IdArray *frames = rows->state;
    profile_stack_frames(rows->profile, stack, rows->heap, frames);
    Spellings *spellings = spellings_of(rows);
    for (size_t i = 0; i < frames->count; i++) {
        add_frame(rows, spellings, frames->items[i]);
    }
    rows->text.len -= frames->count > 0; /* the last ";" */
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
        prefetch_stacks(rows, row);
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
