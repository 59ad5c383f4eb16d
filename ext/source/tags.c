#include "source/tags.h"

#include "base/json_write.h"
#include "source/glob.h"

enum {
    MOST_DIGITS = 18, /* SQLite reads so many as an exact integer */
};

static bool is_key_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.';
}

/* Takes the text up to the first {key}, and that. False if there is none. */
static bool take_key(Text *pattern, Text *before, Text *key) {
    Text rest = *pattern;
    for (const char *open; (open = text_find_char(rest, '{'));) {
        rest = text_between(open + 1, text_end(rest));
        Text name = text_take_while(&rest, is_key_character);
        if (name.len && text_take_prefix(&rest, "}")) {
            *before = text_between(pattern->ptr, open);
            *key = name;
            *pattern = rest;
            return true;
        }
    }
    return false;
}

bool has_tag_keys(Text source) {
    Text before;
    Text key;
    return take_key(&source, &before, &key);
}

void add_source_as_glob(Buffer *glob, Text source) {
    Text before;
    Text key;
    while (take_key(&source, &before, &key)) {
        buffer_add(glob, before);
        /* Two stars would be `**`. */
        if (!text_ends_with(buffer_text(glob), "*") && !text_starts_with(source, "*")) {
            buffer_add_char(glob, '*');
        }
    }
    buffer_add(glob, source);
}

static void set_tag(Heap *heap, Tags *tags, Tag tag) {
    for (size_t i = 0; i < tags->count; i++) {
        if (text_equal(tags->items[i].key, tag.key)) {
            tags->items[i].value = tag.value;
            return;
        }
    }
    array_append(heap, tags, tag);
}

typedef struct {
    Heap *heap;
    Tags *tags;
} TagSearch;

static bool piece_fits(const TagSearch *search, Text pattern, Text piece) {
    if (text_equal(pattern, piece) || (!glob_has_wildcards(pattern) && !has_tag_keys(pattern))) {
        return text_equal(pattern, piece);
    }
    /* Both get a first letter, since a piece of a name may start with a dot that hides nothing. */
    Heap *heap = heap_child(search->heap);
    Buffer glob = {.heap = heap};
    Buffer name = {.heap = heap};
    buffer_add_char(&glob, 'x');
    add_source_as_glob(&glob, pattern);
    buffer_add_char(&name, 'x');
    buffer_add(&name, piece);
    bool fits = glob_matches(glob_new(heap, buffer_text(&glob)), buffer_text(&name));
    heap_release(heap);
    return fits;
}

/* The name is known to fit. Each key starts as early, and takes as much, as it can. */
static void capture_in_name(const TagSearch *search, Text pattern, Text name) {
    Text before;
    Text key;
    while (take_key(&pattern, &before, &key)) {
        size_t start = 0;
        while (start < name.len && !piece_fits(search, before, text_head(name, start))) {
            start++;
        }
        size_t end = name.len;
        while (end > start && !piece_fits(search, pattern, text_from(name, end))) {
            end--;
        }
        set_tag(search->heap, search->tags, (Tag){key, text_from(text_head(name, end), start)});
        name = text_from(name, end);
    }
}

static bool take_name(Text *path, Text *name) {
    while (text_take_field(path, '/', name)) {
        if (name->len) {
            return true;
        }
    }
    return false;
}

/* Matches the names of the pattern up to its next `**` with the first names of the path. */
static bool take_fitting_names(const TagSearch *search, Text *pattern, Text *path, bool captures) {
    for (Text part, name; take_name(pattern, &part) && !text_is(part, "**");) {
        if (!take_name(path, &name) || !piece_fits(search, part, name)) {
            return false;
        }
        if (captures) {
            capture_in_name(search, part, name);
        }
    }
    return true;
}

/* Each `**` takes as few directories as it can. The path may go on, below a directory that fits. */
static void capture_in_path(const TagSearch *search, Text pattern, Text path) {
    for (Text name; pattern.len && path.len;) {
        Text pattern_rest = pattern;
        Text path_rest = path;
        if (take_fitting_names(search, &pattern_rest, &path_rest, false)) {
            (void)take_fitting_names(search, &pattern, &path, true);
        } else {
            (void)take_name(&path, &name);
        }
    }
}

void find_tags(Heap *heap, Text path, Text pattern, Tags *tags) {
    tags->count = 0;
    const char *last_slash = text_find_last_char(path, '/');
    Text directories = last_slash ? text_between(path.ptr, last_slash) : NO_TEXT;
    for (Text name, key; take_name(&directories, &name);) {
        if (text_find_char(name, '=') && text_take_field(&name, '=', &key) && key.len) {
            set_tag(heap, tags, (Tag){key, name});
        }
    }
    capture_in_path(&(TagSearch){heap, tags}, pattern, path);
}

Text tags_value(const Tags *tags, Text key) {
    for (size_t i = 0; i < tags->count; i++) {
        if (text_equal(tags->items[i].key, key)) {
            return tags->items[i].value;
        }
    }
    return NO_TEXT;
}

static bool is_plain_number(Text text) {
    Text digits = text_take_while(&text, is_digit);
    bool has_leading_zero = digits.len > 1 && digits.ptr[0] == '0';
    return !text.len && digits.len && digits.len <= MOST_DIGITS && !has_leading_zero;
}

Text tags_as_json(Heap *heap, const Tags *tags) {
    Buffer json = {.heap = heap};
    for (size_t i = 0; i < tags->count; i++) {
        Tag tag = tags->items[i];
        json_put_key(&json, tag.key);
        if (is_plain_number(tag.value)) {
            buffer_add(&json, tag.value);
        } else {
            json_put_string(&json, tag.value);
        }
    }
    return tags->count ? json_end_object(&json) : text_of("{}");
}

Tags tags_copy(Heap *heap, const Tags *tags) {
    Tags copy = {0};
    for (size_t i = 0; i < tags->count; i++) {
        Tag tag = tags->items[i];
        array_append(heap, &copy, (Tag){heap_text(heap, tag.key), heap_text(heap, tag.value)});
    }
    return copy;
}

void tags_keep_shared(Tags *shared, const Tags *tags) {
    size_t kept = 0;
    for (size_t i = 0; i < shared->count; i++) {
        Text value = tags_value(tags, shared->items[i].key);
        if (value.ptr && text_equal(value, shared->items[i].value)) {
            shared->items[kept++] = shared->items[i];
        }
    }
    shared->count = kept;
}
