#include "analysis/compare/comparison.h"

#include "analysis/match/lineage.h"
#include "model/costs.h"

typedef struct {
    Sums self;
    Sums total;
    double self_pct;
    Cost in_this_run; /* its copies add up here first */
} MemberTally;

typedef struct {
    Sums cost;
    double count;
    double in_this_run;
} CallTally;

struct Tally {
    Heap *heap;
    Heap *run_heap; /* of the last run */
    Builds builds;  /* a series for each side */
    ARRAY(MemberTally) members;
    ARRAY(CallTally) calls;
    Noise noise;
    double weighted_periods[SIDES]; /* each run's times its whole */
};

Tally *tally_new(Heap *heap) {
    Tally *tally = HEAP_NEW(heap, Tally);
    tally->heap = tally->builds.heap = heap;
    return tally;
}

double effective_period(const Metric *metric) {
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

typedef struct {
    Heap *scratch;
    Profile *profile;
    Metric *metric;
    const MemberId *members;
    double whole;
} TalliedRun;

static void add_functions(Tally *tally, const TalliedRun *run) {
    size_t count = run->profile->functions.count;
    array_pad(tally->heap, &tally->members, tally->builds.members.count, (MemberTally){0});
    for (FunctionId id = 0; id < count; id++) {
        task_step(heap_task(tally->heap));
        if (run->members[id] != NO_ID) {
            MemberTally *member = &tally->members.items[run->members[id]];
            Cost cost = run->metric->costs.items[id];
            member->in_this_run.self += metric_scale(run->metric, cost.self);
            member->in_this_run.total = add_inclusive(
                member->in_this_run.total, metric_scale(run->metric, cost.total), run->whole);
            member->self_pct += function_pcts(run->metric, id).self;
        }
    }
    for (FunctionId id = 0; id < count; id++) {
        if (run->members[id] != NO_ID) {
            MemberTally *member = &tally->members.items[run->members[id]];
            sums_add_run(&member->self, member->in_this_run.self, run->whole);
            sums_add_run(&member->total, member->in_this_run.total, run->whole);
            member->in_this_run = (Cost){0, 0};
        }
    }
}

static void add_calls_of_run(Tally *tally, const TalliedRun *run) {
    EdgeSet set = metric_edges(run->profile, run->metric);
    IdArray ids = {0};
    for (size_t i = 0; i < set.count; i++) {
        task_step(heap_task(tally->heap));
        const Edge *edge = &set.edges[i];
        MemberId caller = run->members[edge->caller];
        MemberId callee = run->members[edge->callee];
        if (caller == NO_ID || callee == NO_ID) {
            continue;
        }
        array_append(run->scratch, &ids, builds_add_call(&tally->builds, caller, callee));
        array_pad(tally->heap, &tally->calls, tally->builds.calls.count, (CallTally){0});
        CallTally *call = &tally->calls.items[array_last(&ids)];
        call->in_this_run =
            add_inclusive(call->in_this_run, metric_scale(run->metric, set.totals[i]), run->whole);
        call->count += edge->calls == UNKNOWN ? NAN : (double)edge->calls;
    }
    for (size_t i = 0; i < ids.count; i++) {
        CallTally *call = &tally->calls.items[ids.items[i]];
        sums_add_run(&call->cost, call->in_this_run, run->whole);
        call->in_this_run = 0;
    }
}

const uint32_t *tally_add_run(Tally *tally, int side, Profile *profile, Metric *metric) {
    if (side == AFTER && tally->noise.run_counts[AFTER] == 0) {
        builds_start_series(&tally->builds);
    }
    metric_need_costs(profile, metric);
    heap_release(tally->run_heap);
    tally->run_heap = heap_child(tally->heap);
    TalliedRun run = {.scratch = tally->run_heap, .profile = profile, .metric = metric};
    run.whole = metric_scale(metric, metric_slice_total(metric));
    run.members = builds_add_run(&tally->builds, run.scratch, profile);
    add_functions(tally, &run);
    add_calls_of_run(tally, &run);
    tally->noise.run_counts[side]++;
    sums_add_run(&tally->noise.whole.sides[side], run.whole, run.whole);
    tally->weighted_periods[side] += run.whole == 0 ? 0 : effective_period(metric) * run.whole;
    return run.members;
}

static int side_of(const Tally *tally, MemberId member) {
    return (int)tally->builds.list.items[tally->builds.members.items[member].build].series;
}

/* Gives each member its function's index in the comparison. */
static const uint32_t *list_functions(Heap *scratch, Tally *tally, Comparison *comparison) {
    Lineage lineage = trace_lineage(scratch, &tally->builds);
    IdArray indexes = {0};
    array_pad(scratch, &indexes, lineage.function_count, NO_ID);
    uint32_t *index_of_member = HEAP_ARRAY(tally->heap, uint32_t, tally->members.count);
    for (int side = AFTER; side >= BEFORE; side--) {
        for (MemberId member = 0; member < tally->members.count; member++) {
            task_step(heap_task(scratch));
            uint32_t *index = &indexes.items[lineage.function_of[member]];
            if (*index == NO_ID && side_of(tally, member) == side) {
                *index = (uint32_t)comparison->functions.count;
                array_append(tally->heap, &comparison->functions, (ComparedFunction){0});
            }
            index_of_member[member] = *index;
        }
    }
    return index_of_member;
}

static void sum_functions(Heap *scratch, const Tally *tally, const uint32_t *index_of_member,
                          Comparison *comparison) {
    uint32_t *last_runs = HEAP_ARRAY(scratch, uint32_t, comparison->functions.count * SIDES);
    for (MemberId member = 0; member < tally->members.count; member++) {
        task_step(heap_task(scratch));
        int side = side_of(tally, member);
        ComparedFunction *function = &comparison->functions.items[index_of_member[member]];
        sums_add(&function->self.sides[side], tally->members.items[member].self);
        sums_add(&function->total.sides[side], tally->members.items[member].total);
        function->self_pct_sums[side] += tally->members.items[member].self_pct;
        uint32_t *last_run = &last_runs[index_of_member[member] * SIDES + side];
        if (*last_run < tally->builds.members.items[member].last_run) {
            *last_run = tally->builds.members.items[member].last_run;
            function->identities[side] = &member_spelling(&tally->builds, member)->identity;
        }
    }
}

static void sum_calls(Heap *scratch, const Tally *tally, const uint32_t *index_of_member,
                      Comparison *comparison) {
    IdMap indexes = {0};
    for (size_t i = 0; i < tally->calls.count; i++) {
        task_step(heap_task(scratch));
        Call ends = tally->builds.calls.items[i];
        Edge edge = {.caller = index_of_member[ends.caller],
                     .callee = index_of_member[ends.callee]};
        uint32_t *index = id_map_at(scratch, &indexes, id_pair(edge.caller, edge.callee));
        if (*index == NO_ID) {
            *index = (uint32_t)comparison->calls.count;
            array_append(tally->heap, &comparison->edges, edge);
            array_append(tally->heap, &comparison->calls, (ComparedCall){0});
        }
        int side = side_of(tally, ends.caller);
        sums_add(&comparison->calls.items[*index].cost.sides[side], tally->calls.items[i].cost);
        comparison->calls.items[*index].count_sums[side] += tally->calls.items[i].count;
    }
}

static void learn_noise(Heap *scratch, const Tally *tally, Comparison *comparison) {
    Noise *noise = &comparison->noise;
    *noise = tally->noise;
    for (int side = 0; side < SIDES; side++) {
        noise->periods[side] = tally->weighted_periods[side] / noise->whole.sides[side].sum;
    }
    Measured *selfs = HEAP_ARRAY(scratch, Measured, comparison->functions.count);
    for (size_t i = 0; i < comparison->functions.count; i++) {
        selfs[i] = comparison->functions.items[i].self;
    }
    noise_learn(heap_task(scratch), noise, selfs, comparison->functions.count);
}

const Comparison *tally_compare(Tally *tally) {
    Comparison *comparison = HEAP_NEW(tally->heap, Comparison);
    Heap *scratch = heap_child(tally->heap);
    const uint32_t *index_of_member = list_functions(scratch, tally, comparison);
    comparison->function_of_member = index_of_member;
    sum_functions(scratch, tally, index_of_member, comparison);
    sum_calls(scratch, tally, index_of_member, comparison);
    learn_noise(scratch, tally, comparison);
    heap_release(scratch);
    return comparison;
}

const char *match_word(const ComparedFunction *function) {
    const Identity *before = function->identities[BEFORE];
    const Identity *after = function->identities[AFTER];
    if (!before || !after) {
        return before ? "removed" : "added";
    }
    return match_kind(before, after);
}
