#include "analysis/match/files.h"

#include "model/place.h"

enum {
    PAIRING_ROUNDS = 4 /* lib/util.c finds its partner first, which leaves util.c alone */
};

typedef struct {
    Text tail; /* without the dots of a cut */
    bool is_cut;
    int side;
    uint32_t file;
} FilePath;

typedef ARRAY(FilePath) PathArray;

bool match_base_names_fit(Text a, Text b) {
    if (!a.len || !b.len) {
        return true;
    }
    Text shorter = text_base_name(a);
    Text longer = text_base_name(b);
    bool shorter_is_cut = shorter.len == a.len && text_take_prefix(&shorter, CUT);
    bool longer_is_cut = longer.len == b.len && text_take_prefix(&longer, CUT);
    if (shorter.len > longer.len) {
        return longer_is_cut && is_tail_of(longer, shorter);
    }
    return shorter_is_cut ? is_tail_of(shorter, longer) : text_equal(shorter, longer);
}

static Text with_forward_slashes(Heap *heap, Text path) {
    if (!text_find_char(path, '\\')) {
        return path;
    }
    char *copy = heap_alloc(heap, path.len);
    size_t len = 0;
    for (size_t i = 0; i < path.len; i++) {
        if (path.ptr[i] != '\\') {
            copy[len++] = path.ptr[i];
        } else if (!len || copy[len - 1] != '/') { /* a quoted path has them doubled */
            copy[len++] = '/';
        }
    }
    return (Text){copy, len};
}

/* Numbers the side's files, so that the several cuts of one path have one number. */
static void number_files(Matcher *matcher, int side_index, PathArray *paths) {
    Heap *heap = matcher->heap;
    Side *side = &matcher->sides[side_index];
    StringTable spellings = {0};
    for (uint32_t id = 0; id < side->count; id++) {
        task_step(matcher->task);
        Item *item = &side->items[id];
        Text path = item->name.path.len ? item->name.path : item->identity->module;
        if (path.len && !is_cut_to_nothing(path)) {
            item->file = strings_intern(heap, &spellings, path);
        }
    }
    size_t count = spellings.texts.count;
    Text *longest = HEAP_ARRAY(heap, Text, count);
    for (size_t i = 0; i < count; i++) {
        longest[i] = with_forward_slashes(heap, spellings.texts.items[i]);
    }
    lengthen_cut_paths(heap, longest, count);

    IdMap files = {0};
    uint32_t *file_of_spelling = HEAP_ARRAY(heap, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        task_step(matcher->task);
        uint32_t *file = id_map_at(heap, &files, hash_text(longest[i]));
        if (*file == NO_ID) {
            *file = matcher->file_count++;
            FilePath path = {.tail = longest[i], .side = side_index, .file = *file};
            path.is_cut = text_take_prefix(&path.tail, CUT);
            array_append(heap, paths, path);
        }
        file_of_spelling[i] = *file;
    }
    for (uint32_t id = 0; id < side->count; id++) {
        Item *item = &side->items[id];
        if (item->file != NO_FILE) {
            item->path = longest[item->file - 1];
            item->file = file_of_spelling[item->file - 1];
        }
    }
}

static size_t common_ending(Text a, Text b) {
    size_t len = 0;
    while (len < a.len && len < b.len && a.ptr[a.len - len - 1] == b.ptr[b.len - len - 1]) {
        len++;
    }
    return len;
}

static bool ending_before(const void *first, const void *second, const void *context) {
    (void)context;
    Text a = ((const FilePath *)first)->tail;
    Text b = ((const FilePath *)second)->tail;
    size_t len = common_ending(a, b);
    if (len == a.len || len == b.len) {
        return a.len < b.len;
    }
    return a.ptr[a.len - len - 1] < b.ptr[b.len - len - 1];
}

/* Whether the path has no more to say of the name that its last `len` bytes start in. */
static bool starts_name(const FilePath *path, size_t len) {
    return len == path->tail.len || path->tail.ptr[path->tail.len - len - 1] == '/';
}

