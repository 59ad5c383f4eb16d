/* A libFuzzer target for archives: the list of members, a search of it, and each member's bytes. */
#include "invariants.h"
#include "stream/archive.h"

enum {
    MEMORY_LIMIT = 64 * MIB
};

typedef struct {
    Task task;
    Text bytes;
} Trial;

static void read_members(void *argument) {
    Trial *trial = argument;
    Heap *heap = task_scratch(&trial->task);
    const Archive *archive = archive_load(heap, stream_of_bytes(heap, trial->bytes), 1);
    if (!archive) {
        return;
    }
    FoundFiles files = {0};
    members_find(heap, &archive->list,
                 &(FoundFile){.path = "a", .real_path = "/a", .inside = "/**/?*"}, &files);
    for (size_t i = 0; i < files.count; i++) {
        REQUIRE(!files.items[i].error);
    }
    char *block = heap_alloc(heap, STREAM_BLOCK_SIZE);
    for (size_t i = 0; i < archive->contents.count; i++) {
        Stream *member = stream_of_member(heap, archive->contents.items[i]);
        while (stream_read(member, block, STREAM_BLOCK_SIZE)) {
        }
        REQUIRE(member->produced == member->expected_size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trial trial;
    trial.bytes = (Text){(const char *)data, size};
    task_init(&trial.task, MEMORY_LIMIT, NULL, NULL);
    REQUIRE(task_try(&trial.task, read_members, &trial) || trial.task.fault.kind != FAULT_NONE);
    return 0;
}
