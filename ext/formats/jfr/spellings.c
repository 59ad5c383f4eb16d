/* Nearly all of a file is frames, and few of them differ. This tells them apart by their bytes, so
 * that each is decoded once. It needs no profile, so it can run on another thread. */
#include "base/chunk.h"
#include "formats/jfr/jfr.h"

enum {
    LONGEST_KEY = CHUNK_SIZE,
    CACHE_LINE_SIZE = 64,
    FETCHED_BYTES = 8 * CACHE_LINE_SIZE, /* of a trace: the JDK records 64 frames by default */
    TRACES_FETCHED_AHEAD = 2,
    CHUNK_BYTES_PER_SPELLING = 512, /* a guess, which saves growing the index */
};

/* The bytes of a short frame, with zeros after them. */
typedef struct {
    Word first;
    Word second;
} JfrKey;

struct JfrSpeller {
    JfrChunk chunk;            /* with the speller's own heap and task */
    ARRAY(JfrKey) keys;        /* by spelling; set only for those in `index` */
    HashIndex index;           /* of the spellings that are a few short numbers */
    const JfrType *frame_type; /* of those */
    uint32_t truncated;        /* the spelling of a truncated trace's root, or NO_ID */
    JfrBatch batch;
};

JfrSpeller *jfr_speller_new(Heap *heap, const JfrChunk *chunk) {
    JfrSpeller *speller = HEAP_NEW(heap, JfrSpeller);
    speller->chunk = *chunk;
    speller->chunk.heap = heap;
    speller->chunk.task = heap_task(heap);
    speller->truncated = NO_ID;
    hash_reserve(heap, &speller->index, chunk->size / CHUNK_BYTES_PER_SPELLING);
    return speller;
}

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

static uint32_t add_spelling(JfrSpeller *speller, JfrPlace place, JfrKey key) {
    array_append(speller->chunk.heap, &speller->batch.new_spellings, place);
    array_append(speller->chunk.heap, &speller->keys, key);
    return (uint32_t)speller->keys.count - 1;
}

static uint32_t take_new_spelling(JfrSpeller *speller, JfrCursor *cursor) {
    const JfrType *type = speller->frame_type;
    JfrPlace place = {type, jfr_offset(cursor)};
    const uint8_t *start = cursor->pos;
    jfr_skip_value(cursor, type);
    size_t length = (size_t)(cursor->pos - start);
    if (!is_few_integers(type) || length > LONGEST_KEY || cursor->end - start < LONGEST_KEY ||
        guess_length(start, type->fields.count) != length) {
        return add_spelling(speller, place, (JfrKey){0});
    }
    JfrKey key = key_at(start, length);
    uint32_t spelling = add_spelling(speller, place, key);
    hash_insert(speller->chunk.heap, &speller->index, hash_key(key), spelling);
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
static void take_known_spellings(JfrSpeller *speller, JfrCursor *cursor, size_t end) {
    const HashIndex index = speller->index;
    const size_t field_count = speller->frame_type->fields.count;
    const uint8_t *pos = cursor->pos;
    size_t count = speller->batch.frames.count;
    for (; count < end && cursor->end - pos >= LONGEST_KEY; count++) {
        size_t length = guess_length(pos, field_count);
        if (length > LONGEST_KEY) {
            break;
        }
        uint32_t spelling = find_spelling(&index, speller->keys.items, key_at(pos, length));
        if (spelling == NO_ID) {
            break;
        }
        speller->batch.frames.items[count] = spelling;
        pos += length;
    }
    speller->batch.frames.count = count;
    cursor->pos = pos;
}

static void take_frames(JfrSpeller *speller, JfrCursor *cursor) {
    IdArray *frames = &speller->batch.frames;
    size_t end = frames->count + jfr_take_count(cursor);
    array_reserve(speller->chunk.heap, frames, end);
    while (frames->count < end) {
        task_step(speller->chunk.task);
        if (is_few_integers(speller->frame_type)) {
            size_t stop = frames->count + STEPS_PER_POLL;
            take_known_spellings(speller, cursor, stop < end ? stop : end);
            if (frames->count == stop || frames->count == end) {
                continue;
            }
        }
        frames->items[frames->count++] = take_new_spelling(speller, cursor);
    }
}

static void read_trace(JfrSpeller *speller, JfrPlace place) {
    const JfrChunk *chunk = &speller->chunk;
    JfrRecord trace;
    jfr_read_record(chunk, place, &trace);
    const JfrField *field = place.type->by_role[JFR_FRAMES];
    if (!field || !field->is_array || field->is_key || !field->type->by_role[JFR_METHOD]) {
        JfrCursor metadata = jfr_cursor_at(chunk, chunk->metadata_offset);
        jfr_fail(&metadata, "the type of stack traces has no list of frames");
    }
    if (speller->frame_type && speller->frame_type != field->type) {
        hash_free(chunk->heap, &speller->index);
    }
    speller->frame_type = field->type;
    IdArray *frames = &speller->batch.frames;
    size_t start = frames->count;
    JfrCursor cursor = jfr_cursor_at(chunk, trace.values[JFR_FRAMES]);
    take_frames(speller, &cursor);
    if (jfr_number(&trace, JFR_TRUNCATED)) {
        if (speller->truncated == NO_ID) {
            speller->truncated = add_spelling(speller, (JfrPlace){0}, (JfrKey){0});
        }
        array_append(chunk->heap, frames, speller->truncated);
    }
    reverse_frames(frames->items + start, frames->count - start);
    array_append(chunk->heap, &speller->batch.ends, (uint32_t)frames->count);
}

static void fetch_trace(const JfrChunk *chunk, JfrPlace place) {
    size_t end = (size_t)place.offset + FETCHED_BYTES;
    for (size_t at = place.offset; at < end && at < chunk->size; at += CACHE_LINE_SIZE) {
        __builtin_prefetch(chunk->bytes + at, 0, 0); /* to be read once */
    }
}

JfrBatch jfr_spell(JfrSpeller *speller, const JfrPlace *traces, size_t count) {
    speller->batch = (JfrBatch){0};
    array_start(speller->chunk.heap, &speller->batch.frames);
    for (size_t i = 0; i < count; i++) {
        task_step(speller->chunk.task);
        if (i + TRACES_FETCHED_AHEAD < count) {
            fetch_trace(&speller->chunk, traces[i + TRACES_FETCHED_AHEAD]);
        }
        read_trace(speller, traces[i]);
    }
    return speller->batch;
}
