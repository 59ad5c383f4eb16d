/* The text of `perf script`. A sample is a heading, and the frames of its call chain below it:
 *
 *     COMMAND PID/TID [CPU] MODE DATE TIME: PERIOD EVENT: DETAILS
 *             ADDRESS SYMBOL+0xOFFSET (MODULE)
 *       FILE:LINE
 *
 * -F can leave out any field. Without call chains, the one frame is among the details. */
#ifndef PROFVTAB_FORMATS_PERF_PERF_H
#define PROFVTAB_FORMATS_PERF_PERF_H

#include "read/format.h"

enum {
    PERF_ADDRESS_WIDTH = 16,
    PERF_TIME_DIGITS = 6, /* after the point; 9 with --ns */
    PERF_LONGEST_SHAPE = 128,
    PERF_SHAPE_COUNT = 4,
};

/* --- events.c, clock.c and files.c: what does not depend on the text --- */

/* --off-cpu gives the totals that it writes at the end this time, only so that they sort last. */
static inline bool perf_is_dummy_time(uint64_t seconds) {
    const uint64_t first_dummy_second = 18446744069; /* ~0 << 32 nanoseconds */
    return seconds >= first_dummy_second;
}

bool perf_is_tracepoint(Text event);

/* `event` is the name that perf prints, or empty. */
Metric *perf_add_event_metric(Profile *profile, Buffer *scratch, Text event, bool has_periods);

/* After the last sample: adds the sums over kinds of cores, and the metric `samples`. */
void perf_finish_metrics(Profile *profile, Buffer *scratch);

/* After the last sample, whose times are in nanoseconds: sets the start and the duration. */
void perf_set_clock(Profile *profile);

/* After the last sample: picks each function's file from those of its frames. */
void perf_set_files_of_functions(Profile *profile, Heap *scratch);

/* --- lines.c: what one line says. Texts point into the line --- */

/* What is not there is NO_TEXT. */
typedef struct {
    Text address;
    Text symbol;
    Text module;
    bool has_offset;
    bool is_inlined; /* then perf prints no module */
} PerfFrame;

/* What -F +srcline puts below a frame. */
typedef struct {
    Text file;
    int32_t line;
    bool is_inlined;
} PerfSource;

/* What is not there is empty. */
typedef struct {
    Text origin; /* all before the date and time: see perf_parse_origin */
    Text seconds;
    Text fraction;
    Text period;
    Text event;
    Text details;   /* the rest, which perf_split_details turns into these two: */
    Text trace;     /* a tracepoint's arguments */
    Text frame;     /* where there is no call chain */
    Text cookie;    /* of a DEFERRED CALLCHAIN, which is a record */
    bool is_padded; /* the line still has perf's spacing, so the widths of fields tell */
    bool is_record; /* PERF_RECORD_... or a derived metric: no sample */
} PerfHeading;

typedef struct {
    Text command;
    Text mode;
    int64_t pid; /* these three may be UNKNOWN */
    int64_t tid;
    int64_t cpu;
} PerfOrigin;

static inline Text perf_first_word(Text text) {
    return text_take_word(&text);
}

bool perf_is_address(Text word);
bool perf_is_comment(Text line);

/* True if the line has an address in the column where a call chain has them. */
bool perf_is_indented_frame(Text line);

/* Takes any indentation. */
bool perf_parse_frame(Text line, PerfFrame *frame);

/* False for a line that is only a frame by its first word, as "add the rest" is. */
static inline bool perf_frame_is_certain(const PerfFrame *frame) {
    return frame->module.ptr || frame->has_offset || frame->is_inlined;
}

/* Stricter, for text that could be anything: a module must look like a path. */
bool perf_is_unmistakable_frame(Text text);

bool perf_parse_source(Text line, PerfSource *source);

/* Without the fields that perf prints after the frames: registers, branches, instructions. */
Text perf_without_trailer(Text text);

/* False unless the line has a time or an event. */
bool perf_parse_heading(Text line, PerfHeading *heading);

/* Apart, because it is slow, and needless where the details are just a known frame. */
void perf_split_details(PerfHeading *heading);

/* For a line that has neither. Any text could be a command. */
void perf_parse_bare_heading(Text line, PerfHeading *heading);

/* Where no time stands between them, a thread id can look like a period: "pool [128] 5121". */
void perf_take_period_for_tid(PerfHeading *heading);

PerfOrigin perf_parse_origin(Text origin, bool is_padded);

/* False for a line with no time, period or thread id, which could be prose: "Ann wrote:". */
bool perf_heading_has_number(const PerfHeading *heading);

/* True if another word with a colon stands in the time's place. */
bool perf_heading_has_damaged_time(const PerfHeading *heading);

/* --- layout.c: whether a text is perf's, and which fields it has --- */

