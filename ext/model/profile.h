/* The one model that every reader fills and every table shows.
 *
 * A profile with stacks is a list of samples; the costs of its functions and edges are worked out
 * when asked for (costs.h). A summary report states those costs, and its samples are worked out.
 * Readers fill a profile through builder.h. Ids are indexes into the arrays here. */
#ifndef PROFVTAB_MODEL_PROFILE_H
#define PROFVTAB_MODEL_PROFILE_H

#include <math.h>

#include "base/buffer.h"
#include "base/string_table.h"
#include "model/warnings.h"

typedef uint32_t FunctionId;
typedef uint32_t FrameId;
typedef uint32_t StackId;
typedef uint32_t ContextId;
typedef uint32_t SampleId;
typedef uint32_t EdgeId;
typedef uint32_t LineId;

/* What a file does not say is NO_STRING, UNKNOWN or NAN, and shows as NULL. */
#define UNKNOWN INT64_MIN

enum {
    NO_LINE = -1, /* for lines and columns */
    EMPTY_STACK = 0,
    NO_CONTEXT = 0,
};

typedef struct {
    StringId name;
    StringId file;
    StringId module;
    StringId extra; /* a JSON object */
    int32_t line;
    int32_t col;
    int64_t id;       /* as shown, and unique; its index plus 1 unless the report has its own */
    int64_t calls;    /* in summary reports; with stacks, samples carry the calls */
    bool is_absent;   /* an end of an edge whose own row is missing: it is no row of `nodes` */
    bool lacks_total; /* with by=line: its frames do */
} Function;

/* A place in a function. */
typedef struct {
    FunctionId function;
    StringId file; /* only where it differs from the function's */
    int32_t line;  /* the line running */
    bool is_inlined;
    bool lacks_total; /* calls may have been made from this line that no stack shows */
} Frame;

/* A running line of a function. */
typedef struct {
    FunctionId function;
    StringId file; /* of the line, even where it is the function's */
    int32_t line;  /* NO_LINE for the cost that has none */
} SourceLine;

typedef ARRAY(SourceLine) SourceLineArray;

/* A stack's self cost is divided among the lines of its leaf in proportion to these weights. */
typedef struct {
    StringId file; /* NO_STRING for the function's */
    int32_t line;
    double weight;
} LineShare;

typedef struct {
    uint32_t first; /* in Profile.line_shares */
    uint32_t count;
} ShareRange;

/* The frames of `parent`, then a run of its own, root first. A tree adds one frame at a time and
 * stays linear in size; a list of stacks adds each as one run, at one look-up a sample. So equal
 * stacks can have different ids. A parent's id is lower than its children's. */
typedef struct {
    StackId parent;
    uint32_t first;  /* in Profile.stack_frames */
    uint32_t length; /* 0 only for EMPTY_STACK */
    uint32_t depth;  /* with the parents' frames */
} Stack;

/* Who was running. */
typedef struct {
    int64_t pid;
    int64_t tid;
    StringId thread;
    StringId labels; /* a JSON object */
} Context;

/* Columns by SampleId. All but `stacks` may end early, where the rest is not known. */
typedef struct {
    IdArray stacks;
    IdArray contexts;
    RealArray times;    /* in ticks of Profile.clock */
    RealArray ends;     /* of spans; NAN for a sample of one instant */
    IntegerArray calls; /* how often the leaf was called here */
} Samples;

typedef struct {
    double origin; /* the tick at which the profile began */
    double ticks_per_ms;
} Clock;

typedef struct {
    FunctionId caller;
    FunctionId callee;
    StringId extra; /* a JSON object */
    int64_t calls;
    double pct_of_caller; /* the report's own; NAN to have it worked out */
    double pct_of_callee;
} Edge;

typedef ARRAY(Edge) EdgeArray;

typedef struct {
    double self;
    double total;
} Cost;

#define UNKNOWN_COST ((Cost){NAN, NAN})

typedef ARRAY(Cost) CostArray;

/* How many of the profiler's samples one row of `samples` stands for. */
typedef enum {
    COUNT_UNKNOWN,
    COUNT_ONE_EACH,
    COUNT_BY_PERIOD, /* its value divided by Metric.period, rounded */
    COUNT_BY_METRIC, /* its value in Metric.count_metric */
} Counting;

typedef struct Derived Derived;
typedef struct SummedLines SummedLines;

/* One measure. Costs are kept raw, in the file's own unit, so that whole numbers add up exactly
 * and in any order. metric_scale turns them into `unit`. */
struct Metric {
    StringId name;
    StringId quantity; /* what it measures, where that has several spellings; else NO_STRING */
    StringId unit;
    double multiplier;
    double divisor;

    double total;         /* the sum of all costs, unless the file states it */
    bool total_is_stated; /* see metric_state_total */
    double pct_base;      /* set by profile_finish */
    bool is_sliced;       /* it has only some of the samples that `total` is of */
    double slice_total;   /* of those */

