/* The clock, the names and the labels of a trace. */
#include "base/json_write.h"
#include "formats/trace/trace.h"
#include "model/units.h"

/* Beyond any clock that counts in 64 bits. */
static const double LATEST_TIME = 2e19;

double trace_time(Trace *trace, double microseconds) {
    if (!(fabs(microseconds) < LATEST_TIME)) {
        task_fail(trace->task, "a time in the trace overflows 64 bits; record it again");
    }
    if (isnan(trace->base)) {
        trace->base = floor(microseconds);
    }
    double time = rint((microseconds - trace->base) * NANOSECONDS_PER_MICROSECOND);
    if (time < trace->first) {
        trace->first = time;
    }
    if (time > trace->last) {
        trace->last = time;
    }
    return time;
}

StringId trace_keep_text(Trace *trace, Text text) {
    return text.len ? strings_intern(trace->heap, &trace->texts, text) : NO_STRING;
}

/* Some writers give a name as a number, or as null. */
StringId trace_read_text(Trace *trace, Json *json) {
    JsonType type = json_peek(json);
    if (type == JSON_STRING) {
        return trace_keep_text(trace, json_string(json));
    }
    trace->draft.len = 0;
    json_copy(json, &trace->draft);
    return type == JSON_NULL ? NO_STRING : trace_keep_text(trace, buffer_text(&trace->draft));
}

Function trace_function(Trace *trace, StringId name) {
    Text text = strings_text(&trace->texts, name);
    return function_named(profile_string(trace->profile, text.len ? text : text_of("(unnamed)")));
}

uint32_t *trace_ids_by_name(const Trace *trace) {
    size_t count = trace->texts.texts.count + 1;
    uint32_t *ids = HEAP_ARRAY(trace->heap, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        ids[i] = NO_ID;
    }
    return ids;
}

Json *trace_open_args(Heap *heap, Text args, int64_t line) {
    Input *input = input_from_text(heap, args);
    Json *json = json_open(heap, input);
    input->line = line;
    return json;
}

/* A parser that stands before the first of the members. */
static Json *open_members(Heap *heap, Text members) {
    Buffer object = {.heap = heap};
    buffer_add_char(&object, '{');
    buffer_add(&object, members);
    buffer_add_char(&object, '}');
    Json *json = trace_open_args(heap, buffer_text(&object), NO_POSITION);
    json_enter_object(json);
    return json;
}

static FrameId read_py_spy_frame(Trace *trace, const TraceSpan *span) {
    Profile *profile = trace->profile;
    Function function = trace_function(trace, span->name);
    Frame frame = {.line = NO_LINE};
    Heap *heap = heap_child(trace->heap);
    Json *json = open_members(heap, strings_text(&trace->texts, span->args));
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "filename") && json_peek(json) == JSON_STRING) {
            function.file = profile_optional_string(profile, json_string(json));
        } else if (text_is(key, "line") && json_peek(json) == JSON_NUMBER) {
            frame.line = to_known_line(json_integer(json));
        } else {
            json_skip(json);
        }
    }
    heap_release(heap);
    frame.function = profile_intern_function(profile, function);
    return profile_intern_frame(profile, frame);
}

FrameId trace_py_spy_frame(Trace *trace, const TraceSpan *span) {
    FrameId *known = id_map_at(trace->heap, &trace->py_spy_frames, id_pair(span->name, span->args));
    if (*known == NO_ID) {
        *known = read_py_spy_frame(trace, span);
    }
    return *known;
}

/* Adds those of the members whose keys are new. */
static void merge_members(Heap *heap, StringTable *keys, Text members, Buffer *labels) {
    Json *json = open_members(heap, members);
    for (Text key; json_next_key(json, &key);) {
        if (strings_find(keys, key) == NO_STRING) {
            strings_intern(heap, keys, key);
            json_put_key(labels, key);
            json_copy(json, labels);
        } else {
            json_skip(json);
        }
    }
}

/* Where a B and its E have the same key, the E's value holds. */
static void put_args(Trace *trace, const TraceSpan *span) {
    Text args = strings_text(&trace->texts, span->args);
    Text end_args = strings_text(&trace->texts, span->end_args);
    if (args.len && end_args.len && span->args != span->end_args) {
        Heap *heap = heap_child(trace->heap);
        StringTable keys = {0};
        merge_members(heap, &keys, end_args, &trace->draft);
        merge_members(heap, &keys, args, &trace->draft);
        heap_release(heap);
    } else if (args.len || end_args.len) {
        buffer_add_char(&trace->draft, '{');
        buffer_add(&trace->draft, args.len ? args : end_args);
    }
}

/* `labels` is an object without its closing brace. The keys of the values in it do not count. */
static bool has_key(const Trace *trace, Text labels, const char *wanted) {
    if (!text_find(labels, wanted)) {
        return false;
    }
    Heap *heap = heap_child(trace->heap);
    Json *json = open_members(heap, text_from(labels, strlen("{")));
    bool is_found = false;
    for (Text key; !is_found && json_next_key(json, &key); json_skip(json)) {
        is_found = text_is(key, wanted);
    }
    heap_release(heap);
    return is_found;
}

/* An arg of the same name keeps its place. */
static void put_label(Trace *trace, const char *key, Text value) {
    if (value.len && !has_key(trace, buffer_text(&trace->draft), key)) {
        json_put_string_member(&trace->draft, key, value);
    }
}

ContextId trace_context(Trace *trace, uint32_t thread_index, const TraceSpan *span) {
    Profile *profile = trace->profile;
    const TraceThread *thread = &trace->threads.items[thread_index];
    const TraceProcess *process = &trace->processes.items[thread->process];
    trace->draft.len = 0;
    if (span) {
        put_args(trace, span);
        put_label(trace, "cat", strings_text(&trace->texts, span->category));
    }
    put_label(trace, "process_name",
              profile_text(profile, process->name ? process->name : process->id.word));
    Context context = {
        .pid = process->id.number,
        .tid = thread->id.number,
        .thread = thread->name ? thread->name : thread->id.word,
        .labels = profile_optional_string(profile, json_end_object(&trace->draft)),
    };
    return profile_intern_context(profile, context);
}
