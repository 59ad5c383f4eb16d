/* Puts the samples of `perf script` into a profile. A line of a call chain is parsed when it is
 * first seen, and nothing enters the profile before a whole sample uses it. */
#ifndef PROFVTAB_FORMATS_PERF_SAMPLES_H
#define PROFVTAB_FORMATS_PERF_SAMPLES_H

#include "formats/perf/heading.h"

typedef enum {
    PERF_FRAME,
    PERF_DOUBTFUL_FRAME, /* without indentation, offset or module */
    PERF_SOURCE,
} PerfLineKind;

/* A distinct line, under the id of its text. */
typedef struct {
    Text text;
    StringId next; /* the line that last came after it: callers mostly repeat */
    FrameId frame; /* NO_ID until a sample has used it */
    PerfLineKind kind;
    bool has_symbol;
    bool has_module; /* or is inlined, which stands in its place */
} PerfLine;

typedef struct {
    StringId frame;
    StringId source; /* may be NO_STRING */
} PerfCall;

/* The sample that is being read. */
typedef struct {
    int64_t line_number;
    StringId origin; /* in PerfSamples.origins */
    StringId event;  /* in PerfSamples.events */
    bool is_padded;
    double time;    /* ns since the epoch, or NAN */
    int64_t period; /* or UNKNOWN */
    Buffer trace;
    ARRAY(PerfCall) calls; /* the leaf first */
} PerfSample;

typedef struct {
    Metric *metric; /* NULL until a sample has used it */
    bool has_periods;
} PerfEvent;

typedef struct {
    Heap *heap;
    Profile *profile; /* to be set before the first sample is added */
    PerfSample sample;

    StringTable line_texts;
    ARRAY(PerfLine) lines;
    bool has_doubtful_frames;
    IdMap sourced_frames; /* by the ids of a frame's line and of its source line */
    StringTable origins;
    IdArray contexts; /* by origin */
    StringTable events;
    ARRAY(PerfEvent) event_metrics;

    IdArray stack;
    Buffer text;
} PerfSamples;

void perf_samples_init(PerfSamples *samples, Heap *heap);

static inline PerfLine *perf_line(const PerfSamples *samples, StringId id) {
    return &samples->lines.items[id - 1];
}

/* `frame` is NULL for a source line. */
StringId perf_samples_add_line(PerfSamples *samples, Text text, PerfLineKind kind,
                               const PerfFrame *frame);

/* Makes the heading's the current sample, with no calls. False if a number in it overflows. */
bool perf_samples_begin(PerfSamples *samples, const PerfHeading *heading, int64_t epoch);

/* Adds the current sample to the profile. */
void perf_samples_commit(PerfSamples *samples);

/* Whether the text could be the start of a heading, going by the commands so far. */
bool perf_samples_know_command(const PerfSamples *samples, Text text);

/* What needs all samples: the clock, the metric `samples`, and the functions' files. */
void perf_finish_profile(Profile *profile, Heap *scratch);

#endif
