/* Decoding a chunk's values, as its types describe them. */
#include "base/utf8.h"
#include "formats/jfr/jfr.h"

enum {
    DIGIT_BITS = 7,
    DIGIT_MASK = 0x7F,
    LAST_DIGIT_SHIFT = 56, /* a ninth byte is the last, and all its bits count */
    FLOAT_SIZE = 4,
    DOUBLE_SIZE = 8,
    SURROGATE_SIZE = 3,
    SURROGATE_LEAD = 0xED,
    SURROGATE_BASE = 0xD000,
    TRAIL_BITS = 6,
    TRAIL_MASK = 0x3F,
};

typedef enum {
    STRING_NULL,
    STRING_EMPTY,
    STRING_KEY,
    STRING_UTF8,
    STRING_UTF16,
    STRING_LATIN1,
} JfrStringForm;

void jfr_fail(const JfrCursor *cursor, const char *what) {
    const JfrChunk *chunk = cursor->chunk;
    task_fail_at(chunk->task, FAULT_ERROR, chunk->position + jfr_offset(cursor),
                 "%s; the file is damaged", what);
}

static size_t bytes_left(const JfrCursor *cursor) {
    return (size_t)(cursor->end - cursor->pos);
}

static Text take_bytes(JfrCursor *cursor, size_t count) {
    if (count > bytes_left(cursor)) {
        jfr_fail(cursor, "a value runs past the end of its event");
    }
    cursor->pos += count;
    return (Text){(const char *)cursor->pos - count, count};
}

uint8_t jfr_take_byte(JfrCursor *cursor) {
    return (uint8_t)take_bytes(cursor, 1).ptr[0];
}

static uint64_t take_digits_singly(JfrCursor *cursor) {
    const uint8_t *pos = cursor->pos;
    uint64_t value = 0;
    for (int shift = 0; pos < cursor->end; shift += DIGIT_BITS) {
        uint64_t byte = *pos++;
        if (byte <= DIGIT_MASK || shift == LAST_DIGIT_SHIFT) {
            cursor->pos = pos;
            return value | byte << shift;
        }
        value |= (byte & DIGIT_MASK) << shift;
    }
    jfr_fail(cursor, "a number runs past the end of its event");
}

/* Flags the bytes that end a number, among the next eight. None near the chunk's end. */
static inline Word flag_last_digits(const JfrCursor *cursor) {
    const JfrChunk *chunk = cursor->chunk;
    bool has_word = (size_t)(chunk->bytes + chunk->size - cursor->pos) >= WORD_SIZE;
    return has_word ? ~word_at((const char *)cursor->pos) & WORD_FLAGS : 0;
}

/* Closes the gaps between a word's digits: in pairs of bytes, then in fours, then in all. */
static inline uint64_t join_digits(Word word) {
    const Word even_bytes = 0x007F007F007F007F;
    const Word even_pairs = 0x0000FFFF0000FFFF;
    word = (word & even_bytes) | (word & even_bytes << CHAR_BIT) >> 1;
    word = (word & even_pairs) | (word & ~even_pairs) >> 2;
    return (word & UINT32_MAX) | (word & ~(Word)UINT32_MAX) >> 4;
}

/* It hands on only a copy of the cursor, so that a caller's own can stay in registers. */
static inline __attribute__((always_inline)) uint64_t take_digits(JfrCursor *cursor) {
    if (cursor->pos < cursor->end && *cursor->pos <= DIGIT_MASK) {
        return *cursor->pos++;
    }
    Word ends = flag_last_digits(cursor);
    size_t length = ends ? first_flagged(ends) + 1 : SIZE_MAX;
    if (length > bytes_left(cursor)) {
        JfrCursor copy = *cursor;
        uint64_t value = take_digits_singly(&copy);
        cursor->pos = copy.pos;
        return value;
    }
    Word digits = word_at((const char *)cursor->pos) & (ends ^ (ends - 1));
    cursor->pos += length;
    return join_digits(digits);
}

uint64_t jfr_take_long_integer(JfrCursor *cursor) {
    return take_digits(cursor);
}

