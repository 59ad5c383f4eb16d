#include "stream/encoding.h"

#include <limits.h>

#include "base/utf8.h"

enum {
    UNIT_SIZE = 2,
    PAIR_SIZE = 2 * UNIT_SIZE,
    UTF16_BLOCK_SIZE = 16 * KIB,
    ASCII_END = 0x80,
    /* Without a mark, UTF-16 shows by its ASCII characters, whose zeros all fall on one side. */
    UNITS_PER_ASCII = 4,
    ZEROS_PER_STRAY = 8,
    /* Random bytes have one control character in ten. Damaged text may have a few. */
    BYTES_PER_CONTROL = 32,
    FEW_CONTROLS = 2,
};

static bool is_control(char c) {
    return (unsigned char)c < ' ' && (c < '\a' || c > '\r') && c != '\x1b';
}

static Encoding unmarked_utf16(Text sample) {
    size_t units = sample.len / UNIT_SIZE;
    size_t zeros_first = 0;
    size_t zeros_second = 0;
    for (size_t i = 0; i < units; i++) {
        zeros_first += sample.ptr[i * UNIT_SIZE] == '\0';
        zeros_second += sample.ptr[i * UNIT_SIZE + 1] == '\0';
    }
    if ((zeros_first + zeros_second) * UNITS_PER_ASCII <= units) {
        return ENCODING_BINARY;
    }
    if (zeros_second > zeros_first * ZEROS_PER_STRAY) {
        return ENCODING_UTF16_LE;
    }
    return zeros_first > zeros_second * ZEROS_PER_STRAY ? ENCODING_UTF16_BE : ENCODING_BINARY;
}

Encoding encoding_of(Text head) {
    if (text_starts_with(head, "\xff\xfe")) {
        return ENCODING_UTF16_LE;
    }
    if (text_starts_with(head, "\xfe\xff")) {
        return ENCODING_UTF16_BE;
    }
    Text sample = text_head(head, ENCODING_SAMPLE_SIZE);
    size_t controls = 0;
    for (size_t i = 0; i < sample.len; i++) {
        controls += is_control(sample.ptr[i]);
    }
    if (controls <= FEW_CONTROLS || controls * BYTES_PER_CONTROL <= sample.len) {
        return ENCODING_UTF8;
    }
    return unmarked_utf16(sample);
}

typedef struct {
    Stream stream;
    Stream *source;
    size_t high_byte; /* its place in a unit */
    size_t unit_bytes;
    unsigned char units[UTF16_BLOCK_SIZE];
    Text decoded;                    /* what is left of `text` */
    char text[2 * UTF16_BLOCK_SIZE]; /* a unit takes at most three bytes */
} Utf16Stream;

static uint32_t unit_at(const Utf16Stream *utf16, size_t at) {
    const unsigned char *unit = utf16->units + at;
    return (uint32_t)unit[utf16->high_byte] << CHAR_BIT | unit[1 - utf16->high_byte];
}

/* Moves `at` past a character. Half a unit or half a pair gives no valid code point. */
static uint32_t take_code_point(const Utf16Stream *utf16, size_t *at) {
    if (utf16->unit_bytes - *at < UNIT_SIZE) {
        *at = utf16->unit_bytes;
        return REPLACEMENT_CHARACTER;
    }
    uint32_t first = unit_at(utf16, *at);
    *at += UNIT_SIZE;
    if (first < ASCII_END || !is_high_surrogate(first) || utf16->unit_bytes - *at < UNIT_SIZE) {
        return first;
    }
    uint32_t second = unit_at(utf16, *at);
    if (!is_low_surrogate(second)) {
        return first;
    }
    *at += UNIT_SIZE;
    return join_surrogates(first, second);
}

/* False once the source has ended. */
static bool decode_block(Utf16Stream *utf16) {
    size_t count = stream_read(utf16->source, (char *)utf16->units + utf16->unit_bytes,
                               sizeof utf16->units - utf16->unit_bytes);
    utf16->unit_bytes += count;
    size_t needed = count ? PAIR_SIZE : 1;
    size_t at = 0;
    char *out = utf16->text;
    while (utf16->unit_bytes - at >= needed) {
        uint32_t code_point = take_code_point(utf16, &at);
        if (code_point < ASCII_END) {
            *out++ = (char)code_point;
        } else {
            out += utf8_encode(code_point, out);
        }
    }
    utf16->unit_bytes -= at;
    memmove(utf16->units, utf16->units + at, utf16->unit_bytes);
    utf16->decoded = text_between(utf16->text, out);
    return count > 0;
}

static size_t produce_utf8(Stream *stream, char *out, size_t room) {
    Utf16Stream *utf16 = (Utf16Stream *)stream;
    bool has_more = true;
    while (!utf16->decoded.len && has_more) {
        has_more = decode_block(utf16);
    }
    return stream_take_bytes(&utf16->decoded, out, room);
}

Stream *stream_from_utf16(Stream *source, Encoding encoding) {
    Utf16Stream *utf16 = HEAP_NEW(source->heap, Utf16Stream);
    utf16->stream = (Stream){.produce = produce_utf8, .heap = source->heap};
    utf16->source = source;
    utf16->high_byte = encoding == ENCODING_UTF16_LE ? 1 : 0;
    return &utf16->stream;
}