typedef enum {
    PERF_HEADINGS,    /* each sample has a time or an event */
    PERF_BARE_CHAINS, /* neither: blank lines part the call chains */
    PERF_BARE_LINES,  /* neither, and no call chains: a sample a line */
} PerfStyle;

/* Judged from the start of the file, so that each sample can be read without those before it. */
typedef struct {
    bool is_perf;
    bool needs_more; /* the text ended before there was enough to go by */
    PerfStyle style;
    bool has_chains;
    bool has_times;        /* every heading does */
    bool has_events;       /* likewise */
    bool has_numbers;      /* likewise: see perf_heading_has_number */
    bool lacks_periods;    /* a heading with no time has none, and is no tracepoint's */
    bool is_double_spaced; /* known only for bare chains */
    /* Times count from this second, so that a double holds their nanoseconds exactly. */
    int64_t epoch;
} PerfLayout;

PerfLayout perf_survey(const Probe *probe);

Bid perf_bid(const Probe *probe);

/* --- samples.c: filling the profile --- */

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
    bool is_cookie;  /* it stands for the user's half of the chain, which a later record has */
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
    StringId cookie;       /* in PerfSamples.cookies, if this is no sample but a deferred chain */
} PerfSample;

/* A sample that waits for the user's half of its chain. */
typedef struct {
    SampleId sample;
    uint32_t next;     /* the one before it with the same cookie, or NO_ID */
    size_t first_call; /* in PerfSamples.kernel_calls */
    size_t depth;
    int64_t line_number;
    bool is_joined;
} PerfWaiting;

typedef struct {
    Metric *metric; /* NULL until a sample has used it */
    bool has_periods;
} PerfEvent;

typedef struct {
    Heap *heap;
    Profile *profile; /* to be set before the first sample is added */
    bool is_lane;     /* see read/split.h */
    PerfSample sample;

    StringTable line_texts;
    ARRAY(PerfLine) lines;
    bool has_doubtful_frames;
    IdMap sourced_frames; /* by the ids of a frame's line and of its source line */
    StringTable origins;
    IdArray contexts; /* by origin */
    StringTable events;
    ARRAY(PerfEvent) event_metrics;

    StringTable cookies;
    IdArray last_waiting; /* by cookie */
    ARRAY(PerfWaiting) waiting;
    ARRAY(PerfCall) kernel_calls;

    StringTable meta_keys;
    Buffer meta;
    Buffer meta_events; /* the items of a JSON array */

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

/* Makes the heading's the current sample, with no calls. False if a number in it overflows.
 * The heading is in an input's window. */
bool perf_samples_begin(PerfSamples *samples, const PerfHeading *heading, int64_t epoch);

/* Adds the current sample to the profile, or a deferred chain to its samples. */
void perf_samples_commit(PerfSamples *samples);

/* A line of --header, without its "#". */
void perf_samples_add_comment(PerfSamples *samples, Text comment);

/* What needs all samples: `meta`, the clock, the metric `samples`, and the functions' files. */
void perf_samples_finish(PerfSamples *samples);

/* --- repeats.c: lines that are like earlier ones --- */

typedef struct {
    size_t start;
    size_t len;
} PerfSpan;

/* A heading up to its details, but for the values of its digits. A zeroed one matches nothing. */
typedef struct {
    size_t size;
    char least[PERF_LONGEST_SHAPE];  /* that each byte may be */
    char leeway[PERF_LONGEST_SHAPE]; /* how much more it may be */
    PerfSpan origin;
    PerfSpan seconds;
    PerfSpan fraction;
    PerfSpan period;
    PerfSpan event;
} PerfShape;

/* The latest ones, since commands take turns. */
typedef struct {
    PerfShape items[PERF_SHAPE_COUNT];
    size_t learnt;
    size_t last_used;
} PerfShapes;

/* `heading` is a sample's, from perf_parse_heading. */
void perf_learn_shape(PerfShapes *shapes, Text line, const PerfHeading *heading);

/* If true, `heading` is what perf_parse_heading would make it. */
bool perf_match_shape(PerfShapes *shapes, Text line, PerfHeading *heading);

typedef struct {
    StringId line; /* NO_STRING if other lines with the symbol may not mean the same */
    Text rest;     /* after the offset */
} PerfLeaf;

/* A sample can be taken at any address of a function, so such lines are many. One stands for all.
 */
typedef struct {
    StringTable symbols;
    StringTable rests;
    ARRAY(PerfLeaf) by_symbol;
} PerfLeaves;

/* The id of `line`, or of a frame that differs only in its address and offset; else NO_STRING.
 * `line` is in an input's window. */
StringId perf_find_leaf(PerfSamples *samples, PerfLeaves *leaves, Text line);

#endif
