#include "analysis/compare/blame.h"

#include "model/cycles.h"

/* Go shows a part of each long loop under this, as if the loop called it. */
#define GO_PREEMPTION "runtime.asyncPreempt"

/* Scores are twice the logarithm of a likelihood ratio, and these are on the same scale.
 * `make measure-gate` shows what a change does. */
static const double PRICE_OF_A_CAUSE = 8;
static const double LEAD_OVER_OWN_COST = 4; /* a slower loop is the likelier story */
static const double LOSES_A_TIE = 0.5;
static const double WINS_A_TIE = -1;
static const double LEAD_IF_COUNT_IS_SAME = 7;
static const double PRICE_OF_A_TOTAL = 5; /* so that the call of an only caller beats it */

static const double HALF = 0.5;
static const double MOSTLY = 0.85;
static const double USUAL_SHARE = 0.05;
static const double MOST_SAMPLES = 5000; /* no machine is steady enough to be read more finely */

double blamed_change(const Blame *blame, const Measured *cost) {
    return fmax(0, blame->direction * measured_change(&blame->comparison->noise, cost));
}

/* The cost that counts as one sample in a score. */
static double grain_of(const Noise *noise) {
    double whole = noise->whole.sides[BEFORE].sum + noise->whole.sides[AFTER].sum;
    double whole_of_run = whole / (noise->run_counts[BEFORE] + noise->run_counts[AFTER]);
    double period = fmax(0, fmax(noise->periods[BEFORE], noise->periods[AFTER]));
    return fmax(period + noise->spread * USUAL_SHARE * whole_of_run, whole_of_run / MOST_SAMPLES);
}

