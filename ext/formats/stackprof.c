/* Ruby's stackprof, as Marshal or JSON. It has stacks only if it was recorded with raw: true. */
#include "base/json_write.h"
#include "base/number.h"
#include "model/lines.h"
#include "model/units.h"
#include "read/json_profiles.h"
#include "syntax/ruby_marshal.h"

enum {
    MARSHAL_HEADER_SIZE = 256, /* the counts come before the metadata and the frames */
};

/* A row of "frames". Its strings are the reader's. */
typedef struct {
    StringId key;
    StringId name;
    StringId file;
    int32_t line;
    Cost cost;
    size_t end_of_lines;
} StackprofFrame;

typedef struct {
    uint32_t caller;
    StringId callee; /* its key */
    double samples;
} StackprofEdge;

typedef struct {
    int32_t line;
    Cost cost;
} StackprofLine;

typedef struct {
    Task *task;
    Heap *scratch;
    Profile *header; /* holds `meta` until it is known which kind of profile this is */
    bool is_timed;
    bool has_frames;
    double interval;
    double samples;
    StringTable strings;
    IdMap frames_by_key;    /* a merged report has digests for keys */
    IdMap frames_by_number; /* as `raw` names them */
    ARRAY(StackprofFrame) frames;
    ARRAY(StackprofEdge) edges;
    ARRAY(StackprofLine) lines;
    IntegerArray raw;
    IntegerArray raw_lines;
    IntegerArray timestamps;
    Profile *profile;
} Stackprof;

static Bid bid_json(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    const int frame_depth = 3;
    return strong_bid_if(json_outline_has(outline, 1, "mode") &&
                         ((json_outline_has(outline, 1, "missed_samples") &&
                           json_outline_has(outline, 1, "gc_samples")) ||
                          (json_outline_has(outline, 1, "frames") &&
                           json_outline_has(outline, frame_depth, "total_samples"))));
}

static Bid bid_marshal(const Probe *probe) {
    Text header = text_head(probe->head, MARSHAL_HEADER_SIZE);
    return strong_bid_if(text_starts_with(header, RUBY_MARSHAL_MAGIC "{") &&
                         text_find(header, "mode") && text_find(header, "missed_samples"));
}

static double read_count(Stackprof *reader, Json *json) {
    int64_t count = json_integer(json);
    if (count < 0 || !is_whole((double)count)) {
        task_fail(reader->task, "a count of samples is negative or absurd; the file is damaged");
    }
    return (double)count;
}

static StringId read_string(Stackprof *reader, Json *json) {
    return strings_intern(reader->scratch, &reader->strings, json_string(json));
}

static void read_edges(Stackprof *reader, Json *json) {
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        StackprofEdge edge = {.caller = (uint32_t)reader->frames.count};
        edge.callee = strings_intern(reader->scratch, &reader->strings, key);
        edge.samples = read_count(reader, json);
        array_append(reader->scratch, &reader->edges, edge);
    }
}

/* Each has [total, self], or in old files its self cost alone. */
static void read_lines(Stackprof *reader, Json *json) {
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        int64_t number = NO_LINE;
        StackprofLine line = {parse_unsigned(key, &number) ? to_line(number) : NO_LINE, {0, NAN}};
        if (json_peek(json) == JSON_ARRAY) {
            json_enter_array(json);
            for (size_t i = 0; json_next_item(json); i++) {
                *(i ? &line.cost.self : &line.cost.total) = read_count(reader, json);
            }
        } else {
            line.cost.self = read_count(reader, json);
        }
        array_append(reader->scratch, &reader->lines, line);
    }
}

typedef enum {
    FRAME_NAME,
    FRAME_FILE,
    FRAME_LINE,
    FRAME_SAMPLES,
    FRAME_TOTAL_SAMPLES,
    FRAME_EDGES,
    FRAME_LINES,
    FRAME_OTHER,
} FrameMember;

static const char *const FRAME_KEYS[FRAME_OTHER] = {"name",          "file",  "line", "samples",
                                                    "total_samples", "edges", "lines"};

