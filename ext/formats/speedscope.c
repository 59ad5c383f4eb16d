/* speedscope's own JSON. What the file calls its profiles are the threads of one profile here. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "model/units.h"
#include "read/format.h"
#include "read/json_profiles.h"
#include "syntax/json.h"

/* The shared frames of a speedscope file. They often come after the stacks, so those are built
 * with the file's own indexes in place of frames, and are rewritten at the end. */
typedef struct {
    Heap *heap;
    Input *input;
    Json *json;
    Profile *profile;
    ARRAY(Function) listed;
    size_t wanted;       /* one more than the highest index that was read */
    int64_t wanted_line; /* where that was */
} SharedFrames;

static StringId read_optional_string(Profile *profile, Json *json) {
    return json_take_null(json) ? NO_STRING : profile_optional_string(profile, json_string(json));
}

/* Lines and columns count from 1, and writers put 0, -1 or null for none. */
static int32_t read_position(Json *json) {
    if (json_peek(json) != JSON_NUMBER) {
        json_skip(json);
        return NO_LINE;
    }
    return to_known_line(json_integer(json));
}

static Function read_frame(const SharedFrames *frames) {
    Json *json = frames->json;
    Function function = function_named(NO_STRING);
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "name")) {
            function.name = read_optional_string(frames->profile, json);
        } else if (text_is(key, "file")) {
            function.file = read_optional_string(frames->profile, json);
        } else if (text_is(key, "line")) {
            function.line = read_position(json);
        } else if (text_is(key, "col")) {
            function.col = read_position(json);
        } else {
            json_skip(json);
        }
    }
    if (function.name == NO_STRING) {
        function.name = profile_string(frames->profile, text_of("(anonymous)"));
    }
    return function;
}

static void read_shared(SharedFrames *frames) {
    Json *json = frames->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (!text_is(key, "frames")) {
            json_skip(json);
            continue;
        }
        json_enter_array(json);
        while (json_next_item(json)) {
            array_append(frames->heap, &frames->listed, read_frame(frames));
        }
    }
}

static _Noreturn void fail_missing(const SharedFrames *frames, int64_t line, int64_t index) {
    task_fail_at(frames->input->task, FAULT_ERROR, line,
                 "frame %" PRId64 " is not in \"shared\"; check that the file is undamaged", index);
}

static FrameId read_frame_index(SharedFrames *frames) {
    int64_t index = json_integer(frames->json);
    if ((uint64_t)index >= frames->wanted) {
        frames->wanted_line = input_position(frames->input);
        if ((uint64_t)index >= NO_ID) {
            fail_missing(frames, frames->wanted_line, index);
        }
        frames->wanted = (size_t)index + 1;
    }
    return (FrameId)index;
}

/* The format does not say which line a frame has. py-spy and rbspy give the one running, and
 * taking that for the start would split their functions. Frames with a column come from V8. */
static FrameId intern_frame(Profile *profile, Function function, bool lines_are_starts) {
    Frame frame = {.line = NO_LINE};
    if (!lines_are_starts && function.col == NO_LINE) {
        frame.line = function.line;
        function.line = NO_LINE;
    }
    frame.function = profile_intern_function(profile, function);
    return profile_intern_frame(profile, frame);
}

/* No stack can be added after this. */
static void resolve_frames(SharedFrames *frames, Text exporter) {
    if (frames->wanted > frames->listed.count) {
        fail_missing(frames, frames->wanted_line, (int64_t)frames->wanted - 1);
    }
    Profile *profile = frames->profile;
    bool lines_are_starts = text_starts_with(exporter, "pyinstrument");
    FrameId *resolved = HEAP_ARRAY(frames->heap, FrameId, frames->wanted);
    for (size_t i = 0; i < frames->wanted; i++) {
        resolved[i] = NO_ID;
    }
    for (size_t i = 0; i < profile->stack_frames.count; i++) {
        uint32_t index = profile->stack_frames.items[i];
        if (resolved[index] == NO_ID) {
            resolved[index] = intern_frame(profile, frames->listed.items[index], lines_are_starts);
        }
        profile->stack_frames.items[i] = resolved[index];
        task_step(frames->input->task);
    }
}

