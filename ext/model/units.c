#include "model/units.h"

#include "base/task.h"

static const struct {
    const char *word; /* singular */
    const char *abbreviation;
    const char *symbol;
    TimeScale scale;
} TIME_UNITS[] = {
    {"nanosecond", "nsec", "ns", {1, 1e6}},
    {"microsecond", "usec", "us", {1, 1e3}},

    {"microsecond", "\u00B5sec", "\u00B5s", {1, 1e3}}, /* the micro sign */
    {"microsecond", "\u03BCsec", "\u03BCs", {1, 1e3}}, /* the Greek letter */
    {"millisecond", "msec", "ms", {1, 1}},
    {"second", "sec", "s", {1e3, 1}},
    {"minute", "min", "min", {60e3, 1}},
    {"hour", "hr", "hr", {3600e3, 1}},
};

bool time_unit_scale(Text unit, TimeScale *scale) {
    Text singular = unit;
    text_take_suffix(&singular, "s");
    for (size_t i = 0; i < COUNT_OF(TIME_UNITS); i++) {
        if (text_is(unit, TIME_UNITS[i].symbol) || text_is(singular, TIME_UNITS[i].word) ||
            text_is(singular, TIME_UNITS[i].abbreviation)) {
            *scale = TIME_UNITS[i].scale;
            return true;
        }
    }
    return false;
}
