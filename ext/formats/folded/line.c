#include "formats/folded/line.h"

#include "base/number.h"
#include "model/frame_text.h"
#include "read/report_text.h"

enum {
    DIGITS_IN_GROUP = 3,
    CONVINCING_RUN = 3, /* lines of frames in a row, which prose and source code do not have */
    LINES_TRIED = 200,
    LINES_PER_STACK = 4,
    NAMES_PER_ODD_LINE = 10,
};

typedef enum {
    NUMBER_NONE,
    NUMBER_CLEAR,
    NUMBER_UNCLEAR,
} NumberKind;

static bool may_be_in_number(char c) {
    return is_digit(c) || c == '.' || c == ',' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

/* A comma before three digits may group thousands. Any other is a decimal comma. */
static NumberKind parse_count(Text word, double *count) {
    if (parse_real(word, count)) {
        return NUMBER_CLEAR;
    }
    const char *comma = text_find_last_char(word, ',');
    if (!comma) {
        return NUMBER_NONE;
    }
    if (text_end(word) - (comma + 1) == DIGITS_IN_GROUP && !text_starts_with(word, "0,")) {
        return NUMBER_UNCLEAR;
    }
    return take_real_with_mark(&word, ',', count) && !word.len ? NUMBER_CLEAR : NUMBER_NONE;
}

/* Shortens `text` only for a clear number. */
static NumberKind take_last_count(Text *text, double *count) {
    size_t start = text->len;
    if (!start || !is_digit(text->ptr[start - 1])) {
        return NUMBER_NONE;
    }
    while (start && may_be_in_number(text->ptr[start - 1])) {
        start--;
    }
    if (start && !is_space(text->ptr[start - 1])) {
        return NUMBER_NONE;
    }
    NumberKind kind = parse_count(text_from(*text, start), count);
    if (kind == NUMBER_CLEAR) {
        Text before = text_trim_end(text_head(*text, start));
        /* perf names some frames with nothing but a space. */
        *text = text_ends_with(before, ";") ? text_head(*text, start - 1) : before;
    }
    return kind;
}

bool folded_has_frames(Text text) {
    for (const char *semicolon; (semicolon = text_find_char(text, ';'));) {
        text = text_between(semicolon + 1, text_end(text));
        if (text.len && !is_space(text.ptr[0])) {
            return true;
        }
    }
    return false;
}

static FoldedKind kind_of_stack(const FoldedLine *line) {
    if (folded_has_frames(line->stack)) {
        return FOLDED_FRAMES;
    }
    Text name = text_head(line->stack, line->shorter_stack_size);
    Text rest = name;
    bool is_word = text_take_word(&rest).len && !rest.len && !text_ends_with(name, ":");
    return is_word || frame_text_split(name).file.ptr ? FOLDED_NAME : FOLDED_PHRASE;
}

static FoldedLine parse_counts(Text text) {
    FoldedLine line = {.kind = FOLDED_NO_COUNT, .stack = text};
    NumberKind number = take_last_count(&line.stack, &line.count);
    if (number == NUMBER_CLEAR) {
        Text shorter = line.stack;
        line.has_two_counts = take_last_count(&shorter, &line.first_count) == NUMBER_CLEAR;
        line.shorter_stack_size = shorter.len;
        line.kind = kind_of_stack(&line);
        if (line.kind != FOLDED_FRAMES) {
            Text count = text_from(text, line.stack.len);
            line.has_decimals = text_find_char(count, '.') || text_find_char(count, ',');
        }
    } else if (number == NUMBER_UNCLEAR && folded_has_frames(text)) {
        line.kind = FOLDED_UNCLEAR_COUNT;
    }
    return line;
}

FoldedLine folded_parse_line(Text text) {
    text = text_trim(text);
    if (!text.len) {
        return (FoldedLine){.kind = FOLDED_BLANK};
    }
    FoldedLine line = parse_counts(text);
    /* Names start with "#" too: "#<Class:Job>", "#%app". */
    if (text.ptr[0] == '#' && (line.kind < FOLDED_NAME || is_space(text.ptr[1]))) {
        line.kind = FOLDED_COMMENT;
    }
    return line;
}

typedef struct {
    size_t lines; /* without blank ones, comments and prompts */
    size_t with_frames;
    size_t names;
    size_t phrases;
    size_t with_space;      /* in what comes before the last count */
    size_t with_one_count;  /* of the names */
    size_t odd_lines;       /* with no count */
    size_t inner_odd_lines; /* those before the last name and after the first */
    size_t odd_lines_before;
    size_t run;
} Census;

static void count_name(Census *census, const FoldedLine *line) {
    if (!census->names) {
        census->odd_lines_before = census->odd_lines;
    }
    census->names++;
    census->inner_odd_lines = census->odd_lines - census->odd_lines_before;
    census->with_one_count += !line->has_two_counts;
    census->with_space += line->has_two_counts;
}

static void count_line(Census *census, const FoldedLine *line) {
    if (line->kind == FOLDED_BLANK || line->kind == FOLDED_COMMENT) {
        return;
    }
    census->lines++;
    if (line->kind == FOLDED_FRAMES || line->kind == FOLDED_UNCLEAR_COUNT) {
        census->with_frames++;
        census->run++;
    } else if (line->kind == FOLDED_NAME) {
        count_name(census, line);
    } else if (line->kind == FOLDED_PHRASE) {
        census->phrases += line->stack.len > 0;
    } else {
        census->odd_lines++;
        census->run = 0;
    }
}

/* With no semicolon to go by, it must be a list of single words and their counts. */
static bool is_list_of_names(const Census *census) {
    bool has_spaces = census->phrases || (census->with_space && census->with_one_count);
    return !has_spaces && census->names > census->odd_lines &&
           census->inner_odd_lines * NAMES_PER_ODD_LINE <= census->names;
}

static bool is_mostly_stacks(const Census *census) {
    return census->odd_lines * 2 <= census->lines ||
           (census->with_frames > 1 && census->with_frames * LINES_PER_STACK >= census->lines);
}

Bid folded_bid(const Probe *probe) {
    Census census = {0};
    Text rest = probe->head;
    for (Text text; census.run < CONVINCING_RUN && census.lines < LINES_TRIED &&
                    text_take_field(&rest, '\n', &text);) {
        if (!census.lines && text_is(text_trim(text), FOLDED_MARK)) {
            return bid_at(BID_STRONG, NULL);
        }
        if (probe->is_whole || text_end(text) != text_end(probe->head)) {
            FoldedLine line = folded_parse_line(text);
            if (line.kind >= FOLDED_NAME || !report_is_prompt(text)) {
                count_line(&census, &line);
            }
        }
    }
    if (census.run >= CONVINCING_RUN || census.with_frames > census.odd_lines) {
        return bid_at(BID_FAIR, NULL);
    }
    bool is_likely = census.with_frames ? is_mostly_stacks(&census) : is_list_of_names(&census);
    return bid_at(is_likely ? BID_WEAK : BID_NONE, NULL);
}
