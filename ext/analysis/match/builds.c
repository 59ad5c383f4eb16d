#include "analysis/match/builds.h"

#include "analysis/match/files.h"
#include "model/place.h"

/* These keep the time linear. A build that comes back later is matched as a new one. */
enum {
    MOST_BUILDS_TRIED = 16,
    MOST_NAMESAKES_TRIED = 32,
};

static StringId keep_text(Builds *builds, Text text) {
    return strings_intern(builds->heap, &builds->strings, text);
}

static Text kept_text(Builds *builds, Text text) {
    return strings_text(&builds->strings, keep_text(builds, text));
}

static uint32_t namesakes_of(Builds *builds, uint64_t key) {
    uint32_t *id = id_map_at(builds->heap, &builds->namesakes_by_key, key);
    if (*id == NO_ID) {
        *id = (uint32_t)builds->namesakes.count;
        array_append(builds->heap, &builds->namesakes, (Namesakes){0});
    }
    return *id;
}

/* A hash of the name without a compiler's suffix, which can change with every build. */
static uint64_t bare_name(const Name *name) {
    return name->suffix == SUFFIX_COMPILER ? name->stem : name->whole;
}

static Spelling new_spelling(Builds *builds, Identity identity) {
    identity.name = kept_text(builds, identity.name);
    identity.file = kept_text(builds, identity.file);
    identity.module = kept_text(builds, identity.module);
    Name name = match_read_name(&identity);
    StringId path = keep_text(builds, name.path.len ? name.path : identity.module);
    array_pad(builds->heap, &builds->last_run_of_path, (size_t)path + 1, 0);
    uint64_t position = id_pair((uint32_t)identity.line, (uint32_t)identity.col);
    uint64_t base_name = name.path.len ? hash_text(text_base_name(name.path)) : 0;
    return (Spelling){
        .identity = identity,
        .name = name,
        .path = path,
        .namesakes = namesakes_of(builds, name.whole),
        .neighbours = namesakes_of(builds, hash_mix(name.whole, path)),
        .aliases = namesakes_of(builds, hash_mix(hash_mix(bare_name(&name), position), base_name)),
        .last_member = NO_ID,
        .last_use = NO_ID,
    };
}

static bool goes_by_module(const Profile *profile, const Function *function) {
    return profile->has_sampled_files && function->module;
}

/* A module that only repeats the start of the name, as MLton's do, is no sign of a place. */
static Text telling_module(const Profile *profile, const Function *function) {
    Text name = profile_text(profile, function->name);
    Text module = profile_text(profile, function->module);
    bool repeats_name = module.len && text_equal(text_head(name, module.len), module) &&
                        (name.len == module.len || name.ptr[module.len] == '.');
    return repeats_name && !goes_by_module(profile, function) ? NO_TEXT : module;
}

static SpellingId intern_spelling(Builds *builds, const Profile *profile,
                                  const Function *function) {
    Identity identity = {
        .name = profile_text(profile, function->name),
        .file = goes_by_module(profile, function) ? NO_TEXT : profile_text(profile, function->file),
        .module = telling_module(profile, function),
        .line = function->line,
        .col = function->col,
    };
    uint64_t hash = identity_hash(&identity);
    HashProbe probe = hash_probe(&builds->spelling_index, hash);
    for (SpellingId id; hash_next(&probe, &id);) {
        if (identities_equal(&builds->spellings.items[id].identity, &identity)) {
            return id;
        }
    }
    SpellingId id = (SpellingId)builds->spellings.count;
    Spelling spelling = new_spelling(builds, identity);
    array_append(builds->heap, &builds->spellings, spelling);
    hash_insert(builds->heap, &builds->spelling_index, hash, id);
    return id;
}

static void note_namesake(Builds *builds, uint32_t group, SpellingId id) {
    Namesakes *namesakes = &builds->namesakes.items[group];
    namesakes->are_several |=
        namesakes->last_run == builds->run_count && namesakes->last_spelling != id;
    namesakes->last_run = builds->run_count;
    namesakes->last_spelling = id;
}

