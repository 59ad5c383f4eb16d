/* Folded stacks, as FlameGraph's stackcollapse scripts write them: "main;parse;read 12". */
#include "base/common_prefix.h"
#include "base/number.h"
#include "model/frame_text.h"
#include "read/report_text.h"
#include "read/split.h"

/* As the first line, it says that all that follows is stacks, with one count each. */
#define MARK "# folded"
#define DIGITS "0123456789"
/* Python's own sampler starts each stack with its thread. */
#define PYTHON_ROOT "tid:"

enum {
    DIGITS_IN_GROUP = 3,
    LINES_TRIED = 200,
    CONVINCING_RUN = 3, /* stacks in a row, which prose and source code do not have */
    LINES_PER_STACK = 4,
    PREFIX_WORDS = 8,
    LONGEST_FOOTER = 512, /* in bytes */
    LONGEST_TITLE = 100,  /* in lines */
    PAIRS_THAT_SHOW_A_CUT = 3,
};

/* One line. */

typedef struct {
    Text stack; /* all before the last count, or the whole line if it has none */
    bool has_count;
    double count;
    /* If `stack` ends in a number too, the line can also be read as one with two counts. */
    bool has_two_counts;
    Text shorter_stack;
    double first_count;
} FoldedLine;

static bool may_be_in_number(char c) {
    return is_digit(c) || c == '.' || c == ',' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

/* A comma before three digits may group thousands. Any other is a decimal comma. */
static bool may_be_grouped(Text word) {
    const char *comma = text_find_last_char(word, ',');
    return comma && text_end(word) - (comma + 1) == DIGITS_IN_GROUP &&
           !text_starts_with(word, "0,");
}

static bool parse_count(Text word, double *count) {
    (void)text_take_suffix(&word, ".");
    if (!word.len || !is_digit(word.ptr[word.len - 1])) {
        return false;
    }
    return parse_real(word, count) ||
           (!may_be_grouped(word) && take_real_with_mark(&word, ',', count) && !word.len);
}

static bool take_last_count(Text *text, double *count) {
    size_t start = text->len;
    while (start && may_be_in_number(text->ptr[start - 1])) {
        start--;
    }
    if ((start && !is_space(text->ptr[start - 1])) ||
        !parse_count(text_from(*text, start), count)) {
        return false;
    }
    Text before = text_trim_end(text_head(*text, start));
    /* perf names some frames with nothing but a space. */
    *text = text_ends_with(before, ";") ? text_head(*text, start - 1) : before;
    return true;
}

static FoldedLine parse_line(Text text) {
    FoldedLine line = {.stack = text_trim(text)};
    line.has_count = take_last_count(&line.stack, &line.count);
    line.shorter_stack = line.stack;
    line.has_two_counts = line.has_count && take_last_count(&line.shorter_stack, &line.first_count);
    return line;
}

static Text root_of(Text stack) {
    const char *semicolon = text_find_char(stack, ';');
    return semicolon ? text_between(stack.ptr, semicolon) : stack;
}

/* True if some semicolon has no space after it, unlike those of prose. */
static bool has_joined_frames(Text text) {
    for (const char *semicolon; (semicolon = text_find_char(text, ';'));) {
        text = text_between(semicolon + 1, text_end(text));
        if (text.len && !is_space(text.ptr[0])) {
            return true;
        }
    }
    return false;
}

/* One word, or one and its place in brackets, as opposed to a phrase. */
static bool is_name(Text frame) {
    Text rest = frame;
    Text word = text_take_word(&rest);
    if (!rest.len) {
        return word.len && !text_ends_with(word, ":");
    }
    return text_starts_with(rest, " (") && text_ends_with(rest, ")");
}

/* Names start with "#" too: "#<Class:Job>", "#%app". */
static bool is_comment(Text text, const FoldedLine *line) {
    text = text_trim_start(text);
    return text_starts_with(text, "#") && (!line->has_count || is_space(text.ptr[1]));
}

static bool is_grouped_number(Text word) {
    return may_be_grouped(word) && text_is_made_of(word, DIGITS ",");
}

/* In capitals or, in brackets or before a colon, in small letters too. */
static bool is_log_level(Text word, bool is_set_off) {
    static const char *const LOUD[] = {"TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR"};
    static const char *const QUIET[] = {"trace", "debug", "info", "warn", "warning", "error"};
    return text_is_one_of(word, LOUD, COUNT_OF(LOUD)) ||
           (is_set_off && text_is_one_of(word, QUIET, COUNT_OF(QUIET)));
}

/* A time of day, a level, or the bar after a container's name. */
static bool is_log_word(Text word) {
    (void)text_take_prefix(&word, "[");
    bool is_set_off = text_take_suffix(&word, "]") || text_take_suffix(&word, ":");
    bool is_time = text_is_made_of(word, DIGITS ":.,") &&
                   text_find_char(word, ':') != text_find_last_char(word, ':');
    return is_time || text_is(word, "|") || is_log_level(word, is_set_off);
}

/* What follows the marks of a quotation and the words of a log. A name can hold spaces, so only
 * these show where a prefix ends. */
static Text after_log_prefix(Text text) {
    Text after = text;
    bool is_log = false;
    bool follows_step = false; /* of `docker build`: "#12 0.345" */
    for (int i = 0; i < PREFIX_WORDS; i++) {
        bool may_be_quote = is_log || text.ptr == after.ptr;
        Text word = text_take_word(&text);
        text = text_trim_start(text);
        bool is_quote = may_be_quote && text_is_made_of(word, ">;/%*-");
        if (!text.len || text.ptr[0] == '(' || (!is_quote && text_find_char(word, ';'))) {
            break;
        }
        bool is_tag = is_log && (text_ends_with(word, ":") || text_ends_with(word, "]"));
        bool is_of_log = is_log_word(word) || (follows_step && text_is_made_of(word, DIGITS "."));
        after = is_quote || is_tag || is_of_log ? text : after;
        is_log |= is_of_log;
        follows_step = text_take_prefix(&word, "#") && text_is_made_of(word, DIGITS);
    }
    return after;
}

/* The bid. */

typedef struct {
    size_t stacks;
    size_t run; /* of stacks, with no text between */
    size_t names;
    size_t phrases;
    size_t texts; /* lines with no count */
    Text last_root;
    const char *prefixed_start; /* of the first stack */
    bool has_bare_stack;
} FoldedCensus;

static bool looks_like_stack(Text stack, Text last_root) {
    (void)text_take_prefix(&stack, ";");
    Text root = root_of(stack);
    if (!root.len || root.len == stack.len || is_space(root.ptr[root.len - 1]) ||
        text_starts_with(root, "{\"")) {
        return false;
    }
    /* Rust's tracing-flame joins frames with "; ", as prose does. */
    return has_joined_frames(stack) || (is_name(root) && text_equal(root, last_root));
}

/* Unlike a cell of a table of numbers, of CSV or of JSON. */
static bool looks_like_function(Text frame) {
    return is_name(frame) && !text_is_made_of(frame, DIGITS ".,:;/+-") &&
           !text_ends_with(frame, ",") && !text_find_char(frame, '"');
}

/* As in Unicode's tables: "0300", "20E3". */
static bool is_code_point(Text word) {
    return word.len > 1 && text_is_made_of(word, DIGITS "E") &&
           (word.ptr[0] == '0' || text_find_char(word, 'E'));
}

static void count_line(FoldedCensus *census, Text text) {
    Text own = after_log_prefix(text);
    FoldedLine line = parse_line(own);
    Text root = root_of(line.shorter_stack);
    Text last_word = text_take_last_word(&(Text){own.ptr, own.len});
    if (!line.stack.len || is_comment(own, &line) || report_is_prompt(own)) {
        return;
    }
    if (is_code_point(last_word) || !(line.has_count || is_grouped_number(last_word))) {
        census->texts++;
        census->run = 0;
    } else if (looks_like_stack(line.stack, census->last_root)) {
        census->prefixed_start = census->stacks++ ? census->prefixed_start : own.ptr;
        census->has_bare_stack |= own.ptr == text.ptr;
        census->run++;
    } else if (own.ptr == text.ptr && looks_like_function(root)) {
        census->names++;
    } else {
        census->phrases++;
    }
    census->last_root = root;
}

static Strength strength_of(const FoldedCensus *census) {
    size_t others = census->texts + census->phrases;
    if (census->run >= CONVINCING_RUN || census->stacks > others) {
        return BID_FAIR;
    }
    if (!census->stacks) {
        return census->names > census->texts && !census->phrases ? BID_WEAK : BID_NONE;
    }
    size_t lines = census->stacks + census->names + others;
    bool is_mostly_stacks = census->stacks > 1 && census->stacks * LINES_PER_STACK >= lines;
    if (!census->texts) {
        return is_mostly_stacks ? BID_FAIR : BID_WEAK;
    }
    return is_mostly_stacks || census->texts * 2 <= lines ? BID_WEAK : BID_NONE;
}

static Bid bid_folded(const Probe *probe) {
    FoldedCensus census = {0};
    Text rest = probe->head;
    if (text_starts_with(rest, "#!/")) {
        return NO_BID;
    }
    size_t tried = 0;
    for (Text text; tried < LINES_TRIED && census.run < CONVINCING_RUN &&
                    text_take_field(&rest, '\n', &text);) {
        if (!census.stacks && text_ends_with(text, MARK) && text_is(after_log_prefix(text), MARK)) {
            return bid_at(BID_STRONG, text_end(text) - strlen(MARK));
        }
        bool is_whole = probe->is_whole || text_end(text) != text_end(probe->head);
        if (is_whole && !text_starts_with(text, "# ")) {
            tried++;
            count_line(&census, text);
        }
    }
    return (Bid){.strength = strength_of(&census),
                 .start = census.has_bare_stack ? NULL : census.prefixed_start,
                 .from = probe->head.ptr};
}

/* Samples. */

/* A line that ends in two numbers. Until the last line, it is open whether the first of them is a
 * count or the end of a name such as "worker 2". */
typedef struct {
    StackId callers;
    StringId leaf;   /* in `pair_texts` */
    StringId number; /* the first, as written, with the space before it */
    double before;
    double after;
} FoldedPair;

/* A lone frame or a run of text, kept until it is known whether stacks stand on both sides. */
typedef struct {
    FoldedLine line;
    int64_t number;
    int64_t last_number;
    bool is_damaged; /* no count, but otherwise like a stack */
} HeldLine;

typedef struct {
    Reading *reading;
    Heap *scratch;
    Profile *profile; /* NULL until a line belongs to it */
    Metric *metric;   /* set once it is known that lines have one count */
    bool is_marked;
    bool is_lane;
    ARRAY(FoldedPair) pairs;
    StringTable pair_texts;

    StringTable frame_texts;
    IdArray frame_of_text; /* by StringId, less 1 */
    /* The last stack. Lines are usually sorted, so the next one starts with most of its frames. */
    Buffer stack;
    IdArray frames;
    IdArray frame_ends; /* offsets in `stack` */

    ARRAY(HeldLine) held; /* since the last stack */
    ARRAY(HeldLine) ends; /* lone frames that were counted, but could be a title or a footer */
    Arena held_texts;
    int64_t last_stack_number; /* 0 before the first */
    size_t footer_size;        /* of the text since the last stack */
    size_t lone_run;           /* of lone frames in a row */
    bool is_double_spaced;     /* so far, and so a blank line sets nothing apart */
} FoldedReader;

static FrameId frame_of(FoldedReader *reader, Text text) {
    StringId id = strings_intern(reader->scratch, &reader->frame_texts, text);
    if (id > reader->frame_of_text.count) {
        task_step(heap_task(reader->scratch));
        bool is_python = text_starts_with(buffer_text(&reader->stack), PYTHON_ROOT);
        FrameId frame = frame_text_intern(reader->profile, frame_text_split_any(text, is_python));
        array_append(reader->scratch, &reader->frame_of_text, frame);
    }
    return reader->frame_of_text.items[id - 1];
}

/* The semicolon of "&amp;" or "&lt;" is part of a name. */
static bool is_separator(const FoldedReader *reader, Text stack, size_t at) {
    Text before = text_head(stack, at);
    if (stack.ptr[at] != ';') {
        return false;
    }
    return reader->is_marked || !(text_ends_with(before, "&amp") || text_ends_with(before, "&lt") ||
                                  text_ends_with(before, "&gt") || text_ends_with(before, "&quot"));
}

/* Keeps the last stack's frames that `stack` starts with, and returns the text after them. */
static Text keep_shared_frames(FoldedReader *reader, Text stack) {
    size_t shared = common_prefix_size(buffer_text(&reader->stack), stack);
    reader->stack.len = shared;
    buffer_add(&reader->stack, text_from(stack, shared));

    bool ends_frame = shared == stack.len || is_separator(reader, stack, shared);
    size_t first_new_end = ends_frame ? shared + 1 : shared;
    IdArray *ends = &reader->frame_ends;
    while (ends->count && array_last(ends) >= first_new_end) {
        ends->count--;
    }
    reader->frames.count = ends->count;
    return text_from(stack, ends->count ? array_last(ends) : 0);
}

static StackId stack_of(FoldedReader *reader, Text stack) {
    Text rest = keep_shared_frames(reader, stack);
    bool may_have_entity = text_find_char(rest, '&') != NULL;
    while (rest.len) {
        const char *semicolon = text_find_char(rest, ';');
        while (may_have_entity && semicolon &&
               !is_separator(reader, stack, (size_t)(semicolon - stack.ptr))) {
            semicolon = text_find_char(text_between(semicolon + 1, text_end(rest)), ';');
        }
        Text text = semicolon ? text_between(rest.ptr, semicolon) : rest;
        rest = text_from(rest, semicolon ? text.len + 1 : text.len);
        if (text.len) {
            FrameId frame = frame_of(reader, text);
            array_append(reader->scratch, &reader->frames, frame);
            array_append(reader->scratch, &reader->frame_ends,
                         (uint32_t)(text_end(text) - stack.ptr));
        }
    }
    const IdArray *frames = &reader->frames;
    if (reader->is_lane) {
        return profile_add_stack(reader->profile, EMPTY_STACK, frames->items, frames->count);
    }
    return profile_intern_stack(reader->profile, EMPTY_STACK, frames->items, frames->count);
}

static void add_count(Profile *profile, Metric *metric, SampleId sample, double count) {
    if (count < 0 || !is_whole(count)) {
        metric->counting = COUNT_UNKNOWN;
    }
    metric_add_value(profile, metric, sample, count);
}

static void add_pair(FoldedReader *reader, const FoldedLine *line) {
    Text stack = line->shorter_stack;
    size_t callers_size = stack.len;
    while (callers_size && !is_separator(reader, stack, callers_size - 1)) {
        callers_size--;
    }
    FoldedPair pair = {.before = line->first_count, .after = line->count};
    pair.callers = stack_of(reader, text_head(stack, callers_size));
    pair.leaf =
        strings_intern(reader->scratch, &reader->pair_texts, text_from(stack, callers_size));
    pair.number =
        strings_intern(reader->scratch, &reader->pair_texts, text_from(line->stack, stack.len));
    array_append(reader->scratch, &reader->pairs, pair);
}

static SampleId add_sample_of_pair(FoldedReader *reader, const FoldedPair *pair, Text leaf) {
    task_step(heap_task(reader->scratch));
    StackId stack = pair->callers;
    if (leaf.len) {
        FrameId frame = frame_of(reader, leaf);
        stack = profile_intern_stack(reader->profile, stack, &frame, 1);
    }
    return profile_add_sample(reader->profile, stack);
}

static void use_one_count(FoldedReader *reader) {
    if (reader->metric) {
        return;
    }
    reader->metric = profile_add_count_metric(reader->profile, "samples");
    Buffer leaf = {.heap = reader->scratch};
    for (size_t i = 0; i < reader->pairs.count; i++) {
        const FoldedPair *pair = &reader->pairs.items[i];
        leaf.len = 0;
        buffer_add(&leaf, strings_text(&reader->pair_texts, pair->leaf));
        buffer_add(&leaf, strings_text(&reader->pair_texts, pair->number));
        SampleId sample = add_sample_of_pair(reader, pair, buffer_text(&leaf));
        add_count(reader->profile, reader->metric, sample, pair->after);
    }
    reader->pairs.count = 0;
}

static void use_two_counts(FoldedReader *reader) {
    Profile *profile = reader->profile;
    Metric *before = profile_add_count_metric(profile, "before");
    Metric *after = profile_add_count_metric(profile, "after");
    profile->default_metric = after;
    for (size_t i = 0; i < reader->pairs.count; i++) {
        const FoldedPair *pair = &reader->pairs.items[i];
        Text leaf = strings_text(&reader->pair_texts, pair->leaf);
        SampleId sample = add_sample_of_pair(reader, pair, leaf);
        add_count(profile, before, sample, pair->before);
        add_count(profile, after, sample, pair->after);
    }
}

static void use_austins_counts(FoldedReader *reader) {
    Profile *profile = reader->profile;
    Metric *time =
        profile_add_count_metric(profile, "samples"); /* as in its files with one count */
    Metric *allocated = profile_add_metric(profile, text_of("allocated"), text_of("bytes"));
    Metric *freed = profile_add_metric(profile, text_of("freed"), text_of("bytes"));
    allocated->counting = freed->counting = COUNT_UNKNOWN;
    for (size_t i = 0; i < reader->pairs.count; i++) {
        const FoldedPair *pair = &reader->pairs.items[i];
        FoldedLine leaf = parse_line(strings_text(&reader->pair_texts, pair->leaf));
        SampleId sample = add_sample_of_pair(reader, pair, leaf.stack);
        add_count(profile, time, sample, leaf.count);
        metric_add_value(profile, allocated, sample, pair->before);
        metric_add_value(profile, freed, sample, fabs(pair->after));
    }
}

/* Every line ends in two numbers or more. Austin's three are the time, the memory gained and, never
 * above 0, the memory given back. */
static void use_several_counts(FoldedReader *reader) {
    bool has_three = true;
    bool has_austins_signs = true;
    for (size_t i = 0; i < reader->pairs.count && has_three; i++) {
        task_step(reader->reading->task);
        const FoldedPair *pair = &reader->pairs.items[i];
        FoldedLine leaf = parse_line(strings_text(&reader->pair_texts, pair->leaf));
        has_three = leaf.has_count && leaf.stack.len;
        has_austins_signs = has_austins_signs && pair->before >= 0 && pair->after <= 0;
    }
    if (has_three && has_austins_signs) {
        use_austins_counts(reader);
        return;
    }
    if (has_three) {
        profile_warn(reader->profile, NO_POSITION,
                     "every line ends in three numbers; the first is taken for part of a name, and "
                     "the others for the counts before and after");
    }
    use_two_counts(reader);
}

static void add_line(FoldedReader *reader, const FoldedLine *line) {
    if (!reader->metric && line->has_two_counts) {
        add_pair(reader, line);
        return;
    }
    use_one_count(reader);
    SampleId sample = profile_add_sample(reader->profile, stack_of(reader, line->stack));
    add_count(reader->profile, reader->metric, sample, line->count);
}

/* The text around the stacks. */

static Text last_root(const FoldedReader *reader) {
    return root_of(buffer_text(&reader->stack));
}

static bool is_damaged_stack(const FoldedReader *reader, Text text) {
    /* Roots that differ in their line alone are the same up to there. */
    Text root = last_root(reader);
    const char *colon = text_ends_with(root, ")") ? text_find_last_char(root, ':') : NULL;
    root = colon ? text_between(root.ptr, colon) : root;
    Text start = root_of(text);
    if (input_line_is_unterminated(reader->reading->input) &&
        text_equal(text_head(root, start.len), colon ? text_head(start, root.len) : start)) {
        return true;
    }
    Text frames = text;
    Text count = text_take_last_word(&frames);
    bool has_bad_count = report_is_meant_as_number(count) && is_name(text_trim(frames)) &&
                         (!is_digit(count.ptr[0]) || text_is_made_of(count, DIGITS ",eE+"));
    return has_bad_count || has_joined_frames(text);
}

static void hold(FoldedReader *reader, FoldedLine line, bool is_damaged) {
    int64_t number = reader->reading->input->line;
    HeldLine *last = reader->held.count ? &array_last(&reader->held) : NULL;
    if (last && !line.has_count && !last->line.has_count && last->last_number + 1 == number &&
        last->is_damaged == is_damaged) {
        last->last_number = number;
        return;
    }
    line.stack = arena_copy(reader->scratch, &reader->held_texts, line.stack);
    line.shorter_stack = text_head(line.stack, line.shorter_stack.len);
    HeldLine held = {line, number, number, is_damaged};
    array_append(reader->scratch, &reader->held, held);
}

static void release_line(FoldedReader *reader, const HeldLine *held) {
    task_step(reader->reading->task);
    if (held->line.has_count) {
        add_line(reader, &held->line);
    } else if (held->number == held->last_number) {
        profile_note(reader->profile, held->is_damaged, held->number,
                     "this line does not end in a count; it is left out");
    } else {
        profile_note(reader->profile, held->is_damaged, held->number,
                     "the lines from here to line %lld do not end in a count; they are left out",
                     (long long)held->last_number);
    }
}

static void release_inner_lines(FoldedReader *reader) {
    for (size_t i = 0; i < reader->held.count; i++) {
        release_line(reader, &reader->held.items[i]);
    }
    reader->held.count = 0;
}

/* How many held lines lie between the stack on line `number` and the nearest blank line or, if
 * `ends_at_text`, other text. */
static size_t count_joined(const FoldedReader *reader, int64_t number, bool ends_at_text) {
    size_t count = reader->held.count;
    bool is_above = count && reader->held.items[0].number < number;
    for (size_t joined = 0; joined < count; joined++) {
        const HeldLine *held = &reader->held.items[is_above ? count - 1 - joined : joined];
        int64_t distance = is_above ? number - held->last_number : held->number - number;
        if ((distance > 1 && !reader->is_double_spaced) ||
            (ends_at_text && !held->line.has_count && !held->is_damaged)) {
            return joined;
        }
        number = is_above ? held->number : held->last_number;
    }
    return count;
}

/* Those above the first stack or below the last, which is on line `number` and has `root`. */
static void release_outer_lines(FoldedReader *reader, int64_t number, Text root) {
    size_t count = reader->held.count;
    size_t before_blank = count_joined(reader, number, false);
    size_t before_text = count_joined(reader, number, true);
    for (size_t i = 0; i < count; i++) {
        const HeldLine *held = &reader->held.items[i];
        size_t between = held->number < number ? count - 1 - i : i;
        Text frame = held->line.shorter_stack;
        bool is_lone_name = held->line.has_count && is_name(frame);
        bool is_sure = is_lone_name &&
                       (text_equal(frame, root) || frame_text_split_any(frame, false).file.ptr);
        if (between < before_text || is_sure || (is_lone_name && between < before_blank)) {
            release_line(reader, held);
            if (held->line.has_count && frame.len && !is_sure && between + 1 >= before_text) {
                array_append(reader->scratch, &reader->ends, *held);
            }
        } else if (is_lone_name) {
            profile_warn(reader->profile, held->number,
                         "\"%.*s\" stands apart from the stacks; it is left out as a title or a "
                         "footer, unless you delete the blank line",
                         QUOTED(frame));
        }
    }
    reader->held.count = 0;
}

/* A frame that another stack has too is no title. */
static void warn_of_ends(FoldedReader *reader) {
    const Profile *profile = reader->profile;
    size_t frame_count = profile->frames.count;
    bool *is_shared = HEAP_ARRAY(reader->scratch, bool, frame_count);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const Stack *stack = &profile->stacks.items[i];
        task_step(reader->reading->task);
        for (size_t at = 0; at < stack->length; at++) {
            is_shared[stack_run(profile, stack)[at]] |= stack->depth > 1;
        }
    }
    for (size_t i = 0; i < reader->ends.count; i++) {
        const HeldLine *end = &reader->ends.items[i];
        Text frame = reader->metric ? end->line.stack : end->line.shorter_stack;
        FrameId id = frame_of(reader, frame);
        if (id >= frame_count || !is_shared[id]) {
            profile_warn(reader->profile, end->number,
                         "\"%.*s\" could be a title or a footer; it is counted as a stack, unless "
                         "you put \"# \" before it",
                         QUOTED(frame));
        }
    }
}

