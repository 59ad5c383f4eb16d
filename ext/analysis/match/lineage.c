/* Each build in turn joins a recent version, if the matcher sees no edit between them, or starts a
 * new one. This waits until all runs are read, so that what any of them shows of namesakes counts,
 * whatever their order. */
#include "analysis/match/lineage.h"

#include "model/place.h"

enum {
    RECENT_VERSIONS = 4,
    MOST_GROWTH =
        8, /* unrelated programs show no edit either, and must not pile up in one version */
};

typedef struct {
    Heap *heap;
    uint32_t series;
    size_t largest_build;
    CallGraph graph;
    IdArray members; /* the latest for each function of `graph` */
    IdMap place_of_function;
    IdMap place_of_spelling;
    IdMap known_calls;
} Version;

typedef struct {
    Heap *heap;
    const Builds *builds;
    uint32_t *function_of;
    IdArray last_members; /* by function */
    IdMap function_of_key;
    Version *recent[RECENT_VERSIONS]; /* the newest first */
    size_t recent_count;
} Tracer;

/* A build on its way into a version. */
typedef struct {
    Heap *heap;
    const Build *build;
    CallGraph graph;
    size_t untraced_count;
    Matching matchings[RECENT_VERSIONS]; /* made when first needed */
    Version *home;
} Arrival;

static CallGraph graph_of(Heap *heap, const Builds *builds, const Build *build) {
    CallGraph graph = {0};
    array_start(heap, &graph.functions);
    for (size_t i = 0; i < build->members.count; i++) {
        task_step(heap_task(heap));
        array_append(heap, &graph.functions, member_identity(builds, build->members.items[i]));
    }
    for (size_t i = 0; i < build->calls.count; i++) {
        task_step(heap_task(heap));
        Call call = builds->calls.items[build->calls.items[i]];
        array_append(heap, &graph.calls,
                     (Call){builds->members.items[call.caller].place,
                            builds->members.items[call.callee].place});
    }
    return graph;
}

static Matching matching_with(const Tracer *tracer, Arrival *arrival, size_t age) {
    const Version *version = tracer->recent[age];
    if (!arrival->matchings[age].partners) {
        bool expects_edits = version->series != arrival->build->series;
        arrival->matchings[age] =
            match_functions(arrival->heap, &version->graph, &arrival->graph, expects_edits);
    }
    return arrival->matchings[age];
}

/* Its age, or recent_count if there is none. */
static size_t find_own_version(const Tracer *tracer, Arrival *arrival) {
    for (size_t age = 0; age < tracer->recent_count; age++) {
        const Version *version = tracer->recent[age];
        if (version->series == arrival->build->series &&
            version->members.count <= MOST_GROWTH * version->largest_build &&
            matching_with(tracer, arrival, age).is_one_version) {
            return age;
        }
    }
    return tracer->recent_count;
}

/* What finds a function again after it was absent from all recent versions. */
static uint64_t lasting_key(const Tracer *tracer, MemberId member) {
    const Spelling *spelling = member_spelling(tracer->builds, member);
    if (spelling->name.kind != NAME_OWN || member_identity(tracer->builds, member).has_namesake) {
        return identity_hash(&spelling->identity);
    }
    Text path = strings_text(&tracer->builds->strings, spelling->path);
    return hash_mix(spelling->name.whole, path.len ? hash_text(text_base_name(path)) : 0);
}

static bool has_function(const Version *version, uint32_t function) {
    return id_map_get(&version->place_of_function, function) != NO_ID;
}

static void settle(Tracer *tracer, Arrival *arrival, MemberId member, uint32_t function) {
    Version *home = arrival->home;
    tracer->function_of[member] = function;
    tracer->last_members.items[function] = member;
    *id_map_at(tracer->heap, &tracer->function_of_key, lasting_key(tracer, member)) = function;
    arrival->untraced_count--;

    uint32_t *place = id_map_at(home->heap, &home->place_of_function, function);
    if (*place == NO_ID) {
        *place = (uint32_t)home->members.count;
        array_append(home->heap, &home->members, member);
        array_append(home->heap, &home->graph.functions, (Identity){0});
    }
    home->members.items[*place] = member;
    home->graph.functions.items[*place] = member_identity(tracer->builds, member);
    SpellingId spelling = tracer->builds->members.items[member].spelling;
    *id_map_at(home->heap, &home->place_of_spelling, spelling) = *place;
}

