/* Pairing a trace's B and E events. */
#include "formats/trace/trace.h"

typedef struct {
    uint32_t mark;
    uint32_t outer_namesake; /* its place in `open`, or NO_ID */
    bool is_closed;          /* by an E that named it while others were open inside it */
} OpenMark;

typedef struct {
    Trace *trace;
    ARRAY(OpenMark) open;
    uint32_t *innermost_named; /* by name: a place in `open`, or NO_ID */
    int64_t surplus_ends;      /* of this thread, less those that were left out */
} Pairing;

static bool is_before(const void *left, const void *right, const void *context) {
    (void)context;
    const Span *a = left;
    const Span *b = right;
    return a->thread != b->thread ? a->thread < b->thread : a->start < b->start;
}

static void begin_span(Pairing *pairing, uint32_t mark) {
    Trace *trace = pairing->trace;
    uint32_t *innermost = &pairing->innermost_named[trace->marks.items[mark].name];
    array_append(trace->heap, &pairing->open, (OpenMark){mark, *innermost, false});
    *innermost = (uint32_t)pairing->open.count - 1;
}

/* `end_mark` is NO_ID for a span that no E ends. */
static void end_span(Pairing *pairing, size_t place, uint32_t end_mark) {
    Trace *trace = pairing->trace;
    OpenMark *open = &pairing->open.items[place];
    Span span = trace->marks.items[open->mark];
    span.first_mark = open->mark;
    span.last_mark = end_mark;
    if (end_mark == NO_ID) {
        span.kind = SPAN_UNCLOSED;
        span.thread_time = NAN;
    } else {
        const Span *end = &trace->marks.items[end_mark];
        span.kind = SPAN_PAIR;
        span.end = end->start;
        span.end_args = end->args;
        span.thread_time = end->thread_time - span.thread_time;
    }
    array_append(trace->heap, &trace->spans, span);

    pairing->innermost_named[span.name] = open->outer_namesake;
    open->is_closed = true;
    while (pairing->open.count && array_last(&pairing->open).is_closed) {
        pairing->open.count--;
    }
}

/* An E ends the innermost span of its name. With no name it ends the innermost of all, and so it
 * does with a name that nothing open has, unless the thread has more E than B events. */
static void take_end(Pairing *pairing, uint32_t mark) {
    StringId name = pairing->trace->marks.items[mark].name;
    bool may_have_namesake = pairing->open.count && name != NO_STRING;
    uint32_t namesake = may_have_namesake ? pairing->innermost_named[name] : NO_ID;
    if (namesake != NO_ID) {
        end_span(pairing, namesake, mark);
    } else if (!pairing->open.count || (name != NO_STRING && pairing->surplus_ends > 0)) {
        pairing->trace->stray_ends++;
        pairing->surplus_ends--;
    } else {
        pairing->trace->misnamed_ends += name != NO_STRING;
        end_span(pairing, pairing->open.count - 1, mark);
    }
}

/* A writer that sorts by time can put the E of a span of no length before its B. */
static bool is_reversed_pair(const Pairing *pairing, const Span *end, const Span *begin) {
    return end->kind == SPAN_END && begin->kind == SPAN_BEGIN && end->start == begin->start &&
           end->name != NO_STRING && end->name == begin->name &&
           pairing->innermost_named[end->name] == NO_ID && pairing->surplus_ends <= 0;
}

/* Returns where the next thread's marks start. */
static uint32_t pair_thread(Pairing *pairing, uint32_t first) {
    const SpanArray *marks = &pairing->trace->marks;
    uint32_t end = first;
    pairing->surplus_ends = 0;
    for (; end < marks->count && marks->items[end].thread == marks->items[first].thread; end++) {
        pairing->surplus_ends += marks->items[end].kind == SPAN_END ? 1 : -1;
    }
    for (uint32_t mark = first; mark < end; mark++) {
        Span *span = &marks->items[mark];
        if (mark + 1 < end && is_reversed_pair(pairing, span, span + 1)) {
            Span begin = span[1];
            span[1] = *span;
            *span = begin;
        }
        if (span->kind == SPAN_BEGIN) {
            begin_span(pairing, mark);
        } else {
            take_end(pairing, mark);
        }
        task_step(pairing->trace->task);
    }
    while (pairing->open.count) {
        end_span(pairing, pairing->open.count - 1, NO_ID);
    }
    return end;
}

void trace_pair_marks(Trace *trace) {
    Pairing pairing = {.trace = trace, .innermost_named = trace_ids_by_name(trace)};
    array_sort(trace->heap, &trace->marks, is_before, NULL);
    for (uint32_t first = 0; first < trace->marks.count;) {
        first = pair_thread(&pairing, first);
    }
    trace->marks.count = 0;
    array_trim(trace->heap, &trace->marks);
}
