/* From a chunk's stack traces to the model's stacks. Nearly all of a file is frames, and few of them
 * differ, so they are told apart by their bytes and each is decoded once. Every step is a pass of
 * its own over all the traces, which keeps what it needs in the processor's cache. */
#include "base/chunk.h"
#include "formats/jfr/jfr.h"
#include "model/stack_queue.h"

enum {
    LONGEST_KEY = CHUNK_SIZE,
    CACHE_LINE_SIZE = 64,
    FETCHED_BYTES = 8 * CACHE_LINE_SIZE, /* of a trace: the JDK records 64 frames by default */
    TRACES_FETCHED_AHEAD = 2,
    FRAMES_FETCHED_AHEAD = 8,
    CHUNK_BYTES_PER_SPELLING = 512, /* a guess, which saves growing the index */
};

/* The bytes of a short frame, with zeros after them. */
typedef struct {
    Word first;
    Word second;
} JfrKey;

/* A spelling is one way in which a frame is written. */
typedef struct {
    const JfrChunk *chunk;
    Profile *profile;
    JfrNames *names;
    ARRAY(JfrPlace) places;    /* by spelling; without a type for the root of a truncated trace */
    ARRAY(JfrKey) keys; /* by spelling; set only for those in `index` */
    HashIndex index;           /* of the spellings that are a few short numbers */
    const JfrType *frame_type; /* of those */
    uint32_t truncated;        /* the spelling of that root, or NO_ID */
    IdArray frames;            /* the spellings of all traces, each leaf first */
    IdArray ends;              /* in `frames`, by trace */
} JfrStacks;

/* --- From traces to spellings --- */

/* There must be LONGEST_KEY bytes to load. */
static inline JfrKey key_at(const uint8_t *bytes, size_t length) {
    static const Word ONES_THEN_ZEROS[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *mask = (const char *)ONES_THEN_ZEROS + LONGEST_KEY - length;
    const char *start = (const char *)bytes;
    return (JfrKey){word_at(start) & word_at(mask),
                    word_at(start + WORD_SIZE) & word_at(mask + WORD_SIZE)};
}

static inline uint64_t hash_key(JfrKey key) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return __builtin_bswap64((key.first ^ key.second * golden_ratio) * golden_ratio);
}

/* Wrong if one of the numbers has nine bytes. More than LONGEST_KEY if they do not fit in that. */
static inline size_t guess_length(const uint8_t *bytes, size_t field_count) {
    return jfr_length_of_integers(~(uint64_t)chunk_high((const char *)bytes), field_count);
}

static bool is_few_integers(const JfrType *type) {
    return type->has_only_integers && type->fields.count <= LONGEST_KEY;
}

static uint32_t add_spelling(JfrStacks *stacks, JfrPlace place, JfrKey key) {
    array_append(stacks->chunk->heap, &stacks->places, place);
    array_append(stacks->chunk->heap, &stacks->keys, key);
    return (uint32_t)stacks->places.count - 1;
}

static uint32_t take_new_spelling(JfrStacks *stacks, JfrCursor *cursor) {
    const JfrType *type = stacks->frame_type;
    JfrPlace place = {type, jfr_offset(cursor)};
    const uint8_t *start = cursor->pos;
    jfr_skip_value(cursor, type);
    size_t length = (size_t)(cursor->pos - start);
    if (!is_few_integers(type) || length > LONGEST_KEY || cursor->end - start < LONGEST_KEY ||
        guess_length(start, type->fields.count) != length) {
        return add_spelling(stacks, place, (JfrKey){0});
    }
    JfrKey key = key_at(start, length);
    uint32_t spelling = add_spelling(stacks, place, key);
    hash_insert(stacks->chunk->heap, &stacks->index, hash_key(key), spelling);
    return spelling;
}

static inline uint32_t find_spelling(const HashIndex *index, const JfrKey *keys, JfrKey key) {
    HashProbe probe = hash_probe(index, hash_key(key));
    for (uint32_t spelling; hash_next(&probe, &spelling);) {
        if (keys[spelling].first == key.first && keys[spelling].second == key.second) {
            return spelling;
        }
    }
    return NO_ID;
}

/* Stops at a new one, or when `frames`, which has the room, has `end` items. */
static void take_known_spellings(JfrStacks *stacks, JfrCursor *cursor, size_t end) {
    const HashIndex index = stacks->index;
    const size_t field_count = stacks->frame_type->fields.count;
    const uint8_t *pos = cursor->pos;
    size_t count = stacks->frames.count;
    for (; count < end && cursor->end - pos >= LONGEST_KEY; count++) {
        size_t length = guess_length(pos, field_count);
        if (length > LONGEST_KEY) {
            break;
        }
        uint32_t spelling = find_spelling(&index, stacks->keys.items, key_at(pos, length));
        if (spelling == NO_ID) {
            break;
        }
        stacks->frames.items[count] = spelling;
        pos += length;
    }
    stacks->frames.count = count;
    cursor->pos = pos;
}

