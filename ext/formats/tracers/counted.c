/* DTrace and BCC: indented frames, then an indented count. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/tracers/tracers.h"
#include "read/report_text.h"

#define DTRACE_INDENT "              "
#define BCC_INDENT "    "
#define BCC_PROCESS BCC_INDENT "-                "
#define BCC_PROFILE "Sampling at "
#define BCC_OFF_CPU "Tracing off-CPU "

enum {
    BCC_HEADING_LINES = 2 /* with the "^C" below it */
};

static bool is_count(Text line, int64_t *count) {
    return text_starts_with(line, " ") && parse_integer(text_trim(line), count);
}

/* "    -                dd (25036)" */
static bool is_process(Text line, Text *name, int64_t *pid) {
    line = text_trim_end(line);
    if (!text_take_prefix(&line, BCC_INDENT "-  ") || !text_take_suffix(&line, ")")) {
        return false;
    }
    const char *open = text_find_last_char(line, '(');
    *name = open ? text_trim(text_between(line.ptr, open)) : NO_TEXT;
    return open && parse_integer(text_between(open + 1, text_end(line)), pid);
}

static Text lines_after(Text head, Text line) {
    Text rest = text_between(text_end(line), text_end(head));
    (void)text_take_prefix(&rest, "\n");
    return rest;
}

/* The record that `start` is in can have others above it, and a heading that gives the unit. */
static Bid bid_from_first_record(Text head, const char *start) {
    Text line = tracer_line_around(head, start);
    Text prefix = text_between(line.ptr, start);
    Bid bid = {.strength = BID_FAIR, .start = start, .from = line.ptr};
    for (int others = 0; line.ptr > head.ptr && others < BCC_HEADING_LINES;) {
        line = tracer_line_around(head, line.ptr - 1);
        Text own = tracer_line_without(prefix, line);
        if (!text_trim(own).len) {
            continue;
        }
        bool is_record = !others && text_starts_with(own, "  ");
        others += !is_record;
        if (is_record || text_find(own, "(us)")) {
            bid.from = line.ptr;
        }
    }
    return bid;
}

/* Passes over blank lines, which pasting can put between any two. */
static bool take_line(Text prefix, Text *rest, Text *line) {
    while (text_take_field(rest, '\n', line)) {
        *line = tracer_line_without(prefix, *line);
        if (text_trim(*line).len) {
            return true;
        }
    }
    return false;
}

static Bid bid_bcc_record(const Probe *probe) {
    Text rest = probe->head;
    for (const char *at; (at = text_find(rest, BCC_PROCESS));) {
        Text line = tracer_line_around(probe->head, at);
        rest = lines_after(probe->head, line);
        Text ahead = rest;
        Text name;
        Text next;
        int64_t number;
        if (is_process(text_between(at, text_end(line)), &name, &number) &&
            take_line(text_between(line.ptr, at), &ahead, &next) && is_count(next, &number)) {
            return bid_from_first_record(probe->head, at);
        }
    }
    return NO_BID;
}

/* The first stack can be too long for its end to be seen from its start. */
static Bid bid_bcc_heading(Text head, const char *sign) {
    Text rest = head;
    for (const char *at; (at = text_find(rest, sign));) {
        Text line = tracer_line_around(head, at);
        rest = lines_after(head, line);
        Text ahead = rest;
        Text next;
        for (int i = 0;
             i < BCC_HEADING_LINES && take_line(text_between(line.ptr, at), &ahead, &next); i++) {
            if (text_starts_with(next, BCC_INDENT) && text_find(line, " stack") &&
                (text_ends_with(line, " to end.") || text_ends_with(line, " secs."))) {
                return bid_at(BID_STRONG, at);
            }
        }
    }
    return NO_BID;
}

static Bid bid_bcc(const Probe *probe) {
    static const char *const HEADINGS[] = {BCC_PROFILE, BCC_OFF_CPU};
    Bid first = bid_bcc_record(probe);
    for (size_t i = 0; i < COUNT_OF(HEADINGS); i++) {
        Bid heading = bid_bcc_heading(probe->head, HEADINGS[i]);
        if (heading.start && (!first.start || heading.start < first.start)) {
            first = heading;
        }
    }
    return first;
}

