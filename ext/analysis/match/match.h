/* Finding the same function in another version of a program. */
#ifndef PROFVTAB_ANALYSIS_MATCH_MATCH_H
#define PROFVTAB_ANALYSIS_MATCH_MATCH_H

#include "model/profile.h"

enum {
    BEFORE,
    AFTER,
    SIDES,
};

typedef struct {
    Text name;
    Text file; /* these two may be NO_TEXT */
    Text module;
    Text sampled_file; /* in place of `file`: it is shown, but tells no functions apart */
    int32_t line;      /* these two may be NO_LINE */
    int32_t col;
    bool has_namesake; /* in some run, which need not be one of those being matched */
    bool has_namesake_in_file;
} Identity;

static inline Text identity_shown_file(const Identity *function) {
    return function->file.ptr ? function->file : function->sampled_file;
}

/* By name and place, exactly. */
bool identities_equal(const Identity *a, const Identity *b);
uint64_t identity_hash(const Identity *function);

typedef struct {
    uint32_t caller;
    uint32_t callee;
} Call;

typedef struct {
    ARRAY(Identity) functions; /* no two are equal */
    ARRAY(Call) calls;         /* each pair once */
} CallGraph;

typedef struct {
    const uint32_t *partners;   /* in `after` for each function of `before`; NO_ID in doubt */
    const uint32_t *file_mates; /* likewise: one function for each file, or NO_ID */
    size_t count;
    bool is_one_version; /* nothing shows an edit, and so no partner stands at another place */
} Matching;

/* `expects_edits` is for the two sides of a comparison, where less shows an edit, and a name may
 * differ by any suffix without one. All memory comes from `heap`. */
Matching match_functions(Heap *heap, const CallGraph *before, const CallGraph *after,
                         bool expects_edits);

/* How two partners differ: "same", "moved" or "renamed". */
const char *match_kind(const Identity *before, const Identity *after);

#endif
