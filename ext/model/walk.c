#include "model/walk.h"

#include "model/builder.h"

/* For each stack, how many visits it and those under it need: 0 if it is left out. */
static uint32_t *count_visits(Heap *heap, const Profile *profile, const Metric *metric) {
    Task *task = heap_task(heap);
    uint32_t *counts = HEAP_ARRAY(heap, uint32_t, profile->stacks.count);
    for (size_t i = 0; i < metric->values.count; i++) {
        task_step(task);
        counts[profile->samples.stacks.items[metric_sample(metric, i)]] = 1;
    }
    counts[EMPTY_STACK] = 1;
    for (StackId stack = (StackId)profile->stacks.count - 1; stack != EMPTY_STACK; stack--) {
        task_step(task);
        if (counts[stack]) {
            uint32_t *parent = &counts[profile->stacks.items[stack].parent];
            *parent += counts[stack] + (*parent == 0);
        }
    }
    return counts;
}

/* Turns `counts` into each stack's place. While its children are being placed, a visit's `end` is
 * where the next of them goes. */
static void place_visits(Task *task, const Profile *profile, uint32_t *counts, Visit *visits) {
    uint32_t *places = counts;
    places[EMPTY_STACK] = 0;
    visits[0] = (Visit){.stack = EMPTY_STACK, .end = 1, .calls = UNKNOWN};
    for (StackId stack = 1; stack < profile->stacks.count; stack++) {
        task_step(task);
        if (counts[stack]) {
            Visit *parent = &visits[places[profile->stacks.items[stack].parent]];
            uint32_t place = parent->end;
            parent->end += counts[stack];
            places[stack] = place;
            visits[place] = (Visit){.stack = stack, .end = place + 1, .calls = UNKNOWN};
        }
    }
}

Walk walk_stacks(Heap *heap, const Profile *profile, const Metric *metric) {
    Task *task = heap_task(heap);
    uint32_t *places = count_visits(heap, profile, metric);
    Walk walk = {.count = places[EMPTY_STACK]};
    walk.visits = heap_resize(heap, NULL, walk.count, sizeof(Visit));
    place_visits(task, profile, places, walk.visits);

    for (size_t i = 0; i < metric->values.count; i++) {
        SampleId sample = metric_sample(metric, i);
        Visit *visit = &walk.visits[places[profile->samples.stacks.items[sample]]];
        visit->self += metric->values.items[i];
        if (profile->samples.calls.count) {
            add_calls(task, &visit->calls, profile_sample_calls(profile, sample));
        }
        task_step(task);
    }
    for (size_t i = walk.count - 1; i > 0; i--) {
        task_step(task);
        Visit *visit = &walk.visits[i];
        visit->total += visit->self;
        walk.visits[places[profile->stacks.items[visit->stack].parent]].total += visit->total;
    }
    walk.visits[0].total += walk.visits[0].self;
    heap_free(heap, places);
    return walk;
}