/* Reading. */

static void begin_profile(FoldedReader *reader) {
    if (!reader->profile) {
        reader->profile = reading_add_profile(reader->reading, true);
    }
}

static void read_stack(FoldedReader *reader, const FoldedLine *line) {
    const Input *input = reader->reading->input;
    begin_profile(reader);
    if (reader->last_stack_number) {
        reader->is_double_spaced =
            reader->is_double_spaced && reader->last_stack_number + 1 < input->line;
        release_inner_lines(reader);
    } else {
        reader->is_double_spaced = text_starts_with(input_window(input), "\n");
        release_outer_lines(reader, input->line, root_of(line->stack));
    }
    reader->last_stack_number = input->line;
    reader->footer_size = 0;
    if (!line->has_two_counts && reader->pairs.count >= PAIRS_THAT_SHOW_A_CUT &&
        input_line_is_unterminated(input)) {
        profile_lose(reader->profile, input->line,
                     "the file ends before this line's second count; the line is left out");
    } else {
        add_line(reader, line);
    }
}

static void read_comment(FoldedReader *reader, Text text) {
    int64_t number = reader->reading->input->line;
    if (!reader->profile && text_is(text, MARK)) {
        begin_profile(reader);
        use_one_count(reader);
        reader->is_marked = true;
        reader->held.count = 0;
        reader->last_stack_number = number;
    }
    /* Unlike a blank line, it sets nothing apart, so it joins the line above. */
    int64_t *above =
        reader->held.count ? &array_last(&reader->held).last_number : &reader->last_stack_number;
    if (*above && *above + 1 == number) {
        *above = number;
    }
}

