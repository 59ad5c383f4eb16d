/* The text is cut into cells of four bytes. Wherever a sign stands, some cell falls wholly inside
 * its first SHORTEST_SIGN bytes, so one look-up for each cell finds them all. */
#include "read/signs.h"

#include <limits.h>

enum {
    CELL_SIZE = sizeof(uint32_t),
    SLOT_BITS = 13,
};

_Static_assert(SHORTEST_SIGN >= 2 * CELL_SIZE - 1, "a sign must hold a whole cell");

/* One of the ways that a sign can lie on the cells. */
typedef struct {
    uint32_t cell;
    uint32_t offset; /* of the cell in the sign */
    Text sign;
    uint32_t format;
    uint16_t next; /* in the same slot; counts from 1 */
} Alignment;

struct SignTable {
    ARRAY(Alignment) alignments;
    uint16_t slots[1 << SLOT_BITS]; /* the first alignment, from 1 */
};

static uint32_t cell_at(const char *place) {
    uint32_t cell;
    memcpy(&cell, place, sizeof cell);
    return cell;
}

static size_t slot_of(uint32_t cell) {
    const uint32_t golden_ratio = 0x9E3779B1;
    return (cell * golden_ratio) >> (sizeof cell * CHAR_BIT - SLOT_BITS);
}

static void add_sign(Heap *heap, SignTable *table, uint32_t format, Text sign) {
    for (uint32_t offset = 0; offset < CELL_SIZE; offset++) {
        uint32_t cell = cell_at(sign.ptr + offset);
        uint16_t *slot = &table->slots[slot_of(cell)];
        array_append(heap, &table->alignments, (Alignment){cell, offset, sign, format, *slot});
        *slot = (uint16_t)table->alignments.count;
    }
}

SignTable *sign_table_new(Heap *heap, const Format *named) {
    SignTable *table = HEAP_NEW(heap, SignTable);
    array_reserve(heap, &table->alignments, format_count() * MOST_SIGNS * CELL_SIZE);
    for (uint32_t i = 0; i < format_count(); i++) {
        const Format *format = format_at(i);
        bool takes_part = format_takes_part(format, named);
        for (size_t k = 0; takes_part && k < MOST_SIGNS && format->signs[k]; k++) {
            add_sign(heap, table, i, text_of(format->signs[k]));
        }
    }
    return table;
}

static uint16_t slot_at(const SignTable *table, const char *place) {
    return table->slots[slot_of(cell_at(place))];
}

/* Nearly all cells have an empty slot, so they are passed four at a time. */
static size_t pass_empty_cells(const SignTable *table, Text text, size_t at) {
    const size_t cell = CELL_SIZE;
    if (text.len < 4 * cell) {
        return at;
    }
    const char *place = text.ptr + at;
    for (const char *last = text_end(text) - 4 * cell; place < last; place += 4 * cell) {
        if (slot_at(table, place) | slot_at(table, place + cell) |
            slot_at(table, place + 2 * cell) | slot_at(table, place + 3 * cell)) {
            break;
        }
    }
    while (place + cell < text_end(text) - cell && !slot_at(table, place)) {
        place += cell;
    }
    return (size_t)(place - text.ptr);
}

void find_signs(const SignTable *table, Text text, size_t size, Heap *heap, Sightings *sightings) {
    size_t end = text_head(text, size + SHORTEST_SIGN).len;
    for (size_t at = 0; at + CELL_SIZE <= end; at += CELL_SIZE) {
        at = pass_empty_cells(table, text_head(text, end), at);
        uint32_t cell = cell_at(text.ptr + at);
        for (uint16_t next = table->slots[slot_of(cell)]; next;) {
            const Alignment *alignment = &table->alignments.items[next - 1];
            next = alignment->next;
            if (alignment->cell != cell || alignment->offset > at ||
                at - alignment->offset >= size) {
                continue;
            }
            Text rest = text_from(text, at - alignment->offset);
            if (text_equal(text_head(rest, alignment->sign.len), alignment->sign)) {
                array_append(heap, sightings,
                             (Sighting){at - alignment->offset, alignment->format});
            }
        }
    }
}
