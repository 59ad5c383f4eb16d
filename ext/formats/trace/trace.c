/* Chrome's trace events, as an array or under "traceEvents". */
#include "formats/trace/trace.h"

#include "base/json_write.h"
#include "base/number.h"
#include "read/json_profiles.h"

enum {
    LONGEST_TEXT_BELOW = 64 * KIB
};

static const double NANOSECONDS_PER_MS = 1e6;

/* Its members come in any order. Times are in microseconds, and NAN where it has none. */
typedef struct {
    char phase;
    StringId name; /* in Trace.texts, as is the next */
    StringId category;
    TraceId pid;
    TraceId tid;
    double ts;
    double dur;
    double tts;
    double tdur;
    StringId frame; /* these two are a sample's */
    double weight;
} TraceEvent;

typedef struct {
    Trace trace;
    Input *input;
    Buffer args; /* of the event being read */
    Buffer id;
    Arena cpu_args;
    HashIndex process_index;
    HashIndex thread_index;
    bool has_events;
    double events_left_out;
} TraceReader;

/* Without "traceEvents", "ph" and "ts" alone could be a table of measurements. */
static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    if (json_outline_has(outline, 1, "traceEvents")) {
        return bid_at(BID_STRONG, NULL);
    }
    if (!json_outline_has(outline, 2, "ph")) {
        return NO_BID;
    }
    bool has_time = json_outline_has(outline, 2, "ts");
    if (json_outline_has(outline, 2, "pid") ||
        (has_time && (json_outline_has(outline, 2, "tid") || json_outline_has(outline, 2, "dur") ||
                      json_outline_has(outline, 2, "cat")))) {
        return bid_at(BID_STRONG, NULL);
    }
    return bid_at(has_time ? BID_WEAK : BID_NONE, NULL);
}

/* Members. */

static TraceId read_id(Trace *trace, Json *json) {
    TraceId id = {.number = UNKNOWN};
    Text text;
    JsonType type = json_peek(json);
    if (type == JSON_STRING) {
        text = json_string(json);
    } else {
        /* As text, since a thread's address can pass 63 bits. */
        trace->draft.len = 0;
        json_copy(json, &trace->draft);
        text = buffer_text(&trace->draft);
    }
    if (type != JSON_NULL && !parse_integer(text, &id.number)) {
        id = (TraceId){UNKNOWN, profile_optional_string(trace->profile, text)};
    }
    return id;
}

static double read_number(const TraceReader *reader, Json *json) {
    JsonType type = json_peek(json);
    double number = NAN;
    if (type == JSON_NULL) {
        json_skip(json);
    } else if (type != JSON_STRING) {
        number = json_number(json);
    } else if (!parse_real(json_string(json), &number)) {
        input_fail(reader->input,
                   "an event's time or weight is not a number; record the trace again");
    }
    return number;
}

static char read_phase(Json *json) {
    Text phase = json_string(json);
    return (char)(phase.len == 1 ? phase.ptr[0] : '?');
}

static void read_member(TraceReader *reader, Json *json, Text key, TraceEvent *event) {
    Trace *trace = &reader->trace;
    if (text_is(key, "ph")) {
        event->phase = read_phase(json);
    } else if (text_is(key, "name")) {
        event->name = trace_read_text(trace, json);
    } else if (text_is(key, "cat")) {
        event->category = trace_read_text(trace, json);
    } else if (text_is(key, "pid")) {
        event->pid = read_id(trace, json);
    } else if (text_is(key, "tid")) {
        event->tid = read_id(trace, json);
    } else if (text_is(key, "ts")) {
        event->ts = read_number(reader, json);
    } else if (text_is(key, "dur")) {
        event->dur = read_number(reader, json);
    } else if (text_is(key, "tts")) {
        event->tts = read_number(reader, json);
    } else if (text_is(key, "tdur")) {
        event->tdur = read_number(reader, json);
    } else if (text_is(key, "args")) {
        reader->args.len = 0;
        json_copy(json, &reader->args);
    } else if (text_is(key, "sf")) {
        event->frame = trace_read_text(trace, json);
    } else if (text_is(key, "weight")) {
        event->weight = read_number(reader, json);
    } else if (text_is(key, "id")) {
        json_copy(json, &reader->id);
    } else {
        json_skip(json);
    }
}

