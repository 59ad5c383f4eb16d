/* Whether a text is that of `perf script`, and which fields it has. */
#include "formats/perf/perf.h"

#include "base/number.h"
#include "text/log_prefix.h"

enum {
    MOST_LINES = 2000,
    MOST_LINES_FOR_WEAK_BID = 64,
    MOST_BYTES_FOR_BID = 80 * KIB,
    COMMAND_WIDTH = 16,
    USER_ADDRESS_DIGITS = 12,
    ENOUGH_SAMPLES = 8,
    FEWEST_DOUBTFUL_LINES = 3,
    LINES_PER_EXCEPTION = 4,
    LONGEST_BARE_ORIGIN = 64,
    MOST_LINES_BESIDE_PREAMBLE = 4,
    BLANK_LINES_BETWEEN_CHAINS = 2,
};

typedef struct {
    size_t count;
    size_t with_time;
    size_t with_event;
    size_t with_number;
    bool lacks_periods;
    int64_t epoch;
} PerfTally;

typedef struct {
    size_t lines;       /* apart from blank ones and comments */
    PerfTally certain;  /* no other format has such a line */
    PerfTally doubtful; /* they convince only if they are most of the text */
    bool has_chains;
    size_t aligned_frames;
    size_t bare_lines;
    bool has_foreign_chain; /* a bracket closes it, as in bpftrace's maps */

    size_t preamble_lines; /* the records of --show-mmap-events and the like */

    size_t blank_lines; /* since the last line that was not */
    bool has_adjacent_frames;
    bool has_wide_gap; /* above a frame, and wider than perf leaves */

    bool has_header;
    bool follows_frame;
    bool has_pending; /* a heading that a frame below it would make certain */
    PerfHeading pending;
} PerfSurvey;

/* perf sets the address to the right of a column, and does not fill it with zeros. */
static bool is_aligned_frame(Text line) {
    if (!perf_is_indented_frame(line)) {
        return false;
    }
    Text address = perf_first_word(line);
    return text_end(address) - line.ptr > PERF_ADDRESS_WIDTH &&
           (address.len == 1 || address.ptr[0] != '0');
}

/* Spaces alone prove nothing: indented code has "def" and "2024" in that column too. */
static bool is_real_frame(Text line) {
    return (text_starts_with(line, "\t") && is_aligned_frame(line)) ||
           (text_ends_with(text_trim_end(line), ")") && perf_is_unmistakable_frame(line));
}

/* --- The fields --- */

static void count_heading(PerfTally *headings, const PerfHeading *heading) {
    headings->count++;
    headings->with_number += perf_heading_has_number(heading);
    headings->with_event += heading->event.len > 0;
    headings->with_time += heading->seconds.len > 0;
    headings->lacks_periods |=
        !heading->seconds.len && !heading->period.len && !perf_is_tracepoint(heading->event);
    int64_t seconds = 0;
    if (!headings->epoch && heading->seconds.len && parse_unsigned(heading->seconds, &seconds) &&
        !perf_is_dummy_time((uint64_t)seconds)) {
        headings->epoch = seconds;
    }
}

static void survey_heading(PerfSurvey *survey, Text line, const PerfHeading *heading) {
    bool has_time = heading->fraction.len >= PERF_TIME_DIGITS;
    bool has_tid = perf_parse_origin(heading->origin, heading->is_padded).tid != UNKNOWN;
    bool has_weight = heading->period.len || perf_is_tracepoint(heading->event);
    bool has_frame = perf_is_unmistakable_frame(heading->frame);
    if ((has_time && heading->event.len && has_weight && (has_tid || heading->period.len)) ||
        (has_frame && (has_time || has_tid || has_weight))) {
        count_heading(&survey->certain, heading);
        survey->has_pending = false;
        return;
    }
    Text details = heading->details;
    bool has_address_column = perf_is_address(text_take_word(&details)) &&
                              heading->details.len - details.len > PERF_ADDRESS_WIDTH;
    bool is_spaced_as_perf = text_ends_with(line, " ") || has_address_column;
    if (is_spaced_as_perf || (has_weight && heading->is_padded) || (has_time && has_tid)) {
        count_heading(&survey->doubtful, heading);
    }
    survey->pending = *heading;
    survey->has_pending = true;
}

static void survey_frame(PerfSurvey *survey, Text line) {
    survey->has_wide_gap |=
        survey->aligned_frames && survey->blank_lines > BLANK_LINES_BETWEEN_CHAINS;
    if (survey->has_pending && survey->blank_lines) {
        survey->has_pending = survey->doubtful.count || perf_heading_has_number(&survey->pending);
    }
    survey->has_pending &= is_real_frame(line) || survey->pending.seconds.len;
    survey->has_chains |= survey->has_pending || survey->certain.count;
    if (survey->has_pending) {
        count_heading(&survey->certain, &survey->pending);
    }
    survey->aligned_frames += is_aligned_frame(line);
    survey->has_pending = false;
}

