/* Java Flight Recorder. A file is a row of chunks, each with its own types, constants and clock.
 * A chunk is a header and events. One event declares the types, and some hold pools of constants,
 * to which the others refer by key. */
#ifndef PROFVTAB_FORMATS_JFR_H
#define PROFVTAB_FORMATS_JFR_H

#include "base/chunk.h"
#include "read/format.h"

enum {
    JFR_HEADER_SIZE = 68,
    JFR_BLOCK_SIZE = 64, /* bytes, with a bit for each in a word */
    JFR_METADATA_EVENT = 0,
    JFR_CHECKPOINT_EVENT = 1,
    JFR_DEEPEST_NESTING = 32, /* of values and of the metadata's elements; real files need five */
};

/* The fields that we read, in whatever type they stand. */
typedef enum {
    JFR_UNUSED,
    JFR_START_TIME,
    JFR_DURATION,
    JFR_SAMPLED_THREAD,
    JFR_EVENT_THREAD,
    JFR_STACK_TRACE,
    JFR_STATE,
    JFR_CLASS,
    JFR_SAMPLING_PERIOD,
    JFR_SAMPLES,
    JFR_LOST_SAMPLES,
    JFR_WEIGHT,
    JFR_TLAB_SIZE,
    JFR_ALLOCATION_SIZE,
    JFR_SIZE,
    JFR_TRUNCATED,
    JFR_FRAMES,
    JFR_METHOD,
    JFR_LINE_NUMBER,
    JFR_TYPE,
    JFR_NAME,
    JFR_DESCRIPTOR,
    JFR_JAVA_NAME,
    JFR_OS_NAME,
    JFR_OS_THREAD_ID,
    JFR_ROLE_COUNT,
} JfrRole;

/* How a value is written. */
typedef enum {
    JFR_AS_FIELDS,
    JFR_AS_INTEGER, /* also a constant's key */
    JFR_AS_BYTE,
    JFR_AS_FLOAT,
    JFR_AS_DOUBLE,
    JFR_AS_STRING,
    JFR_AS_ARRAY,
} JfrEncoding;

typedef struct JfrType JfrType;
typedef struct JfrPool JfrPool;
typedef struct JfrSpeller JfrSpeller;

typedef struct {
    JfrRole role;
    JfrEncoding encoding;
    bool is_array;
    bool is_key; /* into the pool of `type` */
    uint64_t type_id;
    JfrType *type;
} JfrField;

struct JfrType {
    Text name;
    JfrEncoding encoding;
    ARRAY(JfrField) fields;
    size_t used_fields; /* up to the last that has a role */
    bool has_only_integers;
    const JfrField *by_role[JFR_ROLE_COUNT];
    uint32_t index; /* among the types and the pools */
};

/* A chunk's types. The next chunk keeps them if it declares the same. */
typedef struct {
    Heap *heap;
    Text declaration; /* as written */
    ARRAY(JfrType) types;
    IdMap ids;
    const JfrType *string_type; /* may be NULL */
    JfrPool *pools;             /* by type; each chunk fills them anew */
} JfrSchema;

/* What a frame's type says. */
typedef enum {
    JFR_INLINING_UNREAD,
    JFR_INLINED,
    JFR_NOT_INLINED,
} JfrInlining;

typedef struct {
    uint64_t key;
    uint32_t offset;
    /* Both are NO_ID until a sample needs it as that. */
    uint32_t trace; /* among those of the chunk's samples */
    FunctionId function;
    JfrInlining inlining;
} JfrConstant;

/* The constants of one type. Keys that lie close together, as those of stacks do, are not hashed.
 */
struct JfrPool {
    ARRAY(JfrConstant) constants;
    uint64_t lowest_key;
    IdArray by_distance; /* from that key */
    HashIndex by_key;
};

typedef struct {
    Heap *heap; /* lasts as long as the chunk */
    Task *task;
    int64_t position; /* in the file */
    const uint8_t *bytes;
    size_t size;
    uint64_t metadata_offset;
    uint64_t checkpoint_offset; /* of the last */
    double start;               /* ns after the start of the file's first chunk */
    uint64_t start_ticks;
    double ticks_per_ns;

    JfrSchema *schema;
    JfrPool *pools;
} JfrChunk;

typedef struct {
    const JfrChunk *chunk;
    const uint8_t *pos;
    const uint8_t *end;
} JfrCursor;

/* A value's fields by role: a number, a key, or else the offset at which the field is written. */
typedef struct {
    const JfrType *type; /* NULL for a value that is missing */
    uint64_t values[JFR_ROLE_COUNT];
} JfrRecord;

/* Where a value is written. */
typedef struct {
    const JfrType *type; /* NULL for a value that is missing */
    uint32_t offset;
} JfrPlace;

/* Empties an index for the next chunk. It keeps its room, unless that is far more than was used. */
static inline void jfr_reset_index(Heap *heap, HashIndex *index) {
    const size_t most_slots_per_id = 16;
    if (index->mask > index->count * most_slots_per_id) {
        hash_free(heap, index);
    }
    hash_clear(index);
}

/* values.c */

static inline JfrConstant *jfr_hashed_constant(const JfrPool *pool, uint64_t key) {
    HashProbe probe = hash_probe(&pool->by_key, hash_mix(0, key));
    for (uint32_t index; hash_next(&probe, &index);) {
        if (pool->constants.items[index].key == key) {
            return &pool->constants.items[index];
        }
    }
    return NULL;
}

