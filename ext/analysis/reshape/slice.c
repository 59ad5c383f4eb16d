#include "analysis/reshape/slice.h"

#include "analysis/reshape/spans.h"
#include "base/number.h"
#include "base/pattern.h"
#include "model/builder.h"
#include "model/labels.h"
#include "model/lines.h"

static const char NO_ROOT[] = "(none)";

static bool drops_samples(const Slice *slice) {
    return slice->thread.len || slice->has_pid || slice->has_tid || slice->keys[SLICE_LABEL].len ||
           slice->has_window;
}

bool slice_is_set(const Slice *slice) {
    return drops_samples(slice) || slice->keys[SLICE_ROOT_FRAME].len ||
           slice->keys[SLICE_NAME_WITH].len || slice->unit.len;
}

/* What a profile records. */

static bool has_thread(const Profile *profile, SampleId sample) {
    return profile_sample_context(profile, sample)->thread != NO_STRING;
}

static bool has_pid(const Profile *profile, SampleId sample) {
    return profile_sample_context(profile, sample)->pid != UNKNOWN;
}

static bool has_tid(const Profile *profile, SampleId sample) {
    return profile_sample_context(profile, sample)->tid != UNKNOWN;
}

static bool has_time(const Profile *profile, SampleId sample) {
    return !isnan(profile_sample_time(profile, sample));
}

static bool is_nested_span(const Profile *profile, SampleId sample) {
    return profile->has_nested_spans && profile_sample_is_span(profile, sample);
}

/* A run without samples lacks nothing. */
static bool all_lack(const Profile *profile, const Metric *metric,
                     bool (*has)(const Profile *, SampleId)) {
    if (!profile->has_stacks) {
        return true;
    }
    for (size_t i = 0; i < metric->values.count; i++) {
        if (has(profile, metric_sample(metric, i))) {
            return false;
        }
    }
    return metric->values.count > 0;
}

const char *slice_refusal(const Slice *slice, const Profile *profile, const Metric *metric) {
    if (slice->thread.len && all_lack(profile, metric, has_thread)) {
        return "thread= needs the names of threads, and the profile records none";
    }
    if (slice->has_pid && all_lack(profile, metric, has_pid)) {
        return "pid= needs the ids of processes, and the profile records none";
    }
    if (slice->has_tid && all_lack(profile, metric, has_tid)) {
        return "tid= needs the ids of threads, and the profile records none";
    }
    if (slice->has_window && all_lack(profile, metric, has_time)) {
        return "from= and to= need the time of each sample, and the profile records none";
    }
    if (slice->keys[SLICE_LABEL].len && !profile->has_stacks) {
        return "label= needs samples with labels, and a summary report has none";
    }
    if (slice->keys[SLICE_NAME_WITH].len && all_lack(profile, metric, is_nested_span)) {
        return "name_with= needs the spans of a trace, and the metric shown has none";
    }
    return NULL;
}

static bool set_to_id(Buffer *name, int64_t id) {
    if (id != UNKNOWN) {
        buffer_add_integer(name, id);
    }
    return id != UNKNOWN;
}

/* Replaces `name` with what the context has for the key of root_frame, if anything. */
static bool find_own_root(const Profile *profile, const Context *context, Text key, Buffer *name) {
    name->len = 0;
    if (text_is(key, "thread") && context->thread != NO_STRING) {
        buffer_add(name, profile_text(profile, context->thread));
        return true;
    }
    return (text_is(key, "pid") && set_to_id(name, context->pid)) ||
           (text_is(key, "tid") && set_to_id(name, context->tid)) ||
           context_label(profile, context, key, ',', name);
}

