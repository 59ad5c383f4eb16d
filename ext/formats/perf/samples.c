/* Puts the samples of `perf script` into a profile. A line of a call chain is parsed when it is
 * first seen, and nothing enters the profile before a whole sample uses it. */
#include "formats/perf/perf.h"

#include "base/json_write.h"
#include "base/number.h"
#include "base/word.h"
#include "model/units.h"

enum {
    NANOSECOND_DIGITS = 9,
};

void perf_samples_init(PerfSamples *samples, Heap *heap) {
    *samples = (PerfSamples){
        .heap = heap,
        .sample.trace.heap = heap,
        .meta.heap = heap,
        .meta_events.heap = heap,
        .text.heap = heap,
    };
}

StringId perf_samples_add_line(PerfSamples *samples, Text text, PerfLineKind kind,
                               const PerfFrame *frame) {
    StringId id = strings_intern(samples->heap, &samples->line_texts, text);
    if (id > samples->lines.count) {
        PerfLine line = {
            .text = strings_text(&samples->line_texts, id),
            .frame = NO_ID,
            .kind = kind,
            .has_symbol = frame && frame->symbol.ptr,
            .has_module = frame && (frame->module.ptr || frame->is_inlined),
            /* Without the module field, the mark stands where a module would. */
            .is_cookie = frame && (frame->symbol.ptr ? text_is(frame->symbol, "(cookie)")
                                                     : text_is(frame->module, "cookie")),
        };
        array_append(samples->heap, &samples->lines, line);
        samples->has_doubtful_frames |= kind == PERF_DOUBTFUL_FRAME;
    }
    return id;
}

/* As parse_unsigned, for text that is not empty. The window's padding makes the load safe. */
static inline bool parse_digits(Text text, int64_t *value) {
    if (text.len > WORD_SIZE) {
        return parse_unsigned(text, value);
    }
    Word digits = first_digits(word_at(text.ptr), text.len);
    *value = value_of_digits(digits);
    return flag_below(digits, DECIMAL_BASE) == WORD_FLAGS;
}

static bool parse_time(const PerfHeading *heading, int64_t epoch, double *time) {
    int64_t seconds = 0;
    int64_t nanoseconds = 0;
    if (!parse_digits(heading->seconds, &seconds) ||
        !parse_digits(heading->fraction, &nanoseconds)) {
        return false;
    }
    if (perf_is_dummy_time((uint64_t)seconds)) {
        return true;
    }
    for (size_t digits = heading->fraction.len; digits < NANOSECOND_DIGITS; digits++) {
        nanoseconds *= DECIMAL_BASE;
    }
    *time = (double)(seconds - epoch) * NANOSECONDS_PER_SECOND + (double)nanoseconds;
    return true;
}

/* Neighbouring samples mostly agree, and comparing is cheaper than hashing. */
static inline StringId intern_again(Heap *heap, StringTable *table, StringId last, Text text) {
    if (last && text_equal(strings_text(table, last), text)) {
        return last;
    }
    return strings_intern(heap, table, text.len ? text : text_of(""));
}

static StringId intern_cookie(PerfSamples *samples, Text cookie) {
    StringId id = strings_intern(samples->heap, &samples->cookies, cookie);
    array_pad(samples->heap, &samples->last_waiting, (size_t)id + 1, NO_ID);
    return id;
}

bool perf_samples_begin(PerfSamples *samples, const PerfHeading *heading, int64_t epoch) {
    PerfSample *sample = &samples->sample;
    sample->origin =
        intern_again(samples->heap, &samples->origins, sample->origin, heading->origin);
    sample->event = intern_again(samples->heap, &samples->events, sample->event, heading->event);
    sample->is_padded = heading->is_padded;
    sample->cookie = heading->cookie.len ? intern_cookie(samples, heading->cookie) : NO_STRING;
    sample->time = NAN;
    sample->period = UNKNOWN;
    sample->calls.count = 0;
    sample->trace.len = 0;
    if (heading->trace.len) {
        buffer_add(&sample->trace, heading->trace);
    }
    return (!heading->seconds.len || parse_time(heading, epoch, &sample->time)) &&
           (!heading->period.len || parse_digits(heading->period, &sample->period));
}

static Frame make_frame(PerfSamples *samples, PerfCall call) {
    Profile *profile = samples->profile;
    PerfFrame parsed;
    (void)perf_parse_frame(perf_line(samples, call.frame)->text, &parsed);
    Text name = parsed.symbol;
    if (!name.len) {
        samples->text.len = 0;
        buffer_add_string(&samples->text, "0x");
        buffer_add(&samples->text, parsed.address);
        name = buffer_text(&samples->text);
    }
    Function function = function_named(profile_string(profile, name));
    if (!text_is(parsed.module, "[unknown]") && !text_is(parsed.module, "unknown")) {
        function.module = profile_optional_string(profile, parsed.module);
    }
    PerfSource source = {.line = NO_LINE};
    if (call.source) {
        (void)perf_parse_source(perf_line(samples, call.source)->text, &source);
    }
    return (Frame){
        .function = profile_intern_function(profile, function),
        .file = profile_optional_string(profile, source.file),
        .line = source.line,
        .is_inlined = parsed.is_inlined || source.is_inlined,
    };
}

