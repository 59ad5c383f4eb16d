/* prof_trend: a row for each function, about the largest step in its cost. */
#include "analysis/compare/step_causes.h"
#include "base/json_write.h"
#include "model/costs.h"
#include "tables/timeline.h"

enum {
    SPARK = FOLLOWED_COLUMN_COUNT,
    CHANGED_AT,
    MEAN_BEFORE,
    MEAN_AFTER,
    GROWTH_PCT,
    P_VALUE,
    IS_CAUSE,
    UNIT,
    POSITION,
    MEASURE,
    COLUMN_COUNT,
};

enum {
    MOST_SPARK_WIDTH = 40
};

static const Column COLUMNS[COLUMN_COUNT] = {
    FOLLOWED_COLUMNS,
    [SPARK] = {"spark", CELL_TEXT, BY_SCAN},
    [CHANGED_AT] = {"changed_at", CELL_TEXT, BY_SCAN},
    [MEAN_BEFORE] = {"before", CELL_REAL, BY_SCAN},
    [MEAN_AFTER] = {"after", CELL_REAL, BY_SCAN},
    [GROWTH_PCT] = {"growth_pct", CELL_REAL, BY_SCAN},
    [P_VALUE] = {"p_value", CELL_REAL, BY_SCAN},
    [IS_CAUSE] = {"is_cause", CELL_INTEGER, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [POSITION] = {"position", CELL_INTEGER, BY_SCAN},
    [MEASURE] = {"measure", CELL_TEXT, BY_SCAN},
};

/* Each is filled in when it is first asked for. */
typedef struct {
    const Trend *trend;
    const CostStep *steps;
    const bool *is_cause;
} TrendFindings;

static TrendFindings *findings_of(Timeline *timeline) {
    Heap *heap = timeline->view.heap;
    void **attachment = view_attachment(&timeline->view, COLUMNS, 0);
    if (!*attachment) {
        TrendFindings *findings = HEAP_NEW(heap, TrendFindings);
        findings->trend = trend_of(heap, timeline->series);
        findings->steps = find_steps(heap, findings->trend);
        *attachment = findings;
    }
    return *attachment;
}

static bool is_cause(Timeline *timeline, uint32_t function) {
    TrendFindings *findings = findings_of(timeline);
    if (!findings->is_cause) {
        findings->is_cause =
            mark_step_causes(timeline->view.heap, findings->trend, findings->steps);
    }
    return findings->is_cause[function];
}

static uint64_t prepare(Rows *rows) {
    return timeline_of(rows)->series->functions.count;
}

static RowRange find_rows(Rows *rows, int64_t id) {
    return followed_rows(timeline_of(rows)->series, id, 1);
}

/* The mean cost of a run in each of `width` equal stretches of the positions. */
static void find_heights(const Series *series, const SeriesFunction *function, size_t width,
                         double *heights) {
    size_t count = series->positions.count;
    if (count == 0) {
        return;
    }
    double run_counts[MOST_SPARK_WIDTH] = {0};
    for (size_t position = 0; position < count; position++) {
        run_counts[position * width / count] += series->positions.items[position].run_count;
    }
    bool is_total = trend_follows_total(function);
    for (uint32_t i = 0; i < function->sighting_count; i++) {
        const FunctionSighting *seen = function->sightings[i];
        heights[position_of_sighting(series, seen) * width / count] +=
            followed_cost(seen->cost, is_total);
    }
    for (size_t i = 0; i < width; i++) {
        heights[i] /= run_counts[i];
    }
}

/* The scale starts at 0, so that noise does not look like a step. */
static Text spark(Buffer *text, const Series *series, const SeriesFunction *function) {
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const size_t top = COUNT_OF(blocks) - 1;
    size_t count = series->positions.count;
    size_t width = count < MOST_SPARK_WIDTH ? count : MOST_SPARK_WIDTH;
    double heights[MOST_SPARK_WIDTH] = {0};
    find_heights(series, function, width, heights);
    double low = 0;
    double high = 0;
    for (size_t i = 0; i < width; i++) {
        low = fmin(low, heights[i]);
        high = fmax(high, heights[i]);
    }
    for (size_t i = 0; i < width; i++) {
        double level = (heights[i] - low) / (high > low ? high - low : 1);
        buffer_add_string(text, isfinite(level) ? blocks[lround(level * (double)top)] : " ");
    }
    return buffer_text(text);
}

/* A tag that is itself called `profile` keeps that key. */
static Text changed_at(Buffer *json, const PositionLabel *label) {
    Text key = text_of("profile");
    if (tags_value(&label->tags, key).ptr) {
        return label->tags_json;
    }
    if (label->tags.count) {
        buffer_add(json, text_head(label->tags_json, label->tags_json.len - 1));
    }
    json_put_key(json, key);
    json_put_string(json, label->profile);
    return json_end_object(json);
}

static Cell step_cell(Rows *rows, const CostStep *step, int column) {
    switch (column) {
    case CHANGED_AT:
        return step->split == NO_SPLIT
                   ? NULL_CELL
                   : text_cell(
                         changed_at(&rows->text, &timeline_of(rows)->labels.items[step->split]));
    case POSITION:
        return step->split == NO_SPLIT ? NULL_CELL : integer_cell((int64_t)step->split + 1);
    case MEAN_BEFORE:
        return real_cell(step->means[BEFORE]);
    case MEAN_AFTER:
        return real_cell(step->means[AFTER]);
    case GROWTH_PCT:
        return real_cell(
            percent_of(step->means[AFTER] - step->means[BEFORE], fabs(step->means[BEFORE])));
    default:
        return real_cell(step->p_value);
    }
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    Timeline *timeline = timeline_of(rows);
    const SeriesFunction *function = &timeline->series->functions.items[row];
    if (column < FOLLOWED_COLUMN_COUNT) {
        return followed_cell(timeline->series, (uint32_t)row, column);
    }
    switch (column) {
    case SPARK:
        return text_cell(spark(&rows->text, timeline->series, function));
    case IS_CAUSE:
        return integer_cell(is_cause(timeline, (uint32_t)row));
    case UNIT:
        return text_cell(timeline->unit);
    case MEASURE:
        return text_cell(text_of(trend_follows_total(function) ? "total" : "self"));
    default:
        return step_cell(rows, &findings_of(timeline)->steps[row], column);
    }
}

const Table TREND_TABLE = {
    .name = "trend",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_SERIES,
    .usual_row_count = 500,
    .follow = read_timeline_for_trend,
    .prepare = prepare,
    .cell = cell,
    .find_rows = find_rows,
};
