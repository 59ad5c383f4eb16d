#include "stream/encoding.h"

#include <errno.h>
#include <iconv.h>

#include "source/system_error.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

enum {
    UNIT_SIZE = 2,
    UTF16_BLOCK_SIZE = 16 * KIB,
    /* Random bytes have one control character in ten. Damaged text may have a few. */
    BYTES_PER_CONTROL = 32,
    FEW_CONTROLS = 2,
};

static bool is_control(char c) {
    return (unsigned char)c < ' ' && (c < '\a' || c > '\r') && c != '\x1b';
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
    bool is_text = controls <= FEW_CONTROLS || controls * BYTES_PER_CONTROL <= sample.len;
    return is_text ? ENCODING_UTF8 : ENCODING_BINARY;
}

typedef struct {
    Stream stream;
    Stream *source;
    iconv_t converter;
    bool is_open;
    size_t unit_bytes;
    char units[UTF16_BLOCK_SIZE];
    Text decoded;                    /* what is left of `text` */
    char text[2 * UTF16_BLOCK_SIZE]; /* a unit takes at most three bytes */
} Utf16Stream;

/* False once the source has ended. Half a unit or half a pair is replaced. */
static bool decode_block(Utf16Stream *utf16) {
    size_t count = stream_read(utf16->source, utf16->units + utf16->unit_bytes,
                               sizeof utf16->units - utf16->unit_bytes);
    size_t left = utf16->unit_bytes + count;
    char *in = utf16->units;
    char *out = utf16->text;
    size_t room = sizeof utf16->text;
    while (left && iconv(utf16->converter, &in, &left, &out, &room) == (size_t)-1) {
        if (errno == EINVAL && count) {
            break; /* the next block has the rest of this character */
        }
        size_t skipped = left < UNIT_SIZE ? left : UNIT_SIZE;
        in += skipped;
        left -= skipped;
        Text replacement = text_of(UTF8_REPLACEMENT);
        memcpy(out, replacement.ptr, replacement.len);
        out += replacement.len;
        room -= replacement.len;
    }
    memmove(utf16->units, in, left);
    utf16->unit_bytes = left;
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

static void close_converter(void *block) {
    Utf16Stream *utf16 = block;
    if (utf16->is_open) {
        (void)iconv_close(utf16->converter);
    }
}

Stream *stream_from_utf16(Stream *source, Encoding encoding) {
    Utf16Stream *utf16 = heap_resource(source->heap, sizeof *utf16, close_converter);
    utf16->stream = (Stream){.produce = produce_utf8, .heap = source->heap};
    utf16->source = source;
    utf16->converter = iconv_open("UTF-8", encoding == ENCODING_UTF16_LE ? "UTF-16LE" : "UTF-16BE");
    utf16->is_open = (intptr_t)utf16->converter != -1;
    if (!utf16->is_open) {
        Task *task = heap_task(source->heap);
        fail_if_shortage(task, errno);
        task_fail(task, "this is UTF-16, which this system's iconv lacks; save it as UTF-8");
    }
    return &utf16->stream;
}
