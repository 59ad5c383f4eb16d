#include "formats/racket/source.h"

#include "base/number.h"

#define NO_SOURCE "(unknown source)"

enum {
    ROW_WIDTH = 50, /* what sources are cut to fit, unless #:truncate-source says otherwise */
    UTF8_TAIL_MASK = 0xC0,
    UTF8_TAIL = 0x80,
};

static size_t width_of(Text text) {
    size_t width = 0;
    for (size_t i = 0; i < text.len && width <= ROW_WIDTH; i++) {
        width += ((unsigned char)text.ptr[i] & UTF8_TAIL_MASK) != UTF8_TAIL;
    }
    return width;
}

/* What is left of a source when the name takes nearly all the room: "...", "...2:14", "...ce)". */
static bool is_stub(Text word) {
    if (!text_take_prefix(&word, CUT)) {
        return false;
    }
    if (is_tail_of(word, text_of(NO_SOURCE))) {
        return true;
    }
    while (word.len && (is_digit(word.ptr[0]) || text_find_char(text_of(":#f"), word.ptr[0]))) {
        word = text_from(word, 1);
    }
    return !word.len;
}

typedef enum {
    ENDS_NOT,
    ENDS_PERHAPS,
    ENDS_SOURCE,
} Ending;

static Ending ending_of(Text text) {
    Text before = text;
    Text word = text_take_last_word(&before);
    Place place;
    if (!before.len) {
        return ENDS_NOT;
    }
    if (parse_place(word, &place) || text_is(word, "source)")) {
        return ENDS_SOURCE;
    }
    if (!is_stub(word)) {
        return ENDS_NOT;
    }
    if (width_of(text) >= ROW_WIDTH) {
        return ENDS_SOURCE;
    }
    /* Errortrace's names end like this: "(map ...)". */
    return text_is(word, CUT ")") ? ENDS_NOT : ENDS_PERHAPS;
}

bool racket_ends_with_source(Text text) {
    return ending_of(text) != ENDS_NOT;
}

bool racket_ends_with_place(Text text) {
    Place place;
    return parse_place(text_take_last_word(&text), &place);
}

bool racket_source_is_surely_whole(Text text) {
    bool fills_row = width_of(text) == ROW_WIDTH && text_find(text, " " CUT);
    return ending_of(text) == ENDS_SOURCE && (!is_digit(text.ptr[text.len - 1]) || fills_row);
}

size_t racket_row_size(Text text, size_t name_size) {
    size_t possible_size = 0;
    for (Text rest = text_from(text, name_size); text_take_word(&rest).len;) {
        size_t size = text.len - rest.len;
        Ending ending = ending_of(text_head(text, size));
        if (ending == ENDS_SOURCE) {
            return size;
        }
        if (ending == ENDS_PERHAPS && !possible_size) {
            possible_size = size;
        }
    }
    return possible_size;
}

static bool starts_path(Text word) {
    if (text_starts_with(word, CUT)) {
        return !text_starts_with(word, CUT ")");
    }
    bool has_drive = is_letter(word.ptr[0]) && text_starts_with(text_from(word, 1), ":\\");
    return has_drive || text_starts_with(word, "\\\\") || (word.ptr[0] == '/' && word.len > 1);
}

size_t racket_guess_name_size(Text row) {
    Text rest = row;
    if (text_take_suffix(&rest, " " NO_SOURCE)) {
        return rest.len;
    }
    size_t size = text_take_word(&rest).len;
    for (Text word; (word = text_take_word(&rest)).len;) {
        size = (size_t)(word.ptr - row.ptr) - 1;
        if (starts_path(word) || text_starts_with(word, "unsaved-editor")) {
            break;
        }
    }
    return size;
}

Place racket_place(Text name, Text source) {
    Place place = NOWHERE;
    Place named = NOWHERE;
    bool has_place = parse_place(source, &place);
    if (!parse_place(name, &named)) {
        return place;
    }
    bool says_more = named.line == place.line && named.path.len > place.path.len;
    return !has_place || says_more ? named : place;
}
