/* Private to the JSON parser: its state, and the short paths that its files share. */
#ifndef PROFVTAB_SYNTAX_JSON_TOKEN_H
#define PROFVTAB_SYNTAX_JSON_TOKEN_H

#include "base/array.h"
#include "base/number.h"
#include "base/word.h"
#include "syntax/json.h"

/* Each token has a short path for when it lies whole in the window. What is rare stays out of
 * line, so that the short paths need no stack frame. */
#define HOT inline __attribute__((always_inline))
#define RARE __attribute__((noinline))

enum {
    END_OF_INPUT = -1,
    SAFE_DIGITS = 18, /* so many cannot overflow */
};

struct Json {
    Input *input;
    Heap *heap;
    Buffer string; /* one that had escapes, or crossed the window's end */
    size_t depth;
    bool is_first;        /* the innermost array or object has had no member yet */
    ARRAY(bool) in_array; /* for each level that json_skip or json_copy is inside */
};

_Noreturn void json_fail_cut_off(const Input *input);
_Noreturn void json_fail_expected(Input *input, const char *expected);

/* The long paths, which may fill the window. */
int json_peek_after_space(Input *input);
Text json_assemble_string(Json *json); /* from after the opening quote */
Text json_number_text(Input *input);

/* Moves to the next token, and gives its first byte. */
static HOT int peek_byte(Input *input) {
    if (input->pos < input->end && (unsigned char)*input->pos > ' ') {
        return (unsigned char)*input->pos;
    }
    return json_peek_after_space(input);
}

static HOT void expect_byte(Input *input, char wanted, const char *description) {
    if (peek_byte(input) != wanted) {
        json_fail_expected(input, description);
    }
    input->pos++;
}

/* The first quote, backslash or control character, or else `end` or a place in the padding. */
static HOT const char *find_special(const char *at, const char *end) {
    for (; at < end; at += WORD_SIZE) {
        Word word = word_at(at);
        /* Each subtraction borrows first at the first byte that it looks for. This takes fewer
         * steps than flag_equal, which is exact for the later bytes too. */
        Word borrows = ((word ^ word_of('"')) - word_of(1)) |
                       ((word ^ word_of('\\')) - word_of(1)) | (word - word_of(' '));
        Word flags = borrows & ~word & WORD_FLAGS;
        if (flags) {
            return at + first_flagged(flags);
        }
    }
    return at;
}

static HOT Text read_string(Json *json, const char *description) {
    Input *input = json->input;
    expect_byte(input, '"', description);
    const char *start = input->pos;
    const char *special = find_special(start, input->end);
    if (special < input->end && *special == '"') {
        input->pos = special + 1;
        return text_between(start, special);
    }
    return json_assemble_string(json);
}

static HOT bool continues_number(char c) {
    return is_digit(c) || c == '.' || c == 'e' || c == 'E';
}

/* Takes an integer that cannot overflow and ends inside the window, if one comes next. */
static HOT bool take_short_integer(Input *input, int64_t *value) {
    const char *at = input->pos;
    const char *end = input->end;
    bool is_negative = at < end && *at == '-';
    at += is_negative;
    const char *digits = at;
    uint64_t sum = 0;
    for (; at < end && is_digit(*at); at++) {
        sum = sum * DECIMAL_BASE + (uint64_t)(*at - '0');
    }
    size_t count = (size_t)(at - digits);
    if (at == end || count == 0 || count > SAFE_DIGITS || continues_number(*at) ||
        (*digits == '0' && count > 1)) {
        return false;
    }
    *value = is_negative ? -(int64_t)sum : (int64_t)sum;
    input->pos = at;
    return true;
}

#endif
