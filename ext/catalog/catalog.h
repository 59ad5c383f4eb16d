/* All that one connection knows of profiles. Nothing in this directory calls SQLite. */
#ifndef PROFVTAB_CATALOG_CATALOG_H
#define PROFVTAB_CATALOG_CATALOG_H

#include "catalog/cache.h"
#include "catalog/open_set.h"
#include "catalog/progress.h"
#include "catalog/settings.h"
#include "catalog/shelf.h"

typedef struct {
    Task *task;
    Settings settings;
    const char *root; /* see source/root.h */
    Cache cache;
    Shelf shelf;
    OpenSet open_set;
    Progress progress;
    size_t snapshot_count;
} Catalog;

/* Releasing `heap` frees the catalog. */
void catalog_init(Catalog *catalog, Heap *heap);

void catalog_configure(Catalog *catalog, Setting setting, Text value);

/* One way: a later root must lie inside the present one. */
void catalog_set_root(Catalog *catalog, Text directory);

/* prof_open and prof_close: each returns its number of files. */
size_t catalog_open(Catalog *catalog, SourceArgument source, Text options);
size_t catalog_close(Catalog *catalog, SourceArgument source);

/* Brings the cache back to its size, and frees what no statement can still need. */
void catalog_tidy(Catalog *catalog);

#endif
