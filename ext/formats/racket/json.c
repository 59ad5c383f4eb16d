/* The value of Racket's `profile->json`, saved as JSON or printed as #hash(...). */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/racket/json_search.h"
#include "formats/racket/value.h"

enum {
    ROOT_POSITION = 0 /* the first node stands for the caller of all, and is left out */
};

/* An edge as the file has it. Its ends may come later. */
typedef struct {
    int64_t caller;
    int64_t callee;
    double total;
    double caller_time; /* a share of the callee's total, despite its name */
    double callee_time; /* a share of the caller's */
    int64_t line;
} Call;

typedef ARRAY(Call) Calls;

typedef struct {
    Reading *reading;
    Heap *heap; /* for this one value */
    RacketValue value;
    Profile *profile; /* added at the first key that is a profile's */
    Metric *metric;
    int64_t node_count; /* with the root */
    Calls callers;      /* from all nodes' lists of that name */
    Calls callees;
    Buffer extra;
} Reader;

static void require(const Reader *reader, bool is_there, const char *owner, const char *keys) {
    if (!is_there) {
        input_fail(reader->reading->input, "%s lacks %s; save all that profile->json returns",
                   owner, keys);
    }
}

static int64_t read_count(Reader *reader) {
    double number = value_number(reader->value);
    if (number < 0 || !is_whole(number)) {
        input_fail(reader->reading->input, "a count or id is negative, too large or not whole; "
                                           "check that the file is undamaged");
    }
    return (int64_t)number;
}

/* Edges. */

static Call read_call(Reader *reader) {
    RacketValue value = reader->value;
    Call call = {UNKNOWN, UNKNOWN, NAN, NAN, NAN, NO_POSITION};
    value_enter_table(value);
    call.line = input_position(reader->reading->input);
    for (Text key; value_next_key(value, &key);) {
        if (text_is(key, "caller")) {
            call.caller = read_count(reader);
        } else if (text_is(key, "callee")) {
            call.callee = read_count(reader);
        } else if (text_is(key, "total")) {
            call.total = value_number(value);
        } else if (text_is(key, "caller_time")) {
            call.caller_time = value_number(value);
        } else if (text_is(key, "callee_time")) {
            call.callee_time = value_number(value);
        } else {
            value_skip(value);
        }
    }
    require(reader, call.caller != UNKNOWN && call.callee != UNKNOWN && !isnan(call.total),
            "an edge", "its caller, callee or total");
    return call;
}

static void read_calls(Reader *reader, Calls *calls) {
    value_enter_list(reader->value);
    while (value_next_item(reader->value)) {
        Call call = read_call(reader);
        array_append(reader->heap, calls, call);
    }
}

static double percent_of_total(Reader *reader, double time, FunctionId function) {
    double percent = time / metric_cost(reader->profile, reader->metric, function)->total * PERCENT;
    return isfinite(percent) ? percent : NAN;
}

static void add_edge(Reader *reader, const Call *call) {
    int64_t later_end = call->caller > call->callee ? call->caller : call->callee;
    if (later_end >= reader->node_count) {
        task_fail_at(reader->reading->task, FAULT_ERROR, call->line,
                     "an edge refers to node %lld, but the last node is %lld; "
                     "save all that profile->json returns",
                     (long long)later_end, (long long)reader->node_count - 1);
    }
    if (call->caller == ROOT_POSITION || call->callee == ROOT_POSITION) {
        return;
    }
    Profile *profile = reader->profile;
    FunctionId caller = (FunctionId)(call->caller - 1);
    FunctionId callee = (FunctionId)(call->callee - 1);
    size_t known_count = profile->edges.count;
    EdgeId id = profile_intern_edge(profile, caller, callee);
    if (id < known_count) {
        return;
    }
    *metric_edge_total(profile, reader->metric, id) = call->total;
    profile->edges.items[id].pct_of_caller = percent_of_total(reader, call->callee_time, caller);
    profile->edges.items[id].pct_of_callee = percent_of_total(reader, call->caller_time, callee);
}

