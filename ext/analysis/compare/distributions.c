#include "analysis/compare/distributions.h"

#include <math.h>

enum {
    MOST_TERMS = 2000,
    MOST_FREEDOM = 100000,        /* from there on Student's curve is the normal one */
    MOST_FOR_EXACT_TEST = 100000, /* trials; from there on the normal curve is as good */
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

double normal_p_value(double difference, double variance) {
    return difference == 0 ? 1 : erfc(fabs(difference) / sqrt(2 * variance));
}

/* The chance of at least `count` hits, and half that of exactly so many. */
static double binomial_mid_tail(double count, double misses, double chance) {
    double at_least = count > 0 ? incomplete_beta(count, misses + 1, chance) : 1;
    double more = misses > 0 ? incomplete_beta(count + 1, misses, chance) : 0;
    return (at_least + more) * HALF;
}

double binomial_p_value(double hits, double misses, double chance) {
    double count = hits + misses;
    if (count > MOST_FOR_EXACT_TEST) {
        return normal_p_value(hits - count * chance, count * chance * (1 - chance));
    }
    return fmin(1, 2 * fmin(binomial_mid_tail(hits, misses, chance),
                            binomial_mid_tail(misses, hits, 1 - chance)));
}

double student_p_value(double difference, double variance, double freedom) {
    if (difference == 0 || !(variance > 0)) {
        return difference == 0;
    }
    if (freedom > MOST_FREEDOM) {
        return normal_p_value(difference, variance);
    }
    double squared_t = difference / variance * difference;
    return incomplete_beta(freedom * HALF, HALF, freedom / (freedom + squared_t));
}
