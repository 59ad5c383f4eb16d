#include "source/root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "source/system_error.h"

enum {
    MOST_LINKS = 40 /* in one path, as in Linux */
};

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

/* The way along a path. realpath will not do: it does not say where a broken link has led. */
typedef struct {
    const char *root;
    Buffer place; /* without links, and without a slash at its end: empty for "/" */
    int link_count;
    bool has_used_outer_link;
    bool is_refused;
} Route;

static bool is_inside(Route *route) {
    return root_holds(route->root, buffer_string(&route->place));
}

static bool is_above_root(Route *route) {
    return root_holds(buffer_string(&route->place), route->root);
}

static void go_up(Route *route) {
    const char *slash = text_find_last_char(buffer_text(&route->place), '/');
    route->place.len = slash ? (size_t)(slash - route->place.data) : 0;
}

/* Unless the system must stop at the same place, it might go on to the outside. */
static bool stop_with(Route *route, int error) {
    fail_if_shortage(heap_task(route->place.heap), error);
    bool is_name_too_long = error == ENAMETOOLONG && route->place.len < PATH_MAX;
    route->is_refused = error != ENOENT && error != ENOTDIR && error != EACCES && !is_name_too_long;
    return false;
}

static bool follow(Route *route, Text path);

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_LINKS deep
static bool follow_link(Route *route) {
    route->has_used_outer_link |= !is_inside(route);
    if (++route->link_count > MOST_LINKS) {
        route->is_refused = route->has_used_outer_link;
        return false;
    }
    char *target = heap_alloc(route->place.heap, PATH_MAX);
    ssize_t length = readlink(buffer_string(&route->place), target, PATH_MAX);
    if (length < 0) {
        return stop_with(route, errno);
    }
    go_up(route);
    return follow(route, (Text){target, (size_t)length});
}

/* False if the way ends before the path does. */
// NOLINTNEXTLINE(misc-no-recursion): as above
static bool follow(Route *route, Text path) {
    if (text_starts_with(path, "/")) {
        route->place.len = 0;
    }
    bool has_named_directory = false;
    for (Text name; text_take_field(&path, '/', &name);) {
        if (text_is(name, "..")) {
            /* Else "/secret/../root" would tell whether /secret exists. */
            if (has_named_directory && !is_inside(route) && !is_above_root(route)) {
                return false;
            }
            go_up(route);
        } else if (name.len && !text_is(name, ".")) {
            has_named_directory = true;
            buffer_add_char(&route->place, '/');
            buffer_add(&route->place, name);
            struct stat status;
            if (lstat(buffer_string(&route->place), &status) != 0) {
                return stop_with(route, errno);
            }
            if (S_ISLNK(status.st_mode) && !follow_link(route)) {
                return false;
            }
        }
    }
    return true;
}

bool root_admits(Heap *heap, const char *root, const char *path) {
    if (!root || strcmp(root, "/") == 0) {
        return true;
    }
    Route route = {.root = root, .place.heap = heap_child(heap)};
    if (path[0] != '/') {
        if (!getcwd(buffer_room(&route.place, PATH_MAX), PATH_MAX)) {
            stop_with(&route, errno);
            heap_release(route.place.heap);
            return false;
        }
        route.place.len = strcmp(route.place.data, "/") == 0 ? 0 : strlen(route.place.data);
    }
    follow(&route, text_of(path));
    bool is_admitted = !route.is_refused && is_inside(&route);
    heap_release(route.place.heap);
    return is_admitted;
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
