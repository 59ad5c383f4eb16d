/* Reading the runs of a source as a series, once in a statement. */
#ifndef PROFVTAB_TABLES_TIMELINE_H
#define PROFVTAB_TABLES_TIMELINE_H

#include "analysis/compare/series.h"
#include "tables/table.h"

typedef struct {
    Text profile;
    Tags tags; /* those that all its runs share */
    Text tags_json;
} PositionLabel;

typedef struct {
    ScanItem item; /* first, so that the item leads back to this */
    View view;
    const Series *series;
    ARRAY(PositionLabel) labels;
    bool is_merged; /* a position is a group of runs */
    bool takes_sum; /* of those, and not their mean */
    Text unit;
    Text metric;
} Timeline;

/* For Table.follow. */
const ScanItem *read_timeline(BoundSource source);
const ScanItem *read_timeline_for_trend(BoundSource source);

static inline Timeline *timeline_of(const Rows *rows) {
    return (Timeline *)rows->item;
}

/* Both tables start with these columns. */
enum {
    FOLLOWED_ID,
    FOLLOWED_NAME,
    FOLLOWED_FILE,
    FOLLOWED_LINE,
    FOLLOWED_COLUMN_COUNT,
};

#define FOLLOWED_COLUMNS                                                                           \
    [FOLLOWED_ID] = {"function_id", CELL_INTEGER, BY_RANGE},                                       \
    [FOLLOWED_NAME] = {"name", CELL_TEXT, BY_VALUE},                                               \
    [FOLLOWED_FILE] = {"file", CELL_TEXT, BY_VALUE},                                               \
    [FOLLOWED_LINE] = {"line", CELL_INTEGER, BY_SCAN}

Cell followed_cell(const Series *series, uint32_t function, int column);

/* The rows of a function_id, in a table that has `rows_each` for each function. */
RowRange followed_rows(const Series *series, int64_t id, uint64_t rows_each);

#endif
