/* The text of `perf script`. This file decides where samples start and end, and which are whole.
 *
 * A heading starts a sample and ends the one before it. Blank lines end nothing where there are
 * headings, since saved files lose and gain them. */
#include "formats/perf_reader.h"
#include "formats/report_text.h"

enum {
    SURVEY_SIZE = 64 * KIB,
    LARGEST_SURVEY = 16 * MIB,
};

/* The parts that a sample has. The last of a file is cut if it lacks some of its neighbour's. */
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

static Profile *profile_of(PerfReader *reader) {
    if (!reader->samples.profile) {
        reader->samples.profile = reading_add_profile(reader->reading, true);
    }
    return reader->samples.profile;
}

static bool is_in_sample(const PerfReader *reader) {
    return reader->place == BELOW_HEADING || reader->place == IN_CHAIN;
}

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

void perf_end_sample(PerfReader *reader) {
    if (reader->place == BELOW_HEADING && reader->may_have_chain && reader->blank_lines) {
        /* The chain is empty, and what looked like a frame is a data address. */
        reader->samples.sample.calls.count = 0;
    }
    if (reader->place == IN_CHAIN || (reader->place == BELOW_HEADING && !reader->is_doubtful)) {
        profile_of(reader);
        reader->last_parts = parts_of_sample(reader);
        perf_samples_commit(&reader->samples);
    }
    reader->place = OUTSIDE_SAMPLE;
}

static void lose_chain(PerfReader *reader, int64_t line, const char *message) {
    profile_warn(profile_of(reader), line, "%s", message);
    reader->place = IN_LOST_CHAIN;
    reader->odd_line = 0;
}

