/* The part of a log that one reader gets: from a find to the next of another format, without the
 * log's prefix. */
#ifndef PROFVTAB_READ_SECTION_H
#define PROFVTAB_READ_SECTION_H

#include "read/finder.h"

/* Reading it moves the log and the finder on. Its lines have the log's numbers. */
Input *section_open(Heap *heap, Input *log, Finder *finder, Find find);

#endif