/* Where the indentation of "module`name" starts, or NULL. */
static const char *dtrace_frame_start(Text line, const char *tick) {
    Text before = text_between(line.ptr, tick);
    if (!before.len || is_space(tick[-1]) ||
        text_find_char(text_between(tick + 1, text_end(line)), '`')) {
        return NULL;
    }
    while (before.len && !text_take_suffix(&before, DTRACE_INDENT)) {
        before.len--;
    }
    return text_starts_with(text_from(line, before.len), DTRACE_INDENT) ? text_end(before) : NULL;
}

static Bid bid_dtrace(const Probe *probe) {
    Text rest = probe->head;
    for (const char *tick; (tick = text_find_char(rest, '`'));) {
        Text line = tracer_line_around(probe->head, tick);
        rest = lines_after(probe->head, line);
        const char *start = dtrace_frame_start(line, tick);
        if (!start) {
            continue;
        }
        Text prefix = text_between(line.ptr, start);
        bool is_stack = true;
        for (Text next; is_stack && text_take_field(&rest, '\n', &next);) {
            int64_t count;
            next = tracer_line_without(prefix, next);
            if (is_count(next, &count)) {
                return bid_from_first_record(probe->head, start);
            }
            is_stack = !rest.len || !text_trim(next).len || text_starts_with(next, DTRACE_INDENT);
        }
        /* Its count is out of sight. */
        if (is_stack && !probe->is_whole && text_end(probe->head) - start > KIB) {
            return bid_from_first_record(probe->head, start);
        }
    }
    return NO_BID;
}

typedef struct {
    Input *input;
    IndentedStack stack;
    Context context;
    Buffer json;
    bool is_time;
    bool is_below_text; /* so indented lines may be that text's own */
} CountedReader;

static const Context NOBODY = {.pid = UNKNOWN, .tid = UNKNOWN};

static void end_record(CountedReader *reader, int64_t count) {
    Profile *profile = reader->stack.profile;
    Text name = text_of(reader->is_time ? "time" : "samples");
    Metric *metric = profile_find_metric(profile, name);
    if (!metric) {
        metric = profile_add_metric(profile, name, reader->is_time ? text_of("us") : name);
        metric->counting = reader->is_time ? COUNT_UNKNOWN : COUNT_BY_PERIOD;
        metric->period = 1;
    }
    SampleId sample = profile_add_sample(profile, indented_stack_take(&reader->stack));
    sample_set_context(profile, sample, profile_intern_context(profile, reader->context));
    metric_add_value(profile, metric, sample, (double)count);
    reader->context = NOBODY;
    reader->is_below_text = false;
}

static bool is_in_record(const CountedReader *reader) {
    return reader->stack.frames.count || reader->context.pid != UNKNOWN;
}

static void abandon_record(CountedReader *reader) {
    if (is_in_record(reader) && !reader->is_below_text) {
        indented_stack_lose(&reader->stack, reader->input);
    }
    reader->stack.frames.count = 0;
    reader->context = NOBODY;
}

static bool is_bcc_heading(Text line) {
    return text_find(line, "(us)") || text_find(line, "Hit Ctrl-C to end") ||
           (text_find(line, " stack") && text_ends_with(text_trim_end(line), " secs."));
}

static void read_bcc_line(CountedReader *reader, Text line) {
    Text name;
    int64_t number;
    if (!text_trim(line).len) {
        return;
    }
    if (!text_starts_with(line, BCC_INDENT)) {
        abandon_record(reader);
        reader->is_below_text = true;
        if (is_bcc_heading(line)) {
            reader->is_time = text_find(line, "(us)") != NULL;
        } else if (text_starts_with(line, "WARNING: ") && text_find(line, " stack traces ")) {
            profile_warn(reader->stack.profile, reader->input->line,
                         "BCC could not record some stacks; raise --stack-storage-size");
        }
    } else if (is_count(line, &number) && reader->context.pid != UNKNOWN) {
        end_record(reader, number);
    } else if (is_process(line, &name, &number)) {
        reader->context.thread = profile_optional_string(reader->stack.profile, name);
        reader->context.pid = number;
        reader->is_below_text = false;
    } else if (!text_is(text_trim(line), "--")) {
        indented_stack_add(&reader->stack, line);
    }
}

