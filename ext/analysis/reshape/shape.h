/* The options that reshape a profile before any table shows it. */
#ifndef PROFVTAB_ANALYSIS_RESHAPE_SHAPE_H
#define PROFVTAB_ANALYSIS_RESHAPE_SHAPE_H

#include "analysis/reshape/slice.h"

typedef enum {
    GROUP_BY_FUNCTION,
    GROUP_BY_NAME,
    GROUP_BY_KEY,
    GROUP_BY_FILE,
    GROUP_BY_MODULE,
    GROUP_BY_LINE,
} Grouping;

typedef enum {
    SPELL_RECORDED,
    SPELL_DEMANGLED,
    SPELL_SIMPLE,
} NameSpelling;

typedef enum {
    FILTER_FOCUS,
    FILTER_IGNORE,
    FILTER_HIDE,
    FILTER_SHOW,
    FILTER_SHOW_FROM,
    FILTER_COUNT,
} Filter;

typedef struct {
    Text text; /* the options that make it, in a standard order */
    Slice slice;
    Grouping grouping;
    NameSpelling spelling;
    const char *filters[FILTER_COUNT]; /* valid expressions, or NULL */
    bool collapses_recursion;
    bool inverts;
    bool estimates_stacks;
    bool is_for_lines; /* no option, and not in `text`: the table `lines` is asking */
} Shape;

static inline bool shape_needs_lines(const Shape *shape) {
    return shape->is_for_lines || shape->grouping == GROUP_BY_LINE;
}

static inline bool shape_has_filters(const Shape *shape) {
    for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
        if (shape->filters[filter]) {
            return true;
        }
    }
    return false;
}

/* Such a shape needs stacks, recorded or estimated. */
bool shape_changes_stacks(const Shape *shape);

bool shape_changes_profile(const Shape *shape, const Profile *profile);

/* A new profile in `heap`, whose default metric is `metric` reshaped. It borrows from `profile`. */
Profile *reshape(Heap *heap, const Profile *profile, const Metric *metric, const Shape *shape);

#endif
