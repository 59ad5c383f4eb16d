/* The table that MLton's mlprof prints. Nothing marks its end, so most of the work here is to
 * settle which rows belong together, and whether a line after them is damage or just other text. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/mlprof/mlprof.h"
#include "read/report_text.h"

enum {
    BLOCK_INDENT = 5,   /* of the rows that the oldest mlprof nests under a function */
    LONGEST_DETOUR = 3, /* lines of other text between a totals line and its heads */
    MOST_PARTS = 6,     /* of one wrapped line */
    ROUNDING = 5,       /* how far a printed share can be from the true one */
};

typedef struct {
    Text text; /* without spaces at its end */
    int64_t number;
    bool is_wrapped;      /* put together from several lines */
    bool is_unterminated; /* the file ends in it */
    Buffer joined;
} MlprofLine;

typedef struct {
    Text label;
    MlprofNumbers numbers;
    int64_t line;
} MlprofRow;

typedef struct {
    Heap *heap; /* NULL while no table is open */
    int64_t line;
    MlprofTotals totals;
    MlprofLayout layout; /* no columns until the heads or a row have come */
    bool has_heads;
    bool has_rule;
    bool is_wrapped;
    size_t rule_width;
    size_t indent; /* of the first row */

    ARRAY(MlprofRow) rows;
    Arena labels;
    double share_sum;
    double raw_sum;
    int64_t nested_rows;
    ARRAY(Warning) warnings;

    int64_t other_lines; /* since the table's last piece */
    int64_t first_other_line;
} MlprofTable;

typedef struct {
    Reading *reading;
    MlprofTable table;
    bool has_profile;
    MlprofLine line;
    Text rest; /* of `line`, after the current piece */
} MlprofReader;

/* Lines. A table is often wider than a mail, which then wraps it. */

static bool is_head(Text word) {
    return text_is(word, "cur") || text_is(word, "raw") || text_is(word, "stack") ||
           text_is(word, "GC");
}

/* A quick test that spares nearly every line the others. */
static bool could_be_rest(Text next) {
    Text word = text_take_word(&next);
    return word.len && (is_digit(word.ptr[0]) || word.ptr[0] == '(' || text_ends_with(word, ":") ||
                        is_head(word));
}

static MlprofPiece last_piece(Text line) {
    MlprofPiece last = {.type = MLPROF_PIECE_TEXT};
    for (MlprofPiece piece; mlprof_take_piece(&line, &piece);) {
        last = piece;
    }
    return last;
}

/* True for numbers after nothing, or after no more than a position or the end of one. */
static bool is_nameless_row(Text text) {
    MlprofPiece piece;
    if (!mlprof_take_piece(&text, &piece) || piece.type != MLPROF_PIECE_NUMBERS) {
        return false;
    }
    Text label = text_trim(piece.before);
    MlprofSource source = mlprof_source(label);
    int64_t line;
    return (source.file.len && source.file.ptr == label.ptr) ||
           (parse_unsigned(label, &line) || label.len == 0);
}

static bool starts_with_bracketed_number(Text text) {
    return text_take_prefix(&text, "(") && text.len && is_digit(text.ptr[0]);
}

static bool carries_on(Text line, Text next, int columns) {
    MlprofPiece last = last_piece(line);
    MlprofNumbers numbers;
    switch (last.type) {
    case MLPROF_PIECE_TOTALS:
        return last.totals.gc == UNKNOWN && starts_with_bracketed_number(next) &&
               text_find(next, "GC)");
    case MLPROF_PIECE_HEADS:
        return is_head(text_take_word(&next));
    case MLPROF_PIECE_NUMBERS:
        return (text_ends_with(line, "%") && starts_with_bracketed_number(next)) ||
               (last.numbers.layout.columns < columns && mlprof_take_numbers(&next, &numbers));
    case MLPROF_PIECE_TEXT:
        if (text_is(text_trim(last.before), "function")) {
            return text_is(text_take_word(&next), "cur");
        }
        return columns && is_nameless_row(next) &&
               (mlprof_could_start_row(last.before) ||
                mlprof_is_ml_function(text_trim(last.before)));
    default:
        return false;
    }
}

