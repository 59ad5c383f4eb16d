#include "invariants.h"

#include "base/utf8.h"
#include "model/costs.h"
#include "syntax/json.h"

static const double TOLERANCE = 1e-9;

typedef struct {
    Task *task;
    Text text;
} JsonCheck;

static void parse_object(void *argument) {
    const JsonCheck *check = argument;
    Heap *heap = task_scratch(check->task);
    Json *json = json_open(heap, input_from_text(heap, check->text));
    REQUIRE(json_peek(json) == JSON_OBJECT);
    Buffer copy = {.heap = heap};
    json_copy(json, &copy);
    REQUIRE(json_peek(json) == JSON_END);
}

static void check_json(const Profile *profile, Text text) {
    JsonCheck check = {heap_task(profile->heap), text};
    REQUIRE(utf8_is_valid(text));
    REQUIRE(!text.ptr || task_try(check.task, parse_object, &check));
}

static Text checked_text(const Profile *profile, StringId id) {
    REQUIRE(id <= profile->strings.texts.count);
    return profile_text(profile, id);
}

static void check_functions(const Profile *profile) {
    for (size_t i = 0; i < profile->strings.texts.count; i++) {
        REQUIRE(utf8_is_valid(profile->strings.texts.items[i]));
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        REQUIRE(checked_text(profile, function->name).ptr || function->is_absent);
        checked_text(profile, function->file);
        checked_text(profile, function->module);
        check_json(profile, checked_text(profile, function->extra));
        REQUIRE(function->line >= NO_LINE && function->col >= NO_LINE);
        REQUIRE(function->id != UNKNOWN);
    }
}

static void check_stacks(const Profile *profile) {
    for (size_t i = 0; i < profile->frames.count; i++) {
        REQUIRE(profile->frames.items[i].function < profile->functions.count);
        checked_text(profile, profile->frames.items[i].file);
    }
    for (size_t i = 0; i < profile->stack_frames.count; i++) {
        REQUIRE(profile->stack_frames.items[i] < profile->frames.count);
    }
    for (size_t i = 1; i < profile->stacks.count; i++) {
        const Stack *stack = &profile->stacks.items[i];
        REQUIRE(stack->parent < i && stack->length > 0);
        REQUIRE((size_t)stack->first + stack->length <= profile->stack_frames.count);
        REQUIRE(stack->depth == profile->stacks.items[stack->parent].depth + stack->length);
    }
}

static void check_samples(const Profile *profile) {
    const Samples *samples = &profile->samples;
    for (size_t i = 0; i < samples->stacks.count; i++) {
        REQUIRE(samples->stacks.items[i] < profile->stacks.count);
        REQUIRE(!isinf(profile_sample_time(profile, (SampleId)i)));
    }
    for (size_t i = 0; i < samples->contexts.count; i++) {
        REQUIRE(samples->contexts.items[i] <= profile->contexts.count);
    }
    for (size_t i = 0; i < profile->contexts.count; i++) {
        checked_text(profile, profile->contexts.items[i].thread);
        check_json(profile, checked_text(profile, profile->contexts.items[i].labels));
    }
}

typedef struct {
    double of_samples_with_frames;
    double magnitude;
    bool has_negative;
} ValueSum;

static ValueSum check_values(const Profile *profile, const Metric *metric) {
    ValueSum sum = {0};
    REQUIRE(metric->sample_ids.count == 0 || metric->sample_ids.count == metric->values.count);
    for (size_t i = 0; i < metric->values.count; i++) {
        SampleId sample = metric_sample(metric, i);
        double value = metric->values.items[i];
        REQUIRE(sample < profile->samples.stacks.count);
        REQUIRE(i == 0 || sample > metric_sample(metric, i - 1));
        REQUIRE(isfinite(metric_scale(metric, value)));
        metric_sample_count(metric, i);
        if (profile->samples.stacks.items[sample] != EMPTY_STACK) {
            sum.of_samples_with_frames += value;
        }
        sum.magnitude += fabs(value);
        sum.has_negative |= value < 0;
    }
    return sum;
}

static void check_metric(Profile *profile, Metric *metric) {
    REQUIRE(checked_text(profile, metric->name).ptr);
    REQUIRE(profile_find_metric(profile, profile_text(profile, metric->name)) == metric);
    ValueSum values = check_values(profile, metric);
    double slack = TOLERANCE * values.magnitude;
    bool costs_nest = profile->has_stacks && !values.has_negative;

    metric_need_costs(profile, metric);
    REQUIRE(metric->costs.count == profile->functions.count);
    const Cost *costs = metric->costs.items;
    double self_sum = 0;
    for (FunctionId i = 0; i < profile->functions.count; i++) {
        if (!isnan(costs[i].self) && !profile->functions.items[i].is_absent) {
            self_sum += costs[i].self;
        }
        REQUIRE(!costs_nest || costs[i].self <= costs[i].total + slack);
        REQUIRE(!costs_nest || costs[i].total <= values.magnitude + slack);
    }
    REQUIRE(fabs(self_sum - values.of_samples_with_frames) <= slack);

    EdgeSet set = metric_edges(profile, metric);
    for (size_t i = 0; i < set.count; i++) {
        const Edge *edge = &set.edges[i];
        REQUIRE(edge->caller < profile->functions.count && edge->callee < profile->functions.count);
        REQUIRE(!isinf(metric_scale(metric, set.totals[i])));
        REQUIRE(!costs_nest || set.totals[i] <= costs[edge->caller].total + slack);
        REQUIRE(!costs_nest || set.totals[i] <= costs[edge->callee].total + slack);
        check_json(profile, checked_text(profile, edge->extra));
    }
}

void check_profile(Profile *profile) {
    profile_need_samples(profile);
    REQUIRE(profile->default_metric);
    REQUIRE(!isinf(profile->duration));
    check_json(profile, buffer_text(&profile->meta));
    check_functions(profile);
    check_stacks(profile);
    check_samples(profile);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        check_metric(profile, profile->metrics.items[i]);
    }
}
