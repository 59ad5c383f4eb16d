/* prof_series: a row for each function at each position. */
#include "tables/timeline.h"

enum {
    POSITION = FOLLOWED_COLUMN_COUNT,
    PROFILE,
    TAGS,
    NODE_ID,
    SELF,
    TOTAL,
    SELF_PCT,
    TOTAL_PCT,
    UNIT,
    METRIC,
    RUNS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    FOLLOWED_COLUMNS,
    [POSITION] = {"position", CELL_INTEGER, BY_VALUE},
    [PROFILE] = {"profile", CELL_TEXT, BY_VALUE},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
    [NODE_ID] = {"node_id", CELL_INTEGER, BY_VALUE},
    [SELF] = {"self", CELL_REAL, BY_SCAN},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},
    [SELF_PCT] = {"self_pct", CELL_REAL, BY_SCAN},
    [TOTAL_PCT] = {"total_pct", CELL_REAL, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},
    [RUNS] = {"runs", CELL_INTEGER, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    const Series *series = timeline_of(rows)->series;
    return (uint64_t)series->functions.count * series->positions.count;
}

static RowRange find_rows(Rows *rows, int64_t id) {
    const Series *series = timeline_of(rows)->series;
    return followed_rows(series, id, series->positions.count);
}

static Cell point_cell(const Timeline *timeline, uint32_t function, uint32_t position, int column) {
    SeriesPoint point = series_point(timeline->series, function, position);
    double divisor =
        timeline->takes_sum ? 1 : timeline->series->positions.items[position].run_count;
    switch (column) {
    case NODE_ID:
        return timeline->is_merged ? NULL_CELL : integer_cell(point.node_id);
    case SELF:
        return real_cell(point.sum.self / divisor);
    case TOTAL:
        return real_cell(point.sum.total / divisor);
    case SELF_PCT:
        return real_cell(point.pcts.self);
    default:
        return real_cell(point.pcts.total);
    }
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Timeline *timeline = timeline_of(rows);
    const Series *series = timeline->series;
    uint32_t function = (uint32_t)(row / series->positions.count);
    uint32_t position = (uint32_t)(row % series->positions.count);
    if (column < FOLLOWED_COLUMN_COUNT) {
        return followed_cell(series, function, column);
    }
    switch (column) {
    case POSITION:
        return integer_cell((int64_t)position + 1);
    case PROFILE:
        return text_cell(timeline->labels.items[position].profile);
    case TAGS:
        return text_cell(timeline->labels.items[position].tags_json);
    case UNIT:
        return text_cell(timeline->unit);
    case METRIC:
        return text_cell(timeline->metric);
    case RUNS:
        return integer_cell((int64_t)series->positions.items[position].run_count);
    default:
        return point_cell(timeline, function, position, column);
    }
}

const Table SERIES_TABLE = {
    .name = "series",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_SERIES,
    .usual_row_count = 5000,
    .follow = read_timeline,
    .prepare = prepare,
    .cell = cell,
    .find_rows = find_rows,
};
