/* A call tree from Instruments' Edit > Deep Copy: a heading and rows, with tabs between cells. */
#include "base/number.h"
#include "formats/macos/macos.h"
#include "read/report_text.h"

#define LAST_HEADING "Symbol Name"

static const char *const FIRST_HEADINGS[] = {"Weight\t", "Running Time\t", "Cycles\t",
                                             "Bytes Used\t"};

typedef struct {
    const char *metric;
    const char *unit;
} CopiedMeasure;

static const CopiedMeasure TIME = {"time", "ns"};
static const CopiedMeasure CYCLES = {"cycles", "count"};
static const CopiedMeasure BYTES = {"bytes", "bytes"};

typedef struct {
    const char *word;
    const CopiedMeasure *measure;
    double size;
} CopiedUnit;

static const CopiedUnit UNITS[] = {
    {"", &TIME, 1e6},        {"ms", &TIME, 1e6},      {"s", &TIME, 1e9},
    {"min", &TIME, 60e9},    {"h", &TIME, 3600e9},    {"µs", &TIME, 1e3},
    {"μs", &TIME, 1e3},      {"ns", &TIME, 1},        {"cycles", &CYCLES, 1},
    {"Kc", &CYCLES, 1e3},    {"kc", &CYCLES, 1e3},    {"Mc", &CYCLES, 1e6},
    {"Gc", &CYCLES, 1e9},    {"Tc", &CYCLES, 1e12},   {"Bytes", &BYTES, 1},
    {"Byte", &BYTES, 1},     {"KB", &BYTES, 0x1p10},  {"KiB", &BYTES, 0x1p10},
    {"MB", &BYTES, 0x1p20},  {"MiB", &BYTES, 0x1p20}, {"GB", &BYTES, 0x1p30},
    {"GiB", &BYTES, 0x1p30},
};

typedef struct {
    size_t cells; /* before the name */
    size_t self;  /* 0 if there is no such column */
} CopiedColumns;

typedef struct {
    const CopiedMeasure *measure;
    RoundedCost total;
    RoundedCost self;
    size_t indent;
    Text name;
} CopiedRow;

typedef struct {
    Reading *reading;
    CopiedColumns columns;
    const CopiedMeasure *measure; /* NULL until the first row */
    IndentedTree tree;
    int64_t stray_line; /* of other text since the last row, or 0 */
} DeepCopyReader;

static const char *heading_start(Text line, const char *sign) {
    Text last = text_trim(text_between(sign, text_end(line)));
    if (!text_is(last, LAST_HEADING) && !text_is(last, LAST_HEADING "s")) {
        return NULL;
    }
    const char *start = NULL;
    for (size_t i = 0; i < COUNT_OF(FIRST_HEADINGS) && !start; i++) {
        start = text_find(line, FIRST_HEADINGS[i]);
    }
    return start;
}

static Bid bid(const Probe *probe) {
    const char *start = report_first_start(probe->head, "\t" LAST_HEADING, heading_start, NULL);
    return start ? bid_at(BID_STRONG, start) : NO_BID;
}

static bool parse_heading(Text line, CopiedColumns *columns) {
    const char *sign = text_find(line, "\t" LAST_HEADING);
    const char *start = sign ? heading_start(line, sign) : NULL;
    if (!start || start > sign) {
        return false;
    }
    *columns = (CopiedColumns){0};
    Text rest = text_between(start, sign + 1);
    for (Text cell; text_take_field(&rest, '\t', &cell); columns->cells++) {
        if (!columns->self && text_starts_with(cell, "Self")) {
            columns->self = columns->cells;
        }
    }
    return true;
}

/* Instruments follows the locale, and prints at most two decimals: three are a group of digits. */
static bool take_digits(Text *cell, double *digits, double *divisor) {
    int64_t whole = 0;
    if (!take_unsigned(cell, &whole)) {
        return false;
    }
    *digits = (double)whole;
    *divisor = 1;
    if (text_take_prefix(cell, ".") || text_take_prefix(cell, ",")) {
        for (; cell->len && is_digit(cell->ptr[0]); *cell = text_from(*cell, 1)) {
            *digits = *digits * DECIMAL_BASE + (cell->ptr[0] - '0');
            *divisor *= DECIMAL_BASE;
        }
    }
    return *divisor < THOUSANDTHS;
}

/* "4.93 s  100.0%". Zero is of any measure, and leaves `measure` as it is if that is known. */
static bool parse_cost(Text cell, const CopiedMeasure **measure, RoundedCost *cost) {
    cell = text_trim(cell);
    *cost = (RoundedCost){0};
    double digits = 0;
    double divisor = 1;
    if (!take_digits(&cell, &digits, &divisor)) {
        return *measure && text_is(cell, "-");
    }
    text_take_prefix(&cell, "\u00a0");
    text_take_prefix(&cell, "\u202f");
    Text word = text_take_word(&cell);
    for (const CopiedUnit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++) {
        if (text_is(word, unit->word)) {
            *measure = *measure ? *measure : unit->measure;
            /* Some versions round and others cut, so the whole last digit is in doubt. */
            *cost = (RoundedCost){digits * unit->size / divisor, digits ? unit->size / divisor : 0};
            return *measure == unit->measure || !digits;
        }
    }
    return false;
}

