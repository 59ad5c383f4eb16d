/* The report of macOS's `sample`, which Activity Monitor also saves. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/macos/macos.h"
#include "read/report_text.h"

#define TITLE "Analysis of sampling "
#define GRAPH "Call graph:"
#define THREAD "Thread_"
#define MODULE "  (in "
#define PID " (pid "

enum {
    COLUMNS_PER_LEVEL = 2
};

typedef struct {
    Text program;
    int64_t pid;
    int64_t interval; /* 0 if there is no title */
    const char *unit;
} SampleTitle;

typedef struct {
    size_t indent;
    int64_t count;
    Text label;
} SampleRow;

/* "Analysis of sampling shop (pid 70) every 1 millisecond" */
static bool parse_title(Text line, SampleTitle *title) {
    const char *pid = text_take_prefix(&line, TITLE) ? text_find(line, PID) : NULL;
    if (!pid) {
        return false;
    }
    SampleTitle found = {.program = text_between(line.ptr, pid)};
    Text rest = text_between(pid + strlen(PID), text_end(line));
    if (!take_unsigned(&rest, &found.pid) || !text_take_prefix(&rest, ") every ") ||
        !take_unsigned(&rest, &found.interval)) {
        return false;
    }
    found.unit = text_starts_with(rest, " millisecond")   ? "ms"
                 : text_starts_with(rest, " microsecond") ? "us"
                                                          : NULL;
    if (found.unit) {
        *title = found;
    }
    return found.unit != NULL;
}

static const char *title_start(Text line, const char *sign) {
    SampleTitle title;
    return parse_title(text_between(sign, text_end(line)), &title) ? sign : NULL;
}

/* Other tools print this heading too, but not above a thread. */
static const char *graph_start(Text text) {
    for (const char *sign; (sign = text_find(text, GRAPH));) {
        text = text_between(sign + strlen(GRAPH), text_end(text));
        Text line;
        if (text_take_field(&text, '\n', &line) && !text_trim(line).len) {
            Text below = text_trim_start(text);
            if (text_take_field(&below, '\n', &line) && text_find(line, " " THREAD)) {
                return sign;
            }
        }
    }
    return NULL;
}

static Bid bid(const Probe *probe) {
    const char *start =
        report_first_start(probe->head, TITLE, title_start, graph_start(probe->head));
    return start ? bid_at(BID_STRONG, start) : NO_BID;
}

static bool is_margin(char c) {
    return c == ' ' || c == '+' || c == '!' || c == ':' || c == '|';
}

static bool parse_row(Text line, SampleRow *row) {
    row->indent = text_take_while(&line, is_margin).len;
    row->label = text_trim_end(line);
    return take_unsigned(&row->label, &row->count) && text_take_prefix(&row->label, " ");
}

/* What follows "Thread_": "123: name   DispatchQueue_1: queue  (serial)". */
static void read_thread(Profile *profile, Text label, Context *context) {
    const char *queue = text_find(label, "  DispatchQueue_");
    label = queue ? text_between(label.ptr, queue) : label;
    Text number = NO_TEXT;
    text_take_field(&label, ':', &number);
    int64_t tid = 0;
    context->tid = parse_unsigned(text_trim(number), &tid) ? tid : UNKNOWN;
    context->thread = profile_optional_string(profile, text_trim(label));
}

/* The name can have brackets, as "Browser Helper (GPU)" has. */
static Text take_module(Text *text) {
    for (Text rest = *text; rest.len; rest = text_from(rest, 1)) {
        if (text_is(rest, ")") || text_starts_with(rest, ") + ") || text_starts_with(rest, ")  ")) {
            Text module = text_between(text->ptr, rest.ptr);
            *text = text_from(rest, 1);
            return text_is(module, "<unknown binary>") ? NO_TEXT : module;
        }
    }
    return NO_TEXT;
}

/* The first of "[0x10,0x14,...]". It leaves what follows them. */
static Text take_address(Text *text) {
    const char *bracket = text_find(*text, "[0x");
    Text address = NO_TEXT;
    *text = bracket ? text_between(bracket + 1, text_end(*text)) : NO_TEXT;
    Text list;
    if (text_take_field(text, ']', &list)) {
        text_take_field(&list, ',', &address);
    }
    return address;
}

