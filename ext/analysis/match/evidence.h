/* How much speaks for two functions being one, in points. */
#ifndef PROFVTAB_ANALYSIS_MATCH_EVIDENCE_H
#define PROFVTAB_ANALYSIS_MATCH_EVIDENCE_H

#include "analysis/match/state.h"

enum {
    POINTS_FOR_A_PAIR = 8,
    LEAD_OVER_RIVALS = 3,
    MOST_LINKS_READ = 32, /* of one function's callers, or callees */
};

/* A function of the earlier side, ready to be compared with many. A zeroed one is none yet. */
typedef struct {
    const Item *item;
    uint32_t stamp;
    uint32_t *stamps[DIRECTIONS]; /* `stamp` at the partners of its callers, and of its callees */
    bool has_paired_links[DIRECTIONS];
} Subject;

void match_choose_subject(const Matcher *matcher, Subject *subject, uint32_t before);

/* For a function with the subject's stem. The items' anchors must be up to date. */
int match_points(const Matcher *matcher, const Subject *subject, uint32_t after);

#endif
