#include "syntax/datum.h"

#include "base/number.h"
#include "base/utf8.h"

enum {
    OCTAL_BASE = 8,
    OCTAL_ESCAPE_DIGITS = 3,
    BYTE_ESCAPE_DIGITS = 2,  /* after \x */
    SHORT_ESCAPE_DIGITS = 4, /* after \u */
    LONG_ESCAPE_DIGITS = 8,  /* after \U */
};

static _Noreturn void fail_expected(const Datum *datum, const char *expected) {
    input_fail(datum->input, "expected %s in the #hash value; check that the file is undamaged",
               expected);
}

/* Nothing is read past a table's closing parenthesis, so the input must not end. */
static char peek_char(Datum *datum) {
    if (!input_need(datum->input, 1)) {
        input_fail(datum->input, "the #hash value is cut off; copy or record the whole file again");
    }
    return *datum->input->pos;
}

static char take_char(Datum *datum) {
    char c = peek_char(datum);
    datum->input->pos++;
    datum->input->line += c == '\n';
    return c;
}

static char peek_token(Datum *datum) {
    while (is_space(peek_char(datum))) {
        (void)take_char(datum);
    }
    return peek_char(datum);
}

static bool take_token(Datum *datum, char wanted) {
    if (peek_token(datum) != wanted) {
        return false;
    }
    datum->input->pos++;
    return true;
}

static void expect_token(Datum *datum, char wanted, const char *description) {
    if (!take_token(datum, wanted)) {
        fail_expected(datum, description);
    }
}

static void add_to_token(Datum *datum, Text text) {
    if (datum->token.len + text.len > INPUT_RECORD_LIMIT) {
        input_fail(datum->input,
                   "a string or symbol is longer than the limit of %d MiB; shorten it",
                   INPUT_RECORD_LIMIT / MIB);
    }
    buffer_add(&datum->token, text);
}

static void add_char(Datum *datum, char c) {
    add_to_token(datum, (Text){&c, 1});
}

static bool is_delimiter(char c) {
    return is_space(c) || c == '(' || c == ')' || c == '"';
}

/* A symbol, a number or the like. Bars and backslashes quote what would end it. */
static Text read_atom(Datum *datum, const char *description) {
    if (is_delimiter(peek_token(datum))) {
        fail_expected(datum, description);
    }
    datum->token.len = 0;
    bool is_in_bars = false;
    while (is_in_bars || !is_delimiter(peek_char(datum))) {
        char c = take_char(datum);
        if (c == '|') {
            is_in_bars = !is_in_bars;
        } else if (c == '\\' && !is_in_bars) {
            add_char(datum, take_char(datum));
        } else {
            add_char(datum, c);
        }
    }
    return buffer_text(&datum->token);
}

static void add_numeric_escape(Datum *datum, uint64_t base, int most_digits) {
    uint64_t code_point = 0;
    int count = 0;
    for (; count < most_digits; count++) {
        char c = peek_char(datum);
        uint64_t digit = 0;
        if (!take_hex(&(Text){&c, 1}, &digit) || digit >= base) {
            break;
        }
        code_point = code_point * base + digit;
        datum->input->pos++;
    }
    if (count == 0) {
        fail_expected(datum, "a valid escape");
    }
    char bytes[UTF8_MAX_BYTES];
    add_to_token(datum, (Text){bytes, utf8_encode((uint32_t)code_point, bytes)});
}

static void add_escape(Datum *datum) {
    static const char LETTERS[] = "abtnvfre\"'\\";
    static const char MEANINGS[] = "\a\b\t\n\v\f\r\033\"'\\";
    if (is_digit(peek_char(datum))) {
        add_numeric_escape(datum, OCTAL_BASE, OCTAL_ESCAPE_DIGITS);
        return;
    }
    char c = take_char(datum);
    const char *letter = text_find_char(text_of(LETTERS), c);
    if (letter) {
        add_char(datum, MEANINGS[letter - LETTERS]);
    } else if (c == 'x') {
        add_numeric_escape(datum, HEX_BASE, BYTE_ESCAPE_DIGITS);
    } else if (c == 'u') {
        add_numeric_escape(datum, HEX_BASE, SHORT_ESCAPE_DIGITS);
    } else if (c == 'U') {
        add_numeric_escape(datum, HEX_BASE, LONG_ESCAPE_DIGITS);
    } else if (c != '\n') {
        fail_expected(datum, "a valid escape");
    }
}

