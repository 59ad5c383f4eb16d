/* The table that MLton's mlprof prints. Nothing marks its end, so most of the work here is to
 * settle which rows belong together, and whether a line after them is damage or just other text. */
#include "base/json_write.h"
#include "formats/mlprof_scan.h"

enum {
    ROUNDING = 5,       /* how far a printed share can be from the true one */
    BLOCK_INDENT = 5,   /* of the rows that the oldest mlprof nests under a function */
    LONGEST_DETOUR = 3, /* lines of other text between a totals line and its heads */
};

typedef struct {
    Text label;
    MlprofNumbers numbers;
    int64_t line;
} Row;

typedef struct {
    Heap *heap; /* NULL while no table is open */
    int64_t line;
    MlprofTotals totals;
    MlprofLayout layout; /* no columns until the heads or a row have come */
    bool has_heads;
    bool has_rule;
    size_t rule_width;
    size_t indent; /* of the first row */

    ARRAY(Row) rows;
    Arena labels;
    double share_sum;
    double raw_sum;
    int64_t nested_rows;
    ARRAY(Warning) warnings;

    int64_t other_lines; /* since the table's last piece */
    int64_t first_other_line;
} Table;

typedef struct {
    Reading *reading;
    Table table;
    bool has_profile;
    Text line;
    Text rest; /* of `line`, after the current piece */
} Reader;

/* From a table to a profile. */

static double stated_total(const MlprofTotals *totals) {
    return (double)totals->program + (totals->gc == UNKNOWN ? 0 : (double)totals->gc);
}

static Metric *add_metric(Profile *profile, const Table *table) {
    const MlprofTotals *totals = &table->totals;
    if (totals->kind == MLPROF_UNSTATED) {
        profile_warn(profile, table->line,
                     "the table has no totals line; its total is unknown, and percentages are as "
                     "printed");
        return mlprof_add_unstated_metric(profile, table->layout.raw);
    }
    Metric *metric;
    if (totals->kind == MLPROF_TIME) {
        metric = mlprof_add_time_metric(profile);
        metric->samples_taken = (int64_t)stated_total(totals) / MLPROF_MS_PER_SAMPLE;
    } else if (totals->kind == MLPROF_ALLOC) {
        metric = profile_add_metric(profile, text_of("alloc"), text_of("bytes"));
    } else {
        metric = profile_add_metric(profile, text_of("count"), text_of("count"));
    }
    metric_state_total(metric, stated_total(totals));
    if (totals->gc != UNKNOWN) {
        json_put_number_member(&profile->meta, "program", (double)totals->program);
        json_put_number_member(&profile->meta, "gc", (double)totals->gc);
    }
    return metric;
}

static bool passes_whole(double share_sum, size_t row_count) {
    return share_sum > MLPROF_WHOLE + (double)row_count * ROUNDING;
}

static bool raw_fits_share(const MlprofNumbers *numbers, double total) {
    if (numbers->layout.raw == MLPROF_RAW_NONE || isnan(total)) {
        return true;
    }
    for (int column = 0; column < MLPROF_COLUMNS; column++) {
        double share = total > 0 ? (double)numbers->raw[column] * MLPROF_WHOLE / total : 0;
        if (fabs(share - (double)numbers->share[column]) > ROUNDING + 1) {
            return false;
        }
    }
    return true;
}

static void add_rows(Profile *profile, Metric *metric, const Table *table) {
    Buffer scratch = {.heap = table->heap};
    for (size_t i = 0; i < table->rows.count; i++) {
        const Row *row = &table->rows.items[i];
        task_step(heap_task(table->heap));
        FunctionId function = profile_add_function(profile, function_named(NO_STRING));
        mlprof_set_source(profile, function, mlprof_source(row->label));
        mlprof_set_numbers(profile, metric, function, &row->numbers, &scratch);
        if (!raw_fits_share(&row->numbers, metric->total)) {
            profile_warn(profile, row->line,
                         "the row's raw value and percentage do not fit the totals line; the raw "
                         "value is used");
        }
    }
}

static void add_profile(Reader *reader) {
    const Table *table = &reader->table;
    Profile *profile = reading_add_profile(reader->reading, false);
    reader->has_profile = true;
    add_rows(profile, add_metric(profile, table), table);
    mlprof_describe_layout(profile, table->layout);
    if (table->nested_rows) {
        json_put_number_member(&profile->meta, "nested_rows", (double)table->nested_rows);
    }
    for (size_t i = 0; i < table->warnings.count; i++) {
        const Warning *warning = &table->warnings.items[i];
        profile_warn(profile, warning->position, "%s", warning->message);
    }
    if (passes_whole(table->share_sum, table->rows.count)) {
        profile_warn(profile, table->line,
                     "the rows add up to more than 100%%; some are repeated or damaged");
    }
    if (table->rows.count == 0 && !table->has_rule) {
        profile_warn(profile, table->line, "the table ends before its rows; it is cut off");
    }
}

/* Opening and closing tables. */

