/* Filling a profile. Any text may be passed in: it is copied, and made valid UTF-8. */
#ifndef PROFVTAB_MODEL_BUILDER_H
#define PROFVTAB_MODEL_BUILDER_H

#include "model/profile.h"

enum {
    MOST_METRICS = 4096
};

Profile *profile_new(Heap *heap, bool has_stacks);

/* Checks the profile, works out its totals, and frees what only building needs. */
void profile_finish(Profile *profile);

/* A profile to build with the header, strings and metrics of a finished one, but no functions,
 * samples or costs. `shown` becomes its default metric. Totals stay those of the original. */
Profile *profile_derive(Heap *heap, const Profile *original, const Metric *shown, bool has_stacks);
void profile_copy_functions(Profile *derived, const Profile *original);
/* In place of profile_finish. A sample takes the time of the original's of its id, and its context
 * too unless any has been set. */
void profile_finish_derived(Profile *derived, const Profile *original);

StringId profile_string(Profile *profile, Text text);
/* The same, but empty text is NO_STRING. */
StringId profile_optional_string(Profile *profile, Text text);

/* `position` is a line, a byte offset or NO_POSITION. Say "what is wrong; what follows from it".
 * A warning is for what is odd but loses nothing, what the profiler itself could not record, and
 * what only may be a cut. */
void profile_warn(Profile *profile, int64_t position, const char *format, ...) PRINTF_LIKE(3, 4);
/* For costs that the file is known to have had: a cut, an excerpt, a row that had to be dropped.
 * The profile is then an error, unless it is read with partial=1. */
void profile_lose(Profile *profile, int64_t position, const char *format, ...) PRINTF_LIKE(3, 4);
/* One or the other. */
void profile_note(Profile *profile, bool is_loss, int64_t position, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* The same, where the other metrics are untouched. */
void metric_note(Profile *profile, Metric *metric, bool is_loss, int64_t position,
                 const char *format, ...) PRINTF_LIKE(5, 6);
/* For a metric that is worked out from `source`. */
void metric_share_loss(Profile *profile, Metric *metric, const Metric *source);

/* A line or column as the model keeps it: NO_LINE if it is negative or absurd. */
static inline int32_t to_line(int64_t number) {
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : NO_LINE;
}

/* The same for a file that has 0 where it knows no line. */
static inline int32_t to_known_line(int64_t number) {
    return number > 0 ? to_line(number) : NO_LINE;
}

/* Metrics. The pointers stay valid. */

/* `unit` is the file's word. A unit of time ("nanoseconds", "us", "s", ...) becomes ms, with the
 * scale to match. NO_TEXT leaves it unknown. */
Metric *profile_add_metric(Profile *profile, Text name, Text unit);
/* The same, but a name that is taken gets the metric's position: "cpu#2". */
Metric *profile_add_distinct_metric(Profile *profile, Text name, Text unit);
/* One whose values are numbers of samples. */
Metric *profile_add_count_metric(Profile *profile, const char *name);
void metric_set_unit(Profile *profile, Metric *metric, Text unit);

/* For a file that says what its total is. NAN says that it cannot be known. */
void metric_state_total(Metric *metric, double raw);

/* Functions. */

/* A function of which only the name is known, to fill in and pass to one of the two below. */
Function function_named(StringId name);
/* Always a new one, as for a row of a summary report. */
FunctionId profile_add_function(Profile *profile, Function function);
/* The one with this name, file, module, line and column. */
FunctionId profile_intern_function(Profile *profile, Function function);

/* Profiles with stacks. */

FrameId profile_intern_frame(Profile *profile, Frame frame);
/* The frame of a function where nothing more is known. */
FrameId profile_plain_frame(Profile *profile, FunctionId function);

/* For formats that list the leaf first. */
static inline void reverse_frames(FrameId *frames, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        FrameId outer = frames[count - 1 - i];
        frames[count - 1 - i] = frames[i];
        frames[i] = outer;
    }
}

/* `parent` (EMPTY_STACK for none), then `frames`, root first. */
StackId profile_intern_stack(Profile *profile, StackId parent, const FrameId *frames, size_t count);
/* The same without the look-up, where the stack is known to be new. */
StackId profile_add_stack(Profile *profile, StackId parent, const FrameId *frames, size_t count);

/* Saves growing the arrays step by step. The numbers may be guesses. */
void profile_reserve_stacks(Profile *profile, size_t functions, size_t frames, size_t stacks);

ContextId profile_intern_context(Profile *profile, Context context);

SampleId profile_add_sample(Profile *profile, StackId stack);
void sample_set_context(Profile *profile, SampleId sample, ContextId context);
void sample_set_time(Profile *profile, SampleId sample, double ticks);
/* Makes a span of a sample that has a time. */
void sample_set_end(Profile *profile, SampleId sample, double ticks);
void sample_set_calls(Profile *profile, SampleId sample, int64_t calls);
/* Give each metric its samples in order, each at most once. */
void metric_add_value(Profile *profile, Metric *metric, SampleId sample, double raw);

/* Summary reports. Costs start as NAN. The pointers last until the next call of the same kind. */

Cost *metric_cost(Profile *profile, Metric *metric, FunctionId function);
Cost *metric_printed_pcts(Profile *profile, Metric *metric, FunctionId function);
EdgeId profile_intern_edge(Profile *profile, FunctionId caller, FunctionId callee);
/* NO_ID if it has not been interned. */
EdgeId profile_find_edge(const Profile *profile, FunctionId caller, FunctionId callee);
/* Saves growing the arrays step by step. The profile must have a metric. */
void profile_reserve_summary(Profile *profile, size_t functions, size_t edges);
double *metric_edge_total(Profile *profile, Metric *metric, EdgeId edge);

/* Adds to a count that may be UNKNOWN. Fails if the sum overflows. */
void add_calls(Task *task, int64_t *sum, int64_t calls);

#endif
