/* What print_stats prints:
 *
 *           12 function calls (9 primitive calls) in 0.250 seconds
 *     Ordered by: cumulative time
 *     List reduced from 6 to 1 due to restriction <1>
 *     ncalls  tottime  percall  cumtime  percall filename:lineno(function)
 *        4/1    0.200    0.050    0.240    0.240 app.py:3(walk)
 */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "formats/pstats/pstats.h"
#include "read/report_text.h"

#define TOTALS_MARK " function calls "
#define HEADS_MARK "ncalls "
#define HEADS "ncalls tottime percall cumtime percall filename:lineno(function)"

enum {
    NUMBER_COLUMNS = 5
};

typedef struct {
    const char *start;
    int64_t calls;
    int64_t primitive_calls;
    double ms;
} PstatsTotals;

typedef struct {
    int64_t calls;
    int64_t primitive_calls;
    Cost cost;
    Text name;
    Text file; /* NO_TEXT for a built-in function */
    int64_t line;
} PstatsRow;

typedef struct {
    Profile *profile; /* NULL outside a table */
    Metric *metric;
    int64_t stated_calls;
    int64_t stated_rows; /* after a restriction */
    int64_t all_rows;    /* before any */
    int64_t calls;
    bool has_heads;
    bool has_order;
    int64_t last_line;
    int64_t text_line; /* the first line of other text since the last row, or 0 */
} PstatsTable;

typedef struct {
    Reading *reading;
    Input *input;
    PstatsTable table;
    Buffer scratch;
} PstatsReader;

/* The profile module's calibration can leave a time below zero. */
static bool take_ms(Text *text, double *ms) {
    Text rest = text_trim_start(*text);
    bool is_negative = text_take_prefix(&rest, "-");
    if (!report_take_thousandths(&rest, ms)) {
        return false;
    }
    *ms = is_negative ? 0 - *ms : *ms;
    *text = rest;
    return true;
}

static bool parse_totals(Text line, PstatsTotals *totals) {
    const char *mark = text_find(line, TOTALS_MARK);
    if (!mark) {
        return false;
    }
    const char *digits = mark;
    while (digits > line.ptr && is_digit(digits[-1])) {
        digits--;
    }
    totals->start = digits;
    if (!parse_unsigned(text_between(digits, mark), &totals->calls)) {
        return false;
    }
    totals->primitive_calls = totals->calls;
    Text rest = text_between(mark + strlen(TOTALS_MARK), text_end(line));
    if (text_take_phrase(&rest, "(") && !(take_unsigned(&rest, &totals->primitive_calls) &&
                                          text_take_phrase(&rest, "primitive calls)"))) {
        return false;
    }
    if (!text_take_phrase(&rest, "in ") || !take_ms(&rest, &totals->ms)) {
        return false;
    }
    (void)text_take_phrase(&rest, "CPU");
    return text_is(text_trim(rest), "seconds");
}

static bool is_heads(Text line) {
    return text_take_phrase(&line, HEADS) && !text_trim(line).len;
}

/* "file:12(name)". Both can hold colons and brackets, but a path hardly ":12(". */
static bool parse_position(Text label, PstatsRow *row) {
    Text rest = label;
    if (!text_take_suffix(&rest, ")")) {
        return false;
    }
    for (const char *colon; (colon = text_find_char(rest, ':'));) {
        rest = text_between(colon + 1, text_end(rest));
        if (take_integer(&rest, &row->line) && text_take_prefix(&rest, "(")) {
            row->file = text_between(label.ptr, colon);
            row->name = rest;
            return true;
        }
    }
    return false;
}

static bool is_in_braces(Text label) {
    return text_starts_with(label, "{") && text_ends_with(label, "}");
}

