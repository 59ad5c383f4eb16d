/* Nearly all of a file is frames, and few of them differ. This tells them apart by their bytes, so
 * that each is decoded once. */
#include "base/chunk.h"
#include "formats/jfr/jfr.h"

enum {
    LONGEST_KEY = CHUNK_SIZE,
    CACHE_LINE_SIZE = 64,
    FETCHED_BYTES = 8 * CACHE_LINE_SIZE, /* of a trace: the JDK records 64 frames by default */
    TRACES_FETCHED_AHEAD = 2,
    MOST_GUESSES = 64,
    KEYS_PER_BLOCK = JFR_BLOCK_SIZE / LONGEST_KEY,
    USUAL_FIELD_COUNT = 4,          /* a method, a line, a place in the bytecode and a type */
    CHUNK_BYTES_PER_SPELLING = 512, /* a guess, which saves growing the index */
};

/* The bytes of a short frame, with zeros after them. */
typedef struct {
    Word first;
    Word second;
} JfrKey;

/* Where a frame seems to end, and what it would be found by. */
typedef struct {
    const uint8_t *end;
    JfrKey key;
    uint64_t hash;
} JfrGuess;

struct JfrSpeller {
    Heap *heap;
    const JfrChunk *chunk;
    ARRAY(JfrKey) keys;        /* by spelling; set only for those in `index` */
    HashIndex index;           /* of the spellings that are a few short numbers */
    const JfrType *frame_type; /* of those */
    uint32_t truncated;        /* the spelling of a truncated trace's root, or NO_ID */
    JfrTraces traces;
};

