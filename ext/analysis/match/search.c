#include "analysis/match/search.h"

#include <limits.h>

#include "analysis/match/evidence.h"

enum {
    FIRST_BAR = 2 * POINTS_FOR_A_PAIR,
    BAR_STEP = POINTS_FOR_A_PAIR / 2,
    FEW_CANDIDATES = 12, /* with more, only those in likely places are tried */
    WINDOW = 3,          /* candidates on each hand of a likely place */
    NO_POINTS = INT_MIN / 2,
    /* A round may pair just one more link of a chain, so the rounds at each bar are limited. */
    ROUNDS_AT_ANY_SIZE = 2,
    SPARE_VISITS = 50000,
};

/* The best offer that a function has had in this round. */
typedef struct {
    uint32_t id;
    int points;
    int runner_up;
} Proposal;

typedef struct {
    Matcher *matcher;
    IdArray open[SIDES]; /* without a partner; the later side's by stem, file and line */
    Proposal *offers[SIDES];
    Subject subject;
    uint32_t subject_id;
    uint32_t *tried; /* the stamp of the last subject compared with each later function */
} PartnerSearch;

static bool place_before(const Item *a, const Item *b) {
    if (a->file != b->file) {
        return a->file < b->file;
    }
    return a->line != b->line ? a->line < b->line : a->col < b->col;
}

static bool stem_before(const Item *a, const Item *b) {
    return a->name.stem != b->name.stem ? a->name.stem < b->name.stem : place_before(a, b);
}

static bool id_before_by_place(const void *a, const void *b, const void *context) {
    const Item *items = context;
    return place_before(&items[*(const uint32_t *)a], &items[*(const uint32_t *)b]);
}

static bool id_before_by_stem(const void *a, const void *b, const void *context) {
    const Item *items = context;
    return stem_before(&items[*(const uint32_t *)a], &items[*(const uint32_t *)b]);
}

static void put_in_order(Heap *heap, Side *side) {
    for (uint32_t id = 0; id < side->count; id++) {
        Item *item = &side->items[id];
        item->rank = item->anchors[ABOVE] = item->anchors[BELOW] = NO_ID;
        if (item_has_place(item)) {
            array_append(heap, &side->in_order, id);
        }
    }
    array_sort(heap, &side->in_order, id_before_by_place, side->items);
    for (uint32_t rank = 0; rank < side->in_order.count; rank++) {
        side->items[side->in_order.items[rank]].rank = rank;
    }
}

static Links gather_links(Heap *heap, const Side *side, int direction) {
    const Call *calls = side->graph->calls.items;
    size_t count = side->graph->calls.count;
    Links links = {HEAP_ARRAY(heap, uint32_t, (size_t)side->count + 1),
                   HEAP_ARRAY(heap, uint32_t, count)};
    for (size_t i = 0; i < count; i++) {
        links.starts[direction == CALLERS ? calls[i].callee : calls[i].caller]++;
    }
    for (uint32_t id = 0; id < side->count; id++) {
        links.starts[id + 1] += links.starts[id];
    }
    for (size_t i = count; i-- > 0;) {
        task_step(heap_task(heap));
        uint32_t own = direction == CALLERS ? calls[i].callee : calls[i].caller;
        links.ids[--links.starts[own]] = direction == CALLERS ? calls[i].caller : calls[i].callee;
    }
    return links;
}

static void find_anchors(Matcher *matcher, int side_index, int way) {
    const Side *side = &matcher->sides[side_index];
    const Side *other = &matcher->sides[side_index == BEFORE ? AFTER : BEFORE];
    size_t count = side->in_order.count;
    uint32_t anchor = NO_ID;
    for (size_t i = 0; i < count; i++) {
        task_step(matcher->task);
        uint32_t id = side->in_order.items[way == ABOVE ? i : count - 1 - i];
        Item *item = &side->items[id];
        if (anchor != NO_ID && side->items[anchor].file != item->file) {
            anchor = NO_ID;
        }
        item->anchors[way] = anchor;
        if (item->partner != NO_ID && item_has_place(&other->items[item->partner])) {
            anchor = id;
        }
    }
}