/* Threads. */

static bool same_id(TraceId a, TraceId b) {
    return a.number == b.number && a.word == b.word;
}

static uint32_t find_process(TraceReader *reader, TraceId pid) {
    Trace *trace = &reader->trace;
    uint64_t hash = hash_mix(id_pair(pid.word, 0), (uint64_t)pid.number);
    HashProbe probe = hash_probe(&reader->process_index, hash);
    for (uint32_t at; hash_next(&probe, &at);) {
        if (same_id(trace->processes.items[at].id, pid)) {
            return at;
        }
    }
    hash_insert(trace->heap, &reader->process_index, hash, (uint32_t)trace->processes.count);
    array_append(trace->heap, &trace->processes, (TraceProcess){.id = pid});
    return (uint32_t)trace->processes.count - 1;
}

static uint32_t find_thread(TraceReader *reader, const TraceEvent *event) {
    Trace *trace = &reader->trace;
    uint32_t process = find_process(reader, event->pid);
    uint64_t hash =
        hash_mix(hash_mix(0, id_pair(process, event->tid.word)), (uint64_t)event->tid.number);
    HashProbe probe = hash_probe(&reader->thread_index, hash);
    for (uint32_t at; hash_next(&probe, &at);) {
        const TraceThread *thread = &trace->threads.items[at];
        if (thread->process == process && same_id(thread->id, event->tid)) {
            return at;
        }
    }
    hash_insert(trace->heap, &reader->thread_index, hash, (uint32_t)trace->threads.count);
    array_append(trace->heap, &trace->threads,
                 (TraceThread){.process = process, .id = event->tid, .last_time = -INFINITY});
    return (uint32_t)trace->threads.count - 1;
}

/* Events. */

/* Empty if the args are no object: Chrome can put a word in their place. */
static Text members_of_args(const TraceReader *reader) {
    Text args = buffer_text(&reader->args);
    return text_take_prefix(&args, "{") && text_take_suffix(&args, "}") ? args : NO_TEXT;
}

static StringId name_in_args(const TraceReader *reader) {
    StringId name = NO_STRING;
    if (!members_of_args(reader).len) {
        return name;
    }
    Heap *heap = heap_child(reader->trace.heap);
    Json *json = trace_open_args(heap, buffer_text(&reader->args), reader->input->line);
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "name") && json_peek(json) == JSON_STRING) {
            name = profile_optional_string(reader->trace.profile, json_string(json));
        } else {
            json_skip(json);
        }
    }
    heap_release(heap);
    return name;
}

static void take_metadata(TraceReader *reader, Text name, TraceThread *thread) {
    if (text_is(name, "thread_name")) {
        thread->name = name_in_args(reader);
    } else if (text_is(name, "process_name")) {
        reader->trace.processes.items[thread->process].name = name_in_args(reader);
    }
}

static double nanoseconds(double microseconds) {
    return rint(microseconds * NANOSECONDS_PER_MICROSECOND);
}

