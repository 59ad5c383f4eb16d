/* gzip and zstd, unpacked as they are read. */
#ifndef PROFVTAB_STREAM_UNPACK_H
#define PROFVTAB_STREAM_UNPACK_H

#include "stream/stream.h"

enum {
    PACKING_MAGIC_SIZE = 4
};

typedef enum {
    PACKING_NONE,
    PACKING_GZIP,
    PACKING_ZSTD,
} Packing;

Packing packing_of(Text head);

/* `origin` is the stream at the bottom: the file, whose size says how much may come out of it. */
Stream *stream_unpacked(Stream *packed, Packing packing, const Stream *origin);

#endif
