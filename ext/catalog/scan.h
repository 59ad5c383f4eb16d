/* Going through the profiles of a scope, reading each file only when it is reached. */
#ifndef PROFVTAB_CATALOG_SCAN_H
#define PROFVTAB_CATALOG_SCAN_H

#include "catalog/groups.h"
#include "catalog/item.h"

typedef enum {
    FAULTS_FAIL,               /* unless the options or the kind of source say to skip them */
    FAULTS_ARE_ITEMS,          /* for `problems` */
    FAULTS_FAIL_IF_NO_PROFILE, /* for prof_open: a damaged profile is an item */
    FAULTS_FAIL_UNLESS_COSTS,  /* for a verdict: so does any file that is not a run with costs */
} FaultHandling;

typedef struct Scan Scan;

/* The scan ends when `heap` is released, which must be before the snapshot ends. */
Scan *scan_new(Heap *heap, Snapshot *snapshot, FaultHandling handling);

/* Makes a summary report a fault, unless its stacks are to be estimated. */
void scan_require_stacks(Scan *scan);
/* Makes a profile without running lines a fault, and gives views whose lines can be summed. */
void scan_require_lines(Scan *scan);
/* Gives each run the shape that the options ask of the merged profile. */
void scan_shape_each_run(Scan *scan);

/* Each of these starts the scan again. `blob` is the source's bytes, if it is a BLOB. */
void scan_all(Scan *scan, Scope *scope, Text blob);
/* The profiles called `name`, whatever the case and trailing spaces, and perhaps others. */
void scan_named(Scan *scan, Scope *scope, Text blob, Text name);
void scan_pick(Scan *scan, Scope *scope, Text blob, Pick pick);
/* The runs of one of the scope's groups, from earlier to later and not merged. There may be none.
 */
void scan_runs(Scan *scan, Scope *scope, Text blob, const FileGroup *group);

/* NULL at the end. */
const ScanItem *scan_next(Scan *scan);

#endif
