#include "formats/perf/header.h"

#include "base/json_write.h"

void perf_header_init(PerfHeader *header, Heap *heap) {
    *header = (PerfHeader){.key.heap = heap, .members.heap = heap, .events.heap = heap};
}

/* "os release" is os_release, which a JSON path needs no quotes for. */
static Text make_key(Buffer *key, Text words) {
    key->len = 0;
    for (Text word = text_take_word(&words); word.len; word = text_take_word(&words)) {
        if (key->len) {
            buffer_add_char(key, '_');
        }
        buffer_add(key, word);
    }
    return buffer_text(key);
}

void perf_header_read_line(PerfHeader *header, Text line) {
    text_take_prefix(&line, "#");
    header->lacks_rule = text_starts_with(text_trim(line), "captured on") ||
                         (header->lacks_rule && !text_is(text_trim(line), "========"));
    const char *colon = text_find(line, ": ");
    if (!colon) {
        return;
    }
    Text key = make_key(&header->key, text_between(line.ptr, colon));
    Text value = text_trim(text_between(colon + 1, text_end(line)));
    if (text_is(key, "event") || text_is(key, "events")) {
        buffer_add_char(&header->events, header->events.len ? ',' : '[');
        json_put_string(&header->events, value);
    } else if (key.len && !strings_find(&header->keys, key)) {
        strings_intern(header->key.heap, &header->keys, key);
        json_put_key(&header->members, key);
        json_put_string(&header->members, value);
    }
}

void perf_header_write(const PerfHeader *header, Buffer *meta) {
    buffer_add(meta, buffer_text(&header->members));
    if (header->events.len) {
        json_put_key(meta, text_of("events"));
        buffer_add(meta, buffer_text(&header->events));
        buffer_add_char(meta, ']');
    }
}
