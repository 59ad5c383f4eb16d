#include "analysis/compare/significance.h"

#include "analysis/compare/distributions.h"

enum {
    TRUST_IN_OTHERS = 8,  /* as degrees of freedom, where a function is noisier than they predict */
    TRUST_IF_CALMER = 20, /* a few runs are often close together by chance */
    SCATTER_BY_CHANCE = 4, /* over the degrees of freedom: the excess that is put down to chance */
    FEWEST_RUNS_FOR_WHOLE = 6, /* no other cost tells of its spread */
    BISECTIONS = 24,
};

static const double HALF = 0.5;
static const double ROUNDING = 1e-12;
static const double MOST_WEIGHT = 0.05; /* as a share: no one function sets the usual spread */
static const double OUTLIER_LIMIT = 3;  /* in standard deviations of a variance's estimate */
static const double LEAST_DEVIATION = 1e-6;
static const double MOST_DEVIATION = 10;
static const double REST_HAS_MOVED = 0.05; /* a p-value */

static double square(double x) {
    return x * x;
}

static double difference_of(double before, double after) {
    double difference = after - before;
    return fabs(difference) <= ROUNDING * fabs(before) ? 0 : difference;
}

double measured_change(const Noise *noise, const Measured *cost) {
    return difference_of(measured_mean(noise, cost, BEFORE), measured_mean(noise, cost, AFTER));
}

static bool has_counts(const Noise *noise) {
    return noise->periods[BEFORE] > 0 && noise->periods[AFTER] > 0;
}

static double freedom_of(const Noise *noise) {
    return noise->run_counts[BEFORE] + noise->run_counts[AFTER] - SIDES;
}

bool noise_is_known(const Noise *noise) {
    return has_counts(noise) || freedom_of(noise) > 0;
}

static double share_on(const Noise *noise, const Measured *cost, int side) {
    return cost->sides[side].sum / noise->whole.sides[side].sum;
}

static double pooled_sum(const Measured *cost) {
    return cost->sides[BEFORE].sum + cost->sides[AFTER].sum;
}

static double pooled_share(const Noise *noise, const Measured *cost) {
    return pooled_sum(cost) / pooled_sum(&noise->whole);
}

static Measured rest_of(const Noise *noise, const Measured *cost) {
    Measured rest;
    for (int side = 0; side < SIDES; side++) {
        Sums whole = noise->whole.sides[side];
        Sums part = cost->sides[side];
        rest.sides[side] = (Sums){
            .sum = difference_of(part.sum, whole.sum),
            .squares = whole.squares - 2 * part.by_whole + part.squares,
            .by_whole = whole.squares - part.by_whole,
        };
    }
    return rest;
}

/* Tests by the sample counts, with the runs of each side taken as one. */

static double samples_in(const Noise *noise, const Measured *cost, int side) {
    return cost->sides[side].sum / noise->periods[side];
}

/* If the cost is the same, its samples fall to the two sides as their rates and runs do. */
static double p_value_of_counts(const Noise *noise, const Measured *cost) {
    if (!has_counts(noise)) {
        return NAN;
    }
    double first = noise->run_counts[BEFORE] / noise->periods[BEFORE];
    double second = noise->run_counts[AFTER] / noise->periods[AFTER];
    return binomial_p_value(samples_in(noise, cost, BEFORE), samples_in(noise, cost, AFTER),
                            first / (first + second));
}

static double p_value_of_counted_share(const Noise *noise, const Measured *cost) {
    if (!has_counts(noise)) {
        return NAN;
    }
    double first = samples_in(noise, &noise->whole, BEFORE);
    double second = samples_in(noise, &noise->whole, AFTER);
    double share =
        (samples_in(noise, cost, BEFORE) + samples_in(noise, cost, AFTER)) / (first + second);
    return normal_p_value(
        difference_of(share_on(noise, cost, BEFORE), share_on(noise, cost, AFTER)),
        share * (1 - share) * (1 / first + 1 / second));
}

/* Tests by the spread between runs. */

typedef enum {
    AS_RECORDED,
    AGAINST_WHOLE, /* without what comes from a run being longer or shorter as a whole */
} Yardstick;

/* A variance in the two parts that the model of noise has. */
typedef struct {
    double sampling;
    double spread;
} Variance;

/* Of one run's cost. `share` is 0 for the cost as recorded. */
static Variance predicted(const Noise *noise, int side, double mean, double share) {
    double period = has_counts(noise) ? noise->periods[side] : 0;
    return (Variance){period * mean * (1 - share), noise->spread * square(mean * (1 - share))};
}

static void add_variance(Variance *sum, Variance more, double weight) {
    sum->sampling += more.sampling * weight;
    sum->spread += more.spread * weight;
}