/* The next line, with any that carry it on. `columns` is how many a whole row has, if known. */
static bool next_line(Input *input, int columns, MlprofLine *line) {
    Text part;
    if (!input_next_line(input, &part)) {
        return false;
    }
    line->number = input->line;
    line->joined.len = 0;
    for (int count = 1;; count++) {
        buffer_add(&line->joined, text_trim_end(part));
        line->text = buffer_text(&line->joined);
        line->is_wrapped = count > 1;
        line->is_unterminated = input_line_is_unterminated(input);
        if (count == MOST_PARTS || !input_next_line(input, &part)) {
            return true;
        }
        if (!could_be_rest(part) || !carries_on(line->text, text_trim(part), columns)) {
            input_unread_line(input, part);
            return true;
        }
        /* As between a name and its path. */
        buffer_add_string(&line->joined, "  ");
        part = text_trim_start(part);
    }
}

/* The profile that a table becomes. */

/* The program plus GC. */
static double stated_total(const MlprofTotals *totals) {
    return (double)totals->program + (totals->gc == UNKNOWN ? 0 : (double)totals->gc);
}

static Metric *add_metric(Profile *profile, const MlprofTable *table) {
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

/* True if rounding cannot explain how far the rows' shares add up to more than the whole. */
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

static void add_rows(Profile *profile, Metric *metric, const MlprofTable *table) {
    Buffer scratch = {.heap = table->heap};
    for (size_t i = 0; i < table->rows.count; i++) {
        const MlprofRow *row = &table->rows.items[i];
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

static bool has_gc_cost(const MlprofTable *table) {
    for (size_t i = 0; i < table->rows.count; i++) {
        const MlprofRow *row = &table->rows.items[i];
        if (text_is(row->label, "<gc>") && row->numbers.share[MLPROF_CUR]) {
            return true;
        }
    }
    return false;
}

static void check_table(Profile *profile, const MlprofTable *table) {
    const MlprofTotals *totals = &table->totals;
    if (passes_whole(table->share_sum, table->rows.count)) {
        profile_warn(profile, table->line,
                     "the rows add up to more than 100%%; some are repeated or damaged");
    }
    if (table->rows.count == 0 && table->warnings.count == 0 &&
        (!table->has_rule || stated_total(totals) > 0)) {
        profile_note(profile, !table->has_rule, table->line,
                     "the table has no rows; it is cut off, or -thresh or -keep left none");
    }
    bool needs_gc =
        table->has_heads && (totals->kind == MLPROF_TIME || totals->kind == MLPROF_ALLOC);
    if (needs_gc && totals->gc == UNKNOWN && has_gc_cost(table)) {
        profile_lose(profile, table->line,
                     "the totals line has lost its GC clause; the total is too low, and so are "
                     "costs without raw values");
    }
}

static void fill_profile(Profile *profile, const MlprofTable *table) {
    add_rows(profile, add_metric(profile, table), table);
    mlprof_describe_layout(profile, table->layout);
    if (table->nested_rows) {
        json_put_number_member(&profile->meta, "nested_rows", (double)table->nested_rows);
    }
    for (size_t i = 0; i < table->warnings.count; i++) {
        const Warning *warning = &table->warnings.items[i];
        profile_note(profile, warning->is_loss, warning->position, "%s", warning->message);
    }
    check_table(profile, table);
}

/* Opening and closing tables. */

/* Prose quotes a totals line or a single row, and other programs print "12 ticks". */
static bool is_report(const MlprofReader *reader, bool is_last) {
    const MlprofTable *table = &reader->table;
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

static void close_table(MlprofReader *reader, bool is_last) {
    if (reader->table.heap && is_report(reader, is_last)) {
        fill_profile(reading_add_profile(reader->reading, false), &reader->table);
        reader->has_profile = true;
    }
    heap_release(reader->table.heap);
    reader->table = (MlprofTable){0};
}

static void open_table(MlprofReader *reader) {
    close_table(reader, false);
    reader->table.heap = heap_child(reader->reading->scratch);
    reader->table.line = reader->line.number;
}

/* A damaged row can fall into several pieces, which need only one warning. */
static void note(MlprofTable *table, bool is_loss, int64_t line, const char *message) {
    if (table->warnings.count && array_last(&table->warnings).position == line &&
        array_last(&table->warnings).message == message) {
        return;
    }
    array_append(table->heap, &table->warnings,
                 (Warning){.position = line, .message = message, .is_loss = is_loss});
}

static void warn(MlprofTable *table, int64_t line, const char *message) {
    note(table, false, line, message);
}

static void lose(MlprofTable *table, int64_t line, const char *message) {
    note(table, true, line, message);
}

static void read_totals(MlprofReader *reader, const MlprofPiece *piece) {
    open_table(reader);
    reader->table.totals = piece->totals;
}

static void read_heads(MlprofReader *reader, const MlprofPiece *piece) {
    MlprofTable *table = &reader->table;
    if (!table->heap || table->layout.columns || table->other_lines > LONGEST_DETOUR) {
        open_table(reader);
    }
    table->has_heads = true;
    table->layout = piece->numbers.layout;
    table->other_lines = 0;
}

static void read_rule(MlprofReader *reader) {
    MlprofTable *table = &reader->table;
    if (table->heap && table->rows.count == 0 && table->other_lines == 0) {
        table->has_rule =
            !reader->line.is_unterminated || reader->rest.len || stated_total(&table->totals) == 0;
        table->rule_width = table->rule_width ? table->rule_width : reader->line.text.len;
    }
}

/* Lines that are no rows. */

/* Only where every row has a cost of its own can the sum show that none is missing. */
static bool is_complete(const MlprofTable *table) {
    if (table->layout.columns != 1 || table->totals.kind == MLPROF_COUNT) {
        return false;
    }
    if (table->layout.raw != MLPROF_RAW_NONE && table->totals.kind != MLPROF_UNSTATED) {
        return table->raw_sum >= stated_total(&table->totals);
    }
    return table->share_sum >= MLPROF_WHOLE;
}

static void leave_out_row(MlprofReader *reader) {
    lose(&reader->table, reader->line.number,
         "a row is cut off or does not have the table's columns; it is left out");
}

static void pass_over_text(MlprofReader *reader) {
    if (reader->table.other_lines++ == 0) {
        reader->table.first_other_line = reader->line.number;
    }
}

/* True for a function's label before a share that could not be read. */
static bool has_damaged_share(Text text) {
    Text rest = text;
    for (Text word; (word = text_take_word(&rest)).len;) {
        if (word.len > 1 && text_ends_with(word, "%")) {
            return mlprof_is_function(text_trim(text_between(text.ptr, word.ptr)));
        }
    }
    return false;
}

static bool is_cut_row(const MlprofReader *reader, Text text) {
    if (reader->line.is_unterminated && !is_complete(&reader->table) &&
        mlprof_could_start_row(text)) {
        return true;
    }
    if (has_damaged_share(text) && !is_complete(&reader->table)) {
        return true;
    }
    Text label = text;
    text_take_last_word(&label);
    return mlprof_is_ml_function(text) ||
           (mlprof_could_start_row(text) && mlprof_is_ml_function(text_trim_end(label)));
}

static void read_text(MlprofReader *reader, Text text) {
    MlprofTable *table = &reader->table;
    if (mlprof_ends_as_totals(text)) {
        open_table(reader);
        lose(table, reader->line.number, "the totals line is damaged; the total is unknown");
        return;
    }
    if (!table->heap) {
        return;
    }
    if (table->rows.count == 0 && table->other_lines == 0 && mlprof_is_dashes(text)) {
        table->has_rule |= table->has_heads && !reader->line.is_unterminated;
        return; /* a part of a wrapped rule */
    }
    bool follows_rows = table->other_lines == 0 && table->layout.columns;
    if (follows_rows && report_is_ellipsis(text) && !is_complete(table)) {
        lose(table, reader->line.number, "rows are left out here; this is an excerpt");
    } else if (follows_rows && is_cut_row(reader, text) && !report_is_prompt(text)) {
        leave_out_row(reader);
    } else {
        pass_over_text(reader);
    }
}

/* Rows. */

static bool fits_columns(const MlprofTable *table, MlprofLayout layout) {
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

/* True if the current piece ends where the table's rule does. */
static bool is_aligned(const MlprofReader *reader) {
    return reader->line.text.len - reader->rest.len == reader->table.rule_width;
}

/* "So tak takes 75.8% of the time" has a label and a number too. */
static bool looks_like_row(const MlprofReader *reader, Text label, MlprofLayout layout) {
    if (layout.columns == MLPROF_COLUMNS || mlprof_is_function(label)) {
        return true;
    }
    return reader->rest.len == 0 && (layout.raw != MLPROF_RAW_NONE || is_aligned(reader));
}

/* After other text, a row is the table's only if it carries on where the table left off. */
static bool resumes_table(const MlprofTable *table, const MlprofNumbers *numbers) {
    if (table->rows.count == 0) {
        return table->has_heads || (table->totals.gc != UNKNOWN && table->other_lines == 1);
    }
    int64_t share = numbers->share[MLPROF_CUR];
    return share <= array_last(&table->rows).numbers.share[MLPROF_CUR] &&
           !passes_whole(table->share_sum + (double)share, table->rows.count + 1);
}

static void add_row(MlprofReader *reader, const MlprofPiece *piece) {
    MlprofTable *table = &reader->table;
    if (table->other_lines) {
        warn(table, table->first_other_line, "other text interrupts the table; it is passed over");
        table->other_lines = 0;
    }
    if (reader->line.is_wrapped && !table->is_wrapped) {
        table->is_wrapped = true;
        warn(table, reader->line.number, "rows are wrapped over several lines; they are joined");
    }
    if (table->rows.count == 0) {
        table->layout = piece->numbers.layout;
        table->indent = piece->before.len - text_trim_start(piece->before).len;
    }
    Text label = arena_copy(table->heap, &table->labels, text_trim(piece->before));
    MlprofRow row = {label, piece->numbers, reader->line.number};
    array_append(table->heap, &table->rows, row);
    table->share_sum += (double)row.numbers.share[MLPROF_CUR];
    table->raw_sum += (double)row.numbers.raw[MLPROF_CUR];
}

/* With -d, the oldest tables break a function down into blocks, whose time is counted already. */
static bool is_nested_row(const MlprofTable *table, Text before) {
    return table->totals.kind == MLPROF_TIME && table->totals.gc == UNKNOWN && !table->has_heads &&
           table->rows.count && table->other_lines == 0 &&
           before.len - text_trim_start(before).len >= table->indent + BLOCK_INDENT;
}

/* True if words follow the numbers on a line that holds no other rows. */
static bool goes_on_as_prose(const MlprofReader *reader, const MlprofPiece *piece) {
    Text rest = reader->rest;
    MlprofPiece next;
    return piece->before.ptr == reader->line.text.ptr && mlprof_take_piece(&rest, &next) &&
           next.type == MLPROF_PIECE_TEXT && is_letter(text_trim_start(next.before).ptr[0]) &&
           piece->numbers.layout.raw == MLPROF_RAW_NONE && !is_aligned(reader) &&
           !mlprof_is_ml_function(text_trim(piece->before));
}

/* True for a line that ends as the next row would, though its label is no function's. */
static bool could_be_next_row(const MlprofReader *reader, const MlprofNumbers *numbers) {
    const MlprofTable *table = &reader->table;
    return reader->rest.len == 0 && fits_columns(table, numbers->layout) &&
           resumes_table(table, numbers) && !is_complete(table);
}

static void read_numbers(MlprofReader *reader, const MlprofPiece *piece) {
    MlprofTable *table = &reader->table;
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
    } else if (is_adjacent &&
               (is_row || label.len == 0 || could_be_next_row(reader, &piece->numbers))) {
        leave_out_row(reader);
    } else if (is_row && layout.columns != MLPROF_COLUMNS - 1 &&
               (mlprof_is_ml_function(label) || layout.raw == MLPROF_RAW_TIME)) {
        open_table(reader);
        add_row(reader, piece);
    } else if (table->heap) {
        pass_over_text(reader);
    }
}

static void read_piece(MlprofReader *reader, const MlprofPiece *piece) {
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
    MlprofReader reader = {.reading = reading, .line = {.joined = {.heap = reading->scratch}}};
    while (next_line(reading->input, reader.table.layout.columns, &reader.line)) {
        reader.rest = reader.line.text;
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
    .syntax = SYNTAX_REPORT,
    .bid = mlprof_bid_table,
    .signs = {"seconds of CPU time", "bytes allocated", " ticks\n", "function cur", " cur   ",
              " cur  stack"},
    .read = read_mlprof,
};