static void note_in_run(Builds *builds, SpellingId id) {
    Spelling *spelling = &builds->spellings.items[id];
    spelling->last_run = builds->run_count;
    builds->last_run_of_path.items[spelling->path] = builds->run_count;
    note_namesake(builds, spelling->namesakes, id);
    note_namesake(builds, spelling->neighbours, id);
    note_namesake(builds, spelling->aliases, id);
}

static MemberId find_member(const Builds *builds, uint32_t build, SpellingId id) {
    MemberId last = builds->spellings.items[id].last_member;
    if (last == NO_ID || builds->members.items[last].build == build) {
        return last;
    }
    return id_map_get(&builds->member_of_spelling, id_pair(build, id));
}

/* Names such as `loop` are too many to go through, and matter only at an equal position. */
static uint64_t name_key(uint32_t build, const Spelling *spelling) {
    uint64_t key = hash_mix(bare_name(&spelling->name), build);
    if (spelling->name.kind == NAME_OWN) {
        return key;
    }
    return hash_mix(key,
                    id_pair((uint32_t)spelling->identity.line, (uint32_t)spelling->identity.col));
}

typedef bool NamesakeTest(const Builds *builds, const Member *member, const Spelling *spelling);

static MemberId find_namesake(const Builds *builds, uint32_t build, const Spelling *spelling,
                              NamesakeTest *passes) {
    MemberId id = id_map_get(&builds->last_member_of_name, name_key(build, spelling));
    for (int tried = 0; id != NO_ID && tried < MOST_NAMESAKES_TRIED; tried++) {
        if (passes(builds, &builds->members.items[id], spelling)) {
            return id;
        }
        id = builds->members.items[id].earlier_namesake;
    }
    return NO_ID;
}

static bool is_cut_of(Text cut, Text path) {
    return text_take_prefix(&cut, CUT) && is_tail_of(cut, path);
}

static bool have_one_path(const Builds *builds, const Spelling *a, const Spelling *b) {
    Text first = strings_text(&builds->strings, a->path);
    Text second = strings_text(&builds->strings, b->path);
    return a->path == b->path || is_cut_of(first, second) || is_cut_of(second, first);
}

static bool have_one_position(const Spelling *a, const Spelling *b) {
    return a->identity.line == b->identity.line && a->identity.col == b->identity.col;
}

static bool have_one_place(const Builds *builds, const Spelling *a, const Spelling *b) {
    return have_one_position(a, b) && have_one_path(builds, a, b) &&
           text_equal(a->identity.module, b->identity.module);
}

static bool is_alias(const Builds *builds, const Member *member, const Spelling *spelling) {
    const Spelling *known = &builds->spellings.items[member->spelling];
    bool has_other_suffix = known->name.whole != spelling->name.whole;
    return (known->path != spelling->path || has_other_suffix) &&
           have_one_place(builds, known, spelling);
}

static bool are_several(const Builds *builds, uint32_t group) {
    return builds->namesakes.items[group].are_several;
}

/* Whether the run's function looks like the member, after an edit or in another checkout. */
static bool has_moved(const Builds *builds, const Member *member, const Spelling *now) {
    const Spelling *then = &builds->spellings.items[member->spelling];
    if (then->last_run == builds->run_count || then->name.whole != now->name.whole ||
        have_one_place(builds, then, now)) {
        return false;
    }
    if (have_one_path(builds, then, now)) {
        return !are_several(builds, then->neighbours) && !are_several(builds, now->neighbours);
    }
    bool is_file_replaced =
        builds->last_run_of_path.items[then->path] != builds->run_count &&
        id_map_get(&builds->member_of_path, id_pair(member->build, now->path)) == NO_ID;
    return is_file_replaced && !are_several(builds, now->namesakes) &&
           (have_one_position(then, now) ||
            match_base_names_fit(strings_text(&builds->strings, then->path),
                                 strings_text(&builds->strings, now->path)));
}

