/* DHAT's JSON, from Valgrind or from Rust's dhat crate. */
#include "base/json_write.h"
#include "formats/valgrind/valgrind.h"
#include "read/json_profiles.h"

enum {
    DHAT_VERSION = 2,
    DHAT_MEASURES = 6,
    DHAT_REQUIRED_MEASURES = 2,
};

static const char *const KEYS[DHAT_MEASURES] = {"tb", "tbk", "gb", "eb", "rb", "wb"};
static const char *const NAMES[DHAT_MEASURES] = {"bytes", "blocks", "peak",
                                                 "end",   "reads",  "writes"};

typedef struct {
    double values[DHAT_MEASURES];
    size_t end; /* of its run in Dhat.indexes */
} ProgramPoint;

typedef struct {
    Reading *reading;
    Profile *profile;
    ARRAY(ProgramPoint) points;
    IntegerArray indexes;
    IdArray table; /* frames; NO_ID for "[root]" */
    bool has_measure[DHAT_MEASURES];
    bool has_points;
    bool counts_units; /* in the ad hoc modes, "tb" is whatever the program counted */
} Dhat;

static Bid bid(const Probe *probe) {
    return strong_bid_if(json_outline_has(probe->outline, 1, "dhatFileVersion"));
}

static void read_point(Dhat *dhat, Json *json) {
    Heap *heap = dhat->reading->scratch;
    ProgramPoint point = {0};
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        size_t measure = text_place_among(key, KEYS, DHAT_MEASURES);
        if (measure < DHAT_MEASURES) {
            point.values[measure] = json_number(json);
            dhat->has_measure[measure] = true;
        } else if (text_is(key, "fs")) {
            json_enter_array(json);
            while (json_next_item(json)) {
                array_append(heap, &dhat->indexes, json_integer(json));
            }
        } else {
            json_skip(json);
        }
    }
    point.end = dhat->indexes.count;
    array_append(heap, &dhat->points, point);
}

static void read_frame_table(Dhat *dhat, Json *json) {
    json_enter_array(json);
    while (json_next_item(json)) {
        Text text = json_string(json);
        FrameId frame = text_is(text, "[root]") ? NO_ID : valgrind_frame(dhat->profile, text);
        array_append(dhat->reading->scratch, &dhat->table, frame);
    }
}

static bool read_member(void *state, Json *json, Text key) {
    Dhat *dhat = state;
    if (text_is(key, "dhatFileVersion")) {
        if (json_integer(json) != DHAT_VERSION) {
            input_fail(dhat->reading->input, "only version 2 of DHAT's file is read; record with "
                                             "Valgrind 3.17 or later");
        }
    } else if (text_is(key, "mode")) {
        Text mode = json_string(json);
        dhat->counts_units = text_ends_with(mode, "ad-hoc");
        json_put_string_member(&dhat->profile->meta, "mode", mode);
    } else if (text_is(key, "pps")) {
        dhat->has_points = true;
        json_enter_array(json);
        while (json_next_item(json)) {
            read_point(dhat, json);
        }
    } else if (text_is(key, "ftbl")) {
        read_frame_table(dhat, json);
    } else {
        return false;
    }
    return true;
}

static StackId intern_stack(const Dhat *dhat, size_t start, size_t end, IdArray *frames) {
    frames->count = 0;
    for (size_t at = end; at > start; at--) {
        int64_t index = dhat->indexes.items[at - 1];
        if (index < 0 || (uint64_t)index >= dhat->table.count) {
            task_fail(dhat->reading->task,
                      "a stack has the frame %lld, which is not in ftbl; record it again",
                      (long long)index);
        }
        if (dhat->table.items[index] != NO_ID) {
            array_append(dhat->reading->scratch, frames, dhat->table.items[index]);
        }
        task_step(dhat->reading->task);
    }
    return profile_intern_stack(dhat->profile, EMPTY_STACK, frames->items, frames->count);
}

static void add_samples(const Dhat *dhat) {
    Profile *profile = dhat->profile;
    Metric *metrics[DHAT_MEASURES] = {0};
    for (size_t i = 0; i < DHAT_MEASURES; i++) {
        if (i < DHAT_REQUIRED_MEASURES || dhat->has_measure[i]) {
            bool is_count = dhat->counts_units || text_is(text_of(NAMES[i]), "blocks");
            metrics[i] = profile_add_metric(profile, text_of(NAMES[i]),
                                            text_of(is_count ? "count" : "bytes"));
        }
    }
    IdArray frames = {0};
    size_t start = 0;
    for (size_t at = 0; at < dhat->points.count; at++) {
        const ProgramPoint *point = &dhat->points.items[at];
        SampleId sample =
            profile_add_sample(profile, intern_stack(dhat, start, point->end, &frames));
        for (size_t i = 0; i < DHAT_MEASURES; i++) {
            if (metrics[i]) {
                metric_add_value(profile, metrics[i], sample, point->values[i]);
            }
        }
        start = point->end;
        task_step(dhat->reading->task);
    }
}

static void read_dhat(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    Dhat dhat = {.reading = reading, .profile = reading_add_profile(reading, true)};
    read_profile_object(dhat.profile, json, NULL, read_member, &dhat);
    if (!dhat.has_points) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not DHAT's file, as it has no pps; check the file");
    }
    add_samples(&dhat);
}

const Format dhat_format = {
    .name = "dhat",
    .description = "DHAT's heap profile, from Valgrind or Rust's dhat",
    .produced_by = "valgrind --tool=dhat ./app",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_dhat,
};
