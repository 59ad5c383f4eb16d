/* Finding the same function in another version of a program. */
#ifndef PROFVTAB_ANALYSIS_MATCH_H
#define PROFVTAB_ANALYSIS_MATCH_H

#include "model/profile.h"

typedef struct {
    Text name;
    Text file; /* these two may be NO_TEXT */
    Text module;
    int32_t line; /* these two may be NO_LINE */
    int32_t col;
} Identity;

typedef struct {
    uint32_t caller;
    uint32_t callee;
} Call;

typedef struct {
    ARRAY(Identity) functions;
    ARRAY(Call) calls; /* each pair once */
} CallGraph;

/* For each function of `before`, its one partner in `after`, or NO_ID where there is doubt. Equal
 * graphs match index for index. All memory comes from `heap`. */
const uint32_t *match_functions(Heap *heap, const CallGraph *before, const CallGraph *after);

/* How two partners differ: "same", "moved" or "renamed". */
const char *match_kind(const Identity *before, const Identity *after);

#endif
