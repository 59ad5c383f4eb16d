#include "formats/folded/samples.h"

#include "base/number.h"
#include "model/frame_text.h"

/* A line that ends in two numbers. Until the last line, it is open whether the first of them is a
 * count or the end of a name such as "worker 2". */
typedef struct {
    StackId callers;
    StringId leaf;   /* in `pair_texts` */
    StringId number; /* the first, as written, with the space before it */
    double before;
    double after;
} Pair;

struct FoldedSamples {
    Heap *scratch;
    Profile *profile;
    Metric *metric; /* set once it is known that lines have one count */
    ARRAY(Pair) pairs;
    StringTable pair_texts;

    StringTable frame_texts;
    IdArray frame_of_text; /* by StringId, less 1 */

    /* The last stack. Lines are usually sorted, so the next one starts with most of its frames. */
    Buffer stack;
    IdArray frames;
    IdArray frame_ends; /* offsets in `stack` */
};

FoldedSamples *folded_samples_new(Heap *scratch, Profile *profile) {
    FoldedSamples *samples = HEAP_NEW(scratch, FoldedSamples);
    samples->scratch = scratch;
    samples->profile = profile;
    samples->stack.heap = scratch;
    return samples;
}

static FrameId frame_of(FoldedSamples *samples, Text text) {
    StringId id = strings_intern(samples->scratch, &samples->frame_texts, text);
    if (id > samples->frame_of_text.count) {
        task_step(heap_task(samples->scratch));
        FrameId frame = frame_text_intern(samples->profile, text);
        array_append(samples->scratch, &samples->frame_of_text, frame);
    }
    return samples->frame_of_text.items[id - 1];
}

static size_t common_prefix_size(Text a, Text b) {
    const size_t step = 2 * sizeof(uint64_t);
    size_t limit = a.len < b.len ? a.len : b.len;
    size_t size = 0;
    while (size + step <= limit && memcmp(a.ptr + size, b.ptr + size, step) == 0) {
        size += step;
    }
    while (size < limit && a.ptr[size] == b.ptr[size]) {
        size++;
    }
    return size;
}

/* Keeps the last stack's frames that `stack` starts with, and returns the text after them. */
static Text keep_shared_frames(FoldedSamples *samples, Text stack) {
    size_t shared = common_prefix_size(buffer_text(&samples->stack), stack);
    samples->stack.len = shared;
    buffer_add(&samples->stack, text_from(stack, shared));

    bool ends_frame = shared == stack.len || stack.ptr[shared] == ';';
    size_t first_new_end = ends_frame ? shared + 1 : shared;
    IdArray *ends = &samples->frame_ends;
    while (ends->count && array_last(ends) >= first_new_end) {
        ends->count--;
    }
    samples->frames.count = ends->count;
    return text_from(stack, ends->count ? array_last(ends) : 0);
}

static StackId stack_of(FoldedSamples *samples, Text stack) {
    Text rest = keep_shared_frames(samples, stack);
    while (rest.len) {
        const char *semicolon = text_find_char(rest, ';');
        Text text = semicolon ? text_between(rest.ptr, semicolon) : rest;
        rest = text_from(rest, semicolon ? text.len + 1 : text.len);
        if (text.len) {
            FrameId frame = frame_of(samples, text);
            array_append(samples->scratch, &samples->frames, frame);
            array_append(samples->scratch, &samples->frame_ends,
                         (uint32_t)(text_end(text) - stack.ptr));
        }
    }
    if (!samples->frames.count) {
        return EMPTY_STACK;
    }
    return profile_intern_stack(samples->profile, EMPTY_STACK, samples->frames.items,
                                samples->frames.count);
}

static Metric *add_metric(Profile *profile, const char *name) {
    Metric *metric = profile_add_metric(profile, text_of(name), text_of("samples"));
    metric->counting = COUNT_BY_PERIOD;
    metric->period = 1;
    return metric;
}

static void add_count(Profile *profile, Metric *metric, SampleId sample, double count) {
    if (count < 0 || !is_whole(count)) {
        metric->counting = COUNT_UNKNOWN;
    }
    metric_add_value(profile, metric, sample, count);
}

static void add_pair(FoldedSamples *samples, const FoldedLine *line) {
    Text stack = text_head(line->stack, line->shorter_stack_size);
    const char *semicolon = text_find_last_char(stack, ';');
    size_t callers_size = semicolon ? (size_t)(semicolon + 1 - stack.ptr) : 0;
    Pair pair = {.before = line->first_count, .after = line->count};
    pair.callers = stack_of(samples, text_head(stack, callers_size));
    pair.leaf =
        strings_intern(samples->scratch, &samples->pair_texts, text_from(stack, callers_size));
    pair.number =
        strings_intern(samples->scratch, &samples->pair_texts, text_from(line->stack, stack.len));
    array_append(samples->scratch, &samples->pairs, pair);
}

static SampleId add_sample_of_pair(FoldedSamples *samples, const Pair *pair, Text leaf) {
    task_step(heap_task(samples->scratch));
    StackId stack = pair->callers;
    if (leaf.len) {
        FrameId frame = frame_of(samples, leaf);
        stack = profile_intern_stack(samples->profile, stack, &frame, 1);
    }
    return profile_add_sample(samples->profile, stack);
}

void folded_samples_use_one_count(FoldedSamples *samples) {
    if (samples->metric) {
        return;
    }
    samples->metric = add_metric(samples->profile, "samples");
    Buffer leaf = {.heap = samples->scratch};
    for (size_t i = 0; i < samples->pairs.count; i++) {
        const Pair *pair = &samples->pairs.items[i];
        leaf.len = 0;
        buffer_add(&leaf, strings_text(&samples->pair_texts, pair->leaf));
        buffer_add(&leaf, strings_text(&samples->pair_texts, pair->number));
        SampleId sample = add_sample_of_pair(samples, pair, buffer_text(&leaf));
        add_count(samples->profile, samples->metric, sample, pair->after);
    }
    samples->pairs.count = 0;
}

static void use_two_counts(FoldedSamples *samples) {
    Profile *profile = samples->profile;
    Metric *before = add_metric(profile, "before");
    Metric *after = add_metric(profile, "after");
    profile->default_metric = after;
    for (size_t i = 0; i < samples->pairs.count; i++) {
        const Pair *pair = &samples->pairs.items[i];
        Text leaf = strings_text(&samples->pair_texts, pair->leaf);
        SampleId sample = add_sample_of_pair(samples, pair, leaf);
        add_count(profile, before, sample, pair->before);
        add_count(profile, after, sample, pair->after);
    }
}

size_t folded_samples_pair_count(const FoldedSamples *samples) {
    return samples->pairs.count;
}

void folded_samples_add(FoldedSamples *samples, const FoldedLine *line) {
    if (!samples->metric && line->has_two_counts) {
        add_pair(samples, line);
        return;
    }
    folded_samples_use_one_count(samples);
    SampleId sample = profile_add_sample(samples->profile, stack_of(samples, line->stack));
    add_count(samples->profile, samples->metric, sample, line->count);
}

bool folded_samples_has_frame(const FoldedSamples *samples, Text frame) {
    Text name = frame_text_split(frame).name;
    return strings_find(&samples->profile->strings, name) != NO_STRING &&
           !profile_find_metric(samples->profile, name);
}

void folded_samples_finish(FoldedSamples *samples) {
    if (samples->pairs.count) {
        use_two_counts(samples);
    } else {
        folded_samples_use_one_count(samples);
    }
}
