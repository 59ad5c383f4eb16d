#include "base/text.h"

#include "base/chunk.h"
#include "base/utf8.h"

enum {
    LONGEST_PLAIN_NEEDLE = 64 /* past this, memmem keeps the time linear */
};

int text_quoted_length(Text text) {
    size_t len = 0;
    while (len < text.len) {
        size_t next = len + utf8_first_character(text_from(text, len)).len;
        if (next > QUOTED_TEXT_LIMIT) {
            break;
        }
        len = next;
    }
    return (int)len;
}

const char *text_find_last_char(Text text, char c) {
    /* Going forwards, the C library rules a long text out far sooner. */
    if (!text_find_char(text, c)) {
        return NULL;
    }
    for (size_t at = text.len; at > 0; at--) {
        if (text.ptr[at - 1] == c) {
            return text.ptr + at - 1;
        }
    }
    return NULL;
}

const char *text_find(Text text, const char *needle) {
    size_t size = strlen(needle);
    const char *at = text_find_char(text, needle[0]);
    if (!at || !size) {
        return NULL;
    }
    const char *end = text_end(text);
    if (size > LONGEST_PLAIN_NEEDLE) {
        return memmem(at, (size_t)(end - at), needle, size);
    }
    /* Few places have both the needle's first byte and its last. */
    for (; (size_t)(end - at) >= size + CHUNK_SIZE; at += CHUNK_SIZE) {
        ChunkBits places =
            chunk_equal(at, needle[0]) & chunk_equal(at + size - 1, needle[size - 1]);
        for (; places; places &= places - 1) {
            if (memcmp(at + first_bit(places), needle, size) == 0) {
                return at + first_bit(places);
            }
        }
    }
    text = text_between(at, end);
    for (const char *first; (first = text_find_char(text, needle[0]));) {
        text = text_between(first, text_end(text));
        if (text_equal(text_head(text, size), (Text){needle, size})) {
            return first;
        }
        text = text_from(text, 1);
    }
    return NULL;
}

size_t text_place_among(Text text, const char *const *words, size_t count) {
    size_t at = 0;
    while (at < count && !text_is(text, words[at])) {
        at++;
    }
    return at;
}

int text_compare(Text a, Text b) {
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

Text text_take_word(Text *text) {
    Text rest = text_trim_start(*text);
    size_t len = 0;
    while (len < rest.len && !is_space(rest.ptr[len])) {
        len++;
    }
    *text = text_from(rest, len);
    return text_head(rest, len);
}

Text text_take_last_word(Text *text) {
    Text rest = text_trim_end(*text);
    size_t start = rest.len;
    while (start >= WORD_SIZE && !flag_below(word_at(rest.ptr + start - WORD_SIZE), ' ' + 1)) {
        start -= WORD_SIZE;
    }
    while (start > 0 && !is_space(rest.ptr[start - 1])) {
        start--;
    }
    *text = text_head(rest, start);
    return text_from(rest, start);
}

bool text_take_field(Text *text, char separator, Text *field) {
    if (text->len == 0) {
        return false;
    }
    const char *end = text_find_char(*text, separator);
    *field = end ? text_between(text->ptr, end) : *text;
    *text = text_from(*text, end ? field->len + 1 : field->len);
    return true;
}

Text text_base_name(Text path) {
    size_t start = path.len;
    while (start > 0 && path.ptr[start - 1] != '/' && path.ptr[start - 1] != '\\') {
        start--;
    }
    return text_from(path, start);
}

bool text_take_phrase(Text *text, const char *phrase) {
    Text rest = text_trim_start(*text);
    for (; *phrase; phrase++) {
        if (*phrase == ' ' && rest.len && is_space(rest.ptr[0])) {
            rest = text_trim_start(rest);
        } else if (rest.len && rest.ptr[0] == *phrase) {
            rest = text_from(rest, 1);
        } else {
            return false;
        }
    }
    *text = rest;
    return true;
}

/* Takes a run of digits, and returns it without the zeros that lead it. */
static Text take_digits(Text *text) {
    while (text_take_prefix(text, "0")) {
    }
    return text_take_while(text, is_digit);
}

static int compare_numbers(Text a, Text b) {
    if (a.len != b.len) {
        return a.len < b.len ? -1 : 1;
    }
    return text_compare(a, b);
}

int text_compare_naturally(Text a, Text b) {
    Text a_rest = a;
    Text b_rest = b;
    while (a_rest.len && b_rest.len) {
        int order = 0;
        if (is_digit(a_rest.ptr[0]) && is_digit(b_rest.ptr[0])) {
            order = compare_numbers(take_digits(&a_rest), take_digits(&b_rest));
        } else {
            order = (unsigned char)a_rest.ptr[0] - (unsigned char)b_rest.ptr[0];
            a_rest = text_from(a_rest, 1);
            b_rest = text_from(b_rest, 1);
        }
        if (order) {
            return order;
        }
    }
    return a_rest.len || b_rest.len ? text_compare(a_rest, b_rest) : text_compare(a, b);
}

Text text_last_line(Text text) {
    const char *newline = text_find_last_char(text, '\n');
    return newline ? text_between(newline + 1, text_end(text)) : text;
}

const char *text_find_opening_bracket(Text text) {
    if (!text_ends_with(text, ")")) {
        return NULL;
    }
    size_t depth = 0;
    for (size_t i = text.len; i-- > 0;) {
        if (text.ptr[i] == ')') {
            depth++;
        } else if (text.ptr[i] == '(' && --depth == 0) {
            return text.ptr + i;
        }
    }
    return NULL;
}

bool text_is_made_of(Text text, const char *characters) {
    Text allowed = text_of(characters);
    for (size_t i = 0; i < text.len; i++) {
        if (!text_find_char(allowed, text.ptr[i])) {
            return false;
        }
    }
    return text.len > 0;
}
