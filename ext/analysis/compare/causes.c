/* Goes from the callers down. What a reported call or total accounts for is not reported again. */
#include "analysis/compare/causes.h"

#include "base/number.h"

static const double HALF = 0.5;
static const double FUNCTIONS_AT_FULL_LEVEL = 4; /* beyond these, max_p is shared out */
static const double FEWEST_TELLING_SAMPLES = 8;
static const double MOST_SHARE_WITHOUT_NOISE = 0.9;
static const double MOSTLY_MOVED = 0.75;

typedef struct {
    Heap *heap;
    const Comparison *comparison;
    const Noise *noise;
    Thresholds thresholds;
    Blame blame;
    double *accounted;  /* by knot: how much of its change its callers account for */
    uint32_t *cause_of; /* by FunctionId; counts from 1 */
    Causes causes;
} Inquiry;

static double lower_mean(const Noise *noise, const Measured *cost) {
    return fmin(measured_mean(noise, cost, BEFORE), measured_mean(noise, cost, AFTER));
}

/* In percent of the cost's unit, which keeps round thresholds exact. */
static double least_change(const Inquiry *inquiry, const Measured *cost) {
    const Noise *noise = inquiry->noise;
    return fmax(inquiry->thresholds.min_growth * lower_mean(noise, cost),
                inquiry->thresholds.min_share * measured_mean(noise, &noise->whole, BEFORE));
}

static bool is_large_enough(const Inquiry *inquiry, const Measured *cost) {
    double change = blamed_change(&inquiry->blame, cost);
    return change > 0 && PERCENT * change >= least_change(inquiry, cost);
}

/* Whether noise alone could give this cost a change that is large enough. */
static bool could_mislead(const Inquiry *inquiry, const Measured *cost) {
    const Noise *noise = inquiry->noise;
    double sum = cost->sides[BEFORE].sum + cost->sides[AFTER].sum;
    double mean = sum / (noise->run_counts[BEFORE] + noise->run_counts[AFTER]);
    double change = least_change(inquiry, cost) / PERCENT;
    double period = fmax(0, fmax(noise->periods[BEFORE], noise->periods[AFTER]));
    double variance = (period * mean + noise->spread * mean * mean) *
                      (1 / noise->run_counts[BEFORE] + 1 / noise->run_counts[AFTER]);
    return sum >= FEWEST_TELLING_SAMPLES * period &&
           erfc(change / sqrt(2 * variance)) > inquiry->thresholds.max_p;
}

/* Among many functions, some pass a test by chance. */
static double shared_level(const Inquiry *inquiry) {
    double count = 0;
    for (size_t i = 0; i < inquiry->comparison->functions.count; i++) {
        task_step(heap_task(inquiry->heap));
        const ComparedFunction *function = &inquiry->comparison->functions.items[i];
        count +=
            could_mislead(inquiry, &function->self) || could_mislead(inquiry, &function->total);
    }
    return inquiry->thresholds.max_p * FUNCTIONS_AT_FULL_LEVEL /
           fmax(count, FUNCTIONS_AT_FULL_LEVEL);
}

/* By how much the cost moved beyond the rest of the run, as a percentage. */
static double growth_beyond_rest(const Inquiry *inquiry, const Measured *cost) {
    const Noise *noise = inquiry->noise;
    double ratio = measured_mean(noise, cost, AFTER) / measured_mean(noise, cost, BEFORE);
    double rest_ratio =
        (measured_mean(noise, &noise->whole, AFTER) - measured_mean(noise, cost, AFTER)) /
        (measured_mean(noise, &noise->whole, BEFORE) - measured_mean(noise, cost, BEFORE));
    if (!(rest_ratio > 0 && isfinite(rest_ratio))) {
        return INFINITY;
    }
    return PERCENT * (pow(ratio / rest_ratio, inquiry->blame.direction) - 1);
}

