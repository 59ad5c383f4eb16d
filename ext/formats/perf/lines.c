/* Takes one line of `perf script` apart. */
#include "formats/perf/perf.h"

#include "base/number.h"
#include "read/report_text.h"

enum {
    NARROW_TAB = 4,
    WIDE_TAB = 8,
    TID_WIDTH = 5, /* 7 since Linux 6.5 */
    CPU_WIDTH = 3,
    PERIOD_WIDTH = 10,
    LARGEST_TID = 4 * 1024 * 1024,
    LONGEST_NUMBER_IN_COMMAND = 2,
    SHORTEST_ADDRESS = 3,
    LONGEST_FRACTION = 9,
    LONGEST_MODE = 5,
    LONGEST_ORIGIN = 160,
};

bool perf_is_comment(Text line) {
    return text_starts_with(line, "#") && (line.len == 1 || is_space(line.ptr[1]));
}

/* --- Frames and source lines --- */

bool perf_is_address(Text word) {
    if (word.len == 0 || word.len > PERF_ADDRESS_WIDTH) {
        return false;
    }
    for (size_t i = 0; i < word.len; i++) {
        if (!is_hex_digit(word.ptr[i])) {
            return false;
        }
    }
    return true;
}

bool perf_is_indented_frame(Text line) {
    if (!line.len || !is_space(line.ptr[0])) {
        return false;
    }
    Text rest = line;
    if (!perf_is_address(text_take_word(&rest))) {
        return false;
    }
    size_t column = line.len - rest.len;
    return line.ptr[0] == '\t' || column == NARROW_TAB + PERF_ADDRESS_WIDTH ||
           column == WIDE_TAB + PERF_ADDRESS_WIDTH;
}

static bool take_offset(Text *text) {
    Text rest = *text;
    while (rest.len && is_hex_digit(rest.ptr[rest.len - 1])) {
        rest.len--;
    }
    if (rest.len == text->len || !text_take_suffix(&rest, "+0x")) {
        return false;
    }
    *text = rest;
    return true;
}

/* The " (" that starts a path or a name like [vdso]. No C++ signature has one. */
static const char *find_path_opening(Text text) {
    for (const char *bracket; (bracket = text_find_char(text, '('));) {
        bool follows_space = bracket > text.ptr && bracket[-1] == ' ';
        text = text_between(bracket + 1, text_end(text));
        if (follows_space && (text_starts_with(text, "/") || text_starts_with(text, "["))) {
            return bracket - 1;
        }
    }
    return NULL;
}

/* The " (" that matches the bracket with which `text` ends. */
static const char *find_matching_opening(Text text) {
    const char *bracket = text_find_opening_bracket(text);
    return bracket && bracket > text.ptr && bracket[-1] == ' ' ? bracket - 1 : NULL;
}

/* False if a module starts and does not end. */
static bool take_module(Text *text, Text *module) {
    if (!text_ends_with(*text, ")")) {
        const char *opening = find_path_opening(*text);
        return !opening || text_find_char(text_between(opening, text_end(*text)), ')');
    }
    const char *opening = find_matching_opening(*text);
    if (!opening) {
        opening = find_path_opening(*text);
    }
    if (opening) {
        *module = text_between(opening + strlen(" ("), text_end(*text) - 1);
        *text = text_between(text->ptr, opening);
        take_offset(module);
    }
    return true;
}

bool perf_parse_frame(Text line, PerfFrame *frame) {
    Text rest = text_trim_end(line);
    *frame = (PerfFrame){.address = text_take_word(&rest)};
    if (!perf_is_address(frame->address)) {
        return false;
    }
    frame->is_inlined = text_take_suffix(&rest, " (inlined)");
    if (!take_module(&rest, &frame->module)) {
        return false;
    }
    rest = text_trim(rest);
    frame->has_offset = take_offset(&rest);
    frame->symbol = rest.len ? rest : NO_TEXT;
    return true;
}

