/* Turns the names of perf's events into metrics. perf spells one event in several ways:
 *
 *     cycles:uP    cycles/freq=99/uP    cpu/cycles/uP    cpu_core/cycles:uP/
 *
 * A metric keeps the spelling. Its quantity is what is counted: `cycles:u` for all of these. */
#include "formats/perf/perf.h"

#define COUNT_METRIC "samples"
#define MODIFIERS "ukhIGHpPSDWebRX:"
/* The others, such as the precision, only say how samples are taken. */
#define COUNTING_MODIFIERS "ukhIGH"

typedef struct {
    Text pmu; /* empty unless it is the CPU's or the kernel's own, and `name` is no raw code */
    Text name;
    Text terms; /* between the slashes */
    Text inner_modifiers;
    Text modifiers;
} PerfEventName;

bool perf_is_tracepoint(Text event) {
    const char *colon = text_find_char(event, ':');
    if (!colon || text_find_char(text_between(event.ptr, colon), '/')) {
        return false;
    }
    return !text_is_made_of(text_between(colon + 1, text_end(event)), MODIFIERS);
}

/* Where a CPU has several kinds of cores, each kind has its own PMU. */
static bool is_kind_of_core(Text pmu) {
    return text_starts_with(pmu, "cpu_") || text_starts_with(pmu, "armv") ||
           text_starts_with(pmu, "apple_");
}

static bool is_sampling_term(Text term) {
    static const char *const KEYS[] = {"period", "freq",    "call-graph", "stack-size", "max-stack",
                                       "time",   "inherit", "no-inherit", "overwrite"};
    Text key = NO_TEXT;
    (void)text_take_field(&term, '=', &key);
    return text_is_one_of(key, KEYS, COUNT_OF(KEYS));
}

/* Empty for a raw code, which means another event on each PMU. */
static Text name_among_terms(Text terms) {
    for (Text term; text_take_field(&terms, ',', &term);) {
        bool is_raw =
            text_starts_with(term, "r") && text_is_made_of(text_from(term, 1), "0123456789abcdefx");
        if (!is_raw && !text_find_char(term, '=') && !is_sampling_term(term)) {
            return term;
        }
    }
    return NO_TEXT;
}

/* Cuts `text` at the first `mark`, and returns what follows that. */
static Text take_after(Text *text, char mark) {
    const char *at = text_find_char(*text, mark);
    if (!at) {
        return text_from(*text, text->len);
    }
    Text after = text_between(at + 1, text_end(*text));
    *text = text_between(text->ptr, at);
    return after;
}

static PerfEventName parse_event(Text event) {
    PerfEventName parts = {.name = event};
    if (perf_is_tracepoint(event)) {
        return parts;
    }
    if (!text_find_char(event, '/')) {
        parts.modifiers = take_after(&parts.name, ':');
        return parts;
    }
    parts.terms = take_after(&parts.name, '/');
    parts.modifiers = take_after(&parts.terms, '/');
    parts.inner_modifiers = take_after(&parts.terms, ':');
    Text name = name_among_terms(parts.terms);
    if (name.len && (is_kind_of_core(parts.name) || text_is(parts.name, "cpu") ||
                     text_is(parts.name, "software"))) {
        parts.pmu = parts.name;
        parts.name = name;
    }
    return parts;
}

static Text spell_quantity(Buffer *out, const PerfEventName *event) {
    out->len = 0;
    buffer_add(out, text_is(event->name, "cpu-cycles") ? text_of("cycles") : event->name);
    size_t bare = out->len;
    Text terms = event->terms;
    for (Text term; text_take_field(&terms, ',', &term);) {
        if (term.ptr != event->name.ptr && !is_sampling_term(term)) {
            buffer_add_char(out, out->len == bare ? '/' : ',');
            buffer_add(out, term);
        }
    }
    bool has_separator = out->len > bare;
    if (has_separator) {
        buffer_add_char(out, '/');
    }
    for (const char *letter = COUNTING_MODIFIERS; *letter; letter++) {
        if (text_find_char(event->modifiers, *letter) ||
            text_find_char(event->inner_modifiers, *letter)) {
            buffer_add_string(out, has_separator ? "" : ":");
            buffer_add_char(out, *letter);
            has_separator = true;
        }
    }
    return buffer_text(out);
}

static bool counts_nanoseconds(Text name) {
    return text_is(name, "cpu-clock") || text_is(name, "task-clock") ||
           text_is(name, "offcpu-time");
}

