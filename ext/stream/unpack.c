#include "stream/unpack.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    PACKED_BLOCK_SIZE = 32 * KIB,
    GZIP_ONLY = 16, /* added to zlib's window bits */
    /* A bomb passes both a share of the memory limit and a ratio that real profiles stay under. */
    BOMB_MEMORY_SHARE = 8,
    BOMB_RATIO = 300,
    XZ_MEMORY_LIMIT = 128 * MIB,
};

typedef struct {
    Stream stream;
    Stream *packed;
    const Stream *origin;
    Packing packing;
    char *block;
    Text unused;      /* of `block` */
    bool is_in_frame; /* a gzip member, zstd frame or xz stream has begun and not ended */
    z_stream gzip;
    lzma_stream xz;
    ZSTD_DStream *zstd;
} Unpacker;

static bool is_skippable_zstd_frame(Text head) {
    return head.len >= PACKING_MAGIC_SIZE && head.ptr[0] >= '\x50' && head.ptr[0] <= '\x5f' &&
           text_starts_with(text_from(head, 1), "\x2a\x4d\x18");
}

Packing packing_of(Text head) {
    if (text_starts_with(head, "\x1f\x8b")) {
        return PACKING_GZIP;
    }
    if (text_starts_with(head, "\x28\xb5\x2f\xfd") || is_skippable_zstd_frame(head)) {
        return PACKING_ZSTD;
    }
    return text_starts_with(head, "\3757zX") ? PACKING_XZ : PACKING_NONE;
}

static Task *task_of(const Unpacker *unpacker) {
    return heap_task(unpacker->stream.heap);
}

static const char *packing_name(const Unpacker *unpacker) {
    static const char *const NAMES[] = {
        [PACKING_GZIP] = "gzip", [PACKING_ZSTD] = "zstd", [PACKING_XZ] = "xz"};
    return NAMES[unpacker->packing];
}

static _Noreturn void fail_corrupt(const Unpacker *unpacker, const char *cause) {
    task_fail(task_of(unpacker), "the %s data is corrupt (%s); get the file again",
              packing_name(unpacker), cause ? cause : "no cause given");
}

/* False if nothing is left. Tapes and archives pad a member with zeros. */
static bool pass_padding(Unpacker *unpacker) {
    while (unpacker->unused.len && unpacker->unused.ptr[0] == '\0') {
        unpacker->unused = text_from(unpacker->unused, 1);
    }
    return unpacker->unused.len > 0;
}

static size_t step_gzip(Unpacker *unpacker, char *out, size_t room) {
    if (!unpacker->is_in_frame) {
        if (!pass_padding(unpacker)) {
            return 0;
        }
        (void)inflateReset(&unpacker->gzip);
    }
    z_stream *gzip = &unpacker->gzip;
    gzip->next_in = (const Bytef *)unpacker->unused.ptr;
    gzip->avail_in = (uInt)unpacker->unused.len;
    gzip->next_out = (Bytef *)out;
    gzip->avail_out = (uInt)room;
    int status = inflate(gzip, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) {
        task_fail_memory(task_of(unpacker));
    }
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
        fail_corrupt(unpacker, gzip->msg);
    }
    unpacker->is_in_frame = status != Z_STREAM_END;
    unpacker->unused = text_from(unpacker->unused, unpacker->unused.len - gzip->avail_in);
    return room - gzip->avail_out;
}

static _Noreturn void fail_zstd(const Unpacker *unpacker, size_t status) {
    ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
    if (code == ZSTD_error_memory_allocation) {
        task_fail_memory(task_of(unpacker));
    }
    if (code == ZSTD_error_frameParameter_windowTooLarge) {
        task_fail(task_of(unpacker), "the zstd data needs a window over the limit of 128 MiB; "
                                     "unpack it first with `zstd -d --long=31`");
    }
    fail_corrupt(unpacker, ZSTD_getErrorName(status));
}

static size_t step_zstd(Unpacker *unpacker, char *out, size_t room) {
    ZSTD_inBuffer from = {unpacker->unused.ptr, unpacker->unused.len, 0};
    ZSTD_outBuffer to = {out, room, 0};
    size_t status = ZSTD_decompressStream(unpacker->zstd, &to, &from);
    if (ZSTD_isError(status)) {
        fail_zstd(unpacker, status);
    }
    unpacker->is_in_frame = status != 0;
    unpacker->unused = text_from(unpacker->unused, from.pos);
    return to.pos;
}

