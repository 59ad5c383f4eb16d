/* Takes samples apart, and puts them into the profile. */
#include <inttypes.h>

#include "base/json_write.h"
#include "formats/perf/perf.h"
#include "formats/perf_data/perf_data.h"
#include "model/units.h"

#define NO_NUMBER UINT32_MAX /* for a thread or a processor */

enum {
    WORDS_OF_BRANCH = 3,
    REGISTERS_ARE_64_BIT = 2,
};

static size_t size_of_counter(uint64_t counter_fields) {
    return WORD_SIZE + size_of_words(counter_fields, COUNTER_HAS_ID | COUNTER_HAS_LOST);
}

static size_t size_of_times(uint64_t counter_fields) {
    return size_of_words(counter_fields, COUNTER_HAS_TIME_ENABLED | COUNTER_HAS_TIME_RUNNING);
}

static Text take_counters(PerfFields *fields, uint64_t counter_fields) {
    if (!(counter_fields & COUNTER_IS_GROUP)) {
        return take_bytes(fields, size_of_counter(counter_fields) + size_of_times(counter_fields));
    }
    uint64_t count = take_u64(fields);
    (void)take_bytes(fields, size_of_times(counter_fields));
    return take_items(fields, count, size_of_counter(counter_fields));
}

/* Empty unless they are a call stack. */
static Text take_branches(PerfFields *fields, uint64_t kinds) {
    uint64_t count = take_u64(fields);
    (void)take_bytes(fields, size_of_words(kinds, BRANCHES_HAVE_INDEX));
    Text branches = take_items(fields, count, WORDS_OF_BRANCH * WORD_SIZE);
    (void)take_items(fields, count, size_of_words(kinds, BRANCHES_HAVE_COUNTERS));
    return kinds & BRANCHES_ARE_CALL_STACK ? branches : NO_TEXT;
}

static void take_dump(PerfFields *fields, PerfDataSample *sample) {
    const PerfAttributes *event = sample->event;
    uint64_t width = event->fields & HAS_REGISTERS ? take_u64(fields) : 0;
    if (width) {
        sample->has_64_bit_registers = width == REGISTERS_ARE_64_BIT;
        sample->registers = take_bytes(fields, size_of_words(event->registers, UINT64_MAX));
    }
    uint64_t room = event->fields & HAS_STACK ? take_u64(fields) : 0;
    if (room) {
        PerfFields stack = {.rest = take_bytes(fields, room)};
        sample->stack = take_bytes(&stack, take_u64(fields));
        fields->is_short |= stack.is_short;
    }
}

/* False if the record is too short. The fields after the dump are of no use here. */
static bool parse_sample(PerfData *data, Text body, PerfDataSample *sample) {
    const PerfAttributes *event = sample->event;
    const uint64_t has = event->fields;
    PerfFields fields = {.rest = body};
    (void)take_bytes(&fields, size_of_words(has, HAS_IDENTIFIER));
    sample->has_ip = has & HAS_IP;
    sample->ip = has & HAS_IP ? take_u64(&fields) : 0;
    uint32_t pid = has & HAS_TID ? take_u32(&fields) : NO_NUMBER;
    uint32_t tid = has & HAS_TID ? take_u32(&fields) : NO_NUMBER;
    sample->time = has & HAS_TIME ? take_u64(&fields) : 0;
    (void)take_bytes(&fields, size_of_words(has, HAS_ADDRESS | HAS_ID | HAS_STREAM_ID));
    sample->cpu = has & HAS_CPU ? (uint32_t)take_u64(&fields) : NO_NUMBER;
    sample->period = has & HAS_PERIOD ? take_u64(&fields) : event->period;
    if (has & HAS_COUNTERS) {
        sample->counters = take_counters(&fields, event->counter_fields);
    }
    if (has & HAS_CHAIN) {
        sample->chain = take_items(&fields, take_u64(&fields), WORD_SIZE);
    }
    if (has & HAS_RAW) {
        (void)take_bytes(&fields, take_u32(&fields));
    }
    if (has & HAS_BRANCHES) {
        sample->branches = take_branches(&fields, event->branch_kinds);
    }
    take_dump(&fields, sample);
    sample->thread = perf_data_thread(data, pid, tid);
    return !fields.is_short;
}

/* As perf calls a thread that no record has named. */
static StringId name_of(PerfData *data, const PerfThread *thread) {
    if (thread->name) {
        return thread->name;
    }
    data->text.len = 0;
    buffer_printf(&data->text, ":%" PRId32, (int32_t)thread->tid);
    return profile_string(data->profile,
                          thread->tid ? buffer_text(&data->text) : text_of("swapper"));
}

static ContextId context_of(PerfData *data, PerfThread *thread, uint32_t cpu) {
    if (thread->context == NO_CONTEXT || thread->context_cpu != cpu) {
        Context context = {
            .pid = (int32_t)thread->pid,
            .tid = (int32_t)thread->tid,
            .thread = name_of(data, thread),
        };
        data->text.len = 0;
        if (cpu != NO_NUMBER) {
            json_put_number_member(&data->text, "cpu", cpu);
        }
        context.labels = profile_string(data->profile, json_end_object(&data->text));
        thread->context = profile_intern_context(data->profile, context);
        thread->context_cpu = cpu;
    }
    return thread->context;
}

