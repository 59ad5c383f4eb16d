#include "read/document.h"
#include "symbols/unwind.h"
#include "text/content.h"

Profile *reading_add_profile(Reading *reading, bool has_stacks) {
    Document *document = reading->document;
    Profile *profile = profile_new(document->profiles_heap, has_stacks);
    array_append(document->profiles_heap, &document->formats, reading->format);
    array_append(document->profiles_heap, &document->profiles, profile);
    return profile;
}

Stream *request_open(const ReadRequest *request, Heap *owner, FileStamp *stamp) {
    Heap *heap = heap_detached(owner);
    if (request->member) {
        *stamp = request->member_stamp;
        return stream_of_member(heap, request->member);
    }
    if (!request->path) {
        return stream_of_bytes(heap, request->bytes);
    }
    return stream_of_file(heap, request->root, request->path, request->is_stream, stamp);
}

Input *reading_open_again(Reading *reading, Heap *heap) {
    const ReadRequest *request = reading->request;
    const FileStamp *first = &reading->document->stamp;
    bool is_file = request->path && !request->member;
    if (request->is_stream) {
        return NULL;
    }
    FileStamp stamp = {0};
    Stream *origin = request_open(request, heap, &stamp);
    if (is_file && !stamp_equal(&stamp, first)) {
        task_fail(reading->task, "the file changed while it was read; run the query again");
    }
    return input_open(heap, origin);
}

size_t reading_unwind(Reading *reading, Profile *profile, const StackDump *dump,
                      uint64_t *addresses, size_t most) {
    if (!reading->unwinder) {
        reading->unwinder = unwinder_new(reading->scratch, reading->search, profile);
    }
    return unwind_stack(reading->unwinder, dump, addresses, most);
}
