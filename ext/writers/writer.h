/* A writer turns rows into a file. It sees no SQLite: ext/sqlite makes an aggregate of each. */
#ifndef PROFVTAB_WRITERS_WRITER_H
#define PROFVTAB_WRITERS_WRITER_H

#include "base/buffer.h"

enum {
    MOST_WRITER_TEXTS = 2,
    MOST_WRITER_VALUES = 2,
};

/* An aggregate's arguments, before its options. */
typedef struct {
    Text texts[MOST_WRITER_TEXTS];     /* NO_TEXT for NULL; any bytes, valid only during the call */
    double values[MOST_WRITER_VALUES]; /* NAN for NULL, and otherwise finite */
} WriterRow;

typedef struct {
    const char *name;
    int text_count;
    int value_count;
    bool has_options;
    bool is_binary;

    /* `options` are the first row's, and NO_TEXT if there are none or there is no row. */
    void *(*begin)(Heap *heap, Text options);
    void (*add)(void *state, const WriterRow *row);
    void (*finish)(void *state, Buffer *out);
} Writer;

#endif
