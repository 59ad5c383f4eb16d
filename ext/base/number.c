#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DIGITS_THAT_FIT = 19,     /* in 64 bits */
    DIGITS_THAT_MATTER = 780, /* more can only break a tie between two doubles */
    EXPONENT_LIMIT = 100000,  /* far past the range of a double */
    EXPONENT_TEXT_SIZE = 32,
    PRINTED_REAL_SIZE = 400, /* DBL_MAX under %f, with decimals */
};

static const double LARGEST_EXACT_WHOLE = 9007199254740992.0; /* 2^53 */

static const double EXACT_POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                             1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

bool take_unsigned(Text *text, int64_t *value) {
    int64_t sum = 0;
    size_t len = 0;
    for (; len < text->len && is_digit(text->ptr[len]); len++) {
        if (__builtin_mul_overflow(sum, DECIMAL_BASE, &sum) ||
            __builtin_add_overflow(sum, text->ptr[len] - '0', &sum)) {
            return false;
        }
    }
    if (len == 0) {
        return false;
    }
    *value = sum;
    *text = text_from(*text, len);
    return true;
}

bool take_integer(Text *text, int64_t *value) {
    Text rest = *text;
    bool is_negative = text_take_prefix(&rest, "-");
    if (!take_unsigned(&rest, value)) {
        return false;
    }
    *value = is_negative ? -*value : *value;
    *text = rest;
    return true;
}

bool take_hex(Text *text, uint64_t *value) {
    uint64_t sum = 0;
    size_t len = 0;
    for (; len < text->len && is_hex_digit(text->ptr[len]); len++) {
        char c = text->ptr[len];
        int digit = is_digit(c) ? c - '0' : DECIMAL_BASE + c - (c >= 'a' ? 'a' : 'A');
        if (sum > UINT64_MAX / HEX_BASE) {
            return false;
        }
        sum = sum * HEX_BASE + (uint64_t)digit;
    }
    if (len == 0) {
        return false;
    }
    *value = sum;
    *text = text_from(*text, len);
    return true;
}

/* Takes a run of digits, adding them to `significand`, which wraps if there are too many. */
static Text take_digits(Text *text, uint64_t *significand) {
    size_t len = 0;
    for (; len < text->len && is_digit(text->ptr[len]); len++) {
        *significand = *significand * DECIMAL_BASE + (uint64_t)(text->ptr[len] - '0');
    }
    Text digits = text_head(*text, len);
    *text = text_from(*text, len);
    return digits;
}

static int64_t take_exponent(Text *text) {
    Text rest = *text;
    if (!text_take_prefix(&rest, "e") && !text_take_prefix(&rest, "E")) {
        return 0;
    }
    bool is_negative = !text_take_prefix(&rest, "+") && text_take_prefix(&rest, "-");
    if (rest.len == 0 || !is_digit(rest.ptr[0])) {
        return 0;
    }
    int64_t exponent = 0;
    for (; rest.len && is_digit(rest.ptr[0]); rest = text_from(rest, 1)) {
        if (exponent < EXPONENT_LIMIT) {
            exponent = exponent * DECIMAL_BASE + (rest.ptr[0] - '0');
        }
    }
    *text = rest;
    return is_negative ? -exponent : exponent;
}

/* strtod rounds correctly, and text without a decimal mark means the same in every locale. */
static double convert_with_strtod(Text whole, Text fraction, int64_t exponent) {
    char digits[DIGITS_THAT_MATTER + EXPONENT_TEXT_SIZE] = "0";
    size_t len = 1;
    for (size_t i = 0; i < whole.len + fraction.len; i++) {
        const char *digit = i < whole.len ? &whole.ptr[i] : &fraction.ptr[i - whole.len];
        if (len == DIGITS_THAT_MATTER) {
            exponent++;
            /* What is dropped must not leave a tie behind. */
            if (*digit != '0' && digits[len - 1] == '0') {
                digits[len - 1] = '1';
            }
        } else if (len > 1 || *digit != '0') {
            digits[len++] = *digit;
        }
    }
    (void)snprintf(digits + len, EXPONENT_TEXT_SIZE, "e%" PRId64, exponent);
    return strtod(digits, NULL);
}

