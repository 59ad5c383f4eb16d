/* Turns a trace's spans into samples. */
#include <inttypes.h>

#include "formats/trace/trace.h"
#include "model/units.h"

/* Pairing a trace's B and E events. */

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
} MarkPairing;

static bool is_mark_before(const void *left, const void *right, const void *context) {
    (void)context;
    const TraceSpan *a = left;
    const TraceSpan *b = right;
    return a->thread != b->thread ? a->thread < b->thread : a->start < b->start;
}

static void begin_span(MarkPairing *pairing, uint32_t mark) {
    Trace *trace = pairing->trace;
    uint32_t *innermost = &pairing->innermost_named[trace->marks.items[mark].name];
    array_append(trace->heap, &pairing->open, (OpenMark){mark, *innermost, false});
    *innermost = (uint32_t)pairing->open.count - 1;
}

/* `end_mark` is NO_ID for a span that no E ends. */
static void end_span(MarkPairing *pairing, size_t place, uint32_t end_mark) {
    Trace *trace = pairing->trace;
    OpenMark *open = &pairing->open.items[place];
    TraceSpan span = trace->marks.items[open->mark];
    if (end_mark == NO_ID) {
        span.kind = SPAN_UNCLOSED;
        span.thread_time = NAN;
    } else {
        const TraceSpan *end = &trace->marks.items[end_mark];
        span.kind = end->first_mark == span.first_mark + 1 ? SPAN_ADJACENT : SPAN_PAIR;
        span.end = end->start;
        span.end_args = end->args;
        span.thread_time = end->thread_time - span.thread_time;
    }
    span.first_mark = open->mark;
    span.last_mark = end_mark;
    array_append(trace->heap, &trace->spans, span);

    pairing->innermost_named[span.name] = open->outer_namesake;
    open->is_closed = true;
    while (pairing->open.count && array_last(&pairing->open).is_closed) {
        pairing->open.count--;
    }
}

/* An E ends the innermost span of its name. With no name it ends the innermost of all, and so it
 * does with a name that nothing open has, unless the thread has more E than B events. */
