/* The digest of some content: XXH3's 128 bits in hex, as `xxhsum -H2` prints them. */
#ifndef PROFVTAB_STREAM_DIGEST_H
#define PROFVTAB_STREAM_DIGEST_H

#include "stream/stream.h"

enum {
    DIGEST_LENGTH = 32
};

typedef struct {
    char hex[DIGEST_LENGTH + 1];
} Digest;

Digest digest_of(Text bytes);

/* Passes on the bytes of `source` and digests them, after `head`, which was read from it before. */
Stream *stream_digested(Stream *source, Text head);

/* The digest of all that has passed through a stream from stream_digested. */
Digest digest_of_stream(const Stream *digested);

#endif