/* Prose quotes a totals line or a single row, and other programs print "12 ticks". */
static bool is_report(const Reader *reader, bool is_last) {
    const Table *table = &reader->table;
    bool is_all_there_is = is_last && !reader->has_profile;
    if (table->totals.kind == MLPROF_UNSTATED) {
        return table->has_heads ? table->has_rule || table->rows.count > 0
                                : table->rows.count > (is_all_there_is ? 0 : 1);
    }
    if (table->has_heads || table->rows.count > 0) {
        return true;
    }
    return table->totals.gc != UNKNOWN && is_last && (is_all_there_is || table->other_lines <= 1);
}

static void close_table(Reader *reader, bool is_last) {
    if (reader->table.heap && is_report(reader, is_last)) {
        add_profile(reader);
    }
    heap_release(reader->table.heap);
    reader->table = (Table){0};
}

static void open_table(Reader *reader) {
    close_table(reader, false);
    reader->table.heap = heap_child(reader->reading->scratch);
    reader->table.line = reader->reading->input->line;
}

static void warn(Table *table, int64_t line, const char *message) {
    array_append(table->heap, &table->warnings, (Warning){line, message});
}

/* What stands before a table's first line may be a log's prefix, and so before the others too. */
static void learn_prefix(Reader *reader, Text before) {
    Text prefix = text_trim_end(before);
    if (prefix.len && before.ptr == reader->line.ptr && reader->rest.len == 0) {
        input_learn_prefix(reader->reading->input, text_head(before, prefix.len + 1));
    }
}

static void read_totals(Reader *reader, const MlprofPiece *piece) {
    open_table(reader);
    reader->table.totals = piece->totals;
    learn_prefix(reader, piece->before);
}

static void read_heads(Reader *reader, const MlprofPiece *piece) {
    Table *table = &reader->table;
    if (!table->heap || table->layout.columns || table->other_lines > LONGEST_DETOUR) {
        open_table(reader);
    }
    table->has_heads = true;
    table->layout = piece->numbers.layout;
    table->other_lines = 0;
    learn_prefix(reader, piece->before);
}

static void read_rule(Reader *reader) {
    Table *table = &reader->table;
    if (table->heap && table->rows.count == 0 && table->other_lines == 0) {
        table->has_rule = !input_line_is_unterminated(reader->reading->input) || reader->rest.len ||
                          stated_total(&table->totals) == 0;
        table->rule_width = reader->line.len;
    }
}

/* Lines that are no rows. */

/* Only where every row has a cost of its own can the sum show that none is missing. */
static bool is_complete(const Table *table) {
    if (table->layout.columns != 1 || table->totals.kind == MLPROF_COUNT) {
        return false;
    }
    if (table->layout.raw != MLPROF_RAW_NONE && table->totals.kind != MLPROF_UNSTATED) {
        return table->raw_sum >= stated_total(&table->totals);
    }
    return table->share_sum >= MLPROF_WHOLE;
}

static void leave_out_row(Reader *reader) {
    warn(&reader->table, reader->reading->input->line,
         "a row is cut off or does not have the table's columns; it is left out");
}

static void pass_over_text(Reader *reader) {
    if (reader->table.other_lines++ == 0) {
        reader->table.first_other_line = reader->reading->input->line;
    }
}

static bool is_cut_row(const Reader *reader, Text text) {
    if (input_line_is_unterminated(reader->reading->input) && !is_complete(&reader->table) &&
        mlprof_could_start_row(text)) {
        return true;
    }
    Text label = text;
    text_take_last_word(&label);
    return mlprof_is_ml_function(text) ||
           (mlprof_could_start_row(text) && mlprof_is_ml_function(text_trim_end(label)));
}

static void read_text(Reader *reader, Text text) {
    Table *table = &reader->table;
    if (!table->heap) {
        return;
    }
    bool follows_rows = table->other_lines == 0 && table->layout.columns;
    if (follows_rows && mlprof_is_ellipsis(text) && !is_complete(table)) {
        warn(table, reader->reading->input->line, "rows are left out here; this is an excerpt");
    } else if (follows_rows && is_cut_row(reader, text)) {
        leave_out_row(reader);
    } else {
        pass_over_text(reader);
    }
}

/* Rows. */

static bool fits_columns(const Table *table, MlprofLayout layout) {
    MlprofKind kind = table->totals.kind;
    if (table->rows.count) {
        return mlprof_same_layout(layout, table->layout);
    }
    if (layout.raw != MLPROF_RAW_NONE && kind != MLPROF_UNSTATED &&
        (layout.raw == MLPROF_RAW_TIME) != (kind == MLPROF_TIME)) {
        return false;
    }
    if (!table->has_heads) {
        return layout.columns == 1 || layout.columns == MLPROF_COLUMNS;
    }
    return layout.columns == table->layout.columns &&
           (layout.raw == MLPROF_RAW_NONE) == (table->layout.raw == MLPROF_RAW_NONE);
}

