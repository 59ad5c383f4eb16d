/* What tells one version of a file from the next, without reading it. */
#ifndef PROFVTAB_SOURCE_STAMP_H
#define PROFVTAB_SOURCE_STAMP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

typedef struct {
    bool is_regular; /* if not, the rest means nothing */
    /* It was changed so lately that another change could leave the same times. */
    bool is_too_fresh;
    /* `modified` is that of a member, and the rest is of its archive. */
    bool is_of_member;
    uint64_t device;
    uint64_t inode;
    int64_t size;
    struct timespec modified;
    struct timespec changed;
} FileStamp;

FileStamp stamp_of(const struct stat *status);

bool stamp_equal(const FileStamp *a, const FileStamp *b);

/* True if the file at `path` is surely still the one that `stamp` was taken of. */
bool stamp_is_current(const FileStamp *stamp, const char *path);

#endif
