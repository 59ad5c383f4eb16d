/* What the reports of Racket's contract profiler and feature-specific profiler share. */
#ifndef PROFVTAB_FORMATS_RACKET_COSTS_COSTS_H
#define PROFVTAB_FORMATS_RACKET_COSTS_COSTS_H

#include "read/format.h"

/* Rows, and what the report says that they sum to. */
typedef struct {
    double stated;
    double sum;
    double rounding; /* by how much the two may differ */
} RacketTally;

/* "12", "12.5" or "25/2", with any spaces around it. */
bool racket_parse_number(Text text, double *number);
/* The same, followed by " ms". */
bool racket_parse_time(Text text, double *time);

/* Where `words` start, if the line ends in them, a number and `ending`; else NULL. */
const char *racket_find_share(Text line, const char *words, const char *ending);

/* For bids: the first such place with a line of times below it, which a quoted one lacks. */
const char *racket_first_share(Text text, const char *words, const char *ending);

/* The next line that is not blank, without its trailing spaces. */
bool racket_next_line(Reading *reading, Text *line);

/* Sets what is known from "a.rkt:3:14", "a.rkt::120" or "#(struct:srcloc a.rkt 3 14 120 5)". */
void racket_place_function(Profile *profile, Function *function, Text location);

Profile *racket_add_profile(Reading *reading, double total);
void racket_add_row(Profile *profile, RacketTally *tally, Function function, double time);

static inline bool racket_tally_is_reached(const RacketTally *tally) {
    return tally->sum >= tally->stated - tally->rounding;
}

static inline bool racket_tally_has_room(const RacketTally *tally, double time) {
    return tally->sum + time <= tally->stated + tally->rounding;
}

/* Notes a loss unless the rows have their stated sum. `line` is where that is stated. */
void racket_check_tally(Reading *reading, Profile *profile, const RacketTally *tally, int64_t line);

#endif
