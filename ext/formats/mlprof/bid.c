/* Finds where one of mlprof's reports starts in other text. */
#include "formats/mlprof/mlprof.h"
#include "text/log_prefix.h"

enum {
    NEARBY = KIB, /* holds the next few lines of a table */
};

static const char *line_start(Text text, const char *place) {
    Text before = text_between(text.ptr, place);
    before = text_from(before, before.len > NEARBY ? before.len - NEARBY : 0);
    return text_last_line(before).ptr;
}

static Text text_near(Text text, const char *place) {
    return text_head(text_between(place, text_end(text)), NEARBY);
}

const char *mlprof_end_of_prefix(Text text, const char *first, const char *later) {
    Text before = text_between(line_start(text, first), first);
    Text prefix = text_between(line_start(text, later), later);
    size_t size = log_prefix_size(prefix, before);
    return prefix.ptr > first && (size || !prefix.len) ? before.ptr + size : first;
}

/* The rule below the heads that start `text`, or NULL. */
static const char *rule_of_heads(Text text) {
    MlprofLayout layout;
    return mlprof_take_heads(&text, &layout) ? text_find(text, "--------") : NULL;
}

static const char *find_rule(Text text) {
    for (const char *heads; (heads = text_find(text, "function"));) {
        text = text_between(heads, text_end(text));
        const char *rule = rule_of_heads(text);
        if (rule) {
            return rule;
        }
        text = text_from(text, 1);
    }
    return NULL;
}

static bool starts_with_row(Text line) {
    MlprofPiece piece;
    return mlprof_take_piece(&line, &piece) && piece.type == MLPROF_PIECE_NUMBERS &&
           mlprof_is_function(text_trim(piece.before));
}

/* The oldest tables have no heads. */
static bool row_comes_next(Text prefix, Text rest) {
    for (Text line; text_take_field(&rest, '\n', &line);) {
        line = text_trim(text_from(line, log_prefix_size(prefix, line)));
        if (line.len) {
            return starts_with_row(line);
        }
    }
    return false;
}

/* Each of these is given the place of its keyword, and returns the start of the table, or NULL. */

static const char *start_at_totals(Text text, const char *keyword) {
    const char *number = mlprof_last_number(text_trim_end(text_between(text.ptr, keyword)));
    Text rest = text_near(text, number);
    MlprofTotals totals;
    bool is_totals = mlprof_take_totals(&rest, &totals);
    Text prefix = text_between(line_start(text, number), number);
    if (is_totals && totals.kind != MLPROF_COUNT && row_comes_next(prefix, rest)) {
        return number;
    }
    Text below = rest;
    Text line = NO_TEXT;
    (void)text_take_field(&below, '\n', &line);
    bool has_gc = is_totals && totals.gc != UNKNOWN;
    /* Other programs say "12 ticks" too, in the middle of a line. */
    bool could_head_table = is_totals ? has_gc || !text_trim(line).len || rule_of_heads(rest)
                                      : mlprof_ends_as_totals(line);
    const char *rule = could_head_table ? find_rule(rest) : NULL;
    if (rule) {
        return mlprof_end_of_prefix(text, number, rule);
    }
    return has_gc ? number : NULL;
}

static const char *start_at_heads(Text text, const char *keyword) {
    const char *rule = rule_of_heads(text_near(text, keyword));
    return rule ? mlprof_end_of_prefix(text, keyword, rule) : NULL;
}

/* A name is one word, but for a branch: "f.<case x :: xs>". */
static const char *start_of_name(Text name) {
    Text word = text_take_last_word(&name);
    bool is_branch = text_ends_with(word, ">");
    while (is_branch && !text_find_char(word, '<') && text_trim(name).len) {
        word = text_take_last_word(&name);
    }
    return word.ptr;
}

static const char *start_at_row(Text text, const char *keyword) {
    Text rest = text_near(text, line_start(text, keyword));
    Text line;
    MlprofPiece piece;
    if (!text_take_field(&rest, '\n', &line) || !mlprof_take_piece(&line, &piece) ||
        piece.type != MLPROF_PIECE_NUMBERS) {
        return NULL;
    }
    Text label = text_trim(piece.before);
    bool is_own = text_ends_with(label, "<gc>") || mlprof_is_ml_function(label);
    return is_own ? start_of_name(mlprof_source(label).name) : NULL;
}

typedef struct {
    const char *keyword;
    const char *(*find_start)(Text text, const char *keyword);
} MlprofKeyword;

static const char *first_start(Text text, const MlprofKeyword *keywords, size_t count) {
    const char *first = NULL;
    for (size_t i = 0; i < count; i++) {
        Text rest = first ? text_between(text.ptr, first) : text;
        for (const char *at; (at = text_find(rest, keywords[i].keyword));) {
            const char *start = keywords[i].find_start(text, at);
            if (start) {
                first = start;
                break;
            }
            rest = text_between(at + 1, text_end(rest));
        }
    }
    return first;
}

/* Rows that nothing marks as MLton's can stand above one that is. */
static const char *first_of_rows(Text text, const char *start) {
    const char *first = line_start(text, start);
    Text prefix = text_between(first, start);
    while (first > text.ptr) {
        Text above = text_between(line_start(text, first - 1), first - 1);
        Text own = text_trim(text_from(above, log_prefix_size(prefix, above)));
        if (own.len && !starts_with_row(own)) {
            break;
        }
        first = above.ptr;
    }
    return first;
}

Bid mlprof_bid_table(const Probe *probe) {
    static const MlprofKeyword headings[] = {
        {"seconds of CPU time", start_at_totals},
        {"bytes allocated", start_at_totals},
        {"ticks", start_at_totals},
        {"function", start_at_heads},
    };
    static const MlprofKeyword rows[] = {
        {"<gc>", start_at_row},
        {".sml: ", start_at_row},
        {".fun: ", start_at_row},
    };
    const char *start = first_start(probe->head, headings, COUNT_OF(headings));
    if (start) {
        return bid_at(BID_STRONG, start);
    }
    start = first_start(probe->head, rows, COUNT_OF(rows));
    return start ? (Bid){BID_FAIR, start, first_of_rows(probe->head, start)} : NO_BID;
}
