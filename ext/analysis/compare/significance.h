/* How likely a difference in a cost is to be noise. docs/diff.md has the method. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_SIGNIFICANCE_H
#define PROFVTAB_ANALYSIS_COMPARE_SIGNIFICANCE_H

#include "analysis/match/match.h"

/* Of one cost over several runs. A run that lacks it adds nothing. */
typedef struct {
    double sum;
    double squares;
    double by_whole; /* each cost times the whole of its run */
} Sums;

static inline void sums_add_run(Sums *sums, double cost, double whole) {
    sums->sum += cost;
    sums->squares += cost * cost;
    sums->by_whole += cost * whole;
}

/* For sums of different runs. */
static inline void sums_add(Sums *sums, Sums more) {
    sums->sum += more.sum;
    sums->squares += more.squares;
    sums->by_whole += more.by_whole;
}

/* `part` is of some of the same runs. */
static inline Sums sums_without(Sums sums, Sums part) {
    return (Sums){sums.sum - part.sum, sums.squares - part.squares, sums.by_whole - part.by_whole};
}

typedef struct {
    Sums sides[SIDES];
} Measured;

typedef struct {
    double run_counts[SIDES];
    double periods[SIDES]; /* the cost of one sample; NAN if the costs are not sampled */
    Measured whole;

    /* Set by noise_learn. */
    double spread; /* the usual variance of a function beyond its sampling, over its mean squared */
    double spread_freedom;
    double trust; /* the degrees of freedom that the other functions add to one's own */
} Noise;

/* From the self costs of all functions. */
void noise_learn(Task *task, Noise *noise, const Measured *selfs, size_t count);

static inline double measured_mean(const Noise *noise, const Measured *cost, int side) {
    return cost->sides[side].sum / noise->run_counts[side];
}

/* The mean after, less that before. 0 where only rounding tells them apart. */
double measured_change(const Noise *noise, const Measured *cost);

/* Whether the runs give anything to judge by. If not, all p-values are NAN. */
bool noise_is_known(const Noise *noise);

/* All p-values are two-sided. */

/* Has the cost changed, by itself or with all others? */
double p_value_of_cost(const Noise *noise, const Measured *cost);

/* Has the whole changed by more than the runs vary? NAN if they are too few to say. */
double p_value_of_whole(const Noise *noise);

/* Has it changed in a way that the rest of the run has not? */
double p_value_against_rest(const Noise *noise, const Measured *cost);

/* The same, but a cost that is most of the run is taken at its word unless the rest followed it. */
double p_value_of_own_change(const Noise *noise, const Measured *cost);

#endif
