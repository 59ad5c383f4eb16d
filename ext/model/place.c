#include "model/place.h"

#include "base/number.h"
#include "base/word.h"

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

bool parse_place(Text text, Place *place) {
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

/* Longest spellings. */

typedef struct {
    Text tail; /* without the dots */
    Text printed;
    size_t index;
    bool is_cut;
} PathSpelling;

/* By their bytes from the right, so that a spelling is followed by all those that lengthen it. */
static bool spelling_before(const void *first, const void *second, const void *context) {
    (void)context;
    const PathSpelling *a = first;
    const PathSpelling *b = second;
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

static bool can_stand_for(const PathSpelling *shorter, const PathSpelling *longer) {
    if (!longer) {
        return false;
    }
    return shorter->is_cut ? is_tail_of(shorter->tail, longer->tail)
                           : text_equal(longer->printed, shorter->printed);
}

void lengthen_cut_paths(Heap *heap, Text *paths, size_t count) {
    ARRAY(PathSpelling) spellings = {0};
    array_reserve(heap, &spellings, count);
    for (size_t i = 0; i < count; i++) {
        task_step(heap_task(heap));
        Text tail = paths[i];
        bool is_cut = text_take_prefix(&tail, CUT);
        if (tail.len) {
            array_append(heap, &spellings, (PathSpelling){tail, paths[i], i, is_cut});
        }
    }
    array_sort(heap, &spellings, spelling_before, NULL);

    /* The two nearest spellings further on that nothing lengthens. */
    const PathSpelling *nearest = NULL;
    const PathSpelling *second = NULL;
    for (size_t i = spellings.count; i-- > 0;) {
        task_step(heap_task(heap));
        const PathSpelling *spelling = &spellings.items[i];
        if (!can_stand_for(spelling, nearest)) {
            second = nearest;
            nearest = spelling;
        } else if (!can_stand_for(spelling, second)) {
            paths[spelling->index] = nearest->printed;
        }
    }
}

Text path_of_module_body(Text name) {
    const char *open = text_starts_with(name, "body of ") ? text_find_char(name, '"') : NULL;
    if (!open) {
        return NO_TEXT;
    }
    Text rest = text_between(open + 1, text_end(name));
    const char *close = text_find_char(rest, '"');
    return close ? text_between(rest.ptr, close) : NO_TEXT;
}

bool is_cut_to_nothing(Text path) {
    return text_take_prefix(&path, CUT) && text_base_name(path).len == path.len &&
           (!path.len || !text_find_char(text_from(path, 1), '.'));
}
