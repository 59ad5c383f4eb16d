/* The line that starts a sample of `perf script`. -F can leave out any of its fields:
 *
 *     COMMAND PID/TID [CPU] MODE DATE TIME: PERIOD EVENT: DETAILS
 *
 * Texts point into the line, and are empty for what is not there. */
#ifndef PROFVTAB_FORMATS_PERF_HEADING_H
#define PROFVTAB_FORMATS_PERF_HEADING_H

#include "formats/perf/frame.h"

typedef struct {
    Text origin; /* all before the date and time: see perf_parse_origin */
    Text seconds;
    Text fraction;
    Text period;
    Text event;
    Text details;   /* the rest, which perf_split_details turns into these two: */
    Text trace;     /* a tracepoint's arguments */
    Text frame;     /* where there is no call chain */
    bool is_padded; /* the line still has perf's spacing, so the widths of fields tell */
    bool is_record; /* PERF_RECORD_... or a derived metric: no sample */
} PerfHeading;

/* False unless the line has a time or an event. */
bool perf_parse_heading(Text line, PerfHeading *heading);

/* Apart, because it is slow, and needless where the details are just a known frame. */
void perf_split_details(PerfHeading *heading);

/* For a line that has neither. Any text could be a command. */
void perf_parse_bare_heading(Text line, PerfHeading *heading);

bool perf_is_tracepoint(Text event);

typedef struct {
    Text command;
    Text mode;
    int64_t pid; /* these three may be UNKNOWN */
    int64_t tid;
    int64_t cpu;
} PerfOrigin;

PerfOrigin perf_parse_origin(Text origin, bool is_padded);

/* False for a line with no time, period or thread id, which could be prose: "Ann wrote:". */
bool perf_heading_has_number(const PerfHeading *heading);

/* True if another word with a colon stands in the time's place. */
bool perf_heading_has_damaged_time(const PerfHeading *heading);

#endif
