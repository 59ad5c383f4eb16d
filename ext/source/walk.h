/* Searching a directory tree. */
#ifndef PROFVTAB_SOURCE_WALK_H
#define PROFVTAB_SOURCE_WALK_H

#include "source/files.h"

/* Appends, in no order and perhaps twice, the files below a directory that match `pattern`: all of
 * them if it is empty. `path` is how to spell the directory, and is empty for the current one. */
void walk_directory(Heap *heap, const char *root, Text path, Text real_path, Text pattern,
                    FoundFiles *files);

#endif
