/* The value of Racket's `profile->json`, saved as JSON or printed as #hash(...). */
#include "syntax/json.h"
#include "base/json_write.h"
#include "base/number.h"
#include "model/place.h"
#include "read/format.h"
#include "syntax/datum.h"

enum {
    ROOT_POSITION = 0 /* the first node stands for the caller of all, and is left out */
};

/* Values, in either spelling. */

/* One of the two is set. */
typedef struct {
    Json *json;
    Datum *datum;
} RacketValue;

static void value_enter_table(RacketValue value) {
    if (value.json) {
        json_enter_object(value.json);
    } else {
        datum_enter_table(value.datum);
    }
}

static bool value_next_key(RacketValue value, Text *key) {
    return value.json ? json_next_key(value.json, key) : datum_next_key(value.datum, key);
}

static void value_enter_list(RacketValue value) {
    if (value.json) {
        json_enter_array(value.json);
    } else {
        datum_enter_list(value.datum);
    }
}

static bool value_next_item(RacketValue value) {
    return value.json ? json_next_item(value.json) : datum_next_item(value.datum);
}

/* NO_TEXT for false or null. */
static Text value_text(RacketValue value) {
    if (!value.json) {
        return datum_text(value.datum);
    }
    JsonType type = json_peek(value.json);
    if (type == JSON_BOOLEAN || type == JSON_NULL) {
        json_skip(value.json);
        return NO_TEXT;
    }
    return json_string(value.json);
}

static double value_number(RacketValue value) {
    return value.json ? json_number(value.json) : datum_number(value.datum);
}

static void value_skip(RacketValue value) {
    if (value.json) {
        json_skip(value.json);
    } else {
        datum_skip(value.datum);
    }
}

/* An edge as the file has it. Its ends may come later. */
typedef struct {
    int64_t caller;
    int64_t callee;
    double total;
    double caller_time; /* a share of the callee's total, despite its name */
    double callee_time; /* a share of the caller's */
    int64_t line;
} RacketCall;

typedef ARRAY(RacketCall) RacketCalls;

typedef struct {
    Reading *reading;
    Heap *heap; /* for this one value */
    RacketValue value;
    Profile *profile;
    Metric *metric;
    int64_t node_count;  /* with the root */
    RacketCalls callers; /* from all nodes' lists of that name */
    RacketCalls callees;
    Buffer extra;
} RacketValueReader;

static void require(const RacketValueReader *reader, bool is_there, const char *owner,
                    const char *keys) {
    if (!is_there) {
        input_fail(reader->reading->input, "%s lacks %s; save all that profile->json returns",
                   owner, keys);
    }
}

static int64_t read_count(RacketValueReader *reader) {
    double number = value_number(reader->value);
    if (number < 0 || !is_whole(number)) {
        input_fail(reader->reading->input, "a count or id is negative, too large or not whole; "
                                           "check that the file is undamaged");
    }
    return (int64_t)number;
}

/* Edges. */

