#include "analysis/runs.h"

#include "model/costs.h"

typedef struct {
    size_t run_count;  /* of the runs that have the function */
    size_t last_run;   /* counting from 1 */
    uint64_t spelling; /* in that run */
    double self_sum;
    double self_squares; /* of the distances from the mean, by Welford's method */
    double total_sum;
    double pct_sum;
} Sums;

/* One profile's functions, without the absent ones. */
typedef struct {
    Heap *heap;
    CallGraph graph;
    IdArray function_ids; /* in the profile */
    IdArray merged_ids;   /* in Runs.graph */
} Run;

struct Runs {
    Heap *heap;
    size_t count;
    double whole_sum;
    double period_sum;
    StringTable strings;
    CallGraph graph;
    ARRAY(Sums) sums;
    IdMap by_spelling; /* each way that a function has been spelled */
    IdMap known_calls;
    Run previous;
};

Runs *runs_new(Heap *heap) {
    Runs *runs = HEAP_NEW(heap, Runs);
    runs->heap = heap;
    return runs;
}

static Text keep_text(Runs *runs, const Profile *profile, StringId id) {
    return strings_text(&runs->strings,
                        strings_intern(runs->heap, &runs->strings, profile_text(profile, id)));
}

static Run read_run(Runs *runs, Profile *profile, Metric *metric) {
    Run run = {.heap = heap_child(runs->heap)};
    uint32_t *place_of = HEAP_ARRAY(run.heap, uint32_t, profile->functions.count);
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const Function *function = &profile->functions.items[id];
        place_of[id] = function->is_absent ? NO_ID : (uint32_t)run.graph.functions.count;
        if (!function->is_absent) {
            Identity identity = {
                keep_text(runs, profile, function->name), keep_text(runs, profile, function->file),
                keep_text(runs, profile, function->module), function->line, function->col};
            array_append(run.heap, &run.graph.functions, identity);
            array_append(run.heap, &run.function_ids, id);
        }
        task_step(heap_task(run.heap));
    }
    EdgeSet set = metric_edges(profile, metric);
    for (size_t i = 0; i < set.count; i++) {
        Call call = {place_of[set.edges[i].caller], place_of[set.edges[i].callee]};
        if (call.caller != NO_ID && call.callee != NO_ID) {
            array_append(run.heap, &run.graph.calls, call);
        }
    }
    array_pad(run.heap, &run.merged_ids, run.function_ids.count, NO_ID);
    return run;
}

/* A key for each function. Texts are interned, so their addresses tell them apart; copies of one
 * function, as MLton's functors make, are told apart by their order. */
static uint64_t *spellings_of(const Run *run) {
    uint64_t *spellings = HEAP_ARRAY(run->heap, uint64_t, run->graph.functions.count);
    IdMap copies = {0};
    for (size_t i = 0; i < run->graph.functions.count; i++) {
        const Identity *function = &run->graph.functions.items[i];
        uint64_t hash = hash_mix(0, (uintptr_t)function->name.ptr);
        hash = hash_mix(hash, (uintptr_t)function->file.ptr);
        hash = hash_mix(hash, (uintptr_t)function->module.ptr);
        hash = hash_mix(hash, id_pair((uint32_t)function->line, (uint32_t)function->col));
        spellings[i] = hash_mix(hash, ++*id_map_at(run->heap, &copies, hash));
    }
    return spellings;
}

static void claim(Runs *runs, Run *run, size_t function, uint32_t merged) {
    if (merged != NO_ID && run->merged_ids.items[function] == NO_ID &&
        runs->sums.items[merged].last_run != runs->count) {
        runs->sums.items[merged].last_run = runs->count;
        run->merged_ids.items[function] = merged;
    }
}

/* Against the run before and not against all so far, which would grow with their number. */
static void match_with_previous(Runs *runs, Run *run) {
    Heap *scratch = heap_child(run->heap);
    const Run *previous = &runs->previous;
    const uint32_t *partners = match_functions(scratch, &previous->graph, &run->graph);
    for (size_t i = 0; i < previous->merged_ids.count; i++) {
        if (partners[i] != NO_ID) {
            claim(runs, run, partners[i], previous->merged_ids.items[i]);
        }
    }
    heap_release(scratch);
}

