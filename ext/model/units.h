/* The units that files name. A unit is a word, an abbreviation or a symbol, in any case, singular
 * or plural, as in pprof. */
#ifndef PROFVTAB_MODEL_UNITS_H
#define PROFVTAB_MODEL_UNITS_H

#include "base/text.h"

enum {
    MS_PER_SECOND = 1000,
    MICROSECONDS_PER_MS = 1000,
    MICROSECONDS_PER_SECOND = 1000 * 1000,
    NANOSECONDS_PER_MICROSECOND = 1000,
    NANOSECONDS_PER_MS = 1000 * 1000,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
};

/* One of the unit is multiplier / divisor ms. Dividing by a whole number rounds only once. */
typedef struct {
    double multiplier;
    double divisor;
} TimeScale;

/* False if `unit` is no unit of time. */
bool time_unit_scale(Text unit, TimeScale *scale);

/* How many bytes one of the unit is. False if it is no unit of memory. */
bool memory_unit_size(Text unit, double *bytes);

bool is_known_unit(Text unit);

/* The last word in the brackets of "inuse_space(kB)" or "sysTime (elapsed ns)", or NO_TEXT. */
Text unit_in_brackets(Text label);

#endif
