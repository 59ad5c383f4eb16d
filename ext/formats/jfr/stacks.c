/* From a chunk's stack traces to the model's stacks, a batch at a time. Where there are many, a
 * second thread spells the batches while this one decodes and interns them. */
#include "base/crew.h"
#include "formats/jfr/jfr.h"
#include "model/stack_queue.h"

enum {
    TRACES_PER_BATCH = 256,
    FEWEST_BATCHES_FOR_WORKER = 4,
    FRAMES_FETCHED_AHEAD = 8,
};

typedef struct {
    const JfrChunk *chunk;
    Profile *profile;
    JfrNames *names;
    const JfrPlace *traces;
    size_t trace_count;
    size_t batch_count;
    IdArray frame_ids; /* by spelling */
    IdArray run;
    IdArray stack_ids; /* by trace */
    StackQueue *queue;

    Heap *spelling_heap; /* a root, for the thread that spells */
    JfrSpeller *speller;
    Crew *crew;
    /* The crew's lock guards the rest. */
    JfrBatch *batches;
    size_t spelled_count;
    const Fault *fault; /* of the batch after those */
} JfrStacks;

/* --- From traces to spellings --- */

static JfrBatch spell_batch(JfrStacks *stacks, size_t number) {
    if (number == 0) {
        stacks->speller = jfr_speller_new(stacks->spelling_heap, stacks->chunk);
    }
    size_t first = number * TRACES_PER_BATCH;
    size_t left = stacks->trace_count - first;
    return jfr_spell(stacks->speller, stacks->traces + first,
                     left < TRACES_PER_BATCH ? left : TRACES_PER_BATCH);
}

static void spell_batches(void *argument) {
    JfrStacks *stacks = argument;
    for (size_t number = 0; number < stacks->batch_count; number++) {
        JfrBatch batch = spell_batch(stacks, number);
        crew_lock(stacks->crew);
        stacks->batches[stacks->spelled_count++] = batch;
        crew_wake_leader(stacks->crew);
        crew_unlock(stacks->crew);
    }
}

static void spell_as_worker(Crew *crew, Task *task, void *argument) {
    JfrStacks *stacks = argument;
    heap_set_task(stacks->spelling_heap, task);
    if (!task_try(task, spell_batches, stacks)) {
        crew_lock(crew);
        stacks->fault = &task->fault;
        crew_wake_leader(crew);
        crew_unlock(crew);
    }
}

static JfrBatch await_batch(JfrStacks *stacks, size_t number) {
    Task *task = stacks->chunk->task;
    while (!crew_is_lost(stacks->crew)) {
        crew_lock(stacks->crew);
        if (stacks->spelled_count <= number && !stacks->fault) {
            crew_leader_wait(stacks->crew);
        }
        bool is_spelled = stacks->spelled_count > number;
        const Fault *fault = stacks->fault;
        crew_unlock(stacks->crew);
        if (is_spelled) {
            return stacks->batches[number];
        }
        if (fault) {
            task->fault = *fault;
            task_fail_again(task);
        }
    }
    task_fail(task, "the process forked while it read this file; run the query again");
}

/* --- From spellings to frames --- */

static FunctionId function_of(const JfrStacks *stacks, const JfrRecord *frame) {
    const JfrChunk *chunk = stacks->chunk;
    JfrConstant *known = jfr_constant(chunk, frame, JFR_METHOD);
    if (known && known->function != NO_ID) {
        return known->function;
    }
    JfrNames *names = stacks->names;
    JfrRecord method;
    jfr_read_record(chunk, jfr_place(chunk, frame, JFR_METHOD), &method);
    JfrRecord owner;
    jfr_read_record(chunk, jfr_place(chunk, &method, JFR_TYPE), &owner);
    Text class_name = jfr_text(chunk, &owner, JFR_NAME, &names->class_name);
    Text name = jfr_text(chunk, &method, JFR_NAME, &names->method);
    Text descriptor = jfr_text(chunk, &method, JFR_DESCRIPTOR, &names->descriptor);
    FunctionId function = jfr_function(stacks->profile, names, class_name, name, descriptor);
    if (known) {
        known->function = function;
    }
    return function;
}

