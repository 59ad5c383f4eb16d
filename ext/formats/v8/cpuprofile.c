/* V8's CPU profiles: node --cpu-prof, DevTools, and the inspector's Profiler.stop. */
#include "base/json_write.h"
#include "formats/v8/cpu.h"
#include "read/json_profiles.h"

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

static bool sniff_json(const JsonOutline *outline) {
    return has_profile_at(outline, 1) ||
           (json_outline_has(outline, 1, "profile") && has_profile_at(outline, 2));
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
    target.count = v8_add_count_metric(profile);
    v8_add_cpu_samples(&cpu, &target);
    v8_write_extras(frames);

    profile->clock.ticks_per_ms = MICROSECONDS_PER_MS;
    if (cpu.end >= cpu.start && isfinite(cpu.end - cpu.start)) {
        profile->duration = (cpu.end - cpu.start) / MICROSECONDS_PER_MS;
    }
    json_put_number_member(&profile->meta, "start_us", cpu.start);
}

static Bid bid(const Probe *probe) {
    return strong_bid_if(sniff_json(probe->outline));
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
