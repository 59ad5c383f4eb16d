/* A connection's archives. Workers read from them, so none is dropped while a statement runs. */
#ifndef PROFVTAB_CATALOG_SHELF_H
#define PROFVTAB_CATALOG_SHELF_H

#include "catalog/settings.h"
#include "stream/archive.h"

typedef struct ShelvedArchive ShelvedArchive;

struct ShelvedArchive {
    const Archive *archive; /* NULL if there is a fault */
    const char *fault;
    FileStamp stamp; /* zero for a BLOB */

    /* The rest is the shelf's own. */
    Heap *heap;
    StringId name;
    const char *root;
    uint64_t statement; /* the last that found it current */
    uint32_t holders;
    ShelvedArchive *older;
};

typedef struct {
    Heap *heap; /* a root heap, so max_memory_mb holds for all archives together */
    const Settings *settings;
    Heap *index_heap;
    StringTable names;
    ARRAY(ShelvedArchive *) by_name;
    ShelvedArchive *newest;
    uint64_t statement; /* raise it to have files checked for changes again */
} Shelf;

/* The archive at a real path, read if need be. NULL if the file is none. */
ShelvedArchive *shelf_file(Shelf *shelf, const char *root, Text real_path);

/* The same for a BLOB. Without its bytes, only one that is on the shelf is found. */
ShelvedArchive *shelf_blob(Shelf *shelf, Text name, Text bytes);

/* Keeps it until `owner` is released. */
void shelf_hold(ShelvedArchive *shelved, Heap *owner);

/* Drops old versions, and all that is not held if the shelf is over `size`. Only between
 * statements. */
void shelf_sweep(Shelf *shelf, size_t size);

#endif