bool perf_is_unmistakable_frame(Text text) {
    PerfFrame frame;
    return perf_parse_frame(text, &frame) &&
           (frame.has_offset || frame.is_inlined || text_starts_with(frame.module, "/") ||
            text_starts_with(frame.module, "["));
}

/* "libc.so.6[2724a]", which stands where perf found no line. */
static bool is_module_and_address(Text text) {
    const char *bracket = text_find_last_char(text, '[');
    return bracket && bracket > text.ptr && bracket[-1] != ' ' && text_take_suffix(&text, "]") &&
           perf_is_address(text_between(bracket + 1, text_end(text)));
}

bool perf_parse_source(Text line, PerfSource *source) {
    Text text = text_trim(perf_without_trailer(line));
    *source = (PerfSource){.line = NO_LINE, .is_inlined = text_take_suffix(&text, " (inlined)")};
    const char *discriminator = text_find(text, " (discriminator ");
    if (discriminator) {
        text = text_between(text.ptr, discriminator);
    }
    const char *colon = text_find_last_char(text, ':');
    int64_t number = 0;
    if (colon && parse_unsigned(text_between(colon + 1, text_end(text)), &number)) {
        Text file = text_between(text.ptr, colon);
        source->file = file.len && !text_is(file, "??") ? file : NO_TEXT;
        source->line = to_known_line(number);
        return true;
    }
    const char *plus = text_find_last_char(text, '+');
    bool is_symbol_and_offset =
        plus && parse_unsigned(text_between(plus + 1, text_end(text)), &number);
    return is_symbol_and_offset || is_module_and_address(text) || text_ends_with(text, ":?");
}

static bool starts_trailer(Text word) {
    bool is_branch = text_starts_with(word, "0x") && text_find_char(word, '/');
    return is_branch || text_is(word, "ilen:") || text_is(word, "insn:") || text_is(word, "IPC:") ||
           text_is(word, "=>") || text_starts_with(word, "ABI:");
}

Text perf_without_trailer(Text text) {
    Text rest = text;
    for (Text word = text_take_word(&rest); word.len; word = text_take_word(&rest)) {
        if (starts_trailer(word)) {
            return text_between(text.ptr, word.ptr);
        }
    }
    return text;
}

/* Without the fields that follow a frame on its line. */
static Text frame_alone(Text text) {
    const char *opening = find_path_opening(text);
    if (!opening) {
        return perf_without_trailer(text);
    }
    size_t depth = 0;
    for (const char *at = opening; at < text_end(text); at++) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0) {
            return text_between(text.ptr, at + 1);
        }
    }
    return text;
}

/* --- Headings --- */

/* A command can hold spaces, digits and colons, so a heading is read outwards from its time or
 * event. Numbers that could be either of two fields are told apart by the width of their column. */

static bool is_number(Text word) {
    for (size_t i = 0; i < word.len; i++) {
        if (!is_digit(word.ptr[i])) {
            return false;
        }
    }
    return word.len > 0;
}

/* A word, and the width of the column in which it stands to the right. */
typedef struct {
    Text word;
    size_t width;
    Text before; /* with the space that ends the field before */
} PerfField;

static PerfField last_field(Text text) {
    const char *start = text.ptr;
    PerfField field = {.word = text_take_last_word(&text)};
    field.before = text_trim_end(text);
    size_t taken = field.before.len ? field.before.len + 1 : 0;
    field.width = field.word.len ? (size_t)(text_end(field.word) - start) - taken : 0;
    return field;
}

/* perf fills it with zeros, so "[7]" is part of a command. */
static bool parse_cpu(Text word, int64_t *cpu) {
    return text_take_prefix(&word, "[") && text_take_suffix(&word, "]") && word.len >= CPU_WIDTH &&
           parse_integer(word, cpu);
}

static bool parse_pid_and_tid(Text word, int64_t *pid, int64_t *tid) {
    return take_integer(&word, pid) && text_take_prefix(&word, "/") && parse_integer(word, tid);
}

