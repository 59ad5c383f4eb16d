/* The report of +RTS -p and -P: a header, a summary of the costliest centres, and the tree. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/ghc/ghc.h"
#include "model/units.h"
#include "read/report_text.h"

#define TITLE "Time and Allocation Profiling Report"
#define TIME_MARK "total time"
#define HEADS_MARK "COST CENTRE"

enum {
    NUMBER_PADDING = 3, /* before GHC 8.0, "no." stands at the right of a column of six */
    DATE_WORDS = 5,     /* "Mon Mar  7 09:30 2011" */
};

/* Percentages have one decimal. The excess covers the error of adding them. */
static const double ROUNDING_PCT = 0.050001;

/* What the heads of a table say of its columns. */
typedef struct {
    bool is_tree;    /* or the summary, which has only the costliest centres */
    bool has_source; /* since GHC 8.0 */
    bool has_number;
    bool has_counts; /* the ticks and bytes of -P */
    size_t module_start;
    size_t module_width; /* up to the next head, with the space between */
} GhcColumns;

typedef struct {
    size_t indent;
    Text label;
    Text module;
    Text source;
    int64_t entries;
    double individual[GHC_MEASURES]; /* percentages */
    double inherited[GHC_MEASURES];
    double counts[GHC_MEASURES];
} GhcLine;

typedef struct {
    double seconds;
    int64_t ticks;
    int64_t tick_us;
    int64_t processors; /* or UNKNOWN */
} GhcTime;

/* A row of the tree whose children may still come. */
typedef struct {
    uint32_t row;
    size_t indent;
    int64_t line;
    /* What it inherits, less its own and its children's shares, and how many figures that is of. */
    double unexplained[GHC_MEASURES];
    size_t figures;
} GhcOpenRow;

typedef enum {
    BEFORE_TITLE,
    BEFORE_TIME,
    BEFORE_TABLES,
    IN_SUMMARY,
    IN_TREE,
} GhcStage;

typedef struct {
    Reading *reading;
    Heap *heap;
    GhcStage stage;
    Buffer date;
    Buffer command;
    GhcTree tree; /* begun by the time line, or by the tree's heads */
    GhcColumns columns;
    ARRAY(GhcRow) summary;
    ARRAY(GhcOpenRow) open;
    int64_t odd_line; /* the first since the last row, or 0; it may be text after the report */
    bool has_odd_row; /* one of the odd lines is what is left of a row */
    bool has_gap;
} GhcTextReader;

/* Takes `words` with any spacing before and between them. */
static bool take_words(Text *text, const char *words) {
    Text rest = *text;
    Text wanted = text_of(words);
    for (Text word; (word = text_take_word(&wanted)).len;) {
        rest = text_trim_start(rest);
        if (!text_equal(text_head(rest, word.len), word)) {
            return false;
        }
        rest = text_from(rest, word.len);
    }
    *text = text_trim_start(rest);
    return true;
}

/* It must have decimals, so that one that is cut short is not taken. */
static bool parse_decimal(Text word, double *value) {
    char mark = text_find_char(word, ',') ? ',' : '.';
    return text_find_char(word, mark) && is_digit(word.ptr[0]) && is_digit(text_end(word)[-1]) &&
           take_real_with_mark(&word, mark, value) && !word.len;
}

static bool parse_title(Text line, Text *date) {
    const char *title = text_find(line, TITLE);
    if (!title) {
        return false;
    }
    Text before = text_between(line.ptr, title);
    for (int i = 0; i < DATE_WORDS; i++) {
        (void)text_take_last_word(&before);
    }
    *date = text_trim(text_between(text_end(before), title));
    return true;
}

/* "total time = 0.34 secs (340 ticks @ 1000 us, 1 processor)"; once "(17 ticks @ 20 ms)". */
static bool parse_time(Text line, GhcTime *time) {
    if (!take_words(&line, "total time =") ||
        !parse_decimal(text_take_word(&line), &time->seconds) || !take_words(&line, "secs (") ||
        !take_unsigned(&line, &time->ticks) || !take_words(&line, "ticks @") ||
        !take_unsigned(&line, &time->tick_us)) {
        return false;
    }
    time->processors = UNKNOWN;
    if (take_words(&line, "ms")) {
        return !__builtin_mul_overflow(time->tick_us, MICROSECONDS_PER_MS, &time->tick_us);
    }
    return take_words(&line, "us") &&
           (!take_words(&line, ",") || take_unsigned(&line, &time->processors));
}

