/* What a path leads to. Every path that a user gives, and every link, is followed here alone. */
#ifndef PROFVTAB_SOURCE_RESOLVE_H
#define PROFVTAB_SOURCE_RESOLVE_H

#include <sys/types.h>

#include "base/buffer.h"
#include "source/root.h"

typedef enum {
    PATH_FILE,
    PATH_DIRECTORY,
    PATH_SPECIAL, /* a pipe, device or socket */
    PATH_LINK,    /* never the kind of a Target */
    PATH_UNKNOWN,
} PathKind;

typedef struct {
    PathKind kind;
    int error; /* why it is PATH_UNKNOWN */
} Target;

PathKind path_kind_of_mode(mode_t mode);

/* Adds `path`, with the home directory for a leading "~". */
void add_path_with_home(Buffer *buffer, Text path);

/* Makes `path` absolute and free of links, if it leads to a file or directory that has a name. */
Target path_resolve(Buffer *path, const char *root);

/* True for the errors that mean that there is nothing at a path. */
bool is_missing_error(int error);

/* For a look-up that ended in `error`. A shortage fails the task instead. */
Target failed_target(Task *task, int error);

#endif
