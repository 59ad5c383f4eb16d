#include "analysis/estimate/paths.h"

#include <float.h>

enum {
    WALKS = 4096,           /* shared out by self cost; each leaf gets one more */
    LINK_BUDGET = 8 * MIB,  /* for all walks of a round */
    LEAST_LENGTH_LIMIT = 8, /* however many walks share the budget */
    MOST_VISITS = 3,        /* to a function; the trunk can add one */
    TRIES = 8,              /* to draw a link that is still open */
    LOOK_AHEAD = 8,         /* how many calls away a shortfall draws walks */
};

static const double EXPLORING_WEIGHT = 0.02; /* of a leaf's new paths together */
static const double PULL = 3;                /* the log of the odds that the worst shortfall adds */
static const double PULL_DECAY = 0.7;        /* for each call on the way to it */

typedef struct {
    uint32_t walk; /* the last that came here */
    uint32_t count;
} Visits;

struct Walker {
    Heap *heap;
    const LinkGraph *graph;
    double *odds;        /* by LinkId: summed over the callee's links up to this one, ending at 1 */
    uint32_t *link_walk; /* by LinkId: the last walk that took it */
    Visits *visits;      /* by FunctionId */
    uint32_t walk;
    uint32_t length_limit;
    uint64_t draws;
    /* A leaf's walks start evenly spread over [0, 1), and each choice stretches its part of that
     * range to the whole. So they divide as the odds do, until a walk is alone in its part. */
    double position;
    double companions;
};

static size_t walks_from(const Callee *leaf) {
    return leaf->self > 0 ? 1 + (size_t)(leaf->self * WALKS) : 0;
}

Walker *walker_new(Heap *heap, const LinkGraph *graph) {
    size_t walks = 1;
    for (FunctionId function = 0; function < graph->function_count; function++) {
        walks += walks_from(&graph->functions[function]);
    }
    Walker *walker = HEAP_NEW(heap, Walker);
    *walker = (Walker){
        .heap = heap,
        .graph = graph,
        .odds = HEAP_ARRAY(heap, double, graph->links.count),
        .link_walk = HEAP_ARRAY(heap, uint32_t, graph->links.count),
        .visits = HEAP_ARRAY(heap, Visits, graph->function_count),
        .length_limit = (uint32_t)(LEAST_LENGTH_LIMIT + LINK_BUDGET / walks),
    };
    return walker;
}

/* Odds. */

static void accumulate_odds(Walker *walker) {
    const LinkGraph *graph = walker->graph;
    for (FunctionId function = 0; function < graph->function_count; function++) {
        const Callee *callee = &graph->functions[function];
        double sum = 0;
        for (LinkId link = callee->first_link; link < callee->end_link; link++) {
            sum += walker->odds[link];
            walker->odds[link] = sum;
        }
        for (LinkId link = callee->first_link; link < callee->end_link; link++) {
            walker->odds[link] /= sum;
        }
    }
}

/* How much a walk gains by going to each function, from -1 to 1 for each step ahead. */
static double *spread_shortfall(Heap *heap, const LinkGraph *graph, const double *shortfall) {
    double worst = DBL_MIN;
    for (FunctionId function = 0; function < graph->function_count; function++) {
        worst = fmax(worst, fabs(shortfall[function]));
    }
    double *gain = HEAP_ARRAY(heap, double, graph->function_count);
    for (int pass = 0; pass < LOOK_AHEAD; pass++) {
        for (size_t i = 0; i < graph->downwards.count; i++) {
            FunctionId function = graph->downwards.items[i];
            const Callee *callee = &graph->functions[function];
            double best = -INFINITY;
            for (LinkId link = callee->first_link; link < callee->end_link; link++) {
                FunctionId caller = graph->links.items[link].caller;
                if (caller != function) {
                    best = fmax(best, caller == NO_ID ? 0 : gain[caller]);
                }
            }
            gain[function] = shortfall[function] / worst + PULL_DECAY * best;
            task_step(heap_task(heap));
        }
    }
    return gain;
}

static void set_exploring_odds(Walker *walker, const double *shortfall) {
    const LinkGraph *graph = walker->graph;
    double *gain = spread_shortfall(walker->heap, graph, shortfall);
    for (LinkId id = 0; id < graph->links.count; id++) {
        const Link *link = &graph->links.items[id];
        double pull = link->caller == NO_ID ? 0 : PULL * gain[link->caller];
        walker->odds[id] = sqrt(link->share) * exp(pull);
    }
    heap_free(walker->heap, gain);
    accumulate_odds(walker);
}

/* One walk. */

/* In [0, 1), and the same on every run. */
static double next_random(Walker *walker) {
    const int unused_bits = 64 - DBL_MANT_DIG;
    return (double)(hash_mix(0, ++walker->draws) >> unused_bits) * (DBL_EPSILON / 2);
}

