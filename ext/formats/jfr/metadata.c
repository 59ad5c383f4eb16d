/* What a chunk says of itself: its types, and where its constants are. */
#include "base/number.h"
#include "formats/jfr/jfr.h"

enum {
    MOST_SLOTS_PER_KEY = 8 /* in a table that takes no more room than hashing would */
};

static const struct {
    const char *name;
    JfrRole role;
} ROLES[] = {
    {"startTime", JFR_START_TIME},
    {"duration", JFR_DURATION},
    {"sampledThread", JFR_SAMPLED_THREAD},
    {"eventThread", JFR_EVENT_THREAD},
    {"stackTrace", JFR_STACK_TRACE},
    {"state", JFR_STATE},
    {"objectClass", JFR_CLASS},
    {"monitorClass", JFR_CLASS},
    {"parkedClass", JFR_CLASS},
    {"samplingPeriod", JFR_SAMPLING_PERIOD},
    {"samples", JFR_SAMPLES},
    {"lostSamples", JFR_LOST_SAMPLES},
    {"weight", JFR_WEIGHT},
    {"tlabSize", JFR_TLAB_SIZE},
    {"allocationSize", JFR_ALLOCATION_SIZE},
    {"size", JFR_SIZE},
    {"truncated", JFR_TRUNCATED},
    {"frames", JFR_FRAMES},
    {"method", JFR_METHOD},
    {"lineNumber", JFR_LINE_NUMBER},
    {"type", JFR_TYPE},
    {"name", JFR_NAME},
    {"descriptor", JFR_DESCRIPTOR},
    {"javaName", JFR_JAVA_NAME},
    {"osName", JFR_OS_NAME},
    {"osThreadId", JFR_OS_THREAD_ID},
};

static const struct {
    const char *name;
    JfrEncoding encoding;
} PRIMITIVES[] = {
    {"long", JFR_AS_INTEGER}, {"int", JFR_AS_INTEGER},   {"short", JFR_AS_INTEGER},
    {"char", JFR_AS_INTEGER}, {"byte", JFR_AS_BYTE},     {"boolean", JFR_AS_BYTE},
    {"float", JFR_AS_FLOAT},  {"double", JFR_AS_DOUBLE}, {"java.lang.String", JFR_AS_STRING},
};

/* The metadata is a table of strings, then a tree of elements with attributes, as in XML. */
typedef struct {
    const JfrChunk *chunk;
    JfrSchema *schema;
    JfrCursor cursor;
    ARRAY(Text) strings;
} JfrMetadata;

typedef struct {
    Text name;
    Text id;
    Text type_id;
    bool is_key;
    bool is_array;
} JfrAttributes;

static JfrRole role_named(Text name) {
    for (size_t i = 0; i < COUNT_OF(ROLES); i++) {
        if (name.len && name.ptr[0] == ROLES[i].name[0] && text_is(name, ROLES[i].name)) {
            return ROLES[i].role;
        }
    }
    return JFR_UNUSED;
}

static JfrEncoding encoding_named(Text name) {
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
        if (text_is(name, PRIMITIVES[i].name)) {
            return PRIMITIVES[i].encoding;
        }
    }
    return JFR_AS_FIELDS;
}

/* What follows the event's time and duration. */
static JfrCursor open_event(const JfrChunk *chunk, uint64_t offset, uint64_t expected_type) {
    JfrCursor cursor = jfr_cursor_at(chunk, offset);
    uint64_t type_id = 0;
    JfrCursor event = jfr_take_event(&cursor, &type_id);
    if (type_id != expected_type) {
        jfr_fail(&event, "a chunk's types or constants are not where it says");
    }
    (void)jfr_take_integer(&event);
    (void)jfr_take_integer(&event);
    return event;
}

static void read_strings(JfrMetadata *metadata) {
    Heap *heap = metadata->schema->heap;
    Buffer text = {.heap = heap};
    Arena arena = {0};
    for (size_t left = jfr_take_count(&metadata->cursor); left; left--) {
        task_step(metadata->chunk->task);
        text.len = 0;
        jfr_take_string(&metadata->cursor, &text);
        Text copy = arena_copy(heap, &arena, buffer_text(&text));
        array_append(heap, &metadata->strings, copy);
    }
}