/* A per-call column is blank where its count is 0. */
static bool parse_row(Text text, PstatsRow *row) {
    text = text_trim(text);
    if (!take_unsigned(&text, &row->calls)) {
        return false;
    }
    row->primitive_calls = row->calls;
    if (text_take_prefix(&text, "/") && !take_unsigned(&text, &row->primitive_calls)) {
        return false;
    }
    double per_call;
    if (!take_ms(&text, &row->cost.self) || (row->calls && !take_ms(&text, &per_call)) ||
        !take_ms(&text, &row->cost.total) || (row->primitive_calls && !take_ms(&text, &per_call))) {
        return false;
    }
    row->name = text_trim_start(text);
    row->file = NO_TEXT;
    row->line = 0;
    return is_in_braces(row->name) || parse_position(row->name, row);
}

static bool is_whole_table(const PstatsTable *table) {
    if (table->stated_rows != UNKNOWN) {
        return (int64_t)table->profile->functions.count == table->stated_rows;
    }
    return table->calls == table->stated_calls;
}

static void end_table(PstatsTable *table) {
    Profile *profile = table->profile;
    if (!profile) {
        return;
    }
    if (table->stated_rows != UNKNOWN) {
        json_put_number_member(&profile->meta, "functions", (double)table->all_rows);
        if (!is_whole_table(table)) {
            profile_note(profile, (int64_t)profile->functions.count < table->stated_rows,
                         table->last_line,
                         "the table has %zu rows, not the %" PRId64
                         " that it states; it is cut off or damaged",
                         profile->functions.count, table->stated_rows);
        }
    } else if (table->stated_calls != UNKNOWN && !is_whole_table(table)) {
        profile_note(profile, table->calls < table->stated_calls, table->last_line,
                     "the rows have %" PRId64 " calls, not the %" PRId64
                     " that the report states; it is cut off or damaged",
                     table->calls, table->stated_calls);
    }
    table->profile = NULL;
}

/* `totals` is NULL for an excerpt that lacks them. */
static void begin_table(PstatsReader *reader, const PstatsTotals *totals) {
    PstatsTable *table = &reader->table;
    end_table(table);
    Profile *profile = reading_add_profile(reader->reading, false);
    *table = (PstatsTable){.profile = profile,
                           .metric = profile_add_metric(profile, text_of("time"), text_of("ms")),
                           .stated_calls = totals ? totals->calls : UNKNOWN,
                           .stated_rows = UNKNOWN,
                           .last_line = reader->input->line};
    metric_state_total(table->metric, totals ? totals->ms : NAN);
    if (!totals) {
        profile_warn(profile, reader->input->line,
                     "the line 'N function calls in T seconds' is missing; the total is not known");
        return;
    }
    json_put_number_member(&profile->meta, "calls", (double)totals->calls);
    json_put_number_member(&profile->meta, "primitive_calls", (double)totals->primitive_calls);
}

/* "{len}" is printed for "<len>". The saved spelling lets both forms be joined. */
static StringId row_name(PstatsReader *reader, const PstatsRow *row) {
    if (row->file.ptr) {
        return profile_string(reader->table.profile, row->name);
    }
    Buffer *name = &reader->scratch;
    name->len = 0;
    buffer_add(name, row->name);
    name->data[0] = '<';
    name->data[name->len - 1] = '>';
    return profile_string(reader->table.profile, buffer_text(name));
}

static void read_row(PstatsReader *reader, const PstatsRow *row) {
    PstatsTable *table = &reader->table;
    if (!table->profile || (table->text_line && row->calls && is_whole_table(table))) {
        begin_table(reader, NULL);
    }
    Profile *profile = table->profile;
    if (table->text_line) {
        profile_warn(profile, table->text_line, "this line is no row of the table; it is left out");
    }
    table->has_heads = true;
    table->text_line = 0;
    table->last_line = reader->input->line;
    add_calls(reader->reading->task, &table->calls, row->calls);

    StringId name = row_name(reader, row);
    Function function =
        pstats_function(profile, name, profile_string(profile, row->file), row->line);
    function.calls = row->calls;
    pstats_begin_extra(&reader->scratch, row->primitive_calls);
    function.extra = profile_string(profile, json_end_object(&reader->scratch));
    *metric_cost(profile, table->metric, profile_add_function(profile, function)) = row->cost;
}