static inline FrameId frame_of(PerfSamples *samples, PerfCall call) {
    FrameId *id = call.source ? id_map_at(samples->heap, &samples->sourced_frames,
                                          id_pair(call.frame, call.source))
                              : &perf_line(samples, call.frame)->frame;
    if (*id == NO_ID) {
        *id = profile_intern_frame(samples->profile, make_frame(samples, call));
    }
    return *id;
}

/* Puts calls, of which the leaf is first, on top of the stack that is being built. */
static inline void push_calls(PerfSamples *samples, const PerfCall *calls, size_t first,
                              size_t depth) {
    IdArray *stack = &samples->stack;
    array_reserve(samples->heap, stack, stack->count + depth);
    for (size_t i = 0; i < depth; i++) {
        stack->items[stack->count + i] = frame_of(samples, calls[first + depth - 1 - i]);
    }
    stack->count += depth;
}

static StackId stack_of_sample(PerfSamples *samples) {
    IdArray *stack = &samples->stack;
    stack->count = 0;
    push_calls(samples, samples->sample.calls.items, 0, samples->sample.calls.count);
    if (samples->is_lane) {
        return profile_add_stack(samples->profile, EMPTY_STACK, stack->items, stack->count);
    }
    return profile_intern_stack(samples->profile, EMPTY_STACK, stack->items, stack->count);
}

/* --- Deferred chains: the kernel's half ends in a cookie, and a later record with that cookie has
 * the user's half for every sample of that stay in the kernel --- */

static bool ends_in_cookie(const PerfSamples *samples) {
    const PerfSample *sample = &samples->sample;
    return sample->calls.count && perf_line(samples, array_last(&sample->calls).frame)->is_cookie;
}

static void wait_for_user_half(PerfSamples *samples, SampleId id) {
    const PerfSample *sample = &samples->sample;
    Text line = perf_line(samples, array_last(&sample->calls).frame)->text;
    StringId cookie = intern_cookie(samples, perf_first_word(line));
    PerfWaiting waiting = {
        .sample = id,
        .next = samples->last_waiting.items[cookie],
        .first_call = samples->kernel_calls.count,
        .depth = sample->calls.count - 1,
        .line_number = sample->line_number,
    };
    samples->last_waiting.items[cookie] = (uint32_t)samples->waiting.count;
    array_append(samples->heap, &samples->waiting, waiting);
    for (size_t i = 0; i < waiting.depth; i++) {
        array_append(samples->heap, &samples->kernel_calls, sample->calls.items[i]);
    }
}

static void join_halves(PerfSamples *samples, PerfWaiting *waiting, StackId user_half) {
    IdArray *stack = &samples->stack;
    stack->count = 0;
    push_calls(samples, samples->kernel_calls.items, waiting->first_call, waiting->depth);
    samples->profile->samples.stacks.items[waiting->sample] =
        profile_intern_stack(samples->profile, user_half, stack->items, stack->count);
    waiting->is_joined = true;
}

static void commit_user_half(PerfSamples *samples) {
    const PerfSample *sample = &samples->sample;
    uint32_t at = samples->last_waiting.items[sample->cookie];
    if (at == NO_ID) {
        if (sample->calls.count) {
            profile_warn(samples->profile, sample->line_number,
                         "no sample above has this deferred call chain's (cookie); it is left "
                         "out, so run perf script without --no-merge-callchains");
        }
        return;
    }
    /* Each event can have its own copy of the record. */
    PerfWaiting *waiting = samples->waiting.items;
    StackId user_half = waiting[at].is_joined ? EMPTY_STACK : stack_of_sample(samples);
    for (; at != NO_ID && !waiting[at].is_joined; at = waiting[at].next) {
        join_halves(samples, &waiting[at], user_half);
    }
}

static void end_waiting(PerfSamples *samples) {
    for (size_t i = 0; i < samples->waiting.count; i++) {
        PerfWaiting *waiting = &samples->waiting.items[i];
        if (!waiting->is_joined) {
            join_halves(samples, waiting, EMPTY_STACK);
            profile_warn(samples->profile, waiting->line_number,
                         "this sample's deferred call chain is not in the file; its stack has "
                         "only the kernel's frames");
        }
    }
}

/* --- Samples --- */