/* An older spelling proves nothing: lines that shift back can give it to a neighbour. */
static bool is_latest_spelling(const Runs *runs, uint64_t spelling) {
    uint32_t merged = id_map_get(&runs->by_spelling, spelling);
    return merged != NO_ID && runs->sums.items[merged].spelling == spelling;
}

static void merge_functions(Runs *runs, Run *run) {
    size_t count = run->graph.functions.count;
    const uint64_t *spellings = spellings_of(run);
    size_t known = 0;
    while (known < count && is_latest_spelling(runs, spellings[known])) {
        known++;
    }
    if (known < count && runs->count > 1) {
        match_with_previous(runs, run);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t *merged = id_map_at(runs->heap, &runs->by_spelling, spellings[i]);
        claim(runs, run, i, *merged);
        if (run->merged_ids.items[i] == NO_ID) {
            array_append(runs->heap, &runs->sums, (Sums){0});
            array_append(runs->heap, &runs->graph.functions, (Identity){0});
            claim(runs, run, i, (uint32_t)runs->sums.count - 1);
        }
        *merged = run->merged_ids.items[i];
        runs->sums.items[*merged].spelling = spellings[i];
        runs->graph.functions.items[*merged] = run->graph.functions.items[i];
        task_step(heap_task(runs->heap));
    }
}

static void merge_calls(Runs *runs, const Run *run) {
    for (size_t i = 0; i < run->graph.calls.count; i++) {
        Call call = {run->merged_ids.items[run->graph.calls.items[i].caller],
                     run->merged_ids.items[run->graph.calls.items[i].callee]};
        uint32_t *place =
            id_map_at(runs->heap, &runs->known_calls, id_pair(call.caller, call.callee));
        if (*place == NO_ID) {
            *place = (uint32_t)runs->graph.calls.count;
            array_append(runs->heap, &runs->graph.calls, call);
        }
        task_step(heap_task(runs->heap));
    }
}

static void add_costs(Sums *sums, const Metric *metric, FunctionId function) {
    double self = metric_scale(metric, metric->costs.items[function].self);
    double old_mean = sums->run_count ? sums->self_sum / (double)sums->run_count : self;
    sums->run_count++;
    sums->self_sum += self;
    sums->self_squares += (self - old_mean) * (self - sums->self_sum / (double)sums->run_count);
    sums->total_sum += metric_scale(metric, metric->costs.items[function].total);
    sums->pct_sum += function_pcts(metric, function).self;
}

/* Where samples weigh differently, the period that would give the same variance. */
static double period_of(const Metric *metric) {
    if (metric->counting == COUNT_BY_PERIOD) {
        return metric_scale(metric, metric->period);
    }
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < metric->values.count; i++) {
        double value = metric->values.items[i];
        int64_t count = metric_sample_count(metric, i);
        if (value < 0 || (value > 0 && count <= 0)) {
            return NAN;
        }
        sum += value;
        squares += value > 0 ? value * value / (double)count : 0;
    }
    return sum > 0 ? metric_scale(metric, squares / sum) : NAN;
}

void runs_add(Runs *runs, Profile *profile, Metric *metric) {
    metric_need_costs(profile, metric);
    Run run = read_run(runs, profile, metric);
    runs->count++;
    runs->whole_sum += metric_scale(metric, metric->total);
    runs->period_sum += period_of(metric);
    merge_functions(runs, &run);
    merge_calls(runs, &run);
    for (size_t i = 0; i < run.function_ids.count; i++) {
        add_costs(&runs->sums.items[run.merged_ids.items[i]], metric, run.function_ids.items[i]);
    }
    heap_release(runs->previous.heap);
    runs->previous = run;
}

size_t runs_count(const Runs *runs) {
    return runs->count;
}

const CallGraph *runs_graph(const Runs *runs) {
    return &runs->graph;
}

MeanCosts runs_mean(const Runs *runs, uint32_t function) {
    Sums sums = function == NO_ID ? (Sums){0} : runs->sums.items[function];
    double count = (double)runs->count;
    double mean = sums.self_sum / count;
    double squares = sums.self_squares;
    if (sums.run_count) {
        double present = (double)sums.run_count;
        squares += sums.self_sum / present * mean * (count - present);
    }
    Measured self = {
        .run_count = count,
        .mean = mean,
        .variance = count > 1 ? squares / (count - 1) : NAN,
        .whole = runs->whole_sum / count,
        .period = runs->period_sum / count,
    };
    return (MeanCosts){self, sums.total_sum / count, sums.pct_sum / count};
}
