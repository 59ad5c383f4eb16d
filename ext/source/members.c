#include "source/members.h"

#include <errno.h>

#include "source/endings.h"
#include "source/steps.h"

void add_member_name(Buffer *name, Text path) {
    const char *separator = "";
    for (Text part; text_take_field(&path, '/', &part);) {
        if (part.len && !text_is(part, ".")) {
            buffer_add_string(name, separator);
            buffer_add(name, part);
            separator = "/";
        }
    }
}

typedef struct {
    Heap *heap;
    Heap *scratch;
    const MemberList *list;
    const FoundFile *archive;
    FoundFiles *files;
    Arena paths;
    Buffer path;

    WalkSteps steps;
    bool *is_reached; /* for each step, by the directories of the name at hand */
} MemberSearch;

static const char *path_below(MemberSearch *search, const char *archive, Text name) {
    search->path.len = 0;
    buffer_add_string(&search->path, archive);
    buffer_add_char(&search->path, '/');
    buffer_add(&search->path, name);
    return arena_copy(search->heap, &search->paths, buffer_text(&search->path)).ptr;
}

static FoundFile *add_member(MemberSearch *search, Text name) {
    FoundFile file = {.path = path_below(search, search->archive->path, name),
                      .real_path = path_below(search, search->archive->real_path, name),
                      .archive_length = (uint32_t)strlen(search->archive->real_path)};
    StringId id = strings_find(&search->list->names, name);
    if (id == NO_STRING) {
        file.error = ENOENT;
    } else {
        const ListedMember *member = &search->list->members.items[id - 1];
        file.is_special = member->is_special;
        file.member_time = member->modified;
        if (member->is_second_name) {
            file.archive_fault =
                "this is a hard link, which is not followed, so its costs are lost; "
                "pack with tar --hard-dereference, or leave it out with on_error=skip";
        }
    }
    array_append(search->heap, search->files, file);
    return &array_last(search->files);
}

static Text name_at(const MemberList *list, size_t place) {
    return strings_text(&list->names, list->sorted.items[place]);
}

static bool is_below(const MemberList *list, size_t place, Text directory) {
    return place < list->sorted.count &&
           text_equal(text_head(name_at(list, place), directory.len), directory);
}

static size_t first_place_from(const MemberList *list, Text name) {
    size_t low = 0;
    for (size_t high = list->sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (text_compare(name_at(list, middle), name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The directories that `pattern` starts with and that the archive has, with their last slash. */
static Text known_directories(const MemberList *list, Text pattern) {
    Text known = text_head(pattern, 0);
    for (const char *slash; (slash = text_find_char(text_from(pattern, known.len), '/'));) {
        Text longer = text_between(pattern.ptr, slash + 1);
        if (!is_below(list, first_place_from(list, longer), longer)) {
            break;
        }
        known = longer;
    }
    return known;
}

/* ".." is no dot-file: what was packed as "../runs" must not go missing. */
static Text as_seen_by_wildcards(Text part) {
    return text_is(part, "..") ? text_of("__") : part;
}

static bool step_matches(const WalkStep *step, Text part) {
    return step->glob ? glob_matches(step->glob, as_seen_by_wildcards(part))
                      : text_equal(step->pattern, part);
}

static void enter_directory(MemberSearch *search, Text part) {
    bool is_hidden = text_starts_with(as_seen_by_wildcards(part), ".");
    for (size_t i = search->steps.count; i-- > 0;) {
        const WalkStep *step = &search->steps.items[i];
        task_step(heap_task(search->scratch));
        if (search->is_reached[i] && i + 1 < search->steps.count && step_matches(step, part)) {
            search->is_reached[i + 1] = true;
        }
        search->is_reached[i] &= step->is_at_any_depth && !is_hidden;
    }
}

static bool name_matches(MemberSearch *search, Text name) {
    memset(search->is_reached, 0, search->steps.count * sizeof(bool));
    search->is_reached[0] = true;
    Text part = NO_TEXT;
    while (text_take_field(&name, '/', &part) && name.len) {
        enter_directory(search, part);
    }
    for (size_t i = 0; i < search->steps.count; i++) {
        const WalkStep *step = &search->steps.items[i];
        if (search->is_reached[i] && step->takes_files && step_matches(step, part)) {
            return true;
        }
    }
    return false;
}

static void add_matching_members(MemberSearch *search, Text directory, Text pattern) {
    const MemberList *list = search->list;
    search->steps = steps_of(search->scratch, pattern);
    search->is_reached = HEAP_ARRAY(search->scratch, bool, search->steps.count);
    for (size_t at = first_place_from(list, directory); is_below(list, at, directory); at++) {
        task_step(heap_task(search->scratch));
        if (name_matches(search, text_from(name_at(list, at), directory.len))) {
            (void)add_member(search, name_at(list, at));
        }
    }
}

/* Adds `name` if it is a member, or "member#N". */
static bool add_named_member(MemberSearch *search, Text name) {
    const StringTable *names = &search->list->names;
    uint32_t part = strings_find(names, name) == NO_STRING ? take_part_number(&name) : 0;
    if (strings_find(names, name) == NO_STRING) {
        return false;
    }
    FoundFile *file = add_member(search, name);
    file->part = part;
    file->is_named = search->archive->is_named;
    return true;
}

static void add_members(MemberSearch *search, Text inside) {
    Buffer wanted = {.heap = search->scratch};
    add_member_name(&wanted, inside);
    size_t length = wanted.len;
    bool wants_directory = text_ends_with(inside, "/");
    if (!wants_directory && add_named_member(search, buffer_text(&wanted))) {
        return;
    }
    buffer_add_char(&wanted, '/');
    Text directory = known_directories(search->list, buffer_text(&wanted));
    Text pattern = text_from(buffer_text(&wanted), directory.len);
    if (!wants_directory) {
        (void)text_take_suffix(&pattern, "/");
    }
    if (length == 0 || pattern.len == 0) {
        add_matching_members(search, directory, NO_TEXT);
    } else if (glob_has_wildcards(pattern)) {
        add_matching_members(search, directory, pattern);
    } else if (search->archive->is_named) {
        Text missing = text_head(buffer_text(&wanted), length + wants_directory);
        add_member(search, missing)->is_named = true;
    }
}

void members_find(Heap *heap, const MemberList *list, const FoundFile *archive, FoundFiles *files) {
    Heap *scratch = heap_child(heap);
    MemberSearch search = {.heap = heap,
                           .scratch = scratch,
                           .list = list,
                           .archive = archive,
                           .files = files,
                           .path.heap = scratch};
    add_members(&search, text_of(archive->inside));
    heap_release(scratch);
}
