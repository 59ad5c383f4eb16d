/* What each line of `perf script` is, and where samples start and end.
 *
 * A heading starts a sample and ends the one before it. Blank lines end nothing where there are
 * headings, since saved files lose and gain them. */
#include "formats/perf/perf.h"

#include "base/chunk.h"
#include "read/report_text.h"
#include "read/split.h"
#include "text/log_prefix.h"

enum {
    SURVEY_SIZE = 64 * KIB,
    LARGEST_SURVEY = 16 * MIB,
};

/* The parts that a sample has. perf prints the same ones for each. */
enum {
    HAS_PERIOD = 1 << 0,
    HAS_EVENT = 1 << 1,
    HAS_TRACE = 1 << 2,
    HAS_FRAME = 1 << 3,
    HAS_SYMBOL = 1 << 4,
    HAS_MODULE = 1 << 5,
    HAS_CHAIN = 1 << 6,
    HAS_DATA_FIELDS = 1 << 7,
};

typedef enum {
    OUTSIDE_SAMPLE,
    BELOW_HEADING,
    IN_CHAIN,
    IN_LOST_CHAIN, /* one that has had its warning */
} PerfPlace;

typedef struct {
    Reading *reading;
    Input *input;
    PerfLayout layout;
    PerfSamples samples;
    PerfShapes shapes;
    PerfLeaves heading_leaves; /* on the lines of headings */
    PerfLeaves chain_leaves;   /* after a tab */

    PerfPlace place;
    bool is_in_header;
    bool is_doubtful;      /* the heading is any text, unless frames follow */
    bool may_have_chain;   /* going by the heading's indentation */
    bool has_data_fields;  /* before the frame on the heading's line */
    int64_t blank_lines;   /* since the last line that was not */
    int64_t chain_spacing; /* the blank lines above the chain's first frame */
    StringId last_line;    /* if it was a frame or a source line */

    /* These carry over from one sample to the next, and only decide warnings. */
    unsigned last_parts;
    int64_t odd_line;       /* the first since the last heading, or 0 */
    bool is_odd_line_apart; /* a blank line stands above it */
    bool has_stray_text;    /* one of the odd lines is no prompt or code fence */
} PerfReader;

static bool is_in_sample(const PerfReader *reader) {
    return reader->place == BELOW_HEADING || reader->place == IN_CHAIN;
}

/* --- Samples --- */

static unsigned parts_of_call(const PerfSamples *samples, PerfCall call) {
    const PerfLine *line = perf_line(samples, call.frame);
    return HAS_FRAME | (line->has_symbol ? HAS_SYMBOL : 0) |
           (line->has_module || call.source ? HAS_MODULE : 0);
}

static unsigned parts_of_sample(const PerfReader *reader) {
    const PerfSamples *samples = &reader->samples;
    const PerfSample *sample = &samples->sample;
    return (sample->period != UNKNOWN ? HAS_PERIOD : 0) |
           (strings_text(&samples->events, sample->event).len ? HAS_EVENT : 0) |
           (sample->trace.len ? HAS_TRACE : 0) | (reader->place == IN_CHAIN ? HAS_CHAIN : 0) |
           (reader->has_data_fields ? HAS_DATA_FIELDS : 0) |
           (sample->calls.count ? parts_of_call(samples, array_last(&sample->calls)) : 0);
}

/* Added to the file's when it is first asked for. */
static Profile *profile_of(PerfReader *reader) {
    if (!reader->samples.profile) {
        reader->samples.profile = reading_add_profile(reader->reading, true);
    }
    return reader->samples.profile;
}

/* What stands above the first sample is the log's. */
static void warn_of_odd_lines(const PerfReader *reader, int64_t first) {
    if (reader->samples.profile) {
        profile_warn(reader->samples.profile, first,
                     "this line is no part of a sample; it is left out, with any others like it "
                     "before the next sample");
    }
}

static void end_sample(PerfReader *reader) {
    if (reader->place == BELOW_HEADING && reader->may_have_chain && reader->blank_lines) {
        /* The chain is empty, and what looked like a frame is a data address. */
        reader->samples.sample.calls.count = 0;
    }
    if (reader->place == IN_CHAIN || (reader->place == BELOW_HEADING && !reader->is_doubtful)) {
        profile_of(reader);
        /* No lane reads the file's last sample. */
        reader->last_parts = reader->samples.is_lane ? 0 : parts_of_sample(reader);
        perf_samples_commit(&reader->samples);
    } else if (reader->place == BELOW_HEADING) {
        warn_of_odd_lines(reader, reader->samples.sample.line_number);
    }
    reader->place = OUTSIDE_SAMPLE;
}