/* Not a comment, a command or a stack behind a log's prefix, all of which can end in a number. */
static bool is_counted(const FoldedReader *reader, Text text, const FoldedLine *line) {
    if (!line->has_count || is_comment(text, line)) {
        return false;
    }
    Text root = root_of(line->shorter_stack);
    bool is_known = root.len && text_equal(root, text_head(buffer_text(&reader->stack), root.len));
    if (reader->is_marked || is_known || is_name(root)) {
        return true;
    }
    bool is_remark = root.len == line->shorter_stack.len && text_starts_with(root, "#");
    bool is_logged = after_log_prefix(line->stack).ptr != line->stack.ptr;
    return !is_remark && !is_logged && !report_is_prompt(line->stack);
}

static void read_text(FoldedReader *reader, Text text, const FoldedLine *line) {
    const Input *input = reader->reading->input;
    Text own = after_log_prefix(line->stack);
    bool is_command = report_is_prompt(own);
    if (line->has_count && !is_command && own.ptr != text.ptr && text_find_char(own, ';')) {
        input_fail(input,
                   "this stack starts with \"%.*s\", like a line of a log; remove that from each "
                   "line or, if it is part of a name, make \"" MARK "\" the first line",
                   QUOTED(text_trim(text_between(text.ptr, own.ptr))));
    }
    bool is_damaged =
        !is_command && (line->has_count ? is_name(own) : is_damaged_stack(reader, text));
    /* Damage that touches the stacks has a message of its own. */
    reader->footer_size +=
        is_damaged && input->line == reader->last_stack_number + 1 ? 0 : text.len;
    Text count = text_take_last_word(&text);
    if (is_damaged && is_grouped_number(count)) {
        input_fail(input,
                   "the comma in %.*s could group thousands or start a fraction; write counts "
                   "without groups, and with a decimal point",
                   QUOTED(count));
    }
    hold(reader, (FoldedLine){0}, is_damaged);
}