static FrameId decode_frame(const JfrStacks *stacks, JfrPlace place) {
    Profile *profile = stacks->profile;
    if (!place.type) {
        Function root = function_named(profile_string(profile, text_of("[truncated]")));
        return profile_plain_frame(profile, profile_intern_function(profile, root));
    }
    JfrRecord record;
    jfr_read_record(stacks->chunk, place, &record);
    int32_t line = (int32_t)jfr_number(&record, JFR_LINE_NUMBER);
    Frame frame = {.function = function_of(stacks, &record), .line = line > 0 ? line : NO_LINE};
    Text kind = jfr_text(stacks->chunk, &record, JFR_TYPE, &stacks->names->text);
    frame.is_inlined = text_is(kind, "Inlined");
    return profile_intern_frame(profile, frame);
}

static void decode_frames(JfrStacks *stacks, const JfrPlace *places, size_t count) {
    const JfrChunk *chunk = stacks->chunk;
    for (size_t i = 0; i < count; i++) {
        task_step(chunk->task);
        if (i + FRAMES_FETCHED_AHEAD < count) {
            __builtin_prefetch(chunk->bytes + places[i + FRAMES_FETCHED_AHEAD].offset);
        }
        array_append(chunk->heap, &stacks->frame_ids, decode_frame(stacks, places[i]));
    }
}

/* --- From frames to stacks --- */

static void queue_stacks(JfrStacks *stacks, const JfrBatch *batch, size_t first_trace) {
    size_t start = 0;
    for (size_t trace = 0; trace < batch->ends.count; trace++) {
        task_step(stacks->chunk->task);
        size_t count = batch->ends.items[trace] - start;
        array_reserve(stacks->chunk->heap, &stacks->run, count);
        FrameId *run = stacks->run.items;
        for (size_t i = 0; i < count; i++) {
            run[i] = stacks->frame_ids.items[batch->frames.items[start + i]];
        }
        stack_queue_add(stacks->queue, first_trace + trace, EMPTY_STACK, run, count);
        start += count;
    }
}

static void add_batches(void *argument) {
    JfrStacks *stacks = argument;
    const JfrChunk *chunk = stacks->chunk;
    if (chunk->threads > 1 && stacks->batch_count >= FEWEST_BATCHES_FOR_WORKER) {
        stacks->batches = HEAP_ARRAY(chunk->heap, JfrBatch, stacks->batch_count);
        crew_start(&stacks->crew, chunk->task, 1, spell_as_worker, stacks);
    }
    bool has_worker = stacks->crew && crew_size(stacks->crew);
    for (size_t number = 0; number < stacks->batch_count; number++) {
        JfrBatch batch = has_worker ? await_batch(stacks, number) : spell_batch(stacks, number);
        decode_frames(stacks, batch.new_spellings.items, batch.new_spellings.count);
        queue_stacks(stacks, &batch, number * TRACES_PER_BATCH);
    }
    stack_queue_flush(stacks->queue);
}

const StackId *jfr_stacks(const JfrChunk *chunk, Profile *profile, JfrNames *names,
                          const JfrPlace *traces, size_t count) {
    JfrStacks stacks = {
        .chunk = chunk,
        .profile = profile,
        .names = names,
        .traces = traces,
        .trace_count = count,
        .batch_count = (count + TRACES_PER_BATCH - 1) / TRACES_PER_BATCH,
    };
    array_start(chunk->heap, &stacks.frame_ids);
    array_pad(chunk->heap, &stacks.stack_ids, count, EMPTY_STACK);
    stacks.queue = stack_queue_new(chunk->heap, profile, &stacks.stack_ids);
    stacks.spelling_heap = heap_new(chunk->task);
    /* The worker must stop before a failure frees what it reads. */
    bool succeeded = task_try(chunk->task, add_batches, &stacks);
    if (crew_stop(stacks.crew)) {
        heap_release(stacks.spelling_heap);
    }
    if (!succeeded) {
        task_fail_again(chunk->task);
    }
    return stacks.stack_ids.items;
}
