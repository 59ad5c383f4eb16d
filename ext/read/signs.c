/* The text is cut into cells of four bytes. Wherever a sign stands, some cell falls wholly inside
 * its first SHORTEST_SIGN bytes, so one look-up for each cell finds them all. */
#include "read/signs.h"

#include <limits.h>

enum {
    CELL_SIZE = sizeof(uint32_t),
    SLOT_BITS = 13,
    SLOTS_PER_CHAIN = 32,
    SLOT_COUNT = 1 << SLOT_BITS,
};

_Static_assert(SHORTEST_SIGN >= 2 * CELL_SIZE - 1, "a sign must hold a whole cell");

/* One of the ways that a sign can lie on the cells. */
typedef struct {
    uint32_t key;
    uint32_t offset; /* of the cell in the sign */
    Text sign;
    uint32_t format;
    uint16_t next; /* in the same chain; counts from 1 */
} Alignment;

struct SignTable {
    ARRAY(Alignment) alignments;
    bool is_used[SLOT_COUNT];
    uint16_t chains[SLOT_COUNT / SLOTS_PER_CHAIN]; /* the first alignment, from 1 */
};

static uint32_t cell_at(const char *place) {
    uint32_t cell;
    memcpy(&cell, place, sizeof cell);
    return cell;
}

/* Reports are mostly spaces, so a blank cell goes by the three bytes before it. No sign may
 * therefore have four spaces within its first six bytes. */
static uint32_t key_at(const char *place) {
    uint32_t cell = cell_at(place);
    uint32_t earlier = cell_at(place - (CELL_SIZE - 1));
    return cell == cell_at("    ") ? earlier : cell;
}

static size_t slot_of(uint32_t key) {
    const uint32_t golden_ratio = 0x9E3779B1;
    return (key * golden_ratio) >> (sizeof key * CHAR_BIT - SLOT_BITS);
}

static void add_sign(Heap *heap, SignTable *table, uint32_t format, Text sign) {
    for (uint32_t offset = 0; offset < CELL_SIZE; offset++) {
        const char *place = sign.ptr + offset;
        uint32_t key = offset == CELL_SIZE - 1 ? key_at(place) : cell_at(place);
        size_t slot = slot_of(key);
        uint16_t *chain = &table->chains[slot / SLOTS_PER_CHAIN];
        array_append(heap, &table->alignments, (Alignment){key, offset, sign, format, *chain});
        *chain = (uint16_t)table->alignments.count;
        table->is_used[slot] = true;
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

static bool may_be_in_sign(const SignTable *table, const char *place) {
    return table->is_used[slot_of(key_at(place))];
}

/* Nearly all cells have an unused slot, so they are passed four at a time. */
static const char *pass_other_cells(const SignTable *table, const char *place, const char *end) {
    const ptrdiff_t cell = CELL_SIZE;
    for (; end - place >= 4 * cell; place += 4 * cell) {
        if ((int)may_be_in_sign(table, place) | may_be_in_sign(table, place + cell) |
            may_be_in_sign(table, place + 2 * cell) | may_be_in_sign(table, place + 3 * cell)) {
            break;
        }
    }
    while (end - place >= cell && !may_be_in_sign(table, place)) {
        place += cell;
    }
    return place;
}

void find_signs(const SignTable *table, Text text, size_t size, Heap *heap, Sightings *sightings) {
    Text cells = text_head(text, size + SHORTEST_SIGN);
    for (size_t at = 0; at + CELL_SIZE <= cells.len;) {
        uint32_t key = at ? key_at(text.ptr + at) : cell_at(text.ptr);
        for (uint16_t next = table->chains[slot_of(key) / SLOTS_PER_CHAIN]; next;) {
            const Alignment *alignment = &table->alignments.items[next - 1];
            next = alignment->next;
            if (alignment->key != key || alignment->offset > at || at - alignment->offset >= size) {
                continue;
            }
            Text rest = text_from(text, at - alignment->offset);
            if (text_equal(text_head(rest, alignment->sign.len), alignment->sign)) {
                array_append(heap, sightings,
                             (Sighting){at - alignment->offset, alignment->format});
            }
        }
        const char *place = pass_other_cells(table, text.ptr + at + CELL_SIZE, text_end(cells));
        at = (size_t)(place - text.ptr);
    }
}
