/* Name compression: "(12) name" defines a number, and "(12)" then stands for the name. */
#include <inttypes.h>

#include "base/number.h"
#include "formats/callgrind/run.h"

enum {
    SAFE_ALIAS_DIGITS = 18,
    /* Writers count up, with gaps. Numbers within this range of the count go in an array. */
    DENSE_SPREAD = 16,
    DENSE_START = 256 * KIB,
};

static inline bool take_alias(Text *text, uint64_t *alias) {
    if (!text_starts_with(*text, "(")) {
        return false;
    }
    uint64_t number = 0;
    size_t len = 1;
    for (; len < text->len && len <= SAFE_ALIAS_DIGITS && is_digit(text->ptr[len]); len++) {
        number = number * DECIMAL_BASE + (uint64_t)(text->ptr[len] - '0');
    }
    if (len == 1 || len == text->len || text->ptr[len] != ')') {
        return false;
    }
    *alias = number;
    *text = text_from(*text, len + 1);
    return true;
}

static void define_alias(Heap *heap, Aliases *aliases, uint64_t alias, StringId name) {
    if (alias < DENSE_START + DENSE_SPREAD * aliases->count++) {
        array_pad(heap, &aliases->dense, alias + 1, NO_ID);
        aliases->dense.items[alias] = name;
    } else {
        *id_map_at(heap, &aliases->sparse, alias) = name;
    }
}

static StringId look_up_alias(const Run *run, const Aliases *aliases, uint64_t alias) {
    StringId id = alias < aliases->dense.count ? aliases->dense.items[alias] : NO_ID;
    if (id == NO_ID) {
        id = id_map_get(&aliases->sparse, alias);
    }
    if (id == NO_ID) {
        input_fail(run->reading->input,
                   "the name (%" PRIu64 ") was never defined; the file has lost lines before this "
                   "one, so record it again",
                   alias);
    }
    return id;
}

static bool is_mangled(Text name) {
    uint64_t alias = 0;
    return take_alias(&name, &alias) && (!name.len || name.ptr[0] == '\'');
}

bool callgrind_defines_mangled(Text text) {
    uint64_t alias = 0;
    return take_alias(&text, &alias) && is_mangled(text_trim_start(text));
}

static Text expand_mangled(Run *run, Text name) {
    Buffer *expanded = &run->body.expanded;
    expanded->len = 0;
    for (Text piece; text_take_field(&name, '\'', &piece);) {
        uint64_t alias = 0;
        if (expanded->len) {
            buffer_add_char(expanded, '\'');
        }
        if (take_alias(&piece, &alias)) {
            StringId id = look_up_alias(run, &run->body.functions, alias);
            buffer_add(expanded, profile_text(run->graph.profile, id));
        }
        buffer_add(expanded, piece);
        if (expanded->len > INPUT_RECORD_LIMIT) {
            input_fail(run->reading->input,
                       "a name is longer than the limit of %d MiB; the file is damaged",
                       INPUT_RECORD_LIMIT / MIB);
        }
    }
    return buffer_text(expanded);
}

StringId callgrind_read_name(Run *run, Aliases *aliases, Text text) {
    uint64_t alias = 0;
    bool has_alias = take_alias(&text, &alias);
    text = text_trim_start(text);
    if (has_alias && !text.len) {
        return look_up_alias(run, aliases, alias);
    }
    if (aliases == &run->body.functions && is_mangled(text)) {
        text = expand_mangled(run, text);
    }
    StringId id =
        text_is(text, "???") ? NO_STRING : profile_optional_string(run->graph.profile, text);
    if (has_alias) {
        define_alias(run->heap, aliases, alias, id);
    }
    return id;
}
