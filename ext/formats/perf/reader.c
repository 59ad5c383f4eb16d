/* What each line of `perf script` is, and where samples start and end.
 *
 * A heading starts a sample and ends the one before it. Blank lines end nothing where there are
 * headings, since saved files lose and gain them. */
#include "formats/perf/reader.h"
#include "read/report_text.h"

Profile *perf_profile(PerfReader *reader) {
    if (!reader->samples.profile) {
        reader->samples.profile = reading_add_profile(reader->reading, true);
    }
    return reader->samples.profile;
}

void perf_end_sample(PerfReader *reader) {
    if (reader->place == BELOW_HEADING && reader->may_have_chain && reader->blank_lines) {
        /* The chain is empty, and what looked like a frame is a data address. */
        reader->samples.sample.calls.count = 0;
    }
    if (reader->place == IN_CHAIN || (reader->place == BELOW_HEADING && !reader->is_doubtful)) {
        perf_profile(reader);
        reader->last_parts = perf_parts_of_sample(reader);
        perf_samples_commit(&reader->samples);
    }
    reader->place = OUTSIDE_SAMPLE;
}

void perf_lose_chain(PerfReader *reader, int64_t line, const char *message) {
    profile_lose(perf_profile(reader), line, "%s", message);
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
        perf_lose_chain(reader, reader->input->line,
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
        profile_note(reader->samples.profile, reader->has_odd_heading, reader->odd_line,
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
    reader->has_odd_heading = false;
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
    if (reader->is_odd_line_apart || !perf_is_in_sample(reader)) {
        perf_end_sample(reader);
        perf_lose_chain(
            reader, reader->odd_line,
            "this line is not the heading of a sample; the frames below it are left out");
    } else {
        perf_lose_chain(reader, reader->odd_line,
                        "this line is not a frame; its sample is left out");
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
        perf_lose_chain(reader, reader->input->line,
                        "these frames have no heading; they are left out");
    } else if (reader->place == BELOW_HEADING) {
        reader->place = IN_CHAIN;
        reader->chain_spacing = reader->blank_lines;
        reader->samples.sample.calls.count = 0;
    } else if (reader->place == IN_CHAIN && reader->blank_lines > reader->chain_spacing) {
        profile_warn(perf_profile(reader), reader->input->line,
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
    return perf_is_in_sample(reader) && !reader->odd_line && sample->calls.count &&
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
        profile_warn(perf_profile(reader), reader->input->line,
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
    if (reader->layout.is_perf && perf_heading_has_damaged_time(&heading)) {
        perf_end_sample(reader);
        perf_lose_chain(reader, reader->input->line,
                        "this sample's time is damaged; the sample is left out");
        return true;
    }
    if (fits_layout(&reader->layout, &heading)) {
        begin_sample(reader, &heading);
        return true;
    }
    if (heading.seconds.len) {
        reader->has_odd_heading = true;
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
    if (perf_is_comment(line)) {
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
    bool is_in_chain = perf_is_in_sample(reader) && !reader->is_odd_line_apart;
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

void perf_reader_init(PerfReader *reader, Reading *reading, PerfLayout layout) {
    *reader = (PerfReader){.reading = reading, .input = reading->input, .layout = layout};
    perf_header_init(&reader->header, reading->scratch);
    perf_samples_init(&reader->samples, reading->scratch);
}
