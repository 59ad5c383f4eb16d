#include "formats/mlprof/lines.h"

#include "base/number.h"

enum {
    MOST_PARTS = 6 /* of one wrapped line */
};

static bool is_head(Text word) {
    return text_is(word, "cur") || text_is(word, "raw") || text_is(word, "stack") ||
           text_is(word, "GC");
}

/* A quick test that spares nearly every line the others. */
static bool could_be_rest(Text next) {
    Text word = text_take_word(&next);
    return word.len && (is_digit(word.ptr[0]) || word.ptr[0] == '(' || text_ends_with(word, ":") ||
                        is_head(word));
}

static MlprofPiece last_piece(Text line) {
    MlprofPiece last = {.type = MLPROF_PIECE_TEXT};
    for (MlprofPiece piece; mlprof_take_piece(&line, &piece);) {
        last = piece;
    }
    return last;
}

/* True for numbers after nothing, or after no more than a position or the end of one. */
static bool is_nameless_row(Text text) {
    MlprofPiece piece;
    if (!mlprof_take_piece(&text, &piece) || piece.type != MLPROF_PIECE_NUMBERS) {
        return false;
    }
    Text label = text_trim(piece.before);
    MlprofSource source = mlprof_source(label);
    int64_t line;
    return (source.file.len && source.file.ptr == label.ptr) ||
           (parse_unsigned(label, &line) || label.len == 0);
}

static bool starts_with_bracketed_number(Text text) {
    return text_take_prefix(&text, "(") && text.len && is_digit(text.ptr[0]);
}

static bool carries_on(Text line, Text next, int columns) {
    MlprofPiece last = last_piece(line);
    MlprofNumbers numbers;
    switch (last.type) {
    case MLPROF_PIECE_TOTALS:
        return last.totals.gc == UNKNOWN && starts_with_bracketed_number(next) &&
               text_find(next, "GC)");
    case MLPROF_PIECE_HEADS:
        return is_head(text_take_word(&next));
    case MLPROF_PIECE_NUMBERS:
        return (text_ends_with(line, "%") && starts_with_bracketed_number(next)) ||
               (last.numbers.layout.columns < columns && mlprof_take_numbers(&next, &numbers));
    case MLPROF_PIECE_TEXT:
        if (text_is(text_trim(last.before), "function")) {
            return text_is(text_take_word(&next), "cur");
        }
        return columns && is_nameless_row(next) &&
               (mlprof_could_start_row(last.before) ||
                mlprof_is_ml_function(text_trim(last.before)));
    default:
        return false;
    }
}

bool mlprof_next_line(Input *input, int columns, MlprofLine *line) {
    Text part;
    if (!input_next_line(input, &part)) {
        return false;
    }
    line->number = input->line;
    line->joined.len = 0;
    for (int count = 1;; count++) {
        buffer_add(&line->joined, text_trim_end(part));
        line->text = buffer_text(&line->joined);
        line->is_wrapped = count > 1;
        line->is_unterminated = input_line_is_unterminated(input);
        if (count == MOST_PARTS || !input_next_line(input, &part)) {
            return true;
        }
        if (!could_be_rest(part) || !carries_on(line->text, text_trim(part), columns)) {
            input_unread_line(input, part);
            return true;
        }
        /* As between a name and its path. */
        buffer_add_string(&line->joined, "  ");
        part = text_trim_start(part);
    }
}
