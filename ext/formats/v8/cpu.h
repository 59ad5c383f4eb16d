/* A recording of V8's CPU profiler: a .cpuprofile, or the chunks of one in a trace. */
#ifndef PROFVTAB_FORMATS_V8_CPU_H
#define PROFVTAB_FORMATS_V8_CPU_H

#include "formats/v8/tree.h"

enum {
    MICROSECONDS_PER_MS = 1000
};

/* Times are in microseconds, and NAN where the file has none. */
typedef struct {
    V8Tree tree;
    IntegerArray samples; /* node ids */
    IntegerArray lines;   /* running in each sample; 0 where unknown */
    RealArray times;      /* of each sample; from `start` on, once settled */
    double start;
    double end;
    bool has_tree;
    bool has_head;       /* the older form, with `start` and `end` in seconds */
    bool has_timestamps; /* and not timeDeltas */
} V8Cpu;

/* Where a recording's samples go. Recordings can share the metrics. */
typedef struct {
    Metric *time;  /* from v8_add_time_metric; NULL to leave it out */
    Metric *count; /* from v8_add_count_metric */
    ContextId context;
    double start_tick; /* the recording's start on the profile's clock */
    double ticks_per_microsecond;
    double covered; /* so many microseconds from the start are in an earlier recording too */
} V8Target;

V8Cpu v8_cpu_new(Heap *heap, Profile *profile, V8Frames *frames);

/* Reads the value of `key`. False, with nothing read, if a recording has no such member. */
bool v8_read_cpu_member(V8Cpu *cpu, Json *json, Text key);

/* Call this once all members are read, and before the rest. */
void v8_settle_cpu(V8Cpu *cpu);

/* False if the recording says only how often it saw each stack. */
bool v8_cpu_has_time(const V8Cpu *cpu);

Metric *v8_add_time_metric(Profile *profile);

void v8_add_cpu_samples(V8Cpu *cpu, const V8Target *target);

#endif
