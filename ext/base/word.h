/* Eight bytes of text at a time. The first byte is the word's lowest on any machine. A test flags
 * each byte that passes it by setting the byte's high bit. */
#ifndef PROFVTAB_BASE_WORD_H
#define PROFVTAB_BASE_WORD_H

#include <limits.h>
#include <stdint.h>

#include "base/text.h"

typedef uint64_t Word;

#define WORD_SIZE sizeof(Word)
#define WORD_FLAGS word_of('\x80')

static inline Word word_of(char c) {
    return UINT64_MAX / UCHAR_MAX * (unsigned char)c;
}

static inline Word word_at(const char *bytes) {
    Word word;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* The number in up to eight bytes, the lowest first. */
static inline uint64_t little_endian(Text bytes) {
    uint64_t number = 0;
    for (size_t i = bytes.len; i-- > 0;) {
        number = number << CHAR_BIT | (unsigned char)bytes.ptr[i];
    }
    return number;
}

/* `end` is an ASCII character. */
static inline Word flag_below(Word word, char end) {
    return ~(((word | WORD_FLAGS) - word_of(end)) | word) & WORD_FLAGS;
}

static inline Word flag_equal(Word word, char c) {
    return flag_below(word ^ word_of(c), 1);
}

/* The place of the first byte that is not zero, of which there must be one. */
static inline size_t first_flagged(Word flags) {
    return (size_t)__builtin_ctzll(flags) / CHAR_BIT;
}

/* The number whose eight digits, each from 0 to 9, are the bytes. Each step joins neighbours:
 * digits into pairs, those into fours, and those into the number. */
static inline uint32_t value_of_digits(Word digits) {
    const Word pair_mask = 0x00FF00FF00FF00FF;
    const Word four_mask = 0x0000FFFF0000FFFF;
    const Word digit_base = 10;
    const Word pair_base = 100;
    const Word four_base = 10000;
    Word pairs = (digits * digit_base + (digits >> CHAR_BIT)) & pair_mask;
    Word fours = (pairs * pair_base + (pairs >> 2 * CHAR_BIT)) & four_mask;
    return (uint32_t)(fours * four_base + (fours >> 4 * CHAR_BIT));
}

/* For value_of_digits: the first `count` characters, from one to eight, after zeros. */
static inline Word first_digits(Word text, size_t count) {
    return (text ^ word_of('0')) << (WORD_SIZE - count) * CHAR_BIT;
}

/* True if `flag` flags any byte of `text`. It must pass over letters. */
static inline bool text_has_flagged(Text text, Word (*flag)(Word)) {
    if (text.len < WORD_SIZE) {
        Word word = word_of('a');
        for (size_t i = 0; i < text.len; i++) {
            word = word << CHAR_BIT | (unsigned char)text.ptr[i];
        }
        return flag(word) != 0;
    }
    Word flags = flag(word_at(text_end(text) - WORD_SIZE));
    for (size_t at = 0; at + WORD_SIZE < text.len && !flags; at += WORD_SIZE) {
        flags = flag(word_at(text.ptr + at));
    }
    return flags != 0;
}

#endif