/* Leaves the current sample out, as a lost cost. */
static void lose_chain(PerfReader *reader, int64_t line, const char *message) {
    profile_lose(profile_of(reader), line, "%s", message);
    reader->place = IN_LOST_CHAIN;
    reader->odd_line = 0;
}

static inline void add_call(PerfReader *reader, StringId frame) {
    array_append(reader->samples.heap, &reader->samples.sample.calls, (PerfCall){.frame = frame});
}

static void add_frame_of_heading(PerfReader *reader, Text text) {
    StringId id = strings_find(&reader->samples.line_texts, text);
    PerfFrame frame;
    if (!id && perf_parse_frame(text, &frame)) {
        PerfLineKind kind = perf_frame_is_certain(&frame) ? PERF_FRAME : PERF_DOUBTFUL_FRAME;
        id = perf_samples_add_line(&reader->samples, text, kind, &frame);
    }
    if (id && perf_line(&reader->samples, id)->kind != PERF_SOURCE) {
        add_call(reader, id);
    } else {
        lose_chain(reader, reader->input->line,
                   "this sample's frame is cut or damaged; the sample is left out");
    }
}

static void begin_sample(PerfReader *reader, PerfHeading *heading) {
    Text details = heading->details;
    (void)text_take_run(&details, ' ');
    details = text_trim_start(details);
    StringId frame = details.len
                         ? perf_find_leaf(&reader->samples, &reader->heading_leaves, details)
                         : NO_STRING;
    bool is_known = frame && perf_line(&reader->samples, frame)->kind == PERF_FRAME &&
                    !perf_is_tracepoint(heading->event);
    if (!is_known) {
        perf_split_details(heading);
    }
    end_sample(reader);
    if (reader->odd_line) {
        warn_of_odd_lines(reader, reader->odd_line);
    }
    if (!perf_samples_begin(&reader->samples, heading, reader->layout.epoch)) {
        input_fail(
            reader->input,
            "the time or period overflows 64 bits or is no whole number; the file is damaged");
    }
    reader->samples.sample.line_number = reader->input->line;
    reader->place = BELOW_HEADING;
    reader->odd_line = 0;
    reader->has_stray_text = false;
    reader->is_doubtful = false;
    reader->has_data_fields = !is_known && details.len && !heading->trace.len &&
                              heading->frame.len &&
                              text_trim_start(heading->frame).ptr > details.ptr;
    reader->may_have_chain = reader->layout.has_chains && !text_starts_with(heading->origin, " ");
    if (is_known) {
        add_call(reader, frame);
    } else if (heading->frame.len) {
        add_frame_of_heading(reader, heading->frame);
    }
}

/* --- Lines --- */

/* An odd line is indented as a frame, or frames follow it: so it was a frame or a heading. */
static void lose_chain_at_odd_line(PerfReader *reader) {
    if (reader->is_odd_line_apart || !is_in_sample(reader)) {
        end_sample(reader);
        lose_chain(reader, reader->odd_line,
                   "this line is not the heading of a sample; the frames below it are left out");
    } else {
        lose_chain(reader, reader->odd_line, "this line is not a frame; its sample is left out");
    }
}

/* With no heading at all, perf leaves two blank lines between chains. */
static bool starts_bare_chain(const PerfReader *reader) {
    if (reader->layout.style != PERF_BARE_CHAINS) {
        return false;
    }
    int64_t blank_lines = reader->blank_lines / (reader->layout.is_double_spaced ? 2 : 1);
    if (reader->place == BELOW_HEADING) {
        return reader->is_doubtful && blank_lines;
    }
    return reader->place == OUTSIDE_SAMPLE || blank_lines > 1;
}

static void read_frame(PerfReader *reader, StringId frame) {
    if (starts_bare_chain(reader)) {
        begin_sample(reader, &(PerfHeading){0});
        reader->blank_lines = reader->layout.is_double_spaced ? 1 : 0;
    }
    if (reader->odd_line) {
        lose_chain_at_odd_line(reader);
    } else if (reader->place == OUTSIDE_SAMPLE) {
        lose_chain(reader, reader->input->line, "these frames have no heading; they are left out");
    } else if (reader->place == BELOW_HEADING) {
        reader->place = IN_CHAIN;
        reader->chain_spacing = reader->blank_lines;
        reader->samples.sample.calls.count = 0;
    } else if (reader->place == IN_CHAIN && reader->blank_lines > reader->chain_spacing) {
        profile_warn(profile_of(reader), reader->input->line,
                     "a blank line stands above this frame, but no heading; the frames on both "
                     "sides are taken for one call chain");
    }
    if (reader->place == IN_CHAIN) {
        add_call(reader, frame);
    }
}