static bool is_bare_line(Text line) {
    if (!text_find(text_head(line, LONGEST_BARE_ORIGIN), " ") || text_find_char(line, ';')) {
        return false;
    }
    PerfHeading heading;
    perf_parse_bare_heading(text_head(line, KIB), &heading);
    PerfFrame frame;
    if (!perf_parse_frame(heading.frame, &frame) || frame.address.ptr[0] == '0') {
        return false;
    }
    size_t column = (size_t)(text_end(frame.address) - line.ptr);
    if (!text_trim(heading.origin).len && !heading.period.len) {
        return column == PERF_ADDRESS_WIDTH + 1;
    }
    /* Tables have wide columns too, of decimal numbers, but seldom as long as an address. */
    int64_t number = 0;
    return column <= LONGEST_BARE_ORIGIN &&
           (!parse_unsigned(frame.address, &number) || frame.address.len == USER_ADDRESS_DIGITS ||
            perf_frame_is_certain(&frame));
}

static void survey_line(PerfSurvey *survey, Text line) {
    bool follows_frame = survey->follows_frame;
    survey->follows_frame = false;
    if (!text_trim_start(line).len || perf_is_comment(line)) {
        survey->has_header |= text_starts_with(line, "# captured on") && text_find(line, ": ");
        return;
    }
    survey->has_foreign_chain |= follows_frame && text_starts_with(line, "]");
    PerfHeading heading;
    PerfSource source;
    bool is_indented = perf_is_indented_frame(line);
    if (!is_indented && perf_parse_heading(line, &heading)) {
        if (heading.is_record) {
            survey->preamble_lines += heading.seconds.len > 0;
            return;
        }
        perf_split_details(&heading);
        survey_heading(survey, line, &heading);
    } else if (is_indented ||
               (text_ends_with(text_trim_end(line), ")") && perf_is_unmistakable_frame(line) &&
                (survey->has_pending || survey->certain.count))) {
        survey_frame(survey, line);
        survey->has_adjacent_frames |= follows_frame;
        survey->follows_frame = true;
    } else if (text_starts_with(line, "  ") && (follows_frame || survey->bare_lines) &&
               perf_parse_source(line, &source)) {
        return;
    } else {
        survey->bare_lines += is_bare_line(line);
        survey->has_pending = false;
    }
    survey->lines++;
}

static bool is_most_of_the_text(const PerfSurvey *survey, size_t count) {
    size_t exceptions = survey->lines - count;
    return count && exceptions * LINES_PER_EXCEPTION <= survey->lines;
}

static PerfLayout layout_of_headings(const PerfSurvey *survey, const PerfTally *headings) {
    return (PerfLayout){
        .is_perf = true,
        .style = PERF_HEADINGS,
        .has_chains = survey->has_chains,
        .has_times = headings->with_time == headings->count,
        .has_events = headings->with_event == headings->count,
        .has_numbers = headings->with_number == headings->count,
        .lacks_periods = headings->lacks_periods,
        .epoch = headings->epoch,
    };
}

static PerfLayout judge(const PerfSurvey *survey) {
    if (survey->certain.count) {
        return layout_of_headings(survey, &survey->certain);
    }
    PerfLayout layout = {.style = PERF_HEADINGS, .has_times = true, .has_events = true};
    size_t evidence = 0;
    if (is_most_of_the_text(survey, survey->doubtful.count)) {
        layout = layout_of_headings(survey, &survey->doubtful);
        evidence = survey->doubtful.count;
    } else if (survey->aligned_frames && !survey->has_foreign_chain &&
               survey->aligned_frames * LINES_PER_EXCEPTION >= survey->lines) {
        layout = (PerfLayout){.style = PERF_BARE_CHAINS, .has_chains = true};
        layout.is_double_spaced = survey->has_wide_gap && !survey->has_adjacent_frames;
        evidence = survey->aligned_frames;
    } else if (is_most_of_the_text(survey, survey->bare_lines)) {
        layout = (PerfLayout){.style = PERF_BARE_LINES};
        evidence = survey->bare_lines;
    }
    /* With less, it takes format=perf. */
    bool is_preamble_only =
        (survey->has_header || survey->preamble_lines >= FEWEST_DOUBTFUL_LINES) &&
        survey->lines <= MOST_LINES_BESIDE_PREAMBLE;
    layout.is_perf = evidence >= FEWEST_DOUBTFUL_LINES || is_preamble_only;
    return layout;
}

