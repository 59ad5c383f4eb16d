#include "analysis/match/evidence.h"

#include <stdlib.h>

#include "analysis/match/files.h"

/* The points. `make measure-matching` shows what a change does. */
enum {
    LONG_UNIQUE_NAME = 13,
    UNIQUE_NAME = 10,
    NAME_ALONE_IN_FILE = 6,
    REPEATED_NAME = 2,
    OTHER_SPELLING_OF_NO_NAME = -3,
    OTHER_COMPILER_SUFFIX = 4,
    OTHER_COUNTER = 3,
    OTHER_COUNTER_AMONG_SEVERAL = -2,
    OTHER_CHOSEN_NUMBER = -9,

    SAME_FILE = 2,
    SAME_BASE_NAME = -1,
    OTHER_FILE = -5,

    SAME_INDENTED_COLUMN = 3,
    SAME_FIRST_COLUMN = 1,
    OTHER_COLUMN = -4,

    SAME_LINE_WITHOUT_ANCHORS = 7,
    MOVED_WITH_ANCHOR_ABOVE = 8,
    MOVED_WITH_ANCHOR_BELOW = 6,
    MOVED_WITH_BOTH_ANCHORS = 10,
    MOVED_ABOUT_AS_ANCHORS = 1,
    MOVED_UNLIKE_ANCHORS = -3,
    MOVED_THOUGH_ANCHORS_AGREE = -7,
    MOVED_THOUGH_NOTHING_ELSE_DID = -3,
    MOVED_WITH_NEIGHBOUR = 3,

    SHARED_LINK = 4,
    SHARED_BUSY_LINK = 2,
    MOST_FOR_LINKS = 6, /* in each direction */
    NO_SHARED_LINK = -3,
};

enum {
    LONG_NAME = 10,   /* bytes */
    BUSY_LINKS = 8,   /* a function with more says little about each */
    NEARBY_LINES = 5, /* what a small edit adds or takes */
    NEARBY_RANKS = 2,
};

static int same_name_points(const Item *item) {
    if (item->name.kind == NAME_GENERIC) {
        return 0;
    }
    if (item->name_is_unique && item->name.kind == NAME_OWN) {
        return item->identity->name.len >= LONG_NAME ? LONG_UNIQUE_NAME : UNIQUE_NAME;
    }
    return REPEATED_NAME;
}

static int name_points(const Item *a, const Item *b) {
    if (a->name.whole == b->name.whole) {
        bool is_alone =
            a->file == b->file && !a->name_is_repeated && a->name.kind == NAME_CUSTOMARY;
        return is_alone ? NAME_ALONE_IN_FILE : same_name_points(a);
    }
    if (a->name.suffix == SUFFIX_NONE && b->name.suffix == SUFFIX_NONE) {
        return OTHER_SPELLING_OF_NO_NAME;
    }
    if (a->name.suffix == SUFFIX_COMPILER || b->name.suffix == SUFFIX_COMPILER) {
        return a->stem_is_unique ? UNIQUE_NAME : OTHER_COMPILER_SUFFIX;
    }
    if (a->name.suffix != SUFFIX_COUNTER && b->name.suffix != SUFFIX_COUNTER) {
        return OTHER_CHOSEN_NUMBER;
    }
    if (a->stem_is_repeated || b->stem_is_repeated) {
        return a->file == NO_FILE ? OTHER_CHOSEN_NUMBER : OTHER_COUNTER_AMONG_SEVERAL;
    }
    return a->file == NO_FILE ? 0 : OTHER_COUNTER;
}

static int file_points(const Matcher *matcher, const Item *a, const Item *b) {
    if (a->file == NO_FILE || b->file == NO_FILE) {
        return match_base_names_fit(a->name.path, b->name.path) ? 0 : OTHER_FILE;
    }
    if (a->file == b->file) {
        return SAME_FILE;
    }
    bool are_known_apart = matcher->file_is_shared[a->file] && matcher->file_is_shared[b->file];
    return !are_known_apart && match_base_names_fit(a->path, b->path) ? SAME_BASE_NAME : OTHER_FILE;
}

static int column_points(const Item *a, const Item *b) {
    if (a->col == NO_LINE || b->col == NO_LINE) {
        return 0;
    }
    if (a->col != b->col) {
        return OTHER_COLUMN;
    }
    return a->col ? SAME_INDENTED_COLUMN : SAME_FIRST_COLUMN;
}

/* How far the nearest paired function on one hand moved. */
typedef struct {
    bool is_known;
    int64_t lines;
} Shift;

/* The anchor of `a` counts if it went to b's file, and that of `b` if it came from a's. */
static Shift anchor_shift(const Matcher *matcher, const Item *a, const Item *b, int way, int side) {
    uint32_t id = (side == BEFORE ? a : b)->anchors[way];
    if (id == NO_ID) {
        return (Shift){0};
    }
    uint32_t partner = matcher->sides[side].items[id].partner;
    const Item *then = &matcher->sides[BEFORE].items[side == BEFORE ? id : partner];
    const Item *now = &matcher->sides[AFTER].items[side == BEFORE ? partner : id];
    return (Shift){then->file == a->file && now->file == b->file, (int64_t)now->line - then->line};
}

static bool shift_is(Shift shift, int64_t lines) {
    return shift.is_known && shift.lines == lines;
}

static bool shift_is_near(Shift shift, int64_t lines) {
    return shift.is_known && llabs(shift.lines - lines) <= NEARBY_LINES;
}

