/* JSON numbers. */
#include "syntax/json_token.h"

enum {
    NUMBER_LENGTH_LIMIT = 4 * KIB
};

static bool skip_digits(Text *text) {
    size_t count = 0;
    while (count < text->len && is_digit(text->ptr[count])) {
        count++;
    }
    *text = text_from(*text, count);
    return count > 0;
}

/* Passes over as much as can be part of a number. True if that is a whole one. */
static bool skip_number(Text *text) {
    (void)text_take_prefix(text, "-");
    if (!text_take_prefix(text, "0") && !skip_digits(text)) {
        return false;
    }
    if (text_take_prefix(text, ".") && !skip_digits(text)) {
        return false;
    }
    if (text_take_prefix(text, "e") || text_take_prefix(text, "E")) {
        (void)(text_take_prefix(text, "+") || text_take_prefix(text, "-"));
        return skip_digits(text);
    }
    return text->len == 0 || !continues_number(text->ptr[0]);
}

Text json_number_text(Input *input) {
    (void)peek_byte(input);
    for (;;) {
        Text rest = input_window(input);
        bool is_valid = skip_number(&rest);
        size_t len = input_window(input).len - rest.len;
        if (len > NUMBER_LENGTH_LIMIT) {
            input_fail(input, "a JSON number is longer than the limit of %d digits; shorten it",
                       NUMBER_LENGTH_LIMIT);
        }
        if (rest.len == 0 && input_fill(input)) {
            continue;
        }
        if (!is_valid) {
            input->pos = rest.len ? input->pos : input->end;
            json_fail_expected(input, "a number");
        }
        input->pos += len;
        return (Text){input->pos - len, len};
    }
}

static double real_of(const Input *input, Text number) {
    double value = 0;
    if (!parse_real(number, &value)) {
        input_fail(input, "the number %.*s is too large; check that the file is undamaged",
                   QUOTED(number));
    }
    return value;
}

static RARE int64_t read_any_integer(Input *input) {
    Text number = json_number_text(input);
    int64_t value = 0;
    if (parse_integer(number, &value)) {
        return value;
    }
    double real = real_of(input, number);
    if (!is_whole(real)) {
        input_fail(input,
                   "the number %.*s is too large or not whole, where an integer belongs; "
                   "check that the file is undamaged",
                   QUOTED(number));
    }
    return (int64_t)real;
}

int64_t json_integer(Json *json) {
    int64_t value = 0;
    (void)peek_byte(json->input);
    return take_short_integer(json->input, &value) ? value : read_any_integer(json->input);
}

double json_number(Json *json) {
    int64_t value = 0;
    (void)peek_byte(json->input);
    if (take_short_integer(json->input, &value)) {
        return (double)value;
    }
    return real_of(json->input, json_number_text(json->input));
}
