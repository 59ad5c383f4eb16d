/* The last step of building a profile: its checks and totals. */
#include <inttypes.h>

#include "base/json_write.h"
#include "model/builder.h"
#include "model/interning.h"

static void check_ids_are_unique(const Profile *profile) {
    Heap *heap = profile->interning->heap;
    const Function *functions = profile->functions.items;
    size_t ascending = 1;
    while (ascending < profile->functions.count &&
           functions[ascending - 1].id < functions[ascending].id) {
        ascending++;
    }
    if (ascending >= profile->functions.count) {
        return;
    }
    IdMap seen = {0};
    for (FunctionId i = 0; i < profile->functions.count; i++) {
        task_step(heap_task(heap));
        uint32_t *first = id_map_at(heap, &seen, (uint64_t)functions[i].id);
        if (*first != NO_ID) {
            task_fail(heap_task(heap), "two functions have the id %" PRId64 "; the file is damaged",
                      functions[i].id);
        }
        *first = i;
    }
}

typedef struct {
    double sum;
    double magnitude; /* of the absolute values */
    bool has_negative;
    bool has_known;
    bool has_unknown;
} Sum;

static void add_to_sum(Sum *sum, double value) {
    if (isnan(value)) {
        sum->has_unknown = true;
        return;
    }
    sum->has_known = true;
    sum->sum += value;
    sum->magnitude += fabs(value);
    sum->has_negative |= value < 0;
}

static void settle_total(const Profile *profile, Metric *metric) {
    Sum sum = {0};
    for (size_t i = 0; i < metric->values.count; i++) {
        add_to_sum(&sum, metric->values.items[i]);
    }
    bool is_sound = !sum.has_unknown;
    for (size_t i = 0; i < metric->costs.count; i++) {
        add_to_sum(&sum, metric->costs.items[i].self);
        is_sound &= !isinf(metric_scale(metric, metric->costs.items[i].total));
    }
    for (size_t i = 0; i < metric->edge_totals.count; i++) {
        is_sound &= !isinf(metric_scale(metric, metric->edge_totals.items[i]));
    }
    if (!is_sound || !isfinite(metric_scale(metric, sum.magnitude)) ||
        isinf(metric_scale(metric, metric->total))) {
        task_fail(heap_task(profile->heap),
                  "the costs of metric '%.*s' overflow or are not numbers; the file is damaged",
                  QUOTED(profile_text(profile, metric->name)));
    }
    if (!metric->total_is_stated) {
        metric->total = sum.has_unknown && !sum.has_known ? NAN : sum.sum;
    }
    metric->pct_base = sum.has_negative && !isnan(metric->total) ? sum.magnitude : metric->total;
}

/* For each of the metric's values, the number that its count follows from. NULL if no array has
 * them in that order. */
static const double *count_basis(const Metric *metric) {
    if (metric->counting != COUNT_BY_METRIC) {
        return metric->values.items;
    }
    const Metric *counts = metric->count_metric;
    bool is_in_step = !metric->sample_ids.count && !counts->sample_ids.count &&
                      metric->values.count <= counts->values.count;
    return is_in_step ? counts->values.items : NULL;
}

static int64_t count_samples(const Metric *metric) {
    if (metric->counting == COUNT_ONE_EACH) {
        return (int64_t)metric->values.count;
    }
    const double *basis = count_basis(metric);
    int64_t sum = 0;
    int64_t count = 0;
    for (size_t i = 0; i < metric->values.count; i++) {
        if (!basis || i == 0 || basis[i] != basis[i - 1]) {
            count = metric_sample_count(metric, i);
        }
        if (count == UNKNOWN || __builtin_add_overflow(sum, count, &sum)) {
            return UNKNOWN;
        }
    }
    return sum;
}

static void finish_metric(Profile *profile, Metric *metric) {
    Heap *heap = profile->heap;
    if (!profile->has_stacks) {
        array_pad(heap, &metric->costs, profile->functions.count, UNKNOWN_COST);
        array_pad(heap, &metric->edge_totals, profile->edges.count, NAN);
        array_pad(heap, &metric->line_costs, profile->lines.count, (Cost){0, 0});
    } else if (metric->samples_taken == UNKNOWN && metric->counting != COUNT_UNKNOWN) {
        metric->samples_taken = count_samples(metric);
    }
    settle_total(profile, metric);
    warnings_finish(heap, &metric->warnings);
    array_trim(heap, &metric->values);
    array_trim(heap, &metric->sample_ids);
    array_trim(heap, &metric->costs);
    array_trim(heap, &metric->edge_totals);
    array_trim(heap, &metric->line_costs);
}

static void trim_samples(Heap *heap, Samples *samples) {
    array_trim(heap, &samples->stacks);
    array_trim(heap, &samples->contexts);
    array_trim(heap, &samples->times);
    array_trim(heap, &samples->ends);
    array_trim(heap, &samples->calls);
}

/* What a profile holds on to counts against the cache. */
static void give_back_memory(Profile *profile) {
    Heap *heap = profile->heap;
    heap_release(profile->interning->heap);
    profile->interning = NULL;
    hash_free(heap, &profile->strings.index);
    array_trim(heap, &profile->strings.texts);
    array_trim(heap, &profile->functions);
    array_trim(heap, &profile->frames);
    array_trim(heap, &profile->stacks);
    array_trim(heap, &profile->stack_frames);
    array_trim(heap, &profile->edges);
    array_trim(heap, &profile->lines);
    array_trim(heap, &profile->line_shares);
    array_trim(heap, &profile->stack_shares);
    trim_samples(heap, &profile->samples);
}

void profile_finish(Profile *profile) {
    if (profile->metrics.count == 0) {
        profile_add_metric(profile, text_of("samples"), text_of("samples"));
    }
    check_ids_are_unique(profile);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        finish_metric(profile, profile->metrics.items[i]);
    }
    warnings_finish(profile->heap, &profile->warnings);
    if (!json_end_object(&profile->meta).ptr) {
        buffer_add_string(&profile->meta, "{}");
    }
    give_back_memory(profile);
}