/* The program's output can run into the first line, and then a log's prefix is not known yet. */
static bool take_through(Text *line, const char *phrase) {
    const char *found = text_find(*line, phrase);
    if (found) {
        *line = text_trim(text_between(found + strlen(phrase), text_end(*line)));
    }
    return found != NULL;
}

/* Each restriction prints a line, and the last says how many rows are left. */
static void read_preamble(PstatsTable *table, Text line) {
    int64_t from;
    int64_t to;
    if (!table->has_order && take_through(&line, "Ordered by: ")) {
        table->has_order = true;
        json_put_string_member(&table->profile->meta, "ordered_by", line);
    } else if (take_through(&line, "List reduced from ") && take_unsigned(&line, &from) &&
               text_take_phrase(&line, "to ") && take_unsigned(&line, &to)) {
        table->all_rows = table->stated_rows == UNKNOWN ? from : table->all_rows;
        table->stated_rows = to;
    }
}

/* A row with no calls can follow those that add up to the stated number. */
static bool may_be_row(const PstatsReader *reader, Text line) {
    return !is_whole_table(&reader->table) ||
           (input_line_is_unterminated(reader->input) && text_is(text_take_word(&line), "0"));
}

static bool has_columns_of_row(Text line) {
    for (int i = 0; i < NUMBER_COLUMNS; i++) {
        if (!report_is_meant_as_number(text_take_word(&line))) {
            return false;
        }
    }
    PstatsRow row;
    line = text_trim(line);
    return is_in_braces(line) || parse_position(line, &row);
}

static void read_other_text(PstatsReader *reader, Text line) {
    PstatsTable *table = &reader->table;
    if (has_columns_of_row(line)) {
        profile_lose(table->profile, reader->input->line,
                     "this row has a damaged number; it is left out");
    } else if (!table->has_heads) {
        read_preamble(table, line);
    } else if (!table->text_line && may_be_row(reader, line) &&
               report_is_lost_row(reader->input, line)) {
        profile_lose(table->profile, reader->input->line,
                     "a row is cut off or left out here; it is missing");
    } else if (!table->text_line) {
        table->text_line = reader->input->line;
    }
}

static void read_line(PstatsReader *reader, Text line) {
    PstatsTable *table = &reader->table;
    PstatsRow row;
    PstatsTotals totals;
    if (parse_row(line, &row)) {
        read_row(reader, &row);
    } else if (parse_totals(line, &totals)) {
        begin_table(reader, &totals);
    } else if (is_heads(line)) {
        if (!table->profile || table->has_heads) {
            begin_table(reader, NULL);
        }
        table->has_heads = true;
    } else if (table->profile && text_trim(line).len) {
        read_other_text(reader, line);
    }
}

static void read_tables(Reading *reading) {
    PstatsReader reader = {
        .reading = reading, .input = reading->input, .scratch.heap = reading->scratch};
    for (Text line; input_next_line(reader.input, &line);) {
        read_line(&reader, line);
    }
    end_table(&reader.table);
}

static const char *start_of_totals(Text line, const char *mark) {
    (void)mark;
    PstatsTotals totals;
    return parse_totals(line, &totals) ? totals.start : NULL;
}

static const char *start_of_heads(Text line, const char *mark) {
    return is_heads(text_between(mark, text_end(line))) ? mark : NULL;
}

/* Indentation means nothing here, so it can go with a log's prefix. */
static Bid bid_for_table(const Probe *probe) {
    const char *start = report_first_start(probe->head, TOTALS_MARK, start_of_totals, NULL);
    start = report_first_start(probe->head, HEADS_MARK, start_of_heads, start);
    if (start) {
        return bid_at(BID_STRONG, start);
    }
    Text rest = probe->head;
    for (Text line; report_take_long_line(&rest, &line);) {
        PstatsRow row;
        if (parse_row(line, &row) && row.primitive_calls) {
            return bid_at(BID_FAIR, line.ptr);
        }
    }
    return NO_BID;
}

const Format pstats_table_format = {
    .name = "pstats",
    .syntax = SYNTAX_REPORT,
    .bid = bid_for_table,
    .signs = {TOTALS_MARK, HEADS_MARK},
    .read = read_tables,
};
