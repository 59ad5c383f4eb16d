/* What the parts of the reader of gprof's text share. */
#ifndef PROFVTAB_FORMATS_GPROF_H
#define PROFVTAB_FORMATS_GPROF_H

#include "read/format.h"

/* line.c: one line, known by its shape. */

#define GPROF_GRAPH_TITLE "Call graph (explanation follows)"
#define GPROF_SHORT_GRAPH_TITLE "Call graph"
#define GPROF_NO_CALLER "<spontaneous>"
#define GPROF_VTUNE_MARK "% CPU Time:Total"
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
    GPROF_VTUNE_HEADS,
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
/* The same below VTune's heads, where calls have no counts, and within a cycle no numbers at all.
 */
void gprof_parse_vtune_line(Text text, GprofLine *line);

/* Takes a word "[12]" or "(12)". */
bool gprof_take_index(Text *text, GprofName *name);

/* True if the running sum of a flat profile shows that no row is missing before `row`. */
bool gprof_row_follows(double cumulative, const GprofLine *row);

/* The first heading of a table in `text`, whatever stands before it on its line; or NULL. */
const char *gprof_find_heading(Text text);

Bid gprof_bid(const Probe *probe);

/* report.c: what one report has said so far, and the profile that it becomes. */

/* A function as the flat profile or the call graph has it. What is not said is NAN or UNKNOWN. */
typedef struct {
    StringId label;
    StringId file; /* from the index by name */
    int64_t index;
    int64_t cycle;
    int64_t calls; /* without those from itself */
    int64_t recursive_calls;
    double self;
    double children;
    double self_pct;
    double total_pct;
    double self_per_call;
    double total_per_call;
    int64_t line; /* where the report first names it */
    bool has_entry;
    bool has_flat_row;
    bool is_in_index;
    bool is_caller;
    bool is_called;
    bool is_filtered;
    bool is_spontaneous;
} GprofFunction;

typedef ARRAY(GprofFunction) GprofFunctions;

/* The ends are places in GprofReport.functions, which become FunctionIds. */
typedef struct {
    uint32_t caller;
    uint32_t callee;
    int64_t calls;
    int64_t callee_calls;
    double self;
    double children;
} GprofArc;

typedef struct {
    Heap *heap;
    Profile *profile;
    StringTable labels;

    bool has_flat;
    GprofFunctions flat_rows;
    double cumulative;
    bool has_gap;
    bool has_no_time;
    double period;
    StringId unit;           /* in `labels` */
    double scale;            /* what a printed 1 stands for; 0 if the heads do not say */
    double per_call_divisor; /* turns the per-call columns into ms; NAN if not known */

    bool has_graph;
    GprofFunctions functions;
    IdMap function_by_index;
    ARRAY(GprofArc) arcs;
    GprofFunctions cycles;
    double graph_total;
    int64_t bytes_per_hit;
    int64_t last_index;
    bool is_filtered;

    bool has_index;
    int64_t last_line;
} GprofReport;

/* False if the text is no line of the index by name. */
bool gprof_read_index_line(GprofReport *report, Text text);

/* Fills report->profile. */
void gprof_report_finish(GprofReport *report);

#endif