static double deviance_term(double seen, double expected) {
    return seen > 0 && expected > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* The G statistic of the cost and the rest, before and after, less the price. */
static double score_of(const Blame *blame, const Measured *cost) {
    const Noise *noise = &blame->comparison->noise;
    const Sums *wholes = noise->whole.sides;
    double share = (cost->sides[BEFORE].sum + cost->sides[AFTER].sum) /
                   (wholes[BEFORE].sum + wholes[AFTER].sum);
    double share_change = cost->sides[AFTER].sum / wholes[AFTER].sum - share;
    double deviance = 0;
    if (blamed_change(blame, cost) > 0 && blame->direction * share_change > 0) {
        for (int side = 0; side < SIDES; side++) {
            double part = cost->sides[side].sum;
            deviance += deviance_term(part, share * wholes[side].sum) +
                        deviance_term(wholes[side].sum - part, (1 - share) * wholes[side].sum);
        }
    }
    return deviance / grain_of(noise) - PRICE_OF_A_CAUSE;
}

static double mean_count(const Blame *blame, EdgeId call, int side) {
    return blame->comparison->calls.items[call].count_sums[side] /
           blame->comparison->noise.run_counts[side];
}

/* The side on which the costs that we look for are lower. */
static int low_side(const Blame *blame) {
    return blame->direction == GROWING ? BEFORE : AFTER;
}

bool is_due_to_call_count(const Blame *blame, EdgeId call) {
    const Measured *cost = &blame->comparison->calls.items[call].cost;
    int low = low_side(blame);
    int high = low == BEFORE ? AFTER : BEFORE;
    double change = blamed_change(blame, cost);
    double cost_per_call =
        measured_mean(&blame->comparison->noise, cost, high) / mean_count(blame, call, high);
    double more_calls = mean_count(blame, call, high) - mean_count(blame, call, low);
    return change > 0 && more_calls * cost_per_call >= HALF * change;
}

static uint32_t callee_knot(const Blame *blame, EdgeId call) {
    return blame->knot_of[blame->comparison->edges.items[call].callee];
}

double change_taken_over(const Blame *blame, EdgeId call) {
    const Knot *callee = &blame->knots.items[callee_knot(blame, call)];
    double change = blamed_change(blame, &blame->comparison->calls.items[call].cost);
    if (change == 0) {
        return 0;
    }
    double from_callers = fmin(callee->given_up, fmax(0, change - callee->change));
    return from_callers + callee->taken_over * change / fmax(change, callee->change);
}

static bool stays_in_one_file(const Comparison *comparison, EdgeId call) {
    const Edge *edge = &comparison->edges.items[call];
    const Identity *caller = latest_identity(&comparison->functions.items[edge->caller]);
    const Identity *callee = latest_identity(&comparison->functions.items[edge->callee]);
    return (caller->file.len || caller->module.len) && text_equal(caller->file, callee->file) &&
           text_equal(caller->module, callee->module);
}

/* By how much a call must beat the other account. */
static double lead_needed(const Blame *blame, EdgeId call) {
    const Comparison *comparison = blame->comparison;
    const ComparedFunction *callee =
        &comparison->functions.items[comparison->edges.items[call].callee];
    if (callee->total.sides[low_side(blame)].sum == 0) {
        return WINS_A_TIE;
    }
    if (!isnan(mean_count(blame, call, BEFORE) + mean_count(blame, call, AFTER))) {
        return is_due_to_call_count(blame, call) ? -PRICE_OF_A_CAUSE : LEAD_IF_COUNT_IS_SAME;
    }
    const Knot *below = &blame->knots.items[callee_knot(blame, call)];
    if (!(below->score_of_calls > HALF * below->score)) {
        return LEAD_OVER_OWN_COST;
    }
    /* Nothing tells which of a chain of wrappers calls more, and libraries start with such chains.
     */
    return stays_in_one_file(comparison, call) ? LOSES_A_TIE : WINS_A_TIE;
}

/* Adds a call between knots to its caller's account. */
static void weigh_call(Blame *blame, Knot *caller, EdgeId call) {
    const Measured *cost = &blame->comparison->calls.items[call].cost;
    double change = blamed_change(blame, cost);
    if (change == 0) {
        return;
    }
    const Knot *callee = &blame->knots.items[callee_knot(blame, call)];
    double portion = change / fmax(change, callee->change);
    double from_below = callee->score * portion;
    double score = score_of(blame, cost);
    caller->taken_over += change_taken_over(blame, call);
    blame->is_blamed[call] =
        is_due_to_call_count(blame, call) || score - lead_needed(blame, call) > from_below;
    caller->score += blame->is_blamed[call] ? fmax(score, from_below) : from_below;
    caller->score_of_calls +=
        blame->is_blamed[call] ? fmax(score, from_below) : callee->score_of_calls * portion;
}

/* How the change of a function's total divides. */
typedef struct {
    double total;
    double own;
    double of_calls;
} Division;

static Division divide_change(const Blame *blame, FunctionId id) {
    const Comparison *comparison = blame->comparison;
    const ComparedFunction *function = &comparison->functions.items[id];
    Division division = {.total = blamed_change(blame, &function->total),
                         .own = blamed_change(blame, &function->self)};
    for (EdgeId call = blame->first_call[id]; call != NO_ID; call = blame->next_call[call]) {
        const Identity *callee =
            latest_identity(&comparison->functions.items[comparison->edges.items[call].callee]);
        double *part = text_is(callee->name, GO_PREEMPTION) ? &division.own : &division.of_calls;
        *part += blamed_change(blame, &comparison->calls.items[call].cost);
    }
    return division;
}

static void weigh_parts(Blame *blame, Knot *knot) {
    for (size_t i = 0; i < knot->member_count; i++) {
        FunctionId id = knot->members[i];
        const ComparedFunction *function = &blame->comparison->functions.items[id];
        knot->change = fmax(knot->change, blamed_change(blame, &function->total));
        knot->score += fmax(0, score_of(blame, &function->self));
        for (EdgeId call = blame->first_call[id]; call != NO_ID; call = blame->next_call[call]) {
            if (callee_knot(blame, call) != blame->knot_of[id]) {
                weigh_call(blame, knot, call);
            }
        }
    }
}

/* Each call in a cycle can hold the costs of all the others, so only one of them takes blame. */
static void weigh_wholes(const Blame *blame, Knot *knot) {
    const Comparison *comparison = blame->comparison;
    double best = knot->score;
    for (size_t i = 0; i < knot->member_count; i++) {
        FunctionId id = knot->members[i];
        Division division = divide_change(blame, id);
        bool is_mostly_own = division.own >= MOSTLY * division.total;
        double score = score_of(blame, &comparison->functions.items[id].total) -
                       (is_mostly_own ? 0 : PRICE_OF_A_TOTAL);
        /* A report may have totals but lack calls. Its callers would seem to change by themselves.
         */
        if (score > best && division.own + division.of_calls >= HALF * division.total) {
            knot->score = best = score;
            knot->score_of_calls = 0;
            knot->is_mostly_own = is_mostly_own;
            knot->blamed_total = id;
            knot->blamed_inner_call = NO_ID;
        }
        for (EdgeId call = blame->first_call[id]; call != NO_ID; call = blame->next_call[call]) {
            if (callee_knot(blame, call) != blame->knot_of[id]) {
                continue;
            }
            score = score_of(blame, &comparison->calls.items[call].cost);
            if (score > 0 && score - lead_needed(blame, call) > best) {
                best = score - lead_needed(blame, call);
                knot->score = knot->score_of_calls = score;
                knot->blamed_total = NO_ID;
                knot->blamed_inner_call = call;
            }
        }
    }
}

static void link_calls(Heap *heap, Blame *blame) {
    const EdgeArray *edges = &blame->comparison->edges;
    IdArray first_calls = {0};
    array_pad(heap, &first_calls, blame->comparison->functions.count, NO_ID);
    blame->first_call = first_calls.items;
    blame->next_call = HEAP_ARRAY(heap, EdgeId, edges->count);
    for (EdgeId call = (EdgeId)edges->count; call-- > 0;) {
        task_step(heap_task(heap));
        const Edge *edge = &edges->items[call];
        if (edge->caller != edge->callee) {
            blame->next_call[call] = blame->first_call[edge->caller];
            blame->first_call[edge->caller] = call;
        }
    }
}

static void tie_knots(Heap *heap, Blame *blame) {
    const Comparison *comparison = blame->comparison;
    Cycles cycles = find_cycles(heap, comparison->functions.count, &comparison->edges);
    blame->knot_of = HEAP_ARRAY(heap, uint32_t, comparison->functions.count);
    array_start(heap, &blame->knots);
    uint32_t last_cycle = NO_CYCLE;
    for (size_t i = 0; i < cycles.callees_first.count; i++) {
        const FunctionId *function = &cycles.callees_first.items[i];
        uint32_t cycle = cycles.of_function[*function];
        if (cycle == NO_CYCLE || cycle != last_cycle) {
            array_append(
                heap, &blame->knots,
                (Knot){.members = function, .blamed_inner_call = NO_ID, .blamed_total = NO_ID});
        }
        array_last(&blame->knots).member_count++;
        blame->knot_of[*function] = (uint32_t)blame->knots.count - 1;
        last_cycle = cycle;
    }
}

static void find_calls_given_up(Heap *heap, Blame *blame) {
    const Comparison *comparison = blame->comparison;
    for (EdgeId call = 0; call < comparison->edges.count; call++) {
        task_step(heap_task(heap));
        const Measured *cost = &comparison->calls.items[call].cost;
        double loss = -blame->direction * measured_change(&comparison->noise, cost);
        uint32_t callee = callee_knot(blame, call);
        if (callee != blame->knot_of[comparison->edges.items[call].caller] &&
            loss > HALF * measured_mean(&comparison->noise, cost, low_side(blame))) {
            blame->knots.items[callee].given_up += loss;
        }
    }
}

Blame find_blame(Heap *heap, const Comparison *comparison, Direction direction) {
    Blame blame = {.comparison = comparison, .direction = direction};
    blame.is_blamed = HEAP_ARRAY(heap, bool, comparison->edges.count);
    link_calls(heap, &blame);
    tie_knots(heap, &blame);
    find_calls_given_up(heap, &blame);
    for (size_t i = 0; i < blame.knots.count; i++) {
        task_step(heap_task(heap));
        weigh_parts(&blame, &blame.knots.items[i]);
        weigh_wholes(&blame, &blame.knots.items[i]);
    }
    return blame;
}