static bool parse_alloc(Text line, double *bytes) {
    if (!take_words(&line, "total alloc =")) {
        return false;
    }
    Text digits = text_take_word(&line);
    double sum = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (is_digit(digits.ptr[i])) {
            sum = sum * DECIMAL_BASE + (digits.ptr[i] - '0');
        } else if (digits.ptr[i] != ',') {
            return false;
        }
    }
    *bytes = sum;
    return take_words(&line, "bytes") && sum <= (double)UINT64_MAX;
}

static bool parse_heads(Text line, GhcColumns *columns) {
    const char *start = line.ptr;
    if (!take_words(&line, "COST CENTRE")) {
        return false;
    }
    const char *module = line.ptr;
    if (!take_words(&line, "MODULE")) {
        return false;
    }
    columns->module_start = (size_t)(module - start);
    columns->module_width = (size_t)(line.ptr - module);
    columns->has_source = take_words(&line, "SRC");
    columns->has_number = take_words(&line, "no.");
    columns->is_tree = take_words(&line, "entries");
    if (!take_words(&line, columns->is_tree ? "%time %alloc %time %alloc" : "%time %alloc")) {
        return false;
    }
    columns->has_counts = take_words(&line, "ticks bytes");
    return !line.len;
}

static bool take_last_percentages(Text *line, double values[GHC_MEASURES]) {
    for (int measure = GHC_MEASURES - 1; measure >= 0; measure--) {
        if (!parse_decimal(text_take_last_word(line), &values[measure]) ||
            values[measure] > PERCENT) {
            return false;
        }
    }
    return true;
}

static bool take_last_counts(Text *line, double values[GHC_MEASURES]) {
    for (int measure = GHC_MEASURES - 1; measure >= 0; measure--) {
        int64_t count = 0;
        if (!parse_unsigned(text_take_last_word(line), &count)) {
            return false;
        }
        values[measure] = (double)count;
    }
    return true;
}

/* Before GHC 8.0, a number of six digits or more touches the longest module's name. */
static bool take_last_number(Text *line, GhcColumns columns) {
    Text word = text_take_last_word(line);
    int64_t number = 0;
    if (parse_unsigned(word, &number)) {
        return true;
    }
    size_t width = columns.module_width - NUMBER_PADDING;
    if (columns.has_source || word.len <= width + NUMBER_PADDING ||
        !parse_unsigned(text_from(word, width), &number)) {
        return false;
    }
    *line = text_between(line->ptr, word.ptr + width);
    return true;
}

static bool take_numbers(Text *line, GhcColumns columns, GhcLine *row) {
    if (columns.has_counts && !take_last_counts(line, row->counts)) {
        return false;
    }
    if (!columns.is_tree) {
        /* More percentages mean a row of a tree that has lost its heads. */
        double more[GHC_MEASURES];
        return take_last_percentages(line, row->individual) &&
               !take_last_percentages(&(Text){line->ptr, line->len}, more);
    }
    return take_last_percentages(line, row->inherited) &&
           take_last_percentages(line, row->individual) &&
           parse_unsigned(text_take_last_word(line), &row->entries) &&
           (!columns.has_number || take_last_number(line, columns));
}

static bool can_be_module(Text word) {
    bool is_lower = word.ptr[0] >= 'a' && word.ptr[0] <= 'z';
    return !is_lower && (is_letter(word.ptr[0]) || !is_ascii(word.ptr[0]));
}

/* Paths can hold spaces, and so can the labels that plugins make. A module's name cannot. */
static bool split_names(Text names, GhcColumns columns, GhcLine *row) {
    if (!columns.has_source) {
        row->module = text_take_last_word(&names);
        row->label = text_trim(names);
        return row->label.len > 0;
    }
    Text rest = names;
    text_take_word(&rest);
    while ((row->module = text_take_word(&rest)).len) {
        if (can_be_module(row->module)) {
            row->label = text_trim(text_between(names.ptr, row->module.ptr));
            row->source = text_trim(rest);
            return true;
        }
    }
    return false;
}

/* A centre can be named "". Its row starts with the module, and the source is in its column too. */
static bool split_without_label(Text names, GhcColumns columns, GhcLine *row) {
    Text module = text_take_word(&names);
    Text source = text_trim(names);
    if (row->indent != columns.module_start || !module.len || !can_be_module(module) ||
        (columns.has_source ? source.ptr != module.ptr + columns.module_width : source.len > 0)) {
        return false;
    }
    row->label = text_head(module, 0);
    row->module = module;
    row->source = columns.has_source ? source : NO_TEXT;
    return true;
}

static bool parse_row(Text line, GhcColumns columns, GhcLine *row) {
    *row = (GhcLine){.indent = line.len - text_trim_start(line).len, .entries = UNKNOWN};
    return take_numbers(&line, columns, row) &&
           (split_without_label(line, columns, row) || split_names(line, columns, row));
}

