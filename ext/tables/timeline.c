#include "tables/timeline.h"

#include "catalog/file_fault.h"
#include "catalog/one_metric.h"

typedef struct {
    Timeline *timeline;
    SeriesBuilder *builder;
    OneMetric metric;
} TimelineReading;

static void read_group(TimelineReading *reading, BoundSource source, const FileGroup *group) {
    Timeline *timeline = reading->timeline;
    Heap *heap = timeline->view.heap;
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    Scan *scan = scan_new(scratch, source.scope->snapshot, FAULTS_FAIL);
    scan_shape_each_run(scan);
    scan_runs(scan, source.scope, source.blob, group);
    size_t earlier_count = timeline->labels.count;
    for (const ScanItem *run = NULL; (run = scan_next(scan));) {
        if (!one_metric_admit(&reading->metric, run)) {
            continue;
        }
        if (timeline->is_merged && timeline->labels.count > earlier_count) {
            tags_keep_shared(&array_last(&timeline->labels).tags, run->tags);
        } else {
            Text name = heap_text(heap, timeline->is_merged ? group->name : run->name);
            array_append(heap, &timeline->labels,
                         (PositionLabel){name, .tags = tags_copy(heap, run->tags)});
        }
        series_add_run(reading->builder, (uint32_t)timeline->labels.count - 1, run->view->profile,
                       run->view->metric);
    }
    heap_release(scratch);
}

static void read_groups(Timeline *timeline, BoundSource source, bool is_for_trend) {
    Heap *heap = timeline->view.heap;
    TimelineReading reading = {timeline, series_begin(heap, is_for_trend), .metric.heap = heap};
    const FileGroups *groups = scope_groups(source.scope);
    for (size_t i = 0; i < groups->count; i++) {
        read_group(&reading, source, &groups->items[i]);
    }
    one_metric_check(&reading.metric);
    if (timeline->labels.count == 0 && source.scope->slot_count) {
        fail_in_file(heap_task(heap), source.scope->description, NO_POSITION,
                     "no profile found; the table `problems` says why");
    }
    for (size_t i = 0; i < timeline->labels.count; i++) {
        task_step(heap_task(heap));
        timeline->labels.items[i].tags_json = tags_as_json(heap, &timeline->labels.items[i].tags);
    }
    timeline->series = series_finish(reading.builder);
    timeline->unit = reading.metric.first.unit;
    timeline->metric = reading.metric.first.name;
}

static const ScanItem *read_once(BoundSource source, bool is_for_trend) {
    static const char owners[2] = {0};
    PairPlace place = scope_pair_place(source.scope, source.scope, &owners[is_for_trend]);
    if (*place.data) {
        return *place.data;
    }
    Timeline *timeline = HEAP_NEW(place.heap, Timeline);
    timeline->view.heap = place.heap;
    timeline->item = (ScanItem){.number = place.number, .view = &timeline->view};
    timeline->is_merged = scope_merges(source.scope);
    timeline->takes_sum =
        timeline->is_merged && source.scope->slots[0].source.options->asks_for_sum;
    if (is_for_trend && timeline->takes_sum) {
        task_fail(heap_task(place.heap),
                  "a trend compares the means of runs; leave out merge=sum, or say merge=mean");
    }
    read_groups(timeline, source, is_for_trend);
    *place.data = timeline;
    return &timeline->item;
}

const ScanItem *read_timeline(BoundSource source) {
    return read_once(source, false);
}

const ScanItem *read_timeline_for_trend(BoundSource source) {
    return read_once(source, true);
}

Cell followed_cell(const Series *series, uint32_t function, int column) {
    const Identity *identity = series->functions.items[function].identity;
    switch (column) {
    case FOLLOWED_ID:
        return integer_cell((int64_t)function + 1);
    case FOLLOWED_NAME:
        return text_cell(identity->name);
    case FOLLOWED_FILE:
        return text_cell(identity_shown_file(identity));
    default:
        return line_cell(identity->line);
    }
}

RowRange followed_rows(const Series *series, int64_t id, uint64_t rows_each) {
    if (id < 1 || (uint64_t)id > series->functions.count) {
        return (RowRange){0, 0};
    }
    return (RowRange){(uint64_t)(id - 1) * rows_each, (uint64_t)id * rows_each};
}
