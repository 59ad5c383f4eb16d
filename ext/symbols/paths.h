/* The one way from a path that a recording has led us to, to a file. */
#ifndef PROFVTAB_SYMBOLS_PATHS_H
#define PROFVTAB_SYMBOLS_PATHS_H

#include "base/buffer.h"
#include "source/stamp.h"

typedef struct {
    const char *path;
    const char *real_path; /* NULL unless it is a regular file that may be opened */
    FileStamp stamp;
} PathSighting;

/* Opens nothing. What is outside the root, or is no regular file, looks like what is missing. */
PathSighting sight_file(Heap *heap, const char *root, const char *path);

bool sighting_is_current(Heap *heap, const char *root, const PathSighting *sighting);

/* A descriptor that is closed with `heap`, or -1 unless it is still the file that was sighted. */
int sighting_open(Heap *heap, const char *root, const PathSighting *sighting);

/* The same for one of the kernel's own files. */
int open_fixed_path(Heap *heap, const char *path);

/* Reads on, into `buffer`. False at the end of the file. */
bool read_more(int descriptor, Buffer *buffer);

#endif
