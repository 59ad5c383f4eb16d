#include "symbols/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "source/resolve.h"
#include "source/system_error.h"

enum {
    READ_SIZE = 64 * KIB
};

/* Files there can pass for regular ones, and yet block, or act when they are read. */
static bool is_of_the_system(const char *path) {
    return root_holds("/proc", path) || root_holds("/sys", path) || root_holds("/dev", path);
}

PathSighting sight_file(Heap *heap, const char *root, const char *path) {
    PathSighting sighting = {.path = heap_string(heap, text_of(path))};
    Buffer real = {.heap = heap};
    buffer_add_string(&real, path);
    struct stat status;
    if (!is_of_the_system(path) && path_resolve(&real, root).kind == PATH_FILE &&
        !is_of_the_system(buffer_string(&real)) && lstat(real.data, &status) == 0 &&
        S_ISREG(status.st_mode)) {
        sighting.real_path = real.data;
        sighting.stamp = stamp_of(&status);
    } else {
        heap_free(heap, real.data);
    }
    return sighting;
}

bool sighting_is_current(Heap *heap, const char *root, const PathSighting *sighting) {
    PathSighting now = sight_file(heap, root, sighting->path);
    if (!now.real_path || !sighting->real_path) {
        return !now.real_path && !sighting->real_path;
    }
    return !sighting->stamp.is_too_fresh && stamp_equal(&now.stamp, &sighting->stamp);
}

static void close_descriptor(void *place) {
    if (*(int *)place >= 0) {
        (void)close(*(int *)place);
    }
}

static int open_owned(Heap *heap, const char *root, const char *path) {
    int *descriptor = heap_resource(heap, sizeof *descriptor, close_descriptor);
    *descriptor = root_open(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (*descriptor < 0) {
        fail_if_shortage(heap_task(heap), errno);
    }
    return *descriptor;
}

int sighting_open(Heap *heap, const char *root, const PathSighting *sighting) {
    int descriptor = open_owned(heap, root, sighting->real_path);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        return -1;
    }
    FileStamp now = stamp_of(&status);
    return now.is_regular && stamp_equal(&now, &sighting->stamp) ? descriptor : -1;
}

int open_fixed_path(Heap *heap, const char *path) {
    return open_owned(heap, NULL, path);
}

bool read_more(int descriptor, Buffer *buffer) {
    Task *task = heap_task(buffer->heap);
    ssize_t count = 0;
    do {
        task_poll(task);
        count = read(descriptor, buffer_room(buffer, READ_SIZE), READ_SIZE);
    } while (count < 0 && errno == EINTR);
    if (count < 0) {
        fail_with_system_error(task, errno);
    }
    buffer->len += (size_t)count;
    return count > 0;
}
