/* A stream that a second thread fills, so that reading and unpacking overlap with parsing. */
#include "base/crew.h"
#include "stream/stream.h"

enum {
    BLOCK_COUNT = 8
};

typedef struct {
    size_t size;
    char bytes[STREAM_BLOCK_SIZE];
} ReadyBlock;

/* Blocks are numbered from 0 and kept in a ring: used <= filled. An empty one is the last. */
typedef struct {
    Stream stream;
    Stream *source;
    Crew *crew;
    ReadyBlock *blocks;
    size_t filled;
    size_t used;
    Text rest;          /* of block `used`; NO_TEXT before the first */
    const Fault *fault; /* the worker's, which comes after the filled blocks */
} StreamAhead;

static void fill_block(void *argument) {
    StreamAhead *ahead = argument;
    ReadyBlock *block = &ahead->blocks[ahead->filled % BLOCK_COUNT];
    block->size = stream_read(ahead->source, block->bytes, sizeof block->bytes);
}

static void work(Crew *crew, Task *task, void *argument) {
    StreamAhead *ahead = argument;
    heap_set_task(ahead->source->heap, task);
    crew_lock(crew);
    for (bool is_done = false; !is_done && !crew_is_stopping(crew);) {
        if (ahead->filled == ahead->used + BLOCK_COUNT) {
            crew_worker_wait(crew);
            continue;
        }
        crew_unlock(crew);
        bool succeeded = task_try(task, fill_block, ahead);
        crew_lock(crew);
        ahead->fault = succeeded ? NULL : &task->fault;
        is_done = !succeeded || ahead->blocks[ahead->filled++ % BLOCK_COUNT].size == 0;
        crew_wake_leader(crew);
    }
    crew_unlock(crew);
}

static void take_next_block(StreamAhead *ahead) {
    Task *task = heap_task(ahead->stream.heap);
    crew_lock(ahead->crew);
    ahead->used += ahead->rest.ptr != NULL;
    /* Waking the worker for every block would cost more than a block does. */
    if (ahead->filled - ahead->used <= BLOCK_COUNT / 2) {
        crew_wake_workers(ahead->crew);
    }
    while (ahead->used == ahead->filled && !ahead->fault) {
        crew_leader_wait(ahead->crew);
    }
    bool has_block = ahead->used < ahead->filled;
    crew_unlock(ahead->crew);
    if (!has_block) {
        task->fault = *ahead->fault;
        task_fail_again(task);
    }
    const ReadyBlock *block = &ahead->blocks[ahead->used % BLOCK_COUNT];
    ahead->rest = (Text){block->bytes, block->size};
}

static size_t produce_ahead(Stream *stream, char *out, size_t room) {
    StreamAhead *ahead = (StreamAhead *)stream;
    if (ahead->rest.len == 0) {
        take_next_block(ahead);
    }
    size_t count = stream_take_bytes(&ahead->rest, out, room);
    heap_task(stream->heap)->bytes_read += count;
    return count;
}

static void stop(void *ahead) {
    crew_stop(((StreamAhead *)ahead)->crew);
}

Stream *stream_ahead(Heap *heap, Stream *source) {
    ReadyBlock *blocks = heap_resize(heap, NULL, BLOCK_COUNT, sizeof(ReadyBlock));
    StreamAhead *ahead = heap_resource(heap, sizeof *ahead, stop);
    ahead->stream = (Stream){.produce = produce_ahead, .heap = heap};
    ahead->source = source;
    ahead->blocks = blocks;
    crew_start(&ahead->crew, heap_task(heap), 1, work, ahead);
    return crew_size(ahead->crew) ? &ahead->stream : source;
}