static bool is_mode(Text word) {
    return word.len <= LONGEST_MODE && text_is_made_of(word, "KUHGgMESp");
}

/* True if the text ends with a field that only a period can follow. */
static bool ends_with_ids(Text text) {
    PerfField field = last_field(text);
    if (is_mode(field.word)) {
        field = last_field(field.before);
    }
    int64_t first = 0;
    int64_t second = 0;
    return parse_cpu(field.word, &first) || parse_pid_and_tid(field.word, &first, &second);
}

PerfOrigin perf_parse_origin(Text text, bool is_padded) {
    PerfOrigin origin = {.pid = UNKNOWN, .tid = UNKNOWN, .cpu = UNKNOWN};
    PerfField field = last_field(text);
    if (is_mode(field.word) && (ends_with_ids(text) || is_number(last_field(field.before).word))) {
        origin.mode = field.word;
        text = field.before;
        field = last_field(text);
    }
    int64_t first = 0;
    int64_t second = 0;
    if (parse_cpu(field.word, &first)) {
        origin.cpu = first;
        text = field.before;
        field = last_field(text);
    }
    if (parse_pid_and_tid(field.word, &first, &second)) {
        origin.pid = first;
        origin.tid = second;
        text = field.before;
    } else if (parse_integer(field.word, &first) &&
               (!is_padded || field.width >= TID_WIDTH || !field.before.len ||
                field.word.len > LONGEST_NUMBER_IN_COMMAND)) {
        origin.tid = first;
        text = field.before;
    }
    origin.command = text_trim(text);
    return origin;
}

bool perf_heading_has_number(const PerfHeading *heading) {
    return heading->seconds.len || heading->period.len ||
           perf_parse_origin(heading->origin, heading->is_padded).tid != UNKNOWN;
}

bool perf_heading_has_damaged_time(const PerfHeading *heading) {
    PerfField time = last_field(heading->origin);
    return !heading->seconds.len && text_ends_with(time.word, ":") &&
           perf_parse_origin(time.before, heading->is_padded).tid != UNKNOWN;
}

static bool is_beyond_tid(PerfField field) {
    int64_t number = 0;
    return field.width >= PERIOD_WIDTH || !parse_unsigned(field.word, &number) ||
           number > LARGEST_TID;
}

static bool is_period(PerfField field, bool is_padded) {
    if (!is_number(field.word)) {
        return false;
    }
    if (is_beyond_tid(field) || ends_with_ids(field.before)) {
        return true;
    }
    Text previous = last_field(field.before).word;
    return !is_padded && is_number(previous) && previous.len > LONGEST_NUMBER_IN_COMMAND;
}

/* -F +tod prints "2024-05-06 07:08:09.123456", which says again what the time does. */
static Text without_date(Text origin) {
    Text text = text_trim_end(origin);
    size_t shortest = strlen("2024-05-06 07:08:09");
    if (text.len < shortest || !text_find_char(text, '.')) {
        return origin;
    }
    PerfField clock = last_field(text);
    PerfField date = last_field(clock.before);
    bool is_date = date.word.len == strlen("2024-05-06") &&
                   text_is_made_of(date.word, "0123456789-") &&
                   text_is_made_of(clock.word, "0123456789:.");
    return is_date ? date.before : origin;
}

/* Where there is no time, the period ends what stands before the event. */
static void split_origin_and_period(Text text, PerfHeading *heading) {
    PerfField field = last_field(text);
    if (is_period(field, heading->is_padded)) {
        heading->period = field.word;
        text = field.before;
    }
    heading->origin = without_date(text);
}

void perf_take_period_for_tid(PerfHeading *heading) {
    if (heading->seconds.len || !heading->period.len) {
        return;
    }
    Text origin = text_between(heading->origin.ptr, text_end(heading->period));
    if (!is_beyond_tid(last_field(origin))) {
        heading->origin = origin;
        heading->period = NO_TEXT;
    }
}

