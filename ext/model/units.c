#include "model/units.h"

#include "base/task.h"

enum {
    SPELLING_COUNT = 4
};

/* Singular, and in lower case. */
typedef const char *UnitSpellings[SPELLING_COUNT];

static const struct {
    UnitSpellings spellings;
    TimeScale scale;
} TIME_UNITS[] = {
    {{"nanosecond", "nanosec", "nsec", "ns"}, {1, 1e6}},
    {{"microsecond", "microsec", "usec", "us"}, {1, 1e3}},
    {{"\u00B5sec", "\u00B5s"}, {1, 1e3}}, /* the micro sign */
    {{"\u03BCsec", "\u03BCs"}, {1, 1e3}}, /* the Greek letter */
    {{"millisecond", "millisec", "msec", "ms"}, {1, 1}},
    {{"second", "sec", "s"}, {1e3, 1}},
    {{"minute", "min"}, {60e3, 1}},
    {{"hour", "hr"}, {3600e3, 1}},
};

/* Profilers count in powers of 1024, however they spell them. */
static const struct {
    UnitSpellings spellings;
    double bytes;
} MEMORY_UNITS[] = {
    {{"byte", "b"}, 1},
    {{"kilobyte", "kbyte", "kb", "kib"}, 0x1p10},
    {{"megabyte", "mbyte", "mb", "mib"}, 0x1p20},
    {{"gigabyte", "gbyte", "gb", "gib"}, 0x1p30},
    {{"terabyte", "tbyte", "tb", "tib"}, 0x1p40},
    {{"petabyte", "pbyte", "pb", "pib"}, 0x1p50},
};

/* A single letter has no plural. */
static bool is_spelled(Text unit, const char *spelling) {
    size_t len = strlen(spelling);
    bool is_plural = len > 1 && unit.len == len + 1 && lower_case(unit.ptr[len]) == 's';
    if (unit.len != len && !is_plural) {
        return false;
    }
    for (size_t i = 0; i < len; i++) {
        if (lower_case(unit.ptr[i]) != spelling[i]) {
            return false;
        }
    }
    return true;
}

static bool has_spelling(Text unit, const UnitSpellings spellings) {
    for (size_t i = 0; i < SPELLING_COUNT && spellings[i]; i++) {
        if (is_spelled(unit, spellings[i])) {
            return true;
        }
    }
    return false;
}

bool time_unit_scale(Text unit, TimeScale *scale) {
    for (size_t i = 0; i < COUNT_OF(TIME_UNITS); i++) {
        if (has_spelling(unit, TIME_UNITS[i].spellings)) {
            *scale = TIME_UNITS[i].scale;
            return true;
        }
    }
    return false;
}

bool memory_unit_size(Text unit, double *bytes) {
    for (size_t i = 0; i < COUNT_OF(MEMORY_UNITS); i++) {
        if (has_spelling(unit, MEMORY_UNITS[i].spellings)) {
            *bytes = MEMORY_UNITS[i].bytes;
            return true;
        }
    }
    return false;
}

bool is_known_unit(Text unit) {
    TimeScale scale;
    double bytes = 0;
    return time_unit_scale(unit, &scale) || memory_unit_size(unit, &bytes);
}

Text unit_in_brackets(Text label) {
    const char *bracket = text_find_last_char(label, '(');
    if (!bracket || !text_take_suffix(&label, ")")) {
        return NO_TEXT;
    }
    Text inside = text_between(bracket + 1, text_end(label));
    return text_take_last_word(&inside);
}
