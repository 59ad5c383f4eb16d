/* The format of callgrind, cachegrind and Xdebug: finding runs and parts, and sorting lines. */
#include "formats/callgrind/callgrind.h"
#include "read/report_text.h"

enum {
    LONGEST_FOOTER = 3 /* lines, such as a prompt or the end of a code block */
};

typedef struct {
    Reading *reading;
    CallgrindRun *run;
    /* Lines of no known kind are only odd if more of the profile follows them. */
    int64_t first_odd_line; /* 0 for none */
    bool has_odd_costs;     /* one of them looks like a cost line */
    bool saw_marker;
} CallgrindReader;

static void begin_run(CallgrindReader *reader) {
    Heap *heap = heap_child(reader->reading->scratch);
    CallgrindRun *run = HEAP_NEW(heap, CallgrindRun);
    run->reading = reader->reading;
    run->heap = run->graph.heap = run->parts.heap = run->part.descriptions.heap = heap;
    reader->run = run;
    reader->has_odd_costs = false;
    reader->first_odd_line = 0;
}

static void end_run(CallgrindReader *reader) {
    CallgrindRun *run = reader->run;
    bool is_profile = run->graph.profile || run->header.creator.ptr || run->part.summary.ptr ||
                      run->part.totals.ptr;
    if (run->header.events.len && is_profile) {
        if (run->part.has_header) {
            callgrind_end_part(run);
        }
        callgrind_end_header(run);
        routine_graph_finish(&run->graph);
    }
    heap_release(run->heap);
}

static void report_odd_lines(CallgrindReader *reader) {
    if (reader->first_odd_line && reader->run->graph.profile) {
        profile_note(reader->run->graph.profile, reader->has_odd_costs, reader->first_odd_line,
                     "this line does not fit the callgrind format here; it is left out");
        reader->first_odd_line = 0;
        reader->has_odd_costs = false;
    }
}

static bool begins_another_run(const CallgrindRun *run, Text key) {
    if (text_is(key, "version")) {
        return run->header.events.ptr != NULL;
    }
    /* Cachegrind's files start with these, and no later part of a known writer does. */
    bool is_cachegrind =
        run->writer != WRITER_OTHER && (text_is(key, "desc") || text_is(key, "cmd"));
    return run->part.has_body && (is_cachegrind || text_is(key, "creator"));
}

static void read_header_line(CallgrindReader *reader, Text key, Text value) {
    CallgrindRun *run = reader->run;
    if (text_is(key, "summary") || text_is(key, "totals")) {
        if (run->header.events.len) {
            report_odd_lines(reader);
            callgrind_read_header(run, key, value);
        }
        return;
    }
    if (text_is(key, "events") && !value.len) {
        return;
    }
    if (begins_another_run(run, key)) {
        end_run(reader);
        begin_run(reader);
    } else if (run->part.has_body || (run->part.totals.ptr && text_is(key, "part"))) {
        callgrind_end_part(run);
        reader->first_odd_line = 0;
    }
    callgrind_read_header(reader->run, key, value);
}

/* Such a line is no text below the profile, even if nothing follows it. */
static bool looks_like_costs(const CallgrindPart *part, Text line) {
    Text position = text_take_word(&line);
    Text last = line.len ? text_take_last_word(&line) : position;
    (void)text_take_prefix(&position, "+");
    (void)text_take_prefix(&last, "+");
    return part->has_body && !part->is_closed &&
           (text_is(position, "*") || report_is_meant_as_number(position)) &&
           report_is_meant_as_number(last);
}

/* Any line but a cost line. A newline follows it. */
static void read_other_line(CallgrindReader *reader, Text line) {
    CallgrindRun *run = reader->run;
    if (!line.len || line.ptr[0] == '#') {
        reader->saw_marker |= text_is(line, CALLGRIND_MARKER);
        return;
    }
    if (!run->part.has_body && run->header.events.len && callgrind_begins_body(line)) {
        callgrind_begin_body(run);
    }
    Text key;
    Text value;
    if (run->part.has_body && callgrind_read_setting(run, line)) {
        run->part.is_closed = false;
        report_odd_lines(reader);
    } else if (callgrind_split_header(line, &key, &value)) {
        read_header_line(reader, key, value);
    } else if (run->part.has_body || (run->header.events.len && is_digit(line.ptr[0]))) {
        bool is_like_costs = looks_like_costs(&run->part, line);
        bool is_damaged_cost = !reader->first_odd_line && is_like_costs;
        reader->has_odd_costs |= is_like_costs;
        reader->first_odd_line =
            reader->first_odd_line ? reader->first_odd_line : reader->reading->input->line;
        run->body.is_in_call = false;
        if (is_damaged_cost) {
            report_odd_lines(reader);
        }
    }
}

