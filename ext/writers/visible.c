#include "writers/visible.h"

#include "base/utf8.h"

enum {
    FIRST_CONTROL_PICTURE = 0x2400
};

void buffer_add_visible(Buffer *buffer, Text text) {
    const char *plain = text.ptr;
    for (const char *at = plain; at < text_end(text); at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < ' ' && byte != '\t') {
            buffer_add(buffer, text_between(plain, at));
            char *room = buffer_room(buffer, UTF8_MAX_BYTES);
            buffer->len += utf8_encode(FIRST_CONTROL_PICTURE + byte, room);
            plain = at + 1;
        }
    }
    buffer_add(buffer, text_between(plain, text_end(text)));
}
