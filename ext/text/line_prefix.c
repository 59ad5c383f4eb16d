#include "text/line_prefix.h"

#include "base/word.h"

enum {
    CONVINCING_RUN = 3, /* lines in a row */
    LINES_PER_EXCEPTION = 4,
    LONGEST_LABEL = 64,
    LONGEST_JOB_AND_STEP = 256,
    MOST_COMMENT_LINES = 100000, /* a sniffer that goes through them cannot be interrupted */
};

/* The more a prefix looks like the start of a report's own line, the more lines must have it. */
typedef enum {
    ON_A_RUN,
    ON_MOST_LINES,
    ON_ALL_LINES,
} Evidence;

struct PrefixKind {
    bool (*take)(Text *line); /* may move `line` even if it fails */
    Evidence evidence;
};

static bool take_char_of(Text *text, const char *choices) {
    for (; text->len && *choices; choices++) {
        if (text->ptr[0] == *choices) {
            *text = text_from(*text, 1);
            return true;
        }
    }
    return false;
}

static bool take_run(Text *text, bool (*belongs)(char)) {
    Text start = text_head(*text, LONGEST_LABEL);
    size_t length = 0;
    while (length < start.len && belongs(start.ptr[length])) {
        length++;
    }
    *text = text_from(*text, length);
    return length > 0;
}

/* In `shape`, 9 is any digit and A any letter. Leaves `text` as it was if it does not fit. */
static bool take_shape(Text *text, const char *shape) {
    size_t i = 0;
    for (; shape[i]; i++) {
        if (i == text->len) {
            return false;
        }
        char c = text->ptr[i];
        if (shape[i] == '9' ? !is_digit(c) : shape[i] == 'A' ? !is_letter(c) : c != shape[i]) {
            return false;
        }
    }
    *text = text_from(*text, i);
    return true;
}

static bool take_any_shape(Text *text, const char *const *shapes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (take_shape(text, shapes[i])) {
            return true;
        }
    }
    return false;
}

/* On an empty line, the space after a prefix is often trimmed. */
static bool take_gap(Text *line) {
    return !line->len || take_char_of(line, " \t");
}

/* Loggers set their fields apart with a space, a dash or a bar. */
static bool take_field_gap(Text *line) {
    return text_take_prefix(line, " - ") || text_take_prefix(line, " | ") || take_gap(line);
}

static bool is_label_char(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.';
}

static bool take_quote_mark(Text *line) {
    if (!take_char_of(line, ">")) {
        return false;
    }
    while (text_starts_with(*line, ">")) {
        *line = text_from(*line, 1);
    }
    return take_gap(line);
}

static bool take_lisp_comment(Text *line) {
    if (!text_take_prefix(line, ";;")) {
        return text_take_prefix(line, ";") && take_gap(line);
    }
    (void)take_char_of(line, ";");
    (void)take_gap(line);
    return true;
}

static bool take_hash_comment(Text *line) {
    return text_take_prefix(line, "#") && take_gap(line);
}

static bool take_slash_comment(Text *line) {
    return text_take_prefix(line, "//") && take_gap(line);
}

static bool take_time_of_day(Text *line) {
    static const char *const ZONES[] = {"Z",      "+99:99", "-99:99", "+9999", "-9999",
                                        " +9999", " -9999", " UTC",   " AM",   " PM"};
    if (!take_shape(line, "99:99:99") && !take_shape(line, "9:99:99")) {
        return false;
    }
    if (take_shape(line, ".9") || take_shape(line, ",9")) {
        (void)take_run(line, is_digit);
    }
    (void)take_any_shape(line, ZONES, COUNT_OF(ZONES));
    return true;
}

