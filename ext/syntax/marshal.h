/* Python's marshal format. A value can refer to an earlier one, so the values are kept, in flat
 * arrays. */
#ifndef PROFVTAB_SYNTAX_MARSHAL_H
#define PROFVTAB_SYNTAX_MARSHAL_H

#include "base/string_table.h"
#include "text/input.h"

typedef enum {
    MARSHAL_OTHER, /* None, a complex number, an integer beyond 64 bits and the like */
    MARSHAL_INTEGER,
    MARSHAL_REAL,
    MARSHAL_STRING,
    MARSHAL_SEQUENCE,
    MARSHAL_DICT, /* its items are keys and values in turn */
    MARSHAL_CODE,
} MarshalType;

typedef struct {
    MarshalType type;
    uint32_t count; /* of items */
    int64_t offset;
    union {
        int64_t integer;
        double real;
        StringId string;
        size_t first_item;
    };
} MarshalValue;

typedef struct {
    ARRAY(MarshalValue) values; /* the first is the outermost; a container can hold itself */
    IdArray items;
    StringTable strings;
} Marshal;

/* Reads one value, with all that it holds. */
const Marshal *marshal_read(Heap *heap, Input *input);

static inline const MarshalValue *marshal_item(const Marshal *marshal,
                                               const MarshalValue *container, size_t index) {
    return &marshal->values.items[marshal->items.items[container->first_item + index]];
}

/* For bids: takes the start of a value of this type, or all of a number or string. `size` is a
 * sequence's. */
bool marshal_take_start(Text *bytes, MarshalType type, uint32_t *size);

#endif
