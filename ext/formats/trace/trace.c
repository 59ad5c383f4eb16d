/* Chrome's trace events, as an array or under "traceEvents". */
#include "formats/trace/trace.h"

#include "base/json_write.h"
#include "base/number.h"
#include "model/units.h"
#include "read/json_profiles.h"

enum {
    LONGEST_TEXT_BELOW = 64 * KIB
};

/* Its members come in any order. Times are in microseconds, and NAN where it has none. */
typedef struct {
    char phase;
    StringId name; /* in Trace.texts, as are the next two */
    StringId category;
    StringId scoped_id; /* id2, which is read only while async spans are kept */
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
    TraceSpanArray async_marks; /* kept only while there is no other span */
    bool has_events;
    double events_left_out;
} TraceReader;

/* Members that can come first and be longer than any head: DevTools saves source maps there. */
static bool has_preamble(const JsonOutline *outline) {
    if (json_outline_has(outline, 1, "metadata") &&
        (json_outline_has(outline, 2, "enhancedTraceVersion") ||
         json_outline_has(outline, 2, "dataOrigin") ||
         json_outline_has(outline, 2, "sourceMaps"))) {
        return true;
    }
    return json_outline_has(outline, 1, "systemTraceEvents") ||
           json_outline_has(outline, 1, "stackFrames") ||
           json_outline_has(outline, 1, "displayTimeUnit");
}

/* Without "traceEvents", "ph" and "ts" alone could be a table of measurements. */
static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    if (json_outline_has(outline, 1, "traceEvents")) {
        return bid_at(BID_STRONG, NULL);
    }
    if (!json_outline_has(outline, 2, "ph")) {
        return json_outline_is_cut(outline) && has_preamble(outline) ? bid_at(BID_FAIR, NULL)
                                                                     : NO_BID;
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
    if (type == JSON_NULL || parse_integer(text, &id.number)) {
        return id;
    }
    double real = NAN;
    if (type == JSON_NUMBER && parse_real(text, &real) && is_whole(real)) {
        return (TraceId){.number = (int64_t)real};
    }
    return (TraceId){UNKNOWN, profile_optional_string(trace->profile, text)};
}

/* Skipping would also pass over nan, which is damage in a time. */
static bool is_at_null(Input *input) {
    return input_need(input, 2) && input->pos[1] == 'u';
}