/* GitLab and Kubernetes follow the time with the kind of output. */
static bool take_timestamp(Text *line) {
    static const char *const DATES[] = {"9999-99-99T", "9999-99-99 ", "9999/99/99 ",
                                        "99/99/9999 ", "99.99.9999 ", "99/99/99 "};
    static const char *const OUTPUTS[] = {" 99O", " 99E", " stdout F", " stderr F"};
    bool is_bracketed = text_take_prefix(line, "[");
    if (!line->len || !is_digit(line->ptr[0]) ||
        !text_find_char(text_head(*line, strlen("9999-99-99T99:")), ':')) {
        return false;
    }
    (void)take_any_shape(line, DATES, COUNT_OF(DATES));
    if (!take_time_of_day(line) || (is_bracketed && !text_take_prefix(line, "]"))) {
        return false;
    }
    (void)take_any_shape(line, OUTPUTS, COUNT_OF(OUTPUTS));
    (void)take_char_of(line, ":");
    return take_field_gap(line);
}

/* `gh run view --log` puts a job's and a step's name, each with a tab, before the time. */
static bool take_job_and_step(Text *line) {
    Text rest = text_head(*line, LONGEST_JOB_AND_STEP);
    Text job;
    Text step;
    if (!text_take_field(&rest, '\t', &job) || !text_take_field(&rest, '\t', &step) || !rest.len) {
        return false;
    }
    *line = text_between(rest.ptr, text_end(*line));
    return take_shape(&rest, "9999-99-99T") && take_timestamp(line);
}

/* "Mar  7 09:15:02 host program[42]: " */
static bool take_syslog_header(Text *line) {
    if (!(take_shape(line, "AAA 99 ") || take_shape(line, "AAA  9 ")) || !take_time_of_day(line)) {
        return false;
    }
    (void)text_take_word(line);
    return text_ends_with(text_take_word(line), ":") && take_gap(line);
}

/* "#12 3.456 ", from `docker build`. */
static bool take_build_step(Text *line) {
    return text_take_prefix(line, "#") && take_run(line, is_digit) && take_char_of(line, " ") &&
           take_run(line, is_digit) && take_char_of(line, ".") && take_run(line, is_digit) &&
           take_gap(line);
}

static bool take_log_level(Text *line) {
    static const char *const LEVELS[] = {"INFO",   "DEBUG", "WARNING", "WARN",    "ERROR", "TRACE",
                                         "NOTICE", "info",  "debug",   "warning", "warn",  "error"};
    bool is_bracketed = text_take_prefix(line, "[");
    if (!line->len || !is_letter(line->ptr[0]) || !take_any_shape(line, LEVELS, COUNT_OF(LEVELS))) {
        return false;
    }
    if (is_bracketed) {
        (void)take_char_of(line, " ");
        return text_take_prefix(line, "]") && take_field_gap(line);
    }
    if (!text_take_prefix(line, ":")) {
        return take_field_gap(line);
    }
    /* Python's default is "INFO:name:". */
    return take_gap(line) || (take_run(line, is_label_char) && text_take_prefix(line, ":"));
}

/* "web-1  | ", from `docker compose`. */
static bool take_service_name(Text *line) {
    return take_run(line, is_label_char) && take_run(line, is_space) &&
           text_take_prefix(line, "|") && take_gap(line);
}

static const PrefixKind KINDS[] = {
    {take_timestamp, ON_A_RUN},         {take_syslog_header, ON_A_RUN},
    {take_build_step, ON_A_RUN},        {take_quote_mark, ON_A_RUN},
    {take_lisp_comment, ON_A_RUN},      {take_log_level, ON_MOST_LINES},
    {take_service_name, ON_MOST_LINES}, {take_hash_comment, ON_ALL_LINES},
    {take_slash_comment, ON_ALL_LINES}, {take_job_and_step, ON_A_RUN},
};

static bool take_prefix(const PrefixKind *kind, Text *line) {
    Text rest = *line;
    if (!kind->take(&rest)) {
        return false;
    }
    *line = rest;
    return true;
}

Text line_without_prefixes(const LinePrefixes *prefixes, Text line) {
    for (size_t i = 0; i < prefixes->count; i++) {
        (void)take_prefix(prefixes->kinds[i], &line);
    }
    return line;
}

