/* What one gprof report has said so far, and how that becomes a profile. */
#ifndef PROFVTAB_FORMATS_GPROF_REPORT_H
#define PROFVTAB_FORMATS_GPROF_REPORT_H

#include "formats/gprof/line.h"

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

/* Warns if the index has lost its end. */
void gprof_check_index(const GprofReport *report);

/* Fills report->profile. */
void gprof_report_finish(GprofReport *report);

#endif