static RacketCall read_call(RacketValueReader *reader) {
    RacketValue value = reader->value;
    RacketCall call = {UNKNOWN, UNKNOWN, NAN, NAN, NAN, NO_POSITION};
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

static void read_calls(RacketValueReader *reader, RacketCalls *calls) {
    value_enter_list(reader->value);
    while (value_next_item(reader->value)) {
        RacketCall call = read_call(reader);
        array_append(reader->heap, calls, call);
    }
}

static double percent_of_total(RacketValueReader *reader, double time, FunctionId function) {
    double percent = time / metric_cost(reader->profile, reader->metric, function)->total * PERCENT;
    return isfinite(percent) ? percent : NAN;
}

static void add_edge(RacketValueReader *reader, const RacketCall *call) {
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

static void add_edges(RacketValueReader *reader, const RacketCalls *calls) {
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
    path = has_place ? path : source;
    function->file = is_cut_to_nothing(path) ? NO_STRING : profile_optional_string(profile, path);
    function->line = to_line(line);
    function->col = line == NO_LINE ? NO_LINE : to_line(last);
    return has_place;
}

/* Racket names some anonymous functions by where they are, and a module's body by its file. */
static void set_source_from_name(Profile *profile, Function *function) {
    Text name = profile_text(profile, function->name);
    Text rest = name;
    int64_t last = 0;
    Function located = *function;
    Text body = path_of_module_body(name);
    if (body.len) {
        function->file = profile_optional_string(profile, body);
    } else if (take_number_suffix(&rest, &last) && set_source(profile, &located, name)) {
        *function = located;
    }
}

static StringId read_thread_ids(RacketValueReader *reader) {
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

static void add_node(RacketValueReader *reader, Function function, Cost cost) {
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

static void read_node(RacketValueReader *reader) {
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

static void read_nodes(RacketValueReader *reader) {
    if (reader->node_count) {
        input_fail(reader->reading->input,
                   "the profile has two lists of nodes; check that the file is undamaged");
    }
    value_enter_list(reader->value);
    while (value_next_item(reader->value)) {
        read_node(reader);
    }
}

static void read_thread_time(RacketValueReader *reader, Buffer *meta) {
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
static void read_thread_times(RacketValueReader *reader) {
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

static void read_profile_member(RacketValueReader *reader, Text key) {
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

static void complete_profile(RacketValueReader *reader) {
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

static bool is_profile_key(Text key) {
    static const char *const KEYS[] = {"cpu_time", "nodes", "sample_number", "thread_times",
                                       "total_time"};
    return text_is_one_of(key, KEYS, COUNT_OF(KEYS));
}

/* The input is at its "{" or "#". */
static void read_profile(Reading *reading) {
    Heap *heap = heap_child(reading->scratch);
    Datum datum = {.input = reading->input, .token = {.heap = heap}};
    RacketValueReader reader = {.reading = reading, .heap = heap, .extra = {.heap = heap}};
    if (*reading->input->pos == '{') {
        reader.value.json = json_open(heap, reading->input);
    } else {
        reader.value.datum = &datum;
    }
    reader.profile = reading_add_profile(reading, false);
    reader.metric = profile_add_metric(reader.profile, text_of("time"), text_of("ms"));
    value_enter_table(reader.value);
    for (Text key; value_next_key(reader.value, &key);) {
        if (is_profile_key(key)) {
            read_profile_member(&reader, key);
        } else {
            value_skip(reader.value);
        }
    }
    complete_profile(&reader);
    heap_release(heap);
}

/* As JSON. */

enum {
    LOOKAHEAD = 2 * KIB, /* enough to tell a profile from another value, unless keys were added */
    LOOKAHEAD_GROWTH = 8,
    LONGEST_LOOKAHEAD = 16 * MIB,
    DEEPEST_PROFILE = 16, /* in other JSON */
    NODE_DEPTH = 2,       /* of keys, below the profile's */
    EDGE_DEPTH = 4,
};

static bool has_profile_at(const JsonOutline *outline, int depth) {
    return json_outline_has(outline, depth, "nodes") &&
           (json_outline_has(outline, depth + EDGE_DEPTH, "caller_time") ||
            json_outline_has(outline, depth + EDGE_DEPTH, "callee_time") ||
            json_outline_has(outline, depth, "sample_number") ||
            (json_outline_has(outline, depth + NODE_DEPTH, "thread_ids") &&
             json_outline_has(outline, depth + NODE_DEPTH, "callers")));
}

static Text first_json_key(Text text) {
    Text key = NO_TEXT;
    if (text_take_prefix(&text, "{")) {
        text = text_trim_start(text_head(text, LOOKAHEAD));
        (void)(text_take_prefix(&text, "\"") && text_take_field(&text, '"', &key));
    }
    return key;
}

/* One that is damaged before the keys that tell is taken too, so that the reader says so. */
static bool is_json_profile(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    if (has_profile_at(outline, 1)) {
        return true;
    }
    if (json_outline_is_closed(outline) || !text_is(first_json_key(probe->head), "cpu_time")) {
        return false;
    }
    if (json_outline_is_cut(outline)) {
        return probe->is_whole;
    }
    return json_outline_has(outline, 1, "nodes") || text_find(probe->head, "\"caller_time\"");
}

static Bid bid_json(const Probe *probe) {
    if (is_json_profile(probe)) {
        return bid_at(BID_STRONG, NULL);
    }
    for (int depth = 2; depth <= DEEPEST_PROFILE; depth++) {
        if (has_profile_at(probe->outline, depth)) {
            return bid_at(BID_FAIR, NULL);
        }
    }
    return NO_BID;
}

static bool is_at_json_profile(const Reading *reading, size_t longest_lookahead) {
    for (size_t size = LOOKAHEAD;; size *= LOOKAHEAD_GROWTH) {
        Probe probe = {.is_whole = !input_need(reading->input, size + 1)};
        probe.head = text_head(input_window(reading->input), size);
        Heap *heap = heap_child(reading->scratch);
        probe.outline = json_outline(heap, probe.head);
        bool is_profile = is_json_profile(&probe);
        bool goes_on = !probe.is_whole && json_outline_is_cut(probe.outline);
        heap_release(heap);
        if (is_profile || !goes_on || size >= longest_lookahead) {
            return is_profile;
        }
    }
}

static bool is_at_inner_json_profile(const Reading *reading) {
    (void)input_need(reading->input, LOOKAHEAD);
    return is_profile_key(first_json_key(input_window(reading->input))) &&
           is_at_json_profile(reading, LOOKAHEAD);
}

/* Passes over a value of the user's own, and reads the profiles in it. */
static void read_inner_json_profiles(Reading *reading) {
    Input *input = reading->input;
    int64_t depth = 0;
    bool is_in_string = false;
    bool is_escaped = false;
    do {
        task_step(reading->task);
        char next = *input->pos;
        if (next == '{' && !is_in_string && depth && is_at_inner_json_profile(reading)) {
            read_profile(reading);
            continue;
        }
        if (!is_in_string) {
            depth += (next == '{' || next == '[') - (next == '}' || next == ']');
        }
        is_in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        input->line += next == '\n';
        input->pos++;
    } while (depth > 0 && input_need(input, 1));
    if (depth > 0) {
        input_fail(input, "the JSON is cut off; copy or record the whole file again");
    }
}

static void read_json(Reading *reading) {
    input_begin_line(reading->input);
    if (is_at_json_profile(reading, LONGEST_LOOKAHEAD)) {
        read_profile(reading);
    } else if (input_need(reading->input, 1)) {
        read_inner_json_profiles(reading);
    }
}

/* As Racket prints it. */

enum {
    KEYS_APART = 512 /* at most, of two that are printed one after the other */
};

static bool starts_profile_table(Text text, bool is_whole) {
    bool is_near_end = is_whole && text.len < LOOKAHEAD;
    text = text_head(text, LOOKAHEAD);
    Text key = datum_first_key(text);
    if (!is_profile_key(key)) {
        return false;
    }
    bool is_cut_early = is_near_end && text_is(key, "cpu_time") && !text_find(text, "))");
    text = datum_first_table(text);
    return is_cut_early || text_find(text, "(calle") || text_find(text, "(thread_") ||
           text_find(text, "(sample_number");
}

/* What follows the nodes, in either spelling. Outside a profile it shows that a start is lost. */
static bool starts_end_of_profile(Text text) {
    if (text_take_prefix(&text, "(sample_number . ")) {
        return text.len && is_digit(text.ptr[0]);
    }
    return text_take_prefix(&text, "\"sample_number\":") &&
           text_find(text_head(text, KEYS_APART), "\"thread_times\":");
}

static const char *find_end_of_profile(Text text) {
    for (Text rest = text;;) {
        const char *key = text_find(rest, "sample_number");
        if (!key) {
            return NULL;
        }
        if (key > text.ptr && starts_end_of_profile(text_between(key - 1, text_end(text)))) {
            return key - 1;
        }
        rest = text_between(key + 1, text_end(text));
    }
}

static const char *find_profile_table(const Probe *probe) {
    Text rest = probe->head;
    for (const char *at; (at = text_find_char(rest, '#')); rest = text_from(rest, 1)) {
        rest = text_between(at, text_end(rest));
        if (starts_profile_table(rest, probe->is_whole)) {
            return at;
        }
    }
    return NULL;
}

static Bid bid_printed(const Probe *probe) {
    Text head = probe->head;
    const char *table = find_profile_table(probe);
    const char *end = find_end_of_profile(table ? text_between(head.ptr, table) : head);
    const char *start = end ? end : table;
    if (!start) {
        return NO_BID;
    }
    /* Indentation, a quote and the lists around the value are no log's prefix. */
    while (start > head.ptr && text_find_char(text_of(" '("), start[-1])) {
        start--;
    }
    return bid_at(BID_STRONG, start);
}

static void read_printed(Reading *reading) {
    Input *input = reading->input;
    input_begin_line(input);
    while (input_need(input, 1)) {
        task_step(reading->task);
        char next = *input->pos;
        if (next == '#' || next == '(' || next == '"') {
            bool is_whole = !input_need(input, LOOKAHEAD);
            if (starts_profile_table(input_window(input), is_whole)) {
                read_profile(reading);
                continue;
            }
            if (starts_end_of_profile(input_window(input))) {
                input_fail(input, "here ends a profile whose start is missing or mixed with other "
                                  "text; save it in a file of its own, or delete it");
            }
        }
        input->line += next == '\n';
        input->pos++;
    }
}

const Format racket_json_format = {
    .name = "racket-json",
    .description = "Racket's profile->json, as JSON or as a printed #hash",
    .produced_by = "(profile-thunk run #:render (lambda (p order) (write-json (profile->json p))))",
    .syntax = SYNTAX_JSON,
    .bid = bid_json,
    .read = read_json,
};

const Format racket_hash_format = {
    .name = "racket-json",
    .syntax = SYNTAX_REPORT,
    .bid = bid_printed,
    .signs = {"(cpu_time", "(callees", "(callers", "(thread_", "(sample_number",
              "\"sample_number\""},
    .read = read_printed,
};