static bool parse_row(const DeepCopyReader *reader, Text line, CopiedRow *row) {
    *row = (CopiedRow){.measure = reader->measure, .self = {NAN, 0}};
    for (size_t i = 0; i < reader->columns.cells; i++) {
        Text cell;
        bool is_cost = i == 0 || i == reader->columns.self;
        if (!text_take_field(&line, '\t', &cell) ||
            (is_cost && !parse_cost(cell, &row->measure, i == 0 ? &row->total : &row->self))) {
            return false;
        }
    }
    row->indent = line.len - text_trim_start(line).len;
    row->name = text_trim(line);
    return row->measure && row->name.len;
}

/* "shop (70)" */
static bool parse_process(Text name, Context *context) {
    Text number = text_take_last_word(&name);
    int64_t pid = 0;
    if (!name.len || !text_take_prefix(&number, "(") || !text_take_suffix(&number, ")") ||
        !parse_unsigned(number, &pid)) {
        return false;
    }
    context->pid = pid;
    return true;
}

static void add_row(DeepCopyReader *reader, const CopiedRow *parsed) {
    IndentedTree *tree = &reader->tree;
    Profile *profile = tree->profile;
    if (!reader->measure) {
        reader->measure = parsed->measure;
        tree->metric = profile_add_metric(profile, text_of(parsed->measure->metric),
                                          text_of(parsed->measure->unit));
    }
    if (reader->stray_line) {
        profile_warn(profile, reader->stray_line,
                     "this line is no row of the tree; it is left out");
        reader->stray_line = 0;
    }
    IndentedRow *row = indented_tree_add(tree, parsed->indent, reader->reading->input->line);
    row->total = parsed->total;
    row->self = parsed->self;
    bool is_top = row->stack == EMPTY_STACK && row->context.tid == UNKNOWN;
    if (is_top && (macos_parse_thread(profile, parsed->name, &row->context) ||
                   parse_process(parsed->name, &row->context))) {
        return;
    }
    Function function = function_named(profile_string(profile, parsed->name));
    FrameId frame = profile_plain_frame(profile, profile_intern_function(profile, function));
    row->stack = profile_intern_stack(profile, row->stack, &frame, 1);
}

static void pass_line(DeepCopyReader *reader, Text line) {
    const Input *input = reader->reading->input;
    bool has_cells = text_find(line, "%\t") != NULL;
    if (has_cells || report_is_ellipsis(line) ||
        (!reader->stray_line && is_digit(line.ptr[0]) && input_line_is_unterminated(input))) {
        profile_lose(reader->tree.profile, input->line,
                     "\"%.*s\" is a cut or damaged row, or has an unknown unit; it is left out",
                     QUOTED(line));
    } else if (!reader->stray_line) {
        reader->stray_line = input->line;
    }
}

static void read_tree(Reading *reading, CopiedColumns columns) {
    Input *input = reading->input;
    DeepCopyReader reader = {.reading = reading, .columns = columns};
    reader.tree = (IndentedTree){
        .scratch = reading->scratch,
        .profile = reading_add_profile(reading, true),
        .step = 1,
        .context = UNKNOWN_CONTEXT,
    };
    for (Text line; input_next_line(input, &line);) {
        CopiedRow row;
        if (parse_row(&reader, line, &row)) {
            add_row(&reader, &row);
        } else if (parse_heading(line, &columns)) {
            input_unread_line(input, line);
            break;
        } else if (text_trim(line).len) {
            pass_line(&reader, text_trim(line));
        }
    }
    if (!reader.measure) {
        input_fail(input, "Instruments' heading has no rows of time, cycles or bytes below it; "
                          "select the top row of the call tree, and use Edit > Deep Copy");
    }
    indented_tree_end(&reader.tree);
    heap_free(reading->scratch, reader.tree.path.items);
}

static void read_trees(Reading *reading) {
    for (Text line; input_next_line(reading->input, &line);) {
        CopiedColumns columns;
        if (parse_heading(line, &columns)) {
            read_tree(reading, columns);
        }
    }
}

const Format instruments_format = {
    .name = "instruments",
    .description = "a call tree copied from Xcode's Instruments",
    .produced_by = "Edit > Deep Copy in Instruments, then pbpaste > tree.txt",
    .has_stacks = true,
    .syntax = SYNTAX_REPORT,
    .bid = bid,
    .signs = {"\t" LAST_HEADING},
    .read = read_trees,
};