/* The squared distances of the runs from their side's mean, and what the model makes of them. */
typedef struct {
    double seen;
    Variance predicted;
} Scatter;

static Scatter scatter_of(const Noise *noise, const Measured *cost, Yardstick yardstick) {
    Scatter scatter = {0};
    for (int side = 0; side < SIDES; side++) {
        Sums sums = cost->sides[side];
        double mean = measured_mean(noise, cost, side);
        double share = yardstick == AGAINST_WHOLE ? share_on(noise, cost, side) : 0;
        double seen = yardstick == AGAINST_WHOLE
                          ? sums.squares - 2 * share * sums.by_whole +
                                square(share) * noise->whole.sides[side].squares
                          : sums.squares - sums.sum * mean;
        scatter.seen += seen > ROUNDING * sums.squares ? seen : 0;
        add_variance(&scatter.predicted, predicted(noise, side, mean, share),
                     noise->run_counts[side] - 1);
    }
    return scatter;
}

static double variance_sum(Variance variance) {
    return variance.sampling + variance.spread;
}

/* A t-test of `difference`, whose variance the model puts at `variance`. The cost's own scatter
 * corrects the model, the more so the more runs there are: with two or three, a t-test on that
 * alone would miss what the sample counts of a single run show. */
static double moderated_p_value(const Noise *noise, double difference, Variance variance,
                                Scatter scatter) {
    double freedom = freedom_of(noise);
    double ratio =
        variance_sum(scatter.predicted) > 0 ? scatter.seen / variance_sum(scatter.predicted) : 1;
    double excess = fmax(0, ratio - (1 + SCATTER_BY_CHANCE / freedom)) * variance_sum(variance);
    double calming = (TRUST_IF_CALMER + freedom * fmin(1, ratio)) / (TRUST_IF_CALMER + freedom);
    double total = fmax(variance.sampling, variance_sum(variance) * calming) + excess;
    double doubt = square(excess / total) / (freedom + noise->trust) +
                   square(variance.spread * calming / total) / noise->spread_freedom;
    return student_p_value(difference, total, 1 / doubt);
}

/* Of the difference of the two means, if the cost is the same. */
static Variance variance_of_change(const Noise *noise, const Measured *cost, double share) {
    double mean = pooled_sum(cost) / (noise->run_counts[BEFORE] + noise->run_counts[AFTER]);
    Variance variance = {0};
    for (int side = 0; side < SIDES; side++) {
        add_variance(&variance, predicted(noise, side, mean, share), 1 / noise->run_counts[side]);
    }
    return variance;
}

static double p_value_of_runs(const Noise *noise, const Measured *cost, Yardstick yardstick) {
    if (freedom_of(noise) == 0) {
        return NAN;
    }
    return moderated_p_value(noise, measured_change(noise, cost),
                             variance_of_change(noise, cost, 0),
                             scatter_of(noise, cost, yardstick));
}

static double p_value_of_shares_of_runs(const Noise *noise, const Measured *cost) {
    if (freedom_of(noise) == 0) {
        return NAN;
    }
    double share = pooled_share(noise, cost);
    Variance variance = {0};
    for (int side = 0; side < SIDES; side++) {
        double whole = measured_mean(noise, &noise->whole, side);
        add_variance(&variance, predicted(noise, side, share * whole, share),
                     1 / (square(whole) * noise->run_counts[side]));
    }
    double difference = difference_of(share_on(noise, cost, BEFORE), share_on(noise, cost, AFTER));
    return moderated_p_value(noise, difference, variance, scatter_of(noise, cost, AGAINST_WHOLE));
}

/* Student's plain test, for a cost of whose noise no other function can say anything. */
static double p_value_of_runs_alone(const Noise *noise, const Measured *cost) {
    double freedom = freedom_of(noise);
    if (freedom == 0) {
        return NAN;
    }
    double variance = scatter_of(noise, cost, AS_RECORDED).seen / freedom;
    return student_p_value(
        measured_change(noise, cost),
        variance * (1 / noise->run_counts[BEFORE] + 1 / noise->run_counts[AFTER]), freedom);
}

/* fmax passes over a test that cannot be made, and the rest must all agree. */

static double p_value_as_recorded(const Noise *noise, const Measured *cost) {
    if (noise->trust == 0) {
        return p_value_of_runs_alone(noise, cost);
    }
    return fmax(p_value_of_counts(noise, cost), p_value_of_runs(noise, cost, AS_RECORDED));
}

static bool can_be_tested(const Noise *noise, const Measured *cost) {
    for (int side = 0; side < SIDES; side++) {
        if (!(noise->whole.sides[side].sum > 0 && cost->sides[side].sum >= 0)) {
            return false;
        }
    }
    return noise_is_known(noise);
}

