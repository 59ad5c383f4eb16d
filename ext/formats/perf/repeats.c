/* Most lines differ from an earlier one only in their numbers, and need not be parsed again. */
#include "formats/perf/perf.h"

#include "base/chunk.h"

/* --- Headings --- */

enum {
    VECTOR_SIZE = 16
};

/* The compiler uses what the processor has: SSE2, NEON or plain words. */
typedef unsigned char Vector __attribute__((vector_size(VECTOR_SIZE)));

static Vector vector_at(const char *bytes) {
    Vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

static Vector misfits_at(const PerfShape *shape, Text line, size_t at) {
    Vector above_least = vector_at(line.ptr + at) - vector_at(shape->least + at);
    return (Vector)(above_least > vector_at(shape->leeway + at));
}

static bool fits_shape(const PerfShape *shape, Text line) {
    if (line.len < shape->size) {
        return false;
    }
    Vector misfits = misfits_at(shape, line, shape->size - VECTOR_SIZE);
    for (size_t at = 0; at + VECTOR_SIZE < shape->size; at += VECTOR_SIZE) {
        misfits |= misfits_at(shape, line, at);
    }
    Word halves[2];
    memcpy(halves, &misfits, sizeof halves);
    return !(halves[0] | halves[1]);
}

static PerfSpan span_of(Text line, Text field) {
    return (PerfSpan){field.len ? (size_t)(field.ptr - line.ptr) : 0, field.len};
}

static Text text_of_span(Text line, PerfSpan span) {
    return (Text){line.ptr + span.start, span.len};
}

void perf_learn_shape(PerfShapes *shapes, Text line, const PerfHeading *heading) {
    /* Without these, what follows the event has a say in what the fields are. */
    if (!heading->seconds.len || !heading->event.len || perf_is_indented_frame(line)) {
        return;
    }
    Text start = text_head(line, (size_t)(text_end(heading->event) - line.ptr) + strlen(": "));
    if (start.len < VECTOR_SIZE || start.len > PERF_LONGEST_SHAPE || !text_ends_with(start, ": ") ||
        !text_find(start, "  ")) {
        return;
    }
    shapes->last_used = shapes->learnt++ % PERF_SHAPE_COUNT;
    PerfShape *shape = &shapes->items[shapes->last_used];
    shape->size = start.len;
    for (size_t i = 0; i < start.len; i++) {
        bool is_free = is_digit(start.ptr[i]);
        shape->least[i] = (char)(is_free ? '0' : start.ptr[i]);
        shape->leeway[i] = (char)(is_free ? '9' - '0' : 0);
    }
    shape->origin = span_of(line, heading->origin);
    shape->seconds = span_of(line, heading->seconds);
    shape->fraction = span_of(line, heading->fraction);
    shape->period = span_of(line, heading->period);
    shape->event = span_of(line, heading->event);
}

static const PerfShape *find_shape(PerfShapes *shapes, Text line) {
    for (size_t i = 0; i < PERF_SHAPE_COUNT; i++) {
        size_t at = (shapes->last_used + i) % PERF_SHAPE_COUNT;
        if (shapes->items[at].size && fits_shape(&shapes->items[at], line)) {
            shapes->last_used = at;
            return &shapes->items[at];
        }
    }
    return NULL;
}

bool perf_match_shape(PerfShapes *shapes, Text line, PerfHeading *heading) {
    const PerfShape *shape = find_shape(shapes, line);
    if (!shape) {
        return false;
    }
    heading->origin = text_of_span(line, shape->origin);
    heading->seconds = text_of_span(line, shape->seconds);
    heading->fraction = text_of_span(line, shape->fraction);
    heading->period = text_of_span(line, shape->period);
    heading->event = text_of_span(line, shape->event);
    heading->details = text_trim_end(text_from(line, shape->size - strlen(" ")));
    heading->trace = heading->frame = heading->cookie = NO_TEXT;
    heading->is_padded = true;
    heading->is_record = false;
    return true;
}

/* --- The frames in which samples were taken --- */

/* Up to sixteen, in small letters as perf prints them. The window's padding makes the load safe. */
static inline size_t take_hex_digits(Text *text) {
    const char *bytes = text->ptr;
    ChunkBits digits = chunk_below(bytes, '9' + 1) & ~chunk_below(bytes, '0');
    ChunkBits letters = chunk_below(bytes, 'f' + 1) & ~chunk_below(bytes, 'a');
    size_t count = text_head(*text, first_bit(~(digits | letters))).len;
    *text = text_from(*text, count);
    return count;
}

/* "ADDRESS SYMBOL+0xOFFSET REST", at the first "+0x", which need not be the right one. */
static bool split_at_offset(Text frame, Text *symbol, Text *rest) {
    if (!take_hex_digits(&frame) || !text_take_prefix(&frame, " ")) {
        return false;
    }
    *rest = frame;
    do {
        const char *plus = text_find_char(*rest, '+');
        if (!plus) {
            return false;
        }
        *symbol = text_between(frame.ptr, plus);
        *rest = text_between(plus + 1, text_end(frame));
    } while (!text_take_prefix(rest, "0x"));
    return take_hex_digits(rest) > 0;
}

static void learn_leaf(PerfSamples *samples, PerfLeaves *leaves, StringId id, Text symbol,
                       Text rest) {
    const PerfLine *line = perf_line(samples, id);
    PerfFrame frame;
    bool is_plain = line->kind == PERF_FRAME && !line->is_cookie &&
                    perf_parse_frame(line->text, &frame) && frame.has_offset && symbol.len &&
                    text_equal(frame.symbol, symbol);
    PerfLeaf leaf = {
        .line = is_plain ? id : NO_STRING,
        .rest = strings_text(&leaves->rests, strings_intern(samples->heap, &leaves->rests, rest)),
    };
    strings_intern(samples->heap, &leaves->symbols, symbol);
    array_append(samples->heap, &leaves->by_symbol, leaf);
}

StringId perf_find_leaf(PerfSamples *samples, PerfLeaves *leaves, Text line) {
    Text frame = line;
    (void)text_take_prefix(&frame, "\t");
    (void)text_take_run(&frame, ' ');
    Text symbol;
    Text rest;
    if (!split_at_offset(frame, &symbol, &rest)) {
        return strings_find(&samples->line_texts, line);
    }
    StringId known = strings_find(&leaves->symbols, symbol);
    const PerfLeaf *leaf = known ? &leaves->by_symbol.items[known - 1] : NULL;
    if (leaf && leaf->line && text_equal(leaf->rest, rest)) {
        return leaf->line;
    }
    StringId id = strings_find(&samples->line_texts, line);
    if (id && !leaf) {
        learn_leaf(samples, leaves, id, symbol, rest);
    }
    return id;
}