_Noreturn void jfr_fail(const JfrCursor *cursor, const char *what);
uint64_t jfr_take_long_integer(JfrCursor *cursor);

static inline uint64_t jfr_take_integer(JfrCursor *cursor) {
    if (cursor->pos < cursor->end && *cursor->pos <= INT8_MAX) {
        return *cursor->pos++;
    }
    return jfr_take_long_integer(cursor);
}

/* A bit for each byte of a block, set if a number goes on after it. */
static inline uint64_t jfr_high_bits(const uint8_t *block) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < JFR_BLOCK_SIZE; at += CHUNK_SIZE) {
        bits |= (uint64_t)chunk_high((const char *)block + at) << at;
    }
    return bits;
}

/* How many bytes the first `count` numbers take, given a bit for each byte that ends one. */
static inline size_t jfr_length_of_integers(uint64_t ends, size_t count) {
#pragma GCC unroll 4
    for (; count > 1; count--) {
        ends &= ends - 1;
    }
    return (size_t)__builtin_ctzll(ends) + 1;
}

static inline uint32_t jfr_offset(const JfrCursor *cursor) {
    return (uint32_t)(cursor->pos - cursor->chunk->bytes);
}

/* From there to the chunk's end. */
JfrCursor jfr_cursor_at(const JfrChunk *chunk, uint64_t offset);
uint8_t jfr_take_byte(JfrCursor *cursor);
/* The number of things that follow, each of a byte or more. */
size_t jfr_take_count(JfrCursor *cursor);
/* Passes a whole event, and gives what follows its type. */
JfrCursor jfr_take_event(JfrCursor *cursor, uint64_t *type_id);
/* Adds a string, as UTF-8. */
void jfr_take_string(JfrCursor *cursor, Buffer *text);
void jfr_skip_value(JfrCursor *cursor, const JfrType *type);
/* Reads the first `count` fields of record->type. */
void jfr_take_fields(JfrCursor *cursor, JfrRecord *record, size_t count);

/* What a record's field holds or refers to. Where it has none, these give NULL, a place without a
 * type, 0 and empty text. The text replaces the buffer's. */
JfrConstant *jfr_constant(const JfrChunk *chunk, const JfrRecord *record, JfrRole role);
JfrPlace jfr_place(const JfrChunk *chunk, const JfrRecord *record, JfrRole role);
Text jfr_text(const JfrChunk *chunk, const JfrRecord *record, JfrRole role, Buffer *text);

/* Sets only the roles that the type has. The value must have been passed over, which checks it. */
void jfr_read_record(const JfrChunk *chunk, JfrPlace place, JfrRecord *record);

static inline bool jfr_has_number(const JfrRecord *record, JfrRole role) {
    const JfrField *field = record->type ? record->type->by_role[role] : NULL;
    return field && !field->is_key &&
           (field->encoding == JFR_AS_INTEGER || field->encoding == JFR_AS_BYTE);
}

static inline int64_t jfr_number(const JfrRecord *record, JfrRole role) {
    return jfr_has_number(record, role) ? (int64_t)record->values[role] : 0;
}

/* metadata.c */

/* Brings chunk->schema up to date. Its heap is a child of `heap`. */
void jfr_read_types(Heap *heap, const JfrChunk *chunk);
/* Notes where each constant is. None is decoded before a sample refers to it. */
void jfr_index_constants(JfrChunk *chunk);

/* names.c */

/* Adds "java.lang.String[]" for "[Ljava/lang/String;", without what differs from run to run. */
void jfr_add_class_name(Buffer *name, Text recorded);

/* Room for decoding, and the functions of the methods that earlier chunks had. */
typedef struct {
    Buffer class_name;
    Buffer method;
    Buffer descriptor;
    Buffer text;
    StringTable known_methods;
    IdArray functions; /* by known method */
} JfrNames;

/* It uses names->text. */
FunctionId jfr_function(Profile *profile, JfrNames *names, Text class_name, Text method,
                        Text descriptor);

/* spellings.c. A spelling is one way in which a frame is written. They count from 0 in a chunk. */

typedef struct {
    ARRAY(JfrPlace) spellings; /* without a type for the root of a truncated trace */
    IdArray frames;            /* the spellings of each trace in turn, root first */
    IdArray ends;              /* in `frames`, by trace */
} JfrTraces;

JfrSpeller *jfr_speller_new(Heap *heap);
/* What it gives lasts until the next call, which uses the same room. */
JfrTraces jfr_spell(JfrSpeller *speller, const JfrChunk *chunk, const JfrPlace *traces,
                    size_t count);

/* stacks.c */

/* The stack of each trace, in the chunk's heap. */
const StackId *jfr_stacks(const JfrChunk *chunk, Profile *profile, JfrNames *names,
                          const JfrTraces *traces);

/* samples.c */

typedef struct JfrSamples JfrSamples;
typedef struct JfrEvents JfrEvents;

/* It needs no profile, and so it can run on any thread. */
JfrEvents *jfr_read_events(const JfrChunk *chunk, JfrSpeller *speller);

JfrSamples *jfr_samples_new(Heap *heap, Profile *profile);
void jfr_add_samples(JfrSamples *samples, const JfrEvents *events);
void jfr_finish_samples(JfrSamples *samples);

#endif
