/* Keeping reads inside one directory. A root is absolute and free of links; NULL allows all. */
#ifndef PROFVTAB_SOURCE_ROOT_H
#define PROFVTAB_SOURCE_ROOT_H

#include "base/heap.h"

enum {
    OUTSIDE_ROOT = -1 /* in place of an errno */
};

bool root_holds(const char *root, const char *real_path);

/* Whether `path` leads into the root or, if it leads nowhere, stops there. The answer says nothing
 * of what exists outside, so such a path must get the same error whatever it names. */
bool root_admits(Heap *heap, const char *root, const char *path);

/* Like open(). Below the root it follows no link, so one that appeared since the path was resolved
 * does not lead out. */
int root_open(const char *root, const char *real_path, int flags);

#endif