static bool is_prompt_or_fence(Text line) {
    return report_is_prompt(line) || text_starts_with(text_trim_start(line), "```");
}

static void read_odd_line(PerfReader *reader, Text line) {
    reader->has_stray_text |= !is_prompt_or_fence(line);
    if (!reader->odd_line && (reader->place != IN_LOST_CHAIN || reader->blank_lines)) {
        reader->odd_line = reader->input->line;
        reader->is_odd_line_apart = reader->blank_lines > 0;
    }
}

static bool wants_source(const PerfReader *reader) {
    const PerfSample *sample = &reader->samples.sample;
    return is_in_sample(reader) && !reader->odd_line && sample->calls.count &&
           !array_last(&sample->calls).source;
}

static bool wants_doubtful_frame(const PerfReader *reader) {
    return reader->place != OUTSIDE_SAMPLE && !reader->odd_line &&
           (reader->place != IN_CHAIN || reader->blank_lines <= reader->chain_spacing);
}

static void read_known_line(PerfReader *reader, StringId id) {
    PerfLineKind kind = perf_line(&reader->samples, id)->kind;
    if (kind == PERF_FRAME || (kind == PERF_DOUBTFUL_FRAME && wants_doubtful_frame(reader))) {
        read_frame(reader, id);
    } else if (kind == PERF_SOURCE && wants_source(reader)) {
        array_last(&reader->samples.sample.calls).source = id;
    } else {
        read_odd_line(reader, perf_line(&reader->samples, id)->text);
    }
}

static void read_record(PerfReader *reader, Text line) {
    end_sample(reader);
    if (text_find(line, "PERF_RECORD_LOST")) {
        profile_warn(profile_of(reader), reader->input->line,
                     "perf lost samples here, so costs are too low; record with a larger -m or a "
                     "lower -F");
    }
}

/* A heading that lacks what the others have is damaged, or a frame without its indentation. */
static bool fits_layout(const PerfLayout *layout, const PerfHeading *heading) {
    return layout->style == PERF_HEADINGS && (heading->seconds.len || !layout->has_times) &&
           (heading->event.len || !layout->has_events) &&
           (!layout->has_numbers || perf_heading_has_number(heading));
}

static bool read_heading(PerfReader *reader, Text line) {
    PerfHeading heading;
    if (!perf_parse_heading(line, &heading)) {
        return false;
    }
    if (heading.cookie.len) {
        begin_sample(reader, &heading);
        return true;
    }
    if (reader->layout.lacks_periods) {
        perf_take_period_for_tid(&heading);
    }
    if (heading.is_record) {
        read_record(reader, line);
        return true;
    }
    if (reader->layout.is_perf && perf_heading_has_damaged_time(&heading)) {
        end_sample(reader);
        lose_chain(reader, reader->input->line,
                   "this sample's time is damaged; the sample is left out");
        return true;
    }
    if (fits_layout(&reader->layout, &heading)) {
        perf_learn_shape(&reader->shapes, line, &heading);
        begin_sample(reader, &heading);
        return true;
    }
    if (heading.fraction.len < PERF_TIME_DIGITS) {
        return false;
    }
    end_sample(reader);
    lose_chain(reader, reader->input->line,
               "this heading lacks fields that the others have; its sample is left out");
    return true;
}

static bool read_bare_heading(PerfReader *reader, Text line) {
    if (is_prompt_or_fence(line)) {
        return false;
    }
    PerfHeading heading;
    perf_parse_bare_heading(line, &heading);
    bool has_chains = reader->layout.style == PERF_BARE_CHAINS;
    if (has_chains ? reader->place == IN_CHAIN && !reader->blank_lines && !text_ends_with(line, " ")
                   : !heading.frame.len) {
        return false;
    }
    begin_sample(reader, &heading);
    reader->is_doubtful = has_chains && !text_ends_with(line, " ");
    return true;
}