/* `lines` ends with a newline. */
static void read_lines(CallgrindReader *reader, Text lines) {
    const char *end = text_end(lines);
    for (const char *at = lines.ptr; at < end;) {
        const CallgrindPart *part = &reader->run->part;
        if (part->has_body && !part->is_closed && !is_letter(*at)) {
            const char *after = callgrind_read_costs(reader->run, at, end);
            if (after != at) {
                report_odd_lines(reader);
                at = after;
                continue;
            }
        }
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        read_other_line(reader, text_trim(text_between(at, newline)));
        reader->reading->input->line++;
        at = newline + 1;
    }
}

/* Then a cut can only have shortened the last of them, and the default metric is sound. */
static bool has_all_of_several_costs(const CallgrindPart *part, Text line) {
    if (!line.len || is_letter(line.ptr[0])) {
        return false;
    }
    size_t words = 0;
    while (text_take_word(&line).len) {
        words++;
    }
    return part->event_count > 1 && words == part->position_count + part->event_count;
}

/* A line with no newline may have lost its end. Where a closing line is due, the warning that costs
 * are too low follows in any case. */
static void read_last_line(CallgrindReader *reader, Text line) {
    CallgrindRun *run = reader->run;
    bool is_sum = text_starts_with(line, "totals:") || text_starts_with(line, "summary:");
    bool is_awaited = run->writer != WRITER_OTHER && !run->part.totals.ptr &&
                      (run->writer == WRITER_CALLGRIND || !run->part.summary.ptr);
    if (run->part.has_body && is_awaited && !is_sum &&
        !has_all_of_several_costs(&run->part, line)) {
        return;
    }
    Text after_key = line;
    (void)text_take_while(&after_key, is_letter);
    if (run->header.events.len && text_starts_with(after_key, "=")) {
        run->body.is_in_call = run->part.has_body;
        return;
    }
    Buffer whole = {.heap = reader->reading->scratch};
    buffer_add(&whole, line);
    buffer_add_char(&whole, '\n');
    read_lines(reader, buffer_text(&whole));
    reader->reading->input->line--;
}

static void read_callgrind(Reading *reading) {
    Input *input = reading->input;
    CallgrindReader reader = {.reading = reading};
    begin_run(&reader);
    input_begin_line(input);
    size_t searched = 0;
    do {
        Text window = input_window(input);
        const char *newline = text_find_last_char(text_from(window, searched), '\n');
        if (newline) {
            read_lines(&reader, text_between(window.ptr, newline + 1));
            input->pos = newline + 1;
        }
        searched = input_window(input).len;
    } while (input_fill(input));

    if (input->pos == input->end || input_cut_packing(input)) {
        input->pos = input->end;
        input->line--;
    } else {
        read_last_line(&reader, text_trim(input_window(input)));
        input->pos = input->end;
    }
    if (!reader.run->header.events.len && (reader.saw_marker || reader.run->header.creator.ptr)) {
        input_fail(input,
                   "the header has no 'events:' line; the file is cut off, so record it again");
    }
    if (input->line - reader.first_odd_line > LONGEST_FOOTER) {
        report_odd_lines(&reader);
    }
    end_run(&reader);
}

const Format callgrind_format = {
    .name = "callgrind",
    .description = "Valgrind's callgrind and cachegrind, and PHP's Xdebug",
    .produced_by = "valgrind --tool=callgrind ./program",
    .syntax = SYNTAX_LINES,
    .bid = callgrind_bid,
    .signs = {"creator: ", "desc: I1 ", "events: "},
    .read = read_callgrind,
};
