#include "source/resolve.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "source/system_error.h"

PathKind path_kind_of_mode(mode_t mode) {
    if (S_ISREG(mode)) {
        return PATH_FILE;
    }
    if (S_ISDIR(mode)) {
        return PATH_DIRECTORY;
    }
    return S_ISLNK(mode) ? PATH_LINK : PATH_SPECIAL;
}

void add_path_with_home(Buffer *buffer, Text path) {
    const char *home = getenv("HOME");
    if (home && *home && (text_is(path, "~") || text_starts_with(path, "~/"))) {
        buffer_add_string(buffer, home);
        path = text_from(path, 1);
    }
    buffer_add(buffer, path);
}

Target failed_target(Task *task, int error) {
    fail_if_shortage(task, error);
    return (Target){PATH_UNKNOWN, error};
}

Target path_resolve(Buffer *path, const char *root) {
    Task *task = heap_task(path->heap);
    task_poll(task);
    const char *given = buffer_string(path);
    if (!root_admits(path->heap, root, given)) {
        return (Target){PATH_UNKNOWN, OUTSIDE_ROOT};
    }
    struct stat status;
    if (stat(given, &status) != 0) {
        return failed_target(task, errno);
    }
    PathKind kind = path_kind_of_mode(status.st_mode);
    if (kind == PATH_SPECIAL && !root) {
        return (Target){kind, 0};
    }
    char real[PATH_MAX];
    if (realpath(given, real)) {
        path->len = 0;
        buffer_add_string(path, real);
    } else if (kind == PATH_DIRECTORY || errno == ENOMEM || errno == EIO) {
        /* A search ends link loops by real paths. A file that has none can do without: /dev/stdin
         * may be one that is already deleted. */
        return failed_target(task, errno);
    }
    return (Target){kind, 0};
}

bool is_missing_error(int error) {
    return error == ENOENT || error == ENOTDIR || error == ELOOP;
}