/* Registers, branches, instructions and source code, which perf prints below a sample. */
static bool is_trailer(const PerfReader *reader, Text line) {
    if (line.ptr[0] == '|' || !text_trim(perf_without_trailer(line)).len) {
        return true;
    }
    if (line.ptr[0] == '\t') {
        return text_find_char(text_from(line, 1), '\t') || text_ends_with(line, ":");
    }
    /* The others take the place of the blank line that ends a chain. */
    const PerfSamples *samples = &reader->samples;
    return line.ptr[0] == ' ' && reader->place == IN_CHAIN && !reader->blank_lines &&
           !input_line_is_unterminated(reader->input) &&
           perf_line(samples, array_last(&samples->sample.calls).frame)->text.ptr[0] == '\t';
}

static bool is_indented_source(Text line, PerfSource *source) {
    return text_take_prefix(&line, "  ") && line.len && !is_space(line.ptr[0]) &&
           perf_parse_source(line, source);
}

/* Tabs part the columns of instructions, but the name of compiled JavaScript can hold one too. */
static bool is_chain_line(Text line) {
    return perf_is_indented_frame(line) &&
           (!text_find_char(text_from(line, 1), '\t') ||
            (text_ends_with(line, ")") && perf_is_unmistakable_frame(line)));
}

/* perf says this on stderr, between any two lines of its output. */
static bool is_note_on_symbols(Text line) {
    return (text_starts_with(line, "Failed to open ") &&
            text_ends_with(line, ", continuing without symbols")) ||
           (text_starts_with(line, "no symbols found in ") &&
            text_ends_with(line, ", maybe install a debug package?"));
}

static void read_comment(PerfReader *reader, Text comment) {
    Text words = text_trim(comment);
    reader->is_in_header = text_starts_with(words, "captured on") ||
                           (reader->is_in_header && !text_is(words, "========"));
    perf_samples_add_comment(&reader->samples, comment);
}

static bool has_text_before_frame(Text line) {
    Text rest = line;
    while (perf_first_word(rest).len && line.len - rest.len < LONGEST_LOG_PREFIX) {
        (void)text_take_word(&rest);
        if (perf_is_indented_frame(rest) || perf_is_unmistakable_frame(rest)) {
            return true;
        }
    }
    return false;
}

static void read_unknown_line(PerfReader *reader, Text line) {
    read_odd_line(reader, line);
    if (!is_in_sample(reader) || reader->is_odd_line_apart) {
        return;
    }
    if (line.ptr[0] == '\t' || perf_is_indented_frame(line)) {
        lose_chain_at_odd_line(reader);
    } else if (has_text_before_frame(line)) {
        lose_chain(reader, reader->input->line,
                   "other text stands before this frame, so its sample is left out; remove "
                   "what the log put before each line");
    }
}

static StringId read_new_line(PerfReader *reader, Text line) {
    PerfSamples *samples = &reader->samples;
    PerfFrame frame;
    PerfSource source;
    if (is_chain_line(line) && perf_parse_frame(line, &frame)) {
        return perf_samples_add_line(samples, line, PERF_FRAME, &frame);
    }
    if (perf_is_comment(line)) {
        read_comment(reader, text_from(line, 1));
        return NO_STRING;
    }
    if ((line.ptr[0] != '|' && line.ptr[0] != '\t' && read_heading(reader, line)) ||
        is_note_on_symbols(line)) {
        return NO_STRING;
    }
    if (is_indented_source(line, &source)) {
        return perf_samples_add_line(samples, line, PERF_SOURCE, NULL);
    }
    bool is_frame = perf_parse_frame(line, &frame) && reader->layout.style == PERF_HEADINGS;
    if (is_frame && perf_frame_is_certain(&frame) && !text_find_char(line, '\t')) {
        return perf_samples_add_line(samples, line, PERF_FRAME, &frame);
    }
    if (is_trailer(reader, line) ||
        (reader->layout.style != PERF_HEADINGS && read_bare_heading(reader, line))) {
        return NO_STRING;
    }
    if (is_frame && wants_doubtful_frame(reader)) {
        return perf_samples_add_line(samples, line, PERF_DOUBTFUL_FRAME, &frame);
    }
    if (wants_source(reader) && perf_parse_source(line, &source)) {
        return perf_samples_add_line(samples, line, PERF_SOURCE, NULL);
    }
    read_unknown_line(reader, line);
    return NO_STRING;
}

/* Most of a file goes through here: while each line is the one that followed its neighbour the last
 * time, it costs one comparison, with no search for its end and no hash. */
