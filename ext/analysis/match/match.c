/* The order of work, and the pairs that are certain. Names and places are compared by their
 * 64-bit hashes. */
#include "analysis/match/match.h"

#include "analysis/match/edits.h"
#include "analysis/match/files.h"
#include "analysis/match/search.h"
#include "model/place.h"

bool identities_equal(const Identity *a, const Identity *b) {
    return a->line == b->line && a->col == b->col && text_equal(a->name, b->name) &&
           text_equal(a->file, b->file) && text_equal(a->module, b->module);
}

static uint64_t mix_text(uint64_t hash, Text text) {
    return text.len ? hash_mix(hash, hash_text(text)) : hash;
}

static uint64_t mix_position(uint64_t hash, const Identity *function) {
    return hash_mix(hash, id_pair((uint32_t)function->line, (uint32_t)function->col));
}

uint64_t identity_hash(const Identity *function) {
    uint64_t hash = mix_text(mix_position(0, function), function->name);
    return mix_text(mix_text(hash, function->file), function->module);
}

/* Most runs of one program have only identical functions. True if pairing those leaves nothing to
 * decide: one side is used up. */
static bool pair_identical(Heap *heap, const CallGraph *before, const CallGraph *after,
                           uint32_t *partners) {
    HashIndex index = {0};
    hash_reserve(heap, &index, before->functions.count);
    for (uint32_t id = 0; id < before->functions.count; id++) {
        task_step(heap_task(heap));
        hash_insert(heap, &index, identity_hash(&before->functions.items[id]), id);
        partners[id] = NO_ID;
    }
    size_t paired = 0;
    for (uint32_t id = 0; id < after->functions.count; id++) {
        task_step(heap_task(heap));
        const Identity *function = &after->functions.items[id];
        HashProbe probe = hash_probe(&index, identity_hash(function));
        for (uint32_t other; hash_next(&probe, &other);) {
            if (identities_equal(function, &before->functions.items[other])) {
                partners[other] = id;
                paired++;
            }
        }
    }
    return paired == before->functions.count || paired == after->functions.count;
}

/* Groups of functions that agree in something. */

typedef struct {
    uint32_t counts[SIDES];
    uint32_t firsts[SIDES]; /* the others follow through MatchGroups.next */
} MatchGroup;

typedef struct {
    Heap *heap;
    MatchGroup *list;
    uint32_t count;
    uint32_t *next[SIDES];
} MatchGroups;

typedef uint64_t GroupKey(const Item *item);
typedef void GroupAction(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group);

static uint64_t by_name(const Item *item) {
    return item->name.whole;
}

static uint64_t by_stem(const Item *item) {
    return item->name.stem;
}

static uint64_t by_name_and_file(const Item *item) {
    return hash_mix(item->name.whole, item->file);
}

static uint64_t by_stem_and_file(const Item *item) {
    return hash_mix(item->name.stem, item->file);
}

static uint64_t by_name_and_place(const Item *item) {
    return mix_position(by_name_and_file(item), item->identity);
}

static uint64_t by_name_place_and_module(const Item *item) {
    Text module = item->identity->module;
    return mix_text(by_name_and_place(item), module.len ? text_base_name(module) : module);
}

/* Racket can have one function under its path, and another under a cut of that. */
static uint64_t by_place_and_cut(const Item *item) {
    return hash_mix(by_name_place_and_module(item), text_starts_with(item->identity->file, CUT));
}

/* Acts on each group that both sides have. */
static void for_groups(Matcher *matcher, GroupKey *key, GroupAction *act) {
    MatchGroups groups = {.heap = heap_child(matcher->heap)};
    IdMap numbers = {0};
    size_t most_groups = (size_t)matcher->sides[BEFORE].count + matcher->sides[AFTER].count;
    groups.list = HEAP_ARRAY(groups.heap, MatchGroup, most_groups);
    hash_reserve(groups.heap, &numbers.index, matcher->sides[BEFORE].count);
    for (int side = 0; side < SIDES; side++) {
        groups.next[side] = HEAP_ARRAY(groups.heap, uint32_t, matcher->sides[side].count);
        for (uint32_t id = matcher->sides[side].count; id-- > 0;) {
            task_step(matcher->task);
            uint32_t *number =
                id_map_at(groups.heap, &numbers, key(&matcher->sides[side].items[id]));
            if (*number == NO_ID) {
                *number = groups.count++;
                groups.list[*number] = (MatchGroup){.firsts = {NO_ID, NO_ID}};
            }
            MatchGroup *group = &groups.list[*number];
            groups.next[side][id] = group->firsts[side];
            group->firsts[side] = id;
            group->counts[side]++;
        }
    }
    for (size_t i = 0; i < groups.count; i++) {
        task_step(matcher->task);
        const MatchGroup *group = &groups.list[i];
        if (group->counts[BEFORE] && group->counts[AFTER]) {
            act(matcher, &groups, group);
        }
    }
    heap_release(groups.heap);
}

