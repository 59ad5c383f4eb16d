/* The options that need what a single run records: its threads, labels, times and tags. So they
 * come before merging, and before the rest of a shape. */
#ifndef PROFVTAB_ANALYSIS_RESHAPE_SLICE_H
#define PROFVTAB_ANALYSIS_RESHAPE_SLICE_H

#include "model/profile.h"

/* The keys that a run may lack while others of its source have them. */
typedef enum {
    SLICE_LABEL,
    SLICE_ROOT_FRAME,
    SLICE_NAME_WITH,
    SLICE_KEY_COUNT,
} SliceKey;

typedef uint8_t SliceKeySet; /* a bit for each */

/* Zeroed, it changes nothing. Empty text is not set. */
typedef struct {
    Text thread; /* a valid expression */
    bool has_pid;
    bool has_tid;
    int64_t pid;
    int64_t tid;
    Text keys[SLICE_KEY_COUNT];
    Text label_expression; /* valid */
    bool has_window;
    double from; /* ms; infinite where there is no bound */
    double to;
    Text unit;
    Text root_tag; /* no option: the run's tag of root_frame's key */
} Slice;

bool slice_is_set(const Slice *slice);

/* Why the profile cannot be sliced so, or NULL. */
const char *slice_refusal(const Slice *slice, const Profile *profile, const Metric *metric);

/* Those of the slice's keys that the profile has nowhere. */
SliceKeySet slice_missing_keys(const Slice *slice, const Profile *profile);

/* A new profile in `heap`, whose default metric is `metric` sliced. It borrows from `profile`,
 * which has stacks. Nodes and samples keep their ids. */
Profile *slice_profile(Heap *heap, const Profile *profile, const Metric *metric,
                       const Slice *slice);

#endif