static bool is_beyond_noise(const Inquiry *inquiry, const Measured *cost, double p_value) {
    if (!isnan(p_value)) {
        return p_value <= inquiry->thresholds.max_p;
    }
    return growth_beyond_rest(inquiry, cost) >= inquiry->thresholds.min_growth;
}

static void report(Inquiry *inquiry, Cause cause) {
    uint32_t *number = &inquiry->cause_of[cause.function];
    if (*number == 0) {
        array_append(inquiry->heap, &inquiry->causes, cause);
        *number = (uint32_t)inquiry->causes.count;
        return;
    }
    Cause *known = &inquiry->causes.items[*number - 1];
    bool is_repeated = cause.callee == NO_ID && known->callee == NO_ID;
    double change = is_repeated ? fmax(known->change, cause.change) : known->change + cause.change;
    *known = cause.change > known->change ? cause : *known;
    known->change = change;
}

static bool try_self(Inquiry *inquiry, FunctionId id) {
    const Measured *self = &inquiry->comparison->functions.items[id].self;
    if (!is_large_enough(inquiry, self)) {
        return false;
    }
    double p_value = p_value_of_own_change(inquiry->noise, self);
    if (!is_beyond_noise(inquiry, self, p_value)) {
        return false;
    }
    report(inquiry, (Cause){id, NO_ID, true, blamed_change(&inquiry->blame, self), p_value});
    return true;
}

/* With no measure of noise, what holds nearly all of the run cannot be told from the run itself. */
static bool is_the_run(const Inquiry *inquiry, const Measured *cost) {
    const Noise *noise = inquiry->noise;
    return !noise_is_known(noise) &&
           lower_mean(noise, cost) > MOST_SHARE_WITHOUT_NOISE * lower_mean(noise, &noise->whole);
}

/* A new wrapper, or a call that another function now makes, costs nothing more. */
static bool has_only_moved(const Inquiry *inquiry, const Measured *cost, double taken_over) {
    return inquiry->thresholds.ignores_moves &&
           taken_over >= MOSTLY_MOVED * blamed_change(&inquiry->blame, cost);
}

static bool try_total(Inquiry *inquiry, FunctionId id) {
    const Measured *total = &inquiry->comparison->functions.items[id].total;
    const Knot *knot = &inquiry->blame.knots.items[inquiry->blame.knot_of[id]];
    if (has_only_moved(inquiry, total, knot->taken_over)) {
        return false;
    }
    double p_value = p_value_against_rest(inquiry->noise, total);
    if (!is_large_enough(inquiry, total) || !is_beyond_noise(inquiry, total, p_value) ||
        is_the_run(inquiry, total)) {
        return false;
    }
    report(inquiry, (Cause){id, NO_ID, false, blamed_change(&inquiry->blame, total), p_value});
    return true;
}

static bool try_call(Inquiry *inquiry, EdgeId call) {
    const Comparison *comparison = inquiry->comparison;
    const Measured *cost = &comparison->calls.items[call].cost;
    const Edge *edge = &comparison->edges.items[call];
    bool is_counted = is_due_to_call_count(&inquiry->blame, call);
    if (!is_large_enough(inquiry, cost) || (is_the_run(inquiry, cost) && !is_counted) ||
        has_only_moved(inquiry, cost, change_taken_over(&inquiry->blame, call))) {
        return false;
    }
    double p_value = is_counted ? p_value_of_own_change(inquiry->noise, cost)
                                : p_value_against_rest(inquiry->noise, cost);
    if (!is_beyond_noise(inquiry, cost, p_value)) {
        return false;
    }
    double change = blamed_change(&inquiry->blame, cost);
    const ComparedFunction *caller = &comparison->functions.items[edge->caller];
    const ComparedFunction *callee = &comparison->functions.items[edge->callee];
    /* The caller has saved as much elsewhere, so only the callee has anything to show. */
    if (blamed_change(&inquiry->blame, &caller->total) < HALF * change) {
        return try_self(inquiry, edge->callee) || try_total(inquiry, edge->callee);
    }
    if (!callee->identities[BEFORE] || !callee->identities[AFTER]) {
        try_self(inquiry, edge->callee); /* it is more than a callee that is called more */
    }
    report(inquiry, (Cause){edge->caller, edge->callee, false, change, p_value});
    return true;
}

