/* The report of +RTS -p and -P: a header, a summary of the costliest centres, and the tree. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/ghc/line.h"
#include "read/bad_number.h"
#include "read/report_text.h"

/* Percentages have one decimal. The excess covers the error of adding them. */
static const double ROUNDING_PCT = 0.050001;

/* A row of the tree whose children may still come. */
typedef struct {
    uint32_t row;
    size_t indent;
    int64_t line;
    /* What it inherits, less its own and its children's shares, and how many figures that is of. */
    double unexplained[GHC_MEASURES];
    size_t figures;
} OpenRow;

typedef enum {
    BEFORE_TITLE,
    BEFORE_TIME,
    BEFORE_TABLES,
    IN_SUMMARY,
    IN_TREE,
} Stage;

typedef struct {
    Reading *reading;
    Heap *heap;
    Stage stage;
    Buffer date;
    Buffer command;
    GhcTree tree; /* begun by the time line, or by the tree's heads */
    GhcColumns columns;
    ARRAY(GhcRow) summary;
    ARRAY(OpenRow) open;
    int64_t odd_line; /* the first since the last row, or 0; it may be text after the report */
    bool has_odd_row; /* one of the odd lines is what is left of a row */
    bool has_gap;
} Reader;

static void put_text(Profile *profile, const char *key, const Buffer *text) {
    if (text->len) {
        json_put_string_member(&profile->meta, key, buffer_text(text));
    }
}

static void begin_profile(Reader *reader) {
    reader->tree = ghc_tree_begin(reader->reading, reader->heap);
    put_text(reader->tree.profile, "end_time", &reader->date);
    put_text(reader->tree.profile, "command", &reader->command);
    reader->stage = BEFORE_TABLES;
}

