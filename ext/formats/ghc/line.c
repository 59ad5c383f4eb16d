#include "formats/ghc/line.h"

#include "base/number.h"

enum {
    US_PER_MS = 1000
};

/* Takes `words` with any spacing before and between them. */
static bool take_words(Text *text, const char *words) {
    Text rest = *text;
    Text wanted = text_of(words);
    for (Text word; (word = text_take_word(&wanted)).len;) {
        rest = text_trim_start(rest);
        if (!text_equal(text_head(rest, word.len), word)) {
            return false;
        }
        rest = text_from(rest, word.len);
    }
    *text = text_trim_start(rest);
    return true;
}

/* It must have decimals, so that one that is cut short is not taken. */
static bool parse_decimal(Text word, double *value) {
    char mark = text_find_char(word, ',') ? ',' : '.';
    return text_find_char(word, mark) && is_digit(word.ptr[0]) && is_digit(text_end(word)[-1]) &&
           take_real_with_mark(&word, mark, value) && !word.len;
}

bool ghc_parse_title(Text line, Text *date) {
    const char *title = text_find(line, "Time and Allocation Profiling Report");
    if (title) {
        *date = text_trim(text_between(line.ptr, title));
    }
    return title != NULL;
}

/* "total time = 0.34 secs (340 ticks @ 1000 us, 1 processor)"; once "(17 ticks @ 20 ms)". */
bool ghc_parse_time(Text line, GhcTime *time) {
    if (!take_words(&line, "total time =") ||
        !parse_decimal(text_take_word(&line), &time->seconds) || !take_words(&line, "secs (") ||
        !take_unsigned(&line, &time->ticks) || !take_words(&line, "ticks @") ||
        !take_unsigned(&line, &time->tick_us)) {
        return false;
    }
    time->processors = UNKNOWN;
    if (take_words(&line, "ms")) {
        return !__builtin_mul_overflow(time->tick_us, US_PER_MS, &time->tick_us);
    }
    return take_words(&line, "us") &&
           (!take_words(&line, ",") || take_unsigned(&line, &time->processors));
}

bool ghc_parse_alloc(Text line, double *bytes) {
    if (!take_words(&line, "total alloc =")) {
        return false;
    }
    Text digits = text_take_word(&line);
    double sum = 0;
    for (size_t i = 0; i < digits.len; i++) {
        if (is_digit(digits.ptr[i])) {
            sum = sum * DECIMAL_BASE + (digits.ptr[i] - '0');
        } else if (digits.ptr[i] != ',') {
            return false;
        }
    }
    *bytes = sum;
    return take_words(&line, "bytes") && sum <= (double)UINT64_MAX;
}

bool ghc_parse_heads(Text line, GhcColumns *columns) {
    if (!take_words(&line, "COST CENTRE MODULE")) {
        return false;
    }
    columns->has_source = take_words(&line, "SRC");
    columns->has_number = take_words(&line, "no.");
    columns->is_tree = take_words(&line, "entries");
    if (!take_words(&line, columns->is_tree ? "%time %alloc %time %alloc" : "%time %alloc")) {
        return false;
    }
    columns->has_counts = take_words(&line, "ticks bytes");
    return !line.len;
}

bool ghc_starts_text(Text line) {
    GhcTime time;
    GhcColumns columns;
    return ghc_parse_time(line, &time) || (ghc_parse_heads(line, &columns) && columns.is_tree);
}

static bool take_last_percentages(Text *line, double values[GHC_MEASURES]) {
    for (int measure = GHC_MEASURES - 1; measure >= 0; measure--) {
        if (!parse_decimal(text_take_last_word(line), &values[measure]) ||
            values[measure] > PERCENT) {
            return false;
        }
    }
    return true;
}

static bool take_last_counts(Text *line, double values[GHC_MEASURES]) {
    for (int measure = GHC_MEASURES - 1; measure >= 0; measure--) {
        int64_t count = 0;
        if (!parse_unsigned(text_take_last_word(line), &count)) {
            return false;
        }
        values[measure] = (double)count;
    }
    return true;
}

static bool take_numbers(Text *line, GhcColumns columns, GhcLine *row) {
    if (columns.has_counts && !take_last_counts(line, row->counts)) {
        return false;
    }
    if (!columns.is_tree) {
        /* More percentages mean a row of a tree that has lost its heads. */
        double more[GHC_MEASURES];
        return take_last_percentages(line, row->individual) &&
               !take_last_percentages(&(Text){line->ptr, line->len}, more);
    }
    int64_t number = 0;
    return take_last_percentages(line, row->inherited) &&
           take_last_percentages(line, row->individual) &&
           parse_unsigned(text_take_last_word(line), &row->entries) &&
           (!columns.has_number || parse_unsigned(text_take_last_word(line), &number));
}

static bool can_be_module(Text word) {
    bool is_lower = word.ptr[0] >= 'a' && word.ptr[0] <= 'z';
    return !is_lower && (is_letter(word.ptr[0]) || (unsigned char)word.ptr[0] > INT8_MAX);
}

/* Paths can hold spaces, and so can the labels that plugins make. A module's name cannot. */
static bool split_names(Text names, GhcColumns columns, GhcLine *row) {
    if (!columns.has_source) {
        row->module = text_take_last_word(&names);
        row->label = text_trim(names);
        return row->label.len > 0;
    }
    Text rest = names;
    text_take_word(&rest);
    while ((row->module = text_take_word(&rest)).len) {
        if (can_be_module(row->module)) {
            row->label = text_trim(text_between(names.ptr, row->module.ptr));
            row->source = text_trim(rest);
            return true;
        }
    }
    return false;
}

bool ghc_parse_row(Text line, GhcColumns columns, GhcLine *row) {
    *row = (GhcLine){.indent = line.len - text_trim_start(line).len, .entries = UNKNOWN};
    return take_numbers(&line, columns, row) && split_names(line, columns, row);
}