static void add_edges(Reader *reader, const Calls *calls) {
    for (size_t i = 0; i < calls->count; i++) {
        task_step(reader->reading->task);
        add_edge(reader, &calls->items[i]);
    }
}

/* Nodes. */

/* `source` is "path:line:column", "path::position" or a path. False for a bare path. */
static bool set_source(Profile *profile, Function *function, Text source) {
    Text path = source;
    int64_t line = NO_LINE;
    int64_t last = NO_LINE;
    bool has_place = take_number_suffix(&path, &last) &&
                     (text_take_suffix(&path, ":") || take_number_suffix(&path, &line));
    function->file = profile_optional_string(profile, has_place ? path : source);
    function->line = to_line(line);
    function->col = line == NO_LINE ? NO_LINE : to_line(last);
    return has_place;
}

/* Racket names some anonymous functions by where they are. */
static void set_source_from_name(Profile *profile, Function *function) {
    Text name = profile_text(profile, function->name);
    Text rest = name;
    int64_t last = 0;
    Function located = *function;
    if (take_number_suffix(&rest, &last) && set_source(profile, &located, name)) {
        *function = located;
    }
}

static StringId read_thread_ids(Reader *reader) {
    Buffer *extra = &reader->extra;
    extra->len = 0;
    json_put_key(extra, text_of("thread_ids"));
    buffer_add_char(extra, '[');
    value_enter_list(reader->value);
    for (const char *separator = ""; value_next_item(reader->value); separator = ",") {
        buffer_add_string(extra, separator);
        buffer_add_integer(extra, read_count(reader));
    }
    buffer_add_char(extra, ']');
    return profile_string(reader->profile, json_end_object(extra));
}

static void add_node(Reader *reader, Function function, Cost cost) {
    Profile *profile = reader->profile;
    if (reader->node_count++ == ROOT_POSITION) {
        require(reader, function.name == NO_STRING && function.file == NO_STRING,
                "the list of nodes", "the nameless root that comes first");
        return;
    }
    require(reader, !isnan(cost.self) && !isnan(cost.total), "a node", "its self or total");
    if (function.name == NO_STRING) {
        function.name = profile_string(profile, text_of("???"));
    } else if (function.file == NO_STRING) {
        set_source_from_name(profile, &function);
    }
    FunctionId id = profile_add_function(profile, function);
    *metric_cost(profile, reader->metric, id) = cost;
}

static void read_node(Reader *reader) {
    RacketValue value = reader->value;
    Function function = function_named(NO_STRING);
    Cost cost = UNKNOWN_COST;
    value_enter_table(value);
    for (Text key; value_next_key(value, &key);) {
        if (text_is(key, "id")) {
            function.name = profile_optional_string(reader->profile, value_text(value));
        } else if (text_is(key, "src")) {
            (void)set_source(reader->profile, &function, value_text(value));
        } else if (text_is(key, "self")) {
            cost.self = value_number(value);
        } else if (text_is(key, "total")) {
            cost.total = value_number(value);
        } else if (text_is(key, "callers")) {
            read_calls(reader, &reader->callers);
        } else if (text_is(key, "callees")) {
            read_calls(reader, &reader->callees);
        } else if (text_is(key, "thread_ids")) {
            function.extra = read_thread_ids(reader);
        } else {
            value_skip(value);
        }
    }
    add_node(reader, function, cost);
}

/* The profile. */

static void read_nodes(Reader *reader) {
    if (reader->node_count) {
        input_fail(reader->reading->input,
                   "the profile has two lists of nodes; check that the file is undamaged");
    }
    value_enter_list(reader->value);
    while (value_next_item(reader->value)) {
        read_node(reader);
    }
}

static void read_thread_time(Reader *reader, Buffer *meta) {
    buffer_add_char(meta, '{');
    value_enter_table(reader->value);
    for (Text key; value_next_key(reader->value, &key);) {
        if (text_is(key, "id") || text_is(key, "time")) {
            json_put_key(meta, key);
            json_put_number(meta, value_number(reader->value));
        } else {
            value_skip(reader->value);
        }
    }
    buffer_add_char(meta, '}');
}

