/* What dump_stats writes:
 *
 *     {(file, line, name): (primitive calls, calls, self, total, callers), ...}
 *
 * `callers` has the same keys. cProfile gives each (calls, primitive calls, self, total), with the
 * counts the other way round; the profile module gives just the calls.
 *
 * The sampling profiler's keys are running lines. Its counts are samples: with the line innermost,
 * with it anywhere on the stack, and for a caller, of that call. */
#include "base/json_write.h"
#include "formats/pstats/pstats.h"
#include "model/units.h"
#include "syntax/marshal.h"

enum {
    KEY_FILE,
    KEY_LINE,
    KEY_NAME,
    KEY_SIZE
};
enum {
    STAT_PRIMITIVE_CALLS,
    STAT_CALLS,
    STAT_SELF,
    STAT_TOTAL,
    STAT_CALLERS,
    STAT_SIZE
};
enum {
    CALLER_CALLS,
    CALLER_PRIMITIVE_CALLS,
    CALLER_SELF,
    CALLER_TOTAL,
    CALLER_SIZE
};

typedef struct {
    Task *task;
    const Marshal *marshal;
    Profile *profile;
    Metric *metric;
    StringId *strings;        /* the profile's, by the marshal's, so that each is hashed once */
    int64_t *primitive_calls; /* by FunctionId */
    FunctionId *functions;    /* by the marshal's values, for keys that have been read */
    bool is_sampled;
    size_t callers_read;
    Buffer json;
} PstatsDump;

static _Noreturn void fail_at(const PstatsDump *dump, const MarshalValue *value,
                              const char *wanted) {
    task_fail_at(dump->task, FAULT_ERROR, value->offset,
                 "expected %s; the file is damaged, or was not written by dump_stats", wanted);
}

static const MarshalValue *item(const PstatsDump *dump, const MarshalValue *container,
                                size_t index) {
    return marshal_item(dump->marshal, container, index);
}

static bool is_tuple(const MarshalValue *value, size_t size) {
    return value->type == MARSHAL_SEQUENCE && value->count == size;
}

static int64_t as_count(const PstatsDump *dump, const MarshalValue *value) {
    if (value->type != MARSHAL_INTEGER || value->integer < 0) {
        fail_at(dump, value, "a number of calls that fits 64 bits");
    }
    return value->integer;
}

static double as_seconds(const PstatsDump *dump, const MarshalValue *value) {
    if (value->type == MARSHAL_INTEGER) {
        return (double)value->integer;
    }
    if (value->type != MARSHAL_REAL || !isfinite(metric_scale(dump->metric, value->real))) {
        fail_at(dump, value, "a finite time");
    }
    return value->real;
}

static StringId as_string(const PstatsDump *dump, const MarshalValue *value) {
    /* `python -m profile` puts the program's code where the name of its root would be. */
    if (value->type == MARSHAL_CODE) {
        return profile_string(dump->profile, text_of("<code object>"));
    }
    if (value->type != MARSHAL_STRING) {
        fail_at(dump, value, "a function's name or file");
    }
    StringId *string = &dump->strings[value->string];
    if (*string == NO_STRING) {
        *string =
            profile_string(dump->profile, strings_text(&dump->marshal->strings, value->string));
    }
    return *string;
}

/* A new function stays absent until its own entry is read. */
static FunctionId read_key(const PstatsDump *dump, const MarshalValue *key) {
    if (!is_tuple(key, KEY_SIZE) || item(dump, key, KEY_LINE)->type != MARSHAL_INTEGER) {
        fail_at(dump, key, "a function as (file, line, name)");
    }
    StringId name = as_string(dump, item(dump, key, KEY_NAME));
    StringId file = as_string(dump, item(dump, key, KEY_FILE));
    Function function =
        pstats_function(dump->profile, name, file, item(dump, key, KEY_LINE)->integer);
    function.is_absent = true;
    return profile_intern_function(dump->profile, function);
}

/* A caller is as a rule a reference to a key that has been read. */
static FunctionId as_function(const PstatsDump *dump, const MarshalValue *key) {
    FunctionId *function = &dump->functions[key - dump->marshal->values.items];
    if (*function == NO_ID) {
        *function = read_key(dump, key);
    }
    return *function;
}

