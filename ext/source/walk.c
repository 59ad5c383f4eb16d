#include "source/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/string_table.h"
#include "source/endings.h"
#include "source/resolve.h"
#include "source/steps.h"
#include "source/system_error.h"

/* A directory in which a step is still to be matched. */
typedef struct {
    Text path;
    Text real_path;
    uint32_t step;
} DirectoryVisit;

typedef ARRAY(DirectoryVisit) DirectoryVisits;

typedef struct {
    Heap *heap; /* for what is found */
    Arena found_paths;
    FoundFiles *files;

    const char *root;
    Heap *scratch;
    Text pattern;
    WalkSteps steps;
    DirectoryVisits pending;
    /* These wait, so that a directory is spelled without links where it can be. */
    DirectoryVisits linked;
    StringTable directories;
    IdMap visited; /* by real path and step: this ends loops, and keeps the work linear */

    Buffer path; /* of the entry at hand */
    Buffer real_path;
} DirectoryWalk;

typedef struct {
    Target target;
    bool is_link;
} Entry;

static void join_path(Buffer *path, Text directory, Text name) {
    path->len = 0;
    buffer_add(path, directory);
    if (directory.len && name.len && !text_ends_with(directory, "/")) {
        buffer_add_char(path, '/');
    }
    buffer_add(path, name);
}

static void set_paths(DirectoryWalk *walk, const DirectoryVisit *visit, Text name) {
    join_path(&walk->path, visit->path, name);
    join_path(&walk->real_path, visit->real_path, name);
}

/* Adds the entry at hand. */
static void add_found(DirectoryWalk *walk, bool is_special, int error) {
    Text path = walk->path.len ? buffer_text(&walk->path) : text_of(".");
    Text real_path = buffer_text(&walk->real_path);
    FoundFile file = {.is_special = is_special, .error = error};
    file.path = arena_copy(walk->heap, &walk->found_paths, path).ptr;
    file.real_path = text_equal(path, real_path)
                         ? file.path
                         : arena_copy(walk->heap, &walk->found_paths, real_path).ptr;
    array_append(walk->heap, walk->files, file);
}

static Text keep_directory_path(DirectoryWalk *walk, Text path) {
    return strings_text(&walk->directories,
                        strings_intern(walk->scratch, &walk->directories, path));
}

/* Plans to match `step` in the entry at hand. */
static void add_visit(DirectoryWalk *walk, bool is_link, uint32_t step) {
    DirectoryVisit visit = {.step = step};
    visit.path = keep_directory_path(walk, buffer_text(&walk->path));
    visit.real_path = keep_directory_path(walk, buffer_text(&walk->real_path));
    DirectoryVisits *visits = is_link ? &walk->linked : &walk->pending;
    array_append(walk->scratch, visits, visit);
}

/* Makes this the entry at hand. `kind` is what the listing said, if anything. */
static Entry examine(DirectoryWalk *walk, const DirectoryVisit *visit, Text name, PathKind kind) {
    set_paths(walk, visit, name);
    if (text_is(name, ".") || text_is(name, "..")) {
        kind = PATH_LINK;
    }
    if (kind == PATH_UNKNOWN) {
        struct stat status;
        if (lstat(buffer_string(&walk->real_path), &status) != 0) {
            return (Entry){failed_target(heap_task(walk->scratch), errno), false};
        }
        kind = path_kind_of_mode(status.st_mode);
    }
    if (kind != PATH_LINK) {
        return (Entry){{kind, 0}, false};
    }
    Target target = path_resolve(&walk->real_path, walk->root);
    if (is_missing_error(target.error) || target.error == OUTSIDE_ROOT) {
        target = (Target){PATH_SPECIAL, 0};
    }
    return (Entry){target, true};
}

/* True for a link to a directory that holds the link. To read all below it would be to leave the
 * tree that was asked for, and to come back in. */
static bool leads_back_up(DirectoryWalk *walk, const DirectoryVisit *visit, const Entry *entry) {
    return entry->is_link && root_holds(buffer_string(&walk->real_path), visit->real_path.ptr);
}

/* By the ending of the file at hand, or because the pattern names it as a directory. */
static bool may_be_archive(const DirectoryWalk *walk, const WalkStep *step) {
    return has_archive_ending(buffer_text(&walk->path)) || (!step->glob && !step->takes_files);
}

static void add_match(DirectoryWalk *walk, const DirectoryVisit *visit, const Entry *entry) {
    const WalkStep *step = &walk->steps.items[visit->step];
    bool is_last_step = visit->step + 1 == walk->steps.count;
    Target target = entry->target;
    if (target.kind == PATH_DIRECTORY) {
        bool is_loop = step->takes_files && step->glob && leads_back_up(walk, visit, entry);
        if (!is_last_step && !is_loop) {
            add_visit(walk, entry->is_link, visit->step + 1);
        }
    } else if (target.kind == PATH_UNKNOWN) {
        if (!is_missing_error(target.error)) {
            add_found(walk, false, target.error);
        }
    } else if (target.kind == PATH_FILE && !is_last_step && may_be_archive(walk, step)) {
        Text inside = text_between(text_end(step->pattern), text_end(walk->pattern));
        add_found(walk, false, 0);
        array_last(walk->files).inside = arena_copy(walk->heap, &walk->found_paths, inside).ptr;
    } else if (step->takes_files) {
        add_found(walk, target.kind == PATH_SPECIAL, 0);
    }
}

