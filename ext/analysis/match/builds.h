/* Sorts runs, one at a time, into builds: runs of one version from one checkout, in which an equal
 * name and place make one function. Memory follows the builds, not the runs. */
#ifndef PROFVTAB_ANALYSIS_MATCH_BUILDS_H
#define PROFVTAB_ANALYSIS_MATCH_BUILDS_H

#include "analysis/match/names.h"

typedef uint32_t SpellingId;
typedef uint32_t MemberId;

/* A name and place, exactly as some run gives them. */
typedef struct {
    Identity identity;
    Name name;
    StringId path;       /* its file, or else its module */
    uint32_t namesakes;  /* in Builds.namesakes: those of its name */
    uint32_t neighbours; /* the same: those of its name and path */
    uint32_t aliases;    /* the same: those of its bare name, position and file's base name */
    uint32_t last_run;   /* runs count from 1 */
    MemberId last_member;
    uint32_t last_use; /* in Builds.uses */
} Spelling;

/* A function of one build. Its aliases differ from it only by the cut of the path, or by a suffix
 * that the compiler gave the name. */
typedef struct {
    SpellingId spelling;
    MemberId first_alias; /* may be itself */
    uint32_t build;
    uint32_t place; /* in Build.members */
    uint32_t last_run;
    MemberId earlier_namesake; /* in the same build, or NO_ID */
} Member;

typedef struct {
    uint32_t series;
    IdArray members;
    IdArray calls; /* in Builds.calls */
} Build;

typedef struct {
    uint32_t last_run;
    SpellingId last_spelling;
    bool are_several; /* in some one run */
} Namesakes;

/* A build that has a spelling. */
typedef struct {
    uint32_t build;
    uint32_t earlier; /* of the same spelling, or NO_ID */
} SpellingUse;

/* Start one as `Builds builds = {.heap = heap};`. */
typedef struct {
    Heap *heap;
    ARRAY(Build) list;
    ARRAY(Member) members;
    ARRAY(Spelling) spellings;
    ARRAY(Call) calls; /* between members */
    uint32_t run_count;

    /* The rest is private. */
    uint32_t series;
    IdArray recent; /* builds of this series, the last used first */
    StringTable strings;
    IdArray last_run_of_path; /* by StringId */
    HashIndex spelling_index;
    ARRAY(Namesakes) namesakes;
    IdMap namesakes_by_key;
    ARRAY(SpellingUse) uses;
    IdMap member_of_spelling; /* these three by build too */
    IdMap member_of_path;
    IdMap last_member_of_name;
    IdMap call_of_ends;
} Builds;

/* The runs from here on share no build with earlier ones. */
void builds_start_series(Builds *builds);

/* The member for each function, NO_ID for an absent one, in `scratch`. Copies of a function at one
 * place have one member. Nothing of the profile itself is kept. */
const MemberId *builds_add_run(Builds *builds, Heap *scratch, const Profile *profile);

/* For the totals of such copies. They may call each other, but together are not more than the run.
 */
static inline double add_inclusive(double sum, double more, double whole) {
    return sum > 0 && sum + more > whole ? fmax(whole, fmax(sum, more)) : sum + more;
}

/* Its index in Builds.calls. Both ends are of one run. */
uint32_t builds_add_call(Builds *builds, MemberId caller, MemberId callee);

/* Whether the member is one function with an earlier alias: no run has two of them side by side. */
bool member_joins_alias(const Builds *builds, MemberId member);

/* After the last run. Of the aliases that are one function only the first stays in its build's
 * list, and all get the longest path and the latest name. */
void builds_join_aliases(Builds *builds);

static inline const Spelling *member_spelling(const Builds *builds, MemberId member) {
    return &builds->spellings.items[builds->members.items[member].spelling];
}

/* With what all runs so far show of its namesakes. */
Identity member_identity(const Builds *builds, MemberId member);

/* Whether a third build shows that members of two others are two functions, by having both. */
bool builds_tell_apart(const Builds *builds, MemberId first, MemberId second);

#endif