/* Data addresses, weights and the like have the frame's width too, and stand on both sides of it.
 * The frame is the last address that has words after it. */
static Text find_frame(Text text, bool may_lack_padding) {
    Text rest = text;
    Text frame = NO_TEXT;
    const char *address = NULL; /* the word before, if it is one */
    for (const char *end = rest.ptr;; end = rest.ptr) {
        Text word = text_take_word(&rest);
        if (!word.len) {
            return frame.len || !address ? frame : text_between(address, end);
        }
        bool is_wide = text_end(word) - end >= PERF_ADDRESS_WIDTH;
        bool starts_field = end == text.ptr || (end[-1] == ')' && word.len >= SHORTEST_ADDRESS);
        if ((is_wide || (may_lack_padding && starts_field)) && perf_is_address(word)) {
            address = word.ptr;
        } else if (address) {
            frame = word.ptr[0] == '|' ? frame : text_between(address, text_end(word));
            address = NULL;
        } else if (text_end(frame) == end) {
            frame = text_between(frame.ptr, text_end(word));
        }
    }
}

void perf_split_details(PerfHeading *heading) {
    Text details = heading->details;
    if (!details.len) {
        return;
    }
    const char *target = text_find(details, " => ");
    bool is_tracepoint = perf_is_tracepoint(heading->event);
    Text frame =
        find_frame(target && !is_tracepoint ? text_between(details.ptr, target) : details, true);
    heading->frame = frame.len ? frame_alone(frame) : NO_TEXT;
    if (!is_tracepoint) {
        return;
    }
    /* A tracepoint's arguments can be any text, addresses and brackets included. */
    if (frame.len && perf_is_unmistakable_frame(heading->frame)) {
        details = text_between(details.ptr, frame.ptr);
    } else {
        heading->frame = NO_TEXT;
    }
    heading->trace = text_trim(details);
}

static bool is_event(Text word) {
    return word.len > 1 && word.ptr[word.len - 1] == ':';
}

static bool read_cookie(Text text, PerfHeading *heading) {
    const char *const opening = "DEFERRED CALLCHAIN [cookie: ";
    const char *start = text_find(text, opening);
    if (!start) {
        return false;
    }
    Text cookie = perf_first_word(text_between(start + strlen(opening), text_end(text)));
    if (!text_take_suffix(&cookie, "]") || !perf_is_address(cookie)) {
        return false;
    }
    heading->cookie = cookie;
    return true;
}

static void read_event_and_details(Text rest, PerfHeading *heading) {
    Text details = rest;
    Text word = text_take_word(&details);
    heading->is_record = text_starts_with(word, "PERF_RECORD_") || text_is(word, "metric:") ||
                         (text_is(word, "DEFERRED") && read_cookie(rest, heading));
    if (heading->is_record) {
        return;
    }
    if (is_event(word)) {
        heading->event = text_head(word, word.len - 1);
        rest = details;
    }
    heading->details = text_trim_end(rest);
}

/* Taken for the start of the details, it would make the sample weigh 1, in another metric. */
static bool is_damaged_period(Text word, size_t width, Text next) {
    return is_event(next) && !is_event(word) && width < PERF_ADDRESS_WIDTH &&
           report_is_meant_as_number(word);
}

static void read_after_time(Text rest, PerfHeading *heading) {
    Text after = rest;
    Text word = text_take_word(&after);
    if (is_number(word)) {
        size_t width = rest.len - after.len - 1;
        Text next = perf_first_word(after);
        bool is_followed_well = !next.len || is_event(next) || perf_is_address(next);
        if (is_event(next) || (width < PERF_ADDRESS_WIDTH && is_followed_well)) {
            heading->period = word;
            rest = after;
        }
    } else if (is_damaged_period(word, rest.len - after.len, perf_first_word(after))) {
        heading->period = word;
        rest = after;
    }
    read_event_and_details(rest, heading);
}

