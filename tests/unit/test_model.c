/* Building profiles, and what is worked out from them. */
#include <float.h>

#include "model/builder.h"
#include "model/costs.h"
#include "support.h"

enum {
    A,
    B,
    C,
    D,
    FUNCTION_COUNT,
    DEEP = 100000,
};

/* It has the functions "a" to "d", whose frames have the same ids as they do, and one metric. */
static Profile *new_profile(Heap *heap, bool has_stacks, const char *unit) {
    Profile *profile = profile_new(heap, has_stacks);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        Function function = function_named(profile_string(profile, (Text){&"abcd"[i], 1}));
        (void)profile_plain_frame(profile, profile_intern_function(profile, function));
    }
    (void)profile_add_metric(profile, text_of("first"), text_of(unit));
    return profile;
}

/* `letters` name the frames, root first. */
static SampleId add_sample(Profile *profile, Metric *metric, const char *letters, double value) {
    IdArray frames = {0};
    for (; *letters; letters++) {
        array_append(profile->heap, &frames, (FrameId)(*letters - 'a'));
    }
    StackId stack = profile_intern_stack(profile, EMPTY_STACK, frames.items, frames.count);
    SampleId sample = profile_add_sample(profile, stack);
    metric_add_value(profile, metric, sample, value);
    return sample;
}

static Cost cost_of(Profile *profile, Metric *metric, FunctionId function) {
    metric_need_costs(profile, metric);
    return metric->costs.items[function];
}

/* 0 if there is no such edge. */
static double edge_total(Profile *profile, Metric *metric, FunctionId caller, FunctionId callee) {
    EdgeSet set = metric_edges(profile, metric);
    for (size_t i = 0; i < set.count; i++) {
        if (set.edges[i].caller == caller && set.edges[i].callee == callee) {
            return set.totals[i];
        }
    }
    return 0;
}

HEAP_TEST(recursion_counts_a_sample_once) {
    Profile *profile = new_profile(heap, true, "samples");
    Metric *metric = profile->default_metric;
    add_sample(profile, metric, "abab", 1);
    add_sample(profile, metric, "aaa", 2);
    add_sample(profile, metric, "abc", 4);
    add_sample(profile, metric, "", 3);
    profile_finish(profile);
    assert_real(metric->total, 10);
    assert_real(cost_of(profile, metric, A).self, 2);
    assert_real(cost_of(profile, metric, A).total, 7);
    assert_real(cost_of(profile, metric, B).total, 5);
    assert_real(cost_of(profile, metric, D).total, 0);
    assert_real(function_pcts(metric, A).total, 70);
    assert_real(edge_total(profile, metric, A, B), 5);
    assert_real(edge_total(profile, metric, B, A), 1);
    assert_real(edge_total(profile, metric, A, A), 2);
    assert_int_equal(metric_edges(profile, metric).count, 4);
}

/* Runs of one to three frames below any earlier stack, and samples on about half of them. */
static void add_random_stacks(Profile *profile, uint64_t *random) {
    for (int i = 0; i < 30; i++) {
        FrameId run[3];
        for (size_t at = 0; at < COUNT_OF(run); at++) {
            run[at] = (FrameId)(next_random(random) % FUNCTION_COUNT);
        }
        StackId parent = (StackId)(next_random(random) % profile->stacks.count);
        (void)profile_intern_stack(profile, parent, run, 1 + next_random(random) % COUNT_OF(run));
        StackId stack = (StackId)(next_random(random) % profile->stacks.count);
        SampleId sample = profile_add_sample(profile, stack);
        if (next_random(random) % 4) {
            metric_add_value(profile, profile->default_metric, sample, i - 5);
        }
    }
}

/* Works out by their definitions the costs of `callee`, and of the calls from `caller` to it. */
static void check_against_samples(Profile *profile, FunctionId caller, FunctionId callee) {
    Metric *metric = profile->default_metric;
    Cost cost = {0, 0};
    double edge = 0;
    IdArray frames = {0};
    for (size_t i = 0; i < metric->values.count; i++) {
        StackId stack = profile->samples.stacks.items[metric_sample(metric, i)];
        profile_stack_frames(profile, stack, profile->heap, &frames);
        bool has_callee = false;
        bool has_call = false;
        for (size_t at = 0; at < frames.count; at++) {
            has_callee |= frames.items[at] == callee;
            has_call |= at && frames.items[at - 1] == caller && frames.items[at] == callee;
        }
        double value = metric->values.items[i];
        cost.self += frames.count && array_last(&frames) == callee ? value : 0;
        cost.total += has_callee ? value : 0;
        edge += has_call ? value : 0;
    }
    assert_real(cost_of(profile, metric, callee).self, cost.self);
    assert_real(cost_of(profile, metric, callee).total, cost.total);
    assert_real(edge_total(profile, metric, caller, callee), edge);
}

