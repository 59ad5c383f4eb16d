#include "analysis/reshape/shape.h"

#include "analysis/estimate/estimate.h"
#include "analysis/reshape/restack.h"
#include "base/json_write.h"
#include "model/builder.h"

bool shape_changes_stacks(const Shape *shape) {
    return shape_has_filters(shape) || shape->collapses_recursion || shape->inverts;
}

bool shape_changes_profile(const Shape *shape, const Profile *profile) {
    return shape->grouping != GROUP_BY_FUNCTION || shape_changes_stacks(shape) ||
           (shape->estimates_stacks && !profile->has_stacks);
}

static Profile *with_estimated_stacks(Heap *heap, const Profile *summary, const Metric *metric) {
    Profile *estimated = profile_derive(heap, summary, metric, true);
    json_put_key(&estimated->meta, text_of("estimated"));
    buffer_add_string(&estimated->meta, "true");
    profile_copy_functions(estimated, summary);
    /* A stack's share of a function's samples is no number of samples. */
    estimated->default_metric->counting = COUNT_UNKNOWN;
    estimate_stacks(summary, metric, estimated, estimated->default_metric);
    profile_finish_derived(estimated, summary);
    return estimated;
}

static Profile *regrouped(Heap *heap, const Profile *profile, const Metric *metric,
                          const Shape *shape) {
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    Profile *reshaped = profile_derive(heap, profile, metric, profile->has_stacks);
    Grouper *grouper = grouper_new(scratch, profile, reshaped, shape->grouping);
    if (profile->has_stacks) {
        restack(scratch, profile, metric, shape, grouper, reshaped);
    } else {
        group_summary(grouper, metric, reshaped->default_metric);
    }
    heap_release(scratch);
    profile_finish_derived(reshaped, profile);
    return reshaped;
}

Profile *reshape(Heap *heap, const Profile *profile, const Metric *metric, const Shape *shape) {
    if (profile->has_stacks || !shape->estimates_stacks) {
        return regrouped(heap, profile, metric, shape);
    }
    Profile *estimated = with_estimated_stacks(heap, profile, metric);
    if (!shape_changes_profile(shape, estimated)) {
        return estimated;
    }
    return regrouped(heap, estimated, estimated->default_metric, shape);
}