static const char *start_of_digits(const char *start, const char *end) {
    while (end > start && is_digit(end[-1])) {
        end--;
    }
    return end;
}

/* Whether the colon ends "SECONDS.FRACTION:". */
static bool read_time(Text line, const char *colon, PerfHeading *heading) {
    Text fraction = text_between(start_of_digits(line.ptr, colon), colon);
    if (!fraction.len || fraction.len > LONGEST_FRACTION || fraction.ptr == line.ptr) {
        return false;
    }
    const char *mark = fraction.ptr - 1;
    Text seconds = text_between(start_of_digits(line.ptr, mark), mark);
    if ((*mark != '.' && *mark != ',') || !seconds.len ||
        (seconds.ptr > line.ptr && !is_space(seconds.ptr[-1]))) {
        return false;
    }
    heading->seconds = seconds;
    heading->fraction = fraction;
    heading->origin = without_date(text_trim_end(text_between(line.ptr, seconds.ptr)));
    read_after_time(text_between(colon + 1, text_end(line)), heading);
    return true;
}

static bool starts_with_period_and_event(Text text) {
    Text rest = text;
    return is_number(text_take_word(&rest)) && text.len - rest.len < PERF_ADDRESS_WIDTH &&
           is_event(perf_first_word(rest));
}

/* Whether the colon ends an event: not a word of a command such as "tmux: server", and not a
 * damaged time. */
static bool read_event(Text line, const char *colon, PerfHeading *heading) {
    PerfField field = last_field(text_between(line.ptr, colon + 1));
    Text after = text_between(colon + 1, text_end(line));
    Text next = perf_first_word(after);
    if (!is_event(field.word) || text_is_made_of(field.word, "0123456789:")) {
        return false;
    }
    if (!perf_is_tracepoint(text_head(field.word, field.word.len - 1)) && next.len &&
        (!perf_is_address(next) || starts_with_period_and_event(after))) {
        return false;
    }
    split_origin_and_period(field.before, heading);
    read_event_and_details(text_between(field.word.ptr, text_end(line)), heading);
    return true;
}

typedef bool PerfAnchorReader(Text line, const char *colon, PerfHeading *heading);

/* Tries each colon that ends a word. */
static bool find_anchor(Text line, size_t limit, PerfAnchorReader *read, PerfHeading *heading) {
    Text rest = text_head(line, limit);
    for (const char *colon; (colon = text_find_char(rest, ':'));) {
        rest = text_between(colon + 1, text_end(rest));
        if ((colon + 1 == text_end(line) || is_space(colon[1])) && read(line, colon, heading)) {
            return true;
        }
    }
    return false;
}

static bool has_padding(Text line) {
    return text_ends_with(line, " ") || text_starts_with(line, " ") || text_find(line, "  ");
}

bool perf_parse_heading(Text line, PerfHeading *heading) {
    *heading = (PerfHeading){.is_padded = has_padding(text_head(line, 2 * LONGEST_ORIGIN))};
    if (find_anchor(line, LONGEST_ORIGIN, read_time, heading)) {
        return true;
    }
    heading->is_record = text_find(text_head(line, LONGEST_ORIGIN), "PERF_RECORD_") ||
                         read_cookie(text_head(line, LONGEST_ORIGIN), heading);
    return heading->is_record || find_anchor(line, 2 * LONGEST_ORIGIN, read_event, heading);
}

void perf_parse_bare_heading(Text line, PerfHeading *heading) {
    *heading = (PerfHeading){.is_padded = has_padding(line)};
    Text frame = find_frame(line, false);
    /* A short command is set to the right of a column as wide as an address. */
    if (frame.len && (size_t)(text_end(perf_first_word(frame)) - line.ptr) > PERF_ADDRESS_WIDTH) {
        heading->frame = frame_alone(frame);
        line = text_between(line.ptr, frame.ptr);
    }
    split_origin_and_period(line, heading);
}
