/* A row for each function. */
#include "model/costs.h"
#include "tables/table.h"

enum {
    PROFILE,
    ID,
    NAME,
    FILE_NAME,
    LINE,
    COL,
    MODULE,
    SELF,
    TOTAL,
    SELF_PCT,
    TOTAL_PCT,
    CALLS,
    UNIT,
    METRIC,
    KEY,
    EXTRA,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [ID] = {"id", CELL_INTEGER, BY_ID},
    [NAME] = {"name", CELL_TEXT, BY_VALUE},
    [FILE_NAME] = {"file", CELL_TEXT, BY_VALUE},
    [LINE] = {"line", CELL_INTEGER, BY_VALUE},
    [COL] = {"col", CELL_INTEGER, BY_SCAN},
    [MODULE] = {"module", CELL_TEXT, BY_VALUE},
    [SELF] = {"self", CELL_REAL, BY_SCAN},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},
    [SELF_PCT] = {"self_pct", CELL_REAL, BY_SCAN},
    [TOTAL_PCT] = {"total_pct", CELL_REAL, BY_SCAN},
    [CALLS] = {"calls", CELL_INTEGER, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},
    [KEY] = {"key", CELL_TEXT, BY_VALUE},
    [EXTRA] = {"extra", CELL_TEXT, BY_SCAN},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    metric_need_costs(rows->profile, rows->metric);
    return rows->profile->functions.count;
}

static bool has_row(Rows *rows, uint64_t row) {
    return !rows->profile->functions.items[row].is_absent;
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const Metric *metric = rows->metric;
    const Function *function = &profile->functions.items[row];
    switch (column) {
    case ID:
        return integer_cell(function->id);
    case NAME:
        return string_cell(profile, function->name);
    case FILE_NAME:
        return string_cell(profile, function->file);
    case LINE:
        return line_cell(function->line);
    case COL:
        return line_cell(function->col);
    case MODULE:
        return string_cell(profile, function->module);
    case SELF:
        return cost_cell(metric, metric->costs.items[row].self);
    case TOTAL:
        return cost_cell(metric, metric->costs.items[row].total);
    case SELF_PCT:
        return real_cell(function_pcts(metric, (FunctionId)row).self);
    case TOTAL_PCT:
        return real_cell(function_pcts(metric, (FunctionId)row).total);
    case CALLS:
        return integer_cell(function_calls(profile, metric, (FunctionId)row));
    case UNIT:
        return string_cell(profile, metric->unit);
    case METRIC:
        return string_cell(profile, metric->name);
    case KEY:
        profile_add_key(profile, function, &rows->text);
        return text_cell(buffer_text(&rows->text));
    case EXTRA:
        return string_cell(profile, function->extra);
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table NODES_TABLE = {
    .name = "nodes",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .usual_row_count = 500,
    .has_row = has_row,
    .prepare = prepare,
    .cell = cell,
};
