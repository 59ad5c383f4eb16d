#include "model/profile.h"

#include "base/number.h"

Metric *profile_find_metric(const Profile *profile, Text name) {
    for (size_t i = 0; i < profile->metrics.count; i++) {
        Metric *metric = profile->metrics.items[i];
        if (text_equal(profile_text(profile, metric->name), name)) {
            return metric;
        }
    }
    return NULL;
}

Metric *profile_choose_metric(const Profile *profile, Text name) {
    Metric *metric = profile_find_metric(profile, name);
    for (size_t i = 0; !metric && i < profile->metrics.count; i++) {
        if (text_equal(metric_quantity(profile, profile->metrics.items[i]), name)) {
            metric = profile->metrics.items[i];
        }
    }
    return metric;
}

uint32_t metric_find_sample(const Metric *metric, SampleId sample) {
    const IdArray *ids = &metric->sample_ids;
    if (ids->count == 0) {
        return sample < metric->values.count ? sample : NO_ID;
    }
    size_t low = 0;
    size_t high = ids->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ids->items[middle] < sample) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < ids->count && ids->items[low] == sample ? (uint32_t)low : NO_ID;
}

static int64_t nearest_count(double count) {
    count = round(count);
    return is_whole(count) ? (int64_t)count : UNKNOWN;
}

int64_t metric_sample_count(const Metric *metric, size_t index) {
    switch (metric->counting) {
    case COUNT_ONE_EACH:
        return 1;
    case COUNT_BY_PERIOD:
        return metric->period > 0 ? nearest_count(metric->values.items[index] / metric->period)
                                  : UNKNOWN;
    case COUNT_BY_METRIC: {
        const Metric *counts = metric->count_metric;
        uint32_t at = metric_find_sample(counts, metric_sample(metric, index));
        return at == NO_ID ? UNKNOWN : nearest_count(counts->values.items[at]);
    }
    default:
        return UNKNOWN;
    }
}

void profile_stack_frames(const Profile *profile, StackId stack, Heap *heap, IdArray *frames) {
    const Stack *stacks = profile->stacks.items;
    array_reserve(heap, frames, stacks[stack].depth);
    frames->count = stacks[stack].depth;
    for (; stack != EMPTY_STACK; stack = stacks[stack].parent) {
        const Stack *run = &stacks[stack];
        memcpy(frames->items + run->depth - run->length, stack_run(profile, run),
               run->length * sizeof(FrameId));
    }
}

FunctionId profile_stack_leaf(const Profile *profile, StackId stack) {
    if (stack == EMPTY_STACK) {
        return NO_ID;
    }
    const Stack *run = &profile->stacks.items[stack];
    return profile->frames.items[stack_run(profile, run)[run->length - 1]].function;
}

const Context *profile_sample_context(const Profile *profile, SampleId sample) {
    static const Context nobody = {.pid = UNKNOWN, .tid = UNKNOWN};
    ContextId id = profile_context_id(profile, sample);
    return id == NO_CONTEXT ? &nobody : &profile->contexts.items[id - 1];
}

double profile_sample_time(const Profile *profile, SampleId sample) {
    const RealArray *times = &profile->samples.times;
    if (sample >= times->count) {
        return NAN;
    }
    return (times->items[sample] - profile->clock.origin) / profile->clock.ticks_per_ms;
}

int64_t profile_sample_calls(const Profile *profile, SampleId sample) {
    const IntegerArray *calls = &profile->samples.calls;
    return sample < calls->count ? calls->items[sample] : UNKNOWN;
}

void profile_add_key(const Profile *profile, const Function *function, Buffer *key) {
    buffer_add(key, profile_text(profile, function->name));
    if (function->file != NO_STRING) {
        buffer_add_char(key, '@');
        buffer_add(key, text_base_name(profile_text(profile, function->file)));
    }
}