static LinkId draw_link(Walker *walker, const Callee *callee) {
    if (walker->companions < 1) {
        walker->position = next_random(walker);
    }
    LinkId low = callee->first_link;
    LinkId high = callee->end_link - 1;
    while (low < high) {
        LinkId middle = low + (high - low) / 2;
        if (walker->position < walker->odds[middle]) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    double start = low == callee->first_link ? 0 : walker->odds[low - 1];
    double width = fmax(walker->odds[low] - start, DBL_MIN);
    walker->position = (walker->position - start) / width;
    walker->companions *= width;
    return low;
}

/* False if this walk has been there too often. */
static bool visit(Walker *walker, FunctionId function) {
    Visits *visits = &walker->visits[function];
    if (visits->walk != walker->walk) {
        *visits = (Visits){walker->walk, 0};
    }
    return ++visits->count <= MOST_VISITS;
}

/* A link that this walk has not yet taken, or NO_ID. */
static LinkId choose_link(Walker *walker, const Callee *callee) {
    for (int try = 0; try < TRIES; try++) {
        LinkId link = draw_link(walker, callee);
        FunctionId caller = walker->graph->links.items[link].caller;
        if (walker->link_walk[link] != walker->walk && (caller == NO_ID || visit(walker, caller))) {
            walker->link_walk[link] = walker->walk;
            return link;
        }
    }
    return NO_ID;
}

/* Appends to paths->links. A walk that finds no way on goes home along the trunk. */
static void walk_up(Walker *walker, Paths *paths, FunctionId function) {
    const LinkGraph *graph = walker->graph;
    bool is_free = true;
    walker->walk++;
    visit(walker, function);
    for (uint32_t length = 0; function != NO_ID && length < walker->length_limit; length++) {
        const Callee *callee = &graph->functions[function];
        LinkId link = is_free ? choose_link(walker, callee) : NO_ID;
        if (link == NO_ID) {
            is_free = false;
            link = callee->trunk;
        }
        array_append(paths->heap, &paths->links, link);
        function = graph->links.items[link].caller;
        task_step(heap_task(paths->heap));
    }
}

/* Sets of paths. */

size_t paths_end_of_leaf(const Paths *paths, size_t start) {
    size_t end = start + 1;
    while (end < paths->list.count &&
           paths->list.items[end].leaf == paths->list.items[start].leaf) {
        end++;
    }
    return end;
}

/* Makes a path of the links from `first` on, or adds its weight to an equal one. */
static void close_path(Paths *paths, HashIndex *index, FunctionId leaf, size_t first,
                       double weight) {
    Path path = {leaf, (uint32_t)first, (uint32_t)(paths->links.count - first), weight};
    const LinkId *links = path_links(paths, &path);
    size_t size = path.length * sizeof *links;
    uint64_t hash = hash_bytes(links, size);
    HashProbe probe = hash_probe(index, hash);
    for (uint32_t id; paths->list.count && hash_next(&probe, &id);) {
        Path *other = &paths->list.items[id];
        if (other->length == path.length && memcmp(path_links(paths, other), links, size) == 0) {
            other->weight += weight;
            paths->links.count = first;
            return;
        }
    }
    hash_insert(paths->heap, index, hash, (uint32_t)paths->list.count);
    array_append(paths->heap, &paths->list, path);
}

static void add_walks(Walker *walker, Paths *paths, HashIndex *index, FunctionId leaf,
                      double weight) {
    size_t walks = walks_from(&walker->graph->functions[leaf]);
    double offset = next_random(walker);
    for (size_t i = 0; i < walks; i++) {
        size_t first = paths->links.count;
        walker->companions = (double)walks;
        walker->position = ((double)i + offset) / (double)walks;
        walk_up(walker, paths, leaf);
        close_path(paths, index, leaf, first, weight / (double)walks);
    }
}

static void copy_path(Paths *paths, HashIndex *index, const Paths *from, const Path *path,
                      double weight) {
    size_t first = paths->links.count;
    for (uint32_t at = 0; at < path->length; at++) {
        array_append(paths->heap, &paths->links, path_links(from, path)[at]);
    }
    close_path(paths, index, path->leaf, first, weight);
}

Paths paths_by_shares(Walker *walker) {
    const LinkGraph *graph = walker->graph;
    for (LinkId link = 0; link < graph->links.count; link++) {
        walker->odds[link] = graph->links.items[link].share;
    }
    accumulate_odds(walker);
    Paths paths = {.heap = heap_child(walker->heap)};
    HashIndex index = {0};
    for (FunctionId leaf = 0; leaf < graph->function_count; leaf++) {
        add_walks(walker, &paths, &index, leaf, 1);
    }
    hash_free(paths.heap, &index);
    return paths;
}

void paths_explore(Walker *walker, Paths *paths, const double *shortfall) {
    set_exploring_odds(walker, shortfall);
    Paths more = {.heap = heap_child(walker->heap)};
    HashIndex index = {0};
    for (size_t i = 0; i < paths->list.count; i++) {
        const Path *path = &paths->list.items[i];
        if (i == 0 || path[-1].leaf != path->leaf) {
            add_walks(walker, &more, &index, path->leaf, EXPLORING_WEIGHT);
        }
        copy_path(&more, &index, paths, path, path->weight * (1 - EXPLORING_WEIGHT));
    }
    hash_free(more.heap, &index);
    heap_release(paths->heap);
    *paths = more;
}

/* Moves the paths that stay to `kept`, and returns their end. Light paths pool their weight in the
 * heaviest of them, until the pool reaches `least`. */
static size_t thin_leaf(Path *list, size_t start, size_t end, size_t kept, double least) {
    Path heaviest = {0};
    double pool = 0;
    for (size_t i = start; i < end; i++) {
        Path path = list[i];
        if (path.weight >= least) {
            list[kept++] = path;
            continue;
        }
        pool += path.weight;
        if (path.weight > heaviest.weight) {
            heaviest = path;
        }
        if (pool >= least) {
            heaviest.weight = pool;
            list[kept++] = heaviest;
            heaviest.weight = pool = 0;
        }
    }
    if (pool > 0) {
        heaviest.weight = pool;
        list[kept++] = heaviest;
    }
    return kept;
}

void paths_thin(Paths *paths, const LinkGraph *graph, size_t limit) {
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < paths->list.count; start = end) {
        end = paths_end_of_leaf(paths, start);
        double self = graph->functions[paths->list.items[start].leaf].self;
        kept = thin_leaf(paths->list.items, start, end, kept, 1 / (self * (double)limit));
    }
    paths->list.count = kept;
}
