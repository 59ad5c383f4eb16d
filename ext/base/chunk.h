/* Sixteen bytes of text at a time, with vector instructions where every processor of its kind has
 * them. A test gives a bit for each byte that passes it; the first byte's is the lowest. */
#ifndef PROFVTAB_BASE_CHUNK_H
#define PROFVTAB_BASE_CHUNK_H

#include "base/word.h"

#define CHUNK_SIZE (2 * WORD_SIZE)

typedef uint32_t ChunkBits;

static inline ChunkBits bits_of_flags(Word flags) {
    const Word gathering = 0x0002040810204081; /* moves each flag into the highest byte */
    return (ChunkBits)(flags * gathering >> (WORD_SIZE - 1) * CHAR_BIT);
}

static inline ChunkBits portable_chunk_equal(const char *bytes, char c) {
    return bits_of_flags(flag_equal(word_at(bytes), c)) |
           bits_of_flags(flag_equal(word_at(bytes + WORD_SIZE), c)) << WORD_SIZE;
}

static inline ChunkBits portable_chunk_below(const char *bytes, char end) {
    return bits_of_flags(flag_below(word_at(bytes), end)) |
           bits_of_flags(flag_below(word_at(bytes + WORD_SIZE), end)) << WORD_SIZE;
}

static inline ChunkBits portable_chunk_high(const char *bytes) {
    return bits_of_flags(word_at(bytes) & WORD_FLAGS) |
           bits_of_flags(word_at(bytes + WORD_SIZE) & WORD_FLAGS) << WORD_SIZE;
}

#ifdef __SSE2__
#include <emmintrin.h>

static inline ChunkBits chunk_equal(const char *bytes, char c) {
    __m128i chunk = _mm_loadu_si128((const void *)bytes);
    return (ChunkBits)_mm_movemask_epi8(_mm_cmpeq_epi8(chunk, _mm_set1_epi8(c)));
}

/* `end` is an ASCII character other than NUL. */
static inline ChunkBits chunk_below(const char *bytes, char end) {
    __m128i chunk = _mm_loadu_si128((const void *)bytes);
    __m128i capped = _mm_min_epu8(chunk, _mm_set1_epi8((char)(end - 1)));
    return (ChunkBits)_mm_movemask_epi8(_mm_cmpeq_epi8(chunk, capped));
}

/* The bytes that are not ASCII. */
static inline ChunkBits chunk_high(const char *bytes) {
    return (ChunkBits)_mm_movemask_epi8(_mm_loadu_si128((const void *)bytes));
}
#else
#define chunk_high portable_chunk_high
#define chunk_equal portable_chunk_equal
#define chunk_below portable_chunk_below
#endif

/* The place of the first byte that passed, or CHUNK_SIZE. */
static inline size_t first_bit(ChunkBits bits) {
    return (size_t)__builtin_ctz(bits | 1U << CHUNK_SIZE);
}

/* Takes the run of `c` that `text` starts with, and returns its length. */
static inline size_t text_take_run(Text *text, char c) {
    size_t length = 0;
    for (; text->len - length >= CHUNK_SIZE; length += CHUNK_SIZE) {
        size_t count = first_bit(~chunk_equal(text->ptr + length, c));
        if (count < CHUNK_SIZE) {
            *text = text_from(*text, length + count);
            return length + count;
        }
    }
    while (length < text->len && text->ptr[length] == c) {
        length++;
    }
    *text = text_from(*text, length);
    return length;
}

static inline size_t text_count_char(Text text, char c) {
    const size_t stride = 8 * CHUNK_SIZE;
    size_t count = 0;
    for (; text.len >= stride; text = text_from(text, stride)) {
        uint8_t found = 0; /* in a byte, so that compilers make vectors of this loop */
        for (size_t i = 0; i < stride; i++) {
            found += text.ptr[i] == c;
        }
        count += found;
    }
    for (const char *at; (at = text_find_char(text, c)); count++) {
        text = text_between(at + 1, text_end(text));
    }
    return count;
}

#endif
