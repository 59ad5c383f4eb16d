/* The table that MLton's mlprof prints. Nothing marks its end, so most of the work here is to
 * settle which rows belong together, and whether a line after them is damage or just other text. */
#include "formats/mlprof/lines.h"
#include "formats/mlprof/table.h"
#include "read/bad_number.h"
#include "read/report_text.h"

enum {
    BLOCK_INDENT = 5,   /* of the rows that the oldest mlprof nests under a function */
    LONGEST_DETOUR = 3, /* lines of other text between a totals line and its heads */
};

typedef struct {
    Reading *reading;
    MlprofTable table;
    bool has_profile;
    MlprofLine line;
    Text rest; /* of `line`, after the current piece */
} Reader;

/* Opening and closing tables. */

/* Prose quotes a totals line or a single row, and other programs print "12 ticks". */
static bool is_report(const Reader *reader, bool is_last) {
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

static void close_table(Reader *reader, bool is_last) {
    if (reader->table.heap && is_report(reader, is_last)) {
        mlprof_fill_profile(reading_add_profile(reader->reading, false), &reader->table);
        reader->has_profile = true;
    }
    heap_release(reader->table.heap);
    reader->table = (MlprofTable){0};
}

static void open_table(Reader *reader) {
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

/* What stands before a table's first line may be a log's prefix, and so before the others too. */
static void learn_prefix(Reader *reader, Text before) {
    Text prefix = text_trim_end(before);
    if (prefix.len && before.ptr == reader->line.text.ptr && reader->rest.len == 0) {
        input_learn_prefix(reader->reading->input, text_head(before, prefix.len + 1));
    }
}

static void read_totals(Reader *reader, const MlprofPiece *piece) {
    open_table(reader);
    reader->table.totals = piece->totals;
    learn_prefix(reader, piece->before);
}

static void read_heads(Reader *reader, const MlprofPiece *piece) {
    MlprofTable *table = &reader->table;
    if (!table->heap || table->layout.columns || table->other_lines > LONGEST_DETOUR) {
        open_table(reader);
    }
    table->has_heads = true;
    table->layout = piece->numbers.layout;
    table->other_lines = 0;
    learn_prefix(reader, piece->before);
}

static void read_rule(Reader *reader) {
    MlprofTable *table = &reader->table;
    if (table->heap && table->rows.count == 0 && table->other_lines == 0) {
        table->has_rule = !reader->line.is_unterminated || reader->rest.len ||
                          mlprof_stated_total(&table->totals) == 0;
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
        return table->raw_sum >= mlprof_stated_total(&table->totals);
    }
    return table->share_sum >= MLPROF_WHOLE;
}

static void leave_out_row(Reader *reader) {
    lose(&reader->table, reader->line.number,
         "a row is cut off or does not have the table's columns; it is left out");
}

static void pass_over_text(Reader *reader) {
    if (reader->table.other_lines++ == 0) {
        reader->table.first_other_line = reader->line.number;
    }
}

static bool is_cut_row(const Reader *reader, Text text) {
    if (reader->line.is_unterminated && !is_complete(&reader->table) &&
        mlprof_could_start_row(text)) {
        return true;
    }
    Text label = text;
    text_take_last_word(&label);
    return mlprof_is_ml_function(text) ||
           (mlprof_could_start_row(text) && mlprof_is_ml_function(text_trim_end(label)));
}

static void read_text(Reader *reader, Text text) {
    MlprofTable *table = &reader->table;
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
static bool is_aligned(const Reader *reader) {
    return reader->line.text.len - reader->rest.len == reader->table.rule_width;
}

/* "So tak takes 75.8% of the time" has a label and a number too. */
static bool looks_like_row(const Reader *reader, Text label, MlprofLayout layout) {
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
           !mlprof_passes_whole(table->share_sum + (double)share, table->rows.count + 1);
}

static void add_row(Reader *reader, const MlprofPiece *piece) {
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
static bool goes_on_as_prose(const Reader *reader, const MlprofPiece *piece) {
    Text rest = reader->rest;
    MlprofPiece next;
    return piece->before.ptr == reader->line.text.ptr && mlprof_take_piece(&rest, &next) &&
           next.type == MLPROF_PIECE_TEXT && is_letter(text_trim_start(next.before).ptr[0]) &&
           piece->numbers.layout.raw == MLPROF_RAW_NONE && !is_aligned(reader) &&
           !mlprof_is_ml_function(text_trim(piece->before));
}

/* True for a line that ends as the next row would, though its label is no function's. */
static bool could_be_next_row(const Reader *reader, const MlprofNumbers *numbers) {
    const MlprofTable *table = &reader->table;
    return reader->rest.len == 0 && fits_columns(table, numbers->layout) &&
           resumes_table(table, numbers) && !is_complete(table);
}

static void read_numbers(Reader *reader, const MlprofPiece *piece) {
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

static bool is_row_of_table(Text text, const void *table) {
    MlprofPiece piece;
    return mlprof_take_piece(&text, &piece) && piece.type == MLPROF_PIECE_NUMBERS &&
           !text_trim(text).len && fits_columns(table, piece.numbers.layout) &&
           mlprof_is_function(text_trim(piece.before));
}

static bool is_totals_line(Text text, const void *unused) {
    (void)unused;
    MlprofPiece piece;
    return mlprof_take_piece(&text, &piece) && piece.type == MLPROF_PIECE_TOTALS;
}

static void check_numbers(const Reader *reader) {
    const MlprofTable *table = &reader->table;
    const MlprofLine *line = &reader->line;
    if (text_ends_with(text_trim_end(line->text), " GC)")) {
        refuse_bad_number(reader->reading, line->number, line->text, is_totals_line, NULL);
    } else if (table->layout.columns && !table->other_lines && !is_complete(table)) {
        refuse_bad_number(reader->reading, line->number, line->text, is_row_of_table, table);
    }
}

static void read_mlprof(Reading *reading) {
    Reader reader = {.reading = reading, .line = {.joined = {.heap = reading->scratch}}};
    while (mlprof_next_line(reading->input, reader.table.layout.columns, &reader.line)) {
        check_numbers(&reader);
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
    .sniff_text = mlprof_sniff_table,
    .can_be_deep_in_text = true,
    .clues = {"of CPU time", "bytes allocated", "cur  stack "},
    .read = read_mlprof,
};