static void read_frame(Stackprof *reader, Json *json, StringId id) {
    StackprofFrame frame = {.key = id, .line = NO_LINE, .cost = UNKNOWN_COST};
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        FrameMember member = (FrameMember)text_place_among(key, FRAME_KEYS, FRAME_OTHER);
        if (json_take_null(json)) {
            continue;
        }
        if (member == FRAME_NAME) {
            frame.name = read_string(reader, json);
        } else if (member == FRAME_FILE) {
            frame.file = read_string(reader, json);
        } else if (member == FRAME_LINE) {
            frame.line = to_known_line(json_integer(json));
        } else if (member == FRAME_SAMPLES) {
            frame.cost.self = read_count(reader, json);
        } else if (member == FRAME_TOTAL_SAMPLES) {
            frame.cost.total = read_count(reader, json);
        } else if (member == FRAME_EDGES) {
            read_edges(reader, json);
        } else if (member == FRAME_LINES) {
            read_lines(reader, json);
        } else {
            json_skip(json);
        }
    }
    frame.end_of_lines = reader->lines.count;
    array_append(reader->scratch, &reader->frames, frame);
}

static void read_frames(Stackprof *reader, Json *json) {
    reader->has_frames = true;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        uint32_t place = (uint32_t)reader->frames.count;
        StringId id = strings_intern(reader->scratch, &reader->strings, key);
        *id_map_at(reader->scratch, &reader->frames_by_key, id) = place;
        int64_t number = 0;
        if (parse_integer(key, &number)) {
            *id_map_at(reader->scratch, &reader->frames_by_number, (uint64_t)number) = place;
        }
        read_frame(reader, json, id);
    }
}

static void read_integers(Stackprof *reader, Json *json, IntegerArray *integers) {
    if (json_take_null(json)) {
        return;
    }
    json_enter_array(json);
    while (json_next_item(json)) {
        array_append(reader->scratch, integers, json_integer(json));
    }
}

static bool read_member(void *state, Json *json, Text key) {
    Stackprof *reader = state;
    Buffer *meta = &reader->header->meta;
    if (text_is(key, "mode")) {
        Text mode = json_string(json);
        reader->is_timed = text_is(mode, "cpu") || text_is(mode, "wall");
        json_put_string_member(meta, "mode", mode);
    } else if (text_is(key, "interval")) {
        if (json_peek(json) == JSON_NUMBER) {
            reader->interval = json_number(json);
            json_put_number_member(meta, "interval", reader->interval);
        } else {
            json_skip(json);
        }
    } else if (text_is(key, "samples")) {
        reader->samples = read_count(reader, json);
    } else if (text_is(key, "frames")) {
        read_frames(reader, json);
    } else if (text_is(key, "raw")) {
        read_integers(reader, json, &reader->raw);
    } else if (text_is(key, "raw_lines")) {
        read_integers(reader, json, &reader->raw_lines);
    } else if (text_is(key, "raw_sample_timestamps")) {
        read_integers(reader, json, &reader->timestamps);
    } else if (text_is(key, "raw_timestamp_deltas")) {
        json_skip(json);
    } else {
        return false;
    }
    return true;
}

static Function function_of(const Stackprof *reader, const StackprofFrame *frame) {
    Text name = strings_text(&reader->strings, frame->name ? frame->name : frame->key);
    Text file = strings_text(&reader->strings, frame->file);
    Function function = function_named(profile_string(reader->profile, name));
    if (!text_is(file, "<cfunc>")) {
        function.file = profile_optional_string(reader->profile, file);
    }
    function.line = frame->line;
    return function;
}

static uint32_t find_frame(const Stackprof *reader, const IdMap *frames, uint64_t key) {
    uint32_t place = id_map_get(frames, key);
    if (place == NO_ID) {
        task_fail(reader->task, "a frame is used but not listed; the file is damaged");
    }
    return place;
}

/* The first metric counts samples. The second, if there is one, is their time. */
static double weight_of(const Stackprof *reader, size_t metric) {
    return metric ? reader->interval : 1;
}

static SampleId add_sample(Stackprof *reader, StackId stack, double count) {
    Profile *profile = reader->profile;
    SampleId sample = profile_add_sample(profile, stack);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        metric_add_value(profile, profile->metrics.items[i], sample, count * weight_of(reader, i));
    }
    task_step(reader->task);
    return sample;
}

