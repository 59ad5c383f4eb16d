#include "syntax/marshal.h"

#include "base/word.h"

enum {
    FLAG_REFERABLE = 0x80,
    END_OF_DICT = '0',
    INT_SIZE = 4,
    LONG_DIGIT_SIZE = 2,
    LONG_DIGIT_BITS = 15,
    DEEPEST_NESTING = 2000, /* Python's own limit */
    SLICE_ITEMS = 3,
    FEWEST_CODE_INTS = 4,
    MOST_CODE_INTS = 6,
    LARGEST_BYTECODE = 16 * MIB,
    CODE_FIRST_ITEMS = 8,
    CODE_KINDS = 4, /* the place of co_localspluskinds */
};

typedef struct {
    MarshalType type;
    size_t width; /* of the little-endian field after the code: a number, or a size */
} MarshalLayout;

/* A container whose items are still being read. */
typedef struct {
    uint32_t value;
    size_t first_pending;
} OpenContainer;

typedef struct {
    Heap *heap;
    Input *input;
    Marshal *marshal;
    IdArray referable;
    IdArray interned; /* Python 2 refers to strings by this list */
    IdArray pending;  /* the items of the open containers */
    ARRAY(OpenContainer) open;
    size_t code_ints; /* 0 until the first code object */
} MarshalDecoder;