/* A longer recording changes every cost, and one slower function changes every share. So a cost has
 * changed only if both have. */
double p_value_against_rest(const Noise *noise, const Measured *cost) {
    if (!can_be_tested(noise, cost)) {
        return NAN;
    }
    Measured rest = rest_of(noise, cost);
    if (measured_change(noise, cost) == 0 || !(pooled_sum(&rest) > 0)) {
        return 1;
    }
    double by_counts = fmax(p_value_of_counts(noise, cost), p_value_of_counted_share(noise, cost));
    double by_runs =
        fmax(p_value_of_runs(noise, cost, AGAINST_WHOLE), p_value_of_shares_of_runs(noise, cost));
    return fmax(by_counts, by_runs);
}

static bool has_rest_followed(const Noise *noise, const Measured *cost) {
    Measured rest = rest_of(noise, cost);
    double change = measured_change(noise, cost);
    double rest_change = measured_change(noise, &rest);
    if (!(change * rest_change > 0)) {
        return false;
    }
    if (has_counts(noise)) {
        return p_value_of_counts(noise, &rest) < REST_HAS_MOVED;
    }
    return fabs(rest_change) / pooled_sum(&rest) > HALF * fabs(change) / pooled_sum(cost);
}

/* The share of such a cost hardly moves, and the rest is too small to show how the run has. */
double p_value_of_own_change(const Noise *noise, const Measured *cost) {
    double p_value = p_value_against_rest(noise, cost);
    if (!isnan(p_value) && pooled_share(noise, cost) > HALF && !has_rest_followed(noise, cost)) {
        return fmin(p_value, p_value_as_recorded(noise, cost));
    }
    return p_value;
}

double p_value_of_whole(const Noise *noise) {
    if (freedom_of(noise) + SIDES < FEWEST_RUNS_FOR_WHOLE) {
        return NAN;
    }
    return fmax(p_value_of_runs_alone(noise, &noise->whole),
                p_value_of_counts(noise, &noise->whole));
}

double p_value_of_cost(const Noise *noise, const Measured *cost) {
    double p_value = p_value_of_own_change(noise, cost);
    if (isnan(p_value) || freedom_of(noise) == 0) {
        return p_value;
    }
    /* Several runs can show that a change of the whole is no accident of one recording. */
    return fmin(p_value, fmax(p_value_of_runs_alone(noise, &noise->whole),
                              p_value_as_recorded(noise, cost)));
}

/* The usual spread. */

static double weight_of(const Noise *noise, const Measured *self) {
    bool is_usable = can_be_tested(noise, self) && pooled_share(noise, self) < 1;
    return is_usable ? fmin(MOST_WEIGHT, pooled_share(noise, self)) : 0;
}

/* Above 0 if the functions scatter more than the model predicts, on the whole. */
static double excess_scatter(Task *task, const Noise *noise, const Measured *selfs, size_t count) {
    double limit = 1 + OUTLIER_LIMIT * sqrt(2 / freedom_of(noise));
    double excess = 0;
    for (size_t i = 0; i < count; i++) {
        task_step(task);
        double weight = weight_of(noise, &selfs[i]);
        Scatter scatter = weight > 0 ? scatter_of(noise, &selfs[i], AGAINST_WHOLE) : (Scatter){0};
        if (variance_sum(scatter.predicted) > 0) {
            excess += weight * (fmin(limit, scatter.seen / variance_sum(scatter.predicted)) - 1);
        }
    }
    return excess;
}

void noise_learn(Task *task, Noise *noise, const Measured *selfs, size_t count) {
    double weights = 0;
    double squared_weights = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(noise, &selfs[i]);
        weights += weight;
        squared_weights += square(weight);
    }
    double freedom = freedom_of(noise);
    noise->trust = has_counts(noise) || weights > 0 ? TRUST_IN_OTHERS : 0;
    noise->spread_freedom =
        noise->trust + freedom * (weights > 0 ? square(weights) / squared_weights : 1);
    /* Where sampling may be all the noise there is, it takes a standard error to show more. */
    double by_chance = has_counts(noise) ? sqrt(2 * squared_weights / freedom) : 0;
    /* The least spread is above 0, so that a scatter always has something to be compared with. */
    double low = square(LEAST_DEVIATION);
    double high = square(MOST_DEVIATION);
    for (int step = 0; step < BISECTIONS && freedom > 0; step++) {
        noise->spread = sqrt(low * high);
        if (excess_scatter(task, noise, selfs, count) > by_chance) {
            low = noise->spread;
        } else {
            high = noise->spread;
        }
    }
    noise->spread = low;
}
