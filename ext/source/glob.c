/* fnmatch runs in the C locale, the only one that every host has. There it matches bytes, so it is
 * given one byte for each character. A UTF-8 locale would not do: glibc then tries the bytes too,
 * and `??` matches `λ`. */
#include "source/glob.h"

#include <fnmatch.h>
#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "base/array.h"
#include "base/utf8.h"

enum {
    FIRST_WIDE_BYTE = 0x80,
    MOST_WIDE_CHARACTERS = 63, /* each takes two of the bytes above ASCII */
};

struct Glob {
    locale_t locale;
    bool counts_characters; /* else it has only stars, for which bytes do as well */
    ARRAY(Text) wide;       /* the pattern's characters that are not ASCII */
    Buffer pattern;
    Buffer name;
};

bool glob_has_wildcards(Text pattern) {
    if (text_find_char(pattern, '*') || text_find_char(pattern, '?')) {
        return true;
    }
    const char *open = text_find_char(pattern, '[');
    if (!open) {
        return false;
    }
    Text set = text_between(open + 1, text_end(pattern));
    (void)(text_take_prefix(&set, "!") || text_take_prefix(&set, "^"));
    /* A bracket that comes first is a member. */
    return set.len && text_find_char(text_from(set, 1), ']');
}

/* The byte compares with those of the pattern's characters as the character itself does. */
static char byte_for_wide(const Glob *glob, Text character) {
    int below = 0;
    bool is_in_pattern = false;
    for (size_t i = 0; i < glob->wide.count; i++) {
        int order = text_compare(glob->wide.items[i], character);
        below += order < 0;
        is_in_pattern |= order == 0;
    }
    return (char)(FIRST_WIDE_BYTE + 2 * below + is_in_pattern);
}

static void narrow(const Glob *glob, Text text, Buffer *out) {
    out->len = 0;
    if (!glob->counts_characters) {
        buffer_add(out, text);
        return;
    }
    while (text.len) {
        Text character = utf8_take_character(&text);
        if (is_ascii(character.ptr[0])) {
            buffer_add(out, character);
        } else {
            buffer_add_char(out, byte_for_wide(glob, character));
        }
    }
}

static void free_glob(void *block) {
    Glob *glob = block;
    if (glob->locale) {
        freelocale(glob->locale);
    }
}

Glob *glob_new(Heap *heap, Text pattern) {
    Glob *glob = heap_resource(heap, sizeof *glob, free_glob);
    glob->pattern.heap = glob->name.heap = heap;
    glob->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!glob->locale) {
        task_fail_memory(heap_task(heap));
    }
    glob->counts_characters = text_find_char(pattern, '?') || text_find_char(pattern, '[');
    for (Text rest = pattern; glob->counts_characters && rest.len;) {
        Text character = utf8_take_character(&rest);
        if (!is_ascii(character.ptr[0])) {
            array_append(heap, &glob->wide, character);
        }
    }
    if (glob->wide.count > MOST_WIDE_CHARACTERS) {
        task_fail(heap_task(heap),
                  "a name with ? or [ has over %d characters that are not ASCII; put * for some",
                  MOST_WIDE_CHARACTERS);
    }
    narrow(glob, pattern, &glob->pattern);
    return glob;
}

bool glob_matches(Glob *glob, Text name) {
    narrow(glob, name, &glob->name);
    const char *pattern = buffer_string(&glob->pattern);
    const char *narrow_name = buffer_string(&glob->name);
    locale_t before = uselocale(glob->locale);
    int result = fnmatch(pattern, narrow_name, FNM_PERIOD | FNM_NOESCAPE);
    uselocale(before);
    return result == 0;
}
