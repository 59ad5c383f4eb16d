/* A callgrind file's events, as metrics. */
#include "base/number.h"
#include "formats/callgrind/run.h"
#include "model/units.h"

static const double TEN_NANOSECONDS_PER_MS = 1e5;

static bool is_time_unit(Text unit) {
    TimeScale scale;
    return time_unit_scale(unit, &scale);
}

/* The last word in the brackets of "Time_(10ns)" or "sysTime (elapsed ns)". */
static Text bracketed_unit(Text text) {
    const char *bracket = text_find_last_char(text, '(');
    if (!bracket || !text_take_suffix(&text, ")")) {
        return NO_TEXT;
    }
    Text inside = text_between(bracket + 1, text_end(text));
    return text_take_last_word(&inside);
}

static Text take_event_name(Text *text) {
    *text = text_trim_start(*text);
    size_t len = 0;
    while (len < text->len && !is_space(text->ptr[len]) && !strchr("=:+", text->ptr[len])) {
        len++;
    }
    Text name = text_head(*text, len);
    *text = text_trim_start(text_from(*text, len));
    return name;
}

static Text noted_unit(const Header *header, Text name) {
    for (size_t i = 0; i < header->event_notes.count; i++) {
        Text note = header->event_notes.items[i];
        if (text_equal(take_event_name(&note), name)) {
            return bracketed_unit(note);
        }
    }
    return NO_TEXT;
}

static Text event_unit(const Run *run, Text name) {
    if (run->writer == WRITER_XDEBUG && text_is(name, "Time")) {
        return text_of("us");
    }
    if (run->writer == WRITER_XDEBUG && text_is(name, "Memory")) {
        return text_of("bytes");
    }
    const Text candidates[] = {bracketed_unit(name), noted_unit(&run->header, name), name};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        Text unit = candidates[i];
        if (is_time_unit(unit) || text_is(unit, "10ns") || text_is(unit, "bytes")) {
            return unit;
        }
    }
    return text_of("count");
}

static Event *find_event(Run *run, Text name) {
    RoutineGraph *graph = &run->graph;
    StringId id = profile_string(graph->profile, name);
    for (size_t i = 0; i < graph->events.count; i++) {
        if (graph->events.items[i]->metric->name == id) {
            return graph->events.items[i];
        }
    }
    return NULL;
}

_Noreturn void callgrind_fail_event_limit(const Run *run) {
    input_fail(run->reading->input, "there are more events than the limit of %d; record fewer",
               EVENT_LIMIT);
}

static Event *add_event(Run *run, Text name, Text unit) {
    if (run->graph.events.count == EVENT_LIMIT) {
        callgrind_fail_event_limit(run);
    }
    bool is_ten_ns = text_is(unit, "10ns");
    Event *event = HEAP_NEW(run->heap, Event);
    event->metric = profile_add_metric(run->graph.profile, name, is_ten_ns ? text_of("ms") : unit);
    if (is_ten_ns) {
        event->metric->divisor = TEN_NANOSECONDS_PER_MS;
    }
    array_append(run->heap, &run->graph.events, event);
    return event;
}

void callgrind_define_events(Run *run) {
    Part *part = &run->part;
    Text names = run->header.events;
    for (Text name; (name = text_take_word(&names)).len;) {
        Event *event = find_event(run, name);
        for (size_t i = 0; i < part->event_count; i++) {
            if (part->events[i] == event) {
                input_fail(run->reading->input,
                           "the event '%.*s' is listed twice; the file is damaged", QUOTED(name));
            }
        }
        event = event ? event : add_event(run, name, event_unit(run, name));
        part->events[part->event_count++] = event;
    }
}

typedef struct {
    const Event *event;
    double factor;
} Term;

/* Reads "Ir + 10 I1mr + 100 * ILmr". Returns 0 if it is not a sum of known events. */
static size_t parse_terms(Run *run, Text text, Term terms[EVENT_LIMIT]) {
    for (size_t count = 0; count < EVENT_LIMIT;) {
        int64_t factor = 1;
        text = text_trim_start(text);
        if (take_unsigned(&text, &factor)) {
            text = text_trim_start(text);
            text_take_prefix(&text, "*");
        }
        const Event *event = find_event(run, take_event_name(&text));
        if (!event) {
            return 0;
        }
        terms[count++] = (Term){event, (double)factor};
        if (!text_take_prefix(&text, "+")) {
            return !text.len || text.ptr[0] == ':' ? count : 0;
        }
    }
    return 0;
}

static void add_scaled(RoutineGraph *graph, RealArray *sums, const RealArray *costs,
                       double factor) {
    for (size_t i = 0; i < costs->count; i++) {
        routine_graph_add_cost(graph, sums, i, factor * costs->items[i]);
    }
    task_poll(heap_task(graph->heap));
}

static void derive_event(Run *run, Text name, Text formula) {
    Term terms[EVENT_LIMIT];
    size_t count = parse_terms(run, formula, terms);
    if (!count) {
        profile_warn(run->graph.profile, NO_POSITION,
                     "the event '%.*s' is not a sum of the file's events; it is left out",
                     QUOTED(name));
        return;
    }
    Event *event = add_event(run, name, NO_TEXT);
    event->metric->unit = terms[0].event->metric->unit;
    event->metric->multiplier = terms[0].event->metric->multiplier;
    event->metric->divisor = terms[0].event->metric->divisor;
    for (size_t i = 0; i < count; i++) {
        metric_share_loss(run->graph.profile, event->metric, terms[i].event->metric);
        add_scaled(&run->graph, &event->self, &terms[i].event->self, terms[i].factor);
        add_scaled(&run->graph, &event->arc_cost, &terms[i].event->arc_cost, terms[i].factor);
    }
}

void callgrind_derive_events(Run *run) {
    for (size_t i = 0; i < run->header.event_notes.count; i++) {
        Text note = run->header.event_notes.items[i];
        Text name = take_event_name(&note);
        if (name.len && text_take_prefix(&note, "=") && !find_event(run, name)) {
            derive_event(run, name, note);
        }
        task_step(run->reading->task);
    }
}
