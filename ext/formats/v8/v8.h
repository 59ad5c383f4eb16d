/* What the readers of V8's CPU and heap profiles share, with each other and with traces. */
#ifndef PROFVTAB_FORMATS_V8_V8_H
#define PROFVTAB_FORMATS_V8_V8_H

#include "model/builder.h"
#include "syntax/json.h"

/* frames.c: the call frames of V8's profiles. Each is kept once, and becomes a function of the
 * profile only when a sample needs it. */

typedef uint32_t CallFrameId;
typedef struct V8Frames V8Frames;

/* A call frame whose members are still coming. Lines and columns count from 1. */
typedef struct {
    Buffer name;
    Buffer url;
    int32_t line;
    int32_t col;
    bool has_name;
} CallFrameDraft;

V8Frames *v8_frames_new(Heap *heap, Profile *profile);

/* Reads a `callFrame` object. */
CallFrameId v8_read_call_frame(V8Frames *frames, Json *json);

/* The older form has the same members in the node itself. False if `key` is none of them. */
bool v8_read_flat_member(CallFrameDraft *draft, Json *json, Text key);
/* Leaves the draft empty. */
CallFrameId v8_intern_draft(V8Frames *frames, CallFrameDraft *draft);
CallFrameDraft v8_empty_draft(Heap *heap);

bool v8_is_root(const V8Frames *frames, CallFrameId id);
FunctionId v8_function(V8Frames *frames, CallFrameId id);

/* What nodes say about their function, for `nodes.extra`. */
void v8_add_line_ticks(V8Frames *frames, CallFrameId id, int32_t line, double ticks);
void v8_set_deopt_reason(V8Frames *frames, CallFrameId id, StringId reason);
/* Call this after the last v8_function. */
void v8_write_extras(V8Frames *frames);

/* tree.c: the tree of nodes in V8's CPU and heap profiles, whether nested or linked by ids. */

typedef struct {
    int64_t id;
    double self;     /* hitCount or selfSize */
    uint32_t parent; /* an index, or NO_ID */
    CallFrameId frame;
    StackId stack;    /* NO_ID until a sample needs it */
    ShareRange ticks; /* its positionTicks, in Profile.line_shares */
} V8Node;

/* A link by id, which waits until all nodes are read. */
typedef struct {
    int64_t other_id;
    uint32_t node;
    bool other_is_parent;
} V8Link;

typedef struct {
    Heap *heap;
    Profile *profile;
    V8Frames *frames;
    ARRAY(V8Node) nodes;
    ARRAY(V8Link) links;
    IdArray by_small_id; /* V8 counts its nodes from 1 */
    IdMap by_other_id;
    IdArray path;
} V8Tree;

/* Reads a node, with those that are nested in it. */
void v8_read_head(V8Tree *tree, Json *json);
/* Reads an array of nodes. A tree can come in several. */
void v8_read_nodes(V8Tree *tree, Json *json);

/* Call this once all nodes are read, and before the rest. It fails unless they form trees. */
void v8_link_tree(V8Tree *tree);

/* The node's index, or NO_ID. */
static inline uint32_t v8_find_node(const V8Tree *tree, int64_t id) {
    if ((uint64_t)id < tree->by_small_id.count) {
        return tree->by_small_id.items[id];
    }
    return id_map_get(&tree->by_other_id, (uint64_t)id);
}

/* The same, but it fails if there is none. */
uint32_t v8_need_node(const V8Tree *tree, int64_t id);

/* The stack that ends in the node; empty for `(root)`. */
StackId v8_node_stack(V8Tree *tree, uint32_t node);

/* cpuprofile.c: a recording of V8's CPU profiler: a .cpuprofile, or the chunks of one in a trace.
 */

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
    Metric *count; /* of samples */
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