static void read_time(Reader *reader, GhcTime time) {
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

static void lose_rows(Reader *reader, int64_t line, const char *message) {
    if (!reader->has_gap) {
        profile_lose(reader->tree.profile, line, "%s", message);
    }
    reader->has_gap = true;
}

static void close_row(Reader *reader) {
    OpenRow row = reader->open.items[--reader->open.count];
    for (int measure = 0; measure < GHC_MEASURES; measure++) {
        if (fabs(row.unexplained[measure]) > ROUNDING_PCT * (double)row.figures) {
            lose_rows(reader, row.line,
                      "the rows below this one do not add up to what it inherits; the tree is "
                      "cut off or has lost rows or indents, and costs are missing");
        }
    }
}

/* Returns the row's parent. */
static uint32_t open_row(Reader *reader, const GhcLine *line) {
    int64_t number = reader->reading->input->line;
    while (reader->open.count && array_last(&reader->open).indent >= line->indent) {
        close_row(reader);
    }
    OpenRow *parent = reader->open.count ? &array_last(&reader->open) : NULL;
    if (parent ? line->indent != parent->indent + 1 : reader->tree.rows.count > 0) {
        lose_rows(reader, number,
                  "this row is not indented by one below its caller; stacks may be wrong");
    }
    OpenRow row = {(uint32_t)reader->tree.rows.count, line->indent, number, .figures = 2};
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

static double row_cost(const Reader *reader, const GhcLine *line, int measure) {
    double total = reader->tree.totals[measure];
    if (isnan(total)) {
        return line->individual[measure];
    }
    return reader->columns.has_counts ? line->counts[measure]
                                      : round(line->individual[measure] * total / PERCENT);
}

/* The last column of -P is a whole number, which only the total can show to be complete. */
static bool may_be_cut(const Reader *reader, const GhcLine *line) {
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

static void add_row(Reader *reader, const GhcLine *line) {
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

static bool is_row(Text text, const void *columns) {
    GhcLine line;
    return ghc_parse_row(text, *(const GhcColumns *)columns, &line);
}

static void read_table_line(Reader *reader, Text text) {
    Input *input = reader->reading->input;
    GhcLine line;
    if (ghc_parse_row(text, reader->columns, &line) && !may_be_cut(reader, &line)) {
        add_row(reader, &line);
        return;
    }
    refuse_bad_number(reader->reading, input->line, text, is_row, &reader->columns);
    reader->odd_line = reader->odd_line ? reader->odd_line : input->line;
    reader->has_odd_row |= reader->stage == IN_TREE && ends_like_row(text);
    /* Half a row still has its indent, which a prompt after the report has not. */
    Text words = text;
    if (reader->stage == IN_TREE && input_line_is_unterminated(input) && reader->open.count &&
        (size_t)(text_take_word(&words).ptr - text.ptr) > reader->open.items[0].indent) {
        lose_rows(reader, input->line, "the last row is cut off; it is left out");
    }
}

static void begin_table(Reader *reader, GhcColumns columns) {
    if (!reader->tree.profile) {
        begin_profile(reader);
    }
    reader->stage = columns.is_tree ? IN_TREE : IN_SUMMARY;
    reader->columns = columns;
    reader->odd_line = 0;
}

static void read_preamble(Reader *reader, Text line) {
    Text date;
    if (ghc_parse_title(line, &date)) {
        reader->date.len = reader->command.len = 0;
        buffer_add(&reader->date, date);
        reader->stage = BEFORE_TIME;
    } else if (reader->stage == BEFORE_TIME && !reader->command.len) {
        buffer_add(&reader->command, text_trim(line));
    }
}

/* False if the line begins another report. */
static bool read_line(Reader *reader, Text line) {
    GhcTime time;
    GhcColumns columns;
    Text date;
    double bytes = 0;
    bool has_begun = reader->tree.profile != NULL;
    if (ghc_parse_heads(line, &columns)) {
        if (reader->stage == IN_TREE || (reader->stage == IN_SUMMARY && !columns.is_tree)) {
            return false;
        }
        if (has_begun || columns.is_tree) {
            begin_table(reader, columns);
        }
    } else if (ghc_parse_time(line, &time)) {
        if (has_begun) {
            return false;
        }
        read_time(reader, time);
    } else if (!has_begun) {
        read_preamble(reader, line);
    } else if (ghc_parse_title(line, &date)) {
        return false;
    } else if (reader->stage != BEFORE_TABLES) {
        read_table_line(reader, line);
    } else if (ghc_parse_alloc(line, &bytes)) {
        reader->tree.totals[GHC_BYTES] = bytes;
        json_put_number_member(&reader->tree.profile->meta, "total_alloc", bytes);
    }
    return true;
}

typedef struct {
    double lacking; /* what the summary gives the centre, less its rows; NAN if it is not there */
    size_t rows;
    size_t rows_with_cost;
} Shortfall;

static Shortfall *find_shortfalls(const Reader *reader, int measure) {
    const GhcTree *tree = &reader->tree;
    Shortfall *all = HEAP_ARRAY(reader->heap, Shortfall, tree->profile->functions.count);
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
static void match_summary(Reader *reader, int measure) {
    GhcTree *tree = &reader->tree;
    double slack = floor(tree->totals[measure] * ROUNDING_PCT / PERCENT);
    Shortfall *all = find_shortfalls(reader, measure);
    for (size_t i = 0; i < tree->rows.count; i++) {
        double *cost = &tree->rows.items[i].costs[measure];
        Shortfall *centre = &all[tree->rows.items[i].function];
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

static void use_summary_alone(Reader *reader) {
    GhcTree *tree = &reader->tree;
    lose_rows(reader, NO_POSITION,
              "the tree of cost centres is missing; only the summary's self costs are known");
    tree->profile->has_stacks = false;
    for (size_t i = 0; i < reader->summary.count; i++) {
        array_append(reader->heap, &tree->rows, reader->summary.items[i]);
    }
}

static void finish_report(Reader *reader) {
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

bool ghc_read_text(Reading *reading) {
    Heap *heap = heap_child(reading->scratch);
    Reader reader = {.reading = reading, .heap = heap, .date.heap = heap, .command.heap = heap};
    bool is_at_json = false;
    for (Text line; !is_at_json && input_next_line(reading->input, &line);) {
        is_at_json = ghc_starts_json(reading, &line);
        if (!is_at_json && text_trim(line).len && !read_line(&reader, line)) {
            input_unread_line(reading->input, line);
            break;
        }
    }
    if (reader.tree.profile) {
        finish_report(&reader);
    }
    heap_release(heap);
    return is_at_json;
}
