/* perf's own recordings. They hold addresses, and the changes to processes that say what was at
 * each address at that time. ext/symbols names the addresses afterwards.
 *
 *     perf_data.c → records.c → order.c → processes.c and samples.c → mappings.c */
#ifndef PROFVTAB_FORMATS_PERF_DATA_PERF_DATA_H
#define PROFVTAB_FORMATS_PERF_DATA_PERF_DATA_H

#include "formats/perf_data/fields.h"
#include "model/stack_dump.h"
#include "model/stack_queue.h"
#include "read/format.h"

#define PERF_NO_END UINT64_MAX

enum {
    PERF_KNOWN_FRAME_BITS = 16,
    PERF_KNOWN_FRAMES = 1 << PERF_KNOWN_FRAME_BITS,
};

/* An event. The masks are those of fields.h. */
typedef struct {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* of a sample that has none of its own */
    uint64_t fields;
    uint64_t counter_fields;
    uint64_t flags;
    uint64_t branch_kinds;
    uint64_t registers;
    Text name;
    bool has_weights; /* some period was not 1 */
    Metric collected; /* only its values */
} PerfAttributes;

typedef struct {
    uint64_t time;
    PerfAttributes *event;
    uint32_t offset;
    bool round;
} PerfQueued;

typedef struct {
    Buffer rounds[2];
    bool round; /* the one that is being filled */
    ARRAY(PerfQueued) records;
    bool is_unsorted;
    bool holds_all; /* until the file ends */
    uint64_t newest;
    uint64_t newest_of_last_round;
} PerfQueue;

/* Addresses at which a process has one mapping. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t bias; /* added to an address, gives the mapping's own */
    MappingId mapping;
    StringId symbol; /* if the recording itself names this code */
} PerfRange;

/* The code of a process, or of the kernel. */
typedef struct {
    ARRAY(PerfRange) ranges; /* in order, and apart */
    uint32_t version;        /* spaces of one version have the same ranges; never 0 */
} PerfSpace;

typedef struct {
    uint32_t pid;
    uint32_t tid;
    StringId name;
    PerfSpace *space;
    ContextId context; /* of its last sample, or NO_CONTEXT */
    uint32_t context_cpu;
} PerfThread;

/* An entry of the cache that makes most frames cost one comparison. */
typedef struct {
    uint64_t address;
    uint32_t version; /* of the space, doubled, and 1 more for a return address */
    FrameId frame;
} PerfKnownFrame;

/* What is known of all files that were mapped under one path. */
typedef struct {
    BuildId build_id;
    uint64_t inode;
    uint64_t generation;
    bool is_ambiguous; /* there were several, so one build-id cannot stand for them */
} PerfPath;

/* A sample whose frames in the process come in a later record. */
typedef struct {
    SampleId sample;
    uint32_t tid;
    uint32_t next; /* with the same cookie */
} PerfDeferred;

typedef struct PerfUnpacker PerfUnpacker;

typedef struct {
    Reading *reading;
    Task *task;
    Input *input;
    Heap *heap;
    Profile *profile;
    Buffer text;
    uint32_t features_in_meta;

    ARRAY(PerfAttributes *) events;
    ARRAY(PerfAttributes *) sampled_events; /* in the order of their first samples */
    IdMap event_ids;

    PerfUnpacker *unpacker;
    PerfQueue queue;
    uint64_t lost_records;
    uint64_t lost_samples;

    ARRAY(PerfThread *) threads;
    IdMap thread_ids;
    PerfThread *last_thread;
    PerfSpace kernel;
    uint32_t last_version;

    HashIndex mapping_index;
    ARRAY(PerfPath) paths; /* by StringId */
    uint64_t kernel_text;
    PerfKnownFrame *known_frames;

    Text processor_name;
    StringId unknown;        /* the name of a function without a symbol */
    IdArray stack;           /* leaf first until it is whole */
    StackQueue *stack_queue; /* gives the samples their stacks */
    bool awaits_leaf;        /* the chain has not come to the sample's own address */
    uint64_t epoch; /* the first sample's time; doubles are exact for times counted from there */
    StringTable counter_keys;
    ARRAY(uint64_t) counter_values; /* the last, by key */
    IdMap cookies;
    ARRAY(PerfDeferred) deferred;
    size_t joined_count;
    size_t foreign_dumps;
} PerfData;

/* --- records.c --- */

/* Up to the offset `end`. False if it has stopped before, with a loss. */
bool perf_data_read_records(PerfData *data, uint64_t end);
void perf_data_note_losses(PerfData *data);

/* --- features.c --- */

/* Fails for those that mark a kind of file which is not read. */
void perf_data_refuse_feature(PerfData *data, uint64_t feature);
void perf_data_read_feature(PerfData *data, uint64_t feature, Text section);

/* --- attributes.c --- */

void perf_data_add_event(PerfData *data, Text attributes, Text ids);
/* Both are NULL for an event that the file does not describe. */
PerfAttributes *perf_data_event_with_id(const PerfData *data, uint64_t id);
PerfAttributes *perf_data_event_of(const PerfData *data, const PerfRecord *record);
/* 0 if it has none. */
uint64_t perf_data_time_of(const PerfAttributes *event, const PerfRecord *record);
void perf_data_add_value(PerfData *data, PerfAttributes *event, SampleId sample, uint64_t period);
void perf_data_add_metrics(PerfData *data);

/* --- order.c --- */

void perf_data_enqueue(PerfData *data, const PerfRecord *record);
void perf_data_end_round(PerfData *data);
void perf_data_empty_queue(PerfData *data);

/* --- processes.c --- */

/* A new mapping, name, thread or process. */
void perf_data_read_change(PerfData *data, const PerfRecord *record);
PerfThread *perf_data_thread(PerfData *data, uint32_t pid, uint32_t tid);
/* NULL if there is none. */
const PerfRange *perf_data_find_range(const PerfSpace *space, uint64_t address);

/* --- mappings.c --- */

/* `recorded` has the numbers of an MMAP record. */
PerfRange perf_data_map(PerfData *data, Mapping recorded, Text path, bool is_kernel);
/* One in which no symbol is looked for. */
MappingId perf_data_bare_mapping(PerfData *data, Text module);
void perf_data_read_build_id(PerfData *data, const PerfRecord *record);
void perf_data_finish_mappings(PerfData *data);

/* --- samples.c --- */

void perf_data_read_sample(PerfData *data, PerfAttributes *event, const PerfRecord *record);
void perf_data_read_deferred_chain(PerfData *data, const PerfRecord *record);
void perf_data_finish_samples(PerfData *data);

/* --- stacks.c --- */

/* What a sample says. Texts are runs of words in its record. */
typedef struct {
    PerfAttributes *event;
    PerfThread *thread;
    unsigned mode;
    bool has_ip;
    uint64_t ip;
    uint64_t time;
    uint32_t cpu;
    uint64_t period;
    Text counters;
    Text chain;
    Text branches;
    bool has_64_bit_registers;
    Text registers;
    Text stack;
} PerfDataSample;

/* Puts them in data->stack. Sets `cookie` if the outer frames are deferred. */
void perf_data_find_frames(PerfData *data, const PerfDataSample *sample, uint64_t *cookie);

#endif
