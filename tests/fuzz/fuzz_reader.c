/* A libFuzzer target for the reader that FUZZED_FORMAT names, or for detection. */
#include "invariants.h"
#include "read/document.h"
#include "read/registry.h"

#ifndef FUZZED_FORMAT
#define FUZZED_FORMAT "detect"
#endif

enum {
    MEMORY_LIMIT = 256 * MIB
};

typedef struct {
    Task task;
    Text bytes;
    Document *document;
} Trial;

static void read_and_check(void *argument) {
    Trial *trial = argument;
    ReadRequest request = {
        .bytes = trial->bytes, .format = format_named(text_of(FUZZED_FORMAT)), .threads = 1};
    REQUIRE(request.format || text_is(text_of(FUZZED_FORMAT), "detect"));
    Document *document = trial->document = document_read(&trial->task, &request);
    if (document->fault) {
        REQUIRE(document->profiles.count == 0 && document->fault_message[0]);
        return;
    }
    REQUIRE(document->profiles.count > 0 && document->formats.count == document->profiles.count);
    for (size_t i = 0; i < document->profiles.count; i++) {
        check_profile(document->profiles.items[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trial trial;
    trial.bytes = (Text){(const char *)data, size};
    trial.document = NULL;
    task_init(&trial.task, MEMORY_LIMIT, NULL, NULL);
    /* Working out costs may pass a limit or overflow, which is an error like any other. */
    REQUIRE(task_try(&trial.task, read_and_check, &trial) || trial.task.fault.kind == FAULT_ERROR);
    heap_release(trial.document ? trial.document->heap : NULL);
    return 0;
}