/* Turns the events that open and close frames into samples: one for each stretch of time in which
 * the stack stays the same.
 *
 * Writers that sort events by time leave those of one instant in any order. So an instant's events
 * only mark the open frames, and the stack is worked out when time moves on. */

typedef struct {
    FrameId frame;
    StackId stack;   /* once it is settled */
    uint32_t before; /* the place of the same frame further out, or NO_ID */
    bool is_closed;
} EventedFrame;

typedef struct {
    Heap *heap;
    Input *input;
    Profile *profile;
    RealArray *weights;
    RealArray *starts;
    ARRAY(EventedFrame) open;
    IdMap innermost; /* from a frame to its last place in `open` */
    size_t settled;  /* how many of `open` were opened before now */
    size_t intact;   /* how many of those lie outside all that were closed now */
    double now;
} EventedStack;

/* Each sample is added to `profile`, and its length to `weights` and start to `starts`. Those two
 * belong to `heap`. */
static EventedStack *new_evented_stack(Heap *heap, Input *input, Profile *profile,
                                       RealArray *weights, RealArray *starts) {
    EventedStack *events = HEAP_NEW(heap, EventedStack);
    *events = (EventedStack){.heap = heap,
                             .input = input,
                             .profile = profile,
                             .weights = weights,
                             .starts = starts,
                             .now = -INFINITY};
    return events;
}

static void push(EventedStack *events, FrameId frame, StackId stack) {
    uint32_t *innermost = id_map_at(events->heap, &events->innermost, frame);
    EventedFrame opened = {.frame = frame, .stack = stack, .before = *innermost};
    *innermost = (uint32_t)events->open.count;
    array_append(events->heap, &events->open, opened);
}

static StackId current_stack(const EventedStack *events) {
    return events->open.count ? array_last(&events->open).stack : EMPTY_STACK;
}

/* Takes the frames that may move out of `innermost`. */
static void unlink_changed_frames(EventedStack *events) {
    for (size_t i = events->open.count; i > events->intact; i--) {
        const EventedFrame *open = &events->open.items[i - 1];
        if (open->is_closed) {
            continue;
        }
        if (i <= events->settled) {
            input_fail(events->input,
                       "frame %" PRIu32 " stays open after its caller is closed; check that the "
                       "file is undamaged",
                       open->frame);
        }
        *id_map_at(events->heap, &events->innermost, open->frame) = open->before;
    }
}

static void settle(EventedStack *events) {
    unlink_changed_frames(events);
    size_t count = events->open.count;
    events->open.count = events->intact;
    for (size_t i = events->settled; i < count; i++) {
        EventedFrame open = events->open.items[i];
        if (!open.is_closed) {
            push(events, open.frame,
                 profile_intern_stack(events->profile, current_stack(events), &open.frame, 1));
        }
        task_step(events->input->task);
    }
    events->settled = events->open.count;
    events->intact = events->open.count;
}

static void advance(EventedStack *events, double at) {
    if (at < events->now) {
        input_fail(events->input,
                   "an event is earlier than the one before it; sort the events by \"at\"");
    }
    if (at == events->now) {
        return;
    }
    settle(events);
    if (events->open.count) {
        profile_add_sample(events->profile, current_stack(events));
        array_append(events->heap, events->weights, at - events->now);
        array_append(events->heap, events->starts, events->now);
    }
    events->now = at;
}

static void open_frame(EventedStack *events, FrameId frame, double at) {
    advance(events, at);
    push(events, frame, EMPTY_STACK);
}

static void close_frame(EventedStack *events, FrameId frame, double at) {
    advance(events, at);
    uint32_t *innermost = id_map_at(events->heap, &events->innermost, frame);
    uint32_t place = *innermost;
    if (place == NO_ID) {
        input_fail(events->input,
                   "frame %" PRIu32 " is closed, but is not open; check that the file is undamaged",
                   frame);
    }
    events->open.items[place].is_closed = true;
    *innermost = events->open.items[place].before;
    if (place < events->intact) {
        events->intact = place;
    }
}

