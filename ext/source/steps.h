/* A glob of several directories, taken apart at its slashes. */
#ifndef PROFVTAB_SOURCE_STEPS_H
#define PROFVTAB_SOURCE_STEPS_H

#include "base/array.h"
#include "source/glob.h"

typedef struct {
    Text pattern;
    Glob *glob;           /* NULL if it has no wildcards */
    bool is_at_any_depth; /* it follows `**` */
    bool takes_files;     /* else only directories match */
} WalkStep;

/* The last one takes all that is below a matched directory. */
typedef ARRAY(WalkStep) WalkSteps;

/* Borrows `pattern`. */
WalkSteps steps_of(Heap *heap, Text pattern);

#endif
