/* What print_stats prints:
 *
 *           12 function calls (9 primitive calls) in 0.250 seconds
 *     Ordered by: cumulative time
 *     List reduced from 6 to 1 due to restriction <1>
 *     ncalls  tottime  percall  cumtime  percall filename:lineno(function)
 *        4/1    0.200    0.050    0.240    0.240 app.py:3(walk)
 *
 * For a file of the sampling profiler, the heads differ and the calls are samples. That profiler's
 * own table has other columns: see sampling.c. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "formats/pstats/pstats.h"
#include "formats/pstats/sampling.h"
#include "read/report_text.h"

#define TOTALS_MARK " function calls "
#define HEADS_MARK "ncalls "
#define HEADS "ncalls tottime percall cumtime percall filename:lineno(function)"
#define SAMPLED_HEADS "nsamples tottime persample cumtime persample filename:lineno(function)"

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
    int64_t stated_primitive_calls;
    StringId order;
    int64_t stated_rows; /* after a restriction */
    int64_t all_rows;    /* before any */
    int64_t calls;
    bool has_heads;
    bool is_sampled;
    bool has_shares; /* it is the sampling profiler's own table */
    PstatsSampling sampling;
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

static bool is_heads(Text line, const char *heads) {
    return text_take_phrase(&line, heads) && !text_trim(line).len;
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

static bool parse_label(Text text, PstatsRow *row) {
    row->name = text_trim(text);
    row->file = NO_TEXT;
    row->line = 0;
    return is_in_braces(row->name) || parse_position(row->name, row);
}

static bool parse_sampling_row(Text text, PstatsShares *shares, PstatsRow *row) {
    text = text_trim_start(text);
    return pstats_take_shares(&text, shares) && parse_label(text, row);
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
    return parse_label(text, row);
}

static bool is_whole_table(const PstatsTable *table) {
    if (table->stated_rows != UNKNOWN) {
        return (int64_t)table->profile->functions.count == table->stated_rows;
    }
    return table->calls == table->stated_calls;
}

static void describe_table(const PstatsTable *table) {
    Profile *profile = table->profile;
    if (table->is_sampled) {
        pstats_mark_sampled(profile);
        table->metric->samples_taken = table->stated_primitive_calls;
    } else if (table->stated_calls != UNKNOWN) {
        json_put_number_member(&profile->meta, "calls", (double)table->stated_calls);
        json_put_number_member(&profile->meta, "primitive_calls",
                               (double)table->stated_primitive_calls);
    }
    if (table->has_shares) {
        pstats_state_sampled_total(&table->sampling, table->metric);
    }
    if (table->order != NO_STRING) {
        json_put_string_member(&profile->meta, "ordered_by", profile_text(profile, table->order));
    }
}

static void end_table(PstatsTable *table) {
    Profile *profile = table->profile;
    if (!profile) {
        return;
    }
    describe_table(table);
    if (table->has_shares && !profile->functions.count) {
        profile_lose(profile, table->last_line, "no rows follow these heads; the table is cut off");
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

static PstatsTable *begin_table(PstatsReader *reader, const char *unit) {
    end_table(&reader->table);
    Profile *profile = reading_add_profile(reader->reading, false);
    reader->table =
        (PstatsTable){.profile = profile,
                      .metric = profile_add_metric(profile, text_of("time"), text_of(unit)),
                      .stated_calls = UNKNOWN,
                      .stated_primitive_calls = UNKNOWN,
                      .stated_rows = UNKNOWN,
                      .last_line = reader->input->line};
    metric_state_total(reader->table.metric, NAN);
    return &reader->table;
}

static void read_totals(PstatsReader *reader, const PstatsTotals *totals) {
    PstatsTable *table = begin_table(reader, "ms");
    table->stated_calls = totals->calls;
    table->stated_primitive_calls = totals->primitive_calls;
    metric_state_total(table->metric, totals->ms);
}

static void begin_excerpt(PstatsReader *reader) {
    profile_warn(begin_table(reader, "ms")->profile, reader->input->line,
                 "the line 'N function calls in T seconds' is missing; the total is not known");
}

static void read_heads(PstatsReader *reader, bool is_sampled) {
    PstatsTable *table = &reader->table;
    if (!table->profile || table->has_heads) {
        begin_excerpt(reader);
    }
    table->has_heads = true;
    table->is_sampled = is_sampled;
}

static void read_sampling_heads(PstatsReader *reader, const PstatsSampling *sampling) {
    PstatsTable *table = begin_table(reader, "ns");
    table->has_heads = table->is_sampled = table->has_shares = true;
    table->sampling = *sampling;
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

/* The caller adds the calls and `extra`. */
static Function *add_row(PstatsReader *reader, const PstatsRow *row) {
    PstatsTable *table = &reader->table;
    Profile *profile = table->profile;
    if (table->text_line) {
        profile_warn(profile, table->text_line, "this line is no row of the table; it is left out");
    }
    table->has_heads = true;
    table->text_line = 0;
    table->last_line = reader->input->line;
    StringId name = row_name(reader, row);
    FunctionId id = profile_add_function(
        profile, pstats_function(profile, name, profile_string(profile, row->file), row->line));
    *metric_cost(profile, table->metric, id) = row->cost;
    return &profile->functions.items[id];
}

static void read_row(PstatsReader *reader, const PstatsRow *row) {
    PstatsTable *table = &reader->table;
    if (!table->profile || table->has_shares ||
        (table->text_line && row->calls && is_whole_table(table))) {
        begin_excerpt(reader);
    }
    add_calls(reader->reading->task, &table->calls, row->calls);
    Function *function = add_row(reader, row);
    if (table->is_sampled) {
        pstats_begin_sampled_extra(&reader->scratch, row->primitive_calls, row->calls);
    } else {
        function->calls = row->calls;
        pstats_begin_extra(&reader->scratch, row->primitive_calls);
    }
    function->extra = profile_string(table->profile, json_end_object(&reader->scratch));
}

static void read_sampling_row(PstatsReader *reader, const PstatsShares *shares, PstatsRow *row) {
    PstatsTable *table = &reader->table;
    if (!table->has_shares) {
        input_fail(reader->input, "this row of a sampling table has no heads above it, which give "
                                  "the units of its times; copy the line 'nsamples ...' too");
    }
    row->cost = pstats_add_shares(reader->reading->task, &table->sampling, shares);
    Function *function = add_row(reader, row);
    pstats_begin_sampled_extra(&reader->scratch, shares->self.samples, shares->total.samples);
    function->extra = profile_string(table->profile, json_end_object(&reader->scratch));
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
    if (table->order == NO_STRING && take_through(&line, "Ordered by: ")) {
        table->order = profile_string(table->profile, line);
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
    PstatsShares shares;
    PstatsSampling sampling;
    if (parse_sampling_row(line, &shares, &row)) {
        read_sampling_row(reader, &shares, &row);
    } else if (parse_row(line, &row)) {
        read_row(reader, &row);
    } else if (parse_totals(line, &totals)) {
        read_totals(reader, &totals);
    } else if (is_heads(line, HEADS)) {
        read_heads(reader, false);
    } else if (is_heads(line, SAMPLED_HEADS)) {
        read_heads(reader, true);
    } else if (pstats_parse_sampling_heads(line, &sampling)) {
        read_sampling_heads(reader, &sampling);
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
    Text heads = text_between(mark, text_end(line));
    PstatsSampling sampling;
    bool is_start = is_heads(heads, HEADS) || is_heads(heads, SAMPLED_HEADS) ||
                    pstats_parse_sampling_heads(heads, &sampling);
    return is_start ? mark : NULL;
}

/* Indentation means nothing here, so it can go with a log's prefix. */
static Bid bid_for_table(const Probe *probe) {
    const char *start = report_first_start(probe->head, TOTALS_MARK, start_of_totals, NULL);
    start = report_first_start(probe->head, HEADS_MARK, start_of_heads, start);
    start = report_first_start(probe->head, PSTATS_SAMPLES_MARK, start_of_heads, start);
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
    .signs = {TOTALS_MARK, HEADS_MARK, PSTATS_SAMPLES_MARK},
    .read = read_tables,
};