static int shift_points(Shift above, Shift below, int64_t lines) {
    if (shift_is(above, lines)) {
        return shift_is(below, lines) ? MOVED_WITH_BOTH_ANCHORS : MOVED_WITH_ANCHOR_ABOVE;
    }
    if (shift_is(below, lines)) {
        return MOVED_WITH_ANCHOR_BELOW;
    }
    if (!above.is_known && !below.is_known) {
        return lines == 0 ? SAME_LINE_WITHOUT_ANCHORS : 0;
    }
    if (above.is_known && shift_is(below, above.lines)) {
        return MOVED_THOUGH_ANCHORS_AGREE;
    }
    bool is_near = shift_is_near(above, lines) || shift_is_near(below, lines);
    return is_near ? MOVED_ABOUT_AS_ANCHORS : MOVED_UNLIKE_ANCHORS;
}

/* The function so many places above or below in the same file, or NULL. */
static const Item *neighbour(const Side *side, const Item *item, int way, uint32_t places) {
    int64_t rank = (int64_t)item->rank + (way == ABOVE ? -(int64_t)places : (int64_t)places);
    if (rank < 0 || rank >= (int64_t)side->in_order.count) {
        return NULL;
    }
    const Item *other = &side->items[side->in_order.items[rank]];
    return other->file == item->file ? other : NULL;
}

/* Whether a neighbour that has no partner yet would find one by the same move. */
static bool moves_with_neighbour(const Matcher *matcher, const Item *a, const Item *b, int way) {
    for (uint32_t i = 1; i <= NEARBY_RANKS; i++) {
        const Item *then = neighbour(&matcher->sides[BEFORE], a, way, i);
        if (!then || then->partner != NO_ID) {
            return false;
        }
        for (uint32_t j = 1; j <= NEARBY_RANKS && then->line != a->line; j++) {
            const Item *now = neighbour(&matcher->sides[AFTER], b, way, j);
            if (now && now->name.stem == then->name.stem && now->col == then->col &&
                (int64_t)now->line - b->line == (int64_t)then->line - a->line) {
                return true;
            }
        }
    }
    return false;
}

static int line_points(const Matcher *matcher, const Item *a, const Item *b) {
    if (a->line == NO_LINE || b->line == NO_LINE) {
        return 0;
    }
    int64_t lines = (int64_t)b->line - a->line;
    if (a->file == NO_FILE || b->file == NO_FILE) {
        return lines == 0 ? SAME_LINE_WITHOUT_ANCHORS : 0;
    }
    int points = 0;
    for (int side = 0; side < SIDES; side++) {
        points += shift_points(anchor_shift(matcher, a, b, ABOVE, side),
                               anchor_shift(matcher, a, b, BELOW, side), lines);
    }
    points /= SIDES;
    if (points == SAME_LINE_WITHOUT_ANCHORS && !match_base_names_fit(a->path, b->path)) {
        points = 0;
    }
    for (int way = 0; way < WAYS; way++) {
        points += moves_with_neighbour(matcher, a, b, way) ? MOVED_WITH_NEIGHBOUR : 0;
    }
    if (lines != 0 && a->file == b->file && matcher->looks_unedited) {
        points += MOVED_THOUGH_NOTHING_ELSE_DID;
    }
    return points;
}

static int link_points(const Matcher *matcher, const Subject *subject, uint32_t id, int direction) {
    const Side *after = &matcher->sides[AFTER];
    const Links *links = &after->links[direction];
    const Links *back = &after->links[direction == CALLERS ? CALLEES : CALLERS];
    uint32_t count = links_count(links, id);
    bool has_paired_links = false;
    int points = 0;
    for (uint32_t i = 0; i < count && i < MOST_LINKS_READ; i++) {
        uint32_t other = links->ids[links->starts[id] + i];
        has_paired_links |= after->items[other].partner != NO_ID;
        if (subject->stamps[direction][other] == subject->stamp) {
            points += links_count(back, other) > BUSY_LINKS ? SHARED_BUSY_LINK : SHARED_LINK;
        }
    }
    if (!points && has_paired_links && subject->has_paired_links[direction]) {
        return NO_SHARED_LINK;
    }
    return points < MOST_FOR_LINKS ? points : MOST_FOR_LINKS;
}

void match_choose_subject(const Matcher *matcher, Subject *subject, uint32_t before) {
    const Side *side = &matcher->sides[BEFORE];
    subject->item = &side->items[before];
    subject->stamp++;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        if (!subject->stamps[direction]) {
            subject->stamps[direction] =
                HEAP_ARRAY(matcher->heap, uint32_t, matcher->sides[AFTER].count);
        }
        const Links *links = &side->links[direction];
        subject->has_paired_links[direction] = false;
        for (uint32_t i = links->starts[before]; i < links->starts[before + 1]; i++) {
            uint32_t partner = side->items[links->ids[i]].partner;
            if (partner != NO_ID) {
                subject->stamps[direction][partner] = subject->stamp;
                subject->has_paired_links[direction] = true;
            }
        }
    }
}

int match_points(const Matcher *matcher, const Subject *subject, uint32_t after) {
    const Item *a = subject->item;
    const Item *b = &matcher->sides[AFTER].items[after];
    return name_points(a, b) + file_points(matcher, a, b) + column_points(a, b) +
           line_points(matcher, a, b) + link_points(matcher, subject, after, CALLERS) +
           link_points(matcher, subject, after, CALLEES);
}
