/* prof_gate: a row for each regression, the likeliest cause first. */
#include "analysis/compare/causes.h"
#include "base/number.h"
#include "tables/sides.h"

enum {
    NAME,
    FILE_NAME,
    LINE,
    MEASURE,
    COST_BEFORE,
    COST_AFTER,
    UNIT,
    GROWTH_PCT,
    P_VALUE,
    CALLEE,
    MATCH,
    COLUMN_COUNT,
};

static const Column COLUMNS[COLUMN_COUNT] = {
    [NAME] = {"name", CELL_TEXT, BY_SCAN},
    [FILE_NAME] = {"file", CELL_TEXT, BY_SCAN},
    [LINE] = {"line", CELL_INTEGER, BY_SCAN},
    [MEASURE] = {"measure", CELL_TEXT, BY_SCAN},
    [COST_BEFORE] = {"before", CELL_REAL, BY_SCAN},
    [COST_AFTER] = {"after", CELL_REAL, BY_SCAN},
    [UNIT] = {"unit", CELL_TEXT, BY_SCAN},
    [GROWTH_PCT] = {"growth_pct", CELL_REAL, BY_SCAN},
    [P_VALUE] = {"p_value", CELL_REAL, BY_SCAN},
    [CALLEE] = {"callee", CELL_TEXT, BY_SCAN},
    [MATCH] = {"match", CELL_TEXT, BY_SCAN},
};

enum {
    MIN_GROWTH,
    MIN_SHARE,
    MAX_P,
    MAX_TOTAL,
    KEY_COUNT,
};

static const char *const KEYS[KEY_COUNT] = {
    [MIN_GROWTH] = "min_growth",
    [MIN_SHARE] = "min_share",
    [MAX_P] = "max_p",
    [MAX_TOTAL] = "max_total",
};

static const double USUAL_MAX_TOTAL = 25;
static const double NOT_GIVEN = -1;

typedef struct {
    Heap *heap;
    uint64_t sides_number; /* with `limits`, what `causes` is the verdict on */
    double limits[KEY_COUNT];
    Causes causes; /* the whole run is the function NO_ID */
} Verdict;

static double limit_of(Task *task, const Text *values, int key, double usual) {
    Text text = values[key];
    if (!text.ptr) {
        return usual;
    }
    /* These are how SQL writes an infinity, and how SQLite prints one. */
    static const char *const infinities[] = {"1e999", "9e999", "Inf", "inf"};
    double limit = INFINITY;
    bool is_number =
        text_is_one_of(text, infinities, COUNT_OF(infinities)) || parse_real(text, &limit);
    if (!is_number || limit < 0 || (key == MAX_P && (limit == 0 || limit > 1))) {
        task_fail(task, "a threshold is no number, or is out of range: %s=%.*s; give %s", KEYS[key],
                  QUOTED(text),
                  key == MAX_P ? "a p-value above 0, up to 1" : "a percentage, or inf");
    }
    return limit;
}

/* A slowdown of all functions alike shows only in the whole. Several runs can prove a small one. */
static double allowed_total(const double *limits, const Noise *noise) {
    if (limits[MAX_TOTAL] != NOT_GIVEN) {
        return limits[MAX_TOTAL];
    }
    bool is_beyond_noise = p_value_of_whole(noise) <= limits[MAX_P];
    double least_growth = fmax(limits[MIN_GROWTH], limits[MIN_SHARE]);
    return is_beyond_noise ? fmin(least_growth, USUAL_MAX_TOTAL) : USUAL_MAX_TOTAL;
}

static void judge(Verdict *verdict, const Comparison *comparison) {
    const double *limits = verdict->limits;
    Thresholds thresholds = {limits[MIN_GROWTH], limits[MIN_SHARE], limits[MAX_P],
                             .ignores_moves = true};
    verdict->causes = find_causes(verdict->heap, comparison, GROWING, thresholds);
    const Noise *noise = &comparison->noise;
    double unexplained = measured_change(noise, &noise->whole);
    for (size_t i = 0; i < verdict->causes.count; i++) {
        unexplained -= verdict->causes.items[i].change;
    }
    double whole_before = measured_mean(noise, &noise->whole, BEFORE);
    if (PERCENT * unexplained > allowed_total(limits, noise) * whole_before) {
        Cause whole = {NO_ID, NO_ID, false, unexplained, p_value_of_cost(noise, &noise->whole)};
        array_append(verdict->heap, &verdict->causes, whole);
    }
}

static uint64_t prepare(Rows *rows) {
    Task *task = heap_task(rows->heap);
    const double usual[KEY_COUNT] = {USUAL_THRESHOLDS.min_growth, USUAL_THRESHOLDS.min_share,
                                     USUAL_THRESHOLDS.max_p, NOT_GIVEN};
    Verdict *verdict = rows->state;
    for (int key = 0; key < KEY_COUNT; key++) {
        double limit = limit_of(task, rows->own_options, key, usual[key]);
        if (limit != verdict->limits[key]) {
            verdict->limits[key] = limit;
            verdict->sides_number = 0;
        }
    }
    if (verdict->sides_number != rows->item->number) {
        heap_release(verdict->heap);
        verdict->heap = NULL;
        verdict->sides_number = 0;
        verdict->heap = heap_child(rows->heap);
        judge(verdict, sides_of(rows)->comparison);
        verdict->sides_number = rows->item->number;
    }
    return verdict->causes.count;
}

static const Measured *cost_of(const Comparison *comparison, const Cause *cause) {
    if (cause->function == NO_ID) {
        return &comparison->noise.whole;
    }
    const ComparedFunction *function = &comparison->functions.items[cause->function];
    return cause->is_in_self ? &function->self : &function->total;
}

static const Identity *identity_of(const Comparison *comparison, FunctionId function) {
    static const Identity nobody = {.line = NO_LINE, .col = NO_LINE};
    return function == NO_ID ? &nobody : latest_identity(&comparison->functions.items[function]);
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Comparison *comparison = sides_of(rows)->comparison;
    const Cause *cause = &((const Verdict *)rows->state)->causes.items[row];
    const Identity *identity = identity_of(comparison, cause->function);
    double before = measured_mean(&comparison->noise, cost_of(comparison, cause), BEFORE);
    double after = measured_mean(&comparison->noise, cost_of(comparison, cause), AFTER);
    switch (column) {
    case NAME:
        return text_cell(cause->function == NO_ID ? text_of("(the whole run)") : identity->name);
    case FILE_NAME:
        return text_cell(identity_shown_file(identity));
    case LINE:
        return line_cell(identity->line);
    case MEASURE:
        return text_cell(text_of(cause->is_in_self ? "self" : "total"));
    case COST_BEFORE:
        return real_cell(before);
    case COST_AFTER:
        return real_cell(after);
    case UNIT:
        return text_cell(sides_of(rows)->unit);
    case GROWTH_PCT:
        return real_cell(before == 0 ? NAN : PERCENT * (after - before) / before);
    case P_VALUE:
        return real_cell(cause->p_value);
    case CALLEE:
        return text_cell(identity_of(comparison, cause->callee)->name);
    default:
        return cause->function == NO_ID
                   ? NULL_CELL
                   : text_cell(text_of(match_word(&comparison->functions.items[cause->function])));
    }
}

const Table GATE_TABLE = {
    .name = "gate",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_COMPARISON,
    .own_keys = KEYS,
    .own_key_count = KEY_COUNT,
    .is_verdict = true,
    .usual_row_count = 3,
    .state_size = sizeof(Verdict),
    .compare = read_sides_for_verdict,
    .prepare = prepare,
    .cell = cell,
};