static void make_offer(Proposal *offer, uint32_t id, int points) {
    if (points > offer->points) {
        *offer = (Proposal){id, points, offer->points};
    } else if (points > offer->runner_up) {
        offer->runner_up = points;
    }
}

static void try_candidate(PartnerSearch *search, uint32_t id) {
    const Item *item = &search->matcher->sides[AFTER].items[id];
    task_step(search->matcher->task);
    if (search->tried[id] == search->subject.stamp || item->partner != NO_ID ||
        item->name.stem != search->subject.item->name.stem) {
        return;
    }
    search->tried[id] = search->subject.stamp;
    int points = match_points(search->matcher, &search->subject, id);
    make_offer(&search->offers[BEFORE][search->subject_id], id, points);
    make_offer(&search->offers[AFTER][id], search->subject_id, points);
}

/* Where the subject would stand among the open later functions, if it had this place. */
static size_t position_of(const PartnerSearch *search, uint32_t file, int64_t line, int32_t col) {
    const Item *items = search->matcher->sides[AFTER].items;
    Item wanted = {.name = search->subject.item->name, .file = file, .col = col};
    wanted.line = (int32_t)(line < NO_LINE ? NO_LINE : line > INT32_MAX ? INT32_MAX : line);
    size_t low = 0;
    size_t high = search->open[AFTER].count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stem_before(&items[search->open[AFTER].items[middle]], &wanted)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void try_range(PartnerSearch *search, size_t start, size_t end) {
    for (size_t i = start; i < end && i < search->open[AFTER].count; i++) {
        try_candidate(search, search->open[AFTER].items[i]);
    }
}

static void try_around(PartnerSearch *search, uint32_t file, int64_t line) {
    size_t position = position_of(search, file, line, search->subject.item->col);
    try_range(search, position > WINDOW ? position - WINDOW : 0, position + WINDOW);
}

static void try_likely_places(PartnerSearch *search) {
    const Side *sides = search->matcher->sides;
    const Item *item = search->subject.item;
    try_around(search, item->file, item->line);
    for (int way = 0; way < WAYS; way++) {
        if (item->anchors[way] != NO_ID) {
            const Item *then = &sides[BEFORE].items[item->anchors[way]];
            const Item *now = &sides[AFTER].items[then->partner];
            try_around(search, now->file, (int64_t)item->line + now->line - then->line);
        }
    }
}

/* Tries what the partners of the subject's callers call, or the other way round. */
static void try_linked(PartnerSearch *search, int direction) {
    const Side *sides = search->matcher->sides;
    const Links *links = &sides[BEFORE].links[direction];
    const Links *back = &sides[AFTER].links[direction == CALLERS ? CALLEES : CALLERS];
    uint32_t id = search->subject_id;
    uint32_t room = 2 * MOST_LINKS_READ;
    for (uint32_t i = links->starts[id]; i < links->starts[id + 1]; i++) {
        uint32_t partner = sides[BEFORE].items[links->ids[i]].partner;
        if (partner == NO_ID || links_count(back, partner) > room) {
            continue;
        }
        room -= links_count(back, partner);
        for (uint32_t j = back->starts[partner]; j < back->starts[partner + 1]; j++) {
            try_candidate(search, back->ids[j]);
        }
    }
}

static void try_candidates(PartnerSearch *search, uint32_t id) {
    const IdArray *open = &search->open[AFTER];
    const Item *items = search->matcher->sides[AFTER].items;
    match_choose_subject(search->matcher, &search->subject, id);
    search->subject_id = id;
    size_t start = position_of(search, NO_FILE, NO_LINE, NO_LINE);
    size_t end = start + FEW_CANDIDATES;
    if (end >= open->count ||
        items[open->items[end]].name.stem != search->subject.item->name.stem) {
        try_range(search, start, end);
        return;
    }
    try_likely_places(search);
    try_linked(search, CALLERS);
    try_linked(search, CALLEES);
}

static void gather_offers(PartnerSearch *search) {
    for (int side = 0; side < SIDES; side++) {
        IdArray *open = &search->open[side];
        size_t kept = 0;
        for (size_t i = 0; i < open->count; i++) {
            uint32_t id = open->items[i];
            if (search->matcher->sides[side].items[id].partner == NO_ID) {
                search->offers[side][id] = (Proposal){NO_ID, NO_POINTS, NO_POINTS};
                open->items[kept++] = id;
            }
        }
        open->count = kept;
        find_anchors(search->matcher, side, ABOVE);
        find_anchors(search->matcher, side, BELOW);
    }
    for (size_t i = 0; i < search->open[BEFORE].count; i++) {
        try_candidates(search, search->open[BEFORE].items[i]);
    }
}

static bool is_clear(const Proposal *offer, int bar) {
    return offer->points >= bar && offer->points - offer->runner_up >= LEAD_OVER_RIVALS;
}

/* Pairs those that are each other's clear best. False if there are none. */
static bool accept_offers(PartnerSearch *search, int bar) {
    bool has_paired = false;
    for (size_t i = 0; i < search->open[BEFORE].count; i++) {
        uint32_t id = search->open[BEFORE].items[i];
        const Proposal *offer = &search->offers[BEFORE][id];
        if (!is_clear(offer, bar)) {
            continue;
        }
        const Proposal *answer = &search->offers[AFTER][offer->id];
        if (answer->id == id && is_clear(answer, bar)) {
            match_pair(search->matcher, id, offer->id);
            has_paired = true;
        }
    }
    return has_paired;
}

/* Lists the functions that have no partner, but could have one. */
static void list_open(PartnerSearch *search) {
    Matcher *matcher = search->matcher;
    IdMap stems = {0};
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t id = 0; id < matcher->sides[side].count; id++) {
            task_step(matcher->task);
            const Item *item = &matcher->sides[side].items[id];
            if (item->partner != NO_ID) {
                continue;
            }
            if (side == BEFORE) {
                *id_map_at(matcher->heap, &stems, item->name.stem) = id;
            }
            if (id_map_get(&stems, item->name.stem) != NO_ID) {
                array_append(matcher->heap, &search->open[side], id);
            }
        }
    }
    array_sort(matcher->heap, &search->open[AFTER], id_before_by_stem, matcher->sides[AFTER].items);
}

void match_by_evidence(Matcher *matcher) {
    Heap *heap = matcher->heap;
    PartnerSearch search = {.matcher = matcher};
    list_open(&search);
    if (!search.open[AFTER].count) {
        return;
    }
    for (int i = 0; i < SIDES; i++) {
        Side *side = &matcher->sides[i];
        put_in_order(heap, side);
        side->links[CALLERS] = gather_links(heap, side, CALLERS);
        side->links[CALLEES] = gather_links(heap, side, CALLEES);
        search.offers[i] = HEAP_ARRAY(heap, Proposal, side->count);
    }
    search.tried = HEAP_ARRAY(heap, uint32_t, matcher->sides[AFTER].count);

    size_t size = (size_t)matcher->sides[BEFORE].count + matcher->sides[AFTER].count;
    size_t most_rounds = ROUNDS_AT_ANY_SIZE + SPARE_VISITS / (size + 1);
    gather_offers(&search);
    for (int bar = FIRST_BAR; bar >= POINTS_FOR_A_PAIR; bar -= BAR_STEP) {
        for (size_t round = 0; round < most_rounds && accept_offers(&search, bar); round++) {
            gather_offers(&search);
        }
    }
}
