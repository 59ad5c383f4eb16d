/* From a path, directory or glob to the files that it means. */
#ifndef PROFVTAB_SOURCE_FILES_H
#define PROFVTAB_SOURCE_FILES_H

#include <time.h>

#include "base/array.h"
#include "base/text.h"

typedef struct {
    const char *path; /* as it was given or found, without "#N" */
    /* What to open, and what makes two paths one file: absolute and without links. For a pipe or
     * a path that cannot be resolved, the path with "~" expanded. */
    const char *real_path;
    uint32_t part;   /* N for "path#N", else 0 */
    bool is_named;   /* given by name, and not found by a glob or in a directory */
    bool is_stream;  /* a pipe or the like, given by name: it can be read only once */
    bool is_special; /* a pipe, device or socket that a search found: never open it */
    int error;       /* the errno that kept us from looking at it, or 0 */

    /* If it may be an archive: what the source has after it, which is empty or starts with a slash.
     * The caller puts the members in its place: see members.h. */
    const char *inside;
    const char *archive_fault; /* why the archive cannot be read, or NULL */
    uint32_t archive_length;   /* of a member: how much of real_path is the archive's */
    struct timespec member_time;
} FoundFile;

typedef ARRAY(FoundFile) FoundFiles;

/* Appends the files of one path, directory or glob, sorted by the bytes of their paths. A path
 * that names nothing, and a directory that cannot be listed, give an entry with `error` set. A
 * glob or directory without files gives none. The same real_path can come more than once. */
void files_find(Heap *heap, const char *source, const char *root, FoundFiles *files);

/* Zero if it cannot be told. */
struct timespec time_of_change(const FoundFile *file);

#endif
