#include "analysis/reshape/shape.h"

#include "analysis/estimate/estimate.h"
#include "analysis/reshape/restack.h"
#include "base/json_write.h"
#include "model/builder.h"
#include "model/lines.h"

bool shape_changes_stacks(const Shape *shape) {
    return slice_is_set(&shape->slice) || shape_has_filters(shape) || shape->collapses_recursion ||
           shape->inverts;
}

bool shape_changes_profile(const Shape *shape, const Profile *profile) {
    if (shape->grouping != GROUP_BY_FUNCTION || shape->spelling != SPELL_RECORDED ||
        shape_changes_stacks(shape)) {
        return true;
    }
    /* Estimated stacks alone add nothing to the lines that a summary states. */
    return shape->is_for_lines ? profile->lacks_call_lines
                               : shape->estimates_stacks && !profile->has_stacks;
}

static bool is_of_earlier_function(const void *a, const void *b, const void *context) {
    const SourceLine *lines = context;
    return lines[*(const LineId *)a].function < lines[*(const LineId *)b].function;
}

/* Each estimated stack divides its self cost as its leaf does in the whole report. */
static void estimate_line_shares(const Profile *summary, const Metric *metric, Profile *estimated) {
    Task *task = heap_task(estimated->heap);
    Heap *scratch = heap_child(task_scratch(task));
    IdArray order = {0};
    for (LineId id = 0; id < summary->lines.count; id++) {
        if (metric->line_costs.items[id].self != 0) {
            array_append(scratch, &order, id);
        }
    }
    array_sort(scratch, &order, is_of_earlier_function, summary->lines.items);
    ShareRange *ranges = HEAP_ARRAY(scratch, ShareRange, summary->functions.count);
    for (uint32_t i = 0; i < order.count; i++) {
        SourceLine line = summary->lines.items[order.items[i]];
        double self = metric->line_costs.items[order.items[i]].self;
        profile_add_line_share(estimated, (LineShare){line.file, line.line, self});
        if (ranges[line.function].count++ == 0) {
            ranges[line.function].first = i;
        }
        task_step(task);
    }
    for (StackId stack = 1; stack < estimated->stacks.count; stack++) {
        stack_set_shares(estimated, stack, ranges[profile_stack_leaf(estimated, stack)]);
    }
    estimated->lacks_call_lines = true;
    heap_release(scratch);
}

static Profile *with_estimated_stacks(Heap *heap, const Profile *summary, const Metric *metric,
                                      const Shape *shape) {
    Profile *estimated = profile_derive(heap, summary, metric, true);
    json_put_key(&estimated->meta, text_of("estimated"));
    buffer_add_string(&estimated->meta, "true");
    profile_copy_functions(estimated, summary);
    /* A stack's share of a function's samples is no number of samples. */
    estimated->default_metric->counting = COUNT_UNKNOWN;
    estimate_stacks(summary, metric, estimated, estimated->default_metric);
    if (shape_needs_lines(shape)) {
        estimate_line_shares(summary, metric, estimated);
    }
    profile_finish_derived(estimated, summary);
    return estimated;
}

static Profile *regrouped(Heap *heap, const Profile *profile, const Metric *metric,
                          const Shape *shape) {
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    Profile *reshaped = profile_derive(heap, profile, metric, profile->has_stacks);
    Grouper *grouper = grouper_new(scratch, profile, reshaped, shape);
    if (profile->has_stacks) {
        restack(scratch, profile, metric, shape, grouper, reshaped);
    } else if (shape->grouping == GROUP_BY_LINE) {
        group_summary_lines(grouper, metric, reshaped->default_metric);
    } else {
        group_summary(grouper, metric, reshaped->default_metric);
        if (shape->is_for_lines) {
            group_summary_lines(grouper, metric, reshaped->default_metric);
        }
    }
    heap_release(scratch);
    profile_finish_derived(reshaped, profile);
    return reshaped;
}

Profile *reshape(Heap *heap, const Profile *profile, const Metric *metric, const Shape *shape) {
    Profile *made = NULL;
    if (!profile->has_stacks && shape->estimates_stacks) {
        profile = made = with_estimated_stacks(heap, profile, metric, shape);
        metric = made->default_metric;
    }
    if (slice_is_set(&shape->slice)) {
        profile = made = slice_profile(heap, profile, metric, &shape->slice);
        metric = made->default_metric;
    }
    Shape rest = *shape;
    rest.slice = (Slice){0};
    if (made && !shape_changes_profile(&rest, made)) {
        return made;
    }
    return regrouped(heap, profile, metric, &rest);
}
