/* The text of `perf script`. */
#include "formats/perf/reader.h"

enum {
    SURVEY_SIZE = 64 * KIB,
    LARGEST_SURVEY = 16 * MIB,
};

static void read_samples(PerfReader *reader) {
    Input *input = reader->input;
    Split *split = split_new(reader->reading, &PERF_SPLITTER, reader);
    for (Text line; input_next_line(input, &line);) {
        bool follows_blank = reader->blank_lines > 0;
        perf_read_line(reader, line);
        if (input->pos == input->end && input_line_is_unterminated(input)) {
            perf_check_last_line(reader, line, follows_blank);
        }
        if (!reader->odd_line && split_is_due(split)) {
            perf_end_sample(reader);
            split_read(split, perf_profile(reader));
        }
    }
    perf_end_last_sample(reader);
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
    perf_reader_init(&reader, reading, survey_start(reading->input));
    read_samples(&reader);
    Profile *found = reader.samples.profile;
    if (found && !found->samples.stacks.count && !reader.layout.is_perf) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "no line here is a sample of `perf script`; leave out format=perf");
    }
    if (found || reader.layout.is_perf) {
        Profile *profile = perf_profile(&reader);
        perf_header_write(&reader.header, &profile->meta);
        perf_finish_profile(profile, reading->scratch);
    }
}

const Format perf_format = {
    .name = "perf",
    .description = "The samples of Linux perf, as `perf script` prints them",
    .produced_by = "perf record -g ./app && perf script > out.perf",
    .has_stacks = true,
    .syntax = SYNTAX_LINES,
    .bid = perf_bid,
    /* Events, not modules: the first sample must have the sign, or those above it would be missed.
     */
    .signs = {"# captured on", " cpu-clock", " task-clock", " cycles", "/cycles", " sched:sched_"},
    .read = read_perf,
};