static void put_text(Profile *profile, const char *key, const Buffer *text) {
    if (text->len) {
        json_put_string_member(&profile->meta, key, buffer_text(text));
    }
}

static void begin_profile(GhcTextReader *reader) {
    reader->tree = ghc_tree_begin(reader->reading, reader->heap);
    put_text(reader->tree.profile, "end_time", &reader->date);
    put_text(reader->tree.profile, "command", &reader->command);
    reader->stage = BEFORE_TABLES;
}

static void read_time(GhcTextReader *reader, GhcTime time) {
    begin_profile(reader);
    GhcTree *tree = &reader->tree;
    tree->totals[GHC_TICKS] = (double)time.ticks;
    tree->tick_us = (double)time.tick_us;
    json_put_number_member(&tree->profile->meta, "total_time", time.seconds);
    json_put_number_member(&tree->profile->meta, "total_ticks", (double)time.ticks);
    json_put_number_member(&tree->profile->meta, "tick_interval", tree->tick_us);
    if (time.processors != UNKNOWN) {
        json_put_number_member(&tree->profile->meta, "processors", (double)time.processors);
    }
}

static void lose_rows(GhcTextReader *reader, int64_t line, const char *message) {
    if (!reader->has_gap) {
        profile_lose(reader->tree.profile, line, "%s", message);
    }
    reader->has_gap = true;
}

static bool adds_up(const GhcOpenRow *row) {
    for (int measure = 0; measure < GHC_MEASURES; measure++) {
        if (fabs(row->unexplained[measure]) > ROUNDING_PCT * (double)row->figures) {
            return false;
        }
    }
    return true;
}

static void close_row(GhcTextReader *reader) {
    const GhcOpenRow *row = &reader->open.items[--reader->open.count];
    if (!adds_up(row)) {
        lose_rows(reader, row->line,
                  "the rows below this one do not add up to what it inherits; the tree is "
                  "cut off or has lost rows or indents, and costs are missing");
    }
}

/* A row with no label shows no indent. Its caller is the nearest that still lacks its cost. */
static size_t indent_by_costs(const GhcTextReader *reader, const GhcLine *line) {
    int measure = line->inherited[GHC_TICKS] > line->inherited[GHC_BYTES] ? GHC_TICKS : GHC_BYTES;
    double cost = line->inherited[measure];
    const GhcOpenRow *caller = &array_last(&reader->open);
    while (cost > 0 && caller > reader->open.items && adds_up(caller) &&
           caller->unexplained[measure] < cost / 2) {
        caller--;
    }
    return caller->indent + 1;
}

/* Returns the row's parent. */
static uint32_t open_row(GhcTextReader *reader, const GhcLine *line) {
    int64_t number = reader->reading->input->line;
    bool shows_indent = line->label.len || !reader->open.count;
    size_t indent = shows_indent ? line->indent : indent_by_costs(reader, line);
    while (reader->open.count && array_last(&reader->open).indent >= indent) {
        close_row(reader);
    }
    GhcOpenRow *parent = reader->open.count ? &array_last(&reader->open) : NULL;
    if (parent ? indent != parent->indent + 1 : reader->tree.rows.count > 0) {
        lose_rows(reader, number,
                  "this row is not indented by one below its caller; stacks may be wrong");
    }
    GhcOpenRow row = {(uint32_t)reader->tree.rows.count, indent, number, .figures = 2};
    for (int measure = 0; measure < GHC_MEASURES; measure++) {
        row.unexplained[measure] = line->inherited[measure] - line->individual[measure];
        if (parent) {
            parent->unexplained[measure] -= line->inherited[measure];
        }
    }
    uint32_t parent_row = NO_ID;
    if (parent) {
        parent->figures++;
        parent_row = parent->row;
    }
    array_append(reader->heap, &reader->open, row);
    return parent_row;
}

static double row_cost(const GhcTextReader *reader, const GhcLine *line, int measure) {
    double total = reader->tree.totals[measure];
    if (isnan(total)) {
        return line->individual[measure];
    }
    return reader->columns.has_counts ? line->counts[measure]
                                      : round(line->individual[measure] * total / PERCENT);
}

/* The last column of -P is a whole number, which only the total can show to be complete. */
static bool may_be_cut(const GhcTextReader *reader, const GhcLine *line) {
    const GhcTree *tree = &reader->tree;
    return reader->columns.has_counts && input_line_is_unterminated(reader->reading->input) &&
           ghc_tree_sum(tree, GHC_BYTES) + line->counts[GHC_BYTES] < tree->totals[GHC_BYTES];
}