static void consider_listed(DirectoryWalk *walk, const DirectoryVisit *visit, Text name,
                            PathKind kind) {
    if (text_is(name, ".") || text_is(name, "..")) {
        return;
    }
    const WalkStep *step = &walk->steps.items[visit->step];
    bool matches = step->glob && glob_matches(step->glob, name);
    bool may_descend = step->is_at_any_depth && kind != PATH_FILE && !text_starts_with(name, ".");
    if (!matches && !may_descend) {
        return;
    }
    Entry entry = examine(walk, visit, name, kind);
    /* What cannot be examined may be a directory with matches in it. */
    if (matches || entry.target.kind == PATH_UNKNOWN) {
        add_match(walk, visit, &entry);
    }
    if (may_descend && entry.target.kind == PATH_DIRECTORY && !leads_back_up(walk, visit, &entry)) {
        add_visit(walk, entry.is_link, visit->step);
    }
}

static PathKind listed_kind(const struct dirent *entry) {
    switch (entry->d_type) {
    case DT_REG:
        return PATH_FILE;
    case DT_DIR:
        return PATH_DIRECTORY;
    case DT_LNK:
        return PATH_LINK;
    default:
        return PATH_UNKNOWN;
    }
}

typedef struct {
    DIR *stream;
} Listing;

static void close_listing(void *block) {
    Listing *listing = block;
    if (listing->stream) {
        (void)closedir(listing->stream);
    }
}

/* Returns the errno that ended the listing, or 0. */
static int read_listing(DirectoryWalk *walk, const DirectoryVisit *visit, DIR *stream) {
    for (;;) {
        task_poll(heap_task(walk->scratch));
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) {
            return errno;
        }
        consider_listed(walk, visit, text_of(entry->d_name), listed_kind(entry));
    }
}

static DIR *open_directory(const char *root, const char *real_path) {
    int descriptor = root_open(root, real_path, O_RDONLY | O_DIRECTORY);
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (descriptor >= 0 && !stream) {
        int error = errno;
        (void)close(descriptor);
        errno = error;
    }
    return stream;
}

static void list_directory(DirectoryWalk *walk, const DirectoryVisit *visit) {
    Heap *heap = heap_child(walk->scratch);
    Listing *listing = heap_resource(heap, sizeof *listing, close_listing);
    listing->stream = open_directory(walk->root, visit->real_path.ptr);
    int error = listing->stream ? read_listing(walk, visit, listing->stream) : errno;
    heap_release(heap);
    fail_if_shortage(heap_task(walk->scratch), error);
    if (error && !is_missing_error(error)) {
        set_paths(walk, visit, NO_TEXT);
        add_found(walk, false, error);
    }
}

static bool is_first_visit(DirectoryWalk *walk, const DirectoryVisit *visit) {
    StringId directory = strings_find(&walk->directories, visit->real_path);
    uint32_t *mark = id_map_at(walk->scratch, &walk->visited, id_pair(directory, visit->step));
    bool is_first = *mark == NO_ID;
    *mark = 0;
    return is_first;
}

/* Visits `start` and all that it leads to without a link. */
static void visit_tree(DirectoryWalk *walk, DirectoryVisit start) {
    array_append(walk->scratch, &walk->pending, start);
    while (walk->pending.count) {
        task_poll(heap_task(walk->scratch));
        DirectoryVisit visit = walk->pending.items[--walk->pending.count];
        if (!is_first_visit(walk, &visit)) {
            continue;
        }
        const WalkStep *step = &walk->steps.items[visit.step];
        if (!step->glob) {
            Entry entry = examine(walk, &visit, step->pattern, PATH_UNKNOWN);
            add_match(walk, &visit, &entry);
        }
        if (step->glob || step->is_at_any_depth) {
            list_directory(walk, &visit);
        }
    }
}

static bool visit_before(const void *a, const void *b, const void *context) {
    (void)context;
    return text_compare(((const DirectoryVisit *)a)->path, ((const DirectoryVisit *)b)->path) < 0;
}

void walk_directory(Heap *heap, const char *root, Text path, Text real_path, Text pattern,
                    FoundFiles *files) {
    Heap *scratch = heap_child(heap);
    DirectoryWalk walk = {.heap = heap,
                          .root = root,
                          .files = files,
                          .scratch = scratch,
                          .path = {.heap = scratch},
                          .real_path = {.heap = scratch}};
    walk.pattern = pattern;
    walk.steps = steps_of(scratch, pattern);
    visit_tree(&walk, (DirectoryVisit){path, keep_directory_path(&walk, real_path), 0});
    while (walk.linked.count) {
        DirectoryVisits round = walk.linked;
        walk.linked = (DirectoryVisits){0};
        /* Which of two links spells a directory must not depend on the order of a listing. */
        array_sort(scratch, &round, visit_before, NULL);
        for (size_t i = 0; i < round.count; i++) {
            visit_tree(&walk, round.items[i]);
        }
    }
    heap_release(scratch);
}