static void read_predicted_frames(PerfReader *reader) {
    Input *input = reader->input;
    PerfSamples *samples = &reader->samples;
    for (StringId id; (id = perf_line(samples, reader->last_line)->next);) {
        const PerfLine *line = perf_line(samples, id);
        size_t len = line->text.len;
        if (input_window(input).len <= len || input->pos[len] != '\n' ||
            memcmp(input->pos, line->text.ptr, len) != 0) {
            return;
        }
        input->pos += len + 1;
        input->line++;
        reader->last_line = id;
        if (line->kind == PERF_FRAME && !reader->odd_line) {
            add_call(reader, id);
        } else {
            read_known_line(reader, id);
            if (reader->place != IN_CHAIN) {
                return;
            }
        }
    }
}

/* The id of a frame or source line. Any other line is dealt with here. */
static StringId identify_line(PerfReader *reader, Text line) {
    PerfHeading heading;
    if (line.ptr[0] != '\t' && perf_match_shape(&reader->shapes, line, &heading)) {
        begin_sample(reader, &heading);
        return NO_STRING;
    }
    StringId id = line.ptr[0] == '\t' && reader->place == BELOW_HEADING
                      ? perf_find_leaf(&reader->samples, &reader->chain_leaves, line)
                      : strings_find(&reader->samples.line_texts, line);
    return id ? id : read_new_line(reader, line);
}

static void read_line(PerfReader *reader, Text line) {
    if (!text_trim_end(line).len) {
        reader->blank_lines++;
        reader->last_line = NO_STRING;
        return;
    }
    StringId id = identify_line(reader, line);
    if (id) {
        read_known_line(reader, id);
    }
    if (id && reader->last_line) {
        perf_line(&reader->samples, reader->last_line)->next = id;
    }
    reader->blank_lines = 0;
    reader->last_line = id;
    if (id && reader->place == IN_CHAIN) {
        read_predicted_frames(reader);
    }
}

static void reader_init(PerfReader *reader, Reading *reading, PerfLayout layout) {
    *reader = (PerfReader){.reading = reading, .input = reading->input, .layout = layout};
    perf_samples_init(&reader->samples, reading->scratch);
}

/* --- The end of the file, which nothing marks --- */

static void lose_cut_sample(PerfReader *reader) {
    lose_chain(reader, reader->input->line, "the file ends inside this sample; it is left out");
}

/* perf ends each line, but editors trim the last. So the line is cut only if it is not whole. */
static void check_unterminated_line(PerfReader *reader, Text line, bool follows_blank) {
    bool is_odd = reader->odd_line == reader->input->line;
    if (!is_odd && !reader->blank_lines) {
        if (reader->place != IN_LOST_CHAIN && !reader->odd_line && !perf_is_comment(line) &&
            report_ends_inside_brackets(reader->input, line)) {
            lose_cut_sample(reader);
        }
        return;
    }
    bool touches_sample = is_in_sample(reader) && !follows_blank;
    bool is_indented = is_space(line.ptr[0]);
    bool is_in_chain = reader->place == IN_CHAIN || line.ptr[0] == '\t';
    if (touches_sample && is_in_chain && (is_indented || perf_is_address(perf_first_word(line)))) {
        lose_cut_sample(reader);
    } else if (is_odd && !is_prompt_or_fence(line)) {
        end_sample(reader);
        lose_chain(reader, reader->input->line,
                   "the file ends inside this line, which may start a sample; if it does "
                   "not, remove it");
    }
}

static bool is_last_sample_cut(const PerfReader *reader) {
    const PerfSamples *samples = &reader->samples;
    const PerfSample *sample = &samples->sample;
    if (!is_in_sample(reader) || reader->blank_lines || reader->odd_line) {
        return false;
    }
    if (reader->place == BELOW_HEADING && reader->is_doubtful) {
        return input_line_is_unterminated(reader->input);
    }
    unsigned parts = parts_of_sample(reader);
    bool has_heading_frame = !(parts & HAS_CHAIN) && (parts & HAS_FRAME);
    unsigned expected = reader->may_have_chain && !has_heading_frame ? HAS_CHAIN : 0;
    if (input_line_is_unterminated(reader->input)) {
        expected |= reader->last_parts & (parts & HAS_CHAIN ? HAS_SYMBOL | HAS_MODULE : ~0U);
        expected |= reader->last_parts || (parts & HAS_TRACE) ? 0 : HAS_FRAME;
        if (sample->calls.count > 1) {
            expected |= parts_of_call(samples, sample->calls.items[sample->calls.count - 2]);
        }
    }
    return (expected & ~parts) != 0;
}