static Text take_listed_string(JfrMetadata *metadata) {
    task_step(metadata->chunk->task);
    uint64_t index = jfr_take_integer(&metadata->cursor);
    if (index >= metadata->strings.count) {
        jfr_fail(&metadata->cursor, "the metadata refers to a string that it lacks");
    }
    return metadata->strings.items[index];
}

static JfrAttributes take_attributes(JfrMetadata *metadata) {
    JfrAttributes attributes = {0};
    for (size_t left = jfr_take_count(&metadata->cursor); left; left--) {
        Text key = take_listed_string(metadata);
        Text value = take_listed_string(metadata);
        if (text_is(key, "name")) {
            attributes.name = value;
        } else if (text_is(key, "id")) {
            attributes.id = value;
        } else if (text_is(key, "class")) {
            attributes.type_id = value;
        } else if (text_is(key, "constantPool")) {
            attributes.is_key = !text_is(value, "false");
        } else if (text_is(key, "dimension")) {
            attributes.is_array = !text_is(value, "0");
        }
    }
    return attributes;
}

static uint64_t parse_type_id(const JfrMetadata *metadata, Text text) {
    int64_t id = 0;
    if (!parse_integer(text, &id)) {
        jfr_fail(&metadata->cursor, "a type's id is not a number");
    }
    return (uint64_t)id;
}

static uint32_t add_type(JfrMetadata *metadata, const JfrAttributes *attributes) {
    JfrSchema *schema = metadata->schema;
    uint32_t index = (uint32_t)schema->types.count;
    JfrType type = {
        .name = attributes->name, .encoding = encoding_named(attributes->name), .index = index};
    array_append(schema->heap, &schema->types, type);
    *id_map_at(schema->heap, &schema->ids, parse_type_id(metadata, attributes->id)) = index;
    return index;
}

static void add_field(JfrMetadata *metadata, JfrType *type, const JfrAttributes *attributes) {
    JfrField field = {
        .role = role_named(attributes->name),
        .is_array = attributes->is_array,
        .is_key = attributes->is_key,
        .type_id = parse_type_id(metadata, attributes->type_id),
    };
    type->encoding = JFR_AS_FIELDS;
    array_append(metadata->schema->heap, &type->fields, field);
}

/* `owner` is the index of the type that the parent declares, or NO_ID. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than JFR_DEEPEST_NESTING
static void read_element(JfrMetadata *metadata, uint32_t owner, int depth) {
    if (depth > JFR_DEEPEST_NESTING) {
        jfr_fail(&metadata->cursor, "the metadata is nested too deeply");
    }
    Text tag = take_listed_string(metadata);
    JfrAttributes attributes = take_attributes(metadata);
    uint32_t declared = NO_ID;
    if (text_is(tag, "class")) {
        declared = add_type(metadata, &attributes);
    } else if (text_is(tag, "field") && owner != NO_ID) {
        add_field(metadata, &metadata->schema->types.items[owner], &attributes);
    }
    for (size_t left = jfr_take_count(&metadata->cursor); left; left--) {
        read_element(metadata, declared, depth + 1);
    }
}

static JfrType *type_with_id(const JfrCursor *cursor, uint64_t id) {
    uint32_t index = id_map_get(&cursor->chunk->schema->ids, id);
    if (index == NO_ID) {
        jfr_fail(cursor, "a chunk uses a type that it does not declare");
    }
    return &cursor->chunk->schema->types.items[index];
}

static void compile_layout(const JfrCursor *cursor, JfrType *type) {
    type->has_only_integers = type->fields.count > 0;
    for (size_t i = 0; i < type->fields.count; i++) {
        task_step(cursor->chunk->task);
        JfrField *field = &type->fields.items[i];
        field->type = type_with_id(cursor, field->type_id);
        field->encoding = field->is_key ? JFR_AS_INTEGER : field->type->encoding;
        if (field->is_array) {
            field->encoding = JFR_AS_ARRAY;
        }
        type->has_only_integers &= field->encoding == JFR_AS_INTEGER;
        if (field->role != JFR_UNUSED) {
            type->by_role[field->role] = field;
            type->used_fields = i + 1;
        }
    }
}

void jfr_read_types(Heap *heap, const JfrChunk *chunk) {
    JfrSchema *schema = chunk->schema;
    JfrCursor cursor = open_event(chunk, chunk->metadata_offset, JFR_METADATA_EVENT);
    (void)jfr_take_integer(&cursor); /* a serial number, which two JVMs can share */
    Text declaration = text_between((const char *)cursor.pos, (const char *)cursor.end);
    if (schema->heap && text_equal(declaration, schema->declaration)) {
        return;
    }
    heap_release(schema->heap);
    *schema = (JfrSchema){.heap = heap_child(heap)};
    schema->declaration = heap_text(schema->heap, declaration);
    JfrMetadata metadata = {.chunk = chunk, .schema = schema, .cursor = cursor};
    read_strings(&metadata);
    read_element(&metadata, NO_ID, 0);
    schema->pools = HEAP_ARRAY(schema->heap, JfrPool, schema->types.count);
    for (size_t i = 0; i < schema->types.count; i++) {
        JfrType *type = &schema->types.items[i];
        compile_layout(&cursor, type);
        if (type->encoding == JFR_AS_STRING) {
            schema->string_type = type;
        }
    }
}

