/* The costs of running lines. profile.h says how each kind of profile keeps them. */
#ifndef PROFVTAB_MODEL_LINES_H
#define PROFVTAB_MODEL_LINES_H

#include "model/profile.h"

/* Building a summary report. Add each line once. */
LineId profile_add_line(Profile *profile, SourceLine line);

/* It starts as 0. The pointer lasts until the next call. */
static inline Cost *metric_line_cost(Profile *profile, Metric *metric, LineId line) {
    if (line >= metric->line_costs.count) {
        array_pad(profile->heap, &metric->line_costs, (size_t)line + 1, (Cost){0, 0});
    }
    return &metric->line_costs.items[line];
}

/* Building a profile that knows lines only as shares of a stack's self cost. Add a stack's shares
 * one after the other, and then give it their range. Stacks may have the same range. */
void profile_add_line_share(Profile *profile, LineShare share);
void stack_set_shares(Profile *profile, StackId stack, ShareRange range);

static inline ShareRange stack_shares(const Profile *profile, StackId stack) {
    return stack < profile->stack_shares.count ? profile->stack_shares.items[stack]
                                               : (ShareRange){0, 0};
}

/* The place of `line` in `lines`, where it is added if `index` does not have it. */
LineId lines_intern(Heap *heap, SourceLineArray *lines, Heap *index_heap, HashIndex *index,
                    SourceLine line);

typedef struct {
    const SourceLine *lines;
    const Cost *costs; /* raw */
    size_t count;
} LineSet;

/* Of a finished profile; worked out the first time. Shares are not looked at: reshaping turns them
 * into frames. */
LineSet metric_lines(Profile *profile, Metric *metric);

#endif
