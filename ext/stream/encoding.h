/* Telling text from other bytes, and turning UTF-16 into UTF-8. */
#ifndef PROFVTAB_STREAM_ENCODING_H
#define PROFVTAB_STREAM_ENCODING_H

#include "stream/stream.h"

#define UTF8_NO_BREAK_SPACE "\xc2\xa0"
#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    ENCODING_SAMPLE_SIZE = 512
};

typedef enum {
    ENCODING_BINARY,
    ENCODING_UTF8, /* or Latin-1 */
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
} Encoding;

/* Goes by the first ENCODING_SAMPLE_SIZE bytes. Only a byte-order mark means UTF-16. */
Encoding encoding_of(Text head);

/* A byte-order mark comes out as UTF8_BYTE_ORDER_MARK. */
Stream *stream_from_utf16(Stream *source, Encoding encoding);

#endif