/* Every row of the tree ends in at least its individual and inherited shares. */
static bool ends_like_row(Text text) {
    for (int i = 0; i < 2 * GHC_MEASURES; i++) {
        if (!report_is_meant_as_number(text_take_last_word(&text))) {
            return false;
        }
    }
    return true;
}

static void add_row(GhcTextReader *reader, const GhcLine *line) {
    GhcTree *tree = &reader->tree;
    if (reader->odd_line) {
        profile_note(tree->profile, reader->has_odd_row, reader->odd_line,
                     "this line is no row of the table; it is left out");
        reader->odd_line = 0;
        reader->has_odd_row = false;
    }
    GhcRow row = {
        .function = ghc_cost_centre(tree, line->label, line->module, line->source),
        .entries = line->entries,
        .costs = {row_cost(reader, line, GHC_TICKS), row_cost(reader, line, GHC_BYTES)},
    };
    if (reader->stage == IN_SUMMARY) {
        array_append(reader->heap, &reader->summary, row);
    } else {
        row.parent = open_row(reader, line);
        array_append(reader->heap, &tree->rows, row);
    }
}

static void read_table_line(GhcTextReader *reader, Text text) {
    Input *input = reader->reading->input;
    GhcLine line;
    if (parse_row(text, reader->columns, &line) && !may_be_cut(reader, &line)) {
        add_row(reader, &line);
        return;
    }
    reader->odd_line = reader->odd_line ? reader->odd_line : input->line;
    reader->has_odd_row |= reader->stage == IN_TREE && ends_like_row(text);
    /* Half a row still has its indent, which a prompt after the report has not. */
    Text words = text;
    if (reader->stage == IN_TREE && input_line_is_unterminated(input) && reader->open.count &&
        (size_t)(text_take_word(&words).ptr - text.ptr) > reader->open.items[0].indent) {
        lose_rows(reader, input->line, "the last row is cut off; it is left out");
    }
}

static void begin_table(GhcTextReader *reader, GhcColumns columns) {
    if (!reader->tree.profile) {
        begin_profile(reader);
    }
    reader->stage = columns.is_tree ? IN_TREE : IN_SUMMARY;
    reader->columns = columns;
    reader->odd_line = 0;
}

static void read_preamble(GhcTextReader *reader, Text line) {
    Text date;
    if (parse_title(line, &date)) {
        reader->date.len = reader->command.len = 0;
        buffer_add(&reader->date, date);
        reader->stage = BEFORE_TIME;
    } else if (reader->stage == BEFORE_TIME && !reader->command.len) {
        buffer_add(&reader->command, text_trim(line));
    }
}

/* False if the line begins another report. */
static bool read_line(GhcTextReader *reader, Text line) {
    GhcTime time;
    GhcColumns columns;
    Text date;
    double bytes = 0;
    bool has_begun = reader->tree.profile != NULL;
    if (parse_heads(line, &columns)) {
        if (reader->stage == IN_TREE || (reader->stage == IN_SUMMARY && !columns.is_tree)) {
            return false;
        }
        if (has_begun || columns.is_tree) {
            begin_table(reader, columns);
        }
    } else if (parse_time(line, &time)) {
        if (has_begun) {
            return false;
        }
        read_time(reader, time);
    } else if (!has_begun) {
        read_preamble(reader, line);
    } else if (parse_title(line, &date)) {
        return false;
    } else if (reader->stage != BEFORE_TABLES) {
        read_table_line(reader, line);
    } else if (parse_alloc(line, &bytes)) {
        reader->tree.totals[GHC_BYTES] = bytes;
        json_put_number_member(&reader->tree.profile->meta, "total_alloc", bytes);
    }
    return true;
}

typedef struct {
    double lacking; /* what the summary gives the centre, less its rows; NAN if it is not there */
    size_t rows;
    size_t rows_with_cost;
} GhcShortfall;

static GhcShortfall *find_shortfalls(const GhcTextReader *reader, int measure) {
    const GhcTree *tree = &reader->tree;
    GhcShortfall *all = HEAP_ARRAY(reader->heap, GhcShortfall, tree->profile->functions.count);
    for (size_t i = 0; i < tree->profile->functions.count; i++) {
        task_step(reader->reading->task);
        all[i].lacking = NAN;
    }
    for (size_t i = 0; i < reader->summary.count; i++) {
        const GhcRow *row = &reader->summary.items[i];
        double *lacking = &all[row->function].lacking;
        *lacking = (isnan(*lacking) ? 0 : *lacking) + row->costs[measure];
    }
    for (size_t i = 0; i < tree->rows.count; i++) {
        const GhcRow *row = &tree->rows.items[i];
        all[row->function].lacking -= row->costs[measure];
        all[row->function].rows++;
        all[row->function].rows_with_cost += row->costs[measure] > 0;
    }
    return all;
}