size_t jfr_take_count(JfrCursor *cursor) {
    uint64_t count = jfr_take_integer(cursor);
    if (count > bytes_left(cursor)) {
        jfr_fail(cursor, "a count is larger than its event");
    }
    return (size_t)count;
}

JfrCursor jfr_cursor_at(const JfrChunk *chunk, uint64_t offset) {
    JfrCursor cursor = {chunk, chunk->bytes, chunk->bytes + chunk->size};
    if (offset < JFR_HEADER_SIZE || offset > chunk->size) {
        jfr_fail(&cursor, "an offset lies outside its chunk");
    }
    cursor.pos += offset;
    return cursor;
}

JfrCursor jfr_take_event(JfrCursor *cursor, uint64_t *type_id) {
    JfrCursor event = *cursor;
    uint64_t size = take_digits(&event);
    if (size > bytes_left(cursor) || cursor->pos + size <= event.pos) {
        jfr_fail(cursor, "an event has an impossible size");
    }
    cursor->pos += size;
    event.end = cursor->pos;
    *type_id = take_digits(&event);
    return event;
}

static JfrConstant *find_constant(const JfrChunk *chunk, const JfrType *type, uint64_t key) {
    if (!type) {
        return NULL;
    }
    const JfrPool *pool = &chunk->pools[type->index];
    uint64_t distance = key - pool->lowest_key;
    if (distance < pool->by_distance.count) {
        uint32_t index = pool->by_distance.items[distance];
        return index == NO_ID ? NULL : &pool->constants.items[index];
    }
    return jfr_hashed_constant(pool, key);
}

/* Strings. */

static void add_character(Buffer *text, uint32_t code_point) {
    code_point = code_point ? code_point : REPLACEMENT_CHARACTER;
    text->len += utf8_encode(code_point, buffer_room(text, UTF8_MAX_BYTES));
}

/* The code unit that the bytes start with, if it may be a surrogate; else 0. */
static uint32_t leading_surrogate(Text bytes) {
    const uint8_t *at = (const uint8_t *)bytes.ptr;
    if (bytes.len < SURROGATE_SIZE || at[0] != SURROGATE_LEAD) {
        return 0;
    }
    return SURROGATE_BASE | (uint32_t)(at[1] & TRAIL_MASK) << TRAIL_BITS | (at[2] & TRAIL_MASK);
}

/* The JVM writes a character past U+FFFF as two surrogates, and NUL as two bytes. */
static void add_modified_utf8(Task *task, Buffer *text, Text bytes) {
    if (utf8_is_valid(bytes)) {
        buffer_add(text, bytes);
        return;
    }
    while (bytes.len) {
        task_step(task);
        uint32_t high = leading_surrogate(bytes);
        uint32_t low = high ? leading_surrogate(text_from(bytes, SURROGATE_SIZE)) : 0;
        if (is_high_surrogate(high) && is_low_surrogate(low)) {
            add_character(text, join_surrogates(high, low));
            bytes = text_from(bytes, (size_t)2 * SURROGATE_SIZE);
        } else if (text_take_prefix(&bytes, "\xC0\x80")) {
            add_character(text, 0);
        } else {
            buffer_add_char(text, bytes.ptr[0]);
            bytes = text_from(bytes, 1);
        }
    }
}

static void take_utf16(JfrCursor *cursor, size_t count, Buffer *text) {
    for (size_t i = 0; i < count; i++) {
        task_step(cursor->chunk->task);
        uint32_t unit = (uint16_t)jfr_take_integer(cursor);
        if (unit && unit <= INT8_MAX) {
            buffer_add_char(text, (char)unit);
            continue;
        }
        if (is_high_surrogate(unit) && i + 1 < count) {
            JfrCursor ahead = *cursor;
            uint32_t low = (uint16_t)jfr_take_integer(&ahead);
            if (is_low_surrogate(low)) {
                unit = join_surrogates(unit, low);
                *cursor = ahead;
                i++;
            }
        }
        add_character(text, unit);
    }
}

static JfrStringForm take_string_form(JfrCursor *cursor) {
    uint8_t form = jfr_take_byte(cursor);
    if (form > STRING_LATIN1) {
        jfr_fail(cursor, "a string has an unknown encoding");
    }
    return (JfrStringForm)form;
}