/* Frames that are still open last until `end`, unless that is NAN, and get a warning. */
static void finish_events(EventedStack *events, double end) {
    settle(events);
    if (events->open.count == 0) {
        return;
    }
    profile_warn(events->profile, input_position(events->input),
                 "frames that are never closed: %zu; they last until the end of their profile",
                 events->open.count);
    if (end > events->now) {
        advance(events, end);
    }
}

/* The threads, and the file that holds them. */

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
} SpeedscopeReader;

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
    EventedStack *events; /* NULL unless it is evented */
} SpeedscopeThread;

static _Noreturn void fail_damaged(const SpeedscopeReader *reader, const char *cause) {
    input_fail(reader->input, "%s; check that this is an undamaged speedscope file", cause);
}

/* Some writers put numbers in quotes. */
static double read_number(const SpeedscopeReader *reader) {
    if (json_peek(reader->json) != JSON_STRING) {
        return json_number(reader->json);
    }
    double value = 0;
    if (!parse_real(json_string(reader->json), &value)) {
        fail_damaged(reader, "there is text where a number belongs");
    }
    return value;
}

static void read_samples(SpeedscopeReader *reader) {
    Json *json = reader->json;
    IdArray *stack = &reader->stack;
    json_enter_array(json);
    while (json_next_item(json)) {
        stack->count = 0;
        json_enter_array(json);
        while (json_next_item(json)) {
            array_append(reader->heap, stack, read_frame_index(&reader->frames));
        }
        profile_add_sample(reader->profile, profile_intern_stack(reader->profile, EMPTY_STACK,
                                                                 stack->items, stack->count));
    }
}

static void read_weights(const SpeedscopeReader *reader, SpeedscopeThread *thread) {
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        array_append(thread->heap, &thread->weights, read_number(reader));
    }
}

static void read_event(SpeedscopeReader *reader, EventedStack *events) {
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
            frame = read_frame_index(&reader->frames);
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
        open_frame(events, frame, at);
    } else {
        close_frame(events, frame, at);
    }
}

static void read_events(SpeedscopeReader *reader, SpeedscopeThread *thread) {
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        if (!thread->events) {
            thread->events = new_evented_stack(thread->heap, reader->input, reader->profile,
                                               &thread->weights, &thread->starts);
        }
        read_event(reader, thread->events);
    }
}

/* Austin writes a profile for each measure of a thread. The first that a file has is its default.
 */
typedef struct {
    const char *title; /* before the thread's name */
    const char *metric;
    const char *unit;
} AustinMeasure;

static const AustinMeasure AUSTIN_MEASURES[] = {
    {"CPU time profile for ", "cpu", "microseconds"},
    {"Wall time profile for ", "wall", "microseconds"},
    {"Memory allocation profile for ", "allocated", "bytes"},
    {"Memory deallocation profile for ", "freed", "bytes"},
};

/* Takes the measure off a profile's name, and returns its metric's name or NO_TEXT. */
static Text take_measure(Text *name, Text unit) {
    for (size_t i = 0; i < COUNT_OF(AUSTIN_MEASURES); i++) {
        const AustinMeasure *measure = &AUSTIN_MEASURES[i];
        if (text_is(unit, measure->unit) && text_take_prefix(name, measure->title)) {
            return text_of(measure->metric);
        }
    }
    return NO_TEXT;
}

/* All units of time share a metric. Seconds are made ms one by one, which turns 0.01 into a whole
 * number; finer units stay as they are for the same reason. */
