/* A row for each running line of a function. */
#include "model/lines.h"
#include "model/costs.h"
#include "tables/table.h"

enum {
    PROFILE,
    NODE_ID,
    NAME,
    FILE_NAME,
    LINE,
    SELF,
    TOTAL,
    SELF_PCT,
    TOTAL_PCT,
    UNIT,
    METRIC,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},  [NODE_ID] = {"node_id", CELL_INTEGER, BY_ID},
    [NAME] = {"name", CELL_TEXT, BY_VALUE},          [FILE_NAME] = {"file", CELL_TEXT, BY_VALUE},
    [LINE] = {"line", CELL_INTEGER, BY_VALUE},       [SELF] = {"self", CELL_REAL, BY_SCAN},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},         [SELF_PCT] = {"self_pct", CELL_REAL, BY_SCAN},
    [TOTAL_PCT] = {"total_pct", CELL_REAL, BY_SCAN}, [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},       [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    LineSet *set = rows->state;
    *set = metric_lines(rows->profile, rows->metric);
    return set->count;
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const Metric *metric = rows->metric;
    const LineSet *set = rows->state;
    const SourceLine *line = &set->lines[row];
    switch (column) {
    case NODE_ID:
        return function_id_cell(profile, line->function);
    case NAME:
        return function_name_cell(profile, line->function);
    case FILE_NAME:
        return string_cell(profile, line->file);
    case LINE:
        return line_cell(line->line);
    case SELF:
        return cost_cell(metric, set->costs[row].self);
    case TOTAL:
        return cost_cell(metric, set->costs[row].total);
    case SELF_PCT:
        return real_cell(percent_of(set->costs[row].self, metric->pct_base));
    case TOTAL_PCT:
        return real_cell(percent_of(set->costs[row].total, metric->pct_base));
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

const Table LINES_TABLE = {
    .name = "lines",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .needs_lines = true,
    .usual_row_count = 2000,
    .state_size = sizeof(LineSet),
    .prepare = prepare,
    .cell = cell,
};
