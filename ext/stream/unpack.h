/* gzip, zstd and xz, unpacked as they are read. */
#ifndef PROFVTAB_STREAM_UNPACK_H
#define PROFVTAB_STREAM_UNPACK_H

#include "stream/stream.h"

enum {
    PACKING_MAGIC_SIZE = 4,
    MAX_PACKINGS = 2, /* a format that is packed by nature may have been packed again */
};

typedef enum {
    PACKING_NONE,
    PACKING_GZIP,
    PACKING_ZSTD,
    PACKING_XZ,
} Packing;

Packing packing_of(Text head);

/* Fails if so many bytes are more than `packed` bytes may unpack to. */
void refuse_bomb(Task *task, uint64_t unpacked, uint64_t packed);

/* `origin` is the stream at the bottom: the file, whose size says how much may come out of it. */
Stream *stream_unpacked(Stream *packed, Packing packing, const Stream *origin);

#endif
