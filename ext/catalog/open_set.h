/* The files and BLOBs that the tables show when they have no argument. */
#ifndef PROFVTAB_CATALOG_OPEN_SET_H
#define PROFVTAB_CATALOG_OPEN_SET_H

#include "catalog/source.h"

/* One call of prof_open. Its heap holds the paths, options and bytes of its sources. */
typedef struct Opening {
    Heap *heap;
    Text source;
    size_t open_count;
    struct Opening *next_unused;
} Opening;

typedef struct {
    Source source;
    Opening *opening; /* NULL once it is closed */
} OpenFile;

typedef struct {
    Heap *heap;
    ARRAY(OpenFile) files; /* in the order of opening */
    HashIndex by_real_path;
    size_t open_count;
    Opening *unused; /* running statements may still borrow from these */
} OpenSet;

/* An opening stays among the unused until open_set_add has taken it. */
Opening *open_set_begin(OpenSet *set, Text source);
/* Adds all the sources or, if it fails, none. One that is open already keeps its place. */
void open_set_add(OpenSet *set, Opening *opening, const Sources *sources);

/* The next open entry for the probe's path, or NULL. */
HashProbe open_set_probe(const OpenSet *set, const char *real_path);
OpenFile *open_set_next(const OpenSet *set, HashProbe *probe, const char *real_path);

/* The bytes of an open BLOB, or NO_TEXT. */
Text open_set_bytes(const OpenSet *set, const char *name);

void open_set_close(OpenSet *set, OpenFile *file);

/* Frees what closed files have left. Only while no statement is running. */
void open_set_sweep(OpenSet *set);

#endif
