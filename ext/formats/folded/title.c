#include "formats/folded/title.h"

enum {
    WORDS_OF_A_TITLE = 3,
    FIRST_YEAR = 2000,
    LAST_YEAR = 2050,
};

static const char *const LIKELY_WORDS[] = {"Profile", "Profiling", "Results", "Run",    "Page",
                                           "Total",   "Samples",   "Version", "Figure", "Listing"};
static const char *const DOUBTFUL_WORDS[] = {
    "Build", "Test",    "Report",  "Trial", "Attempt", "Iteration", "Example", "Benchmark",
    "Time",  "Elapsed", "elapsed", "total", "TOTAL",   "run",       "profile"};
/* `time -p` prints these, with decimals. */
static const char *const TIMES[] = {"real", "user", "sys"};

static bool is_capitalised(Text word) {
    for (size_t i = 0; i < word.len; i++) {
        bool is_capital = word.ptr[i] < 'a';
        if (!is_letter(word.ptr[i]) || is_capital != (i == 0)) {
            return false;
        }
    }
    return word.len > 1;
}

static bool reads_as_prose(Text name) {
    size_t count = 0;
    for (Text word, rest = name; (word = text_take_word(&rest)).len;) {
        if (++count == WORDS_OF_A_TITLE ||
            text_is_one_of(word, DOUBTFUL_WORDS, COUNT_OF(DOUBTFUL_WORDS))) {
            return true;
        }
    }
    return text_ends_with(name, ":");
}

TitleOdds folded_title_odds(const FoldedLine *line) {
    if (line->kind == FOLDED_FRAMES) {
        return TITLE_NO;
    }
    Text name = text_head(line->stack, line->shorter_stack_size);
    Text rest = name;
    Text first = text_take_word(&rest);
    if (line->kind == FOLDED_NAME && rest.len) {
        return TITLE_NO; /* it has a file */
    }
    if (text_is_one_of(first, LIKELY_WORDS, COUNT_OF(LIKELY_WORDS)) ||
        (text_is_one_of(name, TIMES, COUNT_OF(TIMES)) && line->has_decimals)) {
        return TITLE_LIKELY;
    }
    bool could_be_year = line->count >= FIRST_YEAR && line->count <= LAST_YEAR;
    if (reads_as_prose(name) || (could_be_year && is_capitalised(first))) {
        return TITLE_PERHAPS;
    }
    return line->kind == FOLDED_PHRASE || is_capitalised(first) ? TITLE_IF_APART : TITLE_NO;
}
