/* From a chunk's spelled traces to the model's frames and stacks. */
#include "formats/jfr/jfr.h"
#include "model/stack_queue.h"

enum {
    FRAMES_PER_BATCH = 32,
};

typedef struct {
    const JfrChunk *chunk;
    Profile *profile;
    JfrNames *names;
} JfrStacks;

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

static bool is_inlined(const JfrStacks *stacks, const JfrRecord *frame) {
    JfrConstant *known = jfr_constant(stacks->chunk, frame, JFR_TYPE);
    if (known && known->inlining != JFR_INLINING_UNREAD) {
        return known->inlining == JFR_INLINED;
    }
    bool says_so =
        text_is(jfr_text(stacks->chunk, frame, JFR_TYPE, &stacks->names->text), "Inlined");
    if (known) {
        known->inlining = says_so ? JFR_INLINED : JFR_NOT_INLINED;
    }
    return says_so;
}

static FrameId decode_frame(const JfrStacks *stacks, const JfrRecord *record) {
    Profile *profile = stacks->profile;
    if (!record->type) {
        Function root = function_named(profile_string(profile, text_of("[truncated]")));
        return profile_plain_frame(profile, profile_intern_function(profile, root));
    }
    int32_t line = (int32_t)jfr_number(record, JFR_LINE_NUMBER);
    Frame frame = {.function = function_of(stacks, record), .line = to_known_line(line)};
    frame.is_inlined = is_inlined(stacks, record);
    return profile_intern_frame(profile, frame);
}

static inline __attribute__((always_inline)) void
fetch_value(const JfrChunk *chunk, const JfrRecord *record, JfrRole role) {
    __builtin_prefetch(chunk->bytes + jfr_place(chunk, record, role).offset);
}

/* A name is at the end of a chain of look-ups, each of which waits for memory. This follows the
 * chains of a batch a step at a time, so that the waits overlap. */
static void fetch_names(const JfrChunk *chunk, const JfrRecord *frames, size_t count) {
    JfrPlace places[FRAMES_PER_BATCH];
    size_t new_count = 0;
    for (size_t i = 0; i < count; i++) {
        const JfrConstant *method = jfr_constant(chunk, &frames[i], JFR_METHOD);
        if (method) {
            __builtin_prefetch(chunk->bytes + method->offset);
            places[new_count] =
                (JfrPlace){frames[i].type->by_role[JFR_METHOD]->type, method->offset};
            new_count += method->function == NO_ID;
        }
    }
    JfrRecord methods[FRAMES_PER_BATCH];
    for (size_t i = 0; i < new_count; i++) {
        jfr_read_record(chunk, places[i], &methods[i]);
    }
    for (size_t i = 0; i < new_count; i++) {
        fetch_value(chunk, &methods[i], JFR_TYPE);
        fetch_value(chunk, &methods[i], JFR_NAME);
        fetch_value(chunk, &methods[i], JFR_DESCRIPTOR);
    }
}

static const FrameId *decode_frames(const JfrStacks *stacks, const JfrPlace *places, size_t count) {
    const JfrChunk *chunk = stacks->chunk;
    FrameId *ids = HEAP_ARRAY(chunk->heap, FrameId, count);
    for (size_t first = 0; first < count; first += FRAMES_PER_BATCH) {
        JfrRecord records[FRAMES_PER_BATCH];
        size_t size = count - first < FRAMES_PER_BATCH ? count - first : FRAMES_PER_BATCH;
        for (size_t at = first; at < first + size; at++) {
            if (at + FRAMES_PER_BATCH < count) {
                __builtin_prefetch(chunk->bytes + places[at + FRAMES_PER_BATCH].offset);
            }
            jfr_read_record(chunk, places[at], &records[at - first]);
        }
        fetch_names(chunk, records, size);
        for (size_t i = 0; i < size; i++) {
            task_step(chunk->task);
            ids[first + i] = decode_frame(stacks, &records[i]);
        }
    }
    return ids;
}

const StackId *jfr_stacks(const JfrChunk *chunk, Profile *profile, JfrNames *names,
                          const JfrTraces *traces) {
    JfrStacks stacks = {chunk, profile, names};
    const FrameId *ids = decode_frames(&stacks, traces->spellings.items, traces->spellings.count);
    IdArray stack_ids = {0};
    array_pad(chunk->heap, &stack_ids, traces->ends.count, EMPTY_STACK);
    StackQueue *queue = stack_queue_new(chunk->heap, profile, &stack_ids);
    IdArray run = {0};
    array_start(chunk->heap, &run);
    size_t start = 0;
    for (size_t trace = 0; trace < traces->ends.count; trace++) {
        task_step(chunk->task);
        size_t count = traces->ends.items[trace] - start;
        array_reserve(chunk->heap, &run, count);
        for (size_t i = 0; i < count; i++) {
            run.items[i] = ids[traces->frames.items[start + i]];
        }
        stack_queue_add(queue, trace, EMPTY_STACK, run.items, count);
        start += count;
    }
    stack_queue_flush(queue);
    return stack_ids.items;
}