static bool lacks_key(const Slice *slice, const Profile *profile, SliceKey which) {
    Text key = slice->keys[which];
    if (key.len == 0 || (which == SLICE_ROOT_FRAME && slice->root_tag.len)) {
        return false;
    }
    Task *task = heap_task(profile->heap);
    Buffer value = {.heap = task_scratch(task)};
    bool is_found = false;
    for (size_t i = 0; i < profile->contexts.count && !is_found; i++) {
        task_step(task);
        const Context *context = &profile->contexts.items[i];
        is_found = which == SLICE_ROOT_FRAME ? find_own_root(profile, context, key, &value)
                                             : context_label(profile, context, key, ',', &value);
    }
    heap_free(value.heap, value.data);
    return !is_found;
}

SliceKeySet slice_missing_keys(const Slice *slice, const Profile *profile) {
    SliceKeySet missing = 0;
    for (SliceKey key = 0; key < SLICE_KEY_COUNT; key++) {
        missing |= (SliceKeySet)(lacks_key(slice, profile, key) << key);
    }
    return missing;
}

/* Making the slice. */

typedef struct {
    bool is_judged;
    bool is_kept;
    StackId root; /* EMPTY_STACK without root_frame */
} ContextVerdict;

typedef struct {
    Heap *scratch;
    Task *task;
    const Slice *slice;
    const Profile *original;
    Profile *sliced;
    Pattern *thread;
    Pattern *label;
    TimeWindow window;
    int64_t last_node_id;
    ContextVerdict *verdicts; /* these three go by the original's ids */
    FrameId *frames_plus_one;
    bool *is_kept;
    IdMap stacks; /* from a root and a stack of the original */
    IdArray unmapped;
    IdArray run;
    Buffer text;
} Slicing;

static bool label_matches(Slicing *work, const Context *context) {
    Text key = work->slice->keys[SLICE_LABEL];
    if (!context_label(work->original, context, key, '\0', &work->text)) {
        return false;
    }
    Text values = buffer_text(&work->text);
    for (const char *end; (end = text_find_char(values, '\0'));) {
        if (pattern_matches(work->label, text_between(values.ptr, end))) {
            return true;
        }
        values = text_between(end + 1, text_end(values));
    }
    return pattern_matches(work->label, values);
}

static bool thread_matches(const Slicing *work, const Context *context) {
    return context->thread != NO_STRING &&
           pattern_matches(work->thread, profile_text(work->original, context->thread));
}

static StackId root_of(Slicing *work, const Context *context) {
    Text key = work->slice->keys[SLICE_ROOT_FRAME];
    if (key.len == 0) {
        return EMPTY_STACK;
    }
    bool has_own = find_own_root(work->original, context, key, &work->text);
    Text name = has_own ? buffer_text(&work->text) : work->slice->root_tag;
    Function root =
        function_named(profile_string(work->sliced, name.len ? name : text_of(NO_ROOT)));
    root.id = work->last_node_id + 1;
    FunctionId id = profile_intern_function(work->sliced, root);
    work->last_node_id += work->sliced->functions.items[id].id == root.id;
    FrameId frame = profile_plain_frame(work->sliced, id);
    return profile_intern_stack(work->sliced, EMPTY_STACK, &frame, 1);
}

static const ContextVerdict *judge_context(Slicing *work, SampleId sample) {
    const IdArray *ids = &work->original->samples.contexts;
    ContextVerdict *verdict =
        &work->verdicts[sample < ids->count ? ids->items[sample] : NO_CONTEXT];
    if (!verdict->is_judged) {
        const Slice *slice = work->slice;
        const Context *context = profile_sample_context(work->original, sample);
        verdict->is_judged = true;
        verdict->is_kept = (!slice->has_pid || context->pid == slice->pid) &&
                           (!slice->has_tid || context->tid == slice->tid) &&
                           (!work->thread || thread_matches(work, context)) &&
                           (!work->label || label_matches(work, context));
        verdict->root = verdict->is_kept ? root_of(work, context) : EMPTY_STACK;
    }
    return verdict;
}

static FrameId map_frame(Slicing *work, FrameId id) {
    if (work->frames_plus_one[id] == 0) {
        Frame frame = work->original->frames.items[id];
        work->frames_plus_one[id] = profile_intern_frame(work->sliced, frame) + 1;
        work->sliced->functions.items[frame.function].is_absent = false;
    }
    return work->frames_plus_one[id] - 1;
}

