#include "outcome.h"

#include "../fuzz/invariants.h"
#include "read/document.h"

enum {
    MEMORY_LIMIT = 256 * MIB
};

typedef enum {
    FACT_FUNCTION = 1,
    FACT_PLACE,
    FACT_EXTRA,
    FACT_CALLS,
    FACT_SELF,
    FACT_TOTAL,
    FACT_EDGE,
} FactKind;

typedef struct {
    Task task;
    ReadRequest request;
    Document *document;
    Heap *heap;
    Outcome outcome;
} Trial;

static void add_fact(Trial *trial, uint64_t subject, FactKind kind, uint64_t value) {
    uint64_t fact = hash_mix(hash_mix(subject, kind), value);
    uint32_t *repeats = id_map_at(trial->heap, &trial->outcome.facts, fact);
    *repeats = *repeats == NO_ID ? 1 : *repeats + 1;
}

static uint64_t text_hash(const Profile *profile, StringId id) {
    Text text = profile_text(profile, id);
    return text.ptr ? hash_bytes(text.ptr, text.len) : 0;
}

static void add_cost(Trial *trial, uint64_t subject, FactKind kind, const Metric *metric,
                     double raw) {
    double cost = metric_scale(metric, raw);
    if (!isnan(cost)) {
        add_fact(trial, subject, kind, hash_bytes(&cost, sizeof cost));
    }
}

static uint64_t name_hash(const Profile *profile, FunctionId function) {
    return text_hash(profile, profile->functions.items[function].name);
}

static void add_function(Trial *trial, const Profile *profile, FunctionId id) {
    const Function *function = &profile->functions.items[id];
    uint64_t name = name_hash(profile, id);
    add_fact(trial, name, FACT_FUNCTION, 0);
    const StringId places[] = {function->file, function->module};
    const int32_t positions[] = {function->line, function->col};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i] != NO_STRING) {
            add_fact(trial, name + i, FACT_PLACE, text_hash(profile, places[i]));
        }
        if (positions[i] != NO_LINE) {
            add_fact(trial, name + i, FACT_PLACE, (uint64_t)positions[i]);
        }
    }
    if (function->calls != UNKNOWN) {
        add_fact(trial, name, FACT_CALLS, (uint64_t)function->calls);
    }
}

static void add_summary_costs(Trial *trial, const Profile *profile, const Metric *metric) {
    uint64_t measure = text_hash(profile, metric->name);
    for (FunctionId i = 0; i < metric->costs.count; i++) {
        uint64_t subject = hash_mix(measure, name_hash(profile, i));
        add_cost(trial, subject, FACT_SELF, metric, metric->costs.items[i].self);
        add_cost(trial, subject, FACT_TOTAL, metric, metric->costs.items[i].total);
    }
    for (size_t i = 0; i < profile->edges.count; i++) {
        const Edge *edge = &profile->edges.items[i];
        uint64_t subject = hash_mix(hash_mix(measure, name_hash(profile, edge->caller)),
                                    name_hash(profile, edge->callee));
        add_fact(trial, subject, FACT_EDGE, 0);
        if (i < metric->edge_totals.count) {
            add_cost(trial, subject, FACT_EDGE, metric, metric->edge_totals.items[i]);
        }
    }
}

static void add_samples(Trial *trial, const Profile *profile, const Metric *metric) {
    IdArray frames = {0};
    for (size_t i = 0; i < metric->values.count; i++) {
        SampleId sample = metric_sample(metric, i);
        profile_stack_frames(profile, profile->samples.stacks.items[sample], profile->heap,
                             &frames);
        uint64_t stack = text_hash(profile, metric->name);
        for (size_t depth = 0; depth < frames.count; depth++) {
            const Frame *frame = &profile->frames.items[frames.items[depth]];
            stack = hash_mix(stack, name_hash(profile, frame->function));
            stack = hash_mix(stack, (uint64_t)frame->line);
        }
        add_cost(trial, stack, FACT_SELF, metric, metric->values.items[i]);
        StringId labels = profile_sample_context(profile, sample)->labels;
        if (labels != NO_STRING) {
            add_fact(trial, stack, FACT_EXTRA, text_hash(profile, labels));
        }
    }
}

static void add_profile(Trial *trial, const Profile *profile) {
    trial->outcome.sample_count += profile->samples.stacks.count;
    for (FunctionId i = 0; i < profile->functions.count; i++) {
        if (!profile->functions.items[i].is_absent) {
            add_function(trial, profile, i);
        }
    }
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (profile->has_stacks) {
            add_samples(trial, profile, profile->metrics.items[i]);
        } else {
            add_summary_costs(trial, profile, profile->metrics.items[i]);
        }
    }
}

static void read_and_check(void *argument) {
    Trial *trial = argument;
    const Document *document = trial->document = document_read(&trial->task, &trial->request);
    trial->outcome.format = document->fault ? NULL : document->formats.items[0];
    trial->outcome.is_weak = document->is_weak;
    REQUIRE(document->fault ? strstr(document->fault_message, "; ") && !document->profiles.count
                            : document->profiles.count > 0);
    bool is_silent = !document->fault;
    for (size_t i = 0; i < document->profiles.count; i++) {
        check_profile(document->profiles.items[i]);
        is_silent = is_silent && !profile_has_warnings(document->profiles.items[i]);
    }
    for (size_t i = 0; is_silent && i < document->profiles.count; i++) {
        add_profile(trial, document->profiles.items[i]);
    }
    trial->outcome.is_silent = is_silent;
}

Outcome outcome_of(Heap *heap, Text bytes, const Format *format) {
    Trial trial = {.request = {.bytes = bytes, .format = format, .threads = 1}, .heap = heap};
    task_init(&trial.task, MEMORY_LIMIT, NULL, NULL);
    /* Working out costs may overflow, which is an error like any other. */
    REQUIRE(task_try(&trial.task, read_and_check, &trial) || trial.task.fault.kind == FAULT_ERROR);
    heap_release(trial.document ? trial.document->heap : NULL);
    return trial.outcome;
}

bool says_more(const Outcome *outcome, const Outcome *other) {
    for (size_t i = 0; i < outcome->facts.entries.count; i++) {
        IdMapEntry fact = outcome->facts.entries.items[i];
        uint32_t repeats = id_map_get(&other->facts, fact.key);
        if (repeats == NO_ID || repeats < fact.id) {
            return true;
        }
    }
    return false;
}
