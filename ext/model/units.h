/* The units that files name. */
#ifndef PROFVTAB_MODEL_UNITS_H
#define PROFVTAB_MODEL_UNITS_H

#include "base/text.h"

/* One of the unit is multiplier / divisor ms. Dividing by a whole number rounds only once. */
typedef struct {
    double multiplier;
    double divisor;
} TimeScale;

/* False if `unit` is no unit of time. */
bool time_unit_scale(Text unit, TimeScale *scale);

#endif