/* A web page lists the numbers of a file's lines above it: 1, 2, 3. */
static bool is_line_number(const FoldedReader *reader, Text text) {
    const Input *input = reader->reading->input;
    if (reader->profile || !text_is_made_of(text, DIGITS)) {
        return false;
    }
    bool is_first = text_is(text, "1") && text_starts_with(input_window(input), "2\n");
    return is_first || (reader->held.count && !array_last(&reader->held).line.has_count &&
                        array_last(&reader->held).last_number + 1 == input->line);
}

static void read_line(FoldedReader *reader, Text text) {
    FoldedLine line = parse_line(text);
    if (is_counted(reader, text, &line) && !is_line_number(reader, text)) {
        bool is_lone = !reader->is_marked && !text_find_char(line.stack, ';');
        reader->lone_run = is_lone ? reader->lone_run + 1 : 0;
        if (is_lone && reader->lone_run < LONGEST_TITLE) {
            hold(reader, line, false);
        } else {
            read_stack(reader, &line);
        }
        return;
    }
    reader->lone_run = 0;
    text = text_trim(text);
    if (text_starts_with(text, "#") && (is_comment(text, &line) || !text_find_char(text, ';'))) {
        read_comment(reader, text);
    } else if (text.len) {
        read_text(reader, text, &line);
    }
}

