/* One line of gprof's output, known by its shape, since headings can be cut off or translated. */
#ifndef PROFVTAB_FORMATS_GPROF_LINE_H
#define PROFVTAB_FORMATS_GPROF_LINE_H

#include "read/format.h"

#define GPROF_GRAPH_TITLE "Call graph (explanation follows)"
#define GPROF_SHORT_GRAPH_TITLE "Call graph"
#define GPROF_INDEX_HEADING "Index by function name"

/* Times are in thousandths of the report's unit, so as a rule in ms. */
enum {
    GPROF_TIME_STEP = 10 /* they are printed with two decimals */
};

typedef enum {
    GPROF_TEXT,
    GPROF_BLANK,
    GPROF_FLAT_TITLE,
    GPROF_PERIOD,
    GPROF_NO_TIME,
    GPROF_FLAT_HEADS,
    GPROF_SCALES, /* "(K) (K)", below the heads of a table that counts cycles */
    GPROF_FLAT_ROW,
    GPROF_GRANULARITY,
    GPROF_GRAPH_HEADS,
    GPROF_SPONTANEOUS,
    GPROF_PRIMARY, /* the line of an entry's own function */
    GPROF_ARC,     /* a caller above it, or a callee below */
    GPROF_RULE,
    GPROF_INDEX_TITLE,
} GprofKind;

/* "name <cycle 1> [12]" */
typedef struct {
    Text label; /* the name, perhaps with a position */
    int64_t cycle;
    int64_t index;
    bool is_filtered; /* "(12)": an option kept its entry from being printed */
    bool is_whole_cycle;
} GprofName;

/* What a line does not have is NAN or UNKNOWN. */
typedef struct {
    GprofKind kind;
    GprofName name;
    double pct;
    double self;
    double children;
    double cumulative; /* in the granularity line, the total */
    double self_per_call;
    double total_per_call;
    int64_t calls;
    int64_t recursive_calls; /* after a plus */
    int64_t callee_calls;    /* after a slash */

    double period;
    int64_t bytes_per_hit;
    Text unit;    /* of the period, or of the per-call columns */
    Text counted; /* what the heads call the costs, in the layout that has no period */
    double scale; /* NAN if the two cost columns differ in it */
} GprofLine;

void gprof_parse_line(Text text, GprofLine *line);

/* Takes a word "[12]" or "(12)". */
bool gprof_take_index(Text *text, GprofName *name);

/* True if the running sum of a flat profile shows that no row is missing before `row`. */
bool gprof_row_follows(double cumulative, const GprofLine *row);

/* Where a report's first line starts, if it is behind a prefix; else NULL. */
const char *gprof_find_heading(Text text);

bool gprof_sniff(const Probe *probe);

#endif
