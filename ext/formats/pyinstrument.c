/* pyinstrument: the tree of its JSON renderer, and the stacks of a saved session. */
#include "base/number.h"
#include "model/units.h"
#include "read/json_profiles.h"

/* The file has NUL, which json_string gives as U+FFFD. */
static const char PART_MARK[] = "\xef\xbf\xbd";
static const char ATTRIBUTE_MARK = '\1';

/* A frame as either spelling gives it. */
typedef struct {
    StringId name;
    StringId file;
    int64_t start_line;
    int64_t running_line;
} PyiPlace;

/* What a place adds to a sample: a frame, a thread or neither. */
typedef struct {
    FrameId frame;
    ContextId context;
} PyiStep;

typedef struct {
    PyiPlace place;
    uint32_t parent;
    double time; /* whole microseconds, so that differences are exact */
    double children_time;
    StackId stack;
    ContextId context;
} PyiNode;

typedef struct {
    Reading *reading;
    Heap *heap;
    Profile *profile;
    Metric *time;
    ARRAY(PyiNode) nodes; /* parents first */
    StringTable spellings;
    ARRAY(PyiStep) steps; /* by spelling */
    IdArray frames;
} PyiReader;

static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    if (json_outline_has(outline, 1, "root_frame")) {
        return strong_bid_if(json_outline_has(outline, 1, "sample_count") ||
                             json_outline_has(outline, 2, "file_path_short"));
    }
    return strong_bid_if(json_outline_has(outline, 1, "frame_records") &&
                         (json_outline_has(outline, 1, "start_call_stack") ||
                          text_find(probe->head, "\\u0000<thread>\\u0000")));
}

static PyiStep step_of(Profile *profile, PyiPlace place) {
    PyiStep step = {.frame = NO_ID, .context = NO_CONTEXT};
    Text name = profile_text(profile, place.name);
    if (text_is(profile_text(profile, place.file), "<thread>")) {
        /* Its number is Python's own, and no thread id of the system. */
        Context context = {.pid = UNKNOWN, .tid = UNKNOWN, .thread = place.name};
        step.context = profile_intern_context(profile, context);
    } else if (!text_is(name, "[self]") && !text_is(name, "[root]")) {
        Function function = function_named(place.name);
        function.file = place.file;
        function.line = to_known_line(place.start_line);
        Frame frame = {
            .function = profile_intern_function(profile, function),
            .line = to_known_line(place.running_line),
        };
        step.frame = profile_intern_frame(profile, frame);
    }
    return step;
}

static void add_sample(PyiReader *reader, StackId stack, ContextId context, double time) {
    SampleId sample = profile_add_sample(reader->profile, stack);
    if (context != NO_CONTEXT) {
        sample_set_context(reader->profile, sample, context);
    }
    metric_add_value(reader->profile, reader->time, sample, time);
}

static void add_metric(PyiReader *reader, const char *unit) {
    if (reader->time) {
        input_fail(reader->reading->input, "the frames are given twice; the file is damaged");
    }
    reader->time = profile_add_metric(reader->profile, text_of("time"), text_of(unit));
}

static double read_seconds(PyiReader *reader, Json *json) {
    double seconds = json_number(json);
    if (!isfinite(seconds * MICROSECONDS_PER_SECOND)) {
        input_fail(reader->reading->input, "a time is too large; the file is damaged");
    }
    return seconds;
}

/* The tree. */

static uint32_t enter_node(PyiReader *reader, Json *json, uint32_t parent) {
    json_enter_object(json);
    array_append(reader->heap, &reader->nodes, (PyiNode){.parent = parent, .time = NAN});
    return (uint32_t)reader->nodes.count - 1;
}

/* Inside `children`: the next child, or at their end the parent again. */
static uint32_t next_child(PyiReader *reader, Json *json, uint32_t parent) {
    return json_next_item(json) ? enter_node(reader, json, parent) : parent;
}

static void read_nodes(PyiReader *reader, Json *json) {
    for (uint32_t at = enter_node(reader, json, NO_ID);;) {
        PyiNode *node = &reader->nodes.items[at];
        Text key;
        if (!json_next_key(json, &key)) {
            if (node->place.name == NO_STRING || isnan(node->time)) {
                input_fail(reader->reading->input,
                           "a frame lacks its function or time; the file is damaged");
            }
            if (node->parent == NO_ID) {
                return;
            }
            reader->nodes.items[node->parent].children_time += node->time;
            at = next_child(reader, json, node->parent);
        } else if (text_is(key, "children")) {
            json_enter_array(json);
            at = next_child(reader, json, at);
        } else if (text_is(key, "function")) {
            node->place.name = profile_string(reader->profile, json_string(json));
        } else if (text_is(key, "file_path")) {
            node->place.file = profile_optional_string(reader->profile, json_string(json));
        } else if (text_is(key, "line_no")) {
            node->place.start_line = json_integer(json);
        } else if (text_is(key, "time")) {
            node->time = round(read_seconds(reader, json) * MICROSECONDS_PER_SECOND);
        } else {
            json_skip(json);
        }
    }
}