/* Checks `raw`, which repeats a depth, so many frames and a count, and sums the counts. */
static double count_raw_samples(const Stackprof *reader) {
    const IntegerArray *raw = &reader->raw;
    double sum = 0;
    for (size_t at = 0; at < raw->count;) {
        uint64_t depth = (uint64_t)raw->items[at++];
        if (depth >= raw->count - at || raw->items[at + depth] < 0) {
            task_fail(reader->task, "a stack in \"raw\" has a wrong depth or count; "
                                    "the file is damaged");
        }
        at += depth;
        sum += (double)raw->items[at++];
        task_step(reader->task);
    }
    return sum;
}

static FrameId raw_frame(const Stackprof *reader, const FunctionId *functions, size_t at) {
    uint64_t number = (uint64_t)reader->raw.items[at];
    FunctionId function = functions[find_frame(reader, &reader->frames_by_number, number)];
    int64_t line = reader->raw_lines.count == reader->raw.count ? reader->raw_lines.items[at] : 0;
    task_step(reader->task);
    if (line <= 0) {
        return profile_plain_frame(reader->profile, function);
    }
    return profile_intern_frame(reader->profile,
                                (Frame){.function = function, .line = to_line(line)});
}

static void add_stacks(Stackprof *reader) {
    Profile *profile = reader->profile;
    FunctionId *functions = HEAP_ARRAY(reader->scratch, FunctionId, reader->frames.count);
    double in_frames = 0;
    for (size_t i = 0; i < reader->frames.count; i++) {
        const StackprofFrame *frame = &reader->frames.items[i];
        functions[i] = profile_intern_function(profile, function_of(reader, frame));
        in_frames += frame->cost.self;
        task_step(reader->task);
    }
    double in_raw = count_raw_samples(reader);
    const int64_t *time = NULL;
    if (in_raw > 0 && in_raw == (double)reader->timestamps.count) {
        time = reader->timestamps.items;
        profile->clock = (Clock){(double)*time, MICROSECONDS_PER_MS};
    }
    IdArray frames = {0};
    for (size_t at = 0; at < reader->raw.count;) {
        frames.count = 0;
        for (int64_t depth = reader->raw.items[at++]; depth > 0; depth--) {
            array_append(reader->scratch, &frames, raw_frame(reader, functions, at));
            at++;
        }
        StackId stack = profile_intern_stack(profile, EMPTY_STACK, frames.items, frames.count);
        int64_t count = reader->raw.items[at++];
        if (!time) {
            add_sample(reader, stack, (double)count);
        }
        for (int64_t i = 0; time && i < count; i++) {
            sample_set_time(profile, add_sample(reader, stack, 1), (double)*time++);
        }
    }
    if (in_raw < in_frames) {
        profile_lose(profile, NO_POSITION,
                     "\"raw\" has fewer samples than \"frames\"; the others are missing");
    } else if (in_raw < reader->samples) {
        /* Samples with no frame are counted, but not listed. */
        add_sample(reader, EMPTY_STACK, reader->samples - in_raw);
    }
}

static Cost weigh(const Stackprof *reader, size_t metric, Cost cost) {
    return (Cost){cost.self * weight_of(reader, metric), cost.total * weight_of(reader, metric)};
}

static void add_line(Stackprof *reader, FunctionId function, StackprofLine line) {
    Profile *profile = reader->profile;
    StringId file = profile->functions.items[function].file;
    LineId id = profile_add_line(profile, (SourceLine){function, file, line.line});
    for (size_t i = 0; i < profile->metrics.count; i++) {
        *metric_line_cost(profile, profile->metrics.items[i], id) = weigh(reader, i, line.cost);
    }
    task_step(reader->task);
}

/* A line's total counts each recursive call, and is then of no use. */
static void add_lines(Stackprof *reader, FunctionId function) {
    const StackprofFrame *frame = &reader->frames.items[function];
    size_t first = function ? frame[-1].end_of_lines : 0;
    Cost rest = frame->cost;
    for (size_t i = first; i < frame->end_of_lines; i++) {
        rest.self -= reader->lines.items[i].cost.self;
        rest.total -= reader->lines.items[i].cost.total;
    }
    bool has_totals = rest.total >= 0;
    for (size_t i = first; i < frame->end_of_lines; i++) {
        StackprofLine line = reader->lines.items[i];
        line.cost.total = has_totals ? line.cost.total : NAN;
        add_line(reader, function, line);
    }
    if (rest.self > 0 || rest.total > 0) {
        add_line(reader, function,
                 (StackprofLine){NO_LINE, {rest.self, has_totals ? rest.total : NAN}});
    }
}