static StackId copy_stack(Slicing *work, StackId parent, StackId id) {
    const Stack *stack = &work->original->stacks.items[id];
    array_reserve(work->scratch, &work->run, stack->length);
    for (uint32_t i = 0; i < stack->length; i++) {
        work->run.items[i] = map_frame(work, stack_run(work->original, stack)[i]);
    }
    StackId copy = profile_add_stack(work->sliced, parent, work->run.items, stack->length);
    ShareRange shares = stack_shares(work->original, id);
    if (shares.count) {
        stack_set_shares(work->sliced, copy, shares);
    }
    return copy;
}

static StackId map_stack(Slicing *work, StackId root, StackId id) {
    StackId mapped = root;
    for (; id != EMPTY_STACK; id = work->original->stacks.items[id].parent) {
        StackId known = id_map_get(&work->stacks, id_pair(root, id));
        if (known != NO_ID) {
            mapped = known;
            break;
        }
        array_append(work->scratch, &work->unmapped, id);
    }
    while (work->unmapped.count) {
        task_step(work->task);
        id = work->unmapped.items[--work->unmapped.count];
        mapped = copy_stack(work, mapped, id);
        *id_map_at(work->scratch, &work->stacks, id_pair(root, id)) = mapped;
    }
    return mapped;
}

static bool starts_in_window(const Slicing *work, SampleId sample) {
    if (!work->slice->has_window) {
        return true;
    }
    double time = profile_sample_time(work->original, sample);
    return time >= work->slice->from && time < work->slice->to;
}

static bool lasts_into_window(const Slicing *work, SampleId sample) {
    return profile_sample_is_span(work->original, sample) &&
           profile_sample_time(work->original, sample) < work->slice->from &&
           work->original->samples.ends.items[sample] > work->window.from;
}

/* All samples and not just the metric's, so that every metric has the same nodes. A call counts
 * where it starts, so that the calls of adjoining windows add up. */
static void map_samples(Slicing *work) {
    const Samples *samples = &work->original->samples;
    for (SampleId sample = 0; sample < samples->stacks.count; sample++) {
        task_step(work->task);
        bool has_start = starts_in_window(work, sample);
        const ContextVerdict *verdict =
            has_start || lasts_into_window(work, sample) ? judge_context(work, sample) : NULL;
        if (!verdict || !verdict->is_kept) {
            profile_add_sample(work->sliced, EMPTY_STACK);
            continue;
        }
        work->is_kept[sample] = true;
        profile_add_sample(work->sliced,
                           map_stack(work, verdict->root, samples->stacks.items[sample]));
        int64_t calls = profile_sample_calls(work->original, sample);
        if (calls != UNKNOWN) {
            sample_set_calls(work->sliced, sample, has_start ? calls : 0);
        }
    }
}

/* Where the value is not the time itself, as with a thread's CPU time, it is spread evenly. */
static double cut_value(double value, OwnTime time) {
    return time.in_window < time.whole ? value / time.whole * fmax(time.in_window, 0) : value;
}

static void map_values(Slicing *work, const Metric *metric) {
    const Profile *original = work->original;
    const OwnTime *times =
        work->slice->has_window ? spans_own_times(work->scratch, original, work->window) : NULL;
    Metric *sliced = work->sliced->default_metric;
    sliced->is_sliced = drops_samples(work->slice);
    for (size_t i = 0; i < metric->values.count; i++) {
        task_step(work->task);
        SampleId sample = metric_sample(metric, i);
        if (work->is_kept[sample]) {
            double value = metric->values.items[i];
            if (times && profile_sample_is_span(original, sample)) {
                value = cut_value(value, times[sample]);
            }
            metric_add_value(work->sliced, sliced, sample, value);
            sliced->slice_total += value;
        }
    }
}

