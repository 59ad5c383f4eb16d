/* What the files of the trace reader share. trace.c reads the events and keeps what they say;
 * the others turn that into samples once all are in, since events come in any order. */
#ifndef PROFVTAB_FORMATS_TRACE_TRACE_H
#define PROFVTAB_FORMATS_TRACE_TRACE_H

#include "model/builder.h"
#include "syntax/json.h"

/* A pid or tid, which some writers give as a word. */
typedef struct {
    int64_t number; /* or UNKNOWN */
    StringId word;
} TraceId;

typedef struct {
    TraceId id;
    StringId name;
} TraceProcess;

typedef struct {
    uint32_t process;
    TraceId id;
    StringId name;
    StringId track;  /* if it stands for async spans: their category and id, in Trace.texts */
    uint32_t header; /* the innermost of clang's that is open: a place in Trace.spans, or NO_ID */
    bool has_headers;
    double last_time; /* of any of its events */
} TraceThread;

typedef enum {
    SPAN_COMPLETE, /* an X event */
    SPAN_ADJACENT, /* a B, and its E as the next of them in the file */
    SPAN_PAIR,     /* any other B and its E */
    SPAN_UNCLOSED, /* never ended */
    SPAN_BEGIN,    /* these two are still to be paired */
    SPAN_END,
} SpanKind;

/* Times are whole nanoseconds from Trace.base, so that spans that touch do so exactly. */
typedef struct {
    double start;
    double end;
    double thread_time; /* tdur; tts until paired; NAN if there is none */
    uint32_t thread;
    StringId name; /* in Trace.texts, as are the next three */
    StringId category;
    StringId args; /* the members of a JSON object, without its braces */
    StringId end_args;
    uint32_t first_mark; /* where its B and E are among the trace's; else its own place */
    uint32_t last_mark;
    SpanKind kind;
} TraceSpan;

typedef ARRAY(TraceSpan) TraceSpanArray;

/* A Profile, ProfileChunk or CpuProfile event. */
typedef struct {
    double ts; /* as in the file */
    int64_t line;
    uint32_t thread;
    StringId id; /* in Trace.texts */
    Text args;
    enum {
        CPU_START,
        CPU_CHUNK,
        CPU_WHOLE
    } kind;
} CpuEvent;

/* One of "stackFrames". All three are in Trace.texts; the parent is an id. */
typedef struct {
    StringId name;
    StringId category;
    StringId parent;
} TraceFrame;

/* One of "samples". */
typedef struct {
    double time;
    double weight;
    uint32_t thread;
    StringId frame; /* its id, in Trace.texts */
} TraceSample;

typedef struct {
    Task *task;
    Heap *heap;
    Profile *profile;
    StringTable texts;
    ARRAY(TraceProcess) processes;
    ARRAY(TraceThread) threads;
    TraceSpanArray spans;
    TraceSpanArray marks; /* B and E events */
    ARRAY(CpuEvent) cpu_events;
    ARRAY(TraceSample) samples;
    ARRAY(TraceFrame) frames;
    IdMap frame_places;     /* from an id to its place in `frames` */
    int64_t stray_ends;     /* E events that have no B */
    int64_t misnamed_ends;  /* E events whose name no open B has */
    int64_t negative_spans; /* X events whose dur is below 0 */
    IdMap py_spy_frames;    /* by name and args */
    Metric *cpu;            /* NULL until there is a sample, as is the next */
    Metric *cpu_count;
    double base;  /* the first `ts` that was read, in microseconds; NAN before that */
    double first; /* the earliest and latest times */
    double last;
    Buffer draft; /* room to put text together */
} Trace;

/* state.c */

/* A time of the file's as spans keep it. It widens the trace to hold it. */
double trace_time(Trace *trace, double microseconds);

/* Both give a place in `texts`, or NO_STRING for none. */
StringId trace_keep_text(Trace *trace, Text text);
StringId trace_read_text(Trace *trace, Json *json);

Function trace_function(Trace *trace, StringId name);

/* With the file and line in its args. */
FrameId trace_py_spy_frame(Trace *trace, const TraceSpan *span);

/* NO_ID for each of `texts`, and for NO_STRING. */
uint32_t *trace_ids_by_name(const Trace *trace);

/* A parser over an event's args, whose errors name the event's line. */
Json *trace_open_args(Heap *heap, Text args, int64_t line);

/* The thread, with the span's args and category as labels. `span` may be NULL. */
ContextId trace_context(Trace *trace, uint32_t thread, const TraceSpan *span);

/* spans.c */
void trace_pair_marks(Trace *trace); /* moves `marks` to `spans` */
void trace_add_spans(Trace *trace);

/* samples.c */
void trace_add_cpu_samples(Trace *trace);
void trace_read_frames(Trace *trace, Json *json);
void trace_add_listed_samples(Trace *trace);

#endif
