/* Austin's metadata and metrics. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/austin/austin.h"
#include "model/units.h"

Austin austin_begin(Reading *reading) {
    return (Austin){.input = reading->input,
                    .scratch = reading->scratch,
                    .profile = reading_add_profile(reading, true)};
}

static Metric *add_metric_of_mode(Profile *profile, Text mode, const char *name, const char *unit) {
    if (!text_is(mode, name) && !text_is(mode, "full")) {
        return NULL;
    }
    Metric *metric = profile_add_metric(profile, text_of(name), text_of(unit));
    metric->counting = COUNT_ONE_EACH;
    return metric;
}

static void set_mode(Austin *austin, Text mode) {
    Profile *profile = austin->profile;
    if (austin->mode) {
        if (austin->mode != profile_string(profile, mode)) {
            input_fail(austin->input, "a recording in another mode starts here; split the file");
        }
        return;
    }
    austin->mode = profile_string(profile, mode);
    austin->wall = add_metric_of_mode(profile, mode, "wall", "us");
    austin->cpu = add_metric_of_mode(profile, mode, "cpu", "us");
    austin->memory = add_metric_of_mode(profile, mode, "memory", "bytes");
    if (!profile->metrics.count) {
        input_fail(austin->input, "the mode \"%.*s\" is unknown; use wall, cpu, memory or full",
                   QUOTED(mode));
    }
}

void austin_add_metadata(Austin *austin, Text key, Text value) {
    Profile *profile = austin->profile;
    int64_t number = 0;
    bool is_number = parse_integer(value, &number);
    if (text_is(key, "mode")) {
        set_mode(austin, value);
    } else if (text_is(key, "duration") && is_number && number >= 0) {
        double earlier = isnan(profile->duration) ? 0 : profile->duration;
        profile->duration = earlier + (double)number / MICROSECONDS_PER_MS;
        austin->has_ended = true;
        return;
    }
    if (strings_find(&austin->keys, key) != NO_STRING) {
        return;
    }
    strings_intern(austin->scratch, &austin->keys, key);
    json_put_key(&profile->meta, key);
    if (is_number) {
        buffer_add_integer(&profile->meta, number);
    } else {
        json_put_string(&profile->meta, value);
    }
}

void austin_need_mode(const Austin *austin) {
    if (!austin->mode) {
        input_fail(austin->input, "Austin's header, with its mode, is missing or cut off; "
                                  "use the whole file");
    }
}

int64_t austin_hex_tid(Text thread) {
    uint64_t id = 0;
    return take_hex(&thread, &id) && !thread.len && id <= INT64_MAX ? (int64_t)id : UNKNOWN;
}

void austin_add_sample(Austin *austin, const AustinSample *sample) {
    Profile *profile = austin->profile;
    SampleId id = profile_add_sample(profile, sample->stack);
    sample_set_context(profile, id, sample->context);
    if (austin->wall) {
        metric_add_value(profile, austin->wall, id, (double)sample->time);
    }
    if (austin->cpu && !sample->is_idle) {
        metric_add_value(profile, austin->cpu, id, (double)sample->time);
    }
    if (austin->memory) {
        metric_add_value(profile, austin->memory, id, (double)sample->memory);
    }
}

void austin_end(Austin *austin) {
    austin_need_mode(austin);
    if (!austin->has_ended) {
        profile_warn(austin->profile, NO_POSITION,
                     "Austin's closing duration is missing; it was killed, or the file is cut");
    }
}
