#include "tables/sides.h"

#include "catalog/file_fault.h"
#include "catalog/one_metric.h"

typedef struct {
    Heap *scratch;
    Task *task;
    bool is_for_verdict;
    Tally *tally;
    ComparedStacks *stacks; /* NULL if they are not wanted */
    bool has_full_names;
    OneMetric metric;
    IdMap earlier_runs; /* by file and part */
} SideReading;

static void check_run(SideReading *reading, int side, uint64_t file_and_part, Text name) {
    if (side == BEFORE) {
        *id_map_at(reading->scratch, &reading->earlier_runs, file_and_part) = BEFORE;
    } else if (id_map_get(&reading->earlier_runs, file_and_part) != NO_ID) {
        fail_in_file(reading->task, name, NO_POSITION,
                     "this profile is on both sides; take it out of one");
    }
}

static void check_one_side_only(SideReading *reading, int side, Scope *scope,
                                const ScanItem *item) {
    if (!scope_merges(scope)) {
        check_run(reading, side, id_pair(item->file, item->place.part), item->name);
        return;
    }
    const Sources *runs = &scope_groups(scope)->items[item->place.slot].sources;
    for (const Source *run = runs->items; run < runs->items + runs->count; run++) {
        task_step(reading->task);
        uint32_t file = snapshot_file(scope->snapshot, run);
        check_run(reading, side, id_pair(file, run->file.part), text_of(run->file.path));
    }
}

static void add_run(SideReading *reading, int side, const ScanItem *item) {
    const View *view = item->view;
    const uint32_t *members = tally_add_run(reading->tally, side, view->profile, view->metric);
    if (reading->stacks) {
        compared_stacks_add_run(reading->stacks, side, view->profile, view->metric, members);
        reading->has_full_names = item->options->naming == NAMES_FULL;
    }
}

static void read_side(SideReading *reading, int side, BoundSource source) {
    Heap *heap = heap_child(reading->scratch);
    Scan *scan = scan_new(heap, source.scope->snapshot,
                          reading->is_for_verdict ? FAULTS_FAIL_UNLESS_COSTS : FAULTS_FAIL);
    if (reading->stacks) {
        scan_require_stacks(scan);
    }
    if (scope_merges(source.scope) || source.scope->slot_count == 0) {
        scan_all(scan, source.scope, source.blob);
    } else {
        scan_runs(scan, source.scope, source.blob, &scope_groups(source.scope)->items[0]);
    }
    bool has_runs = false;
    for (const ScanItem *item = NULL; (item = scan_next(scan));) {
        has_runs = true;
        if (reading->is_for_verdict) {
            check_one_side_only(reading, side, source.scope, item);
        }
        if (one_metric_admit(&reading->metric, item)) {
            add_run(reading, side, item);
        }
    }
    heap_release(heap);
    if (!has_runs) {
        fail_in_file(reading->task, source.scope->description, NO_POSITION,
                     "no profile to compare; the table `problems` says why files were left out");
    }
}

/* A filter can leave nothing, though the runs have samples. */
static void check_for_costs(Task *task, const Comparison *comparison, int side,
                            const Scope *scope) {
    for (size_t i = 0; i < comparison->functions.count; i++) {
        if (comparison->functions.items[i].self.sides[side].sum > 0) {
            return;
        }
    }
    fail_in_file(task, scope->description, NO_POSITION,
                 "there are no samples of any function to judge by; check the options");
}

static const ScanItem *read_both(BoundSource before, BoundSource after, const Table *table) {
    PairPlace place = scope_pair_place(before.scope, after.scope, table);
    if (*place.data) {
        return *place.data;
    }
    Task *task = heap_task(place.heap);
    SideReading reading = {
        .scratch = heap_child(task_scratch(task)),
        .task = task,
        .is_for_verdict = table->is_verdict,
        .tally = tally_new(place.heap),
        .metric = {.heap = place.heap},
    };
    if (table->needs_stacks) {
        reading.stacks = compared_stacks_new(reading.scratch);
    }
    read_side(&reading, BEFORE, before);
    read_side(&reading, AFTER, after);
    one_metric_check(&reading.metric);

    Sides *sides = HEAP_NEW(place.heap, Sides);
    sides->view.heap = place.heap;
    sides->item = (ScanItem){.number = place.number, .view = &sides->view};
    sides->comparison = tally_compare(reading.tally);
    sides->unit = reading.metric.first.unit;
    if (reading.stacks) {
        sides->stacks = compared_stacks_join(place.heap, reading.stacks, sides->comparison);
        sides->has_full_names = reading.has_full_names;
    }
    heap_release(reading.scratch);
    if (table->is_verdict) {
        check_for_costs(task, sides->comparison, BEFORE, before.scope);
        check_for_costs(task, sides->comparison, AFTER, after.scope);
    }
    *place.data = sides;
    return &sides->item;
}

const ScanItem *read_sides(BoundSource before, BoundSource after) {
    return read_both(before, after, &DIFF_TABLE);
}

const ScanItem *read_sides_for_verdict(BoundSource before, BoundSource after) {
    return read_both(before, after, &GATE_TABLE);
}

const ScanItem *read_sides_with_stacks(BoundSource before, BoundSource after) {
    return read_both(before, after, &DIFF_STACKS_TABLE);
}
