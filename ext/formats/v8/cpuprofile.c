/* V8's CPU profiles: node --cpu-prof, DevTools, and the inspector's Profiler.stop. */

#include "base/json_write.h"
#include "base/number.h"
#include "formats/v8/v8.h"
#include "model/lines.h"
#include "model/units.h"
#include "read/json_profiles.h"

V8Cpu v8_cpu_new(Heap *heap, Profile *profile, V8Frames *frames) {
    return (V8Cpu){
        .tree = {.heap = heap, .profile = profile, .frames = frames}, .start = NAN, .end = NAN};
}

static void read_integers(Heap *heap, Json *json, IntegerArray *integers) {
    json_enter_array(json);
    while (json_next_item(json)) {
        array_append(heap, integers, json_integer(json));
    }
}

static void read_times(V8Cpu *cpu, Json *json, bool are_timestamps) {
    if (cpu->times.count && cpu->has_timestamps != are_timestamps) {
        json_skip(json); /* the same times in the other form */
        return;
    }
    cpu->has_timestamps = are_timestamps;
    json_enter_array(json);
    while (json_next_item(json)) {
        array_append(cpu->tree.heap, &cpu->times, json_number(json));
    }
}

bool v8_read_cpu_member(V8Cpu *cpu, Json *json, Text key) {
    if (text_is(key, "nodes")) {
        v8_read_nodes(&cpu->tree, json);
        cpu->has_tree = true;
    } else if (text_is(key, "head")) {
        v8_read_head(&cpu->tree, json);
        cpu->has_tree = true;
        cpu->has_head = true;
    } else if (text_is(key, "samples")) {
        read_integers(cpu->tree.heap, json, &cpu->samples);
    } else if (text_is(key, "lines")) {
        read_integers(cpu->tree.heap, json, &cpu->lines);
    } else if (text_is(key, "timeDeltas") || text_is(key, "timestamps")) {
        read_times(cpu, json, text_is(key, "timestamps"));
    } else if (text_is(key, "startTime")) {
        cpu->start = json_number(json);
    } else if (text_is(key, "endTime")) {
        cpu->end = json_number(json);
    } else {
        return false;
    }
    return true;
}

/* Some writers of the older form cut both times to whole seconds, which shows when samples follow
 * the end. Up to a second that nobody measured would then go to the first sample. */
static void convert_seconds(V8Cpu *cpu) {
    bool are_whole = is_whole(cpu->start) && is_whole(cpu->end);
    cpu->start = round(cpu->start * MICROSECONDS_PER_SECOND);
    cpu->end = round(cpu->end * MICROSECONDS_PER_SECOND);
    if (are_whole && cpu->times.count && cpu->end < array_last(&cpu->times)) {
        cpu->start = NAN;
    }
}

static void count_timestamps_from_start(V8Cpu *cpu) {
    double *times = cpu->times.items;
    double last = array_last(&cpu->times);
    /* A start after the samples is on another clock. */
    if (isnan(cpu->start) || cpu->start > last) {
        cpu->start = times[0];
        cpu->end = last;
    }
    for (size_t i = 0; i < cpu->times.count; i++) {
        times[i] -= cpu->start;
    }
}

static void sum_deltas(RealArray *times) {
    for (size_t i = 1; i < times->count; i++) {
        times->items[i] += times->items[i - 1];
    }
}

void v8_settle_cpu(V8Cpu *cpu) {
    v8_link_tree(&cpu->tree);
    size_t count = cpu->samples.count;
    /* One more time than there are samples marks the end of the last. */
    if (cpu->times.count && cpu->times.count != count &&
        (cpu->times.count != count + 1 || !cpu->has_timestamps)) {
        task_fail(heap_task(cpu->tree.heap),
                  "there are %zu samples but %zu times for them; record the profile again", count,
                  cpu->times.count);
    }
    if (cpu->has_head && (cpu->has_timestamps || !cpu->times.count)) {
        convert_seconds(cpu);
    }
    if (cpu->has_timestamps && cpu->times.count) {
        count_timestamps_from_start(cpu);
    } else {
        sum_deltas(&cpu->times);
    }
    if (cpu->lines.count != count) {
        cpu->lines.count = 0;
    }
}

bool v8_cpu_has_time(const V8Cpu *cpu) {
    return cpu->times.count || cpu->end > cpu->start;
}

Metric *v8_add_time_metric(Profile *profile) {
    Metric *metric = profile_add_metric(profile, text_of("cpu"), text_of("us"));
    metric->counting = COUNT_ONE_EACH;
    return metric;
}

static SampleId add_sample(Profile *profile, const V8Target *target, StackId stack, double time,
                           double count) {
    SampleId sample = profile_add_sample(profile, stack);
    if (target->time) {
        metric_add_value(profile, target->time, sample, time);
    }
    metric_add_value(profile, target->count, sample, count);
    if (target->context != NO_CONTEXT) {
        sample_set_context(profile, sample, target->context);
    }
    task_step(heap_task(profile->heap));
    return sample;
}

static StackId stack_of_sample(V8Cpu *cpu, size_t index) {
    Profile *profile = cpu->tree.profile;
    StackId stack = v8_node_stack(&cpu->tree, v8_need_node(&cpu->tree, cpu->samples.items[index]));
    if (!cpu->lines.count || cpu->lines.items[index] <= 0 || stack == EMPTY_STACK) {
        return stack;
    }
    Frame leaf = {.function = profile_stack_leaf(profile, stack),
                  .line = to_line(cpu->lines.items[index])};
    FrameId frame = profile_intern_frame(profile, leaf);
    return profile_intern_stack(profile, profile->stacks.items[stack].parent, &frame, 1);
}

