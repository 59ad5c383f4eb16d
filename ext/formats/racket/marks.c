/* The text as a series of marks, each with the text before it. A mark may run over line ends. */
#include <math.h>

#include "base/chunk.h"
#include "base/number.h"
#include "formats/racket/racket.h"

enum {
    SHORTEST_RULE = 8,
    MOST_DIGITS = 15, /* that a double holds exactly */
};

/* In a pattern, # is a whole number, ~ a decimal one, and a space any white space or none. */
typedef struct {
    RacketMarkKind kind;
    const char *pattern;
} MarkPhrase;

/* Of two that start alike, the longer comes first. */
static const MarkPhrase PHRASES[] = {
    {MARK_TITLE, "Profiling results -----------------"},
    {MARK_TIME, "Total cpu time observed: #ms (out of #ms)"},
    {MARK_TIME, "Total cpu time observed: #ms"},
    {MARK_SAMPLES, "Number of samples taken: # (once every #ms)"},
    {MARK_THREADS, "Threads observed: #"},
    {MARK_HIDDEN, "Hiding functions with self<~% and local<~%: # of # hidden)"},
    {MARK_HIDDEN, "Hiding functions with self<~%?: # of # hidden)"},
    {MARK_HIDDEN, "Hiding functions with ?local<~%: # of # hidden)"},
    {MARK_HEADS, "Total Self Name+src Local% ms(pct) ms(pct) Callee "},
};

static inline void skip_space(Text *text) {
    (void)text_take_run(text, ' ');
    *text = text_trim_start(*text);
}

static inline bool take_whole(Text *text, double *figure) {
    uint64_t number = 0;
    size_t count = 0;
    for (; count < text->len && is_digit(text->ptr[count]); count++) {
        number = number * DECIMAL_BASE + (uint64_t)(text->ptr[count] - '0');
    }
    *text = text_from(*text, count);
    *figure = (double)(int64_t)number;
    return count && count <= MOST_DIGITS;
}

/* Racket prints percentages with exactly one decimal. This follows the whole part. */
static inline bool take_decimal(Text *text, double *figure) {
    if (text->len < 2 || text->ptr[0] != '.' || !is_digit(text->ptr[1])) {
        return false;
    }
    *figure = (*figure * DECIMAL_BASE + (text->ptr[1] - '0')) / DECIMAL_BASE;
    *text = text_from(*text, 2);
    return true;
}

/* A ? in the pattern stands for a figure that this phrase leaves out. */
static bool take_pattern(Text *text, const char *pattern, double figures[MARK_FIGURES]) {
    size_t count = 0;
    for (; *pattern; pattern++) {
        if (*pattern == ' ') {
            *text = text_trim_start(*text);
        } else if (*pattern == '?') {
            figures[count++] = NAN;
        } else if (*pattern == '#' || *pattern == '~') {
            double *figure = &figures[count++];
            if (!take_whole(text, figure) || (*pattern == '~' && !take_decimal(text, figure))) {
                return false;
            }
        } else if (text->len && text->ptr[0] == *pattern) {
            *text = text_from(*text, 1);
        } else {
            return false;
        }
    }
    while (count < MARK_FIGURES) {
        figures[count++] = NAN;
    }
    return true;
}

static bool match_phrase(Text text, RacketMark *mark) {
    for (size_t i = 0; i < COUNT_OF(PHRASES); i++) {
        Text rest = text;
        if (PHRASES[i].pattern[0] == text.ptr[0] &&
            take_pattern(&rest, PHRASES[i].pattern, mark->figures)) {
            mark->kind = PHRASES[i].kind;
            if (mark->kind == MARK_HEADS) {
                mark->figures[0] = (double)text_take_run(&rest, '=');
            }
            mark->text = text_between(text.ptr, rest.ptr);
            return true;
        }
    }
    return false;
}

/* "( 12.3%)" */
static inline bool take_share(Text *text, double *pct) {
    if (!text_take_prefix(text, "(")) {
        return false;
    }
    *text = text_trim_start(*text);
    return take_whole(text, pct) && take_decimal(text, pct) && text_take_prefix(text, "%)");
}

/* "[#] ~%" or "[#] #( ~%) #( ~%)". Nearly all marks are these, so no pattern is interpreted. */
static bool match_link_or_row(Text text, RacketMark *mark) {
    double *figures = mark->figures;
    Text rest = text_from(text, 1);
    if (!take_whole(&rest, &figures[FIGURE_INDEX]) || !text_take_prefix(&rest, "]")) {
        return false;
    }
    skip_space(&rest);
    if (!take_whole(&rest, &figures[ROW_TOTAL])) {
        return false;
    }
    bool is_whole_mark = false;
    if (take_decimal(&rest, &figures[LINK_PCT])) {
        mark->kind = MARK_LINK;
        figures[ROW_TOTAL_PCT] = figures[ROW_SELF] = figures[ROW_SELF_PCT] = NAN;
        is_whole_mark = text_take_prefix(&rest, "%");
    } else if (take_share(&rest, &figures[ROW_TOTAL_PCT])) {
        mark->kind = MARK_ROW;
        skip_space(&rest);
        is_whole_mark =
            take_whole(&rest, &figures[ROW_SELF]) && take_share(&rest, &figures[ROW_SELF_PCT]);
    }
    mark->text = text_between(text.ptr, rest.ptr);
    return is_whole_mark;
}

static bool match_rule(Text text, RacketMark *mark) {
    Text rest = text;
    if (text_take_run(&rest, '-') < SHORTEST_RULE) {
        return false;
    }
    mark->kind = MARK_RULE;
    mark->text = text_between(text.ptr, rest.ptr);
    return true;
}