static bool run_fits(const Builds *builds, uint32_t build, const IdArray *run) {
    for (size_t i = 0; i < run->count; i++) {
        task_step(heap_task(builds->heap));
        SpellingId id = run->items[i];
        if (id == NO_ID || find_member(builds, build, id) != NO_ID) {
            continue;
        }
        const Spelling *spelling = &builds->spellings.items[id];
        if (spelling->name.kind == NAME_OWN &&
            find_namesake(builds, build, spelling, has_moved) != NO_ID) {
            return false;
        }
    }
    return true;
}

static uint32_t choose_build(Builds *builds, const IdArray *run) {
    IdArray *recent = &builds->recent;
    size_t at = 0;
    while (at < recent->count && !run_fits(builds, recent->items[at], run)) {
        at++;
    }
    if (at == recent->count) {
        at = at < MOST_BUILDS_TRIED ? at : at - 1;
        array_pad(builds->heap, recent, at + 1, NO_ID);
        recent->items[at] = (uint32_t)builds->list.count;
        array_append(builds->heap, &builds->list, (Build){.series = builds->series});
    }
    uint32_t build = recent->items[at];
    memmove(recent->items + 1, recent->items, at * sizeof build);
    recent->items[0] = build;
    return build;
}

static MemberId new_member(Builds *builds, uint32_t build, SpellingId id) {
    MemberId member = (MemberId)builds->members.count;
    IdArray *members = &builds->list.items[build].members;
    MemberId *last_namesake = id_map_at(builds->heap, &builds->last_member_of_name,
                                        name_key(build, &builds->spellings.items[id]));
    array_append(builds->heap, &builds->members,
                 (Member){.spelling = id,
                          .build = build,
                          .place = (uint32_t)members->count,
                          .earlier_namesake = *last_namesake});
    *last_namesake = member;
    array_append(builds->heap, members, member);
    return member;
}

static MemberId add_spelling_to_build(Builds *builds, uint32_t build, SpellingId id) {
    Spelling *spelling = &builds->spellings.items[id];
    MemberId alias = find_namesake(builds, build, spelling, is_alias);
    MemberId member = new_member(builds, build, id);
    builds->members.items[member].first_alias =
        alias == NO_ID ? member : builds->members.items[alias].first_alias;
    *id_map_at(builds->heap, &builds->member_of_spelling, id_pair(build, id)) = member;
    *id_map_at(builds->heap, &builds->member_of_path, id_pair(build, spelling->path)) = member;
    array_append(builds->heap, &builds->uses, (SpellingUse){build, spelling->last_use});
    spelling->last_use = (uint32_t)builds->uses.count - 1;
    return member;
}

static MemberId take_member(Builds *builds, uint32_t build, SpellingId id) {
    MemberId member = find_member(builds, build, id);
    member = member == NO_ID ? add_spelling_to_build(builds, build, id) : member;
    builds->spellings.items[id].last_member = member;
    builds->members.items[member].last_run = builds->run_count;
    return member;
}

void builds_start_series(Builds *builds) {
    builds->series++;
    builds->recent.count = 0;
}

const MemberId *builds_add_run(Builds *builds, Heap *scratch, const Profile *profile) {
    builds->run_count++;
    IdArray run = {0};
    array_pad(scratch, &run, profile->functions.count, NO_ID);
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        task_step(heap_task(scratch));
        const Function *function = &profile->functions.items[id];
        if (function->is_absent) {
            continue;
        }
        run.items[id] = intern_spelling(builds, profile, function);
        note_in_run(builds, run.items[id]);
        if (function->file && goes_by_module(profile, function)) {
            builds->spellings.items[run.items[id]].identity.sampled_file =
                kept_text(builds, profile_text(profile, function->file));
        }
    }
    uint32_t build = choose_build(builds, &run);
    MemberId *members = HEAP_ARRAY(scratch, MemberId, run.count);
    for (size_t i = 0; i < run.count; i++) {
        task_step(heap_task(scratch));
        members[i] = run.items[i] == NO_ID ? NO_ID : take_member(builds, build, run.items[i]);
    }
    return members;
}

