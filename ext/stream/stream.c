#include "stream/stream.h"

#include "base/buffer.h"

size_t stream_take_bytes(Text *bytes, char *out, size_t room) {
    Text taken = text_take_head(bytes, room);
    if (taken.len) {
        memcpy(out, taken.ptr, taken.len);
    }
    return taken.len;
}

size_t stream_read(Stream *stream, char *out, size_t room) {
    if (stream->given_back.len) {
        return stream_take_bytes(&stream->given_back, out, room);
    }
    if (stream->has_ended) {
        return 0;
    }
    task_poll(heap_task(stream->heap));
    size_t count = stream->produce(stream, out, room);
    stream->produced += count;
    if (count == 0) {
        stream->has_ended = true;
    }
    return count;
}

void stream_give_back(Stream *stream, Text bytes) {
    Buffer copy = {.heap = stream->heap};
    buffer_add(&copy, bytes);
    buffer_add(&copy, stream->given_back);
    stream->given_back = buffer_text(&copy);
}

typedef struct {
    Stream stream;
    Text rest;
} MemoryStream;

static size_t produce_from_memory(Stream *stream, char *out, size_t room) {
    size_t count = stream_take_bytes(&((MemoryStream *)stream)->rest, out, room);
    heap_task(stream->heap)->bytes_read += count;
    return count;
}

Stream *stream_of_bytes(Heap *heap, Text bytes) {
    MemoryStream *memory = HEAP_NEW(heap, MemoryStream);
    memory->stream =
        (Stream){.produce = produce_from_memory, .heap = heap, .expected_size = bytes.len};
    memory->rest = bytes;
    return &memory->stream;
}

typedef struct {
    Stream stream;
    Fault fault;
} FailedStream;

// NOLINTNEXTLINE(readability-non-const-parameter): it is a `produce`
static size_t produce_fault(Stream *stream, char *out, size_t room) {
    (void)out;
    (void)room;
    Task *task = heap_task(stream->heap);
    task->fault = ((FailedStream *)stream)->fault;
    task_fail_again(task);
}

Stream *stream_of_fault(Heap *heap, const Fault *fault) {
    FailedStream *failed = HEAP_NEW(heap, FailedStream);
    failed->stream = (Stream){.produce = produce_fault, .heap = heap};
    failed->fault = *fault;
    return &failed->stream;
}
