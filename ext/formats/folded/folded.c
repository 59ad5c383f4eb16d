/* Folded stacks, as FlameGraph's stackcollapse scripts write them.
 *
 * Any line that ends in a number could be a stack, and so could a title. This file decides which
 * lines are: one in doubt is held until it is known whether stacks stand on both sides of it. */
#include "formats/folded/samples.h"
#include "formats/folded/title.h"
#include "read/bad_number.h"
#include "read/report_text.h"
#include "read/split.h"

enum {
    PAIRS_THAT_SHOW_A_CUT = 3,
};

typedef struct {
    FoldedLine line;
    int64_t number;
    int64_t last_number; /* lines without a count are held as one run */
    bool looks_damaged;  /* no count, but otherwise like a stack */
} HeldLine;

typedef struct {
    Reading *reading;
    Profile *profile; /* NULL until a line belongs to it */
    FoldedSamples *samples;
    bool is_marked;

    ARRAY(HeldLine) held;   /* since the last sure stack */
    ARRAY(HeldLine) titles; /* likely ones, unless stacks further on have a frame of that name */
    Arena held_texts;
    int64_t last_stack_number; /* 0 before the first */
    Buffer last_root;
    bool has_adjacent_stacks; /* so a blank line sets text apart, and is no double spacing */
} FoldedReader;

static void begin_profile(FoldedReader *reader) {
    if (!reader->profile) {
        reader->profile = reading_add_profile(reader->reading, true);
        reader->samples = folded_samples_new(reader->reading->scratch, reader->profile);
    }
}

static bool looks_damaged(const FoldedReader *reader, Text text) {
    Text root = buffer_text(&reader->last_root);
    if (text_ends_with(text, ";")) {
        text.len--;
    }
    /* Roots that differ in their line alone are the same up to there. */
    const char *colon = text_ends_with(root, ")") ? text_find_last_char(root, ':') : NULL;
    root = colon ? text_between(root.ptr, colon) : root;
    bool is_cut_in_root =
        input_line_is_unterminated(reader->reading->input) &&
        text_equal(text_head(root, text.len), colon ? text_head(text, root.len) : text);
    return is_cut_in_root || (folded_has_frames(text) && !report_is_prompt(text));
}

static bool continues_run(const HeldLine *last, const HeldLine *next) {
    return last->line.kind == FOLDED_NO_COUNT && last->last_number + 1 == next->number &&
           last->looks_damaged == next->looks_damaged;
}

static bool is_known_stack(Text text, const void *samples) {
    FoldedLine line = folded_parse_line(text);
    bool is_known_name =
        line.kind == FOLDED_NAME && samples && folded_samples_has_frame(samples, line.stack);
    return (line.kind == FOLDED_FRAMES || is_known_name) && !report_is_prompt(text);
}

static void hold(FoldedReader *reader, FoldedLine line) {
    Heap *scratch = reader->reading->scratch;
    int64_t number = reader->reading->input->line;
    HeldLine held = {line, number, number, false};
    if (line.kind == FOLDED_NO_COUNT) {
        held.looks_damaged = looks_damaged(reader, line.stack);
        refuse_bad_number(reader->reading, number, line.stack, is_known_stack, reader->samples);
        held.line.stack = NO_TEXT;
        if (reader->held.count && continues_run(&array_last(&reader->held), &held)) {
            array_last(&reader->held).last_number = number;
            return;
        }
    } else {
        held.line.stack = arena_copy(scratch, &reader->held_texts, line.stack);
    }
    array_append(scratch, &reader->held, held);
}

static void warn_no_count(const FoldedReader *reader, const HeldLine *held) {
    if (held->number == held->last_number) {
        profile_note(reader->profile, held->looks_damaged, held->number,
                     "this line does not end in a count; it is left out");
    } else {
        profile_note(reader->profile, held->looks_damaged, held->number,
                     "the lines from here to line %lld do not end in a count; they are left out",
                     (long long)held->last_number);
    }
}

static void release_inner_lines(FoldedReader *reader) {
    for (size_t i = 0; i < reader->held.count; i++) {
        const HeldLine *held = &reader->held.items[i];
        task_step(reader->reading->task);
        if (held->line.kind == FOLDED_NO_COUNT) {
            warn_no_count(reader, held);
        } else {
            folded_samples_add(reader->samples, &held->line);
        }
    }
    reader->held.count = 0;
}