static bool is_couple(const MatchGroup *group) {
    return group->counts[BEFORE] == 1 && group->counts[AFTER] == 1;
}

static Item *first_of(const Matcher *matcher, const MatchGroup *group, int side) {
    return &matcher->sides[side].items[group->firsts[side]];
}

static void pair_couple(Matcher *matcher, const MatchGroup *group) {
    if (first_of(matcher, group, BEFORE)->partner == NO_ID &&
        first_of(matcher, group, AFTER)->partner == NO_ID) {
        match_pair(matcher, group->firsts[BEFORE], group->firsts[AFTER]);
    }
}

/* A couple of which no run shows a third with that name. */
static bool is_unique(const Matcher *matcher, const MatchGroup *group) {
    return is_couple(group) && !first_of(matcher, group, BEFORE)->identity->has_namesake &&
           !first_of(matcher, group, AFTER)->identity->has_namesake;
}

static bool is_unique_in_file(const Matcher *matcher, const MatchGroup *group) {
    return is_couple(group) && !first_of(matcher, group, BEFORE)->identity->has_namesake_in_file &&
           !first_of(matcher, group, AFTER)->identity->has_namesake_in_file;
}

static void note_unique_name(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group) {
    (void)groups;
    for (int side = 0; side < SIDES; side++) {
        first_of(matcher, group, side)->name_is_unique = is_unique(matcher, group);
    }
}

static void note_unique_stem(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group) {
    (void)groups;
    for (int side = 0; side < SIDES; side++) {
        first_of(matcher, group, side)->stem_is_unique = is_unique(matcher, group);
    }
}

/* Notes a shift, even where the names are too unlike to make a pair. */
static void survey_stem(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group) {
    const Item *a = first_of(matcher, group, BEFORE);
    const Item *b = first_of(matcher, group, AFTER);
    if (is_unique_in_file(matcher, group)) {
        if (a->name.kind == NAME_OWN && item_has_place(a) && item_has_place(b)) {
            matcher->file_is_shifted[a->file] |= a->line != b->line;
        }
        return;
    }
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t id = group->firsts[side]; id != NO_ID; id = groups->next[side][id]) {
            matcher->sides[side].items[id].stem_is_repeated = true;
        }
    }
}

static void pair_lone_name(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group) {
    const Item *a = first_of(matcher, group, BEFORE);
    const Item *b = first_of(matcher, group, AFTER);
    if (is_unique_in_file(matcher, group)) {
        if (a->name.kind == NAME_OWN) {
            pair_couple(matcher, group);
            matcher->file_is_shifted[a->file] |=
                item_has_place(a) && item_has_place(b) && a->line != b->line;
        }
        return;
    }
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t id = group->firsts[side]; id != NO_ID; id = groups->next[side][id]) {
            matcher->sides[side].items[id].name_is_repeated = true;
        }
    }
}

/* Where lines have shifted, another `loop` may have come to stand in the old one's place. */
static bool place_is_trusted(const Matcher *matcher, const MatchGroup *group) {
    const Item *item = first_of(matcher, group, BEFORE);
    return !item_has_place(item) || !matcher->file_is_shifted[item->file];
}

static void pair_unmoved(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group) {
    (void)groups;
    if (is_couple(group) && place_is_trusted(matcher, group)) {
        pair_couple(matcher, group);
    }
}

static void pair_if_couple(Matcher *matcher, const MatchGroups *groups, const MatchGroup *group) {
    (void)groups;
    if (is_couple(group)) {
        pair_couple(matcher, group);
    }
}

static bool have_one_name(const Item *a, const Item *b) {
    bool is_compilers_doing =
        a->name.suffix == SUFFIX_COMPILER || b->name.suffix == SUFFIX_COMPILER;
    return a->name.whole == b->name.whole || (is_compilers_doing && a->stem_is_unique);
}

/* Within a version, only an equal name and place make one function. */
static void pair_by_place_alone(Matcher *matcher, bool any_suffix_may_differ) {
    const Side *before = &matcher->sides[BEFORE];
    for (Item *a = before->items; a < before->items + before->count; a++) {
        task_step(matcher->task);
        if (a->partner == NO_ID) {
            continue;
        }
        Item *b = &matcher->sides[AFTER].items[a->partner];
        if (match_has_moved(a, b) || !(any_suffix_may_differ || have_one_name(a, b))) {
            a->partner = b->partner = NO_ID;
        }
    }
    for_groups(matcher, by_name_place_and_module, pair_if_couple);
}