/* Python's sampling profiler adds this key, and puts samples where the calls would be. */
static bool is_sampled_mark(const PstatsDump *dump, const MarshalValue *key) {
    const MarshalValue *word = is_tuple(key, 1) ? item(dump, key, 0) : NULL;
    return word && word->type == MARSHAL_STRING &&
           text_is(strings_text(&dump->marshal->strings, word->string), "__sampled__");
}

static void add_time(double *sum, double seconds) {
    *sum = isnan(*sum) ? seconds : *sum + seconds;
}

/* Two keys can be one function: cProfile and profile give built-in ones different files. */
static void read_function(PstatsDump *dump, const MarshalValue *key, const MarshalValue *stat) {
    FunctionId id = as_function(dump, key);
    if (!is_tuple(stat, STAT_SIZE) || item(dump, stat, STAT_CALLERS)->type != MARSHAL_DICT) {
        fail_at(dump, stat, "two counts, two times and the callers");
    }
    Cost *cost = metric_cost(dump->profile, dump->metric, id);
    add_time(&cost->self, as_seconds(dump, item(dump, stat, STAT_SELF)));
    add_time(&cost->total, as_seconds(dump, item(dump, stat, STAT_TOTAL)));
    Function *function = &dump->profile->functions.items[id];
    function->is_absent = false;
    if (dump->is_sampled) {
        int64_t self = as_count(dump, item(dump, stat, STAT_PRIMITIVE_CALLS));
        add_calls(dump->task, &dump->metric->samples_taken, self);
        pstats_begin_sampled_extra(&dump->json, self, as_count(dump, item(dump, stat, STAT_CALLS)));
        function->extra = profile_string(dump->profile, json_end_object(&dump->json));
        return;
    }
    add_calls(dump->task, &function->calls, as_count(dump, item(dump, stat, STAT_CALLS)));
    add_calls(dump->task, &dump->primitive_calls[id],
              as_count(dump, item(dump, stat, STAT_PRIMITIVE_CALLS)));
    pstats_begin_extra(&dump->json, dump->primitive_calls[id]);
    function->extra = profile_string(dump->profile, json_end_object(&dump->json));
}

/* Python's clock has no finer digits, and printing a double in full costs more than all the rest.
 */
static double ms_to_the_nanosecond(double seconds) {
    return round(seconds * NANOSECONDS_PER_SECOND) / NANOSECONDS_PER_MS;
}

static void read_call(PstatsDump *dump, EdgeId id, const MarshalValue *call) {
    Profile *profile = dump->profile;
    Edge *edge = &profile->edges.items[id];
    if (!is_tuple(call, CALLER_SIZE)) {
        add_calls(dump->task, &edge->calls, as_count(dump, call));
        return;
    }
    add_time(metric_edge_total(profile, dump->metric, id),
             as_seconds(dump, item(dump, call, CALLER_TOTAL)));
    add_calls(dump->task, &edge->calls, as_count(dump, item(dump, call, CALLER_CALLS)));
    double self = as_seconds(dump, item(dump, call, CALLER_SELF));
    pstats_begin_extra(&dump->json, as_count(dump, item(dump, call, CALLER_PRIMITIVE_CALLS)));
    json_put_number_member(&dump->json, "self", ms_to_the_nanosecond(self));
    edge->extra = profile_string(profile, json_end_object(&dump->json));
}

/* A sample counts once for each time that its stack has the call, so recursion can take a call past
 * the totals of its ends. */
static void read_sampled_call(PstatsDump *dump, EdgeId id, const MarshalValue *call,
                              const MarshalValue *callee_stat) {
    Profile *profile = dump->profile;
    double samples = (double)as_count(dump, call);
    double callee_samples = (double)as_count(dump, item(dump, callee_stat, STAT_CALLS));
    double seconds = as_seconds(dump, item(dump, callee_stat, STAT_TOTAL));
    if (samples < callee_samples) {
        seconds = seconds / callee_samples * samples;
    }
    const Cost *caller = metric_cost(profile, dump->metric, profile->edges.items[id].caller);
    add_time(metric_edge_total(profile, dump->metric, id), fmin(seconds, caller->total));
}

