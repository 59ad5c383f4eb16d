/* A recording states no start or end, so its samples give them. */
#include "formats/perf/perf.h"
#include "model/units.h"

void perf_set_clock(Profile *profile) {
    double first = INFINITY;
    double last = -INFINITY;
    for (size_t i = 0; i < profile->samples.times.count; i++) {
        double time = profile->samples.times.items[i];
        first = time < first ? time : first;
        last = time > last ? time : last;
    }
    if (first <= last) {
        profile->clock = (Clock){.origin = first, .ticks_per_ms = NANOSECONDS_PER_MS};
        profile->duration = (last - first) / NANOSECONDS_PER_MS;
    }
}