/* Where the stacks meet the text around them. */
typedef struct {
    bool is_above;
    bool blank_sets_apart;
    int64_t stack_number; /* of the nearest sure stack */
    Text root;            /* its first frame */
} Border;

/* How many of the held lines, from the border outwards, join on to the stacks. */
static size_t count_joined_lines(const FoldedReader *reader, const Border *border) {
    size_t count = reader->held.count;
    int64_t inner_number = border->stack_number;
    bool follows_bare_count = false;
    for (size_t joined = 0; joined < count; joined++) {
        const HeldLine *held = &reader->held.items[border->is_above ? count - 1 - joined : joined];
        int64_t gap =
            border->is_above ? inner_number - held->last_number : held->number - inner_number;
        bool is_phrase = held->line.kind != FOLDED_NO_COUNT;
        bool is_text = is_phrase ? report_is_prompt(held->line.stack) : !held->looks_damaged;
        if (is_text || (is_phrase && gap > 1 && border->blank_sets_apart)) {
            return joined;
        }
        /* Several bare numbers are the line numbers of a web page. */
        bool is_bare_count = is_phrase && !held->line.stack.len;
        if (is_bare_count && follows_bare_count) {
            return joined - 1;
        }
        follows_bare_count = is_bare_count;
        inner_number = border->is_above ? held->number : held->last_number;
    }
    return count;
}

static bool has_frame(const FoldedReader *reader, const FoldedLine *line) {
    return folded_samples_has_frame(reader->samples, line->stack) ||
           folded_samples_has_frame(reader->samples,
                                    text_head(line->stack, line->shorter_stack_size));
}

static void release_outer_line(FoldedReader *reader, const Border *border, const HeldLine *held,
                               bool is_joined) {
    const FoldedLine *line = &held->line;
    if (line->kind == FOLDED_NO_COUNT) {
        if (is_joined) {
            warn_no_count(reader, held);
        }
        return;
    }
    Text name = text_head(line->stack, line->shorter_stack_size);
    if (name.len && (text_equal(name, border->root) || has_frame(reader, line))) {
        folded_samples_add(reader->samples, line);
        return;
    }
    TitleOdds odds = folded_title_odds(line);
    if (odds == TITLE_LIKELY) {
        array_append(reader->reading->scratch, &reader->titles, *held);
    } else if (is_joined || line->kind == FOLDED_NAME) {
        if (odds == TITLE_PERHAPS || !is_joined) {
            profile_warn(reader->profile, held->number,
                         "\"%.*s\" could be a title or a note; it is counted as a stack, unless "
                         "you put \"# \" before it",
                         QUOTED(name));
        }
        folded_samples_add(reader->samples, line);
    }
}

static void release_titles(FoldedReader *reader) {
    for (size_t i = 0; i < reader->titles.count; i++) {
        task_step(reader->reading->task);
        if (has_frame(reader, &reader->titles.items[i].line)) {
            folded_samples_add(reader->samples, &reader->titles.items[i].line);
        }
    }
}

static void release_outer_lines(FoldedReader *reader, const Border *border) {
    size_t count = reader->held.count;
    size_t joined = count_joined_lines(reader, border);
    for (size_t i = 0; i < count; i++) {
        task_step(reader->reading->task);
        bool is_joined = border->is_above ? i >= count - joined : i < joined;
        release_outer_line(reader, border, &reader->held.items[i], is_joined);
    }
    reader->held.count = 0;
}

static Text root_of(Text stack) {
    const char *semicolon = text_find_char(stack, ';');
    return semicolon ? text_between(stack.ptr, semicolon) : stack;
}

static void release_lines_above(FoldedReader *reader, const FoldedLine *first) {
    const Input *input = reader->reading->input;
    Border border = {
        .is_above = true,
        .blank_sets_apart = !text_starts_with(input_window(input), "\n"),
        .stack_number = input->line,
        .root = root_of(first->stack),
    };
    release_outer_lines(reader, &border);
}

static void add_stack(FoldedReader *reader, const FoldedLine *line) {
    const Input *input = reader->reading->input;
    begin_profile(reader);
    if (reader->last_stack_number) {
        reader->has_adjacent_stacks |= reader->last_stack_number + 1 == input->line;
        release_inner_lines(reader);
    } else {
        release_lines_above(reader, line);
    }
    reader->last_stack_number = input->line;
    if (!line->has_two_counts && input_line_is_unterminated(input) &&
        folded_samples_pair_count(reader->samples) >= PAIRS_THAT_SHOW_A_CUT) {
        profile_lose(reader->profile, input->line,
                     "the file ends before this line's second count; the line is left out");
        return;
    }
    folded_samples_add(reader->samples, line);
    /* Only a line at the end of a window can come just before the cut end of the file. */
    if (!text_find_char(input_window(input), '\n')) {
        reader->last_root.len = 0;
        buffer_add(&reader->last_root, root_of(line->stack));
    }
}

