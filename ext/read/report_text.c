#include "read/report_text.h"

#include "base/number.h"

enum {
    SHORTEST_ROW = sizeof "0.0 0.0 0.0 f" - 1
};

bool report_take_thousandths(Text *text, double *thousandths) {
    Text rest = text_trim_start(*text);
    int64_t whole;
    if (!take_unsigned(&rest, &whole) ||
        !(text_take_prefix(&rest, ".") || text_take_prefix(&rest, ","))) {
        return false;
    }
    int fraction = 0;
    int place = THOUSANDTHS;
    while (place > 1 && rest.len && is_digit(rest.ptr[0])) {
        place /= DECIMAL_BASE;
        fraction += (rest.ptr[0] - '0') * place;
        rest = text_from(rest, 1);
    }
    if (place == THOUSANDTHS || (rest.len && !is_space(rest.ptr[0]))) {
        return false;
    }
    *thousandths = (double)whole * THOUSANDTHS + fraction;
    *text = rest;
    return true;
}

bool report_take_long_line(Text *text, Text *line) {
    for (const char *newline;
         (newline = text_find_last_char(text_head(*text, SHORTEST_ROW), '\n'));) {
        *text = text_between(newline + 1, text_end(*text));
    }
    return text_take_field(text, '\n', line);
}

const char *report_first_start(Text text, const char *sign,
                               const char *(*start_in)(Text line, const char *sign),
                               const char *known) {
    Text rest = known ? text_between(text.ptr, known) : text;
    for (const char *found; (found = text_find(rest, sign));) {
        const char *newline = text_find_last_char(text_between(rest.ptr, found), '\n');
        rest = newline ? text_between(newline + 1, text_end(rest)) : rest;
        Text line;
        (void)text_take_field(&rest, '\n', &line);
        const char *start = start_in(line, found);
        if (start) {
            return start;
        }
    }
    return known;
}

bool report_is_meant_as_number(Text word) {
    (void)text_take_prefix(&word, "-");
    return word.len && (is_digit(word.ptr[0]) || text_is(word, "NaN") || text_is(word, "nan") ||
                        text_is(word, "inf"));
}

bool report_is_ellipsis(Text text) {
    static const char *const marks[] = {"...", ". . .", "\u2026", "\u22EE", "snip"};
    while (text.len && text_find_char(text_of("[(<*- "), text.ptr[0])) {
        text = text_from(text, 1);
    }
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (text_starts_with(text, marks[i])) {
            return true;
        }
    }
    return false;
}

bool report_is_prompt(Text line) {
    Text word = text_take_word(&line);
    if (text_starts_with(word, "(") && text_ends_with(word, ")")) {
        word = text_take_word(&line); /* past the name of a virtual environment */
    }
    if (!word.len) {
        return false;
    }
    if (text_starts_with(word, "[") && text_find_char(word, '@') &&
        (text_find(line, "]$") || text_find(line, "]#"))) {
        return true;
    }
    if (text_is(word, "PS")) {
        return text_find_char(line, '>') != NULL;
    }
    bool ends_prompt = text_find_char(text_of("$%>#"), word.ptr[word.len - 1]);
    bool names_place = text_find_char(word, '@') || text_find_char(word, '\\');
    return ends_prompt && (word.len == 1 || names_place);
}

bool report_is_lost_row(const Input *input, Text line) {
    Text rest = text_trim_start(line);
    (void)text_take_prefix(&rest, "[");
    if (!rest.len || !is_digit(rest.ptr[0])) {
        return report_is_ellipsis(text_trim(line));
    }
    (void)text_take_word(&rest);
    double number;
    return report_take_thousandths(&rest, &number) ||
           (input_line_is_unterminated(input) && !is_letter(*(text_end(line) - 1)));
}

bool report_ends_inside_brackets(const Input *input, Text line) {
    if (!input_line_is_unterminated(input)) {
        return false;
    }
    size_t open = 0;
    for (size_t i = 0; i < line.len; i++) {
        char c = line.ptr[i];
        open += c == '(' || c == '[';
        open -= open && (c == ')' || c == ']');
    }
    return open > 0;
}

bool report_ends_inside(const Input *input, Text line, const char *expected) {
    if (!input_line_is_unterminated(input)) {
        return false;
    }
    line = text_trim(line);
    return line.len && text_equal(text_head(text_of(expected), line.len), line);
}