/* Settles `member` as the function of `earlier`, unless the build has that already. */
static void try_to_join(Tracer *tracer, Arrival *arrival, MemberId earlier, MemberId member) {
    const Member *members = tracer->builds->members.items;
    uint32_t function = tracer->function_of[earlier];
    if (tracer->function_of[member] == NO_ID &&
        members[tracer->last_members.items[function]].build != members[member].build &&
        !builds_tell_apart(tracer->builds, earlier, member)) {
        settle(tracer, arrival, member, function);
    }
}

static void join_equal_spellings(Tracer *tracer, Arrival *arrival) {
    const Version *home = arrival->home;
    for (size_t i = 0; i < arrival->build->members.count; i++) {
        task_step(heap_task(tracer->heap));
        MemberId member = arrival->build->members.items[i];
        SpellingId spelling = tracer->builds->members.items[member].spelling;
        uint32_t place = id_map_get(&home->place_of_spelling, spelling);
        if (place != NO_ID) {
            try_to_join(tracer, arrival, home->members.items[place], member);
        }
    }
}

static void join_partners(Tracer *tracer, Arrival *arrival, size_t age) {
    const Version *version = tracer->recent[age];
    Matching matching = matching_with(tracer, arrival, age);
    for (size_t place = 0; place < matching.count; place++) {
        task_step(heap_task(tracer->heap));
        MemberId earlier = version->members.items[place];
        uint32_t partner = matching.partners[place];
        if (partner != NO_ID && (version == arrival->home ||
                                 !has_function(arrival->home, tracer->function_of[earlier]))) {
            try_to_join(tracer, arrival, earlier, arrival->build->members.items[partner]);
        }
    }
}

/* The functions that a build lacks follow their file to its checkout. A version that had one file
 * under several paths would leave the matcher in doubt between them. */
static void follow_checkout(const Tracer *tracer, Arrival *arrival, size_t age) {
    const Builds *builds = tracer->builds;
    const Version *home = arrival->home;
    const MemberId *arrived = arrival->build->members.items;
    Matching matching = matching_with(tracer, arrival, age);
    bool *shares_function = HEAP_ARRAY(arrival->heap, bool, arrival->build->members.count);
    for (size_t place = 0; place < matching.count; place++) {
        uint32_t partner = matching.partners[place];
        if (matching.file_mates[place] != NO_ID && partner != NO_ID &&
            home->members.items[place] == arrived[partner]) {
            shares_function[matching.file_mates[place]] = true;
        }
    }
    for (size_t place = 0; place < matching.count; place++) {
        task_step(heap_task(tracer->heap));
        uint32_t mate = matching.file_mates[place];
        Text *file = &home->graph.functions.items[place].file;
        if (mate == NO_ID || !file->len || text_starts_with(*file, CUT)) {
            continue;
        }
        /* A path that later runs still have may be another file of that name. */
        StringId path = member_spelling(builds, home->members.items[place])->path;
        bool is_left_behind =
            builds->last_run_of_path.items[path] < builds->members.items[arrived[mate]].last_run;
        if (shares_function[mate] || is_left_behind) {
            *file = arrival->graph.functions.items[mate].file;
        }
    }
}

static bool is_dormant(const Tracer *tracer, uint32_t function) {
    for (size_t age = 0; age < tracer->recent_count; age++) {
        if (has_function(tracer->recent[age], function)) {
            return false;
        }
    }
    return true;
}

