/* prof_diff: a row for each function of two versions. */
#include "analysis/runs.h"
#include "catalog/file_fault.h"
#include "tables/table.h"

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
};

/* A function's place on each side; NO_ID on the side that lacks it. */
typedef struct {
    uint32_t before;
    uint32_t after;
} Pair;

typedef struct {
    ScanItem item; /* first, so that the item leads back to this */
    View view;
    Runs *before;
    Runs *after;
    Text unit;
    Text unit_setter;    /* the first profile; NO_TEXT before it */
    Text metric;         /* that the first profile shows */
    StringTable metrics; /* that it has */
    const Pair *pairs;
    size_t pair_count;
} Comparison;

static Text unit_or_unknown(Text unit) {
    return unit.ptr ? unit : text_of("an unknown unit");
}

static void check_unit(Comparison *comparison, const ScanItem *item) {
    Heap *heap = comparison->view.heap;
    Text unit = profile_text(item->view->profile, item->view->metric->unit);
    if (!comparison->unit_setter.ptr) {
        comparison->unit = unit.ptr ? heap_text(heap, unit) : NO_TEXT;
        comparison->unit_setter = heap_text(heap, item->name);
    } else if (!text_equal(unit, comparison->unit)) {
        task_fail(heap_task(heap),
                  "%s: it is in %.*s, but %s is in %.*s; compare profiles of one unit, or pick a "
                  "metric= that both have",
                  heap_string(heap, item->name), QUOTED(unit_or_unknown(unit)),
                  comparison->unit_setter.ptr, QUOTED(unit_or_unknown(comparison->unit)));
    }
}

static void note_metrics(Comparison *comparison, const View *view) {
    Heap *heap = comparison->view.heap;
    const Profile *profile = view->profile;
    comparison->metric = heap_text(heap, profile_text(profile, view->metric->name));
    for (size_t i = 0; i < profile->metrics.count; i++) {
        strings_intern(heap, &comparison->metrics,
                       profile_text(profile, profile->metrics.items[i]->name));
    }
}

/* Two names may be one measure, as cycles and cycles:u nearly are, but not if a file has both. */
static void check_metric(Comparison *comparison, const ScanItem *item) {
    Heap *heap = comparison->view.heap;
    const Profile *profile = item->view->profile;
    Text metric = profile_text(profile, item->view->metric->name);
    if (!comparison->metric.ptr) {
        note_metrics(comparison, item->view);
    } else if (!text_equal(metric, comparison->metric) &&
               (profile_find_metric(profile, comparison->metric) ||
                strings_find(&comparison->metrics, metric))) {
        task_fail(heap_task(heap), "%s: it shows %.*s, but %s shows %.*s; pick one with metric=",
                  heap_string(heap, item->name), QUOTED(metric), comparison->unit_setter.ptr,
                  QUOTED(comparison->metric));
    }
}

static Runs *read_side(Comparison *comparison, BoundSource source) {
    Task *task = heap_task(comparison->view.heap);
    Heap *scratch = heap_child(task_scratch(task));
    Runs *runs = runs_new(comparison->view.heap);
    Scan *scan = scan_new(scratch, source.scope->snapshot, FAULTS_FAIL);
    scan_all(scan, source.scope, source.blob);
    for (const ScanItem *item = NULL; (item = scan_next(scan));) {
        check_unit(comparison, item);
        check_metric(comparison, item);
        runs_add(runs, item->view->profile, item->view->metric);
    }
    heap_release(scratch);
    if (runs_count(runs) == 0) {
        fail_in_file(task, source.scope->description, NO_POSITION,
                     "no profile to compare; the table `problems` says why files were left out");
    }
    return runs;
}

