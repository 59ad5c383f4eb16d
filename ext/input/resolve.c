#include "input/resolve.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

PathKind path_kind_of_mode(mode_t mode) {
    if (S_ISREG(mode)) {
        return PATH_FILE;
    }
    if (S_ISDIR(mode)) {
        return PATH_DIRECTORY;
    }
    return S_ISLNK(mode) ? PATH_LINK : PATH_SPECIAL;
}

Target path_resolve(Buffer *path) {
    const char *given = buffer_string(path);
    struct stat status;
    if (stat(given, &status) != 0) {
        return (Target){PATH_UNKNOWN, errno};
    }
    PathKind kind = path_kind_of_mode(status.st_mode);
    if (kind == PATH_SPECIAL) {
        return (Target){kind, 0};
    }
    char real[PATH_MAX];
    if (realpath(given, real)) {
        path->len = 0;
        buffer_add_string(path, real);
    } else if (kind == PATH_DIRECTORY) {
        /* A search ends link loops by real paths. A file can do without: /dev/stdin may be one
         * that is already deleted. */
        return (Target){PATH_UNKNOWN, errno};
    }
    return (Target){kind, 0};
}

bool is_missing_error(int error) {
    return error == ENOENT || error == ENOTDIR || error == ELOOP;
}
