/* The comments of `perf script --header`, as the members of a profile's `meta`. */
#ifndef PROFVTAB_FORMATS_PERF_HEADER_H
#define PROFVTAB_FORMATS_PERF_HEADER_H

#include "base/buffer.h"
#include "base/string_table.h"

typedef struct {
    StringTable keys;
    Buffer key;
    Buffer members;
    Buffer events;   /* the items of a JSON array */
    bool lacks_rule; /* the one that closes it */
} PerfHeader;

void perf_header_init(PerfHeader *header, Heap *heap);
void perf_header_read_line(PerfHeader *header, Text line);

/* `meta` must be empty. */
void perf_header_write(const PerfHeader *header, Buffer *meta);

#endif
