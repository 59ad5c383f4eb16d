#include "model/builder.h"

#include "base/utf8.h"
#include "model/interning.h"
#include "model/units.h"

enum {
    STRINGS_PER_FUNCTION = 3, /* its name, file and extra */
};

Profile *profile_new(Heap *heap, bool has_stacks) {
    Profile *profile = HEAP_NEW(heap, Profile);
    profile->heap = heap;
    profile->has_stacks = has_stacks;
    profile->duration = NAN;
    profile->clock.ticks_per_ms = 1;
    profile->meta.heap = heap;
    array_append(heap, &profile->stacks, (Stack){0});

    Heap *interning_heap = heap_child(heap);
    profile->interning = HEAP_NEW(interning_heap, Interning);
    profile->interning->heap = interning_heap;
    return profile;
}

StringId profile_string(Profile *profile, Text text) {
    return strings_intern_utf8(profile->heap, &profile->strings, text);
}

StringId profile_optional_string(Profile *profile, Text text) {
    return text.len ? profile_string(profile, text) : NO_STRING;
}

void metric_set_unit(Profile *profile, Metric *metric, Text unit) {
    TimeScale scale = {1, 1};
    if (time_unit_scale(unit, &scale)) {
        unit = text_of("ms");
    } else if (memory_unit_size(unit, &scale.multiplier)) {
        unit = text_of("bytes");
    }
    metric->unit = profile_optional_string(profile, unit);
    metric->multiplier = scale.multiplier;
    metric->divisor = scale.divisor;
}

Metric *profile_add_metric(Profile *profile, Text name, Text unit) {
    if (profile->metrics.count == MOST_METRICS) {
        task_fail(heap_task(profile->heap),
                  "more than %d metrics, which is the limit; record fewer events", MOST_METRICS);
    }
    Metric *metric = HEAP_NEW(profile->heap, Metric);
    metric->name = profile_string(profile, name);
    metric_set_unit(profile, metric, unit);
    metric->total = NAN;
    metric->samples_taken = UNKNOWN;
    array_append(profile->heap, &profile->metrics, metric);
    if (!profile->default_metric) {
        profile->default_metric = metric;
    }
    return metric;
}

Metric *profile_add_distinct_metric(Profile *profile, Text name, Text unit) {
    Buffer distinct = {.heap = profile->heap};
    buffer_add(&distinct, name);
    while (profile_find_metric(profile, buffer_text(&distinct))) {
        buffer_printf(&distinct, "#%zu", profile->metrics.count + 1);
        task_poll(heap_task(profile->heap));
    }
    Metric *metric = profile_add_metric(profile, buffer_text(&distinct), unit);
    heap_free(profile->heap, distinct.data);
    return metric;
}

Metric *profile_add_count_metric(Profile *profile, const char *name) {
    Metric *metric = profile_add_metric(profile, text_of(name), text_of("samples"));
    metric->counting = COUNT_BY_PERIOD;
    metric->period = 1;
    return metric;
}

void metric_state_total(Metric *metric, double raw) {
    metric->total = raw;
    metric->total_is_stated = true;
}

Function function_named(StringId name) {
    return (Function){
        .name = name, .line = NO_LINE, .col = NO_LINE, .id = UNKNOWN, .calls = UNKNOWN};
}

FunctionId profile_add_function(Profile *profile, Function function) {
    FunctionId id = (FunctionId)profile->functions.count;
    if (function.id == UNKNOWN) {
        function.id = (int64_t)id + 1;
    }
    array_append(profile->heap, &profile->functions, function);
    return id;
}

static bool same_function(const Function *a, const Function *b) {
    return a->name == b->name && a->file == b->file && a->module == b->module &&
           a->line == b->line && a->col == b->col;
}

FunctionId profile_intern_function(Profile *profile, Function function) {
    Interning *interning = profile->interning;
    uint64_t hash = hash_mix(0, id_pair(function.name, function.file));
    hash = hash_mix(hash, id_pair(function.module, (uint32_t)function.line));
    hash = hash_mix(hash, (uint32_t)function.col);
    HashProbe probe = hash_probe(&interning->functions, hash);
    FunctionId id = NO_ID;
    while (hash_next(&probe, &id)) {
        if (same_function(&profile->functions.items[id], &function)) {
            return id;
        }
    }
    id = profile_add_function(profile, function);
    hash_insert(interning->heap, &interning->functions, hash, id);
    return id;
}

static FrameId add_frame(Profile *profile, Frame frame) {
    array_append(profile->heap, &profile->frames, frame);
    return (FrameId)profile->frames.count - 1;
}

FrameId profile_plain_frame(Profile *profile, FunctionId function) {
    Interning *interning = profile->interning;
    array_pad(interning->heap, &interning->plain_frames, (size_t)function + 1, NO_ID);
    FrameId *id = &interning->plain_frames.items[function];
    if (*id == NO_ID) {
        *id = add_frame(profile, (Frame){.function = function, .line = NO_LINE});
    }
    return *id;
}