bool lines_are_comments(Text text) {
    size_t count = 0;
    for (Text line; text_take_field(&text, '\n', &line);) {
        line = text_trim_end(line);
        if (++count > MOST_COMMENT_LINES ||
            (line.len && line.ptr[0] != '#' && line.ptr[0] != '/')) {
            return false;
        }
    }
    return true;
}

/* JSON or a folded stack. */
static bool could_be_whole_report(Text line) {
    const char *semicolon = text_find_last_char(line, ';');
    bool has_frames = semicolon && semicolon + 1 < text_end(line) && !is_space(semicolon[1]);
    return text_starts_with(line, "{\"") || text_starts_with(line, "[{") ||
           (has_frames && is_digit(line.ptr[line.len - 1]));
}

/* A report of a line or two makes no run. It shows by being most of the text, or the only thing
 * of its kind. */
static bool marks_short_report(const LinePrefixes *known, const PrefixKind *kind, Text text) {
    size_t size = text.len;
    size_t unmarked_size = 0;
    bool has_report = false;
    for (Text line; text_take_field(&text, '\n', &line);) {
        line = line_without_prefixes(known, line);
        bool has_prefix = take_prefix(kind, &line);
        unmarked_size += has_prefix ? 0 : line.len;
        if (could_be_whole_report(line)) {
            if (!has_prefix) {
                return false;
            }
            has_report = true;
        }
    }
    return has_report || unmarked_size * LINES_PER_EXCEPTION <= size;
}

typedef struct {
    size_t lines;
    size_t run;
    size_t last_line; /* the number of the last line that had the prefix */
    bool has_long_run;
} Tally;

static void count_line(Tally *tally, size_t number) {
    tally->run = tally->last_line + 1 == number ? tally->run + 1 : 1;
    tally->has_long_run = tally->has_long_run || tally->run >= CONVINCING_RUN;
    tally->last_line = number;
    tally->lines++;
}

static bool is_convincing(const Tally *tally, Evidence evidence, size_t line_count) {
    size_t exceptions = line_count - tally->lines;
    switch (evidence) {
    case ON_A_RUN:
        return tally->has_long_run || (tally->lines && !exceptions);
    case ON_MOST_LINES:
        return tally->has_long_run && exceptions * LINES_PER_EXCEPTION <= line_count;
    default:
        return tally->has_long_run && !exceptions;
    }
}

/* The next kind in from those that are `known`, or NULL. Empty lines count for nothing. */
static const PrefixKind *find_next_kind(const LinePrefixes *known, Text text) {
    Tally tallies[COUNT_OF(KINDS)] = {{0}};
    size_t line_count = 0;
    for (Text line, rest = text; text_take_field(&rest, '\n', &line);) {
        (void)text_take_run(&rest, '\n');
        line = line_without_prefixes(known, line);
        if (!line.len) {
            continue;
        }
        line_count++;
        /* No prefix starts with a space or a dash, and most lines of most reports do. */
        bool may_have_prefix = !is_space(line.ptr[0]) && line.ptr[0] != '-';
        for (size_t i = 0; i < COUNT_OF(KINDS) && may_have_prefix; i++) {
            if (take_prefix(&KINDS[i], &line)) {
                count_line(&tallies[i], line_count);
                break;
            }
        }
    }
    const PrefixKind *best = NULL;
    size_t most_lines = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (tallies[i].lines > most_lines &&
            (is_convincing(&tallies[i], KINDS[i].evidence, line_count) ||
             (KINDS[i].evidence == ON_A_RUN && marks_short_report(known, &KINDS[i], text)))) {
            best = &KINDS[i];
            most_lines = tallies[i].lines;
        }
    }
    return best;
}

LinePrefixes line_prefixes_find(Text text) {
    LinePrefixes prefixes = {0};
    while (prefixes.count < MAX_LINE_PREFIXES) {
        const PrefixKind *kind = find_next_kind(&prefixes, text);
        if (!kind) {
            break;
        }
        prefixes.kinds[prefixes.count++] = kind;
    }
    return prefixes;
}
