#include "formats/racket_source.h"

#include "base/number.h"
#include "base/word.h"

#define CUT "..."
#define NO_SOURCE "(unknown source)"

enum {
    ROW_WIDTH = 50, /* what sources are cut to fit, unless #:truncate-source says otherwise */
    UTF8_TAIL_MASK = 0xC0,
    UTF8_TAIL = 0x80,
};

static const Place NOWHERE = {{NULL, 0}, NO_LINE, NO_LINE};

static size_t width_of(Text text) {
    size_t width = 0;
    for (size_t i = 0; i < text.len && width <= ROW_WIDTH; i++) {
        width += ((unsigned char)text.ptr[i] & UTF8_TAIL_MASK) != UTF8_TAIL;
    }
    return width;
}

static bool has_suffix(Text text, Text suffix) {
    return text.len >= suffix.len && text_equal(text_from(text, text.len - suffix.len), suffix);
}

/* Digits, or the #f that stands for a missing number. */
static inline bool take_last_number(Text *text, int32_t *number) {
    *number = NO_LINE;
    if (text_take_suffix(text, "#f")) {
        return true;
    }
    size_t start = text->len;
    while (start && is_digit(text->ptr[start - 1])) {
        start--;
    }
    int64_t value = 0;
    if (start == text->len || !parse_unsigned(text_from(*text, start), &value)) {
        return false;
    }
    *number = to_line(value);
    text->len = start;
    return true;
}

/* path:line:col, or path:#position. */
static bool parse_place(Text text, Place *place) {
    Place found = NOWHERE;
    if (!take_last_number(&text, &found.col)) {
        return false;
    }
    if (text_take_suffix(&text, ":#")) {
        found.col = NO_LINE;
    } else if (!text_take_suffix(&text, ":") || !take_last_number(&text, &found.line) ||
               !text_take_suffix(&text, ":")) {
        return false;
    }
    found.path = text_is(text, CUT) || text_is(text, "#f") ? NO_TEXT : text;
    *place = found;
    return true;
}

/* What is left of a source when the name takes nearly all the room: "...", "...2:14", "...ce)". */
static bool is_stub(Text word) {
    if (!text_take_prefix(&word, CUT)) {
        return false;
    }
    if (has_suffix(text_of(NO_SOURCE), word)) {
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

/* Longest spellings. */

typedef struct {
    Text tail; /* without the dots */
    Text printed;
    size_t index;
    bool is_cut;
} Spelling;

/* By their bytes from the right, so that a spelling is followed by all those that lengthen it. */
static bool spelling_before(const void *first, const void *second, const void *context) {
    (void)context;
    const Spelling *a = first;
    const Spelling *b = second;
    size_t a_left = a->tail.len;
    size_t b_left = b->tail.len;
    for (; a_left >= WORD_SIZE && b_left >= WORD_SIZE; a_left -= WORD_SIZE, b_left -= WORD_SIZE) {
        Word a_word = word_at(a->tail.ptr + a_left - WORD_SIZE);
        Word b_word = word_at(b->tail.ptr + b_left - WORD_SIZE);
        if (a_word != b_word) {
            return a_word < b_word;
        }
    }
    for (; a_left && b_left; a_left--, b_left--) {
        if (a->tail.ptr[a_left - 1] != b->tail.ptr[b_left - 1]) {
            return (unsigned char)a->tail.ptr[a_left - 1] < (unsigned char)b->tail.ptr[b_left - 1];
        }
    }
    return a_left != b_left ? a_left < b_left : a->is_cut && !b->is_cut;
}

static bool can_stand_for(const Spelling *shorter, const Spelling *longer) {
    if (!longer) {
        return false;
    }
    return shorter->is_cut ? has_suffix(longer->tail, shorter->tail)
                           : text_equal(longer->printed, shorter->printed);
}

void racket_lengthen_paths(Heap *heap, Text *paths, size_t count) {
    ARRAY(Spelling) spellings = {0};
    array_reserve(heap, &spellings, count);
    for (size_t i = 0; i < count; i++) {
        Text tail = paths[i];
        bool is_cut = text_take_prefix(&tail, CUT);
        if (tail.len) {
            array_append(heap, &spellings, (Spelling){tail, paths[i], i, is_cut});
        }
    }
    array_sort(heap, &spellings, spelling_before, NULL);

    /* The two nearest spellings further on that nothing lengthens. */
    const Spelling *nearest = NULL;
    const Spelling *second = NULL;
    for (size_t i = spellings.count; i-- > 0;) {
        const Spelling *spelling = &spellings.items[i];
        if (!can_stand_for(spelling, nearest)) {
            second = nearest;
            nearest = spelling;
        } else if (!can_stand_for(spelling, second)) {
            paths[spelling->index] = nearest->printed;
        }
    }
}
