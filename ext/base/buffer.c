#include "base/buffer.h"

#include <stdio.h>

enum {
    USUAL_PRINTED_SIZE = 128
};

void buffer_add_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, text_of(string));
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
    size_t room = USUAL_PRINTED_SIZE;
    for (;;) {
        char *end = buffer_room(buffer, room);
        va_list copy;
        va_copy(copy, arguments);
        int printed = vsnprintf(end, room + 1, format, copy);
        va_end(copy);
        if (printed < 0) {
            task_fail_memory(heap_task(buffer->heap));
        }
        if ((size_t)printed <= room) {
            buffer->len += (size_t)printed;
            return;
        }
        room = (size_t)printed;
    }
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_add_listed(Buffer *buffer, Text item) {
    if (buffer->len) {
        buffer_add_string(buffer, ", ");
    }
    buffer_add(buffer, item);
}

const char *buffer_string(Buffer *buffer) {
    *buffer_room(buffer, 0) = '\0';
    return buffer->data;
}

char *heap_string(Heap *heap, Text text) {
    char *copy = heap_alloc(heap, text.len + 1);
    if (text.len) {
        memcpy(copy, text.ptr, text.len);
    }
    copy[text.len] = '\0';
    return copy;
}
