#include "stream/member_store.h"

#include <stdatomic.h>
#include <zstd.h>

#include "base/arena.h"
#include "base/array.h"
#include "stream/unpack.h"

enum {
    KEPT_AS_IT_COMES = 16 * MIB,
    FAST_LEVEL = 1,
};

typedef struct {
    Text bytes; /* packed, if they are fewer than `size` */
    size_t size;
} StoredBlock;

typedef struct {
    ZSTD_CCtx *zstd;
    char block[STREAM_BLOCK_SIZE];
} Repacker;

struct MemberStore {
    Heap *heap;
    Repacker *repacker; /* in the scratch heap */
    Arena arena;
    ARRAY(StoredBlock) blocks;
    uint64_t archive_size;
    uint64_t size;
    _Atomic uint64_t unpacked_size; /* of the members that are packed themselves, so far */
};

struct StoredMember {
    MemberStore *store;
    size_t first_block;
    uint64_t size;
    bool is_packed;
    _Atomic uint64_t unpacked_size;
};

static void free_repacker(void *block) {
    (void)ZSTD_freeCCtx(((Repacker *)block)->zstd);
}

MemberStore *member_store_new(Heap *heap, Heap *scratch, uint64_t archive_size) {
    MemberStore *store = HEAP_NEW(heap, MemberStore);
    store->heap = heap;
    store->archive_size = archive_size;
    store->repacker = heap_resource(scratch, sizeof(Repacker), free_repacker);
    store->repacker->zstd = ZSTD_createCCtx();
    if (!store->repacker->zstd) {
        task_fail_memory(heap_task(heap));
    }
    return store;
}

StoredMember *member_begin(MemberStore *store) {
    StoredMember *member = HEAP_NEW(store->heap, StoredMember);
    member->store = store;
    member->first_block = store->blocks.count;
    return member;
}

/* `bytes` themselves, unless packing makes them fewer. */
static Text repacked(Repacker *repacker, Text bytes) {
    size_t size = ZSTD_compressCCtx(repacker->zstd, repacker->block, bytes.len - 1, bytes.ptr,
                                    bytes.len, FAST_LEVEL);
    return ZSTD_isError(size) ? bytes : (Text){repacker->block, size};
}

void member_append(StoredMember *member, Text bytes) {
    MemberStore *store = member->store;
    if (member->size == 0) {
        member->is_packed = packing_of(bytes) != PACKING_NONE;
    }
    member->size += bytes.len;
    store->size += bytes.len;
    refuse_bomb(heap_task(store->heap), store->size, store->archive_size);
    bool repacks = store->size > KEPT_AS_IT_COMES && !member->is_packed;
    Text kept = repacks ? repacked(store->repacker, bytes) : bytes;
    StoredBlock block = {arena_copy(store->heap, &store->arena, kept), bytes.len};
    array_append(store->heap, &store->blocks, block);
}

typedef struct {
    Stream stream;
    StoredMember *member;
    size_t next_block;
    Text rest;
    char *unpacked;
} MemberStream;

static Text take_block(MemberStream *reading) {
    const StoredBlock *block = &reading->member->store->blocks.items[reading->next_block++];
    if (block->bytes.len == block->size) {
        return block->bytes;
    }
    Heap *heap = reading->stream.heap;
    if (!reading->unpacked) {
        reading->unpacked = heap_alloc(heap, STREAM_BLOCK_SIZE);
    }
    if (ZSTD_isError(
            ZSTD_decompress(reading->unpacked, block->size, block->bytes.ptr, block->bytes.len))) {
        task_fail_memory(heap_task(heap));
    }
    return (Text){reading->unpacked, block->size};
}

static size_t produce_from_member(Stream *stream, char *out, size_t room) {
    MemberStream *reading = (MemberStream *)stream;
    if (reading->rest.len == 0 && stream->produced < reading->member->size) {
        reading->rest = take_block(reading);
    }
    size_t count = stream_take_bytes(&reading->rest, out, room);
    heap_task(stream->heap)->bytes_read += count;
    return count;
}

/* A member that is read again counts once. */
static void limit_whole_archive(const Stream *origin, uint64_t unpacked) {
    StoredMember *member = ((const MemberStream *)origin)->member;
    MemberStore *store = member->store;
    uint64_t counted = atomic_load(&member->unpacked_size);
    if (unpacked > counted &&
        atomic_compare_exchange_strong(&member->unpacked_size, &counted, unpacked)) {
        atomic_fetch_add(&store->unpacked_size, unpacked - counted);
    }
    refuse_bomb(heap_task(origin->heap), atomic_load(&store->unpacked_size), store->archive_size);
}

Stream *stream_of_member(Heap *heap, StoredMember *member) {
    MemberStream *reading = HEAP_NEW(heap, MemberStream);
    reading->stream = (Stream){.produce = produce_from_member,
                               .limit_unpacked = limit_whole_archive,
                               .heap = heap,
                               .expected_size = member->size};
    reading->member = member;
    reading->next_block = member->first_block;
    return &reading->stream;
}
