/* A major step moves the share of every function, and would hide any other step behind that. So
 * each split compares only the runs between the major steps on either side of it. */
#include "analysis/compare/trend.h"

#include "analysis/compare/best_of_splits.h"

enum {
    SHORT_STRETCH = 3,     /* runs */
    MOST_MAJOR_STEPS = 16, /* each takes a pass through the series */
};

static const double STANDS_OUT = 0.05;  /* a p-value */
static const double MAJOR_P = 0.01;     /* shared out among the functions */
static const double MAJOR_SHIFT = 0.05; /* of the share of the rest of the run */

bool trend_follows_total(const SeriesFunction *function) {
    for (uint32_t i = 0; i < function->sighting_count; i++) {
        if (isnan(function->sightings[i]->cost.total)) {
            return false;
        }
    }
    return true;
}

/* One measure of one function. */
typedef struct {
    Task *task;
    const Trend *trend;
    const SeriesFunction *function;
    bool is_total;
    double *sums_below; /* by position, and one more */
} Followed;

static Followed new_followed(Heap *scratch, const Trend *trend) {
    return (Followed){heap_task(scratch), trend,
                      .sums_below =
                          HEAP_ARRAY(scratch, double, trend->series->positions.count + 1)};
}

static void follow(Followed *followed, size_t function, bool prefers_total) {
    const Series *series = followed->trend->series;
    followed->function = &series->functions.items[function];
    followed->is_total = prefers_total && trend_follows_total(followed->function);
    const FunctionSighting **next = followed->function->sightings;
    const FunctionSighting **end = next + followed->function->sighting_count;
    double sum = 0;
    for (uint32_t position = 0; position < series->positions.count; position++) {
        task_step(followed->task);
        for (; next < end && position_of_sighting(series, *next) == position; next++) {
            sum += followed_cost((*next)->cost, followed->is_total);
        }
        followed->sums_below[position + 1] = sum;
    }
}

/* Quick, but with only the sums. */
static Measured sums_at(const Followed *followed, uint32_t split) {
    const SeriesSplit *bounds = &followed->trend->splits[split];
    const double *below = followed->sums_below;
    return (Measured){
        {{.sum = below[split] - below[bounds->first]}, {.sum = below[bounds->end] - below[split]}}};
}

static Measured measure_at(const Followed *followed, uint32_t split) {
    const SeriesSplit *bounds = &followed->trend->splits[split];
    Measured cost = {0};
    for (uint32_t i = 0; i < followed->function->sighting_count; i++) {
        task_step(followed->task);
        const FunctionSighting *seen = followed->function->sightings[i];
        const SeriesRun *run = &followed->trend->series->runs.items[seen->run];
        if (run->position >= bounds->first && run->position < bounds->end) {
            sums_add_run(&cost.sides[run->position < split ? BEFORE : AFTER],
                         followed_cost(seen->cost, followed->is_total), run->whole);
        }
    }
    return cost;
}

/* A difference of means counts for more, the more runs there are on both sides. */
static double weight_of_split(const Noise *noise) {
    return 1 / sqrt(1 / noise->run_counts[BEFORE] + 1 / noise->run_counts[AFTER]);
}

static double sum_of_wholes(const Noise *noise) {
    return noise->whole.sides[BEFORE].sum + noise->whole.sides[AFTER].sum;
}

static double change_of_share(const Noise *noise, const Measured *cost) {
    return cost->sides[AFTER].sum / noise->whole.sides[AFTER].sum -
           cost->sides[BEFORE].sum / noise->whole.sides[BEFORE].sum;
}

static double runs_compared(const Noise *noise) {
    return noise->run_counts[BEFORE] + noise->run_counts[AFTER];
}

/* The change that both the cost and its share show, as p_value_of_own_change asks. */
static double own_change(const Noise *noise, const Measured *cost) {
    double change = fabs(measured_change(noise, cost));
    double share = (cost->sides[BEFORE].sum + cost->sides[AFTER].sum) / sum_of_wholes(noise);
    double mean_whole = sum_of_wholes(noise) / runs_compared(noise);
    return share < 1 ? fmin(change, fabs(change_of_share(noise, cost)) * mean_whole / (1 - share))
                     : change;
}

typedef struct {
    uint32_t split;
    double score;
} BestSplit;

static void offer_split(BestSplit *best, uint32_t split, double score) {
    if (score > best->score) {
        *best = (BestSplit){split, score};
    }
}