static void read_tree(PyiReader *reader, Json *json) {
    add_metric(reader, "us");
    if (json_take_null(json)) {
        return;
    }
    read_nodes(reader, json);
    for (size_t i = 0; i < reader->nodes.count; i++) {
        PyiNode *node = &reader->nodes.items[i];
        if (node->parent != NO_ID) {
            node->stack = reader->nodes.items[node->parent].stack;
            node->context = reader->nodes.items[node->parent].context;
        }
        PyiStep step = step_of(reader->profile, node->place);
        if (step.frame != NO_ID) {
            node->stack = profile_intern_stack(reader->profile, node->stack, &step.frame, 1);
        } else if (step.context != NO_CONTEXT) {
            node->context = step.context;
        }
        if (node->time > node->children_time) {
            add_sample(reader, node->stack, node->context, node->time - node->children_time);
        }
        task_step(reader->reading->task);
    }
}

/* The session. */

static PyiPlace parse_place(Profile *profile, Text text) {
    Text name = text;
    text_take_field(&text, ATTRIBUTE_MARK, &name);
    PyiPlace place = {0};
    /* From the end, since what could not be decoded in a path looks like a mark. */
    (void)take_marked_suffix(&name, PART_MARK, &place.start_line);
    const char *mark = text_find(name, PART_MARK);
    if (mark) {
        Text file = text_between(mark + strlen(PART_MARK), text_end(name));
        place.file = profile_optional_string(profile, file);
        name = text_between(name.ptr, mark);
    }
    place.name = profile_string(profile, name);
    int64_t line;
    for (Text attribute; text_take_field(&text, ATTRIBUTE_MARK, &attribute);) {
        if (text_take_prefix(&attribute, "l") && parse_unsigned(attribute, &line)) {
            place.running_line = line;
        }
    }
    return place;
}

static PyiStep read_step(PyiReader *reader, Json *json) {
    Text text = json_string(json);
    StringId id = strings_intern(reader->heap, &reader->spellings, text);
    if (id > reader->steps.count) {
        PyiStep step = step_of(reader->profile, parse_place(reader->profile, text));
        array_append(reader->heap, &reader->steps, step);
    }
    return reader->steps.items[id - 1];
}

static void expect_item(PyiReader *reader, Json *json, bool is_wanted) {
    if (json_next_item(json) != is_wanted) {
        input_fail(reader->reading->input,
                   "a record is not a stack and a time; the file is damaged");
    }
}

static void read_record(PyiReader *reader, Json *json) {
    IdArray *frames = &reader->frames;
    ContextId context = NO_CONTEXT;
    frames->count = 0;
    json_enter_array(json);
    expect_item(reader, json, true);
    json_enter_array(json);
    while (json_next_item(json)) {
        PyiStep step = read_step(reader, json);
        if (step.frame != NO_ID) {
            array_append(reader->heap, frames, step.frame);
        } else if (step.context != NO_CONTEXT) {
            context = step.context;
        }
    }
    expect_item(reader, json, true);
    StackId stack =
        profile_intern_stack(reader->profile, EMPTY_STACK, frames->items, frames->count);
    add_sample(reader, stack, context, read_seconds(reader, json));
    expect_item(reader, json, false);
}

static void read_records(PyiReader *reader, Json *json) {
    add_metric(reader, "s");
    reader->time->counting = COUNT_ONE_EACH;
    json_enter_array(json);
    while (json_next_item(json)) {
        read_record(reader, json);
    }
}

static bool read_member(void *state, Json *json, Text key) {
    PyiReader *reader = state;
    if (text_is(key, "root_frame")) {
        read_tree(reader, json);
    } else if (text_is(key, "frame_records")) {
        read_records(reader, json);
    } else if (text_is(key, "duration")) {
        reader->profile->duration = read_seconds(reader, json) * MS_PER_SECOND;
    } else if (text_is(key, "start_call_stack")) {
        json_skip(json);
    } else {
        return false;
    }
    return true;
}

static void read_pyinstrument(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    PyiReader reader = {.reading = reading, .heap = reading->scratch};
    reader.profile = reading_add_profile(reading, true);
    read_profile_object(reader.profile, json, NULL, read_member, &reader);
    if (!reader.time) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a pyinstrument profile, as it has no root_frame or "
                     "frame_records; check the file");
    }
}

const Format pyinstrument_format = {
    .name = "pyinstrument",
    .description = "pyinstrument's saved session or JSON tree",
    .produced_by = "pyinstrument -o app.pyisession app.py",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_pyinstrument,
};