/* Returns the share of the knot's change that is accounted for without its parts. */
static double examine_whole(Inquiry *inquiry, size_t index) {
    const Knot *knot = &inquiry->blame.knots.items[index];
    double share = knot->change > 0 ? fmin(1, inquiry->accounted[index] / knot->change) : 0;
    if (share >= HALF) {
        return share;
    }
    if (knot->blamed_total != NO_ID) {
        bool is_self_reported = knot->is_mostly_own && try_self(inquiry, knot->blamed_total);
        return is_self_reported || try_total(inquiry, knot->blamed_total) ? 1 : share;
    }
    bool is_reported =
        knot->blamed_inner_call != NO_ID && try_call(inquiry, knot->blamed_inner_call);
    return is_reported ? 1 : share;
}

static void examine_parts(Inquiry *inquiry, FunctionId id, double accounted_share) {
    const Blame *blame = &inquiry->blame;
    bool is_open = accounted_share < HALF;
    if (is_open && !inquiry->cause_of[id]) {
        try_self(inquiry, id);
    }
    for (EdgeId call = blame->first_call[id]; call != NO_ID; call = blame->next_call[call]) {
        task_step(heap_task(inquiry->heap));
        uint32_t callee = blame->knot_of[inquiry->comparison->edges.items[call].callee];
        if (callee != blame->knot_of[id]) {
            bool is_reported = is_open && blame->is_blamed[call] && try_call(inquiry, call);
            inquiry->accounted[callee] +=
                blamed_change(blame, &inquiry->comparison->calls.items[call].cost) *
                (is_reported ? 1 : accounted_share);
        }
    }
}

static bool cause_before(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const Cause *)a)->change > ((const Cause *)b)->change;
}

Causes find_causes(Heap *heap, const Comparison *comparison, Direction direction,
                   Thresholds thresholds) {
    Heap *scratch = heap_child(heap);
    Inquiry inquiry = {
        .heap = heap,
        .comparison = comparison,
        .noise = &comparison->noise,
        .thresholds = thresholds,
        .blame = find_blame(scratch, comparison, direction),
        .cause_of = HEAP_ARRAY(scratch, uint32_t, comparison->functions.count),
    };
    inquiry.accounted = HEAP_ARRAY(scratch, double, inquiry.blame.knots.count);
    inquiry.thresholds.max_p = shared_level(&inquiry);
    for (size_t index = inquiry.blame.knots.count; index-- > 0;) {
        task_step(heap_task(heap));
        const Knot *knot = &inquiry.blame.knots.items[index];
        double accounted_share = examine_whole(&inquiry, index);
        for (size_t i = 0; i < knot->member_count; i++) {
            examine_parts(&inquiry, knot->members[i], accounted_share);
        }
    }
    heap_release(scratch);
    array_sort(heap, &inquiry.causes, cause_before, NULL);
    return inquiry.causes;
}

const bool *mark_causes(Heap *heap, const Comparison *comparison, double max_p) {
    static const Direction directions[] = {GROWING, SHRINKING};
    Thresholds thresholds = USUAL_THRESHOLDS;
    thresholds.max_p = max_p;
    if (noise_is_known(&comparison->noise)) {
        thresholds.min_growth = thresholds.min_share = 0;
    }
    bool *is_cause = HEAP_ARRAY(heap, bool, comparison->functions.count);
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        Causes causes = find_causes(heap, comparison, directions[i], thresholds);
        for (size_t j = 0; j < causes.count; j++) {
            is_cause[causes.items[j].function] = true;
        }
        heap_free(heap, causes.items);
    }
    return is_cause;
}
