/* Bytes that come a block at a time. Streams stack: a file, unpacked, digested, decoded. */
#ifndef PROFVTAB_STREAM_STREAM_H
#define PROFVTAB_STREAM_STREAM_H

#include "base/heap.h"
#include "base/text.h"
#include "source/stamp.h"

enum {
    STREAM_BLOCK_SIZE = 128 * KIB, /* stays in the processor's cache from one step to the next */
};

typedef struct Stream Stream;

/* The first member of each kind of stream. */
struct Stream {
    /* Writes from 1 to `room` bytes, or none at the end. */
    size_t (*produce)(Stream *stream, char *out, size_t room);
    /* If set, it is told how much has been unpacked from this origin, and may fail the task. */
    void (*limit_unpacked)(const Stream *origin, uint64_t unpacked);
    Heap *heap;
    uint64_t produced;
    uint64_t expected_size; /* 0 if it is not known */
    bool has_ended;
    const char *cut_packing; /* such as "gzip", if it has ended because that data is cut off */
    Text given_back;
};

/* From 1 to `room` bytes, or none at the end. */
size_t stream_read(Stream *stream, char *out, size_t room);

/* Makes a copy of `bytes`, which were the last to be read, come again. */
void stream_give_back(Stream *stream, Text bytes);

/* For a `produce` that has its bytes ready: moves what fits to `out`, and says how much. */
size_t stream_take_bytes(Text *bytes, char *out, size_t room);

/* Borrows `bytes`. */
Stream *stream_of_bytes(Heap *heap, Text bytes);

/* Reading it fails with a copy of `fault`. */
Stream *stream_of_fault(Heap *heap, const Fault *fault);

/* Sets `stamp` once the file is open. Only with `may_be_pipe` is anything but a regular file read.
 * Reading fails at the end of a regular file that has changed since. */
Stream *stream_of_file(Heap *heap, const char *root, const char *path, bool may_be_pipe,
                       FileStamp *stamp);

/* Has a second thread read `source`, which must be in a root heap of its own that outlives `heap`'s
 * newer blocks. Returns `source` itself if there is no thread to be had. */
Stream *stream_ahead(Heap *heap, Stream *source);

#endif