static void take_span(TraceReader *reader, const TraceEvent *event, uint32_t thread) {
    Trace *trace = &reader->trace;
    if (isnan(event->ts)) {
        input_fail(reader->input, "an event of phase %c has no ts; record the trace again",
                   event->phase);
    }
    TraceSpan span = {
        .start = trace_time(trace, event->ts),
        .thread_time = nanoseconds(event->phase == 'X' ? event->tdur : event->tts),
        .thread = thread,
        .name = event->name,
        .category = event->category,
        .args = trace_keep_text(trace, members_of_args(reader)),
        .first_mark = (uint32_t)trace->spans.count,
        .last_mark = (uint32_t)trace->spans.count,
        .kind = SPAN_UNCLOSED,
    };
    span.end = span.start;
    double length = isnan(event->dur) ? event->tdur : event->dur;
    if (event->phase != 'X') {
        span.kind = event->phase == 'B' ? SPAN_BEGIN : SPAN_END;
    } else if (length >= 0) {
        (void)trace_time(trace, event->ts + length);
        span.end = span.start + nanoseconds(length);
        span.kind = SPAN_COMPLETE;
    } else if (length < 0) {
        trace->negative_spans++;
    }
    TraceSpanArray *spans = event->phase == 'X' ? &trace->spans : &trace->marks;
    array_append(trace->heap, spans, span);
    double *last_time = &trace->threads.items[thread].last_time;
    *last_time = fmax(*last_time, span.end);
}

/* False if the event is no part of a CPU profile. */
static bool take_cpu_event(TraceReader *reader, const TraceEvent *event, Text name,
                           uint32_t thread) {
    Trace *trace = &reader->trace;
    CpuEvent cpu = {
        .ts = isnan(event->ts) ? 0 : event->ts, .line = reader->input->line, .thread = thread};
    if (event->phase == 'P' && text_is(name, "Profile")) {
        cpu.kind = CPU_START;
    } else if (event->phase == 'P' && text_is(name, "ProfileChunk")) {
        cpu.kind = CPU_CHUNK;
    } else if (text_is(name, "CpuProfile") &&
               text_find(members_of_args(reader), "\"cpuProfile\":{")) {
        cpu.kind = CPU_WHOLE;
    } else {
        return false;
    }
    cpu.id = trace_keep_text(trace, buffer_text(&reader->id));
    cpu.args = members_of_args(reader).len
                   ? arena_copy(trace->heap, &reader->cpu_args, buffer_text(&reader->args))
                   : text_of("{}");
    array_append(trace->heap, &trace->cpu_events, cpu);
    return true;
}

/* clang sums up each name's spans in one more, on a thread that it makes up. */
static bool is_clang_total(const TraceReader *reader, Text name) {
    return text_starts_with(name, "Total ") && text_find(members_of_args(reader), "\"avg ms\":");
}

static void leave_out(TraceReader *reader, const TraceEvent *event, TraceThread *thread) {
    reader->events_left_out++;
    if (event->ts > 0) {
        thread->last_time = fmax(thread->last_time, trace_time(&reader->trace, event->ts));
    }
}

static void take_event(TraceReader *reader, const TraceEvent *event) {
    Trace *trace = &reader->trace;
    Text name = strings_text(&trace->texts, event->name);
    uint32_t thread = find_thread(reader, event);
    bool is_span = event->phase == 'X' || event->phase == 'B' || event->phase == 'E';
    if (event->phase == 'M') {
        take_metadata(reader, name, &trace->threads.items[thread]);
    } else if (is_span && !is_clang_total(reader, name)) {
        take_span(reader, event, thread);
    } else if (!take_cpu_event(reader, event, name, thread)) {
        leave_out(reader, event, &trace->threads.items[thread]);
    }
}

static TraceEvent read_members(TraceReader *reader, Json *json) {
    TraceEvent event = {.pid.number = UNKNOWN,
                        .tid.number = UNKNOWN,
                        .ts = NAN,
                        .dur = NAN,
                        .tts = NAN,
                        .tdur = NAN,
                        .weight = NAN};
    reader->args.len = 0;
    reader->id.len = 0;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        read_member(reader, json, key, &event);
    }
    return event;
}

static void read_event(TraceReader *reader, Json *json) {
    TraceEvent event = read_members(reader, json);
    /* Writers end their list with {} to have something after the last comma. */
    if (event.phase) {
        take_event(reader, &event);
    } else if (!isnan(event.ts)) {
        input_fail(reader->input, "an event has no ph; record the trace again");
    }
}