static void end_last_sample(PerfReader *reader) {
    if (is_last_sample_cut(reader)) {
        lose_cut_sample(reader);
    } else if (reader->is_in_header && !reader->samples.origins.texts.count) {
        profile_lose(profile_of(reader), reader->input->line,
                     "the file ends inside its header; the samples are missing");
    }
    end_sample(reader);
    if (reader->odd_line && reader->has_stray_text) {
        warn_of_odd_lines(reader, reader->odd_line);
    }
}

/* --- Reading on several threads: each lane is a reader --- */

static bool starts_record(const void *argument, Text line) {
    const PerfReader *reader = argument;
    PerfHeading heading;
    return line.len && !strchr("|\t#", line.ptr[0]) && !is_chain_line(line) &&
           perf_parse_heading(line, &heading) && !heading.is_record &&
           fits_layout(&reader->layout, &heading);
}

static void *new_lane(const void *reader, Reading *reading, Profile *profile) {
    PerfReader *lane = HEAP_NEW(reading->scratch, PerfReader);
    reader_init(lane, reading, ((const PerfReader *)reader)->layout);
    lane->samples.profile = profile;
    lane->samples.is_lane = true;
    return lane;
}

static bool read_block(void *lane) {
    PerfReader *reader = lane;
    for (Text line; input_next_line(reader->input, &line);) {
        if (text_starts_with(line, "#")) {
            return false;
        }
        read_line(reader, line);
    }
    end_sample(reader);
    /* The halves of a deferred chain can lie in two blocks. */
    return !reader->odd_line && !reader->samples.last_waiting.count;
}

static size_t count_values(const Profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        count += profile->metrics.items[i]->values.count;
    }
    return count;
}

static bool accept_block(void *reader, void *lane) {
    const PerfSamples *whole = &((PerfReader *)reader)->samples;
    const PerfSamples *part = &((PerfReader *)lane)->samples;
    /* What a doubtful line is depends on where it was first seen. And a sample with neither event
     * nor period gets a warning only among others that have them. */
    bool lacks_values = count_values(part->profile) < part->profile->samples.stacks.count;
    return !whole->has_doubtful_frames && !part->has_doubtful_frames &&
           !(lacks_values && whole->profile->metrics.count);
}

static const Splitter PERF_SPLITTER = {starts_record, new_lane, read_block, accept_block};

/* --- The file --- */

static void read_samples(PerfReader *reader) {
    Input *input = reader->input;
    Split *split = split_new(reader->reading, &PERF_SPLITTER, reader);
    for (Text line; input_next_line(input, &line);) {
        bool follows_blank = reader->blank_lines > 0;
        read_line(reader, line);
        if (input->pos == input->end && input_line_is_unterminated(input)) {
            check_unterminated_line(reader, line, follows_blank);
        }
        if (split_is_due(split, !reader->odd_line)) {
            end_sample(reader);
            split_read(split, profile_of(reader));
        }
    }
    end_last_sample(reader);
}

/* A header, or the records of what was running, can take megabytes before the first sample. */
static PerfLayout survey_start(Input *input) {
    for (size_t size = SURVEY_SIZE;; size = 2 * input_window(input).len) {
        Probe probe = {.is_whole = !input_need(input, size)};
        probe.head = input_window(input);
        PerfLayout layout = perf_survey(&probe);
        if (!layout.needs_more || probe.head.len >= LARGEST_SURVEY) {
            return layout;
        }
        task_poll(input->task);
    }
}

static void read_perf(Reading *reading) {
    PerfReader reader;
    reader_init(&reader, reading, survey_start(reading->input));
    read_samples(&reader);
    Profile *found = reader.samples.profile;
    if (found && !found->samples.stacks.count && !reader.layout.is_perf) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "no line here is a sample of `perf script`; leave out format=perf");
    }
    if (found || reader.layout.is_perf) {
        (void)profile_of(&reader);
        perf_samples_finish(&reader.samples);
    }
}

const Format perf_format = {
    .name = "perf",
    .description = "The samples of Linux perf, as `perf script` prints them",
    .produced_by = "perf record -g ./app && perf script > out.perf",
    .has_stacks = true,
    .splits = true,
    .syntax = SYNTAX_LINES,
    .bid = perf_bid,
    /* Events, not modules: the first sample must have the sign, or those above it would be missed.
     */
    .signs = {"# captured on", " cpu-clock", " task-clock", " cycles", "/cycles", " sched:sched_"},
    .read = read_perf,
};
