/* A row for each measure that a profile has. */
#include "tables/table.h"

enum {
    PROFILE,
    METRIC,
    UNIT,
    TOTAL,
    IS_DEFAULT,
    TAGS,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [PROFILE] = {"profile", CELL_TEXT, BY_PROFILE},
    [METRIC] = {"metric", CELL_TEXT, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [TOTAL] = {"total", CELL_REAL, BY_SCAN},
    [IS_DEFAULT] = {"is_default", CELL_INTEGER, BY_SCAN},
    [TAGS] = {"tags", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    return rows->profile->metrics.count;
}

/* A reshaped profile's default is whichever metric it was made for, so ask the original. */
static bool is_default(const ScanItem *item, uint64_t row) {
    const Profile *original = item->document->profiles.items[item->place.part - 1];
    return original->metrics.items[row] == original->default_metric;
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Profile *profile = rows->profile;
    const Metric *metric = profile->metrics.items[row];
    switch (column) {
    case METRIC:
        return string_cell(profile, metric->name);
    case UNIT:
        return string_cell(profile, metric->unit);
    case TOTAL:
        if (profile_first_loss(profile, metric) && !rows->item->options->allows_partial) {
            return NULL_CELL;
        }
        return cost_cell(metric, metric->total);
    case IS_DEFAULT:
        return integer_cell(is_default(rows->item, row));
    case TAGS:
        return text_cell(rows->item->tags_json);
    default:
        return NULL_CELL;
    }
}

const Table METRICS_TABLE = {
    .name = "metrics",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .usual_row_count = 2,
    .prepare = prepare,
    .cell = cell,
};
