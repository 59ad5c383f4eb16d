/* Building a profile from a finished one, as the analyses do. */
#include "model/builder.h"

static void derive_metric(Profile *derived, const Metric *original, bool is_shown) {
    Metric *metric = profile_add_metric(derived, NO_TEXT, NO_TEXT);
    *metric = (Metric){
        .name = original->name,
        .quantity = original->quantity,
        .unit = original->unit,
        .multiplier = original->multiplier,
        .divisor = original->divisor,
        .total = original->total,
        .total_is_stated = true,
        .is_sliced = original->is_sliced,
        .slice_total = original->slice_total,
        .counting = is_shown ? original->counting : COUNT_UNKNOWN,
        .period = original->period,
        .count_metric = original->count_metric,
        .samples_taken = original->samples_taken,
    };
    if (is_shown) {
        derived->default_metric = metric;
    }
}

Profile *profile_derive(Heap *heap, const Profile *original, const Metric *shown, bool has_stacks) {
    Profile *derived = profile_new(heap, has_stacks);
    derived->has_sampled_files = original->has_sampled_files;
    derived->duration = original->duration;
    derived->clock = original->clock;
    Text members = buffer_text(&original->meta);
    text_take_suffix(&members, "}");
    buffer_add(&derived->meta, members);
    for (size_t i = 0; i < original->strings.texts.count; i++) {
        array_append(heap, &derived->strings.texts, original->strings.texts.items[i]);
    }
    for (size_t i = 0; i < original->metrics.count; i++) {
        derive_metric(derived, original->metrics.items[i], original->metrics.items[i] == shown);
    }
    return derived;
}

void profile_copy_functions(Profile *derived, const Profile *original) {
    for (size_t i = 0; i < original->functions.count; i++) {
        profile_add_function(derived, original->functions.items[i]);
        task_step(heap_task(derived->heap));
    }
}

void profile_finish_derived(Profile *derived, const Profile *original) {
    profile_finish(derived);
    warnings_inherit(derived->heap, &derived->warnings, &original->warnings);
    for (size_t i = 0; i < original->metrics.count; i++) {
        warnings_inherit(derived->heap, &derived->metrics.items[i]->warnings,
                         &original->metrics.items[i]->warnings);
        derived->metrics.items[i]->pct_base = original->metrics.items[i]->pct_base;
        derived->metrics.items[i]->samples_taken = original->metrics.items[i]->samples_taken;
    }
    /* Borrowed, now that nothing will change or free them. */
    derived->contexts = original->contexts;
    if (!derived->samples.contexts.count) {
        derived->samples.contexts = original->samples.contexts;
    }
    derived->samples.times = original->samples.times;
}