static bool starts_record(const void *reader, Text text) {
    FoldedLine line = parse_line(text);
    return is_counted(reader, text, &line) && text_find_char(line.stack, ';');
}

static void *new_lane(const void *reader, Reading *reading, Profile *profile) {
    FoldedReader *lane = HEAP_NEW(reading->scratch, FoldedReader);
    *lane = (FoldedReader){.reading = reading,
                           .scratch = reading->scratch,
                           .profile = profile,
                           .is_marked = ((const FoldedReader *)reader)->is_marked,
                           .is_lane = true,
                           .stack = {.heap = reading->scratch}};
    use_one_count(lane);
    return lane;
}

/* A stack follows each block, so no lone frame in it is a footer. */
static bool read_block(void *argument) {
    FoldedReader *lane = argument;
    /* The lane's last stack is not the one above this block. */
    lane->stack.len = lane->frame_ends.count = 0;
    for (Text text; input_next_line(lane->reading->input, &text);) {
        FoldedLine line = parse_line(text);
        if (!is_counted(lane, text, &line)) {
            return false;
        }
        add_line(lane, &line);
    }
    return true;
}

static const Splitter SPLITTER = {starts_record, new_lane, read_block, NULL};

static void release_last_lines(FoldedReader *reader) {
    if (reader->profile) {
        if (reader->footer_size > LONGEST_FOOTER && reader->held.count) {
            profile_warn(reader->profile, reader->held.items[0].number,
                         "the text from here on is not folded stacks; it is left out, so save it "
                         "apart if it is another profile");
        }
        Text root = heap_text(reader->scratch, last_root(reader));
        release_outer_lines(reader, reader->last_stack_number, root);
        return;
    }
    /* With no stack to stand apart from, lone frames are what was meant. */
    for (size_t i = 0; i < reader->held.count && !reader->profile; i++) {
        if (reader->held.items[i].line.has_count) {
            begin_profile(reader);
            release_inner_lines(reader);
        }
    }
}

static void read_folded(Reading *reading) {
    FoldedReader reader = {
        .reading = reading, .scratch = reading->scratch, .stack = {.heap = reading->scratch}};
    Split *split = split_new(reading, &SPLITTER, &reader);
    for (Text text; input_next_line(reading->input, &text);) {
        read_line(&reader, text);
        if (split_is_due(split, reader.metric && !reader.held.count && !reader.is_double_spaced)) {
            split_read(split, reader.profile);
        }
    }
    release_last_lines(&reader);
    if (reader.pairs.count) {
        use_several_counts(&reader);
    } else if (reader.profile) {
        use_one_count(&reader);
    }
    if (reader.profile && reader.ends.count) {
        warn_of_ends(&reader);
    }
}

const Format folded_format = {
    .name = "folded",
    .lacks_unit = true,
    .description = "Folded stacks, the input of flame graphs, with one count a line or two",
    .produced_by = "py-spy record --format raw -o out.folded -- python app.py",
    .has_stacks = true,
    .splits = true,
    .syntax = SYNTAX_LINES,
    .bid = bid_folded,
    .mark = MARK "\n",
    .read = read_folded,
};
