/* The state of reading `perf script`, which the file's reader and its lanes share. */
#ifndef PROFVTAB_FORMATS_PERF_READER_H
#define PROFVTAB_FORMATS_PERF_READER_H

#include "formats/perf/header.h"
#include "formats/perf/layout.h"
#include "formats/perf/samples.h"
#include "read/split.h"

typedef enum {
    OUTSIDE_SAMPLE,
    BELOW_HEADING,
    IN_CHAIN,
    IN_LOST_CHAIN, /* one that has had its warning */
} Place;

typedef struct {
    Reading *reading;
    Input *input;
    PerfLayout layout;
    PerfHeader header;
    PerfSamples samples;

    Place place;
    bool is_doubtful;      /* the heading is any text, unless frames follow */
    bool is_known_command; /* the doubtful heading starts as an earlier one did */
    bool may_have_chain;   /* going by the heading's indentation */
    bool has_data_fields;  /* before the frame on the heading's line */
    int64_t blank_lines;   /* since the last line that was not */
    int64_t chain_spacing; /* the blank lines above the chain's first frame */
    StringId last_line;    /* if it was a frame or a source line */

    /* These carry over from one sample to the next, and only decide warnings. */
    unsigned last_parts;
    int64_t odd_line;       /* the first since the last heading, or 0 */
    bool is_odd_line_apart; /* a blank line stands above it */
    bool has_odd_heading;   /* one of the odd lines has a time, and so was a sample */
} PerfReader;

static inline bool perf_is_in_sample(const PerfReader *reader) {
    return reader->place == BELOW_HEADING || reader->place == IN_CHAIN;
}

void perf_reader_init(PerfReader *reader, Reading *reading, PerfLayout layout);
void perf_read_line(PerfReader *reader, Text line);
void perf_end_sample(PerfReader *reader);
/* Leaves the current sample out, as a lost cost. */
void perf_lose_chain(PerfReader *reader, int64_t line, const char *message);
/* Added to the file's when it is first asked for. */
Profile *perf_profile(PerfReader *reader);

/* Which fields the current sample has, for `last_parts`. */
unsigned perf_parts_of_sample(const PerfReader *reader);
/* Each leaves out a sample that the end of the file has cut. The line has no newline. */
void perf_check_last_line(PerfReader *reader, Text line, bool follows_blank);
void perf_end_last_sample(PerfReader *reader);

/* True for a heading that starts a sample wherever it stands. */
bool perf_is_sure_heading(const PerfLayout *layout, Text line);

extern const Splitter PERF_SPLITTER;

#endif