static void list_constants(JfrChunk *chunk, JfrCursor *event) {
    task_step(chunk->task);
    const JfrType *type = type_with_id(event, jfr_take_integer(event));
    JfrPool *pool = &chunk->pools[type->index];
    for (size_t left = jfr_take_count(event); left; left--) {
        JfrConstant constant = {.key = jfr_take_integer(event), .trace = NO_ID, .function = NO_ID};
        constant.offset = jfr_offset(event);
        array_append(chunk->schema->heap, &pool->constants, constant);
        jfr_skip_value(event, type);
    }
}

/* Of constants with one key the JDK keeps the one that it reads last, and so do we. */
static void index_pool(const JfrChunk *chunk, JfrPool *pool) {
    const JfrConstant *constants = pool->constants.items;
    uint64_t highest = 0;
    pool->lowest_key = UINT64_MAX;
    for (size_t i = 0; i < pool->constants.count; i++) {
        highest = constants[i].key > highest ? constants[i].key : highest;
        pool->lowest_key =
            constants[i].key < pool->lowest_key ? constants[i].key : pool->lowest_key;
    }
    uint64_t spread = highest - pool->lowest_key;
    if (spread < pool->constants.count * MOST_SLOTS_PER_KEY) {
        array_pad(chunk->schema->heap, &pool->by_distance, (size_t)spread + 1, NO_ID);
    } else if (pool->constants.count) {
        hash_reserve(chunk->schema->heap, &pool->by_key, pool->constants.count);
    }
    for (uint32_t i = 0; i < pool->constants.count; i++) {
        task_step(chunk->task);
        if (pool->by_distance.count) {
            pool->by_distance.items[constants[i].key - pool->lowest_key] = i;
            continue;
        }
        JfrConstant *earlier = jfr_hashed_constant(pool, constants[i].key);
        if (earlier) {
            *earlier = constants[i];
        } else {
            hash_insert(chunk->schema->heap, &pool->by_key, hash_mix(0, constants[i].key), i);
        }
    }
}

/* Each checkpoint gives the distance to the one before it. */
void jfr_index_constants(JfrChunk *chunk) {
    size_t type_count = chunk->schema->types.count;
    chunk->pools = chunk->schema->pools;
    for (size_t i = 0; i < type_count; i++) {
        JfrPool *pool = &chunk->pools[i];
        pool->constants.count = pool->by_distance.count = 0;
        jfr_reset_index(chunk->schema->heap, &pool->by_key);
    }
    uint64_t offset = chunk->checkpoint_offset;
    uint64_t bytes_seen = 0;
    uint64_t distance = 0;
    do {
        task_step(chunk->task);
        JfrCursor event = open_event(chunk, offset, JFR_CHECKPOINT_EVENT);
        bytes_seen += (uint64_t)(event.end - chunk->bytes) - offset;
        if (bytes_seen > chunk->size) {
            jfr_fail(&event, "a chunk's constant pools form a circle");
        }
        distance = jfr_take_integer(&event);
        (void)jfr_take_byte(&event); /* why it was written */
        for (size_t left = jfr_take_count(&event); left; left--) {
            list_constants(chunk, &event);
        }
        if (event.pos != event.end) {
            jfr_fail(&event, "constant pools do not fill their event");
        }
        offset += distance;
    } while (distance);
    for (size_t i = 0; i < type_count; i++) {
        index_pool(chunk, &chunk->pools[i]);
    }
}