/* Grows with the number of last names that agree. 0 if not even the base names do. */
static size_t likeness(const FilePath *a, const FilePath *b) {
    size_t len = common_ending(a->tail, b->tail);
    size_t names = 0;
    for (size_t i = a->tail.len - len; i < a->tail.len; i++) {
        names += a->tail.ptr[i] == '/';
    }
    bool a_ends = len == a->tail.len;
    bool b_ends = len == b->tail.len;
    bool ends_in_cut = (a_ends && a->is_cut) || (b_ends && b->is_cut);
    return names + (ends_in_cut || (starts_name(a, len) && starts_name(b, len))) +
           (a_ends && b_ends);
}

/* Pairs the neighbours that are more like each other than like any third path, and drops them. */
static void pair_neighbours(Matcher *matcher, PathArray *paths, uint32_t *renumbered) {
    size_t kept = 0;
    size_t to_previous = 0;
    for (size_t i = 0; i < paths->count; i++) {
        task_step(matcher->task);
        const FilePath *path = &paths->items[i];
        size_t to_next = i + 1 < paths->count ? likeness(path, path + 1) : 0;
        size_t beyond = i + 2 < paths->count ? likeness(path + 1, path + 2) : 0;
        if (to_next > to_previous && to_next > beyond && path[0].side != path[1].side) {
            renumbered[path[1].file] = path[0].file;
            matcher->file_is_shared[path[0].file] = true;
            to_previous = beyond;
            i++;
        } else {
            paths->items[kept++] = *path;
            to_previous = to_next;
        }
    }
    paths->count = kept;
}

/* A file that is left over is the one that has several of its functions now. */
static void pair_renamed_files(Matcher *matcher, uint32_t *renumbered) {
    const Side *before = &matcher->sides[BEFORE];
    const Side *after = &matcher->sides[AFTER];
    bool *is_shared = matcher->file_is_shared;
    IdMap file_of_name = {0};
    IdMap votes = {0};
    for (uint32_t id = 0; id < after->count; id++) {
        task_step(matcher->task);
        const Item *item = &after->items[id];
        if (item->name_is_unique && item->name.kind == NAME_OWN && item->file != NO_FILE &&
            !is_shared[renumbered[item->file]]) {
            *id_map_at(matcher->heap, &file_of_name, item->name.whole) = item->file;
        }
    }
    for (uint32_t id = 0; id < before->count; id++) {
        task_step(matcher->task);
        const Item *item = &before->items[id];
        uint32_t now = id_map_get(&file_of_name, item->name.whole);
        if (now == NO_ID || item->file == NO_FILE || is_shared[renumbered[item->file]] ||
            is_shared[renumbered[now]]) {
            continue;
        }
        uint32_t *first_voter = id_map_at(matcher->heap, &votes, id_pair(item->file, now));
        if (*first_voter != NO_ID) {
            renumbered[now] = item->file;
            is_shared[item->file] = true;
        }
        *first_voter = id;
    }
}

void match_files(Matcher *matcher) {
    Heap *heap = matcher->heap;
    PathArray paths = {0};
    matcher->file_count = NO_FILE + 1;
    number_files(matcher, BEFORE, &paths);
    number_files(matcher, AFTER, &paths);
    array_sort(heap, &paths, ending_before, NULL);

    matcher->file_is_shared = HEAP_ARRAY(heap, bool, matcher->file_count);
    uint32_t *renumbered = HEAP_ARRAY(heap, uint32_t, matcher->file_count);
    for (uint32_t file = 0; file < matcher->file_count; file++) {
        renumbered[file] = file;
    }
    for (int round = 0; round < PAIRING_ROUNDS; round++) {
        pair_neighbours(matcher, &paths, renumbered);
    }
    pair_renamed_files(matcher, renumbered);
    for (const Side *side = matcher->sides; side < matcher->sides + SIDES; side++) {
        for (uint32_t id = 0; id < side->count; id++) {
            side->items[id].file = renumbered[side->items[id].file];
        }
    }
}