static bool layout_of(int code, MarshalLayout *layout) {
    static const struct {
        const char *codes;
        MarshalLayout layout;
    } LAYOUTS[] = {
        {"il", {MARSHAL_INTEGER, INT_SIZE}},
        {"g", {MARSHAL_REAL, sizeof(double)}},
        {")", {MARSHAL_SEQUENCE, 1}},
        {"zZ", {MARSHAL_STRING, 1}},
        {"{", {MARSHAL_DICT, 0}},
        {"([<>", {MARSHAL_SEQUENCE, INT_SIZE}},
        {"stuaA", {MARSHAL_STRING, INT_SIZE}},
        {"I", {MARSHAL_INTEGER, sizeof(int64_t)}},
        {"NTFS.", {MARSHAL_OTHER, 0}},
        {"y", {MARSHAL_OTHER, 2 * sizeof(double)}},
        {":", {MARSHAL_SEQUENCE, 0}},
        {"c", {MARSHAL_CODE, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        for (const char *known = LAYOUTS[i].codes; *known; known++) {
            if (*known == code) {
                *layout = LAYOUTS[i].layout;
                return true;
            }
        }
    }
    return false;
}

bool marshal_take_start(Text *bytes, MarshalType type, uint32_t *size) {
    MarshalLayout layout;
    if (!bytes->len || !layout_of((unsigned char)bytes->ptr[0] & ~FLAG_REFERABLE, &layout) ||
        layout.type != type || bytes->len <= layout.width) {
        return false;
    }
    *size = (uint32_t)little_endian((Text){bytes->ptr + 1, layout.width});
    *bytes = text_from(*bytes, 1 + layout.width);
    if (type == MARSHAL_STRING) {
        (void)text_take_head(bytes, *size);
    }
    return true;
}

static Text read_bytes(Input *input, size_t count) {
    if (!input_need(input, count)) {
        input_fail(input, "the data ends inside a value; the file is cut off, so save it again");
    }
    Text bytes = {input->pos, count};
    input->pos += count;
    return bytes;
}

static uint64_t read_field(Input *input, size_t width) {
    return little_endian(read_bytes(input, width));
}

/* `value` comes with the number of digits, which has the number's sign. */
static void read_long(Input *input, MarshalValue *value) {
    int64_t size = value->integer;
    int64_t number = 0;
    for (int64_t i = 0; i < (size < 0 ? -size : size); i++) {
        uint64_t digit = read_field(input, LONG_DIGIT_SIZE);
        int64_t shift = i * LONG_DIGIT_BITS;
        if (shift >= (int64_t)sizeof number * CHAR_BIT || digit > (uint64_t)INT64_MAX >> shift) {
            value->type = MARSHAL_OTHER;
        } else {
            number |= (int64_t)(digit << shift);
        }
    }
    value->integer = size < 0 ? -number : number;
}

static bool is_bytecode_at(Input *input, size_t offset) {
    uint32_t size;
    if (!input_need(input, offset + 1 + INT_SIZE)) {
        return false;
    }
    Text bytes = text_from(input_window(input), offset);
    return marshal_take_start(&bytes, MARSHAL_STRING, &size) && size && size < LARGEST_BYTECODE;
}

/* A code object starts with a number of ints that depends on a version of Python which the file
 * does not state. The outermost one is a module's, whose ints do not look like its bytecode. */
static void skip_code_ints(MarshalDecoder *decoder) {
    if (!decoder->code_ints) {
        decoder->code_ints = FEWEST_CODE_INTS;
        while (decoder->code_ints < MOST_CODE_INTS &&
               !is_bytecode_at(decoder->input, decoder->code_ints * INT_SIZE)) {
            decoder->code_ints++;
        }
    }
    (void)read_bytes(decoder->input, decoder->code_ints * INT_SIZE);
}

static MarshalValue read_value(MarshalDecoder *decoder, int code, int64_t offset) {
    Input *input = decoder->input;
    MarshalLayout layout;
    if (!layout_of(code, &layout)) {
        task_fail_at(input->task, FAULT_ERROR, offset,
                     "0x%02x is no type of marshal's format; the file is damaged", code);
    }
    MarshalValue value = {.type = layout.type, .offset = offset};
    uint64_t field = read_field(input, layout.width);
    switch (layout.type) {
    case MARSHAL_INTEGER:
        value.integer = layout.width == INT_SIZE ? (int32_t)field : (int64_t)field;
        if (code == 'l') {
            read_long(input, &value);
        }
        break;
    case MARSHAL_REAL:
        memcpy(&value.real, &field, sizeof value.real);
        break;
    case MARSHAL_STRING:
        value.string =
            strings_intern(decoder->heap, &decoder->marshal->strings, read_bytes(input, field));
        break;
    case MARSHAL_CODE:
        skip_code_ints(decoder);
        value.count = CODE_FIRST_ITEMS;
        break;
    default:
        value.count = code == ':' ? SLICE_ITEMS : (uint32_t)field;
    }
    return value;
}

static void add_referred(MarshalDecoder *decoder, const IdArray *known, int64_t offset) {
    uint64_t index = read_field(decoder->input, INT_SIZE);
    if (index >= known->count) {
        task_fail_at(decoder->input->task, FAULT_ERROR, offset,
                     "a reference points to no earlier value; the file is damaged");
    }
    array_append(decoder->heap, &decoder->pending, known->items[index]);
}

static void add_value(MarshalDecoder *decoder, int code, bool is_referable, int64_t offset) {
    Heap *heap = decoder->heap;
    MarshalValue value = read_value(decoder, code, offset);
    uint32_t id = (uint32_t)decoder->marshal->values.count;
    array_append(heap, &decoder->marshal->values, value);
    array_append(heap, &decoder->pending, id);
    if (is_referable) {
        array_append(heap, &decoder->referable, id);
    }
    if (code == 't') {
        array_append(heap, &decoder->interned, id);
    }
    if (value.type == MARSHAL_SEQUENCE || value.type == MARSHAL_DICT ||
        value.type == MARSHAL_CODE) {
        if (decoder->open.count == DEEPEST_NESTING) {
            input_fail(decoder->input,
                       "values nest deeper than the limit of %d; the file is damaged",
                       DEEPEST_NESTING);
        }
        array_append(heap, &decoder->open, (OpenContainer){id, decoder->pending.count});
    }
}

static MarshalValue *innermost(const MarshalDecoder *decoder) {
    return &decoder->marshal->values.items[array_last(&decoder->open).value];
}

static size_t items_so_far(const MarshalDecoder *decoder) {
    return decoder->pending.count - array_last(&decoder->open).first_pending;
}

static void close_container(MarshalDecoder *decoder) {
    IdArray *items = &decoder->marshal->items;
    MarshalValue *container = innermost(decoder);
    container->count = (uint32_t)items_so_far(decoder);
    container->first_item = items->count;
    size_t first = array_last(&decoder->open).first_pending;
    for (size_t i = first; i < decoder->pending.count; i++) {
        array_append(decoder->heap, items, decoder->pending.items[i]);
    }
    decoder->pending.count = first;
    decoder->open.count--;
}

static bool awaits_key(const MarshalDecoder *decoder) {
    return decoder->open.count && innermost(decoder)->type == MARSHAL_DICT &&
           items_so_far(decoder) % 2 == 0;
}

static void read_next(MarshalDecoder *decoder) {
    int64_t offset = input_offset(decoder->input);
    int byte = (int)read_field(decoder->input, 1);
    int code = byte & ~FLAG_REFERABLE;
    if (code == END_OF_DICT && awaits_key(decoder)) {
        close_container(decoder);
    } else if (code == 'r' || code == 'R') {
        add_referred(decoder, code == 'r' ? &decoder->referable : &decoder->interned, offset);
    } else {
        add_value(decoder, code, byte & FLAG_REFERABLE, offset);
    }
}

/* A code object's last items follow its line number. Since Python 3.11 there are two, and a string
 * stands where a tuple stood. */
static void read_code_line(MarshalDecoder *decoder) {
    (void)read_field(decoder->input, INT_SIZE);
    uint32_t telling =
        decoder->pending.items[array_last(&decoder->open).first_pending + CODE_KINDS];
    innermost(decoder)->count +=
        decoder->marshal->values.items[telling].type == MARSHAL_STRING ? 2 : 1;
}

static void close_full_containers(MarshalDecoder *decoder) {
    while (decoder->open.count && innermost(decoder)->type != MARSHAL_DICT &&
           items_so_far(decoder) == innermost(decoder)->count) {
        if (innermost(decoder)->type == MARSHAL_CODE && items_so_far(decoder) == CODE_FIRST_ITEMS) {
            read_code_line(decoder);
        } else {
            close_container(decoder);
        }
    }
}

const Marshal *marshal_read(Heap *heap, Input *input) {
    MarshalDecoder decoder = {.heap = heap, .input = input, .marshal = HEAP_NEW(heap, Marshal)};
    do {
        read_next(&decoder);
        close_full_containers(&decoder);
    } while (decoder.open.count);
    return decoder.marshal;
}
