#include "source/files.h"

#include <limits.h>
#include <sys/stat.h>

#include "source/endings.h"
#include "source/glob.h"
#include "source/resolve.h"
#include "source/stamp.h"
#include "source/walk.h"

typedef struct {
    Heap *heap;
    const char *root;
    FoundFiles *files;
    Buffer real_path; /* of the path last looked up */
} FileSearch;

static Target look_up(FileSearch *search, Text path) {
    search->real_path.len = 0;
    add_path_with_home(&search->real_path, path);
    return path_resolve(&search->real_path, search->root);
}

/* Adds the path last looked up. */
static void add_named(FileSearch *search, Text path, Target target, uint32_t part) {
    FoundFile file = {.path = heap_string(search->heap, path),
                      .real_path = heap_string(search->heap, buffer_text(&search->real_path)),
                      .part = part,
                      .is_named = true,
                      .is_stream = target.kind == PATH_SPECIAL,
                      .error = target.error};
    array_append(search->heap, search->files, file);
}

/* Adds `path` if it ends in "#N" and there is such a file. */
static bool add_part(FileSearch *search, Text path) {
    uint32_t part = take_part_number(&path);
    if (part == 0) {
        return false;
    }
    Target target = look_up(search, path);
    if (target.kind != PATH_FILE && target.kind != PATH_SPECIAL) {
        return false;
    }
    add_named(search, path, target, part);
    return true;
}

/* The directories that a glob starts with, and the slash after them. A directory that is really
 * called "run[1]" is one of them. */
static Text fixed_prefix(FileSearch *search, Text glob) {
    Text prefix = text_head(glob, 0);
    for (;;) {
        Text rest = text_from(glob, prefix.len);
        const char *slash = text_find_char(rest, '/');
        if (!slash) {
            return prefix;
        }
        Text longer = text_between(glob.ptr, slash + 1);
        if (glob_has_wildcards(text_between(rest.ptr, slash)) &&
            look_up(search, longer).kind != PATH_DIRECTORY) {
            return prefix;
        }
        prefix = longer;
    }
}

static void add_matches(FileSearch *search, Text glob) {
    Text prefix = fixed_prefix(search, glob);
    Text directory = prefix.len ? prefix : text_of(".");
    Target target = look_up(search, directory);
    if (target.kind == PATH_DIRECTORY) {
        walk_directory(search->heap, search->root, prefix, buffer_text(&search->real_path),
                       text_from(glob, prefix.len), search->files);
    } else if (!is_missing_error(target.error)) {
        add_named(search, directory, target, 0);
    }
}

/* Adds the file that `source` takes for a directory, if there is one. */
static bool add_file_on_the_way(FileSearch *search, Text source) {
    for (size_t length = 1; length < source.len; length++) {
        if (source.ptr[length] != '/') {
            continue;
        }
        Target target = look_up(search, text_head(source, length));
        if (target.kind == PATH_FILE) {
            add_named(search, text_head(source, length), target, 0);
            array_last(search->files).inside = heap_string(search->heap, text_from(source, length));
            return true;
        }
        if (is_missing_error(target.error)) {
            break;
        }
    }
    return false;
}

static void add_source(FileSearch *search, Text source) {
    Target target = look_up(search, source);
    if (target.kind == PATH_DIRECTORY) {
        walk_directory(search->heap, search->root, source, buffer_text(&search->real_path), NO_TEXT,
                       search->files);
    } else if (target.kind != PATH_UNKNOWN) {
        add_named(search, source, target, 0);
        if (target.kind == PATH_FILE && has_archive_ending(source)) {
            array_last(search->files).inside = "";
        }
    } else if (add_part(search, source) ||
               (source.len < PATH_MAX && add_file_on_the_way(search, source))) {
        return;
    } else if (glob_has_wildcards(source)) {
        add_matches(search, source);
    } else {
        (void)look_up(search, source); /* add_part has looked up another path */
        add_named(search, source, target, 0);
    }
}

static bool path_before(const void *a, const void *b, const void *context) {
    (void)context;
    const FoundFile *first = a;
    const FoundFile *second = b;
    int order = strcmp(first->path, second->path);
    return order ? order < 0 : first->inside && !second->inside;
}

/* A glob can reach one path twice: as a match, and inside a directory that matches. It can
 * also go into one archive in several ways. */
static void sort_without_repeats(Heap *heap, FoundFiles *files, size_t first) {
    size_t count = files->count - first;
    if (count < 2) {
        return;
    }
    FoundFile *found = files->items + first;
    array_sort_items(heap, found, count, sizeof *found, path_before, NULL);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (strcmp(found[kept - 1].path, found[i].path) != 0 || found[i].inside) {
            found[kept++] = found[i];
        }
    }
    files->count = first + kept;
}

void files_find(Heap *heap, const char *source, const char *root, FoundFiles *files) {
    Heap *scratch = heap_child(heap);
    FileSearch search = {
        .heap = heap, .root = root, .files = files, .real_path = {.heap = scratch}};
    size_t first = files->count;
    task_step(heap_task(heap));
    add_source(&search, (Text){source, strlen(source)});
    sort_without_repeats(scratch, files, first);
    heap_release(scratch);
}

struct timespec time_of_change(const FoundFile *file) {
    if (file->archive_length) {
        return file->member_time;
    }
    struct stat status;
    bool is_known = !file->error && stat(file->real_path, &status) == 0;
    return is_known ? stamp_of(&status).modified : (struct timespec){0};
}
