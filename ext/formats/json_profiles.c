#include "formats/json_profiles.h"

#include "base/json_write.h"

enum {
    LOOKAHEAD = 64 * KIB,
    LONGEST_META_MEMBER = 64 * KIB,
};

static bool another_follows(Reading *reading, Json *json, bool (*sniff)(const JsonOutline *)) {
    JsonType type = json_peek(json);
    if (type != JSON_OBJECT && type != JSON_ARRAY) {
        return false;
    }
    (void)input_need(reading->input, LOOKAHEAD);
    Text head = text_head(input_window(reading->input), LOOKAHEAD);
    return sniff(json_outline(reading->scratch, head));
}

void read_json_profiles(Reading *reading, bool (*sniff)(const JsonOutline *outline),
                        void (*read)(Reading *reading, Json *json)) {
    Json *json = json_open(reading->scratch, reading->input);
    Reading one = *reading;
    for (bool has_more = true; has_more;) {
        one.scratch = heap_child(reading->scratch);
        read(&one, json);
        has_more = another_follows(&one, json, sniff);
        heap_release(one.scratch);
    }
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
