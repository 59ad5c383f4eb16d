#include "syntax/ruby_marshal.h"

#include <limits.h>

#include "base/json_write.h"
#include "base/number.h"
#include "base/string_table.h"
#include "base/word.h"
#include "syntax/json.h"

enum {
    LONGEST_FIXNUM = 4, /* bytes; a first byte further from 0 is the number itself */
    SMALL_FIXNUM_OFFSET = 5,
    BYTES_PER_BIGNUM_WORD = 2,
    MOST_GROWTH = 1024, /* of the JSON over the input, through links to long strings */
};

typedef enum {
    RUBY_SHOWN,
    RUBY_KEY,
    RUBY_HIDDEN,
} RubyRole;

/* What follows the values of a level. */
typedef enum {
    THEN_NOTHING,
    THEN_BRACKET,
    THEN_BRACE,
    THEN_VARIABLES, /* a count, and so many names and values */
    THEN_BYTES,
    THEN_NUMBERING, /* an object that dumps itself is numbered after its variables */
} RubySequel;

/* Values that are still to be read. */
typedef struct {
    int64_t count;
    int64_t done;
    RubyRole role;
    RubySequel sequel;
} RubyLevel;

typedef struct {
    Heap *heap;
    Input *input;
    Buffer *json;
    Buffer scalar;
    ARRAY(RubyLevel) levels;
    StringTable scalars; /* as JSON */
    /* What links can name, by number: ids in `scalars`. */
    IdArray symbols;
    IdArray objects;
} RubyReader;

static Text read_bytes(RubyReader *reader, int64_t count) {
    Input *input = reader->input;
    if (!input_need(input, (size_t)count)) {
        input_fail(input, "the file ends inside Ruby's Marshal data; it is cut off");
    }
    Text bytes = {input->pos, (size_t)count};
    input->pos += count;
    return bytes;
}

static char read_byte(RubyReader *reader) {
    return read_bytes(reader, 1).ptr[0];
}

static int64_t read_fixnum(RubyReader *reader) {
    int first = (unsigned char)read_byte(reader);
    if (first > SCHAR_MAX) {
        first -= UCHAR_MAX + 1;
    }
    int size = first < 0 ? -first : first;
    if (size > LONGEST_FIXNUM) {
        return first < 0 ? first + SMALL_FIXNUM_OFFSET : first - SMALL_FIXNUM_OFFSET;
    }
    int64_t value = (int64_t)little_endian(read_bytes(reader, size));
    return first < 0 ? value - ((int64_t)1 << (size * CHAR_BIT)) : value;
}

static int64_t read_count(RubyReader *reader) {
    int64_t count = read_fixnum(reader);
    if (count < 0) {
        input_fail(reader->input, "a count is negative; the file is damaged");
    }
    return count;
}

static Text read_string(RubyReader *reader) {
    return read_bytes(reader, read_count(reader));
}

static void read_bignum(RubyReader *reader) {
    bool is_negative = read_byte(reader) == '-';
    Text bytes = read_bytes(reader, read_count(reader) * BYTES_PER_BIGNUM_WORD);
    uint64_t size = bytes.len <= sizeof size ? little_endian(bytes) : UINT64_MAX;
    if (size <= INT64_MAX) {
        buffer_add_integer(&reader->scalar, is_negative ? -(int64_t)size : (int64_t)size);
    }
}

static void read_float(RubyReader *reader) {
    Text text = read_string(reader);
    double value = 0;
    if (take_real(&text, &value)) {
        json_put_number(&reader->scalar, value);
    }
}

static void read_link(RubyReader *reader, const IdArray *targets) {
    int64_t number = read_count(reader);
    if ((uint64_t)number >= targets->count) {
        input_fail(reader->input, "a link leads nowhere; the file is damaged");
    }
    buffer_add(&reader->scalar, strings_text(&reader->scalars, targets->items[number]));
    if (reader->json->len / MOST_GROWTH > (size_t)input_offset(reader->input)) {
        input_fail(reader->input, "links repeat over %d times the file's size; check the file",
                   MOST_GROWTH);
    }
}

/* Gives the next number among `targets` to the scalar, which is empty for any other value. */
static void number_value(RubyReader *reader, IdArray *targets) {
    StringId id = strings_intern(reader->heap, &reader->scalars, buffer_text(&reader->scalar));
    array_append(reader->heap, targets, id);
}

static void expect(RubyReader *reader, int64_t count, RubyRole role, RubySequel sequel) {
    if (reader->levels.count >= JSON_DEPTH_LIMIT) {
        input_fail(reader->input, "values are nested over %d deep; check the file",
                   JSON_DEPTH_LIMIT);
    }
    array_append(reader->heap, &reader->levels, (RubyLevel){count, 0, role, sequel});
}

static void put_scalar(RubyReader *reader, RubyRole role) {
    Text text = reader->scalar.len ? buffer_text(&reader->scalar) : text_of("null");
    if (role == RUBY_KEY && !text_starts_with(text, "\"")) {
        json_put_string(reader->json, text);
    } else if (role != RUBY_HIDDEN) {
        buffer_add(reader->json, text);
    }
}