static void take_frames(JfrStacks *stacks, JfrCursor *cursor) {
    IdArray *frames = &stacks->frames;
    size_t end = frames->count + jfr_take_count(cursor);
    array_reserve(stacks->chunk->heap, frames, end);
    while (frames->count < end) {
        task_step(stacks->chunk->task);
        if (is_few_integers(stacks->frame_type)) {
            size_t stop = frames->count + STEPS_PER_POLL;
            take_known_spellings(stacks, cursor, stop < end ? stop : end);
            if (frames->count == stop || frames->count == end) {
                continue;
            }
        }
        frames->items[frames->count++] = take_new_spelling(stacks, cursor);
    }
}

static void read_trace(JfrStacks *stacks, JfrPlace place) {
    const JfrChunk *chunk = stacks->chunk;
    JfrRecord trace;
    jfr_read_record(chunk, place, &trace);
    const JfrField *field = place.type->by_role[JFR_FRAMES];
    if (!field || !field->is_array || field->is_key || !field->type->by_role[JFR_METHOD]) {
        JfrCursor metadata = jfr_cursor_at(chunk, chunk->metadata_offset);
        jfr_fail(&metadata, "the type of stack traces has no list of frames");
    }
    if (stacks->frame_type && stacks->frame_type != field->type) {
        hash_free(chunk->heap, &stacks->index);
    }
    stacks->frame_type = field->type;
    JfrCursor cursor = jfr_cursor_at(chunk, trace.values[JFR_FRAMES]);
    take_frames(stacks, &cursor);
    if (jfr_number(&trace, JFR_TRUNCATED)) {
        if (stacks->truncated == NO_ID) {
            stacks->truncated = add_spelling(stacks, (JfrPlace){0}, (JfrKey){0});
        }
        array_append(chunk->heap, &stacks->frames, stacks->truncated);
    }
    array_append(chunk->heap, &stacks->ends, (uint32_t)stacks->frames.count);
}

static void fetch_trace(const JfrChunk *chunk, JfrPlace place) {
    size_t end = (size_t)place.offset + FETCHED_BYTES;
    for (size_t at = place.offset; at < end && at < chunk->size; at += CACHE_LINE_SIZE) {
        __builtin_prefetch(chunk->bytes + at, 0, 0); /* to be read once */
    }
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

/* By spelling. */
static const FrameId *decode_frames(const JfrStacks *stacks) {
    const JfrChunk *chunk = stacks->chunk;
    const JfrPlace *places = stacks->places.items;
    FrameId *ids = HEAP_ARRAY(chunk->heap, FrameId, stacks->places.count);
    for (size_t i = 0; i < stacks->places.count; i++) {
        task_step(chunk->task);
        if (i + FRAMES_FETCHED_AHEAD < stacks->places.count) {
            __builtin_prefetch(chunk->bytes + places[i + FRAMES_FETCHED_AHEAD].offset);
        }
        ids[i] = decode_frame(stacks, places[i]);
    }
    return ids;
}

/* --- From frames to stacks --- */

static const StackId *intern_stacks(const JfrStacks *stacks, const FrameId *frame_ids) {
    Heap *heap = stacks->chunk->heap;
    IdArray ids = {0};
    array_pad(heap, &ids, stacks->ends.count, EMPTY_STACK);
    StackQueue *queue = stack_queue_new(heap, stacks->profile, &ids);
    IdArray run = {0};
    size_t start = 0;
    for (size_t trace = 0; trace < stacks->ends.count; trace++) {
        task_step(stacks->chunk->task);
        size_t end = stacks->ends.items[trace];
        array_pad(heap, &run, end - start, NO_ID);
        for (size_t i = 0; i < end - start; i++) {
            run.items[i] = frame_ids[stacks->frames.items[end - 1 - i]];
        }
        stack_queue_add(queue, trace, EMPTY_STACK, run.items, end - start);
        start = end;
    }
    stack_queue_flush(queue);
    return ids.items;
}

const StackId *jfr_stacks(const JfrChunk *chunk, Profile *profile, JfrNames *names,
                          const JfrPlace *traces, size_t count) {
    JfrStacks stacks = {.chunk = chunk, .profile = profile, .names = names, .truncated = NO_ID};
    array_start(chunk->heap, &stacks.frames);
    hash_reserve(chunk->heap, &stacks.index, chunk->size / CHUNK_BYTES_PER_SPELLING);
    for (size_t i = 0; i < count; i++) {
        task_step(chunk->task);
        if (i + TRACES_FETCHED_AHEAD < count) {
            fetch_trace(chunk, traces[i + TRACES_FETCHED_AHEAD]);
        }
        read_trace(&stacks, traces[i]);
    }
    return intern_stacks(&stacks, decode_frames(&stacks));
}
