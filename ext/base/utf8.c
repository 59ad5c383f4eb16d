#include "base/utf8.h"

#include "base/word.h"

enum {
    CONTINUATION_MARK = 0x80,
    CONTINUATION_BITS = 6,
    CONTINUATION_PAYLOAD = 0x3F,
    HIGH_SURROGATE_START = 0xD800,
    LOW_SURROGATE_START = 0xDC00,
    SURROGATE_END = 0xE000,
    SURROGATE_BITS = 10,
    ASTRAL_START = 0x10000,
    UNICODE_END = 0x110000,
    LEAD_END = 0xF8,
};

/* By the length of a character: the mark in its first byte, and its lowest code point. */
static const uint32_t LEAD_MARK[] = {0, 0x00, 0xC0, 0xE0, 0xF0};
static const uint32_t LOWEST[] = {0, 0x01, 0x80, 0x800, ASTRAL_START};

bool is_high_surrogate(uint32_t unit) {
    return unit >= HIGH_SURROGATE_START && unit < LOW_SURROGATE_START;
}

bool is_low_surrogate(uint32_t unit) {
    return unit >= LOW_SURROGATE_START && unit < SURROGATE_END;
}

uint32_t join_surrogates(uint32_t high, uint32_t low) {
    return ASTRAL_START + ((high - HIGH_SURROGATE_START) << SURROGATE_BITS) +
           (low - LOW_SURROGATE_START);
}

static bool is_character(uint32_t code_point) {
    return code_point < UNICODE_END && !is_high_surrogate(code_point) &&
           !is_low_surrogate(code_point);
}

size_t utf8_char_length(Text text) {
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    if (text.len == 0 || is_ascii(text.ptr[0])) {
        return text.len && bytes[0];
    }
    size_t length = UTF8_MAX_BYTES;
    while (bytes[0] < LEAD_MARK[length]) {
        length--;
    }
    if (length == 1 || length > text.len || bytes[0] >= LEAD_END) {
        return 0;
    }
    uint32_t code_point = bytes[0] - LEAD_MARK[length];
    for (size_t i = 1; i < length; i++) {
        if (!utf8_is_continuation(text.ptr[i])) {
            return 0;
        }
        code_point = code_point << CONTINUATION_BITS | (bytes[i] & CONTINUATION_PAYLOAD);
    }
    return code_point >= LOWEST[length] && is_character(code_point) ? length : 0;
}

static Word flag_nul_or_not_ascii(Word word) {
    return flag_equal(word, '\0') | (word & WORD_FLAGS);
}

/* The length of the valid text that `text` starts with. */
static size_t valid_length(Text text) {
    if (!text_has_flagged(text, flag_nul_or_not_ascii)) {
        return text.len;
    }
    size_t at = 0;
    while (at < text.len) {
        bool is_plain_word =
            text.len - at >= WORD_SIZE && !flag_nul_or_not_ascii(word_at(text.ptr + at));
        size_t length = is_plain_word ? WORD_SIZE : utf8_char_length(text_from(text, at));
        if (length == 0) {
            break;
        }
        at += length;
    }
    return at;
}

Text utf8_first_character(Text text) {
    size_t length = utf8_char_length(text);
    return text_head(text, length ? length : 1);
}

uint32_t utf8_decode(Text character) {
    const unsigned char *bytes = (const unsigned char *)character.ptr;
    if (character.len == 1) {
        return is_ascii(character.ptr[0]) ? bytes[0] : REPLACEMENT_CHARACTER;
    }
    uint32_t code_point = bytes[0] - LEAD_MARK[character.len];
    for (size_t i = 1; i < character.len; i++) {
        code_point = code_point << CONTINUATION_BITS | (bytes[i] & CONTINUATION_PAYLOAD);
    }
    return code_point;
}

bool utf8_is_valid(Text text) {
    return valid_length(text) == text.len;
}

size_t utf8_encode(uint32_t code_point, char out[UTF8_MAX_BYTES]) {
    if (code_point == 0 || !is_character(code_point)) {
        code_point = REPLACEMENT_CHARACTER;
    }
    size_t length = UTF8_MAX_BYTES;
    while (code_point < LOWEST[length]) {
        length--;
    }
    for (size_t i = length - 1; i > 0; i--) {
        out[i] = (char)(CONTINUATION_MARK | (code_point & CONTINUATION_PAYLOAD));
        code_point >>= CONTINUATION_BITS;
    }
    out[0] = (char)(LEAD_MARK[length] | code_point);
    return length;
}

void buffer_add_valid_utf8(Buffer *buffer, Text text) {
    for (;;) {
        size_t valid = valid_length(text);
        buffer_add(buffer, text_head(text, valid));
        if (valid == text.len) {
            return;
        }
        char *room = buffer_room(buffer, UTF8_MAX_BYTES);
        buffer->len += utf8_encode((unsigned char)text.ptr[valid], room);
        text = text_from(text, valid + 1);
    }
}
