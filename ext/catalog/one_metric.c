#include "catalog/one_metric.h"

#include "catalog/file_fault.h"

static ShownMetric describe(Heap *heap, const ScanItem *item, const Metric *metric) {
    const Profile *profile = item->view->profile;
    Text unit = profile_text(profile, metric->unit);
    return (ShownMetric){
        .profile = heap_text(heap, item->name),
        .name = heap_text(heap, profile_text(profile, metric->name)),
        .quantity = heap_text(heap, metric_quantity(profile, metric)),
        .unit = unit.ptr ? heap_text(heap, unit) : NO_TEXT,
    };
}

static bool is_same(const ShownMetric *known, const Profile *profile, const Metric *metric) {
    return metric && text_equal(known->quantity, metric_quantity(profile, metric)) &&
           text_equal(known->unit, profile_text(profile, metric->unit));
}

static void keep_shared(OneMetric *metric, const Profile *profile) {
    size_t kept = 0;
    for (size_t i = 0; i < metric->shared.count; i++) {
        ShownMetric known = metric->shared.items[i];
        if (is_same(&known, profile, profile_find_metric(profile, known.name))) {
            metric->shared.items[kept++] = known;
        }
    }
    metric->shared.count = kept;
}

bool one_metric_admit(OneMetric *metric, const ScanItem *item) {
    const Profile *profile = item->view->profile;
    if (!metric->first.name.ptr) {
        metric->first = describe(metric->heap, item, item->view->metric);
        for (size_t i = 0; i < profile->metrics.count; i++) {
            array_append(metric->heap, &metric->shared,
                         describe(metric->heap, item, profile->metrics.items[i]));
        }
        return true;
    }
    keep_shared(metric, profile);
    if (!metric->other.name.ptr && !is_same(&metric->first, profile, item->view->metric)) {
        metric->other = describe(metric->heap, item, item->view->metric);
    }
    return !metric->other.name.ptr;
}

static void add_metric(Buffer *message, const ShownMetric *metric) {
    Text unit = metric->unit.ptr ? metric->unit : text_of("an unknown unit");
    buffer_printf(message, "the metric %.*s in %.*s", QUOTED(metric->name), QUOTED(unit));
}

void one_metric_check(const OneMetric *metric) {
    if (!metric->other.name.ptr) {
        return;
    }
    Task *task = heap_task(metric->heap);
    Buffer message = {.heap = task_scratch(task)};
    buffer_add_string(&message, "it shows ");
    add_metric(&message, &metric->other);
    buffer_printf(&message, ", but %s shows ", metric->first.profile.ptr);
    add_metric(&message, &metric->first);
    if (metric->shared.count == 0) {
        buffer_add_string(&message, "; they measure different things, so use profiles of one "
                                    "metric and one unit");
    }
    for (size_t i = 0; i < metric->shared.count; i++) {
        buffer_printf(&message, "%s metric=%.*s", i ? " or" : "; all of them have",
                      QUOTED(metric->shared.items[i].name));
    }
    fail_in_file(task, metric->other.profile, NO_POSITION, buffer_string(&message));
}