static uint32_t best_split(const Followed *followed,
                           double (*change)(const Noise *, const Measured *), bool skips_major) {
    BestSplit best = {0};
    for (uint32_t split = 1; split < followed->trend->series->positions.count; split++) {
        task_step(followed->task);
        const Noise *noise = &followed->trend->splits[split].noise;
        Measured cost = sums_at(followed, split);
        if (!(skips_major && followed->trend->splits[split].is_major)) {
            offer_split(&best, split, fabs(change(noise, &cost)) * weight_of_split(noise));
        }
    }
    return best.split;
}

/* Laying out the splits. */

typedef struct {
    double run_count;
    Sums wholes;
    double weighted_periods;
} RunSums;

/* By position, and one more: the sums of the runs below it. */
static const RunSums *sum_runs(Heap *heap, const Series *series) {
    RunSums *below = HEAP_ARRAY(heap, RunSums, series->positions.count + 1);
    RunSums sums = {0};
    for (size_t i = 0; i < series->runs.count; i++) {
        const SeriesRun *run = &series->runs.items[i];
        sums.run_count++;
        sums_add_run(&sums.wholes, run->whole, run->whole);
        sums.weighted_periods += run->weighted_period;
        below[run->position + 1] = sums;
    }
    return below;
}

static void set_side(Noise *noise, int side, const RunSums *first, const RunSums *end) {
    noise->run_counts[side] = end->run_count - first->run_count;
    noise->whole.sides[side] = sums_without(end->wholes, first->wholes);
    noise->periods[side] =
        (end->weighted_periods - first->weighted_periods) / noise->whole.sides[side].sum;
}

static double gap_before(const SeriesSplit *split) {
    const SeriesSplit *earlier = split - 1;
    if (earlier->first != split->first || earlier->end != split->end) {
        return GAP_OF_UNRELATED_SPLITS;
    }
    return gap_between_splits(earlier->noise.run_counts[BEFORE], split->noise.run_counts[BEFORE],
                              runs_compared(&split->noise));
}

static void lay_out_splits(Heap *heap, Trend *trend, const RunSums *below) {
    uint32_t count = (uint32_t)trend->series->positions.count;
    uint32_t first = 0;
    uint32_t end = 0;
    trend->gaps.count = 0;
    for (uint32_t at = 1; at < count; at++) {
        while (end <= at || (end < count && !trend->splits[end].is_major)) {
            end++;
        }
        SeriesSplit *split = &trend->splits[at];
        split->first = first;
        split->end = end;
        /* Two runs alone would be judged with no regard to the spread. */
        if (below[end].run_count - below[first].run_count == SIDES && count > SIDES) {
            split->first -= end == count;
            split->end += end < count;
        }
        set_side(&split->noise, BEFORE, &below[split->first], &below[at]);
        set_side(&split->noise, AFTER, &below[at], &below[split->end]);
        if (at > 1) {
            array_append(heap, &trend->gaps, gap_before(split));
        }
        first = split->is_major ? at : first;
    }
}

/* The sides of a major step may each hide another, so they serve only if all stretches are short.
 */
static double worth_for_learning(const SeriesSplit *split) {
    return fmin(runs_compared(&split->noise), split->is_major ? SHORT_STRETCH : INFINITY);
}

/* Of the splits in the longest stretch, that where the shares of the self costs change most. */
static uint32_t split_to_learn_at(Heap *scratch, const Trend *trend) {
    const Series *series = trend->series;
    double *chi_squares = HEAP_ARRAY(scratch, double, series->positions.count);
    Followed self = new_followed(scratch, trend);
    for (size_t i = 0; i < series->functions.count; i++) {
        follow(&self, i, false);
        for (uint32_t split = 1; split < series->positions.count; split++) {
            const Noise *noise = &trend->splits[split].noise;
            Measured cost = sums_at(&self, split);
            double change = change_of_share(noise, &cost) * weight_of_split(noise);
            double term = change * change / (cost.sides[BEFORE].sum + cost.sides[AFTER].sum);
            chi_squares[split] += isfinite(term) ? term : 0;
        }
    }
    uint32_t best = 1;
    for (uint32_t split = 1; split < series->positions.count; split++) {
        double more_runs =
            worth_for_learning(&trend->splits[split]) - worth_for_learning(&trend->splits[best]);
        if (more_runs > 0 || (more_runs == 0 && chi_squares[split] > chi_squares[best])) {
            best = split;
        }
    }
    return best;
}

