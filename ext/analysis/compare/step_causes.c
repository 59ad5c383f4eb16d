/* The comparison at a split is the difference of running sums at its start, middle and end. These
 * only move forward, so each goes through the runs once. */
#include "analysis/compare/step_causes.h"

#include "analysis/compare/best_of_splits.h"
#include "analysis/compare/causes.h"

typedef struct {
    Sums self;
    Sums total;
    uint32_t run_count;
} RunningFunction;

typedef struct {
    Sums cost;
    double count;
} RunningCall;

typedef struct {
    uint32_t next_run;
    RunningFunction *functions;
    RunningCall *calls;
} RunningSums;

typedef struct {
    Heap *heap;
    const Trend *trend;
    RunningSums bounds[SIDES + 1]; /* a side lies between its own and the next */
    Comparison comparison;
} Sweep;

static Sweep start_sweep(Heap *heap, const Trend *trend) {
    const Series *series = trend->series;
    Sweep sweep = {heap, trend, .comparison.edges = series->edges};
    for (size_t i = 0; i < COUNT_OF(sweep.bounds); i++) {
        sweep.bounds[i].functions = HEAP_ARRAY(heap, RunningFunction, series->functions.count);
        sweep.bounds[i].calls = HEAP_ARRAY(heap, RunningCall, series->edges.count);
    }
    array_pad(heap, &sweep.comparison.functions, series->functions.count, (ComparedFunction){0});
    array_pad(heap, &sweep.comparison.calls, series->edges.count, (ComparedCall){0});
    return sweep;
}

static void add_run(Task *task, RunningSums *sums, const SeriesRun *run) {
    for (size_t i = 0; i < run->functions.count; i++) {
        task_step(task);
        const FunctionSighting *seen = &run->functions.items[i];
        RunningFunction *function = &sums->functions[seen->function];
        sums_add_run(&function->self, seen->cost.self, run->whole);
        sums_add_run(&function->total, seen->cost.total, run->whole);
        function->run_count++;
    }
    for (size_t i = 0; i < run->calls.count; i++) {
        task_step(task);
        const CallSighting *seen = &run->calls.items[i];
        sums_add_run(&sums->calls[seen->edge].cost, seen->cost, run->whole);
        sums->calls[seen->edge].count += seen->count;
    }
}

static void advance(const Sweep *sweep, RunningSums *sums, uint32_t position) {
    const Series *series = sweep->trend->series;
    while (sums->next_run < series->runs.count &&
           series->runs.items[sums->next_run].position < position) {
        add_run(heap_task(sweep->heap), sums, &series->runs.items[sums->next_run++]);
    }
}

static void fill_side(Sweep *sweep, int side) {
    const Series *series = sweep->trend->series;
    const RunningSums *first = &sweep->bounds[side];
    const RunningSums *end = &sweep->bounds[side + 1];
    for (size_t i = 0; i < series->functions.count; i++) {
        task_step(heap_task(sweep->heap));
        ComparedFunction *function = &sweep->comparison.functions.items[i];
        function->self.sides[side] = sums_without(end->functions[i].self, first->functions[i].self);
        function->total.sides[side] =
            sums_without(end->functions[i].total, first->functions[i].total);
        bool is_there = end->functions[i].run_count > first->functions[i].run_count;
        /* One that is on neither side still needs a name, and counts as added. */
        bool is_named = is_there || (side == AFTER && !function->identities[BEFORE]);
        function->identities[side] = is_named ? series->functions.items[i].identity : NULL;
    }
    for (size_t i = 0; i < series->edges.count; i++) {
        task_step(heap_task(sweep->heap));
        ComparedCall *call = &sweep->comparison.calls.items[i];
        call->cost.sides[side] = sums_without(end->calls[i].cost, first->calls[i].cost);
        call->count_sums[side] = end->calls[i].count - first->calls[i].count;
    }
}

static const Comparison *compare_at(Sweep *sweep, uint32_t at) {
    const SeriesSplit *split = &sweep->trend->splits[at];
    advance(sweep, &sweep->bounds[BEFORE], split->first);
    advance(sweep, &sweep->bounds[AFTER], at);
    advance(sweep, &sweep->bounds[SIDES], split->end);
    fill_side(sweep, BEFORE);
    fill_side(sweep, AFTER);
    sweep->comparison.noise = split->noise;
    return &sweep->comparison;
}

/* Where there is no measure of noise, mark_causes goes by size. */
static bool may_be_cause(const CostStep *step, uint32_t split) {
    return step->split == split && !(step->p_value > USUAL_THRESHOLDS.max_p);
}

static void mark_at_split(Sweep *sweep, const CostStep *steps, uint32_t split, double level,
                          bool *is_cause) {
    Heap *scratch = heap_child(sweep->heap);
    const bool *is_cause_here = NULL;
    for (size_t i = 0; i < sweep->trend->series->functions.count; i++) {
        task_step(heap_task(scratch));
        if (!may_be_cause(&steps[i], split)) {
            continue;
        }
        if (!is_cause_here) {
            is_cause_here = mark_causes(scratch, compare_at(sweep, split), level);
        }
        is_cause[i] = is_cause_here[i];
    }
    heap_release(scratch);
}

const bool *mark_step_causes(Heap *heap, const Trend *trend, const CostStep *steps) {
    bool *is_cause = HEAP_ARRAY(heap, bool, trend->series->functions.count);
    Sweep sweep = start_sweep(heap_child(heap), trend);
    double level = level_at_one_split(heap_task(heap), &trend->gaps, USUAL_THRESHOLDS.max_p);
    for (uint32_t split = 1; split < trend->series->positions.count; split++) {
        mark_at_split(&sweep, steps, split, level, is_cause);
    }
    heap_release(sweep.heap);
    return is_cause;
}