static void add_sample(PerfData *data, const PerfDataSample *sample) {
    Profile *profile = data->profile;
    uint64_t cookie = 0;
    perf_data_find_frames(data, sample, &cookie);
    SampleId id = profile_add_sample(profile, EMPTY_STACK);
    stack_queue_add(data->stack_queue, id, EMPTY_STACK, data->stack.items, data->stack.count);
    sample_set_context(profile, id, context_of(data, sample->thread, sample->cpu));
    if (sample->time && !perf_is_dummy_time(sample->time / NANOSECONDS_PER_SECOND)) {
        data->epoch = data->epoch ? data->epoch : sample->time;
        sample_set_time(profile, id, (double)(int64_t)(sample->time - data->epoch));
    }
    perf_data_add_value(data, sample->event, id, sample->period);
    if (cookie) {
        uint32_t *last = id_map_at(data->heap, &data->cookies, cookie);
        array_append(data->heap, &data->deferred, (PerfDeferred){id, sample->thread->tid, *last});
        *last = (uint32_t)data->deferred.count - 1;
    }
}

static void lose_sample(PerfData *data, const char *cause) {
    profile_lose(data->profile, NO_POSITION, "a sample %s; it is left out", cause);
}

/* An inherited counter counts each thread apart. */
static uint64_t rise_of_counter(PerfData *data, const PerfDataSample *sample, uint64_t id,
                                uint64_t value) {
    uint64_t key[] = {id, sample->event->flags & EVENT_IS_INHERITED ? sample->thread->tid : 0};
    StringId at =
        strings_intern(data->heap, &data->counter_keys, (Text){(const char *)key, sizeof key});
    array_pad(data->heap, &data->counter_values, (size_t)at + 1, 0);
    uint64_t last = data->counter_values.items[at];
    data->counter_values.items[at] = value;
    return value >= last ? value - last : value;
}

/* With `{a,b}:S` only the first event takes samples, and each has the readings of all. */
static void add_counters(PerfData *data, PerfDataSample *sample) {
    uint64_t has = sample->event->counter_fields;
    for (PerfFields fields = {.rest = sample->counters}; fields.rest.len;) {
        task_step(data->task);
        uint64_t value = take_u64(&fields);
        (void)take_bytes(&fields, has & COUNTER_IS_GROUP ? 0 : size_of_times(has));
        uint64_t id = take_u64(&fields);
        (void)take_bytes(&fields, size_of_words(has, COUNTER_HAS_LOST));
        sample->event = perf_data_event_with_id(data, id);
        if (!sample->event) {
            lose_sample(data, "is of an event that the file does not describe");
            continue;
        }
        sample->period = rise_of_counter(data, sample, id, value);
        if (sample->period) {
            add_sample(data, sample);
        }
    }
}

void perf_data_read_sample(PerfData *data, PerfAttributes *event, const PerfRecord *record) {
    PerfDataSample sample = {.event = event, .mode = record->misc & MODE_MASK};
    if (!event) {
        lose_sample(data, "is of an event that the file does not describe");
    } else if (!parse_sample(data, record->body, &sample)) {
        lose_sample(data, "is shorter than its fields");
    } else if (sample.counters.len && event->counter_fields & COUNTER_HAS_ID) {
        add_counters(data, &sample);
    } else {
        add_sample(data, &sample);
    }
}

/* --- Deferred chains: the kernel's half ends in a cookie, and a later record with that cookie has
 * the user's half for every sample of that stay in the kernel --- */

static void join_halves(PerfData *data, const PerfDeferred *deferred, Text chain) {
    Profile *profile = data->profile;
    uint32_t pid = (uint32_t)profile_sample_context(profile, deferred->sample)->pid;
    PerfDataSample half = {.thread = perf_data_thread(data, pid, deferred->tid), .chain = chain};
    uint64_t cookie = 0;
    perf_data_find_frames(data, &half, &cookie);
    stack_queue_flush(data->stack_queue);
    StackId user_half =
        profile_intern_stack(profile, EMPTY_STACK, data->stack.items, data->stack.count);
    StackId *stack = &profile->samples.stacks.items[deferred->sample];
    profile_stack_frames(profile, *stack, data->heap, &data->stack);
    *stack = profile_intern_stack(profile, user_half, data->stack.items, data->stack.count);
    data->joined_count++;
}

void perf_data_read_deferred_chain(PerfData *data, const PerfRecord *record) {
    PerfFields fields = {.rest = record->body};
    uint32_t *last = id_map_at(data->heap, &data->cookies, take_u64(&fields));
    Text chain = take_items(&fields, take_u64(&fields), WORD_SIZE);
    for (; *last != NO_ID && !fields.is_short; *last = data->deferred.items[*last].next) {
        task_step(data->task);
        join_halves(data, &data->deferred.items[*last], chain);
    }
}

void perf_data_finish_samples(PerfData *data) {
    stack_queue_flush(data->stack_queue);
    perf_set_clock(data->profile);
    if (data->joined_count < data->deferred.count) {
        profile_warn(data->profile, NO_POSITION,
                     "the deferred call chains of %zu samples are not in the file; their stacks "
                     "have only the kernel's frames",
                     data->deferred.count - data->joined_count);
    }
    if (data->foreign_dumps) {
        profile_warn(data->profile, NO_POSITION,
                     "only x86-64 and aarch64 stacks are unwound, so %zu samples lack their "
                     "callers; convert the file with: perf script > perf.txt",
                     data->foreign_dumps);
    }
}
