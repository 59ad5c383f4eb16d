#include "read/json_profiles.h"

#include "base/json_write.h"

enum {
    LONGEST_META_MEMBER = 64 * KIB,
};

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