static Metric *metric_of(Profile *profile, Text measure, Text unit) {
    TimeScale scale;
    Text name = unit;
    if (measure.len) {
        name = measure;
    } else if (time_unit_scale(unit, &scale)) {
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

static void add_times(SpeedscopeReader *reader, const SpeedscopeThread *thread, TimeScale scale) {
    for (SampleId i = 0; i < thread->starts.count; i++) {
        sample_set_time(reader->profile, thread->first_sample + i,
                        to_ms(scale, thread->starts.items[i]));
        if (thread->events) {
            sample_set_end(reader->profile, thread->first_sample + i,
                           to_ms(scale, thread->starts.items[i] + thread->weights.items[i]));
        }
    }
    reader->start = fmin(reader->start, to_ms(scale, thread->start));
    reader->end = fmax(reader->end, to_ms(scale, thread->end));
}

static void add_thread(SpeedscopeReader *reader, const SpeedscopeThread *thread) {
    Profile *profile = reader->profile;
    Text unit = profile_text(profile, thread->unit);
    Text name = profile_text(profile, thread->name);
    Metric *metric = metric_of(profile, take_measure(&name, unit), unit);
    TimeScale scale = {1, 1};
    if (time_unit_scale(unit, &scale)) {
        add_times(reader, thread, scale);
    }
    double factor = to_ms(scale, metric->divisor);
    ContextId context = context_of(profile, profile_optional_string(profile, name));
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

static void finish_thread(SpeedscopeReader *reader, SpeedscopeThread *thread, bool has_list) {
    if (!has_list) {
        fail_damaged(reader, "a profile has neither \"samples\" nor \"events\"");
    }
    if (thread->events) {
        finish_events(thread->events, thread->end);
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

static void read_thread(SpeedscopeReader *reader) {
    Json *json = reader->json;
    SpeedscopeThread thread = {.heap = heap_child(reader->heap),
                               .start = NAN,
                               .end = NAN,
                               .first_sample = (SampleId)reader->profile->samples.stacks.count};
    bool has_list = false;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "name")) {
            thread.name = read_optional_string(reader->profile, reader->json);
        } else if (text_is(key, "unit")) {
            thread.unit = read_optional_string(reader->profile, reader->json);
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

static void read_threads(SpeedscopeReader *reader) {
    reader->has_threads = true;
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        read_thread(reader);
    }
}

static StringId read_meta_string(const SpeedscopeReader *reader, const char *key) {
    StringId value = read_optional_string(reader->profile, reader->json);
    if (value) {
        json_put_string_member(&reader->profile->meta, key, profile_text(reader->profile, value));
    }
    return value;
}

static void read_members(SpeedscopeReader *reader) {
    Json *json = reader->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "shared")) {
            read_shared(&reader->frames);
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

/* NULL if the file gives no reason to prefer another to the first. */
static Metric *preferred_metric(const SpeedscopeReader *reader) {
    if ((uint64_t)reader->active_thread < reader->thread_metrics.count) {
        return reader->thread_metrics.items[reader->active_thread];
    }
    Metric *metric = NULL;
    for (size_t i = 0; i < COUNT_OF(AUSTIN_MEASURES) && !metric; i++) {
        metric = profile_find_metric(reader->profile, text_of(AUSTIN_MEASURES[i].metric));
    }
    return metric;
}

static void read_speedscope(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    Profile *profile = reading_add_profile(reading, true);
    Heap *heap = reading->scratch;
    SpeedscopeReader reader = {
        .input = reading->input,
        .json = json,
        .heap = heap,
        .profile = profile,
        .frames = {.heap = heap, .input = reading->input, .json = json, .profile = profile},
        .start = NAN,
        .end = NAN,
        .active_thread = UNKNOWN,
    };
    read_members(&reader);
    resolve_frames(&reader.frames, profile_text(profile, reader.exporter));
    Metric *preferred = preferred_metric(&reader);
    profile->default_metric = preferred ? preferred : profile->default_metric;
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
static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    bool has_threads = json_outline_has(outline, TOP_DEPTH, "profiles");
    if (json_outline_has(outline, TOP_DEPTH, "shared") &&
        json_outline_has(outline, SHARED_DEPTH, "frames")) {
        return strong_bid_if(has_threads || (json_outline_is_cut(outline) &&
                                             json_outline_has(outline, FRAME_DEPTH, "name")));
    }
    return strong_bid_if(has_threads && has_thread_keys(outline));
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
