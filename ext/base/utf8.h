/* UTF-8: checking it, writing it, and mending text that is not. */
#ifndef PROFVTAB_BASE_UTF8_H
#define PROFVTAB_BASE_UTF8_H

#include "base/buffer.h"

enum {
    UTF8_MAX_BYTES = 4,
    REPLACEMENT_CHARACTER = 0xFFFD,
};

/* The length of the valid character that `text` starts with, or 0. NUL is not valid here, since
 * SQLite's string functions stop at it. */
size_t utf8_char_length(Text text);

/* That character, or else the first byte. */
Text utf8_first_character(Text text);

static inline Text utf8_take_character(Text *text) {
    return text_take_head(text, utf8_first_character(*text).len);
}

/* True for a byte that can only follow the first of a character. */
static inline bool utf8_is_continuation(char c) {
    return !is_ascii(c) && (unsigned char)c <= (unsigned char)'\xBF';
}

/* The code point of what utf8_first_character gave: REPLACEMENT_CHARACTER for a stray byte. */
uint32_t utf8_decode(Text character);

bool utf8_is_valid(Text text);

/* Returns the number of bytes written. What is no character becomes REPLACEMENT_CHARACTER. */
size_t utf8_encode(uint32_t code_point, char out[UTF8_MAX_BYTES]);

bool is_high_surrogate(uint32_t unit);
bool is_low_surrogate(uint32_t unit);
uint32_t join_surrogates(uint32_t high, uint32_t low);

/* Adds `text` as valid UTF-8. A byte that is not part of a character is read as Latin-1. */
void buffer_add_valid_utf8(Buffer *buffer, Text text);

#endif
