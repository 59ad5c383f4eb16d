/* Going through the profiles of a scope, reading each file only when it is reached. */
#ifndef PROFVTAB_CATALOG_SCAN_H
#define PROFVTAB_CATALOG_SCAN_H

#include "catalog/scope.h"

typedef enum {
    FAULTS_FAIL,               /* unless the options or the kind of source say to skip them */
    FAULTS_ARE_ITEMS,          /* for `problems` */
    FAULTS_FAIL_IF_NO_PROFILE, /* for prof_open: a damaged profile is an item */
    FAULTS_FAIL_UNLESS_COSTS,  /* for a verdict: so does any file that is not a run with costs */
} FaultHandling;

typedef struct {
    uint32_t slot;
    uint32_t part; /* which of the file's profiles, from 1; 0 for all of them */
} Pick;

/* A profile, or a fault. It is valid until the scan moves. */
typedef struct {
    Pick place;
    uint64_t number; /* unique in the statement, and the same however the item is reached */
    Text path;
    Text name; /* the `profile` column; NO_TEXT for a fault of the whole file */
    const ReadOptions *options;
    const Document *document;
    View *view; /* NULL for a fault */

    bool is_skipped; /* the fault is only that a search found something else than a profile */
    int64_t fault_position;
    const char *fault_message;
} ScanItem;

typedef struct Scan Scan;

/* The scan ends when `heap` is released, which must be before the snapshot ends. */
Scan *scan_new(Heap *heap, Snapshot *snapshot, FaultHandling handling);

/* Makes a summary report a fault, unless its stacks are to be estimated. */
void scan_require_stacks(Scan *scan);
/* Makes a profile without running lines a fault, and gives views whose lines can be summed. */
void scan_require_lines(Scan *scan);

/* Each of these starts the scan again. `blob` is the source's bytes, if it is a BLOB. */
void scan_all(Scan *scan, Scope *scope, Text blob);
/* The profiles called `name`, whatever the case and trailing spaces, and perhaps others. */
void scan_named(Scan *scan, Scope *scope, Text blob, Text name);
void scan_pick(Scan *scan, Scope *scope, Text blob, Pick pick);

/* NULL at the end. */
const ScanItem *scan_next(Scan *scan);

#endif
