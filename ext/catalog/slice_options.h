/* The values of the options that make a slice. */
#ifndef PROFVTAB_CATALOG_SLICE_OPTIONS_H
#define PROFVTAB_CATALOG_SLICE_OPTIONS_H

#include "analysis/reshape/slice.h"

/* An empty one lifts what prof_open has set. */
typedef struct {
    Text thread;
    Text pid;
    Text tid;
    Text label;
    Text from;
    Text to;
    Text root_frame;
    Text name_with;
    Text unit;
} SliceOptions;

/* It borrows from the values, and fails on a bad one. Expressions are not checked. */
Slice slice_of_options(Task *task, const SliceOptions *options);

#endif