HEAP_TEST(random_trees_agree_with_the_definitions) {
    uint64_t random = 1;
    for (int i = 0; i < 300; i++) {
        Profile *profile = new_profile(heap, true, "samples");
        add_random_stacks(profile, &random);
        profile_finish(profile);
        for (FunctionId pair = 0; pair < FUNCTION_COUNT * FUNCTION_COUNT; pair++) {
            check_against_samples(profile, pair / FUNCTION_COUNT, pair % FUNCTION_COUNT);
        }
    }
}

HEAP_TEST(a_deep_tree_with_a_sample_at_every_level) {
    Profile *profile = new_profile(heap, true, "samples");
    Metric *metric = profile->default_metric;
    StackId stack = EMPTY_STACK;
    for (int depth = 0; depth < DEEP; depth++) {
        FrameId frame = depth % 2 ? B : A;
        stack = profile_add_stack(profile, stack, &frame, 1);
        metric_add_value(profile, metric, profile_add_sample(profile, stack), 1);
    }
    profile_finish(profile);
    assert_real(cost_of(profile, metric, A).self, DEEP / 2.0);
    assert_real(cost_of(profile, metric, A).total, DEEP);
    assert_real(cost_of(profile, metric, B).total, DEEP - 1);
    assert_real(edge_total(profile, metric, B, A), DEEP - 2);
    IdArray frames = {0};
    profile_stack_frames(profile, stack, heap, &frames);
    assert_true(frames.count == DEEP && frames.items[0] == A && array_last(&frames) == B);
}

HEAP_TEST(a_sparse_metric_sees_only_its_samples) {
    Profile *profile = new_profile(heap, true, "count");
    Metric *first = profile->default_metric;
    Metric *second = profile_add_metric(profile, text_of("second"), NO_TEXT);
    Metric *unused = profile_add_metric(profile, text_of("unused"), NO_TEXT);
    add_sample(profile, first, "ab", 1);
    SampleId middle = add_sample(profile, second, "ac", 10);
    SampleId last = add_sample(profile, first, "a", 2);
    metric_add_value(profile, second, last, 20);
    first->counting = COUNT_ONE_EACH;
    second->counting = COUNT_BY_METRIC;
    second->count_metric = first;
    profile_finish(profile);
    assert_ptr_equal(profile_find_metric(profile, text_of("second")), second);
    assert_int_equal(metric_find_sample(first, middle), NO_ID);
    assert_int_equal(metric_find_sample(first, last), 1);
    assert_real(cost_of(profile, first, A).total, 3);
    assert_real(cost_of(profile, second, A).total, 30);
    assert_real(cost_of(profile, second, B).total, 0);
    assert_int_equal(metric_edges(profile, second).count, 1);
    assert_int_equal(first->samples_taken, 2);
    assert_int_equal(metric_sample_count(second, 1), 2);
    assert_true(second->samples_taken == UNKNOWN);
    assert_real(cost_of(profile, unused, A).total, 0);
    assert_real(function_pcts(unused, A).total, NAN);
}

HEAP_TEST(negative_values_are_shares_of_the_magnitude) {
    Profile *profile = new_profile(heap, true, "bytes");
    Metric *metric = profile->default_metric;
    add_sample(profile, metric, "a", 3);
    add_sample(profile, metric, "b", -1);
    profile_finish(profile);
    metric_need_costs(profile, metric);
    assert_real(metric->total, 2);
    assert_real(function_pcts(metric, B).self, -25);
    assert_real(percent_of(DBL_MAX / 2, DBL_MAX), 50);
}

HEAP_TEST(calls_belong_to_the_leaf_and_its_edge) {
    Profile *profile = new_profile(heap, true, "count");
    Metric *metric = profile->default_metric;
    sample_set_calls(profile, add_sample(profile, metric, "ab", 1), 2);
    sample_set_calls(profile, add_sample(profile, metric, "cab", 1), 3);
    add_sample(profile, metric, "ab", 1);
    profile_finish(profile);
    metric_need_costs(profile, metric);
    assert_int_equal(function_calls(profile, metric, B), 5);
    assert_true(function_calls(profile, metric, A) == UNKNOWN);
    assert_int_equal(metric_edges(profile, metric).edges[0].calls, 5);
}

