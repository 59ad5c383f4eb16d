/* How `perf script` is read on several threads. */
#include "formats/perf/reader.h"

typedef struct {
    PerfReader reader;
    size_t origins_passed_on;
} Lane;

static bool starts_record(const void *reader, Text line) {
    return perf_is_sure_heading(&((const PerfReader *)reader)->layout, line);
}

static void *new_lane(const void *reader, Reading *reading, Profile *profile) {
    Lane *lane = HEAP_NEW(reading->scratch, Lane);
    perf_reader_init(&lane->reader, reading, ((const PerfReader *)reader)->layout);
    lane->reader.samples.profile = profile;
    return lane;
}

static bool read_block(void *lane) {
    PerfReader *reader = &((Lane *)lane)->reader;
    for (Text line; input_next_line(reader->input, &line);) {
        if (text_starts_with(line, "#")) {
            return false;
        }
        perf_read_line(reader, line);
    }
    perf_end_sample(reader);
    return !reader->odd_line;
}

static size_t count_values(const Profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        count += profile->metrics.items[i]->values.count;
    }
    return count;
}

static bool accept_block(void *reader, void *argument) {
    Lane *lane = argument;
    PerfSamples *whole = &((PerfReader *)reader)->samples;
    const PerfSamples *part = &lane->reader.samples;
    /* What a doubtful line is depends on where it was first seen. And a sample with neither event
     * nor period gets a warning only among others that have them. */
    bool lacks_values = count_values(part->profile) < part->profile->samples.stacks.count;
    if (whole->has_doubtful_frames || part->has_doubtful_frames ||
        (lacks_values && whole->profile->metrics.count)) {
        return false;
    }
    /* The reader knows a cut heading by its command. */
    while (lane->origins_passed_on < part->origins.texts.count) {
        strings_intern(whole->heap, &whole->origins,
                       part->origins.texts.items[lane->origins_passed_on++]);
    }
    return true;
}

const Splitter PERF_SPLITTER = {starts_record, new_lane, read_block, accept_block};
