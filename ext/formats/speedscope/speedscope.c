/* speedscope's own JSON. What the file calls its profiles are the threads of one profile here. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/speedscope/events.h"
#include "formats/speedscope/frames.h"
#include "model/units.h"
#include "read/json_profiles.h"

enum {
    TOP_DEPTH = 1,
    SHARED_DEPTH = 2,
    THREAD_DEPTH = 3,
    FRAME_DEPTH = 4,
    EVENT_DEPTH = 5,
};

typedef struct {
    Input *input;
    Json *json;
    Heap *heap;
    Profile *profile;
    SharedFrames frames;
    IdArray stack;
    ARRAY(Metric *) thread_metrics;
    StringId exporter;
    int64_t active_thread;
    bool has_threads;
    double start; /* the earliest and latest of any thread, in ms */
    double end;
} Reader;

/* Keys come in any order, so weights wait here until the unit is known. */
typedef struct {
    Heap *heap;
    StringId name;
    StringId unit;
    double start;
    double end;
    SampleId first_sample;
    RealArray weights;
    RealArray starts;
    Events *events; /* NULL unless it is evented */
} Thread;

static _Noreturn void fail_damaged(const Reader *reader, const char *cause) {
    input_fail(reader->input, "%s; check that this is an undamaged speedscope file", cause);
}

static StringId read_optional_string(const Reader *reader) {
    if (json_peek(reader->json) == JSON_NULL) {
        json_skip(reader->json);
        return NO_STRING;
    }
    return profile_optional_string(reader->profile, json_string(reader->json));
}

/* Some writers put numbers in quotes. */
static double read_number(const Reader *reader) {
    if (json_peek(reader->json) != JSON_STRING) {
        return json_number(reader->json);
    }
    double value = 0;
    if (!parse_real(json_string(reader->json), &value)) {
        fail_damaged(reader, "there is text where a number belongs");
    }
    return value;
}

static void read_samples(Reader *reader) {
    Json *json = reader->json;
    IdArray *stack = &reader->stack;
    json_enter_array(json);
    while (json_next_item(json)) {
        stack->count = 0;
        json_enter_array(json);
        while (json_next_item(json)) {
            array_append(reader->heap, stack, shared_frames_read_index(&reader->frames));
        }
        profile_add_sample(reader->profile, profile_intern_stack(reader->profile, EMPTY_STACK,
                                                                 stack->items, stack->count));
    }
}

static void read_weights(const Reader *reader, Thread *thread) {
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        array_append(thread->heap, &thread->weights, read_number(reader));
    }
}

static void read_event(Reader *reader, Events *events) {
    Json *json = reader->json;
    bool opens = false;
    bool closes = false;
    FrameId frame = NO_ID;
    double at = NAN;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "type")) {
            Text type = json_string(json);
            opens = text_is(type, "O");
            closes = text_is(type, "C");
        } else if (text_is(key, "frame")) {
            frame = shared_frames_read_index(&reader->frames);
        } else if (text_is(key, "at")) {
            at = read_number(reader);
        } else {
            json_skip(json);
        }
    }
    if ((!opens && !closes) || frame == NO_ID || isnan(at)) {
        fail_damaged(reader, "an event lacks \"at\", \"frame\", or a \"type\" of O or C");
    }
    if (opens) {
        events_open(events, frame, at);
    } else {
        events_close(events, frame, at);
    }
}

static void read_events(Reader *reader, Thread *thread) {
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        if (!thread->events) {
            thread->events = events_new(thread->heap, reader->input, reader->profile,
                                        &thread->weights, &thread->starts);
        }
        read_event(reader, thread->events);
    }
}

/* All units of time share a metric. Seconds are made ms one by one, which turns 0.01 into a whole
 * number; finer units stay as they are for the same reason. */