/* A prompt or a note on lines of its own, and no damaged event, follows line `last_line`. */
static bool is_at_text_below(Input *input, int64_t last_line) {
    return input->line > last_line && !input_need(input, LONGEST_TEXT_BELOW) &&
           !text_find(input_window(input), "\":");
}

/* The format lets a writer stop after any event, or after the comma that follows it. */
static bool has_writer_stopped(Input *input, Json *json) {
    int64_t last_line = input->line;
    JsonType type = json_peek(json);
    if (type == JSON_END) {
        return true;
    }
    return type != JSON_OBJECT && *input->pos != ',' && *input->pos != ']' &&
           is_at_text_below(input, last_line);
}

static void read_events(TraceReader *reader, Json *json) {
    reader->has_events = true;
    json_enter_array(json);
    while (!has_writer_stopped(reader->input, json) && json_next_item(json) &&
           !has_writer_stopped(reader->input, json)) {
        if (*reader->input->pos != ']') {
            read_event(reader, json);
        }
    }
}

static void read_samples(TraceReader *reader, Json *json) {
    Trace *trace = &reader->trace;
    json_enter_array(json);
    while (json_next_item(json)) {
        TraceEvent event = read_members(reader, json);
        if (isnan(event.ts)) {
            input_fail(reader->input, "a sample has no ts; record the trace again");
        }
        TraceSample sample = {.time = trace_time(trace, event.ts),
                              .weight = isnan(event.weight) ? 1 : event.weight,
                              .thread = find_thread(reader, &event),
                              .frame = event.frame};
        array_append(trace->heap, &trace->samples, sample);
    }
}

static bool read_trace_member(void *state, Json *json, Text key) {
    if (text_is(key, "traceEvents")) {
        read_events(state, json);
    } else if (text_is(key, "samples")) {
        read_samples(state, json);
    } else if (text_is(key, "stackFrames") && json_peek(json) == JSON_OBJECT) {
        trace_read_frames(&((TraceReader *)state)->trace, json);
    } else if (text_is(key, "systemTraceEvents")) {
        json_skip(json);
    } else {
        return false;
    }
    return true;
}

static void add_header(const TraceReader *reader) {
    const Trace *trace = &reader->trace;
    Profile *profile = trace->profile;
    profile->clock.ticks_per_ms = NANOSECONDS_PER_MS;
    if (trace->first <= trace->last) {
        profile->clock.origin = trace->first;
        profile->duration = (trace->last - trace->first) / NANOSECONDS_PER_MS;
        json_put_number_member(&profile->meta, "start_us",
                               trace->base + trace->first / NANOSECONDS_PER_MICROSECOND);
    }
    json_put_number_member(&profile->meta, "events_left_out", reader->events_left_out);
}

static void read_trace(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    Heap *heap = reading->scratch;
    TraceReader reader = {
        .trace = {.task = reading->task,
                  .heap = heap,
                  .profile = reading_add_profile(reading, true),
                  .base = NAN,
                  .first = INFINITY,
                  .last = -INFINITY,
                  .draft.heap = heap},
        .input = reading->input,
        .args.heap = heap,
        .id.heap = heap,
    };
    if (json_peek(json) == JSON_ARRAY) {
        read_events(&reader, json);
    } else {
        read_profile_object(reader.trace.profile, json, NULL, read_trace_member, &reader);
    }
    if (!reader.has_events) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a trace, as it has no traceEvents; check the file");
    }
    trace_pair_marks(&reader.trace);
    trace_add_spans(&reader.trace);
    trace_add_cpu_samples(&reader.trace);
    trace_add_listed_samples(&reader.trace);
    add_header(&reader);
}

const Format trace_format = {
    .name = "trace",
    .description = "Chrome's trace events, from DevTools, clang -ftime-trace and many others",
    .produced_by = "clang -ftime-trace -c app.c",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_trace,
};
