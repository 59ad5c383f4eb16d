/* prof_diff: a row for each function of two versions. */
#include "analysis/compare/causes.h"
#include "tables/sides.h"

enum {
    NAME,
    FILE_NAME,
    MATCH,
    BEFORE_NAME,
    BEFORE_FILE,
    BEFORE_LINE,
    AFTER_LINE,
    BEFORE_SELF,
    AFTER_SELF,
    DELTA_SELF,
    BEFORE_TOTAL,
    AFTER_TOTAL,
    DELTA_TOTAL,
    BEFORE_PCT,
    AFTER_PCT,
    DELTA_PCT,
    P_VALUE,
    UNIT,
    P_TOTAL,
    IS_CAUSE,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [NAME] = {"name", CELL_TEXT, BY_VALUE},
    [FILE_NAME] = {"file", CELL_TEXT, BY_VALUE},
    [MATCH] = {"match", CELL_TEXT, BY_SCAN},
    [BEFORE_NAME] = {"before_name", CELL_TEXT, BY_VALUE},
    [BEFORE_FILE] = {"before_file", CELL_TEXT, BY_VALUE},
    [BEFORE_LINE] = {"before_line", CELL_INTEGER, BY_SCAN},
    [AFTER_LINE] = {"after_line", CELL_INTEGER, BY_SCAN},
    [BEFORE_SELF] = {"before_self", CELL_REAL, BY_SCAN},
    [AFTER_SELF] = {"after_self", CELL_REAL, BY_SCAN},
    [DELTA_SELF] = {"delta_self", CELL_REAL, BY_SCAN},
    [BEFORE_TOTAL] = {"before_total", CELL_REAL, BY_SCAN},
    [AFTER_TOTAL] = {"after_total", CELL_REAL, BY_SCAN},
    [DELTA_TOTAL] = {"delta_total", CELL_REAL, BY_SCAN},
    [BEFORE_PCT] = {"before_pct", CELL_REAL, BY_SCAN},
    [AFTER_PCT] = {"after_pct", CELL_REAL, BY_SCAN},
    [DELTA_PCT] = {"delta_pct", CELL_REAL, BY_SCAN},
    [P_VALUE] = {"p_value", CELL_REAL, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [P_TOTAL] = {"p_total", CELL_REAL, BY_SCAN},
    [IS_CAUSE] = {"is_cause", CELL_INTEGER, BY_SCAN},
};

static uint64_t prepare(Rows *rows) {
    return sides_of(rows)->comparison->functions.count;
}

static const Identity *identity_on(const ComparedFunction *function, int side) {
    static const Identity nobody = {.line = NO_LINE, .col = NO_LINE};
    return function->identities[side] ? function->identities[side] : &nobody;
}

static double mean_pct(const Noise *noise, const ComparedFunction *function, int side) {
    return function->self_pct_sums[side] / noise->run_counts[side];
}

static double number_of(const Noise *noise, const ComparedFunction *function, int column) {
    switch (column) {
    case BEFORE_SELF:
        return measured_mean(noise, &function->self, BEFORE);
    case AFTER_SELF:
        return measured_mean(noise, &function->self, AFTER);
    case DELTA_SELF:
        return measured_change(noise, &function->self);
    case BEFORE_TOTAL:
        return measured_mean(noise, &function->total, BEFORE);
    case AFTER_TOTAL:
        return measured_mean(noise, &function->total, AFTER);
    case DELTA_TOTAL:
        return measured_change(noise, &function->total);
    case BEFORE_PCT:
        return mean_pct(noise, function, BEFORE);
    case AFTER_PCT:
        return mean_pct(noise, function, AFTER);
    case DELTA_PCT:
        return mean_pct(noise, function, AFTER) - mean_pct(noise, function, BEFORE);
    case P_VALUE:
        return p_value_of_cost(noise, &function->self);
    default:
        return p_value_of_cost(noise, &function->total);
    }
}

static bool is_cause(Sides *sides, uint64_t row) {
    if (!sides->is_cause) {
        sides->is_cause = mark_causes(sides->view.heap, sides->comparison, USUAL_THRESHOLDS.max_p);
    }
    return sides->is_cause[row];
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    Sides *sides = sides_of(rows);
    const ComparedFunction *function = &sides->comparison->functions.items[row];
    switch (column) {
    case NAME:
        return text_cell(latest_identity(function)->name);
    case FILE_NAME:
        return text_cell(identity_shown_file(latest_identity(function)));
    case MATCH:
        return text_cell(text_of(match_word(function)));
    case BEFORE_NAME:
        return text_cell(identity_on(function, BEFORE)->name);
    case BEFORE_FILE:
        return text_cell(identity_shown_file(identity_on(function, BEFORE)));
    case BEFORE_LINE:
        return line_cell(identity_on(function, BEFORE)->line);
    case AFTER_LINE:
        return line_cell(identity_on(function, AFTER)->line);
    case UNIT:
        return text_cell(sides->unit);
    case IS_CAUSE:
        return integer_cell(is_cause(sides, row));
    default:
        return real_cell(number_of(&sides->comparison->noise, function, column));
    }
}

const Table DIFF_TABLE = {
    .name = "diff",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_COMPARISON,
    .usual_row_count = 500,
    .compare = read_sides,
    .prepare = prepare,
    .cell = cell,
};