HEAP_TEST(units_of_time_become_ms) {
    static const struct {
        const char *unit;
        double ms;
    } cases[] = {{"nanoseconds", 0.000003}, {"us", 0.003}, {"\u00B5s", 0.003},
                 {"\u03BCs", 0.003},        {"msec", 3},   {"s", 3000},
                 {"minutes", 180000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Profile *profile = new_profile(heap, true, cases[i].unit);
        assert_text(profile_text(profile, profile->default_metric->unit), "ms");
        assert_real(metric_scale(profile->default_metric, 3), cases[i].ms);
    }
}

HEAP_TEST(a_summary_has_a_sample_for_each_self_cost) {
    Profile *profile = new_profile(heap, false, "ms");
    Metric *metric = profile->default_metric;
    *metric_cost(profile, metric, A) = (Cost){0, 50};
    *metric_cost(profile, metric, C) = (Cost){30, NAN};
    metric_state_total(metric, 60);
    metric->counting = COUNT_BY_PERIOD;
    metric->period = 10;
    profile_finish(profile);
    profile_need_samples(profile);
    assert_int_equal(metric->values.count, 1);
    StackId stack = profile->samples.stacks.items[metric_sample(metric, 0)];
    assert_int_equal(profile_stack_leaf(profile, stack), C);
    assert_int_equal(metric_sample_count(metric, 0), 3);
    assert_real(function_pcts(metric, C).self, 50);
    assert_real(cost_of(profile, metric, D).self, NAN);
}

HEAP_TEST(a_summary_that_states_no_cost_has_no_total) {
    Profile *profile = new_profile(heap, false, "ms");
    profile_finish(profile);
    assert_real(profile->default_metric->total, NAN);
}

HEAP_TEST(many_warnings_are_counted_but_not_kept) {
    Profile *profile = new_profile(heap, false, "ms");
    for (int line = 1; line <= 150; line++) {
        profile_warn(profile, line, "odd line");
    }
    profile_finish(profile);
    assert_int_equal(profile->warnings.count, 150);
    assert_true(
        text_starts_with(text_of(array_last(&profile->warnings.listed).message), "50 more"));
}

static void derive(void *argument) {
    Profile *profile = argument;
    metric_need_costs(profile, profile->default_metric);
    (void)metric_edges(profile, profile->default_metric);
}

HEAP_TEST(costs_can_be_asked_for_again_after_a_failure) {
    Task *task = heap_task(heap);
    Profile *profile = new_profile(heap, true, "samples");
    add_sample(profile, profile->default_metric, "abab", 3);
    profile_finish(profile);
    int failures = 0;
    for (task->memory_limit = 0; !task_try(task, derive, profile); task->memory_limit += 16) {
        failures++;
    }
    assert_true(failures > 0);
    assert_real(cost_of(profile, profile->default_metric, A).total, 3);
    assert_real(edge_total(profile, profile->default_metric, A, B), 3);
}

FAILING_TEST(a_sum_that_overflows_is_an_error, "overflow") {
    Profile *profile = new_profile(heap, true, "count");
    add_sample(profile, profile->default_metric, "a", DBL_MAX);
    add_sample(profile, profile->default_metric, "b", -DBL_MAX);
    profile_finish(profile);
}

FAILING_TEST(a_value_that_overflows_in_ms_is_an_error, "overflow") {
    Profile *profile = new_profile(heap, true, "seconds");
    add_sample(profile, profile->default_metric, "a", DBL_MAX / 2);
    profile_finish(profile);
}

FAILING_TEST(an_edge_that_overflows_in_ms_is_an_error, "overflow") {
    Profile *profile = new_profile(heap, false, "seconds");
    EdgeId edge = profile_intern_edge(profile, A, B);
    *metric_edge_total(profile, profile->default_metric, edge) = DBL_MAX / 2;
    profile_finish(profile);
}

FAILING_TEST(a_value_that_is_no_number_is_an_error, "not numbers") {
    Profile *profile = new_profile(heap, true, "count");
    add_sample(profile, profile->default_metric, "a", NAN);
    profile_finish(profile);
}

FAILING_TEST(calls_that_overflow_are_an_error, "overflows 64 bits") {
    int64_t sum = UNKNOWN;
    add_calls(heap_task(heap), &sum, INT64_MAX);
    add_calls(heap_task(heap), &sum, 1);
}

FAILING_TEST(a_repeated_id_is_an_error, "two functions have the id 2") {
    Profile *profile = new_profile(heap, false, "ms");
    profile->functions.items[D].id = 2;
    profile_finish(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_a_sample_once),
        cmocka_unit_test(random_trees_agree_with_the_definitions),
        cmocka_unit_test(a_deep_tree_with_a_sample_at_every_level),
        cmocka_unit_test(a_sparse_metric_sees_only_its_samples),
        cmocka_unit_test(negative_values_are_shares_of_the_magnitude),
        cmocka_unit_test(calls_belong_to_the_leaf_and_its_edge),
        cmocka_unit_test(units_of_time_become_ms),
        cmocka_unit_test(a_summary_has_a_sample_for_each_self_cost),
        cmocka_unit_test(a_summary_that_states_no_cost_has_no_total),
        cmocka_unit_test(many_warnings_are_counted_but_not_kept),
        cmocka_unit_test(costs_can_be_asked_for_again_after_a_failure),
        cmocka_unit_test(a_sum_that_overflows_is_an_error),
        cmocka_unit_test(a_value_that_overflows_in_ms_is_an_error),
        cmocka_unit_test(an_edge_that_overflows_in_ms_is_an_error),
        cmocka_unit_test(a_value_that_is_no_number_is_an_error),
        cmocka_unit_test(calls_that_overflow_are_an_error),
        cmocka_unit_test(a_repeated_id_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