/* "name  (in module) + 24  [0x8df58]  file.c:12" */
static FrameId read_frame(Profile *profile, Text label) {
    const char *module = text_find(label, MODULE);
    const char *name_end = module ? module : text_find(label, "  [0x");
    Text name = name_end ? text_between(label.ptr, name_end) : label;
    Text rest = text_from(label, name.len);
    Text module_name = text_take_prefix(&rest, MODULE) ? take_module(&rest) : NO_TEXT;
    Text address = take_address(&rest);

    Function function = function_named(
        profile_string(profile, text_is(name, "???") && address.len ? address : name));
    function.module = profile_optional_string(profile, module_name);
    Frame frame = {.function = profile_intern_function(profile, function)};
    int64_t line = 0;
    if (!take_number_suffix(&rest, &line) || !line) {
        return profile_plain_frame(profile, frame.function);
    }
    frame.file = profile_optional_string(profile, text_trim(rest));
    frame.line = to_line(line);
    return profile_intern_frame(profile, frame);
}

/* False if it belongs to no thread. */
static bool add_row(IndentedTree *tree, SampleRow parsed, int64_t line) {
    bool is_top = !tree->path.count || parsed.indent <= tree->path.items[0].indent;
    if (is_top && !text_take_prefix(&parsed.label, THREAD)) {
        return false;
    }
    IndentedRow *row = indented_tree_add(tree, parsed.indent, line);
    row->total.value = (double)parsed.count;
    if (is_top) {
        read_thread(tree->profile, parsed.label, &row->context);
    } else {
        FrameId frame = read_frame(tree->profile, parsed.label);
        row->stack = profile_intern_stack(tree->profile, row->stack, &frame, 1);
    }
    return true;
}

static IndentedTree begin_tree(Reading *reading, const SampleTitle *title) {
    Profile *profile = reading_add_profile(reading, true);
    IndentedTree tree = {
        .scratch = reading->scratch,
        .profile = profile,
        .step = COLUMNS_PER_LEVEL,
        .metric = profile_add_count_metric(profile, "samples"),
        .interval = (double)title->interval,
        .context = UNKNOWN_CONTEXT,
    };
    if (title->interval) {
        tree.time = profile_add_metric(profile, text_of("time"), text_of(title->unit));
        tree.time->counting = COUNT_BY_PERIOD;
        tree.time->period = tree.interval;
        tree.context.pid = title->pid;
        json_put_string_member(&profile->meta, "program", title->program);
    }
    return tree;
}

static bool is_below_graph(Text line) {
    return text_starts_with(line, "Total number in stack") ||
           text_starts_with(line, "Sort by top of stack") || text_is(line, "Binary Images:");
}

/* A caller's own samples are what its rows leave, so a cut would move costs in silence. Only the
 * next heading shows that there was none. */
static void read_graph(Reading *reading, const SampleTitle *title) {
    Input *input = reading->input;
    IndentedTree tree = begin_tree(reading, title);
    bool is_whole = false;
    for (Text line; !is_whole && input_next_line(input, &line);) {
        Text words = text_trim(line);
        SampleRow row;
        if (text_starts_with(words, TITLE) || text_is(words, GRAPH)) {
            input_unread_line(input, line);
            break;
        }
        is_whole = is_below_graph(words);
        if (is_whole || !words.len || (parse_row(line, &row) && add_row(&tree, row, input->line))) {
            continue;
        }
        bool was_row =
            report_is_ellipsis(words) || text_find(line, MODULE) || text_find(line, THREAD);
        profile_note(tree.profile, was_row, input->line,
                     "\"%.*s\" is no row of a thread; it is left out", QUOTED(words));
    }
    if (!is_whole) {
        profile_lose(tree.profile, input->line,
                     "the call graph is cut off, as \"Total number in stack\" does not follow it; "
                     "missing rows count for their callers");
    }
    indented_tree_end(&tree);
    heap_free(tree.scratch, tree.path.items);
}

static void read_reports(Reading *reading) {
    Buffer program = {.heap = reading->scratch};
    SampleTitle title = {0};
    for (Text line; input_next_line(reading->input, &line);) {
        line = text_trim(line);
        if (parse_title(line, &title)) {
            program.len = 0;
            buffer_add(&program, title.program);
            title.program = buffer_text(&program);
        } else if (text_is(line, GRAPH)) {
            read_graph(reading, &title);
            title = (SampleTitle){0};
        }
    }
    if (title.unit) {
        input_fail(reading->input, "the report ends before its call graph; save all of it");
    }
}

const Format sample_format = {
    .name = "sample",
    .description = "macOS's sample, and Activity Monitor's Sample Process",
    .produced_by = "sample PID 10 -file sample.txt",
    .has_stacks = true,
    .syntax = SYNTAX_REPORT,
    .bid = bid,
    .signs = {TITLE, GRAPH},
    .read = read_reports,
};