static size_t step_xz(Unpacker *unpacker, char *out, size_t room) {
    lzma_stream *xz = &unpacker->xz;
    if (!unpacker->is_in_frame) {
        if (!pass_padding(unpacker)) {
            return 0;
        }
        if (lzma_stream_decoder(xz, XZ_MEMORY_LIMIT, 0) != LZMA_OK) {
            task_fail_memory(task_of(unpacker));
        }
    }
    xz->next_in = (const uint8_t *)unpacker->unused.ptr;
    xz->avail_in = unpacker->unused.len;
    xz->next_out = (uint8_t *)out;
    xz->avail_out = room;
    lzma_ret status = lzma_code(xz, LZMA_RUN);
    if (status == LZMA_MEM_ERROR) {
        task_fail_memory(task_of(unpacker));
    }
    if (status == LZMA_MEMLIMIT_ERROR) {
        task_fail(task_of(unpacker),
                  "the xz data needs a window over the limit of 128 MiB; unpack it first");
    }
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
        fail_corrupt(unpacker, NULL);
    }
    unpacker->is_in_frame = status != LZMA_STREAM_END;
    unpacker->unused = text_from(unpacker->unused, unpacker->unused.len - xz->avail_in);
    return room - xz->avail_out;
}

static size_t step(Unpacker *unpacker, char *out, size_t room) {
    switch (unpacker->packing) {
    case PACKING_GZIP:
        return step_gzip(unpacker, out, room);
    case PACKING_XZ:
        return step_xz(unpacker, out, room);
    default:
        return step_zstd(unpacker, out, room);
    }
}

void refuse_bomb(Task *task, uint64_t unpacked, uint64_t packed) {
    if (unpacked > task->memory_limit / BOMB_MEMORY_SHARE && unpacked / BOMB_RATIO > packed) {
        task_fail(task,
                  "this unpacks to over %d times its size and over 1/%d of max_memory_mb (%zu); "
                  "unpack it first, or raise the limit with prof_config('max_memory_mb', N)",
                  BOMB_RATIO, BOMB_MEMORY_SHARE, task->memory_limit / MIB);
    }
}

static bool has_packed_bytes(Unpacker *unpacker) {
    if (!unpacker->unused.len) {
        size_t count = stream_read(unpacker->packed, unpacker->block, PACKED_BLOCK_SIZE);
        unpacker->unused = (Text){unpacker->block, count};
    }
    return unpacker->unused.len > 0;
}

static size_t produce_unpacked(Stream *stream, char *out, size_t room) {
    Unpacker *unpacker = (Unpacker *)stream;
    const Stream *origin = unpacker->origin;
    refuse_bomb(task_of(unpacker), stream->produced, origin->produced);
    if (origin->limit_unpacked) {
        origin->limit_unpacked(origin, stream->produced);
    }
    for (;;) {
        bool has_more = has_packed_bytes(unpacker);
        if (!has_more && !unpacker->is_in_frame) {
            stream->cut_packing = unpacker->packed->cut_packing;
            return 0;
        }
        size_t count = step(unpacker, out, room);
        if (count) {
            return count;
        }
        if (!has_more && unpacker->is_in_frame) {
            stream->cut_packing = packing_name(unpacker);
            return 0;
        }
    }
}

static void free_unpacker(void *block) {
    Unpacker *unpacker = block;
    (void)inflateEnd(&unpacker->gzip); /* does nothing to a zeroed one */
    lzma_end(&unpacker->xz);
    (void)ZSTD_freeDStream(unpacker->zstd);
}

static bool start_library(Unpacker *unpacker) {
    if (unpacker->packing == PACKING_GZIP) {
        return inflateInit2(&unpacker->gzip, MAX_WBITS + GZIP_ONLY) == Z_OK;
    }
    if (unpacker->packing == PACKING_XZ) {
        return true; /* each of its streams starts it anew */
    }
    unpacker->zstd = ZSTD_createDStream();
    return unpacker->zstd != NULL;
}

Stream *stream_unpacked(Stream *packed, Packing packing, const Stream *origin) {
    Heap *heap = packed->heap;
    Unpacker *unpacker = heap_resource(heap, sizeof *unpacker, free_unpacker);
    unpacker->stream = (Stream){.produce = produce_unpacked, .heap = heap};
    unpacker->packed = packed;
    unpacker->origin = origin;
    unpacker->packing = packing;
    unpacker->block = heap_alloc(heap, PACKED_BLOCK_SIZE);
    if (!start_library(unpacker)) {
        task_fail_memory(heap_task(heap));
    }
    return &unpacker->stream;
}