static void take_characters(JfrCursor *cursor, JfrStringForm form, Buffer *text) {
    if (form == STRING_NULL || form == STRING_EMPTY) {
        return;
    }
    if (form == STRING_KEY) {
        jfr_fail(cursor, "a pooled string refers to another");
    }
    Task *task = cursor->chunk->task;
    size_t count = jfr_take_count(cursor);
    if (count > INPUT_RECORD_LIMIT) {
        task_fail(task, "a string is longer than the limit of %d MiB; check the file",
                  INPUT_RECORD_LIMIT / MIB);
    }
    /* Many methods can share one long name. */
    if (count > STEPS_PER_POLL) {
        task_poll(task);
    }
    if (form == STRING_UTF8) {
        add_modified_utf8(task, text, take_bytes(cursor, count));
    } else if (form == STRING_UTF16) {
        take_utf16(cursor, count, text);
    } else {
        for (size_t i = 0; i < count; i++) {
            task_step(task);
            add_character(text, jfr_take_byte(cursor));
        }
    }
}

void jfr_take_string(JfrCursor *cursor, Buffer *text) {
    JfrStringForm form = take_string_form(cursor);
    if (form != STRING_KEY) {
        take_characters(cursor, form, text);
        return;
    }
    const JfrChunk *chunk = cursor->chunk;
    const JfrConstant *pooled =
        find_constant(chunk, chunk->schema->string_type, jfr_take_integer(cursor));
    if (pooled) {
        JfrCursor there = jfr_cursor_at(chunk, pooled->offset);
        take_characters(&there, take_string_form(&there), text);
    }
}

/* Passing over values. Each has a byte or more, so no count can make this slow. */

/* A bit for each byte of a block that ends a number, if the block starts with one. None if a number
 * there may have nine bytes, since the ninth ends it whatever its high bit. */
static uint64_t mark_last_digits(const uint8_t *block) {
    uint64_t continued = jfr_high_bits(block);
    uint64_t twos = continued & continued >> 1;
    uint64_t fours = twos & twos >> 2;
    uint64_t eights = fours & fours >> 4;
    return eights ? 0 : ~continued;
}

/* Stacks are most of a pool, so this passes all the numbers that end in a block at once. */
static void skip_integers(JfrCursor *cursor, uint64_t count) {
    JfrCursor local = *cursor;
    while (count) {
        task_step(local.chunk->task);
        bool takes_block = count > 1 && bytes_left(&local) >= JFR_BLOCK_SIZE;
        uint64_t ends = takes_block ? mark_last_digits(local.pos) : 0;
        uint64_t found = (uint64_t)__builtin_popcountll(ends);
        if (found == 0) {
            (void)take_digits(&local);
            count--;
        } else if (found <= count) {
            local.pos += JFR_BLOCK_SIZE - __builtin_clzll(ends);
            count -= found;
        } else {
            local.pos += jfr_length_of_integers(ends, count);
            count = 0;
        }
    }
    cursor->pos = local.pos;
}

static void skip_string(JfrCursor *cursor) {
    JfrStringForm form = take_string_form(cursor);
    if (form == STRING_KEY) {
        skip_integers(cursor, 1);
    } else if (form == STRING_UTF16) {
        skip_integers(cursor, jfr_take_count(cursor));
    } else if (form == STRING_UTF8 || form == STRING_LATIN1) {
        (void)take_bytes(cursor, jfr_take_count(cursor));
    }
}

// NOLINTBEGIN(misc-no-recursion): no deeper than JFR_DEEPEST_NESTING
static void skip_field(JfrCursor *cursor, const JfrField *field, int depth);

static void skip_value(JfrCursor *cursor, const JfrType *type, int depth) {
    task_step(cursor->chunk->task);
    switch (type->encoding) {
    case JFR_AS_INTEGER:
        skip_integers(cursor, 1);
        return;
    case JFR_AS_BYTE:
        (void)take_bytes(cursor, 1);
        return;
    case JFR_AS_FLOAT:
        (void)take_bytes(cursor, FLOAT_SIZE);
        return;
    case JFR_AS_DOUBLE:
        (void)take_bytes(cursor, DOUBLE_SIZE);
        return;
    case JFR_AS_STRING:
        skip_string(cursor);
        return;
    default:
        break;
    }
    if (!type->fields.count || depth > JFR_DEEPEST_NESTING) {
        jfr_fail(cursor, "a value's type has no fields, or holds itself");
    }
    for (size_t i = 0; i < type->fields.count; i++) {
        skip_field(cursor, &type->fields.items[i], depth + 1);
    }
}

