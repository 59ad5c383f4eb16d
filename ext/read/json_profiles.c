#include "read/json_profiles.h"

#include "base/json_write.h"
#include "text/content.h"

enum {
    LOOKAHEAD = 64 * KIB,
    LONGEST_META_MEMBER = 64 * KIB,
};

bool sniff_json_ahead(Heap *scratch, Input *input, size_t size, JsonSniffer *sniff,
                      size_t *length) {
    (void)input_need(input, size);
    Heap *heap = heap_child(scratch);
    const JsonOutline *outline = json_outline(heap, text_head(input_window(input), size));
    bool agrees = sniff(outline);
    if (length) {
        *length = json_outline_length(outline);
    }
    heap_release(heap);
    return agrees;
}

/* `length` is how much of what comes next is JSON. */
static bool is_at_profile(Reading *reading, JsonSniffer *sniff, size_t *length) {
    Input *input = reading->input;
    *length = 0;
    return input_need(input, 1) && (*input->pos == '{' || *input->pos == '[') &&
           sniff_json_ahead(reading->scratch, input, LOOKAHEAD, sniff, length);
}

/* Passes `length` bytes and the rest of that line, which may be longer than any window. */
static void pass_over_line(Reading *reading, size_t length) {
    Input *input = reading->input;
    for (const char *newline = NULL; !newline && input_need(input, 1); length = 0) {
        Text window = input_window(input);
        newline = text_find_char(text_from(window, length), '\n');
        reading_pass_over(reading, newline ? text_between(window.ptr, newline) : window);
        input_pass_text(input, newline ? newline + 1 : input->end);
    }
}

/* One that does not follow directly must start a line. */
static bool find_another(Reading *reading, Json *json, JsonSniffer *sniff) {
    Input *input = reading->input;
    size_t length = 0;
    if (json_peek(json) == JSON_END) {
        return false;
    }
    input_pass_byte_order_mark(input);
    if (is_at_profile(reading, sniff, &length)) {
        return true;
    }
    input_mend_text(input);
    while (!is_at_profile(reading, sniff, &length)) {
        if (!input_need(input, 1)) {
            return false;
        }
        task_step(reading->task);
        pass_over_line(reading, length);
    }
    return true;
}

void read_json_profiles(Reading *reading, JsonSniffer *sniff,
                        void (*read)(Reading *reading, Json *json)) {
    Json *json = json_open(reading->scratch, reading->input);
    do {
        Reading one = *reading;
        one.scratch = heap_child(reading->scratch);
        read(&one, json);
        heap_release(one.scratch);
    } while (find_another(reading, json, sniff));
}

static void read_meta_member(Profile *profile, Json *json, Text key) {
    Buffer *meta = &profile->meta;
    size_t before = meta->len;
    json_put_key(meta, key);
    json_copy(json, meta);
    if (meta->len - before > LONGEST_META_MEMBER) {
        meta->len = before;
    }
}

void read_profile_object(Profile *profile, Json *json, const char *wrapper, MemberReader *read,
                         void *state) {
    json_enter_object(json);
    for (size_t depth = 1; depth;) {
        Text key;
        if (!json_next_key(json, &key)) {
            depth--;
        } else if (wrapper && text_is(key, wrapper)) {
            json_enter_object(json);
            depth++;
        } else if (!read(state, json, key)) {
            read_meta_member(profile, json, key);
        }
    }
}