static Metric *add_metric(Profile *profile, Buffer *name, Text unit) {
    while (text_is(buffer_text(name), COUNT_METRIC) ||
           profile_find_metric(profile,
                               profile_text(profile, profile_string(profile, buffer_text(name))))) {
        buffer_add_char(name, ':');
    }
    Metric *metric = profile_add_metric(profile, buffer_text(name), unit);
    metric->counting = COUNT_ONE_EACH;
    return metric;
}

Metric *perf_add_event_metric(Profile *profile, Buffer *scratch, Text event, bool has_periods) {
    event = event.len ? event : text_of("period");
    PerfEventName parts = parse_event(event);
    const char *unit = counts_nanoseconds(parts.name) ? "ns" : "count";
    scratch->len = 0;
    buffer_add(scratch, event);
    Metric *metric = add_metric(profile, scratch, text_of(has_periods ? unit : "samples"));
    metric->quantity = profile_string(profile, spell_quantity(scratch, &parts));
    return metric;
}

/* --- What needs all samples --- */

static Text pmu_of(const Profile *profile, const Metric *metric) {
    return parse_event(profile_text(profile, metric->name)).pmu;
}

typedef struct {
    Metric *metric;
    size_t next; /* in its values */
} PerfPart;

typedef ARRAY(PerfPart) PerfParts;

/* A PMU that was given the event twice has counted everything twice, so it joins once. */
static bool joins(const Profile *profile, const PerfParts *parts, const Metric *metric) {
    const Metric *first = parts->items[0].metric;
    if (metric->quantity != first->quantity || metric->unit != first->unit) {
        return false;
    }
    Text pmu = pmu_of(profile, metric);
    for (size_t i = 0; i < parts->count; i++) {
        if (text_equal(pmu, pmu_of(profile, parts->items[i].metric))) {
            return false;
        }
    }
    return is_kind_of_core(pmu);
}

static void add_sum(Profile *profile, Buffer *scratch, const PerfParts *parts) {
    const Metric *first = parts->items[0].metric;
    scratch->len = 0;
    buffer_add(scratch, profile_text(profile, first->quantity));
    Metric *sum = add_metric(profile, scratch, NO_TEXT);
    sum->quantity = first->quantity;
    sum->unit = first->unit;
    sum->multiplier = first->multiplier;
    sum->divisor = first->divisor;
    if (first == profile->metrics.items[0]) {
        profile->default_metric = sum;
    }
    for (SampleId sample = 0; sample < profile->samples.stacks.count; sample++) {
        for (PerfPart *part = parts->items; part < parts->items + parts->count; part++) {
            const RealArray *values = &part->metric->values;
            if (part->next < values->count && metric_sample(part->metric, part->next) == sample) {
                metric_add_value(profile, sum, sample, values->items[part->next++]);
            }
        }
    }
    for (size_t i = 0; i < parts->count; i++) {
        metric_share_loss(profile, sum, parts->items[i].metric);
        parts->items[i].metric->quantity = NO_STRING;
    }
}

/* Also where only one kind of core has samples, so that every run has the same metric. */
static void add_sums_over_cores(Profile *profile, Buffer *scratch, size_t events) {
    PerfParts parts = {0};
    for (size_t i = 0; i < events; i++) {
        Metric *first = profile->metrics.items[i];
        if (!first->quantity || !is_kind_of_core(pmu_of(profile, first))) {
            continue;
        }
        task_poll(heap_task(scratch->heap));
        parts.count = 0;
        array_append(scratch->heap, &parts, (PerfPart){.metric = first});
        for (size_t other = i + 1; other < events; other++) {
            Metric *metric = profile->metrics.items[other];
            if (joins(profile, &parts, metric)) {
                array_append(scratch->heap, &parts, (PerfPart){.metric = metric});
            }
        }
        add_sum(profile, scratch, &parts);
    }
}

void perf_finish_metrics(Profile *profile, Buffer *scratch) {
    size_t events = profile->metrics.count;
    add_sums_over_cores(profile, scratch, events);
    Metric *metric = profile_add_metric(profile, text_of(COUNT_METRIC), text_of("samples"));
    metric->counting = COUNT_ONE_EACH;
    array_pad(profile->heap, &metric->values, profile->samples.stacks.count, 1);
    for (size_t i = 0; i < events; i++) {
        metric_share_loss(profile, metric, profile->metrics.items[i]);
    }
}