static void start_spans_in_window(const Slicing *work) {
    const RealArray *starts = &work->original->samples.times;
    RealArray *cut = &work->sliced->samples.times;
    *cut = (RealArray){0};
    for (SampleId sample = 0; sample < starts->count; sample++) {
        array_append(work->sliced->heap, cut,
                     lasts_into_window(work, sample) ? work->window.from : starts->items[sample]);
    }
}

/* A function stays absent until a stack of the slice has it. Roots get the ids after the highest
 * that leaves room for them. */
static void copy_functions(Slicing *work) {
    bool can_lose_nodes = drops_samples(work->slice) || work->slice->keys[SLICE_NAME_WITH].len;
    profile_copy_functions(work->sliced, work->original);
    for (size_t i = 0; i < work->sliced->functions.count; i++) {
        Function *function = &work->sliced->functions.items[i];
        function->is_absent |= can_lose_nodes;
        if (function->id > work->last_node_id && function->id < INT64_MAX / 2) {
            work->last_node_id = function->id;
        }
    }
}

static const char SAMPLES_UNIT[] = "samples";

static bool changes_unit(const Slice *slice, const Profile *profile, const Metric *metric) {
    return slice->unit.len && !text_is(slice->unit, SAMPLES_UNIT) &&
           text_is(profile_text(profile, metric->unit), SAMPLES_UNIT);
}

static void finish_slice(const Slicing *work) {
    const Profile *original = work->original;
    Profile *sliced = work->sliced;
    for (size_t i = 0; i < original->metrics.count; i++) {
        if (changes_unit(work->slice, original, original->metrics.items[i])) {
            metric_set_unit(sliced, sliced->metrics.items[i], work->slice->unit);
        }
    }
    profile_finish_derived(sliced, original);
    /* Microseconds or bytes, taken for samples, would make any change look certain. */
    for (size_t i = 0; i < original->metrics.count; i++) {
        if (changes_unit(work->slice, original, original->metrics.items[i])) {
            sliced->metrics.items[i]->counting = COUNT_UNKNOWN;
            sliced->metrics.items[i]->samples_taken = UNKNOWN;
        }
    }
    sliced->has_lines = original->has_lines;
    sliced->lacks_call_lines = original->lacks_call_lines;
    sliced->line_shares = original->line_shares;
    if (work->slice->has_window && original->samples.ends.count) {
        start_spans_in_window(work);
    }
}

Profile *slice_profile(Heap *heap, const Profile *profile, const Metric *metric,
                       const Slice *slice) {
    if (slice->keys[SLICE_NAME_WITH].len && profile->has_nested_spans) {
        profile = spans_named_with(heap, profile, metric, slice->keys[SLICE_NAME_WITH]);
        metric = profile->default_metric;
    }
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    Text label = slice->keys[SLICE_LABEL];
    Clock clock = profile->clock;
    Slicing work = {
        .scratch = scratch,
        .task = heap_task(heap),
        .slice = slice,
        .original = profile,
        .sliced = profile_derive(heap, profile, metric, true),
        .thread = slice->thread.len ? pattern_of_option(scratch, "thread", slice->thread) : NULL,
        .label = label.len ? pattern_of_option(scratch, "label", slice->label_expression) : NULL,
        .window = {clock.origin + slice->from * clock.ticks_per_ms,
                   clock.origin + slice->to * clock.ticks_per_ms},
        .verdicts = HEAP_ARRAY(scratch, ContextVerdict, profile->contexts.count + 1),
        .frames_plus_one = HEAP_ARRAY(scratch, FrameId, profile->frames.count),
        .is_kept = HEAP_ARRAY(scratch, bool, profile->samples.stacks.count),
        .text.heap = scratch,
    };
    copy_functions(&work);
    map_samples(&work);
    map_values(&work, metric);
    if (metric->values.count && lacks_key(slice, profile, SLICE_LABEL)) {
        profile_warn(work.sliced, NO_POSITION, "no sample has the label '%.*s'; none is kept",
                     QUOTED(label));
    }
    finish_slice(&work);
    heap_release(scratch);
    return work.sliced;
}
