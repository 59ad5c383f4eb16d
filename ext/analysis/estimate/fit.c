/* Iterative proportional fitting. Each total in turn scales the paths that count towards it, by a
 * Newton step that allows for every leaf's sum being fixed. Reports are rounded and incomplete, so
 * totals can contradict each other; a penalty on the factors makes that a least-worst fit. */
#include "analysis/estimate/fit.h"

enum {
    SWEEP_BUDGET = 8 * MIB, /* of memberships, over all sweeps */
    FEWEST_SWEEPS = 3,
    MOST_SWEEPS = 20,
};

/* The miss, as a fraction of the target, that is as bad as scaling paths by a factor of e. */
static const double FUNCTION_SLACK = 0.001;
static const double EDGE_SLACK = 0.02;
static const double LEAST_TARGET = 0.001; /* smaller ones get the slack of this */
static const double LONGEST_STEP = 1;     /* in the log of a factor */
static const double MOST_DRIFT = 1e8; /* of a leaf's sum in one sweep; then it loses precision */
static const double SETTLED = 1e-7;   /* a sweep that moves no total further is the last */

/* The total of a function, or after all of those, of a link. */
typedef struct {
    double target; /* NAN if it is not fitted */
    double fixed;  /* from the leaves that have only one path */
    double slack;
    double log_factor;
    size_t first; /* in Fit.members */
    size_t end;
    uint32_t last_path; /* plus 1; recursion counts a path once */
} Goal;

typedef struct {
    double weight;
    uint32_t leaf; /* in Fit.leaves */
} Candidate;

typedef struct {
    double self;
    double weight; /* of all its candidates */
} Leaf;

typedef struct {
    Heap *heap;
    Paths *paths;
    const LinkGraph *graph;
    Goal *goals;
    size_t goal_count;
    Candidate *candidates; /* by path */
    ARRAY(Leaf) leaves;
    uint32_t *members; /* each goal's paths, in order; NULL while they are being counted */
    size_t member_count;
} Fit;

static Goal goal_of(double target, double slack) {
    return (Goal){.target = target, .slack = slack * fmax(target, LEAST_TARGET)};
}

static void set_goals(Fit *fit) {
    const LinkGraph *graph = fit->graph;
    for (FunctionId function = 0; function < graph->function_count; function++) {
        task_step(heap_task(fit->heap));
        fit->goals[function] = goal_of(graph->functions[function].target, FUNCTION_SLACK);
    }
    for (LinkId link = 0; link < graph->links.count; link++) {
        task_step(heap_task(fit->heap));
        fit->goals[graph->function_count + link] =
            goal_of(graph->links.items[link].target, EDGE_SLACK);
    }
}

/* What lies above the end of a long path is not counted, so its totals cannot be fitted. */
static void drop_goals_out_of_sight(Fit *fit) {
    const LinkGraph *graph = fit->graph;
    bool *is_dropped = HEAP_ARRAY(fit->heap, bool, graph->function_count);
    for (size_t i = 0; i < fit->paths->list.count; i++) {
        task_step(heap_task(fit->heap));
        const Path *path = &fit->paths->list.items[i];
        FunctionId above =
            graph->links.items[path_links(fit->paths, path)[path->length - 1]].caller;
        for (; above != NO_ID && !is_dropped[above]; above = trunk_caller(graph, above)) {
            is_dropped[above] = true;
            fit->goals[above].target = NAN;
            fit->goals[graph->function_count + graph->functions[above].trunk].target = NAN;
        }
    }
}

static void add_member(Fit *fit, Goal *goal, uint32_t path, double fixed) {
    if (isnan(goal->target) || goal->last_path == path + 1) {
        return;
    }
    goal->last_path = path + 1;
    if (fixed > 0) {
        goal->fixed += fixed;
    } else if (fit->members) {
        fit->members[goal->end++] = path;
    } else {
        goal->end++;
    }
}

/* `fixed` is the cost of a path that no fitting can change, else 0. */
static void add_path(Fit *fit, uint32_t index, double fixed) {
    const LinkGraph *graph = fit->graph;
    const Path *path = &fit->paths->list.items[index];
    const LinkId *links = path_links(fit->paths, path);
    for (uint32_t at = 0; at < path->length; at++) {
        add_member(fit, &fit->goals[graph->links.items[links[at]].callee], index, fixed);
        add_member(fit, &fit->goals[graph->function_count + links[at]], index, fixed);
    }
    task_step(heap_task(fit->heap));
}

static void add_members(Fit *fit) {
    const Paths *paths = fit->paths;
    for (size_t start = 0, end = 0; start < paths->list.count; start = end) {
        end = paths_end_of_leaf(paths, start);
        if (end - start > 1) {
            for (size_t i = start; i < end; i++) {
                add_path(fit, (uint32_t)i, 0);
            }
        } else if (!fit->members) {
            add_path(fit, (uint32_t)start,
                     fit->graph->functions[paths->list.items[start].leaf].self);
        }
    }
}

static void index_members(Fit *fit) {
    add_members(fit);
    for (size_t i = 0; i < fit->goal_count; i++) {
        task_step(heap_task(fit->heap));
        Goal *goal = &fit->goals[i];
        goal->first = fit->member_count;
        fit->member_count += goal->end;
        goal->end = goal->first;
        goal->last_path = 0;
    }
    fit->members = HEAP_ARRAY(fit->heap, uint32_t, fit->member_count + 1);
    add_members(fit);
}