static void settle_the_rest(Tracer *tracer, Arrival *arrival) {
    for (size_t i = 0; i < arrival->build->members.count; i++) {
        task_step(heap_task(tracer->heap));
        MemberId member = arrival->build->members.items[i];
        if (tracer->function_of[member] != NO_ID) {
            continue;
        }
        uint64_t key = lasting_key(tracer, member);
        uint32_t function = id_map_get(&tracer->function_of_key, key);
        if (function != NO_ID && is_dormant(tracer, function) &&
            lasting_key(tracer, tracer->last_members.items[function]) == key) {
            try_to_join(tracer, arrival, tracer->last_members.items[function], member);
        }
        if (tracer->function_of[member] == NO_ID) {
            array_append(tracer->heap, &tracer->last_members, member);
            settle(tracer, arrival, member, (uint32_t)tracer->last_members.count - 1);
        }
    }
}

static uint32_t place_at_home(const Tracer *tracer, const Version *home, MemberId member) {
    MemberId listed = tracer->builds->members.items[member].first_alias;
    return id_map_get(&home->place_of_function, tracer->function_of[listed]);
}

static void add_calls_to_home(const Tracer *tracer, const Arrival *arrival) {
    Version *home = arrival->home;
    for (size_t i = 0; i < arrival->build->calls.count; i++) {
        task_step(heap_task(tracer->heap));
        Call ends = tracer->builds->calls.items[arrival->build->calls.items[i]];
        Call call = {place_at_home(tracer, home, ends.caller),
                     place_at_home(tracer, home, ends.callee)};
        uint32_t *known =
            id_map_at(home->heap, &home->known_calls, id_pair(call.caller, call.callee));
        if (*known == NO_ID) {
            *known = (uint32_t)home->graph.calls.count;
            array_append(home->heap, &home->graph.calls, call);
        }
    }
}

static Version *new_version(Tracer *tracer, const Build *build) {
    Heap *heap = heap_child(tracer->heap);
    Version *version = HEAP_NEW(heap, Version);
    *version = (Version){.heap = heap, .series = build->series};
    array_start(heap, &version->members);
    array_start(heap, &version->graph.functions);
    return version;
}

/* `age` is where it stood; recent_count for a new one. */
static void make_newest(Tracer *tracer, Version *version, size_t age) {
    if (age == RECENT_VERSIONS) {
        heap_release(tracer->recent[--age]->heap);
    } else if (age == tracer->recent_count) {
        tracer->recent_count++;
    }
    for (; age > 0; age--) {
        tracer->recent[age] = tracer->recent[age - 1];
    }
    tracer->recent[0] = version;
}

static void trace_build(Tracer *tracer, const Build *build) {
    Arrival arrival = {
        .heap = heap_child(tracer->heap), .build = build, .untraced_count = build->members.count};
    arrival.graph = graph_of(arrival.heap, tracer->builds, build);
    size_t own_age = find_own_version(tracer, &arrival);
    if (own_age < tracer->recent_count) {
        arrival.home = tracer->recent[own_age];
        join_equal_spellings(tracer, &arrival);
        join_partners(tracer, &arrival, own_age);
        follow_checkout(tracer, &arrival, own_age);
    } else {
        arrival.home = new_version(tracer, build);
    }
    for (size_t age = 0; age < tracer->recent_count && arrival.untraced_count; age++) {
        if (age != own_age) {
            join_partners(tracer, &arrival, age);
        }
    }
    settle_the_rest(tracer, &arrival);
    add_calls_to_home(tracer, &arrival);
    if (arrival.home->largest_build < build->members.count) {
        arrival.home->largest_build = build->members.count;
    }
    make_newest(tracer, arrival.home, own_age);
    heap_release(arrival.heap);
}

Lineage trace_lineage(Heap *heap, Builds *builds) {
    builds_join_aliases(builds);
    IdArray function_of = {0};
    array_pad(heap, &function_of, builds->members.count, NO_ID);
    Tracer tracer = {.heap = heap_child(heap), .builds = builds, .function_of = function_of.items};
    array_start(tracer.heap, &tracer.last_members);
    for (size_t i = 0; i < builds->list.count; i++) {
        trace_build(&tracer, &builds->list.items[i]);
    }
    for (MemberId id = 0; id < function_of.count; id++) {
        function_of.items[id] = function_of.items[builds->members.items[id].first_alias];
    }
    heap_release(tracer.heap);
    return (Lineage){function_of.items, (uint32_t)tracer.last_members.count};
}