static void begin_container(RubyReader *reader, char type, RubyRole role) {
    bool is_array = type == '[';
    int64_t count = read_count(reader) * (is_array ? 1 : 2);
    number_value(reader, &reader->objects);
    if (type == '}') {
        expect(reader, 1, RUBY_HIDDEN, THEN_NOTHING); /* the hash's default */
    }
    if (role == RUBY_SHOWN) {
        buffer_add_char(reader->json, is_array ? '[' : '{');
        expect(reader, count, RUBY_SHOWN, is_array ? THEN_BRACKET : THEN_BRACE);
    } else {
        put_scalar(reader, role);
        expect(reader, count, RUBY_HIDDEN, THEN_NOTHING);
    }
}

/* Reads a value that a link can name, and that is no array or hash. */
static void read_object(RubyReader *reader, char type) {
    switch (type) {
    case '"':
    case 'c': /* classes and modules, by name */
    case 'm':
    case 'M':
        json_put_string(&reader->scalar, read_string(reader));
        break;
    case '/':
        json_put_string(&reader->scalar, read_string(reader));
        read_byte(reader);
        break;
    case 'l':
        read_bignum(reader);
        break;
    case 'f':
        read_float(reader);
        break;
    case 'o': /* a class, then variables or a struct's members */
    case 'S':
        expect(reader, 1, RUBY_HIDDEN, THEN_VARIABLES);
        break;
    case 'U': /* a class and a value */
    case 'd':
        expect(reader, 2, RUBY_HIDDEN, THEN_NOTHING);
        break;
    case 'u':
        expect(reader, 1, RUBY_HIDDEN, THEN_BYTES);
        break;
    default:
        input_fail(reader->input, "0x%02x is no type of Ruby's Marshal; the file is damaged",
                   (unsigned char)type);
    }
    number_value(reader, &reader->objects);
}

static void begin_value_with_variables(RubyReader *reader, RubyRole role) {
    if (input_need(reader->input, 1) && *reader->input->pos == 'u') {
        read_byte(reader);
        put_scalar(reader, role);
        expect(reader, 0, RUBY_HIDDEN, THEN_NUMBERING);
        expect(reader, 0, RUBY_HIDDEN, THEN_VARIABLES);
        expect(reader, 1, RUBY_HIDDEN, THEN_BYTES);
    } else {
        expect(reader, 1, role, THEN_VARIABLES);
    }
}

static void read_value(RubyReader *reader, RubyRole role) {
    char type = read_byte(reader);
    switch (type) {
    case '[':
    case '{':
    case '}':
        begin_container(reader, type, role);
        return;
    case 'I':
        begin_value_with_variables(reader, role);
        return;
    case 'e': /* a module or a subclass, then the value */
    case 'C':
        expect(reader, 1, role, THEN_NOTHING);
        expect(reader, 1, RUBY_HIDDEN, THEN_NOTHING);
        return;
    case '0':
        break;
    case 'T':
    case 'F':
        buffer_add_string(&reader->scalar, type == 'T' ? "true" : "false");
        break;
    case 'i':
        buffer_add_integer(&reader->scalar, read_fixnum(reader));
        break;
    case ':':
        json_put_string(&reader->scalar, read_string(reader));
        number_value(reader, &reader->symbols);
        break;
    case ';':
        read_link(reader, &reader->symbols);
        break;
    case '@':
        read_link(reader, &reader->objects);
        break;
    default:
        read_object(reader, type);
    }
    put_scalar(reader, role);
}

static void end_level(RubyReader *reader, RubySequel sequel) {
    switch (sequel) {
    case THEN_NOTHING:
        break;
    case THEN_BRACKET:
    case THEN_BRACE:
        buffer_add_char(reader->json, sequel == THEN_BRACKET ? ']' : '}');
        break;
    case THEN_VARIABLES:
        expect(reader, read_count(reader) * 2, RUBY_HIDDEN, THEN_NOTHING);
        break;
    case THEN_BYTES:
        read_string(reader);
        break;
    case THEN_NUMBERING:
        number_value(reader, &reader->objects);
        break;
    }
}

static void read_next_of(RubyReader *reader, RubyLevel *level) {
    bool is_hash = level->sequel == THEN_BRACE;
    bool is_key = is_hash && level->done % 2 == 0;
    if (level->done && (is_hash || level->sequel == THEN_BRACKET)) {
        buffer_add_char(reader->json, is_hash && !is_key ? ':' : ',');
    }
    level->done++;
    read_value(reader, is_key ? RUBY_KEY : level->role);
}

void ruby_marshal_to_json(Heap *heap, Input *input, Buffer *json) {
    Heap *own = heap_child(heap);
    RubyReader reader = {.heap = own, .input = input, .json = json, .scalar = {.heap = own}};
    if (!text_is(read_bytes(&reader, strlen(RUBY_MARSHAL_MAGIC)), RUBY_MARSHAL_MAGIC)) {
        input_fail(input, "this is not Ruby's Marshal 4.8; check the file");
    }
    expect(&reader, 1, RUBY_SHOWN, THEN_NOTHING);
    while (reader.levels.count) {
        task_step(input->task);
        reader.scalar.len = 0;
        RubyLevel *level = &array_last(&reader.levels);
        if (level->done < level->count) {
            read_next_of(&reader, level);
        } else {
            reader.levels.count--;
            end_level(&reader, level->sequel);
        }
    }
    heap_release(own);
}
