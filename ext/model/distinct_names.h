/* Names that tell functions apart, and are no longer than that takes. */
#ifndef PROFVTAB_MODEL_DISTINCT_NAMES_H
#define PROFVTAB_MODEL_DISTINCT_NAMES_H

#include "model/profile.h"

typedef struct {
    Text name;
    Text path; /* its file, or else its module; may be NO_TEXT */
    int32_t line;
    int32_t col;
    int64_t id; /* unique */
} PlacedName;

/* For each the first of "f", "f (path)", "f (path:line)", "f (path:line:col)" and "f #id" that no
 * other has, in `heap`. With `always_has_line` each starts from the third, as far as it can. */
const Text *distinct_names(Heap *heap, const PlacedName *functions, size_t count,
                           bool always_has_line);

/* The same, by FunctionId. */
const Text *profile_distinct_names(Heap *heap, const Profile *profile);

#endif