static bool match_mark(Text text, const char *at, RacketMark *mark) {
    Text rest = text_between(at, text_end(text));
    switch (*at) {
    case '[':
        return match_link_or_row(rest, mark);
    case '-':
        return (at == text.ptr || is_space(at[-1])) && match_rule(rest, mark);
    default:
        return *at >= 'H' && *at <= 'T' && match_phrase(rest, mark);
    }
}

/* A mark starts with two dashes, or with a character from H to [, which few names have. */
static const char *skip_to_likely_mark(const char *at, const char *limit) {
    for (; (size_t)(limit - at) > CHUNK_SIZE; at += CHUNK_SIZE) {
        ChunkBits starts = chunk_below(at, '[' + 1) & ~chunk_below(at, 'H');
        starts |= chunk_equal(at, '-') & chunk_equal(at + 1, '-');
        if (starts) {
            return at + first_bit(starts);
        }
    }
    return at;
}

bool racket_find_mark(Text text, const char *limit, RacketMark *mark) {
    for (const char *at = text.ptr; at < limit; at++) {
        at = skip_to_likely_mark(at, limit);
        if (match_mark(text, at, mark)) {
            return true;
        }
    }
    return false;
}

/* The marks of an input. */

enum {
    LOOKAHEAD = 4 * KIB, /* more than any mark with its padding */
    REFILL_SIZE = 32 * KIB,
    SHORT_INPUT = 64 * KIB,
    LONG_GAP = 256 * KIB,
    LONG_GAP_LINES = 64, /* with fewer, it may be one huge name */
    KEPT_OF_GAP = 4 * KIB,
};

static void drop_from_window(RacketScanner *scanner, size_t start, size_t size) {
    Buffer *window = &scanner->window;
    memmove(window->data + start, window->data + start + size, window->len - start - size);
    window->len -= size;
    scanner->searched -= size;
}

/* So that a long log is never held whole. */
static void drop_passed_text(RacketScanner *scanner) {
    if (scanner->gap_start) {
        drop_from_window(scanner, 0, scanner->gap_start);
        scanner->gap_start = 0;
    }
    if (scanner->searched > LONG_GAP) {
        Text middle = {scanner->window.data + KEPT_OF_GAP, scanner->searched - 2 * KEPT_OF_GAP};
        int64_t lines = (int64_t)text_count_char(middle, '\n');
        if (lines > LONG_GAP_LINES) {
            drop_from_window(scanner, KEPT_OF_GAP, middle.len);
            scanner->line += lines;
        }
    }
}

static void refill(RacketScanner *scanner) {
    Buffer *window = &scanner->window;
    drop_passed_text(scanner);
    size_t wanted = 2 * window->len + REFILL_SIZE;
    (void)buffer_room(window, REFILL_SIZE);
    for (Text line; window->len < wanted;) {
        if (!input_next_line(scanner->input, &line)) {
            scanner->is_at_end = true;
            return;
        }
        if (!scanner->line) {
            scanner->line = scanner->input->line;
        }
        buffer_add(window, line);
        if (!input_line_is_unterminated(scanner->input)) {
            buffer_add_char(window, '\n');
        }
    }
}

_Static_assert((size_t)INPUT_PADDING >= CHUNK_SIZE, "a chunk may be read past a gap");

/* Most reports are short, and are scanned where they lie. */
static bool take_whole_input(RacketScanner *scanner) {
    Input *input = scanner->input;
    if (scanner->line || input_need(input, SHORT_INPUT) || input_cut_packing(input)) {
        return false;
    }
    input_begin_line(input);
    scanner->line = input->line;
    scanner->text = input_window(input);
    scanner->is_at_end = true;
    input->pos = input->end;
    return true;
}

static void find_next_mark(RacketScanner *scanner, RacketMark *mark) {
    for (;;) {
        Text rest = text_from(scanner->text, scanner->searched);
        size_t held_back = scanner->is_at_end ? 0 : LOOKAHEAD;
        if (rest.len > held_back) {
            if (racket_find_mark(rest, text_end(rest) - held_back, mark)) {
                return;
            }
            scanner->searched += rest.len - held_back;
        }
        if (scanner->is_at_end) {
            *mark = (RacketMark){.kind = MARK_END, .text = text_from(rest, rest.len)};
            return;
        }
        if (!take_whole_input(scanner)) {
            refill(scanner);
            memset(buffer_room(&scanner->window, CHUNK_SIZE), 0, CHUNK_SIZE);
            scanner->text = buffer_text(&scanner->window);
            scanner->line_end = 0;
        }
    }
}

/* Counts the line ends before `place` that have not been counted. */
static inline int64_t pass_line_ends(RacketScanner *scanner, const char *place) {
    Text text = scanner->text;
    int64_t count = 0;
    while (text.ptr + scanner->line_end < place) {
        count += text.ptr[scanner->line_end] == '\n';
        const char *next = text_find_char(text_from(text, scanner->line_end + 1), '\n');
        scanner->line_end = next ? (size_t)(next - text.ptr) : text.len;
    }
    return count;
}

void racket_next_token(RacketScanner *scanner, RacketToken *token) {
    task_step(scanner->input->task);
    find_next_mark(scanner, &token->mark);
    const char *window = scanner->text.ptr;
    token->gap = text_between(window + scanner->gap_start, token->mark.text.ptr);
    int64_t lines_before = pass_line_ends(scanner, token->mark.text.ptr);
    int64_t lines_inside = pass_line_ends(scanner, text_end(token->mark.text));
    token->gap_line = scanner->line;
    token->line = scanner->line + lines_before;
    token->is_reflowed = !lines_before || lines_inside;
    scanner->line = token->line + lines_inside;
    scanner->gap_start = (size_t)(text_end(token->mark.text) - window);
    scanner->searched = scanner->gap_start;
}
