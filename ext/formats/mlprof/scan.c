/* Finds the pieces of mlprof's table in text. It goes by words, not columns or lines, since a table
 * that was copied from a web page can be all on one line. */
#include "formats/mlprof/mlprof.h"

#include "base/number.h"

enum {
    SHORTEST_RULE = 8, /* as wide as "function" */
    LONGEST_NUMBER = 32,
};

static bool take_whole_word(Text *text, const char *word) {
    Text rest = *text;
    if (!text_take_phrase(&rest, word) || (rest.len && !is_space(rest.ptr[0]))) {
        return false;
    }
    *text = rest;
    return true;
}

/* The totals lines. */

typedef struct {
    MlprofKind kind;
    bool (*take_number)(Text *text, int64_t *value);
    const char *after_program;
    const char *after_gc;
} MlprofTotalsForm;

static const MlprofTotalsForm TOTALS_FORMS[] = {
    {MLPROF_TIME, mlprof_take_seconds, "seconds of CPU time", "seconds GC)"},
    {MLPROF_ALLOC, mlprof_take_count, "bytes allocated", "bytes by GC)"},
    {MLPROF_COUNT, mlprof_take_count, "ticks", NULL},
};

static bool take_totals_of_form(Text *text, const MlprofTotalsForm *form, MlprofTotals *totals) {
    Text rest = *text;
    *totals = (MlprofTotals){form->kind, 0, UNKNOWN};
    if (!form->take_number(&rest, &totals->program) ||
        !take_whole_word(&rest, form->after_program)) {
        return false;
    }
    /* Without the whole of its GC clause, the line would give too low a total. */
    if (text_take_phrase(&rest, "(") && !(form->after_gc && form->take_number(&rest, &totals->gc) &&
                                          text_take_phrase(&rest, form->after_gc))) {
        return false;
    }
    *text = rest;
    return true;
}

bool mlprof_take_totals(Text *text, MlprofTotals *totals) {
    for (size_t i = 0; i < COUNT_OF(TOTALS_FORMS); i++) {
        if (take_totals_of_form(text, &TOTALS_FORMS[i], totals)) {
            return true;
        }
    }
    return false;
}

bool mlprof_ends_as_totals(Text line) {
    line = text_trim_end(line);
    return text_ends_with(line, " seconds GC)") || text_ends_with(line, " bytes by GC)");
}

const char *mlprof_last_number(Text text) {
    Text before = text;
    while (before.len && text.len - before.len < LONGEST_NUMBER &&
           text_is_made_of(text_from(before, before.len - 1), "0123456789.,")) {
        before.len--;
    }
    const char *start = text_end(before);
    while (start < text_end(text) && !is_digit(*start)) {
        start++; /* past the dots of "working...6.50" */
    }
    (void)(text_take_suffix(&before, "e") || text_take_suffix(&before, "e+"));
    bool is_end_of_number =
        before.len && text_is_made_of(text_from(before, before.len - 1), "0123456789,");
    return is_end_of_number ? text_end(text) : start;
}

/* The other pieces. */

bool mlprof_take_heads(Text *text, MlprofLayout *layout) {
    Text rest = *text;
    if (!take_whole_word(&rest, "function") || !take_whole_word(&rest, "cur")) {
        return false;
    }
    bool has_raw = take_whole_word(&rest, "raw");
    bool has_stack = take_whole_word(&rest, has_raw ? "stack raw GC raw" : "stack GC");
    *layout = (MlprofLayout){has_stack ? MLPROF_COLUMNS : 1,
                             has_raw ? MLPROF_RAW_COUNT : MLPROF_RAW_NONE};
    *text = rest;
    return true;
}

static bool take_rule(Text *text) {
    Text rest = *text;
    Text first = text_take_word(&rest);
    if (first.len < SHORTEST_RULE || !text_is_made_of(first, "-")) {
        return false;
    }
    bool has_columns = false;
    while (text_is_made_of(text_take_word(&rest), "-")) {
        has_columns = true;
        *text = rest;
    }
    return has_columns;
}

/* Tries each other piece that can start in `word`, the first of `text`. Returns its start, or NULL.
 */
static const char *take_piece_at(Text word, Text *text, MlprofPiece *piece) {
    if (is_digit(word.ptr[word.len - 1])) {
        const char *start = mlprof_last_number(word);
        Text rest = text_between(start, text_end(*text));
        if (start < text_end(word) && mlprof_take_totals(&rest, &piece->totals)) {
            piece->type = MLPROF_PIECE_TOTALS;
            *text = rest;
            return start;
        }
    }
    if (word.ptr[0] == 'f' && mlprof_take_heads(text, &piece->numbers.layout)) {
        piece->type = MLPROF_PIECE_HEADS;
        return word.ptr;
    }
    if (word.ptr[0] == '-' && take_rule(text)) {
        piece->type = MLPROF_PIECE_RULE;
        return word.ptr;
    }
    return NULL;
}

bool mlprof_take_piece(Text *line, MlprofPiece *piece) {
    Text rest = text_trim_start(*line);
    if (rest.len == 0) {
        return false;
    }
    *piece = (MlprofPiece){.type = MLPROF_PIECE_TEXT, .before = *line};
    while (rest.len) {
        /* Tried before the word's end is sought, as a long word could hold many of these. */
        const char *word = rest.ptr;
        if (is_digit(*word) && mlprof_take_numbers(&rest, &piece->numbers)) {
            piece->type = MLPROF_PIECE_NUMBERS;
            piece->before = text_between(line->ptr, word);
            break;
        }
        Text after_word = rest;
        const char *start = take_piece_at(text_take_word(&after_word), &rest, piece);
        if (start) {
            piece->before = text_between(line->ptr, start);
            break;
        }
        rest = text_trim_start(after_word);
    }
    *line = rest;
    return true;
}

/* Telling rows from the text around them. */

static bool is_ml_path(Text path) {
    return text_ends_with(path, ".sml") || text_ends_with(path, ".fun") ||
           text_ends_with(path, ".sig");
}

bool mlprof_is_ml_function(Text label) {
    return text_is(label, "<gc>") || is_ml_path(mlprof_source(label).file);
}

bool mlprof_is_function(Text label) {
    MlprofSource source = mlprof_source(label);
    if (source.file.len || source.name.len < label.len) {
        return true;
    }
    Text first = text_take_word(&label);
    if (label.len) {
        return text_find_char(first, '<') && text_find_char(label, '>');
    }
    /* "Total:" is no identifier, but "+:" is one. */
    return first.len == 1 ||
           (first.len > 1 && !(text_ends_with(first, ":") && is_letter(first.ptr[first.len - 2])));
}

bool mlprof_could_start_row(Text text) {
    Text name = text_take_word(&text);
    if (name.len == 0 || !(is_letter(name.ptr[0]) || name.ptr[0] == '<') ||
        text_starts_with(name, "</")) {
        return false;
    }
    if (text_find(name, ".<")) {
        return true;
    }
    if (text_take_prefix(&text, "  ") && text.len && !is_space(text.ptr[0])) {
        return true; /* the path follows, and can hold spaces */
    }
    text_take_word(&text); /* the path, or the start of a number */
    return text.len == 0 || text_is_made_of(text, "0123456789.- \t");
}

bool mlprof_is_dashes(Text text) {
    return text_is_made_of(text, "- ");
}
