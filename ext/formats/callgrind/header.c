/* The "key: value" lines of a callgrind file: its events, its parts, and the sums that check them.
 */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/callgrind/callgrind.h"
#include "model/units.h"

static const char *const KEYS[] = {"version", "creator",   "pid",   "cmd",    "part",    "thread",
                                   "desc",    "positions", "event", "events", "summary", "totals"};

/* Sums of fractions, or of more than 2^53, depend on their order. */
static const double SUM_TOLERANCE = 1e-9;

static const double TEN_NANOSECONDS_PER_MS = 1e5;

/* Events, as metrics. */

static bool is_in_event_name(char c) {
    return !is_space(c) && !strchr("=:+", c);
}

static Text take_event_name(Text *text) {
    *text = text_trim_start(*text);
    Text name = text_take_while(text, is_in_event_name);
    *text = text_trim_start(*text);
    return name;
}

/* What the event's "event:" line says after its name. */
static Text event_note(const CallgrindHeader *header, Text name) {
    for (size_t i = 0; i < header->event_notes.count; i++) {
        Text note = header->event_notes.items[i];
        if (text_equal(take_event_name(&note), name)) {
            return note;
        }
    }
    return NO_TEXT;
}

/* The plural that ends "Definitely lost Bytes (direct plus indirect)", but not "ops per second". */
static Text described_unit(Text note) {
    Text description = NO_TEXT;
    (void)text_take_field(&note, '(', &description);
    description = text_trim(description);
    (void)text_take_prefix(&description, ":");
    Text word = text_take_last_word(&description);
    return word.len > 1 && text_ends_with(word, "s") ? word : NO_TEXT;
}

/* Events have short names with capitals, and "PB" or "S" is no unit there. */
static Text name_as_unit(Text name) {
    bool is_like_symbol = name.len <= strlen("min") && name.ptr[0] >= 'A' && name.ptr[0] <= 'Z';
    return is_like_symbol || text_is(name, "b") ? NO_TEXT : name;
}

static Text event_unit(const CallgrindRun *run, Text name) {
    if (run->writer == WRITER_XDEBUG && text_is(name, "Time")) {
        return text_of("us");
    }
    if (run->writer == WRITER_XDEBUG && text_is(name, "Memory")) {
        return text_of("bytes");
    }
    Text note = event_note(&run->header, name);
    const Text candidates[] = {unit_in_brackets(name), unit_in_brackets(note), name_as_unit(name),
                               described_unit(note)};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        Text unit = candidates[i];
        if (is_known_unit(unit) || text_is(unit, "10ns")) {
            return unit;
        }
    }
    return text_of("count");
}

static CallgrindEvent *find_event(CallgrindRun *run, Text name) {
    RoutineGraph *graph = &run->graph;
    StringId id = profile_string(graph->profile, name);
    for (size_t i = 0; i < graph->events.count; i++) {
        if (graph->events.items[i]->metric->name == id) {
            return graph->events.items[i];
        }
    }
    return NULL;
}

static _Noreturn void fail_event_limit(const CallgrindRun *run) {
    input_fail(run->reading->input, "there are more events than the limit of %d; record fewer",
               EVENT_LIMIT);
}

static CallgrindEvent *add_event(CallgrindRun *run, Text name, Text unit) {
    if (run->graph.events.count == EVENT_LIMIT) {
        fail_event_limit(run);
    }
    bool is_ten_ns = text_is(unit, "10ns");
    CallgrindEvent *event = HEAP_NEW(run->heap, CallgrindEvent);
    event->metric = profile_add_metric(run->graph.profile, name, is_ten_ns ? text_of("ms") : unit);
    if (is_ten_ns) {
        event->metric->divisor = TEN_NANOSECONDS_PER_MS;
    }
    array_append(run->heap, &run->graph.events, event);
    return event;
}

