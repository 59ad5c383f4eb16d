#include "text/log_prefix.h"

#include "base/task.h"

enum {
    LINES_TRIED = 3, /* another program may write between them */
};

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Takes a number with its padding, which is less where the number is longer. */
static bool take_padded_number(Text *text) {
    Text rest = *text;
    (void)text_take_while(&rest, is_blank);
    if (!text_take_while(&rest, is_digit).len) {
        return false;
    }
    *text = rest;
    return true;
}

static bool take_like(Text *text, Text pattern) {
    while (pattern.len) {
        if (take_padded_number(&pattern)) {
            if (!take_padded_number(text)) {
                return false;
            }
        } else if (text->len && pattern.ptr[0] == text->ptr[0]) {
            pattern = text_from(pattern, 1);
            *text = text_from(*text, 1);
        } else {
            return false;
        }
    }
    return true;
}

size_t log_prefix_size(Text prefix, Text text) {
    Text words = text_trim_end(prefix);
    Text rest = text;
    if (!take_like(&rest, words)) {
        return 0;
    }
    for (size_t i = words.len; i < prefix.len && rest.len && rest.ptr[0] == prefix.ptr[i]; i++) {
        rest = text_from(rest, 1);
    }
    return text.len - rest.len;
}

bool log_prefix_goes_on(Text prefix, Text rest) {
    Text line;
    for (int i = 0; i < LINES_TRIED && text_take_field(&rest, '\n', &line); i++) {
        if (log_prefix_size(prefix, rest)) {
            return true;
        }
    }
    return !text_trim(prefix).len;
}

/* In `shape`, 9 is any digit. Leaves `text` as it was if it does not fit. */
static bool take_shape(Text *text, const char *shape) {
    size_t i = 0;
    for (; shape[i]; i++) {
        if (i == text->len ||
            (shape[i] == '9' ? !is_digit(text->ptr[i]) : text->ptr[i] != shape[i])) {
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

static bool take_timestamp(Text *line) {
    static const char *const TIMES[] = {"9999-99-99T99:99:99", "9999-99-99 99:99:99"};
    static const char *const ZONES[] = {"Z", "+99:99", "-99:99", "+9999", "-9999"};
    static const char *const OUTPUTS[] = {" 99O", " 99E", " stdout F", " stderr F"};
    bool is_bracketed = text_take_prefix(line, "[");
    if (!take_any_shape(line, TIMES, COUNT_OF(TIMES))) {
        return false;
    }
    if (take_shape(line, ".9") || take_shape(line, ",9")) {
        (void)text_take_while(line, is_digit);
    }
    (void)take_any_shape(line, ZONES, COUNT_OF(ZONES));
    if (is_bracketed && !text_take_prefix(line, "]")) {
        return false;
    }
    (void)take_any_shape(line, OUTPUTS, COUNT_OF(OUTPUTS));
    /* On an empty line, the space is often trimmed. */
    return !line->len || text_take_prefix(line, " ") || text_take_prefix(line, "\t");
}

size_t timestamp_size(Text line) {
    Text rest = line;
    if (line.len && (is_digit(line.ptr[0]) || line.ptr[0] == '[') && take_timestamp(&rest)) {
        return line.len - rest.len;
    }
    /* `gh run view --log` puts a job's and a step's name first, each with a tab. */
    Text start = text_head(line, LONGEST_LOG_PREFIX);
    if (!text_find_char(start, '\t')) {
        return 0;
    }
    Text job;
    Text step;
    if (!text_take_field(&start, '\t', &job) || !job.len || !text_take_field(&start, '\t', &step) ||
        !start.len) {
        return 0;
    }
    rest = text_between(start.ptr, text_end(line));
    return take_timestamp(&rest) ? line.len - rest.len : 0;
}