static void skip_field(JfrCursor *cursor, const JfrField *field, int depth) {
    uint64_t count = field->is_array ? jfr_take_count(cursor) : 1;
    if (field->is_key) {
        skip_integers(cursor, count);
    } else if (field->type->has_only_integers) {
        skip_integers(cursor, count * field->type->fields.count);
    } else {
        for (uint64_t i = 0; i < count; i++) {
            skip_value(cursor, field->type, depth);
        }
    }
}
// NOLINTEND(misc-no-recursion)

void jfr_skip_value(JfrCursor *cursor, const JfrType *type) {
    skip_value(cursor, type, 0);
}

/* Records. */

void jfr_take_fields(JfrCursor *cursor, JfrRecord *record, size_t count) {
    const JfrField *fields = record->type->fields.items;
    if (count > STEPS_PER_POLL) {
        task_poll(cursor->chunk->task);
    }
    if (record->type->has_only_integers) {
        JfrCursor local = *cursor;
        for (size_t i = 0; i < count; i++) {
            record->values[fields[i].role] = take_digits(&local);
        }
        cursor->pos = local.pos;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const JfrField *field = &fields[i];
        if (field->encoding == JFR_AS_INTEGER) {
            record->values[field->role] = take_digits(cursor);
        } else if (field->encoding == JFR_AS_BYTE) {
            record->values[field->role] = jfr_take_byte(cursor);
        } else {
            record->values[field->role] = jfr_offset(cursor);
            skip_field(cursor, field, 0);
        }
    }
}

/* NULL unless the record has this field, and it is one value. */
static const JfrField *single_field(const JfrRecord *record, JfrRole role) {
    const JfrField *field = record->type ? record->type->by_role[role] : NULL;
    return field && !field->is_array ? field : NULL;
}

JfrConstant *jfr_constant(const JfrChunk *chunk, const JfrRecord *record, JfrRole role) {
    const JfrField *field = single_field(record, role);
    return field && field->is_key ? find_constant(chunk, field->type, record->values[role]) : NULL;
}

JfrPlace jfr_place(const JfrChunk *chunk, const JfrRecord *record, JfrRole role) {
    const JfrField *field = single_field(record, role);
    const JfrConstant *constant = jfr_constant(chunk, record, role);
    if (!field || (field->is_key && !constant) || jfr_has_number(record, role)) {
        return (JfrPlace){0};
    }
    return (JfrPlace){field->type, constant ? constant->offset : (uint32_t)record->values[role]};
}

void jfr_read_record(const JfrChunk *chunk, JfrPlace place, JfrRecord *record) {
    record->type = place.type;
    if (!place.type || !place.type->used_fields) {
        return;
    }
    JfrCursor cursor = jfr_cursor_at(chunk, place.offset);
    size_t count = place.type->used_fields;
    const JfrField *last = &place.type->fields.items[count - 1];
    /* This saves passing over the frames of a trace. */
    bool ends_in_array = last->encoding == JFR_AS_ARRAY;
    jfr_take_fields(&cursor, record, count - ends_in_array);
    if (ends_in_array) {
        record->values[last->role] = jfr_offset(&cursor);
    }
}

Text jfr_text(const JfrChunk *chunk, const JfrRecord *record, JfrRole role, Buffer *text) {
    text->len = 0;
    JfrPlace place = jfr_place(chunk, record, role);
    const JfrType *type = place.type;
    /* A symbol, a thread state and a frame type each wrap a string. */
    const JfrField *wrapped = type && type->fields.count ? type->fields.items : NULL;
    if (type && (wrapped ? wrapped->encoding : type->encoding) == JFR_AS_STRING) {
        JfrCursor cursor = jfr_cursor_at(chunk, place.offset);
        jfr_take_string(&cursor, text);
    }
    return buffer_text(text);
}
