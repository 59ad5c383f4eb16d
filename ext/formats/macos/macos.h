/* What the readers of Apple's profilers share. */
#ifndef PROFVTAB_FORMATS_MACOS_H
#define PROFVTAB_FORMATS_MACOS_H

#include "read/format.h"

#define UNKNOWN_CONTEXT ((Context){.pid = UNKNOWN, .tid = UNKNOWN})

/* A printed cost, and how far rounding may have moved it. */
typedef struct {
    double value;
    double error;
} RoundedCost;

typedef struct {
    size_t indent;
    int64_t line;
    StackId stack; /* empty for a process or thread */
    Context context;
    RoundedCost total;
    RoundedCost self; /* NAN where it is what the children leave of `total` */
    RoundedCost children;
} IndentedRow;

/* A call tree that is printed with each row indented below its caller. */
typedef struct {
    Heap *scratch;
    Profile *profile;
    size_t step; /* the columns between a row and its children */
    Metric *metric;
    Metric *time; /* may be NULL; it gets each cost times `interval` */
    double interval;
    Context context; /* of the top rows */
    double missing;  /* the cost of rows that totals show to be absent */
    ARRAY(IndentedRow) path;
} IndentedTree;

/* Begins a row with its parent's stack and context, for the caller to fill in. The pointer lasts
 * until the next call. */
IndentedRow *indented_tree_add(IndentedTree *tree, size_t indent, int64_t line);
/* Adds the samples of the rows that are still open. */
void indented_tree_end(IndentedTree *tree);

/* Takes "Main Thread  0x1f4" or "Main Thread (0x1f4)", perhaps before " (shop, pid: 70)". */
bool macos_parse_thread(Profile *profile, Text label, Context *context);

#endif
