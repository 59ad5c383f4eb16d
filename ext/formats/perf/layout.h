/* Which fields a `perf script` file has, judged from its start. With this, each sample can be read
 * without the ones before it. */
#ifndef PROFVTAB_FORMATS_PERF_LAYOUT_H
#define PROFVTAB_FORMATS_PERF_LAYOUT_H

#include "formats/perf/heading.h"
#include "read/format.h"

typedef enum {
    PERF_HEADINGS,    /* each sample has a time or an event */
    PERF_BARE_CHAINS, /* neither: blank lines part the call chains */
    PERF_BARE_LINES,  /* neither, and no call chains: a sample a line */
} PerfStyle;

typedef struct {
    bool is_perf;
    bool needs_more; /* the text ended before there was enough to go by */
    PerfStyle style;
    bool has_chains;
    bool has_times;        /* every heading does */
    bool has_events;       /* likewise */
    bool has_numbers;      /* likewise: see perf_heading_has_number */
    bool is_double_spaced; /* known only for bare chains */
    /* Times count from this second, so that a double holds their nanoseconds exactly. */
    int64_t epoch;
} PerfLayout;

PerfLayout perf_survey(const Probe *probe);

Bid perf_bid(const Probe *probe);

bool perf_is_comment(Text line);

#endif