static void read_dtrace_line(CountedReader *reader, Text line) {
    Text text = text_trim(line);
    int64_t count;
    if (!text.len) {
        reader->context = is_in_record(reader) ? reader->context : NOBODY;
    } else if (is_count(line, &count) &&
               (is_in_record(reader) || line.len > strlen(DTRACE_INDENT) + 1)) {
        end_record(reader, count);
    } else if (text_find(text, "- Distribution -")) {
        reader->stack.frames.count = 0;
        profile_lose(reader->stack.profile, reader->input->line,
                     "a histogram is left out; aggregate with count() or sum()");
    } else if (text_starts_with(line, DTRACE_INDENT)) {
        reader->is_below_text &= !text_find_char(text, '`');
        indented_stack_add(&reader->stack, line);
    } else if (!text_starts_with(line, " ")) {
        reader->is_below_text |= !is_in_record(reader);
    } else if (!is_in_record(reader)) {
        reader->json.len = 0;
        json_put_string_member(&reader->json, "key", text);
        reader->context.labels =
            profile_string(reader->stack.profile, json_end_object(&reader->json));
    } else {
        abandon_record(reader);
    }
}

static bool starts_run(const Format *format, Text line) {
    if (text_is(text_of(format->name), "bcc")) {
        return text_starts_with(line, BCC_PROFILE) || text_starts_with(line, BCC_OFF_CPU);
    }
    return text_starts_with(line, "dtrace: ") && text_find(line, " matched ");
}

/* Stops at the heading of another run. */
static void read_records(Reading *reading, void (*read_line)(CountedReader *, Text),
                         Text (*take_module)(Text *)) {
    Profile *profile = reading_add_profile(reading, true);
    CountedReader reader = {
        .input = reading->input,
        .stack = {.heap = reading->scratch, .profile = profile, .take_module = take_module},
        .context = NOBODY,
        .json = {.heap = reading->scratch},
    };
    for (Text line; input_next_line(reading->input, &line);) {
        if (profile->metrics.count && starts_run(reading->format, line)) {
            input_unread_line(reading->input, line);
            break;
        }
        /* The manuals' examples have such gaps, and each record that is left is whole. */
        if (report_is_ellipsis(text_trim(line)) && profile->metrics.count) {
            profile_note(profile, is_in_record(&reader), reading->input->line,
                         "lines are left out here; their costs are missing");
        } else {
            read_line(&reader, line);
        }
    }
    abandon_record(&reader);
    if (!profile->metrics.count) {
        input_fail(reading->input, "no stack ends in a count; save the tool's whole output");
    }
}

static Text take_dtrace_module(Text *frame) {
    const char *tick = text_find_char(*frame, '`');
    if (!tick || tick + 1 == text_end(*frame)) {
        return NO_TEXT;
    }
    Text module = text_between(frame->ptr, tick);
    *frame = text_from(*frame, module.len + 1);
    return module;
}

static void read_dtrace(Reading *reading) {
    do {
        read_records(reading, read_dtrace_line, take_dtrace_module);
    } while (input_need(reading->input, 1));
}

static void read_bcc(Reading *reading) {
    do {
        read_records(reading, read_bcc_line, NULL);
    } while (input_need(reading->input, 1));
}

const Format dtrace_format = {
    .name = "dtrace",
    .description = "DTrace's aggregations with stacks as keys",
    .produced_by = "dtrace -n 'profile-97 { @[ustack()] = count(); }' -o stacks.txt",
    .has_stacks = true,
    .lacks_unit = true,
    .syntax = SYNTAX_REPORT,
    .bid = bid_dtrace,
    .signs = {".dylib`", "kernel`", "genunix`", "libc.so.1`", "libc.so.7`", "`main+0x"},
    .read = read_dtrace,
};

const Format bcc_format = {
    .name = "bcc",
    .description = "The stacks of BCC's profile and offcputime",
    .produced_by = "profile-bpfcc 10 > stacks.txt",
    .has_stacks = true,
    .syntax = SYNTAX_REPORT,
    .bid = bid_bcc,
    .signs = {"  -      ", BCC_PROFILE, BCC_OFF_CPU},
    .read = read_bcc,
};