static void take_end(MarkPairing *pairing, uint32_t mark) {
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
static bool is_reversed_pair(const MarkPairing *pairing, const TraceSpan *end,
                             const TraceSpan *begin) {
    return end->kind == SPAN_END && begin->kind == SPAN_BEGIN && end->start == begin->start &&
           end->name != NO_STRING && end->name == begin->name &&
           pairing->innermost_named[end->name] == NO_ID && pairing->surplus_ends <= 0;
}

/* Returns where the next thread's marks start. */
static uint32_t pair_thread(MarkPairing *pairing, uint32_t first) {
    const TraceSpanArray *marks = &pairing->trace->marks;
    uint32_t end = first;
    pairing->surplus_ends = 0;
    for (; end < marks->count && marks->items[end].thread == marks->items[first].thread; end++) {
        pairing->surplus_ends += marks->items[end].kind == SPAN_END ? 1 : -1;
    }
    for (uint32_t mark = first; mark < end; mark++) {
        TraceSpan *span = &marks->items[mark];
        if (mark + 1 < end && is_reversed_pair(pairing, span, span + 1)) {
            TraceSpan begin = span[1];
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
    MarkPairing pairing = {.trace = trace, .innermost_named = trace_ids_by_name(trace)};
    array_sort(trace->heap, &trace->marks, is_mark_before, NULL);
    for (uint32_t first = 0; first < trace->marks.count;) {
        first = pair_thread(&pairing, first);
    }
    trace->marks.count = 0;
    array_trim(trace->heap, &trace->marks);
}

/* Nesting a trace's spans into stacks. Each instant of a thread goes to one span. A span that
 * outlasts the one around it is cut there, and its rest goes on further out. */

enum {
    /* Past this many cuts, a span's rest waits for the outermost span's end. Else a staircase of
     * spans would make a number of pieces that is the square of theirs. */
    MOST_CUTS = 8,
    /* Writers round a span's start and length apart, so less overlap than this is none. */
    ROUNDING = NANOSECONDS_PER_MICROSECOND,
};

/* A span, or what is left of it. */
typedef struct {
    const TraceSpan *span;
    double end;
    int cuts;
} SpanPiece;

typedef ARRAY(SpanPiece) SpanPieceArray;

typedef struct {
    SpanPiece piece;
    double end; /* the piece's, or its parent's if that is earlier */
    StackId stack;
    uint32_t time_value;        /* its place in the metric's values */
    uint32_t thread_time_value; /* the same, or that of the nearest span around it; or NO_ID */
} OpenSpanPiece;

typedef struct {
    Trace *trace;
    Metric *time;
    Metric *thread_time; /* NULL until a span has one */
    ARRAY(OpenSpanPiece) open;
    SpanPieceArray resuming;
    SpanPieceArray waiting;
    FrameId *frames; /* by name */
    StringId py_spy; /* that category, or NO_STRING */
    /* Most spans of a thread have the same labels. */
    const TraceSpan *labelled;
    ContextId context;
    int64_t overlapping;
    int64_t unclosed;
} SpanNesting;

static bool encloses(const TraceSpan *outer, const TraceSpan *inner) {
    return outer->thread == inner->thread && outer->start <= inner->start &&
           inner->end <= outer->end && outer->end - outer->start > inner->end - inner->start;
}

/* Of two X events with the same times, only the order of the file says which is inside. Chrome
 * writes a span as it starts and clang as it ends, and neighbours in the file show which it is. */
static bool lists_children_first(const TraceSpanArray *spans) {
    int64_t votes = 0;
    for (size_t i = 1; i < spans->count; i++) {
        const TraceSpan *earlier = &spans->items[i - 1];
        const TraceSpan *later = &spans->items[i];
        if (earlier->kind == SPAN_COMPLETE && later->kind == SPAN_COMPLETE) {
            votes += encloses(later, earlier) - encloses(earlier, later);
        }
    }
    return votes > 0;
}

static bool is_pair(const TraceSpan *span) {
    return span->kind == SPAN_PAIR || span->kind == SPAN_ADJACENT;
}

static bool are_pairs(const TraceSpan *a, const TraceSpan *b) {
    return is_pair(a) && is_pair(b);
}

static bool opens_before(const void *left, const void *right, const void *children_first) {
    const TraceSpan *a = left;
    const TraceSpan *b = right;
    if (a->thread != b->thread) {
        return a->thread < b->thread;
    }
    if (a->start != b->start) {
        return a->start < b->start;
    }
    if (are_pairs(a, b) && (a->last_mark < b->first_mark || b->last_mark < a->first_mark)) {
        return a->first_mark < b->first_mark;
    }
    if (a->end != b->end) {
        return a->end > b->end;
    }
    if (a->kind != b->kind) {
        return a->kind > b->kind;
    }
    /* A writer that puts each B beside its E writes both as the span ends. */
    if (a->kind == SPAN_ADJACENT || (a->kind == SPAN_COMPLETE && *(const bool *)children_first)) {
        return a->last_mark > b->last_mark;
    }
    return a->first_mark < b->first_mark;
}

static FrameId frame_of(SpanNesting *nesting, const TraceSpan *span) {
    Profile *profile = nesting->trace->profile;
    /* In other writers' args, a file is what the span worked on. */
    if (span->category == nesting->py_spy && span->category != NO_STRING) {
        return trace_py_spy_frame(nesting->trace, span);
    }
    FrameId *frame = &nesting->frames[span->name];
    if (*frame == NO_ID) {
        Function function = trace_function(nesting->trace, span->name);
        *frame = profile_plain_frame(profile, profile_intern_function(profile, function));
    }
    return *frame;
}

static ContextId context_of(SpanNesting *nesting, const TraceSpan *span) {
    const TraceSpan *last = nesting->labelled;
    if (!last || last->thread != span->thread || last->category != span->category ||
        last->args != span->args || last->end_args != span->end_args) {
        nesting->labelled = span;
        nesting->context = trace_context(nesting->trace, span->thread, span);
    }
    return nesting->context;
}

/* Gives the sample a cost, and takes that from the value at `parent`. Returns its own place. */
static uint32_t move_cost(Profile *profile, Metric *metric, uint32_t parent, SampleId sample,
                          double cost) {
    if (parent != NO_ID) {
        double *left = &metric->values.items[parent];
        cost = cost < *left ? cost : *left;
        *left -= cost;
    }
    metric_add_value(profile, metric, sample, cost);
    return (uint32_t)metric->values.count - 1;
}

static void add_sample(SpanNesting *nesting, const OpenSpanPiece *parent, OpenSpanPiece *open,
                       double start) {
    Profile *profile = nesting->trace->profile;
    const TraceSpan *span = open->piece.span;
    bool is_first_piece = open->piece.cuts == 0;
    SampleId sample = profile_add_sample(profile, open->stack);
    sample_set_context(profile, sample, context_of(nesting, span));
    sample_set_time(profile, sample, start);
    sample_set_end(profile, sample, open->end);
    sample_set_calls(profile, sample, is_first_piece);
    open->time_value =
        move_cost(profile, nesting->time, parent->time_value, sample, open->end - start);
    open->thread_time_value = parent->thread_time_value;
    if (is_first_piece && span->thread_time >= 0) {
        if (!nesting->thread_time) {
            nesting->thread_time =
                profile_add_metric(profile, text_of("thread_time"), text_of("ns"));
        }
        open->thread_time_value = move_cost(profile, nesting->thread_time,
                                            parent->thread_time_value, sample, span->thread_time);
    }
}

static void open_piece(SpanNesting *nesting, SpanPiece piece, double start) {
    static const OpenSpanPiece NO_PARENT = {
        .end = INFINITY, .stack = EMPTY_STACK, .time_value = NO_ID, .thread_time_value = NO_ID};
    Trace *trace = nesting->trace;
    const OpenSpanPiece *parent = nesting->open.count ? &array_last(&nesting->open) : &NO_PARENT;
    OpenSpanPiece open = {.piece = piece, .end = piece.end < parent->end ? piece.end : parent->end};
    if (piece.span->kind == SPAN_UNCLOSED || piece.end - open.end < ROUNDING) {
        open.piece.end = open.end;
    }
    FrameId frame = frame_of(nesting, piece.span);
    open.stack = profile_intern_stack(trace->profile, parent->stack, &frame, 1);
    add_sample(nesting, parent, &open, start);
    array_append(trace->heap, &nesting->open, open);
    task_step(trace->task);
}

static bool ends_later(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const SpanPiece *)a)->end > ((const SpanPiece *)b)->end;
}

static void keep_rest(SpanNesting *nesting, SpanPiece piece) {
    /* It is usual for a header to start or end inside a declaration. */
    bool is_usual = nesting->trace->threads.items[piece.span->thread].has_headers;
    nesting->overlapping += piece.cuts == 0 && !is_usual;
    piece.cuts++;
    SpanPieceArray *rests = piece.cuts > MOST_CUTS ? &nesting->waiting : &nesting->resuming;
    array_append(nesting->trace->heap, rests, piece);
}

/* The longest goes outermost, so that rests never cut one another. */
static void resume_rests(SpanNesting *nesting, double now) {
    Heap *heap = nesting->trace->heap;
    for (; !nesting->open.count && nesting->waiting.count; nesting->waiting.count--) {
        if (array_last(&nesting->waiting).end > now) {
            array_append(heap, &nesting->resuming, array_last(&nesting->waiting));
        }
    }
    array_sort(heap, &nesting->resuming, ends_later, NULL);
    for (size_t i = 0; i < nesting->resuming.count; i++) {
        open_piece(nesting, nesting->resuming.items[i], now);
    }
    nesting->resuming.count = 0;
}

/* `next` is NULL at the end of a thread. */
static bool closes_before(const OpenSpanPiece *open, const TraceSpan *next) {
    if (!next) {
        return true;
    }
    const TraceSpan *span = open->piece.span;
    if (open->end == next->start && next->end == next->start) {
        /* Times cannot say whether a span of no length is inside, but B and E events can. */
        return are_pairs(span, next) ? span->last_mark < next->first_mark
                                     : span->kind != SPAN_UNCLOSED;
    }
    double overlap = open->end - next->start;
    return overlap <= 0 || (overlap < ROUNDING && next->end - open->end > overlap);
}

/* Returns the time at which the last of them ended. */
static double close_pieces(SpanNesting *nesting, const TraceSpan *next) {
    double now = -INFINITY;
    while (nesting->open.count && closes_before(&array_last(&nesting->open), next)) {
        now = array_last(&nesting->open).end;
        do {
            SpanPiece piece = nesting->open.items[--nesting->open.count].piece;
            if (piece.end > now) {
                keep_rest(nesting, piece);
            }
        } while (nesting->open.count && array_last(&nesting->open).end == now &&
                 closes_before(&array_last(&nesting->open), next));
        resume_rests(nesting, now);
    }
    return now;
}

static void nest_spans(SpanNesting *nesting, const TraceSpanArray *spans) {
    double free_from = -INFINITY;
    for (size_t i = 0; i < spans->count; i++) {
        const TraceSpan *span = &spans->items[i];
        free_from = fmax(free_from, close_pieces(nesting, span));
        double start = fmax(span->start, free_from);
        open_piece(nesting, (SpanPiece){span, fmax(span->end, start), 0}, start);
        if (i + 1 == spans->count || spans->items[i + 1].thread != span->thread) {
            (void)close_pieces(nesting, NULL);
            free_from = -INFINITY;
        }
    }
}

/* CPU samples do not depend on spans, so only the spans' own metrics are touched. */
static void note_spans(const SpanNesting *nesting, bool is_loss, int64_t count, const char *which,
                       const char *result) {
    Metric *metrics[] = {nesting->time, nesting->thread_time};
    for (size_t i = 0; count && i < COUNT_OF(metrics); i++) {
        if (metrics[i]) {
            metric_note(nesting->trace->profile, metrics[i], is_loss, NO_POSITION,
                        "%s: %" PRId64 "; %s", which, count, result);
        }
    }
}

static void warn_of_guesses(const SpanNesting *nesting) {
    const Trace *trace = nesting->trace;
    const char *open_end = "each ends with the span around it, or at its thread's last event";
    note_spans(nesting, false, trace->stray_ends, "E events that have no B", "they are left out");
    note_spans(nesting, false, trace->misnamed_ends, "E events whose name no open B has",
               "each ends the innermost span");
    note_spans(nesting, false, nesting->unclosed - trace->negative_spans,
               "spans with no E event or dur", open_end);
    note_spans(nesting, true, trace->negative_spans, "spans whose dur is negative", open_end);
    note_spans(nesting, false, nesting->overlapping, "spans that overlap another without nesting",
               "each is split where the other ends, and no time counts twice");
}

void trace_add_spans(Trace *trace) {
    SpanNesting nesting = {.trace = trace, .frames = trace_ids_by_name(trace)};
    nesting.py_spy = strings_find(&trace->texts, text_of("py-spy"));
    nesting.time = profile_add_metric(trace->profile, text_of("time"), text_of("ns"));
    for (size_t i = 0; i < trace->spans.count; i++) {
        TraceSpan *span = &trace->spans.items[i];
        if (span->kind == SPAN_UNCLOSED) {
            span->end = trace->threads.items[span->thread].last_time;
            nesting.unclosed++;
        }
    }
    trace->profile->has_nested_spans = true;
    bool children_first = lists_children_first(&trace->spans);
    array_sort(trace->heap, &trace->spans, opens_before, &children_first);
    nest_spans(&nesting, &trace->spans);
    warn_of_guesses(&nesting);
}
