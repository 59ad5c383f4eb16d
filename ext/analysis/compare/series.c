#include "analysis/compare/series.h"

#include "analysis/compare/comparison.h"
#include "analysis/match/lineage.h"
#include "base/number.h"
#include "model/costs.h"

struct SeriesBuilder {
    Heap *heap;
    bool is_for_trend;
    Builds builds;
    Series series;

    /* Where each was last put in a run's list, so that the copies of a function add up. */
    IdArray place_of_member;
    IdArray place_of_call;
};

SeriesBuilder *series_begin(Heap *heap, bool is_for_trend) {
    SeriesBuilder *builder = HEAP_NEW(heap, SeriesBuilder);
    builder->heap = builder->builds.heap = heap;
    builder->is_for_trend = is_for_trend;
    return builder;
}

static FunctionSighting *sighting_of(SeriesBuilder *builder, SeriesRun *run, MemberId member,
                                     int64_t node_id) {
    uint32_t *place = &builder->place_of_member.items[member];
    if (*place >= run->functions.count || run->functions.items[*place].function != member) {
        *place = (uint32_t)run->functions.count;
        array_append(builder->heap, &run->functions,
                     (FunctionSighting){member, builder->builds.run_count - 1, .node_id = node_id});
    }
    return &run->functions.items[*place];
}

static void add_functions(SeriesBuilder *builder, SeriesRun *run, const MemberId *members,
                          const Profile *profile, const Metric *metric) {
    array_pad(builder->heap, &builder->place_of_member, builder->builds.members.count, NO_ID);
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        task_step(heap_task(builder->heap));
        if (members[id] == NO_ID) {
            continue;
        }
        FunctionSighting *seen =
            sighting_of(builder, run, members[id], profile->functions.items[id].id);
        Cost cost = metric->costs.items[id];
        Cost pcts = function_pcts(metric, id);
        seen->cost.self += metric_scale(metric, cost.self);
        seen->cost.total =
            add_inclusive(seen->cost.total, metric_scale(metric, cost.total), run->whole);
        seen->pcts.self += pcts.self;
        seen->pcts.total = add_inclusive(seen->pcts.total, pcts.total, PERCENT);
    }
    array_trim(builder->heap, &run->functions);
}

static CallSighting *sighting_of_call(SeriesBuilder *builder, SeriesRun *run, uint32_t call) {
    array_pad(builder->heap, &builder->place_of_call, builder->builds.calls.count, NO_ID);
    uint32_t *place = &builder->place_of_call.items[call];
    if (*place >= run->calls.count || run->calls.items[*place].edge != call) {
        *place = (uint32_t)run->calls.count;
        array_append(builder->heap, &run->calls, (CallSighting){.edge = call});
    }
    return &run->calls.items[*place];
}

/* The matcher needs the calls even where their costs are not kept. */
static void add_calls_of_run(SeriesBuilder *builder, SeriesRun *run, const MemberId *members,
                             Profile *profile, Metric *metric) {
    EdgeSet set = metric_edges(profile, metric);
    for (size_t i = 0; i < set.count; i++) {
        task_step(heap_task(builder->heap));
        const Edge *edge = &set.edges[i];
        if (members[edge->caller] == NO_ID || members[edge->callee] == NO_ID) {
            continue;
        }
        uint32_t call =
            builds_add_call(&builder->builds, members[edge->caller], members[edge->callee]);
        if (builder->is_for_trend) {
            CallSighting *seen = sighting_of_call(builder, run, call);
            seen->cost = add_inclusive(seen->cost, metric_scale(metric, set.totals[i]), run->whole);
            seen->count += edge->calls == UNKNOWN ? NAN : (double)edge->calls;
        }
    }
    array_trim(builder->heap, &run->calls);
}

void series_add_run(SeriesBuilder *builder, uint32_t position, Profile *profile, Metric *metric) {
    Series *series = &builder->series;
    metric_need_costs(profile, metric);
    Heap *scratch = heap_child(builder->heap);
    const MemberId *members = builds_add_run(&builder->builds, scratch, profile);
    SeriesRun run = {.position = position,
                     .whole = metric_scale(metric, metric_slice_total(metric))};
    add_functions(builder, &run, members, profile, metric);
    add_calls_of_run(builder, &run, members, profile, metric);
    if (builder->is_for_trend && run.whole != 0) {
        run.weighted_period = effective_period(metric) * run.whole;
    }
    array_append(builder->heap, &series->runs, run);
    array_pad(builder->heap, &series->positions, (size_t)position + 1, (SeriesPosition){0});
    series->positions.items[position].run_count++;
    series->positions.items[position].whole += run.whole;
    series->positions.items[position].pct_base += metric_scale(metric, metric->total);
    heap_release(scratch);
}

