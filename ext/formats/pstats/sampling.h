/* The columns of the table that Python's sampling profiler prints. */
#ifndef PROFVTAB_FORMATS_PSTATS_SAMPLING_H
#define PROFVTAB_FORMATS_PSTATS_SAMPLING_H

#include "read/format.h"

#define PSTATS_SAMPLES_MARK "nsamples "

/* A count of samples, with its share of all and its time as printed. */
typedef struct {
    int64_t samples;
    double pct;
    double thousandths; /* of its column's unit */
} PstatsShare;

typedef struct {
    PstatsShare self;
    PstatsShare total;
} PstatsShares;

typedef struct {
    Cost ns_per_thousandth;
    int64_t self_samples; /* of the rows so far */
    PstatsShare largest;  /* of their totals */
} PstatsSampling;

/* Starts `sampling` afresh if the line is the table's heads. */
bool pstats_parse_sampling_heads(Text line, PstatsSampling *sampling);

/* Takes the numbers of a row, and leaves its label. */
bool pstats_take_shares(Text *row, PstatsShares *shares);

/* Counts a row in, and gives its cost in ns. */
Cost pstats_add_shares(Task *task, PstatsSampling *sampling, const PstatsShares *shares);

void pstats_state_sampled_total(const PstatsSampling *sampling, Metric *metric);

#endif