static bool same_frame(const Frame *a, const Frame *b) {
    return a->function == b->function && a->file == b->file && a->line == b->line &&
           a->is_inlined == b->is_inlined;
}

FrameId profile_intern_frame(Profile *profile, Frame frame) {
    if (frame.file == NO_STRING && frame.line == NO_LINE && !frame.is_inlined) {
        return profile_plain_frame(profile, frame.function);
    }
    Interning *interning = profile->interning;
    uint64_t hash = hash_mix(0, id_pair(frame.function, frame.file));
    hash = hash_mix(hash, id_pair((uint32_t)frame.line, frame.is_inlined));
    HashProbe probe = hash_probe(&interning->frames, hash);
    FrameId id = NO_ID;
    while (hash_next(&probe, &id)) {
        if (same_frame(&profile->frames.items[id], &frame)) {
            return id;
        }
    }
    id = add_frame(profile, frame);
    profile->has_lines |= frame.line != NO_LINE;
    hash_insert(interning->heap, &interning->frames, hash, id);
    return id;
}

StackId profile_add_stack(Profile *profile, StackId parent, const FrameId *frames, size_t count) {
    if (count == 0) {
        return parent;
    }
    IdArray *all = &profile->stack_frames;
    array_reserve(profile->heap, all, all->count + count);
    Stack stack = {
        .parent = parent,
        .first = (uint32_t)all->count,
        .length = (uint32_t)count,
        .depth = profile->stacks.items[parent].depth + (uint32_t)count,
    };
    memcpy(all->items + all->count, frames, count * sizeof *frames);
    all->count += count;
    array_append(profile->heap, &profile->stacks, stack);
    return (StackId)profile->stacks.count - 1;
}

uint64_t stack_hash(StackId parent, const FrameId *frames, size_t count) {
    size_t size = count * sizeof *frames;
    return hash_mix(count == 1 ? id_pair(frames[0], 0) : hash_bytes(frames, size), parent);
}

StackId intern_hashed_stack(Profile *profile, uint64_t hash, StackId parent, const FrameId *frames,
                            size_t count) {
    Interning *interning = profile->interning;
    size_t size = count * sizeof *frames;
    HashProbe probe = hash_probe(&interning->stacks, hash);
    StackId id = EMPTY_STACK;
    while (hash_next(&probe, &id)) {
        const Stack *stack = &profile->stacks.items[id];
        const FrameId *run = stack_run(profile, stack);
        if (stack->parent == parent && stack->length == count &&
            (count == 1 ? run[0] == frames[0] : memcmp(run, frames, size) == 0)) {
            return id;
        }
    }
    id = profile_add_stack(profile, parent, frames, count);
    hash_insert(interning->heap, &interning->stacks, hash, id);
    return id;
}

StackId profile_intern_stack(Profile *profile, StackId parent, const FrameId *frames,
                             size_t count) {
    if (count == 0) {
        return parent;
    }
    return intern_hashed_stack(profile, stack_hash(parent, frames, count), parent, frames, count);
}

void profile_reserve_stacks(Profile *profile, size_t functions, size_t frames, size_t stacks) {
    Interning *interning = profile->interning;
    array_reserve(profile->heap, &profile->functions, functions);
    array_reserve(profile->heap, &profile->frames, frames);
    array_reserve(profile->heap, &profile->stacks, stacks);
    array_reserve(interning->heap, &interning->plain_frames, functions);
    hash_reserve(interning->heap, &interning->functions, functions);
    hash_reserve(interning->heap, &interning->frames, frames);
    hash_reserve(interning->heap, &interning->stacks, stacks);
}

static bool same_context(const Context *a, const Context *b) {
    return a->pid == b->pid && a->tid == b->tid && a->thread == b->thread && a->labels == b->labels;
}

ContextId profile_intern_context(Profile *profile, Context context) {
    Interning *interning = profile->interning;
    uint64_t hash = hash_mix(hash_mix(0, (uint64_t)context.pid), (uint64_t)context.tid);
    hash = hash_mix(hash, id_pair(context.thread, context.labels));
    HashProbe probe = hash_probe(&interning->contexts, hash);
    for (uint32_t at; hash_next(&probe, &at);) {
        if (same_context(&profile->contexts.items[at], &context)) {
            return at + 1;
        }
    }
    hash_insert(interning->heap, &interning->contexts, hash, (uint32_t)profile->contexts.count);
    array_append(profile->heap, &profile->contexts, context);
    return (ContextId)profile->contexts.count;
}

SampleId profile_add_sample(Profile *profile, StackId stack) {
    array_append(profile->heap, &profile->samples.stacks, stack);
    return (SampleId)profile->samples.stacks.count - 1;
}

