/* Borrowed runs of bytes, and ways to take them apart. Nothing here depends on the locale. */
#ifndef PROFVTAB_BASE_TEXT_H
#define PROFVTAB_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Not NUL-terminated. A NULL `ptr` stands for no text at all, as SQL's NULL does. */
typedef struct {
    const char *ptr;
    size_t len;
} Text;

#define NO_TEXT ((Text){NULL, 0})

enum {
    QUOTED_TEXT_LIMIT = 80
};

/* How much of `text` suits a message. It is cut between UTF-8 characters. */
int text_quoted_length(Text text);

/* The arguments of "%.*s". */
#define QUOTED(text) text_quoted_length(text), ((text).ptr ? (text).ptr : "")

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_hex_digit(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}

static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_ascii(char c) {
    return (unsigned char)c <= '\x7F';
}

static inline char lower_case(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline Text text_of(const char *string) {
    return (Text){string, string ? strlen(string) : 0};
}

static inline Text text_between(const char *start, const char *end) {
    return (Text){start, (size_t)(end - start)};
}

static inline const char *text_end(Text text) {
    return text.len ? text.ptr + text.len : text.ptr;
}

/* All but the first `count` bytes, of which there must be that many. */
static inline Text text_from(Text text, size_t count) {
    return count ? (Text){text.ptr + count, text.len - count} : text;
}

/* At most the first `count` bytes. */
static inline Text text_head(Text text, size_t count) {
    return (Text){text.ptr, count < text.len ? count : text.len};
}

static inline bool text_equal(Text a, Text b) {
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): only empty text has no pointer
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, (Text){string, strlen(string)});
}

static inline bool text_starts_with(Text text, const char *prefix) {
    size_t len = strlen(prefix);
    return text.len >= len && text_equal((Text){text.ptr, len}, (Text){prefix, len});
}

static inline bool text_ends_with(Text text, const char *suffix) {
    size_t len = strlen(suffix);
    return text.len >= len && text_equal(text_from(text, text.len - len), (Text){suffix, len});
}

/* Each text_take_ function shortens `text` if it finds what it looks for, and else leaves it. */
static inline bool text_take_prefix(Text *text, const char *prefix) {
    if (!text_starts_with(*text, prefix)) {
        return false;
    }
    *text = text_from(*text, strlen(prefix));
    return true;
}

static inline bool text_take_suffix(Text *text, const char *suffix) {
    if (!text_ends_with(*text, suffix)) {
        return false;
    }
    text->len -= strlen(suffix);
    return true;
}

/* At most `count` bytes. */
static inline Text text_take_head(Text *text, size_t count) {
    Text head = text_head(*text, count);
    *text = text_from(*text, head.len);
    return head;
}

/* The run of bytes that belong, which may be empty. */
static inline Text text_take_while(Text *text, bool (*belongs)(char)) {
    size_t count = 0;
    while (count < text->len && belongs(text->ptr[count])) {
        count++;
    }
    return text_take_head(text, count);
}

static inline Text text_trim_start(Text text) {
    while (text.len && is_space(text.ptr[0])) {
        text.ptr++;
        text.len--;
    }
    return text;
}

static inline Text text_trim_end(Text text) {
    while (text.len && is_space(text.ptr[text.len - 1])) {
        text.len--;
    }
    return text;
}

static inline Text text_trim(Text text) {
    return text_trim_start(text_trim_end(text));
}

/* The finders return NULL for no match. */
static inline const char *text_find_char(Text text, char c) {
    return text.len && text.ptr ? memchr(text.ptr, c, text.len) : NULL;
}

const char *text_find_last_char(Text text, char c);
const char *text_find(Text text, const char *needle);
/* The "(" that the ")" at the end of `text` closes. */
const char *text_find_opening_bracket(Text text);

/* True if `text` is not empty, and has only these characters. */
bool text_is_made_of(Text text, const char *characters);

/* Which of `words` the text is; `count` if none. */
size_t text_place_among(Text text, const char *const *words, size_t count);

static inline bool text_is_one_of(Text text, const char *const *words, size_t count) {
    return text_place_among(text, words, count) < count;
}

/* Orders by bytes, as strcmp does. */
int text_compare(Text a, Text b);
/* The same, but runs of digits go by their value: run9, run10. Only equal texts give 0. */
int text_compare_naturally(Text a, Text b);

/* The first or last run of non-spaces; empty if there is none. */
Text text_take_word(Text *text);
Text text_take_last_word(Text *text);

/* Passes over spaces first, and any run of them matches a space in `phrase`. */
bool text_take_phrase(Text *text, const char *phrase);

/* Takes the text up to the next `separator` or the end. False once `text` is empty. */
bool text_take_field(Text *text, char separator, Text *field);

/* What follows the last slash or backslash. */
Text text_base_name(Text path);
/* What follows the last newline, or all of `text`. */
Text text_last_line(Text text);

#endif
