#include "input/root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

bool root_holds(const char *root, const char *real_path) {
    Text below = text_of(real_path);
    return !root || (text_take_prefix(&below, root) &&
                     (below.len == 0 || below.ptr[0] == '/' || strcmp(root, "/") == 0));
}

/* `path` is shorter than PATH_MAX. */
static char *terminated(Text path, char out[PATH_MAX]) {
    for (size_t i = 0; i < path.len; i++) {
        out[i] = path.ptr[i];
    }
    out[path.len] = '\0';
    return out;
}

static bool resolve(Text path, char real[PATH_MAX]) {
    char given[PATH_MAX];
    return realpath(path.len ? terminated(path, given) : ".", real) != NULL;
}

bool root_admits(const char *root, const char *path) {
    if (!root) {
        return true;
    }
    char real[PATH_MAX];
    Text rest = text_head(text_of(path), PATH_MAX - 1);
    bool is_inside =
        resolve(text_of(text_starts_with(rest, "/") ? "/" : "."), real) && root_holds(root, real);
    bool has_named_directory = false;
    for (Text name; text_take_field(&rest, '/', &name);) {
        if (name.len == 0 || text_is(name, ".")) {
            continue;
        }
        /* Else "/secret/../root" would tell whether /secret exists. */
        if (text_is(name, "..") && has_named_directory && !is_inside) {
            return false;
        }
        has_named_directory |= !text_is(name, "..");
        if (!resolve(text_between(path, text_end(name)), real)) {
            break;
        }
        is_inside = root_holds(root, real);
    }
    return is_inside;
}

static int open_at(int directory, const char *path, int flags) {
    int opened = -1;
    do {
        opened = openat(directory, path, flags | O_CLOEXEC);
    } while (opened < 0 && errno == EINTR);
    return opened;
}

int root_open(const char *root, const char *real_path, int flags) {
    if (!root) {
        return open_at(AT_FDCWD, real_path, flags);
    }
    if (!root_holds(root, real_path) || strlen(real_path) >= PATH_MAX) {
        errno = OUTSIDE_ROOT;
        return -1;
    }
    Text rest = text_of(real_path + strlen(root));
    text_take_prefix(&rest, "/");
    int opened = open_at(AT_FDCWD, root, O_RDONLY | O_DIRECTORY);
    for (Text name; opened >= 0 && text_take_field(&rest, '/', &name);) {
        char name_string[PATH_MAX];
        int directory = opened;
        errno = OUTSIDE_ROOT;
        opened = text_is(name, "..")
                     ? -1
                     : open_at(directory, terminated(name, name_string),
                               O_NOFOLLOW | (rest.len ? O_RDONLY | O_DIRECTORY : flags));
        int error = errno;
        (void)close(directory);
        errno = error;
    }
    return opened;
}