/* After `profile-merge` these are in no order, so each keeps its id. */
static void read_thread_times(Reader *reader) {
    Buffer *meta = &reader->profile->meta;
    json_put_key(meta, text_of("thread_times"));
    buffer_add_char(meta, '[');
    size_t count = 0;
    value_enter_list(reader->value);
    for (; value_next_item(reader->value); count++) {
        buffer_add_string(meta, count ? "," : "");
        read_thread_time(reader, meta);
    }
    buffer_add_char(meta, ']');
    json_put_number_member(meta, "threads", (double)count);
}

static void read_profile_member(Reader *reader, Text key) {
    if (!reader->profile) {
        reader->profile = reading_add_profile(reader->reading, false);
        reader->metric = profile_add_metric(reader->profile, text_of("time"), text_of("ms"));
    }
    if (text_is(key, "nodes")) {
        read_nodes(reader);
    } else if (text_is(key, "thread_times")) {
        read_thread_times(reader);
    } else if (text_is(key, "total_time")) {
        metric_state_total(reader->metric, value_number(reader->value));
    } else if (text_is(key, "sample_number")) {
        reader->metric->samples_taken = read_count(reader);
    } else {
        json_put_number_member(&reader->profile->meta, "cpu_time", value_number(reader->value));
    }
}

static void complete_profile(Reader *reader) {
    Metric *metric = reader->metric;
    require(reader, reader->node_count && metric->total_is_stated, "the profile",
            "its nodes or total_time");
    /* An edge is listed at both ends, except that `profile-merge` loses the callees. */
    add_edges(reader, &reader->callers);
    add_edges(reader, &reader->callees);
    if (metric->samples_taken > 0 && metric->total > 0) {
        metric->counting = COUNT_BY_PERIOD;
        metric->period = metric->total / (double)metric->samples_taken;
    }
}

/* NULL if the value has none of a profile's keys. */
static Profile *read_value(Reading *reading, bool is_json) {
    Heap *heap = heap_child(reading->scratch);
    Datum datum = {.input = reading->input, .token = {.heap = heap}};
    Reader reader = {.reading = reading, .heap = heap, .extra = {.heap = heap}};
    if (is_json) {
        reader.value.json = json_open(heap, reading->input);
    } else {
        reader.value.datum = &datum;
    }
    value_enter_table(reader.value);
    for (Text key; value_next_key(reader.value, &key);) {
        if (racket_is_profile_key(key)) {
            read_profile_member(&reader, key);
        } else {
            value_skip(reader.value);
        }
    }
    if (reader.profile) {
        complete_profile(&reader);
    }
    heap_release(heap);
    return reader.profile;
}

static void warn_of_stray_edges(RacketSearch *search, Profile *profile) {
    if (profile && search->stray_line) {
        profile_lose(profile, search->stray_line,
                     "here is a part of a profile whose start is missing or not as profile->json "
                     "has it; it is left out");
        search->stray_line = 0;
    }
}

static void read_racket_json(Reading *reading) {
    RacketSearch search = {.input = reading->input, .heap = reading->scratch};
    Profile *profile = NULL;
    while (racket_find_value(&search)) {
        profile = read_value(reading, *reading->input->pos == '{');
        warn_of_stray_edges(&search, profile);
    }
    warn_of_stray_edges(&search, profile);
}

const Format racket_json_format = {
    .name = "racket-json",
    .description = "Racket's profile->json, as JSON or as a printed #hash",
    .produced_by = "(profile-thunk run #:render (lambda (p order) (write-json (profile->json p))))",
    .has_stacks = false,
    .sniff_json = racket_sniff_json,
    .sniff_text = racket_sniff_value,
    .can_be_deep_in_text = true,
    .clues = {"\"sample_number\"", "(sample_number", "\"cpu_time\":"},
    .read = read_racket_json,
};