/* An edge counts each recursive call too, but cannot cost more than either of its ends. */
static void add_edge(Stackprof *reader, const StackprofEdge *edge) {
    Profile *profile = reader->profile;
    FunctionId callee = find_frame(reader, &reader->frames_by_key, edge->callee);
    double most = fmin(reader->frames.items[edge->caller].cost.total,
                       reader->frames.items[callee].cost.total);
    EdgeId id = profile_intern_edge(profile, edge->caller, callee);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        *metric_edge_total(profile, profile->metrics.items[i], id) =
            fmin(edge->samples, most) * weight_of(reader, i);
    }
}

static void add_summary(Stackprof *reader) {
    Profile *profile = reader->profile;
    for (size_t i = 0; i < profile->metrics.count && !isnan(reader->samples); i++) {
        metric_state_total(profile->metrics.items[i], reader->samples * weight_of(reader, i));
        profile->metrics.items[i]->samples_taken = (int64_t)reader->samples;
    }
    for (size_t place = 0; place < reader->frames.count; place++) {
        const StackprofFrame *frame = &reader->frames.items[place];
        FunctionId function = profile_add_function(profile, function_of(reader, frame));
        for (size_t i = 0; i < profile->metrics.count; i++) {
            *metric_cost(profile, profile->metrics.items[i], function) =
                weigh(reader, i, frame->cost);
        }
        if (reader->lines.count) {
            add_lines(reader, function);
        }
        task_step(reader->task);
    }
    for (size_t i = 0; i < reader->edges.count; i++) {
        add_edge(reader, &reader->edges.items[i]);
        task_step(reader->task);
    }
}

static void read_stackprof(Reading *reading, Input *input) {
    Stackprof reader = {.task = reading->task,
                        .scratch = reading->scratch,
                        .header = profile_new(heap_child(reading->scratch), false),
                        .samples = NAN};
    read_profile_object(reader.header, json_open(reading->scratch, input), NULL, read_member,
                        &reader);
    if (!reader.has_frames) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not from stackprof, as it has no frames; check the file");
    }
    Profile *profile = reading_add_profile(reading, reader.raw.count > 0);
    reader.profile = profile;
    buffer_add(&profile->meta, buffer_text(&reader.header->meta));
    profile_add_count_metric(profile, "samples");
    if (reader.is_timed && reader.interval > 0) {
        Metric *time = profile_add_metric(profile, text_of("time"), text_of("us"));
        time->counting = COUNT_BY_PERIOD;
        time->period = reader.interval;
    }
    if (profile->has_stacks) {
        add_stacks(&reader);
    } else {
        add_summary(&reader);
    }
}

static void read_json(Reading *reading) {
    read_stackprof(reading, reading->input);
}

/* Dumps that were written one after the other are a profile each. */
static void read_marshal(Reading *reading) {
    Heap *scratch = reading->scratch;
    do {
        Reading one = *reading;
        one.scratch = heap_child(scratch);
        Buffer json = {.heap = one.scratch};
        ruby_marshal_to_json(one.scratch, reading->input, &json);
        read_stackprof(&one, input_from_text(one.scratch, buffer_text(&json)));
        heap_release(one.scratch);
        /* stackprof --dump ends with a newline. */
        while (input_need(reading->input, 1) && is_space(*reading->input->pos)) {
            reading->input->pos++;
        }
    } while (input_need(reading->input, 1));
}

const Format stackprof_format = {
    .name = "stackprof",
    .description = "Ruby's stackprof, as Marshal or JSON; a summary unless it has raw samples",
    .produced_by =
        "ruby -rstackprof -e 'StackProf.run(raw: true, out: \"app.dump\") { load \"app.rb\" }'",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid_marshal,
    .read = read_marshal,
};

const Format stackprof_json_format = {
    .name = "stackprof",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid_json,
    .read = read_json,
};