static Metric *metric_of(Profile *profile, Text unit) {
    TimeScale scale;
    Text name = unit;
    if (time_unit_scale(unit, &scale)) {
        name = text_of("time");
        unit = scale.divisor > 1 ? unit : text_of("ms");
    } else if (unit.len == 0 || text_is(unit, "none")) {
        name = text_of("samples");
        unit = name;
    }
    Metric *metric = profile_find_metric(profile, name);
    if (!metric) {
        metric = profile_add_metric(profile, name, unit);
        metric->counting = text_is(name, "samples") ? COUNT_BY_PERIOD : COUNT_ONE_EACH;
        metric->period = 1;
    }
    return metric;
}

static int64_t take_numbered_word(Text *text, const char *word) {
    Text rest = *text;
    int64_t number = 0;
    if (!text_is(text_take_word(&rest), word) || !parse_unsigned(text_take_word(&rest), &number)) {
        return UNKNOWN;
    }
    *text = rest;
    return number;
}

/* py-spy names a thread `Process 12 Thread 34 "main"`, with or without the process. */
static ContextId context_of(Profile *profile, StringId name) {
    if (name == NO_STRING) {
        return NO_CONTEXT;
    }
    Text rest = profile_text(profile, name);
    int64_t pid = take_numbered_word(&rest, "Process");
    int64_t tid = take_numbered_word(&rest, "Thread");
    if (!text_starts_with(text_trim_start(rest), "\"")) {
        tid = UNKNOWN;
    }
    return profile_intern_context(profile, (Context){.pid = pid, .tid = tid, .thread = name});
}

static double to_ms(TimeScale scale, double value) {
    return value * scale.multiplier / scale.divisor;
}

static void add_times(Reader *reader, const Thread *thread, TimeScale scale) {
    for (SampleId i = 0; i < thread->starts.count; i++) {
        sample_set_time(reader->profile, thread->first_sample + i,
                        to_ms(scale, thread->starts.items[i]));
    }
    reader->start = fmin(reader->start, to_ms(scale, thread->start));
    reader->end = fmax(reader->end, to_ms(scale, thread->end));
}

static void add_thread(Reader *reader, const Thread *thread) {
    Profile *profile = reader->profile;
    Text unit = profile_text(profile, thread->unit);
    Metric *metric = metric_of(profile, unit);
    TimeScale scale = {1, 1};
    if (time_unit_scale(unit, &scale)) {
        add_times(reader, thread, scale);
    }
    double factor = to_ms(scale, metric->divisor);
    ContextId context = context_of(profile, thread->name);
    for (SampleId i = 0; i < thread->weights.count; i++) {
        SampleId sample = thread->first_sample + i;
        metric_add_value(profile, metric, sample, thread->weights.items[i] * factor);
        sample_set_context(profile, sample, context);
        task_step(reader->input->task);
    }
    if (thread->events) {
        metric->counting = COUNT_UNKNOWN;
    }
    array_append(reader->heap, &reader->thread_metrics, metric);
}

static void finish_thread(Reader *reader, Thread *thread, bool has_list) {
    if (!has_list) {
        fail_damaged(reader, "a profile has neither \"samples\" nor \"events\"");
    }
    if (thread->events) {
        events_finish(thread->events, thread->end);
    }
    size_t count = reader->profile->samples.stacks.count - thread->first_sample;
    if (thread->events && count != thread->starts.count) {
        fail_damaged(reader, "a profile has both \"samples\" and \"events\"");
    }
    if (count != thread->weights.count) {
        fail_damaged(reader, "a profile has not as many \"weights\" as \"samples\"");
    }
    add_thread(reader, thread);
}

static void read_thread(Reader *reader) {
    Json *json = reader->json;
    Thread thread = {.heap = heap_child(reader->heap),
                     .start = NAN,
                     .end = NAN,
                     .first_sample = (SampleId)reader->profile->samples.stacks.count};
    bool has_list = false;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "name")) {
            thread.name = read_optional_string(reader);
        } else if (text_is(key, "unit")) {
            thread.unit = read_optional_string(reader);
        } else if (text_is(key, "startValue")) {
            thread.start = read_number(reader);
        } else if (text_is(key, "endValue")) {
            thread.end = read_number(reader);
        } else if (text_is(key, "weights")) {
            read_weights(reader, &thread);
        } else if (text_is(key, "samples")) {
            has_list = true;
            read_samples(reader);
        } else if (text_is(key, "events")) {
            has_list = true;
            read_events(reader, &thread);
        } else {
            json_skip(json);
        }
    }
    finish_thread(reader, &thread, has_list);
    heap_release(thread.heap);
}

