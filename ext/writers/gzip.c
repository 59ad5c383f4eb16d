#include "writers/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK_SIZE = 64 * KIB,
    WITH_GZIP_HEADER = 16, /* added to zlib's window bits */
    MEMORY_LEVEL = 8,      /* zlib's default */
};

static void end_stream(void *stream) {
    (void)deflateEnd(stream);
}

void buffer_add_gzipped(Buffer *buffer, Text bytes) {
    Task *task = heap_task(buffer->heap);
    z_stream *stream = heap_resource(buffer->heap, sizeof *stream, end_stream);
    /* As in Go's runtime: the higher levels take several times as long, and save little. */
    if (deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        task_fail_memory(task);
    }
    for (int status = Z_OK; status != Z_STREAM_END;) {
        Text block = text_head(bytes, BLOCK_SIZE);
        stream->next_in = (const Bytef *)block.ptr;
        stream->avail_in = (uInt)block.len;
        stream->next_out = (Bytef *)buffer_room(buffer, BLOCK_SIZE);
        stream->avail_out = BLOCK_SIZE;
        status = deflate(stream, block.len == bytes.len ? Z_FINISH : Z_NO_FLUSH);
        bytes = text_from(bytes, block.len - stream->avail_in);
        buffer->len += BLOCK_SIZE - stream->avail_out;
        task_poll(task);
    }
}