/* On each side of a large step, and not across it. A small one is an outlier to noise_learn. */
static void learn_spread(Heap *scratch, Trend *trend) {
    const Series *series = trend->series;
    uint32_t split = split_to_learn_at(scratch, trend);
    Measured *selfs = HEAP_ARRAY(scratch, Measured, series->functions.count);
    for (size_t i = 0; i < series->functions.count; i++) {
        Followed self = {heap_task(scratch), trend, .function = &series->functions.items[i]};
        selfs[i] = measure_at(&self, split);
    }
    Noise learnt = trend->splits[split].noise;
    noise_learn(heap_task(scratch), &learnt, selfs, series->functions.count);
    for (size_t i = 1; i < series->positions.count; i++) {
        trend->splits[i].noise.spread = learnt.spread;
        trend->splits[i].noise.spread_freedom = learnt.spread_freedom;
        trend->splits[i].noise.trust = learnt.trust;
    }
}

static bool is_major_step(const Followed *followed, uint32_t split) {
    const Trend *trend = followed->trend;
    const Noise *noise = &trend->splits[split].noise;
    Measured cost = sums_at(followed, split);
    double rest_before = 1 - cost.sides[BEFORE].sum / noise->whole.sides[BEFORE].sum;
    if (!(fabs(change_of_share(noise, &cost)) > MAJOR_SHIFT * rest_before)) {
        return false;
    }
    cost = measure_at(followed, split);
    return p_value_of_best_split(followed->task, &trend->gaps,
                                 p_value_against_rest(noise, &cost)) <=
           MAJOR_P / (double)trend->series->functions.count;
}

/* The largest that is not known yet, or NO_SPLIT. */
static uint32_t next_major_step(Heap *scratch, const Trend *trend) {
    Followed followed = new_followed(scratch, trend);
    BestSplit best = {0};
    for (size_t i = 0; i < trend->series->functions.count; i++) {
        follow(&followed, i, true);
        uint32_t split = best_split(&followed, own_change, true);
        if (split != NO_SPLIT && is_major_step(&followed, split)) {
            const Noise *noise = &trend->splits[split].noise;
            Measured cost = sums_at(&followed, split);
            offer_split(&best, split, fabs(change_of_share(noise, &cost)) * weight_of_split(noise));
        }
    }
    return best.split;
}

const Trend *trend_of(Heap *heap, const Series *series) {
    size_t count = series->positions.count;
    Trend *trend = HEAP_NEW(heap, Trend);
    *trend = (Trend){series, .splits = HEAP_ARRAY(heap, SeriesSplit, count + 1)};
    Heap *scratch = heap_child(heap);
    const RunSums *below = sum_runs(scratch, series);
    for (int found = 0; count > 1; found++) {
        lay_out_splits(heap, trend, below);
        learn_spread(scratch, trend);
        uint32_t split = found < MOST_MAJOR_STEPS ? next_major_step(scratch, trend) : NO_SPLIT;
        if (split == NO_SPLIT) {
            break;
        }
        trend->splits[split].is_major = true;
    }
    heap_release(scratch);
    return trend;
}

/* The step of each function. */

static CostStep no_step(const Followed *followed) {
    const Trend *trend = followed->trend;
    size_t count = trend->series->positions.count;
    double mean = followed->sums_below[count] / (double)trend->series->runs.count;
    bool was_tried = count > 1 && !isnan(mean) && noise_is_known(&trend->splits[1].noise);
    return (CostStep){NO_SPLIT, {mean, mean}, was_tried ? 1 : NAN};
}

static CostStep step_at(const Followed *followed, uint32_t split) {
    const Trend *trend = followed->trend;
    const Noise *noise = &trend->splits[split].noise;
    Measured cost = measure_at(followed, split);
    if (split == NO_SPLIT || measured_change(noise, &cost) == 0) {
        return no_step(followed);
    }
    return (CostStep){
        split,
        {measured_mean(noise, &cost, BEFORE), measured_mean(noise, &cost, AFTER)},
        p_value_of_best_split(followed->task, &trend->gaps, p_value_of_own_change(noise, &cost)),
    };
}

/* Where whole runs vary or drift, the largest step of the cost may be theirs. It gives way to a
 * step of the function's own that stands out from noise, and does so no less. */
static CostStep find_step(const Followed *followed) {
    CostStep step = step_at(followed, best_split(followed, measured_change, false));
    uint32_t own_split = best_split(followed, own_change, false);
    if (own_split == step.split) {
        return step;
    }
    CostStep own_step = step_at(followed, own_split);
    return own_step.p_value <= fmin(STANDS_OUT, step.p_value) ? own_step : step;
}

const CostStep *find_steps(Heap *heap, const Trend *trend) {
    CostStep *steps = HEAP_ARRAY(heap, CostStep, trend->series->functions.count);
    Heap *scratch = heap_child(heap);
    Followed followed = new_followed(scratch, trend);
    for (size_t i = 0; i < trend->series->functions.count; i++) {
        follow(&followed, i, true);
        steps[i] = find_step(&followed);
    }
    heap_release(scratch);
    return steps;
}