bool member_joins_alias(const Builds *builds, MemberId member) {
    MemberId first_alias = builds->members.items[member].first_alias;
    const Spelling *own = member_spelling(builds, member);
    const Spelling *first = member_spelling(builds, first_alias);
    return first_alias != member && !are_several(builds, own->aliases) &&
           !are_several(builds, first->aliases) && have_one_path(builds, own, first);
}

static void join_alias(Builds *builds, MemberId id) {
    Member *member = &builds->members.items[id];
    if (!member_joins_alias(builds, id)) {
        member->first_alias = id;
        return;
    }
    Member *first = &builds->members.items[member->first_alias];
    const Name *own = &member_spelling(builds, id)->name;
    const Name *kept = &member_spelling(builds, member->first_alias)->name;
    if (own->whole != kept->whole && member->last_run > first->last_run) {
        first->spelling = member->spelling;
        first->last_run = member->last_run;
    } else if (is_cut_of(kept->path, own->path)) {
        first->spelling = member->spelling;
    }
}

void builds_join_aliases(Builds *builds) {
    for (MemberId id = 0; id < builds->members.count; id++) {
        task_step(heap_task(builds->heap));
        join_alias(builds, id);
        builds->list.items[builds->members.items[id].build].members.count = 0;
    }
    for (MemberId id = 0; id < builds->members.count; id++) {
        Member *member = &builds->members.items[id];
        IdArray *listed = &builds->list.items[member->build].members;
        if (member->first_alias == id) {
            member->place = (uint32_t)listed->count;
            listed->items[listed->count++] = id;
        }
        member->place = builds->members.items[member->first_alias].place;
        member->spelling = builds->members.items[member->first_alias].spelling;
    }
}

uint32_t builds_add_call(Builds *builds, MemberId caller, MemberId callee) {
    uint32_t *call = id_map_at(builds->heap, &builds->call_of_ends, id_pair(caller, callee));
    if (*call == NO_ID) {
        *call = (uint32_t)builds->calls.count;
        array_append(builds->heap, &builds->calls, (Call){caller, callee});
        Build *build = &builds->list.items[builds->members.items[caller].build];
        array_append(builds->heap, &build->calls, *call);
    }
    return *call;
}

Identity member_identity(const Builds *builds, MemberId member) {
    const Spelling *spelling = member_spelling(builds, member);
    Identity identity = spelling->identity;
    identity.has_namesake = are_several(builds, spelling->namesakes);
    identity.has_namesake_in_file = are_several(builds, spelling->neighbours);
    return identity;
}

bool builds_tell_apart(const Builds *builds, MemberId first, MemberId second) {
    const Member *a = &builds->members.items[first];
    const Member *b = &builds->members.items[second];
    /* Where lines have shifted, a function takes the spelling that its neighbour had. */
    if (find_member(builds, a->build, b->spelling) != NO_ID ||
        find_member(builds, b->build, a->spelling) != NO_ID) {
        return false;
    }
    uint32_t use = builds->spellings.items[a->spelling].last_use;
    for (; use != NO_ID; use = builds->uses.items[use].earlier) {
        task_step(heap_task(builds->heap));
        uint32_t build = builds->uses.items[use].build;
        MemberId other = find_member(builds, build, b->spelling);
        MemberId own = find_member(builds, build, a->spelling);
        if (other != NO_ID &&
            builds->members.items[other].first_alias != builds->members.items[own].first_alias) {
            return true;
        }
    }
    return false;
}
