/* A row for each caller and callee. */
#include "model/costs.h"
#include "tables/shown_names.h"

enum {
    PROFILE,
    CALLER_ID,
    CALLEE_ID,
    CALLER,
    CALLEE,
    TOTAL,
    PCT_OF_CALLER,
    PCT_OF_CALLEE,
    CALLS,
    UNIT,
    METRIC,
    EXTRA,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [CALLER_ID] = {"caller_id", CELL_INTEGER, BY_ID},
    [CALLEE_ID] = {"callee_id", CELL_INTEGER, BY_ID},
    [CALLER] = {"caller", CELL_TEXT, BY_VALUE},
    [CALLEE] = {"callee", CELL_TEXT, BY_VALUE},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},
    [PCT_OF_CALLER] = {"pct_of_caller", CELL_REAL, BY_SCAN},
    [PCT_OF_CALLEE] = {"pct_of_callee", CELL_REAL, BY_SCAN},
    [CALLS] = {"calls", CELL_INTEGER, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},
    [EXTRA] = {"extra", CELL_TEXT, BY_SCAN},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    EdgeSet *set = rows->state;
    metric_need_costs(rows->profile, rows->metric);
    *set = metric_edges(rows->profile, rows->metric);
    return set->count;
}

static Cell share_cell(const Metric *metric, double printed, double total, FunctionId end) {
    return real_cell(isnan(printed) ? percent_of(total, metric->costs.items[end].total) : printed);
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const Metric *metric = rows->metric;
    const EdgeSet *set = rows->state;
    const Edge *edge = &set->edges[row];
    switch (column) {
    case CALLER_ID:
        return function_id_cell(profile, edge->caller);
    case CALLEE_ID:
        return function_id_cell(profile, edge->callee);
    case CALLER:
        return text_cell(shown_name(rows, edge->caller));
    case CALLEE:
        return text_cell(shown_name(rows, edge->callee));
    case TOTAL:
        return cost_cell(metric, set->totals[row]);
    case PCT_OF_CALLER:
        return share_cell(metric, edge->pct_of_caller, set->totals[row], edge->caller);
    case PCT_OF_CALLEE:
        return share_cell(metric, edge->pct_of_callee, set->totals[row], edge->callee);
    case CALLS:
        return integer_cell(edge->calls);
    case UNIT:
        return string_cell(profile, metric->unit);
    case METRIC:
        return string_cell(profile, metric->name);
    case EXTRA:
        return string_cell(profile, edge->extra);
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table EDGES_TABLE = {
    .name = "edges",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .usual_row_count = 1000,
    .state_size = sizeof(EdgeSet),
    .prepare = prepare,
    .cell = cell,
};
