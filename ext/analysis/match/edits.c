#include "analysis/match/edits.h"

/* Files and lines, each as one id_pair. */
typedef ARRAY(uint64_t) Landmarks;

static bool numbers_differ(int32_t a, int32_t b) {
    return a != NO_LINE && b != NO_LINE && a != b;
}

static bool files_differ(const Item *a, const Item *b) {
    return a->file != NO_FILE && b->file != NO_FILE && a->file != b->file;
}

bool match_has_moved(const Item *before, const Item *after) {
    return files_differ(before, after) || numbers_differ(before->line, after->line) ||
           numbers_differ(before->col, after->col);
}

static const Item *partner_of(const Matcher *matcher, const Item *before) {
    return before->partner == NO_ID ? NULL : &matcher->sides[AFTER].items[before->partner];
}

static bool landmark_before(const void *a, const void *b, const void *context) {
    (void)context;
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

/* The places of the functions that stayed where they were, in order. */
static Landmarks find_landmarks(Heap *heap, const Matcher *matcher) {
    Landmarks landmarks = {0};
    const Side *before = &matcher->sides[BEFORE];
    for (const Item *a = before->items; a < before->items + before->count; a++) {
        task_step(matcher->task);
        const Item *b = partner_of(matcher, a);
        if (b && item_has_place(a) && a->file == b->file && a->line == b->line) {
            array_append(heap, &landmarks, id_pair(a->file, (uint32_t)a->line));
        }
    }
    array_sort(heap, &landmarks, landmark_before, NULL);
    return landmarks;
}

static bool has_landmark_below(const Landmarks *landmarks, const Item *item, int32_t end_line) {
    if (!item_has_place(item)) {
        return false;
    }
    uint64_t start = id_pair(item->file, (uint32_t)item->line);
    size_t low = 0;
    for (size_t high = landmarks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (landmarks->items[middle] <= start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < landmarks->count &&
           landmarks->items[low] < id_pair(item->file, (uint32_t)end_line);
}

/* A function that moves shifts those that it passes, and those below it in a file that it leaves or
 * enters. If one of them stayed, the two are namesakes. */
static bool move_is_disproved(const Landmarks *landmarks, const Item *a, const Item *b) {
    if (files_differ(a, b)) {
        return has_landmark_below(landmarks, a, INT32_MAX) ||
               has_landmark_below(landmarks, b, INT32_MAX);
    }
    if (!numbers_differ(a->line, b->line)) {
        return false;
    }
    return a->line < b->line ? has_landmark_below(landmarks, a, b->line)
                             : has_landmark_below(landmarks, b, a->line);
}

static bool is_known_by_name(const Item *a, const Item *b) {
    return a->name.kind == NAME_OWN && !a->name_is_repeated && !b->name_is_repeated &&
           !a->identity->has_namesake_in_file && !b->identity->has_namesake_in_file;
}

/* True from the second function of a file that moved so far. */
static bool note_shift(Heap *heap, IdMap *shifts, const Item *a, const Item *b) {
    if (files_differ(a, b) || !numbers_differ(a->line, b->line)) {
        return false;
    }
    uint32_t *first = id_map_at(heap, shifts, id_pair(a->file, (uint32_t)(b->line - a->line)));
    bool is_second = *first != NO_ID;
    *first = a->partner;
    return is_second;
}

bool match_shows_edit(const Matcher *matcher, bool expects_edits) {
    Landmarks landmarks = find_landmarks(matcher->heap, matcher);
    IdMap shifts = {0};
    const Side *before = &matcher->sides[BEFORE];
    for (const Item *a = before->items; a < before->items + before->count; a++) {
        task_step(matcher->task);
        const Item *b = partner_of(matcher, a);
        if (!b || !match_has_moved(a, b) || move_is_disproved(&landmarks, a, b)) {
            continue;
        }
        if (is_known_by_name(a, b) && (expects_edits || !files_differ(a, b))) {
            return true;
        }
        if (expects_edits && note_shift(matcher->heap, &shifts, a, b)) {
            return true;
        }
    }
    return false;
}