/* A centre in 200 rows of "0.0" can have 10% in the summary, which rounds only once. So its rows
 * share the difference evenly, each within its own rounding. */
static void match_summary(GhcTextReader *reader, int measure) {
    GhcTree *tree = &reader->tree;
    double slack = floor(tree->totals[measure] * ROUNDING_PCT / PERCENT);
    GhcShortfall *all = find_shortfalls(reader, measure);
    for (size_t i = 0; i < tree->rows.count; i++) {
        double *cost = &tree->rows.items[i].costs[measure];
        GhcShortfall *centre = &all[tree->rows.items[i].function];
        bool has_cost = *cost > 0;
        if (centre->lacking > 0 || (centre->lacking < 0 && has_cost)) {
            size_t sharers = centre->lacking > 0 ? centre->rows : centre->rows_with_cost;
            double share = round(centre->lacking / (double)sharers);
            share = fabs(share) > slack ? copysign(slack, share) : share;
            *cost += share;
            centre->lacking -= share;
        }
        centre->rows--;
        centre->rows_with_cost -= has_cost;
    }
}

static void use_summary_alone(GhcTextReader *reader) {
    GhcTree *tree = &reader->tree;
    lose_rows(reader, NO_POSITION,
              "the tree of cost centres is missing; only the summary's self costs are known");
    tree->profile->has_stacks = false;
    for (size_t i = 0; i < reader->summary.count; i++) {
        array_append(reader->heap, &tree->rows, reader->summary.items[i]);
    }
}

static void finish_report(GhcTextReader *reader) {
    GhcTree *tree = &reader->tree;
    while (reader->open.count) {
        close_row(reader);
    }
    if (!tree->rows.count) {
        use_summary_alone(reader);
    }
    for (int measure = 0; measure < GHC_MEASURES; measure++) {
        if (!reader->has_gap && !reader->columns.has_counts && !isnan(tree->totals[measure])) {
            match_summary(reader, measure);
        }
    }
    ghc_tree_finish(tree);
    if (!reader->has_gap && reader->columns.has_counts) {
        ghc_tree_check_sums(tree);
    }
}

static void read_report(Reading *reading) {
    Heap *heap = heap_child(reading->scratch);
    GhcTextReader reader = {
        .reading = reading, .heap = heap, .date.heap = heap, .command.heap = heap};
    for (Text line; input_next_line(reading->input, &line);) {
        if (text_trim(line).len && !read_line(&reader, line)) {
            input_unread_line(reading->input, line);
            break;
        }
    }
    if (reader.tree.profile) {
        finish_report(&reader);
    }
    heap_release(heap);
}

static void read_reports(Reading *reading) {
    while (input_need(reading->input, 1)) {
        task_step(reading->task);
        read_report(reading);
    }
}

static const char *start_of_title(Text line, const char *title) {
    Text date;
    Text rest = text_between(title, text_end(line));
    bool is_title = take_words(&rest, TITLE " (Final)") && !rest.len;
    return is_title && parse_title(line, &date) ? date.ptr : NULL;
}

static const char *start_of_time(Text line, const char *mark) {
    GhcTime time;
    return parse_time(text_between(mark, text_end(line)), &time) ? mark : NULL;
}

static const char *start_of_tree(Text line, const char *mark) {
    GhcColumns columns;
    return parse_heads(text_between(mark, text_end(line)), &columns) && columns.is_tree ? mark
                                                                                        : NULL;
}

/* The header's indentation goes with a log's prefix. The tree's does not: its heads have none, and
 * the prefix is learned again there. */
static Bid bid_for_report(const Probe *probe) {
    const char *start = report_first_start(probe->head, HEADS_MARK, start_of_tree, NULL);
    start = report_first_start(probe->head, TIME_MARK, start_of_time, start);
    start = report_first_start(probe->head, TITLE, start_of_title, start);
    return start ? bid_at(BID_STRONG, start) : NO_BID;
}

const Format ghc_format = {
    .name = "ghc",
    .description = "GHC's time and allocation profile, as text or JSON",
    .produced_by = "ghc -prof -fprof-auto -rtsopts Main.hs && ./Main +RTS -P",
    .has_stacks = true,
    .syntax = SYNTAX_REPORT,
    .bid = bid_for_report,
    .signs = {TITLE, TIME_MARK, HEADS_MARK},
    .read = read_reports,
};