static void name_functions(SeriesBuilder *builder, Lineage lineage) {
    Series *series = &builder->series;
    array_pad(builder->heap, &series->functions, lineage.function_count, (SeriesFunction){0});
    for (size_t run = 0; run < series->runs.count; run++) {
        for (size_t i = 0; i < series->runs.items[run].functions.count; i++) {
            task_step(heap_task(builder->heap));
            FunctionSighting *seen = &series->runs.items[run].functions.items[i];
            MemberId member = seen->function;
            seen->function = lineage.function_of[member];
            SeriesFunction *function = &series->functions.items[seen->function];
            function->identity = &member_spelling(&builder->builds, member)->identity;
            function->sighting_count++;
        }
    }
}

static void list_sightings(Heap *heap, Series *series) {
    for (size_t i = 0; i < series->functions.count; i++) {
        task_step(heap_task(heap));
        SeriesFunction *function = &series->functions.items[i];
        function->sightings = HEAP_ARRAY(heap, const FunctionSighting *, function->sighting_count);
        function->sighting_count = 0;
    }
    for (size_t run = 0; run < series->runs.count; run++) {
        for (size_t i = 0; i < series->runs.items[run].functions.count; i++) {
            task_step(heap_task(heap));
            const FunctionSighting *seen = &series->runs.items[run].functions.items[i];
            SeriesFunction *function = &series->functions.items[seen->function];
            function->sightings[function->sighting_count++] = seen;
        }
    }
}

static void list_edges(Heap *scratch, SeriesBuilder *builder, Lineage lineage) {
    Series *series = &builder->series;
    IdMap edge_of_ends = {0};
    for (size_t run = 0; run < series->runs.count; run++) {
        for (size_t i = 0; i < series->runs.items[run].calls.count; i++) {
            task_step(heap_task(scratch));
            CallSighting *seen = &series->runs.items[run].calls.items[i];
            Call call = builder->builds.calls.items[seen->edge];
            Edge ends = {.caller = lineage.function_of[call.caller],
                         .callee = lineage.function_of[call.callee]};
            uint32_t *edge = id_map_at(scratch, &edge_of_ends, id_pair(ends.caller, ends.callee));
            if (*edge == NO_ID) {
                *edge = (uint32_t)series->edges.count;
                array_append(builder->heap, &series->edges, ends);
            }
            seen->edge = *edge;
        }
    }
}

const Series *series_finish(SeriesBuilder *builder) {
    Heap *scratch = heap_child(builder->heap);
    Lineage lineage = trace_lineage(scratch, &builder->builds);
    name_functions(builder, lineage);
    list_sightings(builder->heap, &builder->series);
    list_edges(scratch, builder, lineage);
    heap_release(scratch);
    return &builder->series;
}

static uint32_t first_sighting_from(const Series *series, const SeriesFunction *function,
                                    uint32_t position) {
    uint32_t low = 0;
    uint32_t high = function->sighting_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (position_of_sighting(series, function->sightings[middle]) < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

SeriesPoint series_point(const Series *series, uint32_t function, uint32_t position) {
    const SeriesFunction *wanted = &series->functions.items[function];
    const SeriesPosition *runs = &series->positions.items[position];
    SeriesPoint point = {.node_id = UNKNOWN};
    for (uint32_t i = first_sighting_from(series, wanted, position);
         i < wanted->sighting_count &&
         position_of_sighting(series, wanted->sightings[i]) == position;
         i++) {
        const FunctionSighting *seen = wanted->sightings[i];
        point.node_id = seen->node_id;
        point.sum.self += seen->cost.self;
        point.sum.total += seen->cost.total;
        point.pcts.self += seen->pcts.self / runs->run_count;
        point.pcts.total += seen->pcts.total / runs->run_count;
    }
    /* As in a merged profile, a longer run weighs more, if the lengths are known. */
    if (runs->run_count > 1 && runs->pct_base > 0) {
        point.pcts = (Cost){percent_of(point.sum.self, runs->pct_base),
                            percent_of(point.sum.total, runs->pct_base)};
    }
    return point;
}
