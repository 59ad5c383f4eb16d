/* This is laxer than the parser on purpose: a damaged profile should still be recognised, so that
 * its reader can say what is wrong with it. */
#include "syntax/json_outline.h"

#include "base/hash.h"

typedef struct {
    Text name;
    int64_t depth;
} Key;

struct JsonOutline {
    ARRAY(Key) keys; /* each once */
    HashIndex index;
    size_t length;
    bool is_cut;
    bool is_closed;
};

static uint64_t hash_key(Key key) {
    return hash_mix(hash_text(key.name), (uint64_t)key.depth);
}

static bool has_key(const JsonOutline *outline, Key key, uint64_t hash) {
    HashProbe probe = hash_probe(&outline->index, hash);
    for (uint32_t id; hash_next(&probe, &id);) {
        const Key *known = &outline->keys.items[id];
        if (known->depth == key.depth && text_equal(known->name, key.name)) {
            return true;
        }
    }
    return false;
}

static void add_key(Heap *heap, JsonOutline *outline, Key key) {
    uint64_t hash = hash_key(key);
    if (!has_key(outline, key, hash)) {
        hash_insert(heap, &outline->index, hash, (uint32_t)outline->keys.count);
        array_append(heap, &outline->keys, key);
    }
}

/* Each take_ function is false if the text is not JSON, and takes all of it if it is cut off. */

static bool take_string(Heap *heap, JsonOutline *outline, Text *text, int64_t depth) {
    size_t close = 1;
    for (; close < text->len && text->ptr[close] != '"'; close++) {
        if (text->ptr[close] == '\n') {
            return false;
        }
        close += text->ptr[close] == '\\';
    }
    if (close >= text->len) {
        *text = text_from(*text, text->len);
        return true;
    }
    Key key = {text_between(text->ptr + 1, text->ptr + close), depth};
    *text = text_trim_start(text_from(*text, close + 1));
    if (text_take_prefix(text, ":")) {
        add_key(heap, outline, key);
    }
    return true;
}

static bool take_word(Text *text) {
    static const char *const WORDS[] = {"true", "false", "null", "NaN", "Infinity", "nan", "inf"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        Text word = text_head(text_of(WORDS[i]), text->len);
        if (text_equal(text_head(*text, word.len), word)) {
            *text = text_from(*text, word.len);
            return true;
        }
    }
    return false;
}

static bool is_filler(char c) {
    return is_digit(c) || is_space(c) || c == ',' || c == '.' || c == '-' || c == '+' || c == 'e' ||
           c == 'E';
}

static bool take_token(Heap *heap, JsonOutline *outline, Text *text, int64_t *depth) {
    char first = text->ptr[0];
    if (first == '"') {
        return take_string(heap, outline, text, *depth);
    }
    if (first == '{' || first == '[') {
        ++*depth;
    } else if (first == '}' || first == ']') {
        --*depth;
    } else if (!is_filler(first)) {
        return take_word(text);
    }
    *text = text_from(*text, 1);
    return true;
}

JsonOutline *json_outline(Heap *heap, Text head) {
    JsonOutline *outline = HEAP_NEW(heap, JsonOutline);
    Text rest = text_trim_start(head);
    if (!text_starts_with(rest, "{") && !text_starts_with(rest, "[")) {
        return outline;
    }
    Task *task = heap_task(heap);
    int64_t depth = 0;
    while (rest.len && take_token(heap, outline, &rest, &depth) && depth > 0) {
        task_step(task);
    }
    outline->length = head.len - rest.len;
    outline->is_closed = depth == 0;
    outline->is_cut = depth > 0 && rest.len == 0;
    return outline;
}

bool json_outline_has(const JsonOutline *outline, int depth, const char *key) {
    Key wanted = {text_of(key), depth};
    return has_key(outline, wanted, hash_key(wanted));
}

bool json_outline_is_cut(const JsonOutline *outline) {
    return outline->is_cut;
}

bool json_outline_is_closed(const JsonOutline *outline) {
    return outline->is_closed;
}

size_t json_outline_length(const JsonOutline *outline) {
    return outline->length;
}