static PerfLayout survey_lines(const Probe *probe, size_t most_lines) {
    PerfSurvey survey = {0};
    Text rest = probe->head;
    bool needs_more = true;
    for (Text line; needs_more && text_take_field(&rest, '\n', &line);) {
        survey_line(&survey, line);
        survey.blank_lines = text_trim_start(line).len ? 0 : survey.blank_lines + 1;
        needs_more = survey.lines < most_lines && survey.certain.count < ENOUGH_SAMPLES;
    }
    PerfLayout layout = judge(&survey);
    layout.needs_more = needs_more && !probe->is_whole;
    return layout;
}

PerfLayout perf_survey(const Probe *probe) {
    return survey_lines(probe, MOST_LINES);
}

/* --- The bid --- */

/* A frame starts with a tab, so what stands before that is a log's prefix. NULL if the line is no
 * frame. */
static const char *start_of_frame(Text line) {
    const char *tab = text_find_last_char(text_head(line, LONGEST_LOG_PREFIX), '\t');
    if (tab && is_real_frame(text_between(tab, text_end(line)))) {
        return tab;
    }
    return is_real_frame(line) ? line.ptr : NULL;
}

/* Without call chains, the command is set to the right of a column that it never fills. */
static const char *start_of_flat_heading(Text line, const PerfHeading *heading) {
    Text command = perf_parse_origin(heading->origin, heading->is_padded).command;
    if (command.len <= COMMAND_WIDTH) {
        return line.ptr;
    }
    const char *column = text_end(command) - COMMAND_WIDTH;
    bool is_padding = column[0] == ' ' && (column[1] == ' ' || is_space(column[-1]));
    return is_padding ? column : line.ptr;
}

static bool parse_numbered_heading(Text line, PerfHeading *heading) {
    return perf_parse_heading(line, heading) && !heading->is_record &&
           perf_heading_has_number(heading);
}

static bool is_flat_sample(Text line, PerfHeading *heading) {
    if (!parse_numbered_heading(line, heading)) {
        return false;
    }
    perf_split_details(heading);
    return perf_is_unmistakable_frame(heading->frame);
}

/* The start of the line, if it shows that the text is perf's. Most lines fail the cheap tests. */
static const char *find_proof(Text above, Text line) {
    PerfHeading heading;
    const char *frame = start_of_frame(line);
    if (frame && parse_numbered_heading(above, &heading)) {
        return frame;
    }
    if ((text_find(line, " (/") || text_find(line, " ([")) && is_flat_sample(line, &heading)) {
        return start_of_flat_heading(line, &heading);
    }
    const char *header = text_find(line, "# captured on");
    Text rest = header ? text_between(header + strlen("# captured on"), text_end(line)) : NO_TEXT;
    return header && text_ends_with(above, "# ========") && text_take_phrase(&rest, ": ") ? header
                                                                                          : NULL;
}

/* Samples above the proof may be damaged or have no frame, and the reader must see them too. */
static const char *find_first_own_line(Text text) {
    for (Text line; text_take_field(&text, '\n', &line);) {
        PerfHeading heading;
        if (start_of_frame(line) || (perf_parse_heading(line, &heading) &&
                                     (heading.is_record || perf_heading_has_number(&heading) ||
                                      perf_heading_has_damaged_time(&heading)))) {
            return line.ptr;
        }
    }
    return NULL;
}

/* Tracepoints without chains have no frames, and -F can leave the numbers or the heading out. */
static Bid bid_without_proof(Text head) {
    if (!survey_lines(&(Probe){.head = head}, MOST_LINES_FOR_WEAK_BID).is_perf) {
        return NO_BID;
    }
    Text rest = head;
    for (Text line; text_take_field(&rest, '\n', &line);) {
        PerfHeading heading;
        if (parse_numbered_heading(line, &heading) && heading.fraction.len >= PERF_TIME_DIGITS) {
            return (Bid){BID_FAIR, start_of_flat_heading(line, &heading), head.ptr};
        }
        if (is_real_frame(line)) {
            return bid_at(BID_FAIR, NULL);
        }
    }
    return bid_at(BID_WEAK, NULL);
}

Bid perf_bid(const Probe *probe) {
    Text head = text_head(probe->head, MOST_BYTES_FOR_BID);
    Text rest = head;
    Text above = NO_TEXT;
    for (Text line; text_take_field(&rest, '\n', &line);) {
        const char *start = find_proof(above, line);
        if (start) {
            return (Bid){BID_STRONG, start,
                         find_first_own_line(text_between(head.ptr, text_end(line)))};
        }
        above = text_trim_start(line).len ? line : above;
    }
    return bid_without_proof(head);
}