bool take_real_with_mark(Text *text, char mark, double *value) {
    Text rest = *text;
    bool is_negative = text_take_prefix(&rest, "-");
    uint64_t significand = 0;
    Text whole = take_digits(&rest, &significand);
    Text fraction = NO_TEXT;
    if (rest.len > 1 && rest.ptr[0] == mark && is_digit(rest.ptr[1])) {
        rest = text_from(rest, 1);
        fraction = take_digits(&rest, &significand);
    }
    if (whole.len + fraction.len == 0) {
        return false;
    }
    int64_t exponent = take_exponent(&rest) - (int64_t)fraction.len;
    size_t power = (size_t)llabs(exponent);
    double result = (double)significand;
    /* One operation on two exact doubles is correctly rounded. */
    if (whole.len + fraction.len > DIGITS_THAT_FIT || result >= LARGEST_EXACT_WHOLE ||
        power >= COUNT_OF(EXACT_POWERS_OF_TEN)) {
        result = convert_with_strtod(whole, fraction, exponent);
    } else if (exponent < 0) {
        result /= EXACT_POWERS_OF_TEN[power];
    } else {
        result *= EXACT_POWERS_OF_TEN[power];
    }
    if (isinf(result)) {
        return false;
    }
    *value = is_negative ? 0 - result : result;
    *text = rest;
    return true;
}

bool take_real(Text *text, double *value) {
    return take_real_with_mark(text, '.', value);
}

bool take_marked_suffix(Text *text, const char *mark, int64_t *value) {
    Text rest = *text;
    while (rest.len && is_digit(rest.ptr[rest.len - 1])) {
        rest.len--;
    }
    int64_t number = 0;
    if (!parse_unsigned(text_from(*text, rest.len), &number) || !text_take_suffix(&rest, mark)) {
        return false;
    }
    *value = number;
    *text = rest;
    return true;
}

bool take_number_suffix(Text *text, int64_t *value) {
    return take_marked_suffix(text, ":", value);
}

bool parse_uint64(Text text, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!is_digit(text.ptr[i]) || __builtin_mul_overflow(sum, DECIMAL_BASE, &sum) ||
            __builtin_add_overflow(sum, text.ptr[i] - '0', &sum)) {
            return false;
        }
    }
    *value = sum;
    return text.len > 0;
}

bool parse_unsigned(Text text, int64_t *value) {
    return take_unsigned(&text, value) && text.len == 0;
}

bool parse_integer(Text text, int64_t *value) {
    return take_integer(&text, value) && text.len == 0;
}

bool parse_real(Text text, double *value) {
    return take_real(&text, value) && text.len == 0;
}

void buffer_add_trimmed(Buffer *buffer, double value, int decimals) {
    buffer_add_fixed(buffer, value, decimals);
    while (buffer->data[buffer->len - 1] == '0') {
        buffer->len--;
    }
    buffer->len -= buffer->data[buffer->len - 1] == '.';
}

bool is_whole(double value) {
    return fabs(value) <= LARGEST_EXACT_WHOLE && value == (double)(int64_t)value;
}

void buffer_add_integer(Buffer *buffer, int64_t value) {
    char digits[DIGITS_THAT_FIT + 1];
    char *end = digits + sizeof digits;
    char *start = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--start = (char)('0' + rest % DECIMAL_BASE);
        rest /= DECIMAL_BASE;
    } while (rest);
    if (value < 0) {
        *--start = '-';
    }
    buffer_add(buffer, text_between(start, end));
}

/* Adds what printf wrote, with a point for the locale's mark, which can be several bytes. */
static void add_with_point(Buffer *buffer, const char *printed) {
    bool has_point = false;
    for (; *printed; printed++) {
        if (is_digit(*printed) || strchr("+-e", *printed)) {
            buffer_add_char(buffer, *printed);
        } else if (!has_point) {
            buffer_add_char(buffer, '.');
            has_point = true;
        }
    }
}

void buffer_add_real(Buffer *buffer, double value) {
    if (is_whole(value)) {
        buffer_add_integer(buffer, (int64_t)value);
        return;
    }
    char printed[PRINTED_REAL_SIZE];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(printed, sizeof printed, "%.*g", digits, value);
        if (strtod(printed, NULL) == value) {
            break;
        }
    }
    add_with_point(buffer, printed);
}

void buffer_add_fixed(Buffer *buffer, double value, int decimals) {
    char printed[PRINTED_REAL_SIZE];
    (void)snprintf(printed, sizeof printed, "%.*f", decimals, value);
    add_with_point(buffer, printed);
}