/* "So tak takes 75.8% of the time" has a label and a number too. */
static bool looks_like_row(const Reader *reader, Text label, MlprofLayout layout) {
    if (layout.columns == MLPROF_COLUMNS || mlprof_is_function(label)) {
        return true;
    }
    bool fills_line = reader->rest.len == 0;
    return fills_line &&
           (layout.raw != MLPROF_RAW_NONE || reader->line.len == reader->table.rule_width);
}

/* After other text, a row is the table's only if it carries on where the table left off. */
static bool resumes_table(const Table *table, const MlprofNumbers *numbers) {
    if (table->rows.count == 0) {
        return table->has_heads || (table->totals.gc != UNKNOWN && table->other_lines == 1);
    }
    int64_t share = numbers->share[MLPROF_CUR];
    return share <= array_last(&table->rows).numbers.share[MLPROF_CUR] &&
           !passes_whole(table->share_sum + (double)share, table->rows.count + 1);
}

static void add_row(Reader *reader, const MlprofPiece *piece) {
    Table *table = &reader->table;
    if (table->other_lines) {
        warn(table, table->first_other_line, "other text interrupts the table; it is passed over");
        table->other_lines = 0;
    }
    if (table->rows.count == 0) {
        table->layout = piece->numbers.layout;
        table->indent = piece->before.len - text_trim_start(piece->before).len;
    }
    Text label = arena_copy(table->heap, &table->labels, text_trim(piece->before));
    Row row = {label, piece->numbers, reader->reading->input->line};
    array_append(table->heap, &table->rows, row);
    table->share_sum += (double)row.numbers.share[MLPROF_CUR];
    table->raw_sum += (double)row.numbers.raw[MLPROF_CUR];
}

/* With -d, the oldest tables break a function down into blocks, whose time is counted already. */
static bool is_nested_row(const Table *table, Text before) {
    return table->totals.kind == MLPROF_TIME && table->totals.gc == UNKNOWN && !table->has_heads &&
           table->rows.count && table->other_lines == 0 &&
           before.len - text_trim_start(before).len >= table->indent + BLOCK_INDENT;
}

/* True if words follow the numbers on a line that holds no other rows. */
static bool goes_on_as_prose(const Reader *reader, const MlprofPiece *piece) {
    Text rest = reader->rest;
    MlprofPiece next;
    return piece->before.ptr == reader->line.ptr && mlprof_take_piece(&rest, &next) &&
           next.type == MLPROF_PIECE_TEXT && is_letter(text_trim_start(next.before).ptr[0]) &&
           piece->numbers.layout.raw == MLPROF_RAW_NONE &&
           !mlprof_is_ml_function(text_trim(piece->before));
}

static void read_numbers(Reader *reader, const MlprofPiece *piece) {
    Table *table = &reader->table;
    Text label = text_trim(piece->before);
    MlprofLayout layout = piece->numbers.layout;
    if (is_nested_row(table, piece->before)) {
        table->nested_rows++;
        return;
    }
    bool is_row =
        label.len && looks_like_row(reader, label, layout) && !goes_on_as_prose(reader, piece);
    bool is_adjacent = table->heap && table->other_lines == 0;
    if (is_row && table->heap && fits_columns(table, layout) &&
        (is_adjacent || resumes_table(table, &piece->numbers))) {
        add_row(reader, piece);
    } else if (is_adjacent && (is_row || label.len == 0)) {
        leave_out_row(reader);
    } else if (is_row && layout.columns != MLPROF_COLUMNS - 1 &&
               (mlprof_is_ml_function(label) || layout.raw == MLPROF_RAW_TIME)) {
        open_table(reader);
        add_row(reader, piece);
    } else if (table->heap) {
        pass_over_text(reader);
    }
}

static void read_piece(Reader *reader, const MlprofPiece *piece) {
    switch (piece->type) {
    case MLPROF_PIECE_TEXT:
        read_text(reader, text_trim(piece->before));
        break;
    case MLPROF_PIECE_TOTALS:
        read_totals(reader, piece);
        break;
    case MLPROF_PIECE_HEADS:
        read_heads(reader, piece);
        break;
    case MLPROF_PIECE_RULE:
        read_rule(reader);
        break;
    case MLPROF_PIECE_NUMBERS:
        read_numbers(reader, piece);
        break;
    }
}

static void read_mlprof(Reading *reading) {
    Reader reader = {.reading = reading};
    while (input_next_line(reading->input, &reader.line)) {
        reader.line = text_trim_end(reader.line);
        reader.rest = reader.line;
        for (MlprofPiece piece; mlprof_take_piece(&reader.rest, &piece);) {
            task_step(reading->task);
            read_piece(&reader, &piece);
        }
    }
    close_table(&reader, true);
}

const Format mlprof_format = {
    .name = "mlprof",
    .description = "MLton's mlprof table of time, allocation or counts",
    .produced_by = "mlprof -raw true -show-line true PROGRAM mlmon.out",
    .sniff_text = mlprof_sniff_table,
    .can_be_deep_in_text = true,
    .read = read_mlprof,
};
