#include "analysis/significance.h"

#include <math.h>

enum {
    MOST_TERMS = 2000,
    MOST_FOR_EXACT_TEST = 100000, /* samples; from there on the normal curve is as good */
};

static const double HALF = 0.5;
static const double PRECISION = 1e-13;
static const double TINY = 1e-300;

/* lgamma would write to a global variable. */
static double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

static double away_from_zero(double x) {
    return fabs(x) < TINY ? TINY : x;
}

/* The incomplete beta function by its continued fraction (DLMF 8.17.22), for x below the mean. */
static double lower_beta(double a, double b, double x) {
    if (x <= 0) {
        return 0;
    }
    double fraction = 1;
    double numerators = 1;
    double denominators = 0;
    for (int term = 1; term <= MOST_TERMS; term++) {
        double m = floor(term * HALF);
        double above = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        double coefficient = above * x / ((a + term - 1) * (a + term));
        denominators = 1 / away_from_zero(1 + coefficient * denominators);
        numerators = away_from_zero(1 + coefficient / numerators);
        fraction *= numerators * denominators;
        if (fabs(numerators * denominators - 1) < PRECISION) {
            break;
        }
    }
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

static double incomplete_beta(double a, double b, double x) {
    return x < (a + 1) / (a + b + 2) ? lower_beta(a, b, x) : 1 - lower_beta(b, a, 1 - x);
}

static double normal_p_value(double difference, double variance) {
    return difference == 0 ? 1 : erfc(fabs(difference) / sqrt(2 * variance));
}

/* The chance of at least `count` hits, and half that of exactly so many. */
static double binomial_mid_tail(double count, double misses, double chance) {
    double at_least = count > 0 ? incomplete_beta(count, misses + 1, chance) : 1;
    double more = misses > 0 ? incomplete_beta(count + 1, misses, chance) : 0;
    return (at_least + more) * HALF;
}

/* If the cost is the same, its samples fall to the two sides as their sampling rates do. */
static double p_value_of_cost(Measured before, Measured after) {
    double first = before.mean / before.period;
    double second = after.mean / after.period;
    double chance = after.period / (before.period + after.period);
    double count = first + second;
    if (count > MOST_FOR_EXACT_TEST) {
        return normal_p_value(first - count * chance, count * chance * (1 - chance));
    }
    return 2 * fmin(binomial_mid_tail(first, second, chance),
                    binomial_mid_tail(second, first, 1 - chance));
}

static double p_value_of_share(Measured before, Measured after) {
    double first_whole = before.whole / before.period;
    double second_whole = after.whole / after.period;
    double share =
        (before.mean / before.period + after.mean / after.period) / (first_whole + second_whole);
    if (!(share < 1)) {
        return 0; /* with no other function to compare with, the cost decides alone */
    }
    return normal_p_value(after.mean / after.whole - before.mean / before.whole,
                          share * (1 - share) * (1 / first_whole + 1 / second_whole));
}

/* A longer recording changes every cost, and one slower function changes every share. So a function
 * has changed only if both have, and the larger p-value is the one for that. */
static double p_value_of_samples(Measured before, Measured after) {
    if (!(before.period > 0 && after.period > 0 && before.whole > 0 && after.whole > 0)) {
        return NAN;
    }
    if (before.mean == after.mean) {
        return 1;
    }
    return fmin(1, fmax(p_value_of_cost(before, after), p_value_of_share(before, after)));
}

/* Runs with the same few samples by chance are not free of noise: at least that of rounding. */
static double variance_of(Measured side) {
    return fmax(side.variance, side.period * HALF * side.period * HALF);
}

static double student_p_value(double difference, double variance, double freedom) {
    if (difference == 0 || !(variance > 0)) {
        return difference == 0;
    }
    double squared_t = difference / variance * difference;
    return incomplete_beta(freedom * HALF, HALF, freedom / (freedom + squared_t));
}

/* Welch's test. */
static double p_value_of_runs(Measured before, Measured after) {
    double first = variance_of(before) / before.run_count;
    double second = variance_of(after) / after.run_count;
    double weight = first / (first + second);
    double freedom = 1 / (weight * weight / (before.run_count - 1) +
                          (1 - weight) * (1 - weight) / (after.run_count - 1));
    return student_p_value(after.mean - before.mean, first + second, freedom);
}

/* Whether the one run could be another of the many. */
static double p_value_of_one_more_run(Measured many, Measured one) {
    return student_p_value(one.mean - many.mean, variance_of(many) * (1 + 1 / many.run_count),
                           many.run_count - 1);
}

double p_value_of(Measured before, Measured after) {
    if (isnan(before.mean) || isnan(after.mean)) {
        return NAN;
    }
    if (before.run_count > 1 && after.run_count > 1) {
        return p_value_of_runs(before, after);
    }
    if (before.run_count > 1) {
        return p_value_of_one_more_run(before, after);
    }
    if (after.run_count > 1) {
        return p_value_of_one_more_run(after, before);
    }
    return p_value_of_samples(before, after);
}
