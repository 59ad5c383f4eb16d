/* The largest step in each function's cost over a series. docs/fleets.md has the method. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_TREND_H
#define PROFVTAB_ANALYSIS_COMPARE_TREND_H

#include "analysis/compare/series.h"

/* A split is named by the first position after it, so 0 is none. */
enum {
    NO_SPLIT = 0
};

/* The runs that are compared at a split: positions from `first` to just below `end`. Neither bound
 * is lower at a later split. */
typedef struct {
    uint32_t first;
    uint32_t end;
    bool is_major;
    Noise noise;
} SeriesSplit;

typedef struct {
    const Series *series;
    SeriesSplit *splits;
    RealArray gaps; /* between neighbouring splits */
} Trend;

typedef struct {
    uint32_t split;      /* NO_SPLIT if the cost is the same at every position */
    double means[SIDES]; /* of the runs that are compared */
    double p_value;      /* allows for having tried every split */
} CostStep;

/* Finds the major steps, and learns the noise. The series must have been read for a trend. */
const Trend *trend_of(Heap *heap, const Series *series);

/* The total, unless some run that has the function does not know it. */
bool trend_follows_total(const SeriesFunction *function);

static inline double followed_cost(Cost cost, bool is_total) {
    return is_total ? cost.total : cost.self;
}

/* By function. */
const CostStep *find_steps(Heap *heap, const Trend *trend);

#endif
