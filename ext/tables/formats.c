/* A row for each format that can be read. */
#include "tables/table.h"

enum {
    FORMAT,
    DESCRIPTION,
    HAS_STACKS,
    PRODUCED_BY,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [FORMAT] = {"format", CELL_TEXT, BY_SCAN},
    [DESCRIPTION] = {"description", CELL_TEXT, BY_SCAN},
    [HAS_STACKS] = {"has_stacks", CELL_INTEGER, BY_SCAN},
    [PRODUCED_BY] = {"produced_by", CELL_TEXT, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    (void)rows;
    return format_count();
}

static bool has_row(Rows *rows, uint64_t row) {
    (void)rows;
    return format_is_listed(format_at(row));
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    (void)rows;
    const Format *format = format_at(row);
    switch (column) {
    case FORMAT:
        return text_cell(text_of(format->name));
    case DESCRIPTION:
        return text_cell(text_of(format->description));
    case HAS_STACKS:
        return integer_cell(format->has_stacks);
    case PRODUCED_BY:
        return text_cell(text_of(format->produced_by));
    default:
        return NULL_CELL;
    }
}

const Table FORMATS_TABLE = {
    .name = "formats",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_FIXED,
    .usual_row_count = 20,
    .prepare = prepare,
    .has_row = has_row,
    .cell = cell,
};