static bool is_earlier(const void *a, const void *b, const void *times) {
    return ((const double *)times)[*(const uint32_t *)a] <
           ((const double *)times)[*(const uint32_t *)b];
}

/* Empty if the samples are in order as they are. */
static IdArray order_by_time(const V8Cpu *cpu) {
    const double *times = cpu->times.items;
    size_t count = cpu->samples.count;
    size_t sorted = 1;
    while (sorted < count && times[sorted - 1] <= times[sorted]) {
        sorted++;
    }
    IdArray order = {0};
    if (sorted < count) {
        array_reserve(cpu->tree.heap, &order, count);
        for (; order.count < count; order.count++) {
            order.items[order.count] = (uint32_t)order.count;
        }
        array_sort(cpu->tree.heap, &order, is_earlier, times);
    }
    return order;
}

static void add_timed_samples(V8Cpu *cpu, const V8Target *target) {
    Profile *profile = cpu->tree.profile;
    IdArray order = order_by_time(cpu);
    double earliest = cpu->times.items[order.count ? order.items[0] : 0];
    double previous = target->covered > 0 ? target->covered : fmin(0, earliest);
    for (size_t i = 0; i < cpu->samples.count; i++) {
        size_t index = order.count ? order.items[i] : i;
        double time = cpu->times.items[index];
        if (target->covered > 0 && time <= target->covered) {
            continue;
        }
        StackId stack = stack_of_sample(cpu, index);
        SampleId sample = add_sample(profile, target, stack, time - previous, 1);
        sample_set_time(profile, sample, target->start_tick + time * target->ticks_per_microsecond);
        previous = time;
    }
}

/* Without times, samples and hits share the recording's duration evenly, as in DevTools. */

static void add_untimed_samples(V8Cpu *cpu, const V8Target *target) {
    double interval = (cpu->end - cpu->start) / (double)cpu->samples.count;
    for (size_t i = 0; i < cpu->samples.count; i++) {
        add_sample(cpu->tree.profile, target, stack_of_sample(cpu, i), interval, 1);
    }
}

static void add_hit_counts(V8Cpu *cpu, const V8Target *target) {
    V8Tree *tree = &cpu->tree;
    double all_hits = 0;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        all_hits += tree->nodes.items[i].self;
    }
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        double hits = tree->nodes.items[i].self;
        if (hits > 0) {
            double time = (cpu->end - cpu->start) * hits / all_hits;
            add_sample(tree->profile, target, v8_node_stack(tree, i), time, hits);
        }
    }
    if (target->time) {
        target->time->counting = COUNT_BY_METRIC;
        target->time->count_metric = target->count;
    }
}

/* Where samples have lines of their own, positionTicks only repeat them. */
static void share_out_lines(const V8Cpu *cpu) {
    const V8Tree *tree = &cpu->tree;
    tree->profile->lacks_call_lines = true;
    for (size_t i = 0; i < cpu->lines.count; i++) {
        if (cpu->lines.items[i] > 0) {
            return;
        }
    }
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const V8Node *node = &tree->nodes.items[i];
        if (node->ticks.count && node->stack != NO_ID && node->stack != EMPTY_STACK) {
            stack_set_shares(tree->profile, node->stack, node->ticks);
        }
    }
}

void v8_add_cpu_samples(V8Cpu *cpu, const V8Target *target) {
    if (!cpu->samples.count) {
        add_hit_counts(cpu, target);
    } else if (cpu->times.count) {
        add_timed_samples(cpu, target);
    } else {
        add_untimed_samples(cpu, target);
    }
    share_out_lines(cpu);
}

/* A file that is one recording. */

/* `depth` is that of the profile's own keys. */
static bool has_profile_at(const JsonOutline *outline, int depth) {
    if (json_outline_has(outline, depth, "head")) {
        return json_outline_has(outline, depth + 1, "hitCount");
    }
    return json_outline_has(outline, depth, "nodes") &&
           (json_outline_has(outline, depth + 2, "callFrame") ||
            json_outline_has(outline, depth + 2, "hitCount") ||
            json_outline_has(outline, depth, "timeDeltas"));
}

static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    return strong_bid_if(has_profile_at(outline, 1) ||
                         (json_outline_has(outline, 1, "profile") && has_profile_at(outline, 2)));
}

static bool read_member(void *cpu, Json *json, Text key) {
    return v8_read_cpu_member(cpu, json, key);
}

static void read_cpuprofile(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    Profile *profile = reading_add_profile(reading, true);
    V8Frames *frames = v8_frames_new(reading->scratch, profile);
    V8Cpu cpu = v8_cpu_new(reading->scratch, profile, frames);
    read_profile_object(profile, json, "profile", read_member, &cpu);
    if (!cpu.has_tree) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a CPU profile, as it has no nodes or head; check the file");
    }
    v8_settle_cpu(&cpu);

    V8Target target = {.ticks_per_microsecond = 1};
    if (v8_cpu_has_time(&cpu)) {
        target.time = v8_add_time_metric(profile);
    }
    target.count = profile_add_count_metric(profile, "samples");
    v8_add_cpu_samples(&cpu, &target);
    v8_write_extras(frames);

    profile->clock.ticks_per_ms = MICROSECONDS_PER_MS;
    if (cpu.end >= cpu.start && isfinite(cpu.end - cpu.start)) {
        profile->duration = (cpu.end - cpu.start) / MICROSECONDS_PER_MS;
    }
    json_put_number_member(&profile->meta, "start_us", cpu.start);
}

const Format cpuprofile_format = {
    .name = "cpuprofile",
    .description = "V8's CPU profile, from Node.js, Deno or Chrome's DevTools",
    .produced_by = "node --cpu-prof app.js",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_cpuprofile,
};