static void add_candidates(Fit *fit) {
    for (size_t i = 0; i < fit->paths->list.count; i++) {
        task_step(heap_task(fit->heap));
        const Path *path = &fit->paths->list.items[i];
        if (i == 0 || path[-1].leaf != path->leaf) {
            array_append(fit->heap, &fit->leaves,
                         (Leaf){fit->graph->functions[path->leaf].self, 0});
        }
        fit->candidates[i] = (Candidate){path->weight, (uint32_t)fit->leaves.count - 1};
    }
}

/* Makes each leaf's weights add up to 1, which also clears the rounding of the running sums. */
static void normalise(Fit *fit) {
    const Paths *paths = fit->paths;
    for (size_t start = 0, end = 0; start < paths->list.count; start = end) {
        task_step(heap_task(fit->heap));
        end = paths_end_of_leaf(paths, start);
        double sum = 0;
        for (size_t i = start; i < end; i++) {
            sum += fit->candidates[i].weight;
        }
        for (size_t i = start; i < end; i++) {
            fit->candidates[i].weight /= sum;
        }
        fit->leaves.items[fit->candidates[start].leaf].weight = 1;
    }
}

typedef struct {
    double total;
    double slope; /* of the total, against the log of the goal's factor */
} FitReading;

/* The weight of the members from *at on that share a leaf. Moves *at past them. */
static double weigh_leaf(const Fit *fit, size_t *at, size_t end) {
    uint32_t leaf = fit->candidates[fit->members[*at]].leaf;
    double weight = 0;
    for (; *at < end && fit->candidates[fit->members[*at]].leaf == leaf; ++*at) {
        weight += fit->candidates[fit->members[*at]].weight;
    }
    return weight;
}

static FitReading read_goal(const Fit *fit, const Goal *goal) {
    FitReading reading = {.total = goal->fixed};
    for (size_t at = goal->first; at < goal->end;) {
        const Leaf *leaf = &fit->leaves.items[fit->candidates[fit->members[at]].leaf];
        double part = weigh_leaf(fit, &at, goal->end) / leaf->weight;
        part = part < 1 ? part : 1;
        reading.total += leaf->self * part;
        reading.slope += leaf->self * part * (1 - part);
    }
    return reading;
}

/* Passes over a leaf that the factor would scale as a whole, or take out of range. */
static void scale_members(Fit *fit, const Goal *goal, double factor) {
    for (size_t at = goal->first; at < goal->end;) {
        size_t start = at;
        Leaf *leaf = &fit->leaves.items[fit->candidates[fit->members[at]].leaf];
        double weight = weigh_leaf(fit, &at, goal->end);
        double scaled = leaf->weight + weight * (factor - 1);
        if (weight < leaf->weight * (1 - SETTLED) && scaled < MOST_DRIFT &&
            scaled > 1 / MOST_DRIFT) {
            leaf->weight = scaled;
            for (size_t i = start; i < at; i++) {
                fit->candidates[fit->members[i]].weight *= factor;
            }
        }
    }
}

/* Returns about how far the total moved. */
static double approach(Fit *fit, Goal *goal) {
    FitReading reading = read_goal(fit, goal);
    double miss = goal->target - reading.total - goal->slack * goal->log_factor;
    double step = fmax(-LONGEST_STEP, fmin(LONGEST_STEP, miss / (reading.slope + goal->slack)));
    double movement = fabs(step) * reading.slope;
    if (movement > SETTLED) {
        goal->log_factor += step;
        scale_members(fit, goal, exp(step));
    }
    return movement;
}

static bool sweep(Fit *fit) {
    bool has_moved = false;
    for (size_t i = fit->goal_count; i-- > 0;) {
        Goal *goal = &fit->goals[i];
        if (goal->first < goal->end) {
            has_moved |= approach(fit, goal) > SETTLED;
            task_step(heap_task(fit->heap));
        }
    }
    normalise(fit);
    task_poll(heap_task(fit->heap));
    return has_moved;
}

static double measure(const Fit *fit, double *shortfall) {
    double worst = 0;
    for (FunctionId function = 0; function < fit->graph->function_count; function++) {
        task_step(heap_task(fit->heap));
        const Goal *goal = &fit->goals[function];
        shortfall[function] = isnan(goal->target) ? 0 : goal->target - read_goal(fit, goal).total;
        worst = fmax(worst, fabs(shortfall[function]));
    }
    return worst;
}

double paths_fit(Paths *paths, const LinkGraph *graph, double *shortfall) {
    Heap *heap = heap_child(paths->heap);
    size_t goal_count = graph->function_count + graph->links.count;
    Fit fit = {
        .heap = heap,
        .paths = paths,
        .graph = graph,
        .goals = HEAP_ARRAY(heap, Goal, goal_count),
        .goal_count = goal_count,
        .candidates = HEAP_ARRAY(heap, Candidate, paths->list.count),
    };
    set_goals(&fit);
    drop_goals_out_of_sight(&fit);
    index_members(&fit);
    add_candidates(&fit);
    normalise(&fit);
    size_t sweeps = FEWEST_SWEEPS + SWEEP_BUDGET / (fit.member_count + 1);
    for (size_t i = 0; i < sweeps && i < MOST_SWEEPS; i++) {
        if (!sweep(&fit)) {
            break;
        }
    }
    for (size_t i = 0; i < paths->list.count; i++) {
        paths->list.items[i].weight = fit.candidates[i].weight;
    }
    double worst = measure(&fit, shortfall);
    heap_release(heap);
    return worst;
}