/* The later version's functions in their order, then the removed ones. */
static void pair_functions(Comparison *comparison) {
    Heap *heap = comparison->view.heap;
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    const CallGraph *before = runs_graph(comparison->before);
    const CallGraph *after = runs_graph(comparison->after);
    const uint32_t *partners = match_functions(scratch, before, after);
    Pair *pairs = HEAP_ARRAY(heap, Pair, before->functions.count + after->functions.count);
    uint32_t count = 0;
    for (; count < after->functions.count; count++) {
        pairs[count] = (Pair){NO_ID, count};
    }
    for (uint32_t i = 0; i < before->functions.count; i++) {
        if (partners[i] == NO_ID) {
            pairs[count++] = (Pair){i, NO_ID};
        } else {
            pairs[partners[i]].before = i;
        }
    }
    comparison->pairs = pairs;
    comparison->pair_count = count;
    heap_release(scratch);
}

static const ScanItem *compare(BoundSource before, BoundSource after) {
    PairPlace place = scope_pair_place(before.scope, after.scope, COLUMNS);
    Comparison *comparison = *place.data;
    if (comparison) {
        return &comparison->item;
    }
    comparison = HEAP_NEW(place.heap, Comparison);
    comparison->view.heap = place.heap;
    comparison->item = (ScanItem){.number = place.number, .view = &comparison->view};
    comparison->before = read_side(comparison, before);
    comparison->after = read_side(comparison, after);
    pair_functions(comparison);
    *place.data = comparison;
    return &comparison->item;
}

static uint64_t prepare(Rows *rows) {
    return ((const Comparison *)rows->item)->pair_count;
}

static const Identity *identity_of(const Runs *runs, uint32_t function) {
    static const Identity nobody = {.line = NO_LINE, .col = NO_LINE};
    return function == NO_ID ? &nobody : &runs_graph(runs)->functions.items[function];
}

static Cell identity_cell(const Comparison *comparison, Pair pair, int column) {
    const Identity *before = identity_of(comparison->before, pair.before);
    const Identity *after = identity_of(comparison->after, pair.after);
    const Identity *latest = pair.after == NO_ID ? before : after;
    switch (column) {
    case NAME:
        return text_cell(latest->name);
    case FILE_NAME:
        return text_cell(latest->file);
    case BEFORE_NAME:
        return text_cell(before->name);
    case BEFORE_FILE:
        return text_cell(before->file);
    case BEFORE_LINE:
        return line_cell(before->line);
    case AFTER_LINE:
        return line_cell(after->line);
    default:
        if (pair.before == NO_ID || pair.after == NO_ID) {
            return text_cell(text_of(pair.before == NO_ID ? "added" : "removed"));
        }
        return text_cell(text_of(match_kind(before, after)));
    }
}

static double cost_of(MeanCosts before, MeanCosts after, int column) {
    switch (column) {
    case BEFORE_SELF:
        return before.self.mean;
    case AFTER_SELF:
        return after.self.mean;
    case DELTA_SELF:
        return after.self.mean - before.self.mean;
    case BEFORE_TOTAL:
        return before.total;
    case AFTER_TOTAL:
        return after.total;
    case DELTA_TOTAL:
        return after.total - before.total;
    case BEFORE_PCT:
        return before.self_pct;
    case AFTER_PCT:
        return after.self_pct;
    case DELTA_PCT:
        return after.self_pct - before.self_pct;
    default:
        return p_value_of(before.self, after.self);
    }
}

static Cell cell(Rows *rows, uint64_t row, int column) {
    const Comparison *comparison = (const Comparison *)rows->item;
    Pair pair = comparison->pairs[row];
    if (column == UNIT) {
        return text_cell(comparison->unit);
    }
    if (COLUMNS[column].type != CELL_REAL) {
        return identity_cell(comparison, pair, column);
    }
    return real_cell(cost_of(runs_mean(comparison->before, pair.before),
                             runs_mean(comparison->after, pair.after), column));
}

const Table DIFF_TABLE = {
    .name = "diff",
    .columns = COLUMNS,
    .column_count = COLUMN_COUNT,
    .origin = ROWS_OF_COMPARISON,
    .usual_row_count = 500,
    .compare = compare,
    .prepare = prepare,
    .cell = cell,
};