static bool looks_unedited(const Matcher *matcher) {
    for (uint32_t file = 0; file < matcher->file_count; file++) {
        if (matcher->file_is_shifted[file]) {
            return false;
        }
    }
    const Side *before = &matcher->sides[BEFORE];
    for (uint32_t id = 0; id < before->count; id++) {
        if (before->items[id].partner != NO_ID && item_has_place(&before->items[id])) {
            return true;
        }
    }
    return false;
}

static Side read_side(Heap *heap, const CallGraph *graph) {
    Side side = {.graph = graph, .count = (uint32_t)graph->functions.count};
    side.items = HEAP_ARRAY(heap, Item, side.count);
    for (uint32_t id = 0; id < side.count; id++) {
        task_step(heap_task(heap));
        const Identity *function = &graph->functions.items[id];
        side.items[id] = (Item){
            .identity = function,
            .name = match_read_name(function),
            .line = function->line,
            .col = function->col,
            .partner = NO_ID,
        };
    }
    return side;
}

static void find_file_mates(const Matcher *matcher, uint32_t *file_mates) {
    IdArray mate_of_file = {0};
    array_pad(matcher->heap, &mate_of_file, matcher->file_count, NO_ID);
    for (uint32_t id = 0; id < matcher->sides[AFTER].count; id++) {
        const Item *item = &matcher->sides[AFTER].items[id];
        Text file = item->identity->file;
        if (item->file != NO_FILE && file.len && !text_starts_with(file, CUT)) {
            mate_of_file.items[item->file] = id;
        }
    }
    for (uint32_t id = 0; id < matcher->sides[BEFORE].count; id++) {
        file_mates[id] = mate_of_file.items[matcher->sides[BEFORE].items[id].file];
    }
}

/* True if they are one version. */
static bool pair_versions(Heap *heap, const CallGraph *before, const CallGraph *after,
                          bool expects_edits, uint32_t *partners, uint32_t *file_mates) {
    Matcher matcher = {
        .heap = heap,
        .task = heap_task(heap),
        .sides = {read_side(heap, before), read_side(heap, after)},
    };
    for_groups(&matcher, by_name, note_unique_name);
    for_groups(&matcher, by_stem, note_unique_stem);
    match_files(&matcher);
    matcher.file_is_shifted = HEAP_ARRAY(heap, bool, matcher.file_count);
    for_groups(&matcher, by_stem_and_file, survey_stem);

    for_groups(&matcher, by_name_and_file, pair_lone_name);
    for_groups(&matcher, by_name_place_and_module, pair_unmoved);
    for_groups(&matcher, by_place_and_cut, pair_unmoved);
    matcher.looks_unedited = looks_unedited(&matcher);
    match_by_evidence(&matcher);
    bool is_one_version = !match_shows_edit(&matcher, expects_edits);
    if (is_one_version) {
        pair_by_place_alone(&matcher, expects_edits);
    }

    for (uint32_t id = 0; id < matcher.sides[BEFORE].count; id++) {
        partners[id] = matcher.sides[BEFORE].items[id].partner;
    }
    find_file_mates(&matcher, file_mates);
    return is_one_version;
}

Matching match_functions(Heap *heap, const CallGraph *before, const CallGraph *after,
                         bool expects_edits) {
    uint32_t *partners = HEAP_ARRAY(heap, uint32_t, before->functions.count);
    IdArray file_mates = {0};
    array_pad(heap, &file_mates, before->functions.count, NO_ID);
    Heap *scratch = heap_child(heap);
    bool is_one_version =
        pair_identical(scratch, before, after, partners) ||
        pair_versions(scratch, before, after, expects_edits, partners, file_mates.items);
    heap_release(scratch);
    return (Matching){partners, file_mates.items, before->functions.count, is_one_version};
}

const char *match_kind(const Identity *before, const Identity *after) {
    if (identities_equal(before, after)) {
        return "same";
    }
    Name a = match_read_name(before);
    Name b = match_read_name(after);
    bool are_nameless = a.kind == NAME_GENERIC && b.kind == NAME_GENERIC;
    if (a.whole != b.whole && !are_nameless) {
        return "renamed";
    }
    bool has_lines = before->line != NO_LINE && after->line != NO_LINE;
    bool has_moved = has_lines && before->line != after->line;
    return has_moved || !match_base_names_fit(a.path, b.path) ? "moved" : "same";
}
