#include "formats/racket_mark.h"

#include <limits.h>
#include <math.h>

#include "base/number.h"

enum {
    SHORTEST_RULE = 8,
    MOST_DIGITS = 15, /* that a double holds exactly */
};

/* In a pattern, # is a whole number, ~ a decimal one, and a space any white space or none. */
typedef struct {
    MarkKind kind;
    const char *pattern;
} Phrase;

/* Of two that start alike, the longer comes first. */
static const Phrase PHRASES[] = {
    {MARK_ROW, "[#] #( ~%) #( ~%)"},
    {MARK_LINK, "[#] ~%"},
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

static const bool STARTS_MARK[UCHAR_MAX + 1] = {
    ['['] = true, ['-'] = true, ['P'] = true, ['T'] = true, ['N'] = true, ['H'] = true,
};

static size_t take_run(Text *text, char c) {
    size_t length = 0;
    while (length < text->len && text->ptr[length] == c) {
        length++;
    }
    *text = text_from(*text, length);
    return length;
}

/* Appends digits to `number`, and returns how many. */
static int take_digits(Text *text, int64_t *number, int most) {
    int count = 0;
    for (; count < most && text->len && is_digit(text->ptr[0]); count++) {
        *number = *number * DECIMAL_BASE + (text->ptr[0] - '0');
        *text = text_from(*text, 1);
    }
    return count;
}

/* Racket prints percentages with exactly one decimal. */
static bool take_figure(Text *text, bool has_decimal, double *figure) {
    int64_t number = 0;
    if (!take_digits(text, &number, MOST_DIGITS) || (text->len && is_digit(text->ptr[0]))) {
        return false;
    }
    if (has_decimal && !(text_take_prefix(text, ".") && take_digits(text, &number, 1))) {
        return false;
    }
    *figure = has_decimal ? (double)number / DECIMAL_BASE : (double)number;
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
            if (!take_figure(text, *pattern == '~', &figures[count++])) {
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

static bool match_phrase(Text text, Mark *mark) {
    for (size_t i = 0; i < COUNT_OF(PHRASES); i++) {
        Text rest = text;
        if (PHRASES[i].pattern[0] == text.ptr[0] &&
            take_pattern(&rest, PHRASES[i].pattern, mark->figures)) {
            mark->kind = PHRASES[i].kind;
            if (mark->kind == MARK_HEADS) {
                mark->figures[0] = (double)take_run(&rest, '=');
            }
            mark->text = text_between(text.ptr, rest.ptr);
            return true;
        }
    }
    return false;
}

static bool match_rule(Text text, Mark *mark) {
    Text rest = text;
    if (take_run(&rest, '-') < SHORTEST_RULE) {
        return false;
    }
    mark->kind = MARK_RULE;
    mark->text = text_between(text.ptr, rest.ptr);
    return true;
}

bool racket_find_mark(Text text, const char *limit, Mark *mark) {
    for (const char *at = text.ptr; at < limit; at++) {
        if (!STARTS_MARK[(unsigned char)*at]) {
            continue;
        }
        Text rest = text_between(at, text_end(text));
        if (*at != '-' ? match_phrase(rest, mark)
                       : (at == text.ptr || is_space(at[-1])) && match_rule(rest, mark)) {
            return true;
        }
    }
    return false;
}