static void define_events(CallgrindRun *run) {
    CallgrindPart *part = &run->part;
    Text names = run->header.events;
    for (Text name; (name = text_take_word(&names)).len;) {
        CallgrindEvent *event = find_event(run, name);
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
    const CallgrindEvent *event;
    double factor;
} EventTerm;

/* Reads "Ir + 10 I1mr + 100 * ILmr". Returns 0 if it is not a sum of known events. */
static size_t parse_terms(CallgrindRun *run, Text text, EventTerm terms[EVENT_LIMIT]) {
    for (size_t count = 0; count < EVENT_LIMIT;) {
        int64_t factor = 1;
        text = text_trim_start(text);
        if (take_unsigned(&text, &factor)) {
            text = text_trim_start(text);
            text_take_prefix(&text, "*");
        }
        const CallgrindEvent *event = find_event(run, take_event_name(&text));
        if (!event) {
            return 0;
        }
        terms[count++] = (EventTerm){event, (double)factor};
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

static void add_scaled_lines(Profile *profile, Metric *sums, const Metric *term, double factor) {
    for (LineId line = 0; line < term->line_costs.count; line++) {
        Cost *sum = metric_line_cost(profile, sums, line);
        sum->self += factor * term->line_costs.items[line].self;
        sum->total += factor * term->line_costs.items[line].total;
    }
}

static void derive_event(CallgrindRun *run, Text name, Text formula) {
    EventTerm terms[EVENT_LIMIT];
    size_t count = parse_terms(run, formula, terms);
    if (!count) {
        profile_warn(run->graph.profile, NO_POSITION,
                     "the event '%.*s' is not a sum of the file's events; it is left out",
                     QUOTED(name));
        return;
    }
    CallgrindEvent *event = add_event(run, name, NO_TEXT);
    event->metric->unit = terms[0].event->metric->unit;
    event->metric->multiplier = terms[0].event->metric->multiplier;
    event->metric->divisor = terms[0].event->metric->divisor;
    for (size_t i = 0; i < count; i++) {
        metric_share_loss(run->graph.profile, event->metric, terms[i].event->metric);
        add_scaled(&run->graph, &event->self, &terms[i].event->self, terms[i].factor);
        add_scaled(&run->graph, &event->arc_cost, &terms[i].event->arc_cost, terms[i].factor);
        add_scaled_lines(run->graph.profile, event->metric, terms[i].event->metric,
                         terms[i].factor);
    }
}

static void derive_events(CallgrindRun *run) {
    for (size_t i = 0; i < run->header.event_notes.count; i++) {
        Text note = run->header.event_notes.items[i];
        Text name = take_event_name(&note);
        if (name.len && text_take_prefix(&note, "=") && !find_event(run, name)) {
            derive_event(run, name, note);
        }
        task_step(run->reading->task);
    }
}

/* The lines of a header. */

bool callgrind_split_header(Text line, Text *key, Text *value) {
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        Text rest = line;
        if (text_take_prefix(&rest, KEYS[i]) && text_take_prefix(&rest, ":")) {
            *key = text_of(KEYS[i]);
            *value = text_trim(rest);
            return true;
        }
    }
    return false;
}

static void begin_item(Buffer *items) {
    if (items->len) {
        buffer_add_char(items, ',');
    }
}

static void read_sums(CallgrindRun *run, bool is_summary, Text value) {
    CallgrindPart *part = &run->part;
    if (is_summary) {
        part->summary = value;
        part->summary_line = run->reading->input->line;
    } else {
        part->totals = value;
        part->totals_line = run->reading->input->line;
    }
    /* Older Xdebug wrote its summary inside the record of {main}. */
    part->is_closed = part->has_body && run->writer != WRITER_XDEBUG;
}

/* Each part repeats them. */
static void add_event_note(CallgrindRun *run, Text note) {
    CallgrindHeader *header = &run->header;
    for (size_t i = 0; i < header->event_notes.count; i++) {
        if (text_equal(header->event_notes.items[i], note)) {
            return;
        }
    }
    if (header->event_notes.count == EVENT_LIMIT) {
        fail_event_limit(run);
    }
    array_append(run->heap, &header->event_notes, note);
}

void callgrind_read_header(CallgrindRun *run, Text key, Text value) {
    CallgrindHeader *header = &run->header;
    CallgrindPart *part = &run->part;
    value = arena_copy(run->heap, &header->arena, value);
    const struct {
        const char *key;
        Text *value;
    } fields[] = {
        {"version", &header->version}, {"creator", &header->creator},
        {"cmd", &header->command},     {"pid", &header->pid},
        {"events", &header->events},   {"positions", &header->positions},
        {"part", &part->number},       {"thread", &part->thread},
    };
    part->has_header = true;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (text_is(key, fields[i].key)) {
            *fields[i].value = value;
            return;
        }
    }
    if (text_is(key, "desc")) {
        begin_item(&part->descriptions);
        json_put_string(&part->descriptions, value);
    } else if (text_is(key, "event")) {
        add_event_note(run, value);
    } else {
        read_sums(run, text_is(key, "summary"), value);
    }
}

static CallgrindWriter find_writer(const CallgrindHeader *header) {
    if (text_starts_with(header->creator, "callgrind-")) {
        return WRITER_CALLGRIND;
    }
    /* Xdebug 2.0 names no creator, but has a version of its own. */
    if (text_starts_with(header->creator, "xdebug") ||
        (!header->creator.ptr && text_is(header->version, "0.9.6") &&
         text_starts_with(header->events, "Time"))) {
        return WRITER_XDEBUG;
    }
    Text events = header->events;
    bool is_bare = !header->creator.ptr && !header->version.ptr && !header->positions.ptr;
    return is_bare && header->command.ptr && text_is(text_take_word(&events), "Ir")
               ? WRITER_CACHEGRIND
               : WRITER_OTHER;
}

static void define_positions(CallgrindRun *run) {
    CallgrindPart *part = &run->part;
    Text names = run->header.positions.len ? run->header.positions : text_of("line");
    part->line_column = POSITION_LIMIT;
    for (Text name; (name = text_take_word(&names)).len; part->position_count++) {
        if (part->position_count == POSITION_LIMIT) {
            input_fail(run->reading->input,
                       "'positions:' lists more than instr, bb and line; the file is damaged");
        }
        if (text_is(name, "line")) {
            part->line_column = part->position_count;
        }
    }
}

static void begin_profile(CallgrindRun *run) {
    Text version = run->header.version;
    int64_t major = 0;
    if (take_unsigned(&version, &major) && major > 1) {
        input_fail(run->reading->input,
                   "version %.*s of the callgrind format is not known; write version 1",
                   QUOTED(run->header.version));
    }
    run->writer = find_writer(&run->header);
    run->graph.profile = reading_add_profile(run->reading, false);
    run->graph.records_calls = run->writer == WRITER_CALLGRIND || run->writer == WRITER_XDEBUG ||
                               text_starts_with(run->header.creator, "xtree-");
}

void callgrind_begin_body(CallgrindRun *run) {
    if (!run->graph.profile) {
        begin_profile(run);
    }
    define_positions(run);
    define_events(run);
    callgrind_reset_body(run);
    run->part.has_body = true;
}

/* The end of a part. */

static bool sums_agree(double stated, double counted) {
    if (is_whole(stated) && is_whole(counted)) {
        return stated == counted;
    }
    return fabs(stated - counted) <= fabs(stated) * SUM_TOLERANCE;
}

static void note_wrong_sum(CallgrindRun *run, int64_t line, size_t column, double stated) {
    Profile *profile = run->graph.profile;
    Buffer numbers = {.heap = run->heap};
    buffer_add_real(&numbers, run->part.sums[column]);
    buffer_add_string(&numbers, ", but this line says ");
    buffer_add_real(&numbers, stated);
    Metric *metric = run->part.events[column]->metric;
    metric_note(profile, metric, run->part.sums[column] < stated, line,
                "the costs of '%.*s' add up to %s; lines are missing or changed",
                QUOTED(profile_text(profile, metric->name)), buffer_string(&numbers));
    heap_free(run->heap, numbers.data);
}

static void check_sums(CallgrindRun *run, Text text, int64_t line) {
    double stated[EVENT_LIMIT];
    if (!callgrind_parse_sums(run, text, stated)) {
        profile_warn(run->graph.profile, line,
                     "this line does not hold a number for each event; the costs are unchecked");
        return;
    }
    for (size_t i = 0; i < run->part.event_count; i++) {
        if (!sums_agree(stated[i], run->part.sums[i])) {
            note_wrong_sum(run, line, i, stated[i]);
        }
    }
}

static void lose_end(CallgrindRun *run, const char *key) {
    run->graph.is_cut = true;
    profile_lose(run->graph.profile, run->reading->input->line,
                 "the closing '%s:' line is missing; the profile is cut off, and its costs are "
                 "too low",
                 key);
}

/* The lines that named the function may have had costs too. Only "totals:" can rule that out. */
static void note_unnamed_function(CallgrindRun *run) {
    bool is_loss = !run->part.totals.ptr;
    run->graph.is_cut |= is_loss;
    profile_note(run->graph.profile, is_loss, run->part.unnamed_function_line,
                 "the function's name was never defined; it is shown as its number%s",
                 is_loss ? ", and its own costs may be missing" : "");
}

/* Only cachegrind's summary is the sum of the costs. Callgrind's also counts code that was still
 * running, and Xdebug's is the elapsed time and the peak of memory. */
static void check_part(CallgrindRun *run) {
    const CallgrindPart *part = &run->part;
    if (part->totals.ptr) {
        check_sums(run, part->totals, part->totals_line);
    } else if (run->writer == WRITER_CALLGRIND) {
        lose_end(run, "totals");
    } else if (run->writer != WRITER_OTHER && !part->summary.len) {
        lose_end(run, "summary");
    } else if (run->writer == WRITER_CACHEGRIND) {
        check_sums(run, part->summary, part->summary_line);
    }
}

static void put_field(Buffer *json, const char *key, Text value) {
    if (value.ptr) {
        json_put_string_member(json, key, value);
    }
}

static void put_number_field(Buffer *json, const char *key, Text value) {
    int64_t number = 0;
    if (parse_integer(value, &number)) {
        json_put_number_member(json, key, (double)number);
    }
}

static void put_array(Buffer *json, const char *key, const Buffer *items) {
    if (items->len) {
        json_put_key(json, text_of(key));
        buffer_add_char(json, '[');
        buffer_add(json, buffer_text(items));
        buffer_add_char(json, ']');
    }
}

static void put_sums(CallgrindRun *run, Buffer *json, const char *key, const double *sums) {
    Buffer object = {.heap = run->heap};
    for (size_t i = 0; i < run->part.event_count; i++) {
        const Metric *metric = run->part.events[i]->metric;
        json_put_key(&object, profile_text(run->graph.profile, metric->name));
        json_put_number(&object, metric_scale(metric, sums[i]));
    }
    json_put_key(json, text_of(key));
    buffer_add(json, json_end_object(&object));
    heap_free(run->heap, object.data);
}

static void describe_part(CallgrindRun *run) {
    const CallgrindPart *part = &run->part;
    Buffer json = {.heap = run->heap};
    put_number_field(&json, "part", part->number);
    put_number_field(&json, "thread", part->thread);
    put_array(&json, "desc", &part->descriptions);
    double summary[EVENT_LIMIT];
    if (part->summary.len && callgrind_parse_sums(run, part->summary, summary)) {
        put_sums(run, &json, "summary", summary);
    }
    put_sums(run, &json, "total", part->sums);
    begin_item(&run->parts);
    buffer_add(&run->parts, json_end_object(&json));
    heap_free(run->heap, json.data);
}

void callgrind_end_part(CallgrindRun *run) {
    if (!run->part.has_body) {
        callgrind_begin_body(run);
    }
    bool awaits_no_sum =
        run->writer == WRITER_OTHER || (run->writer == WRITER_XDEBUG && run->part.summary.len);
    if (run->body.is_in_call && awaits_no_sum) {
        run->graph.is_cut = true;
        profile_lose(run->graph.profile, run->reading->input->line,
                     "the last call has no cost line; the profile is cut off");
    }
    check_part(run);
    if (run->part.unnamed_function_line) {
        note_unnamed_function(run);
    }
    describe_part(run);
    heap_free(run->heap, run->part.descriptions.data);
    run->part = (CallgrindPart){.descriptions.heap = run->heap};
}

void callgrind_end_header(CallgrindRun *run) {
    derive_events(run);
    const CallgrindHeader *header = &run->header;
    Buffer *meta = &run->graph.profile->meta;
    put_field(meta, "version", header->version);
    put_field(meta, "creator", header->creator);
    put_field(meta, "cmd", header->command);
    put_number_field(meta, "pid", header->pid);
    put_field(meta, "positions", header->positions);
    Buffer notes = {.heap = run->heap};
    for (size_t i = 0; i < header->event_notes.count; i++) {
        begin_item(&notes);
        json_put_string(&notes, header->event_notes.items[i]);
    }
    put_array(meta, "event", &notes);
    put_array(meta, "parts", &run->parts);
}