static void add_call(PerfReader *reader, StringId frame) {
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
    Text details = text_trim_start(heading->details);
    StringId frame = details.len ? strings_find(&reader->samples.line_texts, details) : NO_STRING;
    bool is_known = frame && perf_line(&reader->samples, frame)->kind == PERF_FRAME &&
                    !perf_is_tracepoint(heading->event);
    if (!is_known) {
        perf_split_details(heading);
    }
    perf_end_sample(reader);
    if (reader->odd_line && reader->samples.profile) {
        profile_warn(reader->samples.profile, reader->odd_line,
                     "this line is no part of a sample; it is left out, with any others like it "
                     "before line %lld",
                     (long long)reader->input->line);
    }
    if (!perf_samples_begin(&reader->samples, heading, reader->layout.epoch)) {
        input_fail(
            reader->input,
            "the time or period overflows 64 bits or is no whole number; the file is damaged");
    }
    reader->samples.sample.line_number = reader->input->line;
    reader->place = BELOW_HEADING;
    reader->odd_line = 0;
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

/* An odd line is indented as a frame, or frames follow it: so it was a frame or a heading. */
static void lose_chain_at_odd_line(PerfReader *reader) {
    if (reader->is_odd_line_apart || !is_in_sample(reader)) {
        perf_end_sample(reader);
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

static void read_odd_line(PerfReader *reader) {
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
        read_odd_line(reader);
    }
}

static void read_record(PerfReader *reader, Text line) {
    perf_end_sample(reader);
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
    if (heading.is_record) {
        read_record(reader, line);
        return true;
    }
    if (fits_layout(&reader->layout, &heading)) {
        begin_sample(reader, &heading);
        return true;
    }
    if (heading.seconds.len) {
        read_odd_line(reader);
    }
    return heading.seconds.len > 0;
}

static bool read_bare_heading(PerfReader *reader, Text line) {
    if (report_is_prompt(line)) {
        return false;
    }
    PerfHeading heading;
    perf_parse_bare_heading(line, &heading);
    bool has_chains = reader->layout.style == PERF_BARE_CHAINS;
    if (has_chains ? reader->place == IN_CHAIN && !reader->blank_lines && !text_ends_with(line, " ")
                   : !heading.frame.len) {
        return false;
    }
    bool is_doubtful = has_chains && !text_ends_with(line, " ");
    reader->is_known_command = is_doubtful && perf_samples_know_command(&reader->samples, line);
    begin_sample(reader, &heading);
    reader->is_doubtful = is_doubtful;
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

bool perf_is_sure_heading(const PerfLayout *layout, Text line) {
    PerfHeading heading;
    return line.len && !strchr("|\t#", line.ptr[0]) && !is_chain_line(line) &&
           perf_parse_heading(line, &heading) && !heading.is_record &&
           fits_layout(layout, &heading);
}

/* The id of a frame or source line. Any other line is dealt with here. */
static StringId read_new_line(PerfReader *reader, Text line) {
    PerfSamples *samples = &reader->samples;
    PerfFrame frame;
    PerfSource source;
    if (is_chain_line(line) && perf_parse_frame(line, &frame)) {
        return perf_samples_add_line(samples, line, PERF_FRAME, &frame);
    }
    if (perf_is_comment(line, &reader->is_in_header)) {
        perf_header_read_line(&reader->header, line);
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
    read_odd_line(reader);
    bool is_in_chain = is_in_sample(reader) && !reader->is_odd_line_apart;
    if (is_in_chain && (line.ptr[0] == '\t' || perf_is_indented_frame(line))) {
        lose_chain_at_odd_line(reader);
    }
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

void perf_read_line(PerfReader *reader, Text line) {
    if (!text_trim_end(line).len) {
        reader->blank_lines++;
        reader->last_line = NO_STRING;
        return;
    }
    StringId id = strings_find(&reader->samples.line_texts, line);
    if (!id) {
        id = read_new_line(reader, line);
    }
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

static void lose_cut_sample(PerfReader *reader) {
    lose_chain(reader, reader->input->line, "the file ends inside this sample; it is left out");
}

/* Without call chains, perf pads the command on its left. */
static bool starts_like_heading(PerfReader *reader, Text line, bool follows_blank) {
    PerfHeading heading;
    return perf_samples_know_command(&reader->samples, line) ||
           (is_in_sample(reader) && !follows_blank && line.ptr[0] == ' ') ||
           (reader->last_parts && perf_parse_heading(line, &heading) && heading.seconds.len);
}

/* The last line has no newline, and is neither a heading nor a frame. */
static void judge_odd_last_line(PerfReader *reader, Text line, bool follows_blank) {
    Text rest = line;
    bool is_in_chain = reader->place == IN_CHAIN || (is_in_sample(reader) && line.ptr[0] == '\t');
    bool is_like_frame = is_space(line.ptr[0]) || perf_is_address(text_take_word(&rest));
    if (is_in_chain && is_like_frame && !follows_blank) {
        lose_cut_sample(reader);
    } else if (text_trim(line).len && starts_like_heading(reader, line, follows_blank)) {
        perf_end_sample(reader);
        lose_cut_sample(reader);
    }
}

static bool is_last_sample_cut(const PerfReader *reader) {
    const PerfSamples *samples = &reader->samples;
    const PerfSample *sample = &samples->sample;
    if (!is_in_sample(reader) || reader->blank_lines || reader->odd_line) {
        return false;
    }
    if (reader->place == BELOW_HEADING && reader->is_doubtful) {
        return reader->is_known_command || input_line_is_unterminated(reader->input);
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

static void read_samples(PerfReader *reader) {
    Input *input = reader->input;
    Split *split = split_new(reader->reading, &PERF_SPLITTER, reader);
    for (Text line; input_next_line(input, &line);) {
        bool follows_blank = reader->blank_lines > 0;
        perf_read_line(reader, line);
        if (input->pos == input->end && input_line_is_unterminated(input) &&
            (reader->odd_line == input->line || reader->blank_lines)) {
            judge_odd_last_line(reader, line, follows_blank);
        } else if (input->pos == input->end && (is_in_sample(reader) || reader->last_parts) &&
                   reader->place != IN_LOST_CHAIN && !reader->odd_line &&
                   report_ends_inside_brackets(input, line)) {
            lose_cut_sample(reader);
        }
        if (!reader->odd_line && !reader->is_in_header && split_is_due(split)) {
            perf_end_sample(reader);
            split_read(split, profile_of(reader));
        }
    }
    if (is_last_sample_cut(reader)) {
        lose_cut_sample(reader);
    }
    perf_end_sample(reader);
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

void perf_reader_init(PerfReader *reader, Reading *reading, PerfLayout layout) {
    *reader = (PerfReader){.reading = reading, .input = reading->input, .layout = layout};
    perf_header_init(&reader->header, reading->scratch);
    perf_samples_init(&reader->samples, reading->scratch);
}

static void read_perf(Reading *reading) {
    PerfReader reader;
    perf_reader_init(&reader, reading, survey_start(reading->input));
    read_samples(&reader);
    Profile *found = reader.samples.profile;
    if (found && !found->samples.stacks.count && !reader.layout.is_perf) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "no line here is a sample of `perf script`; leave out format=perf");
    }
    if (found || reader.layout.is_perf) {
        Profile *profile = profile_of(&reader);
        perf_header_write(&reader.header, &profile->meta);
        perf_finish_profile(profile, reading->scratch);
    }
}

static bool sniff_perf(const Probe *probe) {
    return perf_survey(probe).is_perf;
}

const Format perf_format = {
    .name = "perf",
    .description = "The samples of Linux perf, as `perf script` prints them",
    .produced_by = "perf record -g ./app && perf script > out.perf",
    .has_stacks = true,
    .sniff_text = sniff_perf,
    .read = read_perf,
};