void sample_set_context(Profile *profile, SampleId sample, ContextId context) {
    array_pad(profile->heap, &profile->samples.contexts, (size_t)sample + 1, NO_CONTEXT);
    profile->samples.contexts.items[sample] = context;
}

void sample_set_time(Profile *profile, SampleId sample, double ticks) {
    array_pad(profile->heap, &profile->samples.times, (size_t)sample + 1, NAN);
    profile->samples.times.items[sample] = ticks;
}

void sample_set_end(Profile *profile, SampleId sample, double ticks) {
    array_pad(profile->heap, &profile->samples.ends, (size_t)sample + 1, NAN);
    profile->samples.ends.items[sample] = ticks;
}

void sample_set_calls(Profile *profile, SampleId sample, int64_t calls) {
    array_pad(profile->heap, &profile->samples.calls, (size_t)sample + 1, UNKNOWN);
    profile->samples.calls.items[sample] = calls;
}

void metric_add_value(Profile *profile, Metric *metric, SampleId sample, double raw) {
    IdArray *ids = &metric->sample_ids;
    if (ids->count || sample != metric->values.count) {
        while (ids->count < metric->values.count) {
            array_append(profile->heap, ids, (SampleId)ids->count);
        }
        array_append(profile->heap, ids, sample);
    }
    array_append(profile->heap, &metric->values, raw);
}

Cost *metric_cost(Profile *profile, Metric *metric, FunctionId function) {
    array_pad(profile->heap, &metric->costs, (size_t)function + 1, UNKNOWN_COST);
    return &metric->costs.items[function];
}

Cost *metric_printed_pcts(Profile *profile, Metric *metric, FunctionId function) {
    array_pad(profile->heap, &metric->printed_pcts, (size_t)function + 1, UNKNOWN_COST);
    return &metric->printed_pcts.items[function];
}

static Edge edge_between(FunctionId caller, FunctionId callee) {
    return (Edge){.caller = caller,
                  .callee = callee,
                  .calls = UNKNOWN,
                  .pct_of_caller = NAN,
                  .pct_of_callee = NAN};
}

static uint64_t hash_edge(FunctionId caller, FunctionId callee) {
    return hash_mix(0, id_pair(caller, callee));
}

static inline EdgeId find_edge(const EdgeArray *edges, const HashIndex *index, FunctionId caller,
                               FunctionId callee) {
    HashProbe probe = hash_probe(index, hash_edge(caller, callee));
    for (EdgeId id; hash_next(&probe, &id);) {
        if (edges->items[id].caller == caller && edges->items[id].callee == callee) {
            return id;
        }
    }
    return NO_ID;
}

EdgeId edges_intern(Heap *heap, EdgeArray *edges, Heap *index_heap, HashIndex *index,
                    FunctionId caller, FunctionId callee) {
    EdgeId id = find_edge(edges, index, caller, callee);
    if (id != NO_ID) {
        return id;
    }
    id = (EdgeId)edges->count;
    array_append(heap, edges, edge_between(caller, callee));
    hash_insert(index_heap, index, hash_edge(caller, callee), id);
    return id;
}

EdgeId profile_intern_edge(Profile *profile, FunctionId caller, FunctionId callee) {
    Interning *interning = profile->interning;
    return edges_intern(profile->heap, &profile->edges, interning->heap, &interning->edges, caller,
                        callee);
}

EdgeId profile_find_edge(const Profile *profile, FunctionId caller, FunctionId callee) {
    return find_edge(&profile->edges, &profile->interning->edges, caller, callee);
}

void profile_reserve_summary(Profile *profile, size_t functions, size_t edges) {
    Heap *heap = profile->heap;
    size_t strings = profile->strings.texts.count + functions * STRINGS_PER_FUNCTION;
    strings_reserve(heap, &profile->strings, strings);
    array_reserve(heap, &profile->functions, functions);
    array_reserve(heap, &profile->default_metric->costs, functions);
    array_reserve(heap, &profile->edges, edges);
    array_reserve(heap, &profile->default_metric->edge_totals, edges);
    hash_reserve(profile->interning->heap, &profile->interning->edges, edges);
}

double *metric_edge_total(Profile *profile, Metric *metric, EdgeId edge) {
    array_pad(profile->heap, &metric->edge_totals, (size_t)edge + 1, NAN);
    return &metric->edge_totals.items[edge];
}

void add_calls(Task *task, int64_t *sum, int64_t calls) {
    if (calls == UNKNOWN) {
        return;
    }
    if (*sum == UNKNOWN) {
        *sum = calls;
    } else if (__builtin_add_overflow(*sum, calls, sum)) {
        task_fail(task, "a number of calls overflows 64 bits; the file is damaged");
    }
}
