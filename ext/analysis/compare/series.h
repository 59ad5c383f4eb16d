/* Runs in order, gathered into positions, with the costs of each function in each run. */
#ifndef PROFVTAB_ANALYSIS_COMPARE_SERIES_H
#define PROFVTAB_ANALYSIS_COMPARE_SERIES_H

#include "analysis/compare/significance.h"

/* A function in one run. Costs are in the metric's unit. */
typedef struct {
    uint32_t function; /* a MemberId until the series is finished */
    uint32_t run;
    int64_t node_id; /* of the first of its copies */
    Cost cost;
    Cost pcts;
} FunctionSighting;

typedef struct {
    uint32_t edge; /* in Builds.calls until the series is finished */
    double cost;
    double count; /* NAN where the profiler does not count calls */
} CallSighting;

typedef struct {
    uint32_t position;
    double whole;
    ARRAY(FunctionSighting) functions;
    double weighted_period; /* times the whole; this and the next only if it is for a trend */
    ARRAY(CallSighting) calls;
} SeriesRun;

typedef struct {
    double run_count;
    double whole;    /* summed over its runs */
    double pct_base; /* the same, with what a slice leaves out */
} SeriesPosition;

typedef struct {
    const Identity *identity;           /* as the last run that has it spells it */
    const FunctionSighting **sightings; /* from earlier to later; at least one */
    uint32_t sighting_count;
} SeriesFunction;

typedef struct {
    ARRAY(SeriesRun) runs;
    ARRAY(SeriesPosition) positions;
    ARRAY(SeriesFunction) functions; /* in the order in which they first come */
    EdgeArray edges;                 /* only their ends, and only for a trend */
} Series;

typedef struct SeriesBuilder SeriesBuilder;

/* It keeps nothing of the profiles themselves. */
SeriesBuilder *series_begin(Heap *heap, bool is_for_trend);

/* `position` counts from 0, and is that of the last run or the next. */
void series_add_run(SeriesBuilder *builder, uint32_t position, Profile *profile, Metric *metric);

/* The result lives in the builder's heap. */
const Series *series_finish(SeriesBuilder *builder);

static inline uint32_t position_of_sighting(const Series *series,
                                            const FunctionSighting *sighting) {
    return series->runs.items[sighting->run].position;
}

/* A function at one position. */
typedef struct {
    int64_t node_id; /* in one of the runs; UNKNOWN if it is in none */
    Cost sum;
    Cost pcts; /* of all the runs together */
} SeriesPoint;

SeriesPoint series_point(const Series *series, uint32_t function, uint32_t position);

#endif