JfrSpeller *jfr_speller_new(Heap *heap) {
    JfrSpeller *speller = HEAP_NEW(heap, JfrSpeller);
    speller->heap = heap;
    array_start(heap, &speller->traces.frames);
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

/* From the high bits of a frame's bytes. Wrong if one of the numbers has nine bytes. More than
 * LONGEST_KEY if they do not fit in that. */
static inline size_t guess_length(uint64_t high_bits, size_t field_count) {
    uint64_t ends = ~(high_bits & ((1U << LONGEST_KEY) - 1));
    /* A constant lets the compiler unroll the loop. */
    return field_count == USUAL_FIELD_COUNT ? jfr_length_of_integers(ends, USUAL_FIELD_COUNT)
                                            : jfr_length_of_integers(ends, field_count);
}

static bool is_few_integers(const JfrType *type) {
    return type->has_only_integers && type->fields.count <= LONGEST_KEY;
}

static uint32_t add_spelling(JfrSpeller *speller, JfrPlace place, JfrKey key) {
    array_append(speller->heap, &speller->traces.spellings, place);
    array_append(speller->heap, &speller->keys, key);
    return (uint32_t)speller->keys.count - 1;
}

static uint32_t take_new_spelling(JfrSpeller *speller, JfrCursor *cursor) {
    const JfrType *type = speller->frame_type;
    JfrPlace place = {type, jfr_offset(cursor)};
    const uint8_t *start = cursor->pos;
    jfr_skip_value(cursor, type);
    size_t length = (size_t)(cursor->pos - start);
    if (!is_few_integers(type) || length > LONGEST_KEY || cursor->end - start < LONGEST_KEY ||
        guess_length(chunk_high((const char *)start), type->fields.count) != length) {
        return add_spelling(speller, place, (JfrKey){0});
    }
    JfrKey key = key_at(start, length);
    uint32_t spelling = add_spelling(speller, place, key);
    hash_insert(speller->heap, &speller->index, hash_key(key), spelling);
    return spelling;
}

static inline uint32_t find_spelling(const JfrSpeller *speller, const JfrGuess *guess) {
    HashProbe probe = hash_probe(&speller->index, guess->hash);
    for (uint32_t spelling; hash_next(&probe, &spelling);) {
        JfrKey key = speller->keys.items[spelling];
        if (key.first == guess->key.first && key.second == guess->key.second) {
            return spelling;
        }
    }
    return NO_ID;
}

/* Cuts out up to `most` frames before any is looked up, so that their waits for memory overlap. */
static size_t guess_frames(const JfrSpeller *speller, const JfrCursor *cursor, JfrGuess *guesses,
                           size_t most) {
    const HashIndex index = speller->index;
    const size_t field_count = speller->frame_type->fields.count;
    const uint8_t *pos = cursor->pos;
    size_t count = 0;
    uint64_t high_bits = 0;
    for (; count < most && cursor->end - pos >= JFR_BLOCK_SIZE; count++) {
        if (count % KEYS_PER_BLOCK == 0) {
            high_bits = jfr_high_bits(pos);
        }
        size_t length = guess_length(high_bits, field_count);
        if (length > LONGEST_KEY) {
            break;
        }
        JfrKey key = key_at(pos, length);
        pos += length;
        high_bits >>= length;
        guesses[count] = (JfrGuess){pos, key, hash_key(key)};
        hash_prefetch(&index, guesses[count].hash);
    }
    return count;
}

/* Takes from one to `most` frames, and says how many. */
static size_t take_some_frames(JfrSpeller *speller, JfrCursor *cursor, uint32_t *spellings,
                               size_t most) {
    JfrGuess guesses[MOST_GUESSES];
    most = most < MOST_GUESSES ? most : MOST_GUESSES;
    size_t count =
        is_few_integers(speller->frame_type) ? guess_frames(speller, cursor, guesses, most) : 0;
    if (count == 0) {
        spellings[0] = take_new_spelling(speller, cursor);
        return 1;
    }
    for (size_t i = 0; i < count; i++) {
        spellings[i] = find_spelling(speller, &guesses[i]);
        if (spellings[i] == NO_ID) {
            cursor->pos = i ? guesses[i - 1].end : cursor->pos;
            spellings[i] = take_new_spelling(speller, cursor);
            if (cursor->pos != guesses[i].end) {
                return i + 1;
            }
        }
    }
    cursor->pos = guesses[count - 1].end;
    return count;
}

static void take_frames(JfrSpeller *speller, JfrCursor *cursor) {
    IdArray *frames = &speller->traces.frames;
    size_t end = frames->count + jfr_take_count(cursor);
    array_reserve(speller->heap, frames, end);
    while (frames->count < end) {
        task_step(speller->chunk->task);
        frames->count +=
            take_some_frames(speller, cursor, frames->items + frames->count, end - frames->count);
    }
}

static void read_trace(JfrSpeller *speller, JfrPlace place) {
    const JfrChunk *chunk = speller->chunk;
    JfrRecord trace;
    jfr_read_record(chunk, place, &trace);
    const JfrField *field = place.type->by_role[JFR_FRAMES];
    if (!field || !field->is_array || field->is_key || !field->type->by_role[JFR_METHOD]) {
        JfrCursor metadata = jfr_cursor_at(chunk, chunk->metadata_offset);
        jfr_fail(&metadata, "the type of stack traces has no list of frames");
    }
    if (speller->frame_type && speller->frame_type != field->type) {
        hash_free(speller->heap, &speller->index);
    }
    speller->frame_type = field->type;
    IdArray *frames = &speller->traces.frames;
    size_t start = frames->count;
    JfrCursor cursor = jfr_cursor_at(chunk, trace.values[JFR_FRAMES]);
    take_frames(speller, &cursor);
    if (jfr_number(&trace, JFR_TRUNCATED)) {
        if (speller->truncated == NO_ID) {
            speller->truncated = add_spelling(speller, (JfrPlace){0}, (JfrKey){0});
        }
        array_append(speller->heap, frames, speller->truncated);
    }
    reverse_frames(frames->items + start, frames->count - start);
    array_append(speller->heap, &speller->traces.ends, (uint32_t)frames->count);
}

static void fetch_trace(const JfrChunk *chunk, JfrPlace place) {
    size_t end = (size_t)place.offset + FETCHED_BYTES;
    for (size_t at = place.offset; at < end && at < chunk->size; at += CACHE_LINE_SIZE) {
        __builtin_prefetch(chunk->bytes + at, 0, 0); /* to be read once */
    }
}

JfrTraces jfr_spell(JfrSpeller *speller, const JfrChunk *chunk, const JfrPlace *traces,
                    size_t count) {
    speller->chunk = chunk;
    speller->frame_type = NULL;
    speller->truncated = NO_ID;
    speller->keys.count = speller->traces.spellings.count = 0;
    speller->traces.frames.count = speller->traces.ends.count = 0;
    jfr_reset_index(speller->heap, &speller->index);
    hash_reserve(speller->heap, &speller->index, chunk->size / CHUNK_BYTES_PER_SPELLING);
    for (size_t i = 0; i < count; i++) {
        task_step(chunk->task);
        if (i + TRACES_FETCHED_AHEAD < count) {
            fetch_trace(chunk, traces[i + TRACES_FETCHED_AHEAD]);
        }
        read_trace(speller, traces[i]);
    }
    return speller->traces;
}
