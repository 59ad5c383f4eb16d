/* Finding the signs of all formats in one pass. */
#ifndef PROFVTAB_READ_SIGNS_H
#define PROFVTAB_READ_SIGNS_H

#include "read/registry.h"

typedef struct SignTable SignTable;

typedef struct {
    size_t offset;
    uint32_t format; /* in the registry */
} Sighting;

typedef ARRAY(Sighting) Sightings;

/* Of the formats that take part. */
SignTable *sign_table_new(Heap *heap, const Format *named);

/* Adds, in order, the signs that start in the first `size` bytes of `text`. */
void find_signs(const SignTable *table, Text text, size_t size, Heap *heap, Sightings *sightings);

#endif