/* What follows the opening quote. */
static Text read_string(Datum *datum) {
    datum->token.len = 0;
    for (char c = take_char(datum); c != '"'; c = take_char(datum)) {
        if (c == '\\') {
            add_escape(datum);
        } else {
            add_char(datum, c);
        }
    }
    return buffer_text(&datum->token);
}

static bool take_table_mark(Text *text) {
    return text_take_prefix(text, "#hasheqv") || text_take_prefix(text, "#hasheq") ||
           text_take_prefix(text, "#hashalw") || text_take_prefix(text, "#hash");
}

Text datum_first_key(Text text) {
    if (!take_table_mark(&text) || !text_take_prefix(&text, "(")) {
        return NO_TEXT;
    }
    text = text_trim_start(text);
    return text_take_prefix(&text, "(") ? text_take_word(&text) : NO_TEXT;
}

Text datum_first_table(Text text) {
    size_t depth = 0;
    bool is_in_string = false;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        if (c == '\\') {
            at++;
        } else if (c == '"') {
            is_in_string = !is_in_string;
        } else if (!is_in_string && c == '(') {
            depth++;
        } else if (!is_in_string && c == ')' && --depth == 0) {
            return text_head(text, at + 1);
        }
    }
    return text;
}

void datum_enter_table(Datum *datum) {
    Text mark = read_atom(datum, "a hash table");
    if (!take_table_mark(&mark) || mark.len || !take_token(datum, '(')) {
        fail_expected(datum, "a hash table");
    }
    datum->is_first = true;
}

bool datum_next_key(Datum *datum, Text *key) {
    if (!datum->is_first) {
        expect_token(datum, ')', "the end of a pair");
    }
    datum->is_first = false;
    if (take_token(datum, ')')) {
        return false;
    }
    expect_token(datum, '(', "a pair");
    *key = take_token(datum, '"') ? read_string(datum) : read_atom(datum, "a key");
    expect_token(datum, '.', "the dot of a pair");
    return true;
}

void datum_enter_list(Datum *datum) {
    expect_token(datum, '(', "a list");
}

bool datum_next_item(Datum *datum) {
    return !take_token(datum, ')');
}

/* `display` quotes and escapes nothing, so its text runs to the end of the pair. */
static Text read_displayed(Datum *datum) {
    datum->token.len = 0;
    for (size_t depth = 0; depth || peek_char(datum) != ')';) {
        char c = take_char(datum);
        depth += c == '(';
        depth -= c == ')';
        add_char(datum, c);
    }
    return text_trim_end(buffer_text(&datum->token));
}

Text datum_text(Datum *datum) {
    if (take_token(datum, '"')) {
        return read_string(datum);
    }
    if (peek_token(datum) == '|') {
        return read_atom(datum, "a symbol");
    }
    Text text = read_displayed(datum);
    return text_is(text, "#f") || text_is(text, "#false") ? NO_TEXT : text;
}

double datum_number(Datum *datum) {
    Text atom = read_atom(datum, "a number");
    Text rest = atom;
    double numerator = 0;
    double denominator = 1;
    if (!take_real(&rest, &numerator) ||
        (rest.len && (!text_take_prefix(&rest, "/") || !parse_real(rest, &denominator))) ||
        denominator < 1) {
        input_fail(datum->input, "\"%.*s\" is no finite number; check that the file is undamaged",
                   QUOTED(atom));
    }
    return numerator / denominator;
}

void datum_skip(Datum *datum) {
    for (size_t depth = 0;;) {
        if (take_token(datum, '(')) {
            depth++;
        } else if (depth && take_token(datum, ')')) {
            depth--;
        } else if (take_token(datum, '"')) {
            (void)read_string(datum);
        } else {
            (void)read_atom(datum, "a value");
            if (peek_char(datum) == '(' || peek_char(datum) == '"') {
                continue; /* that was only a prefix, as in #hash(...) or #rx"..." */
            }
        }
        if (depth == 0) {
            return;
        }
    }
}