static void read_callers(PstatsDump *dump, FunctionId callee, const MarshalValue *stat) {
    Profile *profile = dump->profile;
    const MarshalValue *callers = item(dump, stat, STAT_CALLERS);
    /* With references to one dict, a small file could stand for any number of edges. */
    dump->callers_read += callers->count;
    if (dump->callers_read > dump->marshal->items.count) {
        fail_at(dump, callers, "each function to have its own dict of callers");
    }
    for (size_t i = 0; i < callers->count; i += 2) {
        task_step(dump->task);
        size_t known = profile->functions.count;
        const MarshalValue *key = item(dump, callers, i);
        FunctionId caller = as_function(dump, key);
        if (caller == known) {
            profile_warn(profile, key->offset,
                         "the caller '%.*s' has no entry; it is only in edges",
                         QUOTED(profile_text(profile, profile->functions.items[caller].name)));
        }
        EdgeId edge = profile_intern_edge(profile, caller, callee);
        if (dump->is_sampled) {
            read_sampled_call(dump, edge, item(dump, callers, i + 1), stat);
        } else {
            read_call(dump, edge, item(dump, callers, i + 1));
        }
    }
}

static void describe_dump(const PstatsDump *dump) {
    Profile *profile = dump->profile;
    if (dump->is_sampled) {
        pstats_mark_sampled(profile);
        return;
    }
    int64_t calls = 0;
    int64_t primitive_calls = 0;
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        add_calls(dump->task, &calls, profile->functions.items[id].calls);
        add_calls(dump->task, &primitive_calls, dump->primitive_calls[id]);
    }
    json_put_number_member(&profile->meta, "calls", (double)calls);
    json_put_number_member(&profile->meta, "primitive_calls", (double)primitive_calls);
}

/* All functions come before any caller, so that ids follow the order of the file. */
static void read_stats(PstatsDump *dump, const MarshalValue *stats) {
    for (size_t i = 0; i < stats->count; i += 2) {
        dump->is_sampled |= is_sampled_mark(dump, item(dump, stats, i));
    }
    for (size_t i = 0; i < stats->count; i += 2) {
        task_step(dump->task);
        if (!is_sampled_mark(dump, item(dump, stats, i))) {
            read_function(dump, item(dump, stats, i), item(dump, stats, i + 1));
        }
    }
    describe_dump(dump);
    for (size_t i = 0; i < stats->count; i += 2) {
        task_step(dump->task);
        if (!is_sampled_mark(dump, item(dump, stats, i))) {
            read_callers(dump, as_function(dump, item(dump, stats, i)), item(dump, stats, i + 1));
        }
    }
}

static void read_dumps(Reading *reading) {
    do {
        Heap *heap = heap_child(reading->scratch);
        const Marshal *marshal = marshal_read(heap, reading->input);
        const MarshalValue *stats = marshal->values.items;
        PstatsDump dump = {.task = reading->task,
                           .marshal = marshal,
                           .profile = reading_add_profile(reading, false),
                           .strings = HEAP_ARRAY(heap, StringId, marshal->strings.texts.count + 1),
                           .json.heap = heap};
        if (stats->type != MARSHAL_DICT) {
            fail_at(&dump, stats, "a dict of functions");
        }
        dump.functions = HEAP_ARRAY(heap, FunctionId, marshal->values.count);
        for (size_t i = 0; i < marshal->values.count; i++) {
            dump.functions[i] = NO_ID;
        }
        dump.primitive_calls = HEAP_ARRAY(heap, int64_t, stats->count / 2);
        dump.metric = profile_add_metric(dump.profile, text_of("time"), text_of("seconds"));
        read_stats(&dump, stats);
        heap_release(heap);
    } while (input_need(reading->input, 1));
}

static bool starts_as_dump(Text bytes) {
    uint32_t size;
    if (!marshal_take_start(&bytes, MARSHAL_DICT, &size)) {
        return false;
    }
    if (text_is(bytes, "0")) {
        return true;
    }
    if (!marshal_take_start(&bytes, MARSHAL_SEQUENCE, &size) || size != KEY_SIZE ||
        !marshal_take_start(&bytes, MARSHAL_STRING, &size)) {
        return false;
    }
    bool is_cut = bytes.len <= sizeof(int32_t);
    return is_cut || marshal_take_start(&bytes, MARSHAL_INTEGER, &size);
}

static Bid bid_for_dump(const Probe *probe) {
    return strong_bid_if(starts_as_dump(probe->head));
}

const Format pstats_format = {
    .name = "pstats",
    .description = "Python's cProfile and profile, as saved or as printed",
    .produced_by = "python -m cProfile -o prog.pstats prog.py",
    .syntax = SYNTAX_BINARY,
    .bid = bid_for_dump,
    .read = read_dumps,
};