static void read_threads(Reader *reader) {
    reader->has_threads = true;
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        read_thread(reader);
    }
}

static StringId read_meta_string(const Reader *reader, const char *key) {
    StringId value = read_optional_string(reader);
    if (value) {
        json_put_string_member(&reader->profile->meta, key, profile_text(reader->profile, value));
    }
    return value;
}

static void read_members(Reader *reader) {
    Json *json = reader->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "shared")) {
            shared_frames_read(&reader->frames);
        } else if (text_is(key, "profiles")) {
            read_threads(reader);
        } else if (text_is(key, "name")) {
            read_meta_string(reader, "name");
        } else if (text_is(key, "exporter")) {
            reader->exporter = read_meta_string(reader, "exporter");
        } else if (text_is(key, "activeProfileIndex") && json_peek(json) == JSON_NUMBER) {
            reader->active_thread = json_integer(json);
        } else {
            json_skip(json);
        }
    }
    if (!reader->has_threads) {
        fail_damaged(reader, "there is no \"profiles\"");
    }
}

static void read_speedscope(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    Profile *profile = reading_add_profile(reading, true);
    Heap *heap = reading->scratch;
    Reader reader = {
        .input = reading->input,
        .json = json,
        .heap = heap,
        .profile = profile,
        .frames = {.heap = heap, .input = reading->input, .json = json, .profile = profile},
        .start = NAN,
        .end = NAN,
    };
    read_members(&reader);
    shared_frames_resolve(&reader.frames, profile_text(profile, reader.exporter));
    if ((uint64_t)reader.active_thread < reader.thread_metrics.count) {
        profile->default_metric = reader.thread_metrics.items[reader.active_thread];
    }
    double duration = reader.end - reader.start;
    profile->duration = isfinite(duration) && duration >= 0 ? duration : NAN;
    profile->clock.origin = isfinite(reader.start) ? reader.start : 0;
    json_put_number_member(&profile->meta, "threads", (double)reader.thread_metrics.count);
}

static bool has_thread_keys(const JsonOutline *outline) {
    if (json_outline_has(outline, THREAD_DEPTH, "events")) {
        return json_outline_has(outline, EVENT_DEPTH, "frame") &&
               json_outline_has(outline, EVENT_DEPTH, "at");
    }
    return (json_outline_has(outline, THREAD_DEPTH, "samples") ||
            json_outline_has(outline, THREAD_DEPTH, "weights")) &&
           (json_outline_has(outline, THREAD_DEPTH, "startValue") ||
            json_outline_has(outline, THREAD_DEPTH, "endValue") ||
            json_outline_has(outline, TOP_DEPTH, "$schema"));
}

/* Either half can be too long for the other to be in sight. */
static bool sniff_json(const JsonOutline *outline) {
    bool has_threads = json_outline_has(outline, TOP_DEPTH, "profiles");
    if (json_outline_has(outline, TOP_DEPTH, "shared") &&
        json_outline_has(outline, SHARED_DEPTH, "frames")) {
        return has_threads ||
               (json_outline_is_cut(outline) && json_outline_has(outline, FRAME_DEPTH, "name"));
    }
    return has_threads && has_thread_keys(outline);
}

static Bid bid(const Probe *probe) {
    return strong_bid_if(sniff_json(probe->outline));
}

const Format speedscope_format = {
    .name = "speedscope",
    .description = "speedscope's JSON, sampled or evented",
    .produced_by = "py-spy record -f speedscope -o profile.json -- python app.py",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_speedscope,
};