static void read_comment(FoldedReader *reader, Text text) {
    if (!reader->profile && text_is(text_trim(text), FOLDED_MARK)) {
        begin_profile(reader);
        folded_samples_use_one_count(reader->samples);
        reader->is_marked = true;
        reader->held.count = 0;
        reader->last_stack_number = reader->reading->input->line;
    }
}

static bool is_sure_stack(const FoldedReader *reader, const FoldedLine *line) {
    return line->kind == FOLDED_FRAMES ||
           (line->kind >= FOLDED_PHRASE &&
            (reader->is_marked || folded_title_odds(line) == TITLE_NO));
}

static void read_line(FoldedReader *reader, Text text) {
    FoldedLine line = folded_parse_line(text);
    if (is_sure_stack(reader, &line)) {
        add_stack(reader, &line);
        return;
    }
    if (line.kind >= FOLDED_PHRASE || line.kind == FOLDED_NO_COUNT) {
        hold(reader, line);
    } else if (line.kind == FOLDED_COMMENT) {
        read_comment(reader, text);
    } else if (line.kind == FOLDED_UNCLEAR_COUNT) {
        Text count = text_take_last_word(&line.stack);
        input_fail(reader->reading->input,
                   "the comma in %.*s could group thousands or start a fraction; write counts "
                   "without groups, and with a decimal point",
                   QUOTED(count));
    }
}

/* In a file with no sure stack, the lines in doubt are what was meant. */
static void release_all_phrases(FoldedReader *reader) {
    for (size_t i = 0; i < reader->held.count && !reader->profile; i++) {
        if (reader->held.items[i].line.kind >= FOLDED_PHRASE) {
            begin_profile(reader);
            release_inner_lines(reader);
        }
    }
}

static bool starts_record(const void *reader, Text text) {
    FoldedLine line = folded_parse_line(text);
    return is_sure_stack(reader, &line);
}

static void *new_lane(const void *reader, Reading *reading, Profile *profile) {
    FoldedReader *lane = HEAP_NEW(reading->scratch, FoldedReader);
    lane->reading = reading;
    lane->is_marked = ((const FoldedReader *)reader)->is_marked;
    lane->samples = folded_samples_new(reading->scratch, profile);
    folded_samples_use_one_count(lane->samples);
    return lane;
}

static bool read_block(void *argument) {
    FoldedReader *lane = argument;
    for (Text text; input_next_line(lane->reading->input, &text);) {
        FoldedLine line = folded_parse_line(text);
        if (!is_sure_stack(lane, &line)) {
            return false;
        }
        folded_samples_add(lane->samples, &line);
    }
    return true;
}

static const Splitter SPLITTER = {starts_record, new_lane, read_block, NULL};

/* Nothing is in doubt any more: lines have one count, follow each other, and none is held. */
static bool is_settled(const FoldedReader *reader) {
    return reader->has_adjacent_stacks && !reader->held.count && reader->profile->metrics.count;
}

static void read_folded(Reading *reading) {
    FoldedReader reader = {.reading = reading, .last_root = {.heap = reading->scratch}};
    Split *split = split_new(reading, &SPLITTER, &reader);
    for (Text text; input_next_line(reading->input, &text);) {
        read_line(&reader, text);
        if (is_settled(&reader) && split_is_due(split)) {
            split_read(split, reader.profile);
        }
    }
    if (reader.profile) {
        Border border = {.blank_sets_apart = reader.has_adjacent_stacks,
                         .stack_number = reader.last_stack_number,
                         .root = buffer_text(&reader.last_root)};
        release_outer_lines(&reader, &border);
        release_titles(&reader);
    } else {
        release_all_phrases(&reader);
    }
    if (reader.profile) {
        folded_samples_finish(reader.samples);
    }
}

const Format folded_format = {
    .name = "folded",
    .description = "Folded stacks, the input of flame graphs, with one count a line or two",
    .produced_by = "py-spy record --format raw -o out.folded -- python app.py",
    .has_stacks = true,
    .mark = FOLDED_MARK "\n",
    .syntax = SYNTAX_LINES,
    .bid = folded_bid,
    .read = read_folded,
};