    Counting counting;
    double period;
    const Metric *count_metric;
    int64_t samples_taken; /* if left UNKNOWN, profile_finish works it out from `counting` */

    /* The samples that have this measure, in order, and their values. `sample_ids` stays empty
     * while these are simply the first samples. */
    RealArray values;
    IdArray sample_ids;

    CostArray costs;        /* by FunctionId */
    CostArray printed_pcts; /* by FunctionId; shown where `total` is not known */
    RealArray edge_totals;  /* by EdgeId */
    CostArray line_costs;   /* by LineId */

    Warnings warnings; /* of this metric alone */

    Derived *derived;          /* private to costs.c */
    SummedLines *summed_lines; /* private to lines.c */
};

typedef struct Addresses Addresses;
typedef struct Interning Interning;

struct Profile {
    Heap *heap;
    bool has_stacks;
    bool has_sampled_files; /* a function's file is that of its sampled lines, so runs differ */
    bool has_nested_spans;  /* each span adds a frame to the last one that is less deep */
    double duration;        /* ms */
    Clock clock;
    Buffer meta; /* members of a JSON object: add them with json_write.h */

    StringTable strings;
    ARRAY(Function) functions;
    ARRAY(Frame) frames;
    ARRAY(Stack) stacks;
    IdArray stack_frames;
    ARRAY(Context) contexts;
    Samples samples;
    EdgeArray edges; /* of a summary report */

    /* Running lines are in the frames, in `lines`, or in shares. See lines.h. */
    bool has_lines;
    bool lacks_call_lines; /* only leaves have lines */
    SourceLineArray lines; /* of a summary report */
    ARRAY(LineShare) line_shares;
    ARRAY(ShareRange) stack_shares; /* by StackId; may end early */

    ARRAY(Metric *) metrics;
    Metric *default_metric; /* the first, unless the reader sets it */

    Warnings warnings; /* of all its metrics */

    Addresses *addresses; /* while frames wait for their names: see addresses.h */
    Interning *interning; /* private to ext/model */
    bool has_summary_samples;
};

static inline Text profile_text(const Profile *profile, StringId id) {
    return strings_text(&profile->strings, id);
}

static inline double metric_scale(const Metric *metric, double raw) {
    return raw * metric->multiplier / metric->divisor;
}

/* What comparisons take for the whole run. */
static inline double metric_slice_total(const Metric *metric) {
    return metric->is_sliced ? metric->slice_total : metric->total;
}

static inline bool profile_sample_is_span(const Profile *profile, SampleId sample) {
    return sample < profile->samples.ends.count && !isnan(profile->samples.ends.items[sample]);
}

/* The sample that values.items[index] belongs to. */
static inline SampleId metric_sample(const Metric *metric, size_t index) {
    return metric->sample_ids.count ? metric->sample_ids.items[index] : (SampleId)index;
}

/* The frames of the stack's own run. */
static inline const FrameId *stack_run(const Profile *profile, const Stack *stack) {
    return profile->stack_frames.items + stack->first;
}

static inline StringId frame_file(const Profile *profile, const Frame *frame) {
    return frame->file != NO_STRING ? frame->file : profile->functions.items[frame->function].file;
}

/* NULL if there is none of that name. */
Metric *profile_find_metric(const Profile *profile, Text name);

/* Metrics of one quantity and unit can be compared. */
static inline Text metric_quantity(const Profile *profile, const Metric *metric) {
    return profile_text(profile, metric->quantity ? metric->quantity : metric->name);
}

/* The one of that name, or else the first of that quantity, or NULL. */
Metric *profile_choose_metric(const Profile *profile, Text name);

/* Where the sample is in metric->values, or NO_ID. */
uint32_t metric_find_sample(const Metric *metric, SampleId sample);

/* The number of samples behind metric->values.items[index], or UNKNOWN. */
int64_t metric_sample_count(const Metric *metric, size_t index);

/* Replaces the contents of `frames` with the stack's, root first. */
void profile_stack_frames(const Profile *profile, StackId stack, Heap *heap, IdArray *frames);

/* NO_ID for EMPTY_STACK. */
FunctionId profile_stack_leaf(const Profile *profile, StackId stack);

static inline ContextId profile_context_id(const Profile *profile, SampleId sample) {
    const IdArray *contexts = &profile->samples.contexts;
    return sample < contexts->count ? contexts->items[sample] : NO_CONTEXT;
}

const Context *profile_sample_context(const Profile *profile, SampleId sample);
double profile_sample_time(const Profile *profile, SampleId sample); /* ms */
int64_t profile_sample_calls(const Profile *profile, SampleId sample);

/* Adds the name, then "@" and the file's base name if there is a file. */
void profile_add_key(const Profile *profile, const Function *function, Buffer *key);

#endif