static ContextId make_context(PerfSamples *samples) {
    const PerfSample *sample = &samples->sample;
    PerfOrigin origin =
        perf_parse_origin(strings_text(&samples->origins, sample->origin), sample->is_padded);
    Buffer *labels = &samples->text;
    labels->len = 0;
    if (origin.cpu >= 0) {
        json_put_number_member(labels, "cpu", (double)origin.cpu);
    }
    if (origin.mode.len) {
        json_put_string_member(labels, "mode", origin.mode);
    }
    if (sample->trace.len) {
        json_put_string_member(labels, "trace", buffer_text(&sample->trace));
    }
    Context context = {.pid = origin.pid, .tid = origin.tid};
    context.thread = profile_optional_string(samples->profile, origin.command);
    context.labels = profile_string(samples->profile, json_end_object(labels));
    return profile_intern_context(samples->profile, context);
}

static ContextId context_of_sample(PerfSamples *samples) {
    const PerfSample *sample = &samples->sample;
    if (sample->trace.len) {
        return make_context(samples);
    }
    size_t at = 2 * (size_t)sample->origin + sample->is_padded;
    array_pad(samples->heap, &samples->contexts, at + 1, NO_CONTEXT);
    if (samples->contexts.items[at] == NO_CONTEXT) {
        samples->contexts.items[at] = make_context(samples);
    }
    return samples->contexts.items[at];
}

/* Its metric stays NULL where there is neither an event nor a period. */
static const PerfEvent *event_of_sample(PerfSamples *samples) {
    const PerfSample *sample = &samples->sample;
    array_pad(samples->heap, &samples->event_metrics, (size_t)sample->event + 1, (PerfEvent){0});
    PerfEvent *event = &samples->event_metrics.items[sample->event];
    if (!event->metric) {
        Text name = strings_text(&samples->events, sample->event);
        event->has_periods = sample->period != UNKNOWN;
        if (name.len || event->has_periods) {
            event->metric =
                perf_add_event_metric(samples->profile, &samples->text, name, event->has_periods);
        }
    }
    return event;
}

void perf_samples_commit(PerfSamples *samples) {
    Profile *profile = samples->profile;
    const PerfSample *sample = &samples->sample;
    if (sample->cookie) {
        commit_user_half(samples);
        return;
    }
    const PerfEvent *event = event_of_sample(samples);
    if (event->has_periods != (sample->period != UNKNOWN)) {
        metric_note(profile, event->metric, true, sample->line_number,
                    "this sample has %s period, unlike the first of its event; it is left out",
                    event->has_periods ? "no" : "a");
        return;
    }
    bool waits = ends_in_cookie(samples);
    SampleId id = profile_add_sample(profile, waits ? EMPTY_STACK : stack_of_sample(samples));
    if (waits) {
        wait_for_user_half(samples, id);
    }
    sample_set_context(profile, id, context_of_sample(samples));
    if (!isnan(sample->time)) {
        sample_set_time(profile, id, sample->time);
    }
    if (event->metric) {
        metric_add_value(profile, event->metric, id,
                         event->has_periods ? (double)sample->period : 1);
    }
}

/* "os release" is os_release, which a JSON path needs no quotes for. */
static Text make_key(Buffer *key, Text words) {
    key->len = 0;
    for (Text word = text_take_word(&words); word.len; word = text_take_word(&words)) {
        if (key->len) {
            buffer_add_char(key, '_');
        }
        buffer_add(key, word);
    }
    return buffer_text(key);
}

void perf_samples_add_comment(PerfSamples *samples, Text comment) {
    const char *colon = text_find(comment, ": ");
    if (!colon) {
        return;
    }
    Text key = make_key(&samples->text, text_between(comment.ptr, colon));
    Text value = text_trim(text_between(colon + 1, text_end(comment)));
    if (text_is(key, "event") || text_is(key, "events")) {
        buffer_add_char(&samples->meta_events, samples->meta_events.len ? ',' : '[');
        json_put_string(&samples->meta_events, value);
    } else if (key.len && !strings_find(&samples->meta_keys, key)) {
        strings_intern(samples->heap, &samples->meta_keys, key);
        json_put_key(&samples->meta, key);
        json_put_string(&samples->meta, value);
    }
}

static void write_meta(const PerfSamples *samples, Buffer *meta) {
    buffer_add(meta, buffer_text(&samples->meta));
    if (samples->meta_events.len) {
        json_put_key(meta, text_of("events"));
        buffer_add(meta, buffer_text(&samples->meta_events));
        buffer_add_char(meta, ']');
    }
}

void perf_samples_finish(PerfSamples *samples) {
    write_meta(samples, &samples->profile->meta);
    perf_set_clock(samples->profile);
    end_waiting(samples);
    perf_finish_metrics(samples->profile, &samples->text);
    perf_set_files_of_functions(samples->profile, samples->heap);
}
