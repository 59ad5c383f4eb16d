#include "read/bad_number.h"

#include "base/number.h"

enum {
    DIGITS_THAT_MAY_OVERFLOW = 19
};

static const char *const NOT_FINITE[] = {"NaN", "nan", "NAN", "Infinity", "inf", "Inf", "INF"};

/* Some columns hold whole numbers, and some must have decimals. */
static const char *const STAND_INS[] = {"1", "1.0", "1.00"};

static bool is_in_word(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

/* A word, or a number with its signs and its groups of digits. `text` starts with one. */
static Text first_token(Text text) {
    size_t size = 1;
    for (; size < text.len; size++) {
        char c = text.ptr[size];
        bool joins_digits = is_digit(text.ptr[0]) && (c == ',' || c == '+');
        if (!is_in_word(c) && !joins_digits) {
            break;
        }
    }
    return text_head(text, size);
}

static bool is_too_large(Text token) {
    size_t digits = 0;
    for (; token.len && (is_digit(token.ptr[0]) || token.ptr[0] == ',');
         token = text_from(token, 1)) {
        digits += is_digit(token.ptr[0]);
    }
    if (!token.len) {
        return digits >= DIGITS_THAT_MAY_OVERFLOW;
    }
    if (!digits || !(text_take_prefix(&token, "e") || text_take_prefix(&token, "E"))) {
        return false;
    }
    (void)text_take_prefix(&token, "+");
    int64_t exponent = 0;
    return parse_unsigned(token, &exponent) && exponent >= DIGITS_THAT_MAY_OVERFLOW;
}

/* The first in `text`, with its minus sign; or NO_TEXT. */
static Text find_bad_number(Text text) {
    for (size_t at = 0; at < text.len; at++) {
        if (!is_in_word(text.ptr[at])) {
            continue;
        }
        Text token = first_token(text_from(text, at));
        if (text_is_one_of(token, NOT_FINITE, COUNT_OF(NOT_FINITE)) || is_too_large(token)) {
            bool has_sign = at && text.ptr[at - 1] == '-';
            return text_between(token.ptr - has_sign, text_end(token));
        }
        at += token.len - 1;
    }
    return NO_TEXT;
}

static Text with_stand_in(Buffer *out, Text text, const char *stand_in) {
    out->len = 0;
    for (Text number; (number = find_bad_number(text)).len;) {
        task_step(heap_task(out->heap));
        buffer_add(out, text_between(text.ptr, number.ptr));
        buffer_add_string(out, stand_in);
        text = text_between(text_end(number), text_end(text));
    }
    buffer_add(out, text);
    return (Text){buffer_string(out), out->len};
}

void refuse_bad_number(const Reading *reading, int64_t line, Text text, RowTest *is_row,
                       const void *context) {
    Text number = find_bad_number(text);
    if (!number.len || is_row(text, context)) {
        return;
    }
    Buffer mended = {.heap = reading->scratch};
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++) {
        if (is_row(with_stand_in(&mended, text, STAND_INS[i]), context)) {
            task_fail_at(reading->task, FAULT_ERROR, line,
                         "%.*s %s; the file is damaged, so record it again or delete this line",
                         QUOTED(number),
                         is_letter(*(text_end(number) - 1)) ? "is not a finite number"
                                                            : "is too large a number");
        }
    }
    heap_free(reading->scratch, mended.data);
}