static double read_number(const TraceReader *reader, Json *json) {
    JsonType type = json_peek(json);
    double number = NAN;
    if (type == JSON_NULL && is_at_null(reader->input)) {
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

static bool has_costs_of_threads(const Trace *trace) {
    return trace->spans.count || trace->marks.count || trace->cpu_events.count ||
           trace->samples.count;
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
    } else if (text_is(key, "id2") && !has_costs_of_threads(trace)) {
        event->scoped_id = trace_read_text(trace, json);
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

/* `track` is NO_STRING but for async spans, which can end on another thread than they began on. */
static inline uint32_t find_track(TraceReader *reader, const TraceEvent *event, StringId track) {
    Trace *trace = &reader->trace;
    uint32_t process = find_process(reader, event->pid);
    TraceId key = track ? (TraceId){.word = track} : event->tid;
    uint64_t hash = hash_mix(hash_mix(0, id_pair(process, key.word)), (uint64_t)key.number);
    HashProbe probe = hash_probe(&reader->thread_index, hash);
    for (uint32_t at; hash_next(&probe, &at);) {
        const TraceThread *thread = &trace->threads.items[at];
        if (thread->process == process && thread->track == track &&
            (track || same_id(thread->id, event->tid))) {
            return at;
        }
    }
    hash_insert(trace->heap, &reader->thread_index, hash, (uint32_t)trace->threads.count);
    TraceThread thread = {.process = process,
                          .id = event->tid,
                          .track = track,
                          .header = NO_ID,
                          .last_time = -INFINITY};
    array_append(trace->heap, &trace->threads, thread);
    return (uint32_t)trace->threads.count - 1;
}

static uint32_t find_thread(TraceReader *reader, const TraceEvent *event) {
    return find_track(reader, event, NO_STRING);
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

/* A span of no length yet, which is to be the next in `list`. */
static inline TraceSpan span_of(TraceReader *reader, const TraceEvent *event, uint32_t thread,
                                const TraceSpanArray *list) {
    Trace *trace = &reader->trace;
    if (isnan(event->ts)) {
        input_fail(reader->input, "an event of phase %c has no ts; record the trace again",
                   event->phase);
    }
    double start = trace_time(trace, event->ts);
    return (TraceSpan){
        .start = start,
        .end = start,
        .thread_time = NAN,
        .thread = thread,
        .name = event->name,
        .category = event->category,
        .args = trace_keep_text(trace, members_of_args(reader)),
        .first_mark = (uint32_t)list->count,
        .last_mark = (uint32_t)list->count,
        .kind = SPAN_UNCLOSED,
    };
}

static inline void add_span(Trace *trace, TraceSpanArray *list, const TraceSpan *span) {
    array_append(trace->heap, list, *span);
    double *last_time = &trace->threads.items[span->thread].last_time;
    *last_time = fmax(*last_time, span->end);
}

static void take_complete(TraceReader *reader, const TraceEvent *event, uint32_t thread) {
    Trace *trace = &reader->trace;
    TraceSpan span = span_of(reader, event, thread, &trace->spans);
    span.thread_time = nanoseconds(event->tdur);
    double length = isnan(event->dur) ? event->tdur : event->dur;
    if (length >= 0) {
        (void)trace_time(trace, event->ts + length);
        span.end = span.start + nanoseconds(length);
        span.kind = SPAN_COMPLETE;
    } else if (length < 0) {
        trace->negative_spans++;
    }
    add_span(trace, &trace->spans, &span);
}

static void take_mark(TraceReader *reader, const TraceEvent *event, uint32_t thread) {
    Trace *trace = &reader->trace;
    TraceSpan mark = span_of(reader, event, thread, &trace->marks);
    mark.thread_time = nanoseconds(event->tts);
    mark.kind = event->phase == 'B' ? SPAN_BEGIN : SPAN_END;
    add_span(trace, &trace->marks, &mark);
}

/* From version 19 on, clang writes a header as an async span, though it is the thread's work. */
static bool is_clang_header(const TraceEvent *event, Text name) {
    return (event->phase == 'b' || event->phase == 'e') && event->category == event->name &&
           text_is(name, "Source");
}

/* All have one id, and the file's order pairs them. An open one's `last_mark` is the next open. */
static void take_clang_header(TraceReader *reader, const TraceEvent *event, uint32_t thread_index) {
    Trace *trace = &reader->trace;
    TraceThread *thread = &trace->threads.items[thread_index];
    TraceSpan span = span_of(reader, event, thread_index, &trace->spans);
    thread->has_headers = true;
    if (event->phase == 'b') {
        span.last_mark = thread->header;
        thread->header = span.first_mark;
        add_span(trace, &trace->spans, &span);
    } else if (thread->header == NO_ID || span.end < trace->spans.items[thread->header].start) {
        trace->stray_ends++;
    } else {
        TraceSpan *header = &trace->spans.items[thread->header];
        thread->header = header->last_mark;
        thread->last_time = fmax(thread->last_time, span.end);
        header->last_mark = header->first_mark;
        header->end = span.end;
        header->kind = SPAN_COMPLETE;
    }
}

/* S and F are the older spelling of b and e. */
static void keep_if_async(TraceReader *reader, const TraceEvent *event) {
    Trace *trace = &reader->trace;
    bool begins = event->phase == 'b' || event->phase == 'S';
    bool ends = event->phase == 'e' || event->phase == 'F';
    if (!(begins || ends) || isnan(event->ts) || has_costs_of_threads(trace)) {
        return;
    }
    buffer_add(&reader->id, strings_text(&trace->texts, event->scoped_id));
    buffer_add_char(&reader->id, ' ');
    buffer_add(&reader->id, strings_text(&trace->texts, event->category));
    uint32_t track = find_track(reader, event, trace_keep_text(trace, buffer_text(&reader->id)));
    TraceSpan mark = span_of(reader, event, track, &reader->async_marks);
    mark.kind = begins ? SPAN_BEGIN : SPAN_END;
    add_span(trace, &reader->async_marks, &mark);
}

/* Beside a thread's spans they would count its time again. Alone, they are what was measured. */
static void use_async_spans_if_alone(TraceReader *reader) {
    Trace *trace = &reader->trace;
    if (!reader->async_marks.count || has_costs_of_threads(trace)) {
        return;
    }
    trace->marks = reader->async_marks;
    reader->events_left_out -= (double)trace->marks.count;
    profile_warn(trace->profile, NO_POSITION,
                 "the trace has only async spans; each id is read as a thread, so the times of "
                 "those that run at once add up");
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

/* PyTorch marks the whole recording with a span, in a process that it makes up. */
static bool is_pytorch_recording(const Trace *trace, const TraceEvent *event) {
    if (!event->pid.word || !text_is(strings_text(&trace->texts, event->category), "Trace")) {
        return false;
    }
    Text process = profile_text(trace->profile, event->pid.word);
    return text_is(process, "Spans") || text_is(process, "Traces");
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
    if (event->phase == 'M') {
        take_metadata(reader, name, &trace->threads.items[thread]);
    } else if (event->phase == 'X' && !is_clang_total(reader, name) &&
               !is_pytorch_recording(trace, event)) {
        take_complete(reader, event, thread);
    } else if (event->phase == 'B' || event->phase == 'E') {
        take_mark(reader, event, thread);
    } else if (is_clang_header(event, name)) {
        take_clang_header(reader, event, thread);
    } else if (!take_cpu_event(reader, event, name, thread)) {
        leave_out(reader, event, &trace->threads.items[thread]);
        keep_if_async(reader, event);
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
        if (*reader->input->pos != ']' && *reader->input->pos != ',') {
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
    } else if (text_is(key, "stackFrames")) {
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
    json_allow_slips(json);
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
    use_async_spans_if_alone(&reader);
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
