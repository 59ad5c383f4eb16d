#include "catalog/snapshot.h"

#include <limits.h>
#include <stdio.h>

enum {
    /* Two scans of more than the cache holds are still linear. More are likely a join, which
     * would read a file again for every row. */
    READS_BEFORE_PINNING = 3,
    UNSEEN_SHARE_DIVISOR = 4,
    FEW_SPARE_VIEWS = 3,
    MANY_SPARE_VIEWS = 256,
    CROWDED_SHARE_DIVISOR = 4, /* of max_memory_mb, which a document shares with its views */
};

static void end_snapshot(void *argument) {
    Snapshot *snapshot = argument;
    Catalog *catalog = snapshot->catalog;
    for (size_t i = 0; i < snapshot->versions.count; i++) {
        cache_release(&catalog->cache, snapshot->versions.items[i].pinned);
    }
    heap_release(snapshot->heap);
    catalog->snapshot_count--;
    catalog->progress.files_to_come = 0;
}

Snapshot *snapshot_begin(Catalog *catalog, Heap *owner) {
    Snapshot *snapshot = heap_resource(owner, sizeof *snapshot, end_snapshot);
    snapshot->catalog = catalog;
    catalog->snapshot_count++;
    catalog->shelf.statement++;
    snapshot->first_serial = catalog->cache.last_serial + 1;
    snapshot->heap = heap_new(catalog->task);
    snapshot->notices.heap = snapshot->heap;
    snapshot->notices.lists_all = catalog->settings.values[SETTING_WARNINGS] == WARNINGS_ALL;
    return snapshot;
}

SymbolOptions snapshot_symbol_options(const Source *source) {
    SymbolOptions options = source->options->symbols;
    if (!options.is_chosen && !source->is_blob && !source_is_in_blob(source)) {
        options.place = SYMBOLS_AUTO;
    }
    return options;
}

uint32_t snapshot_file(Snapshot *snapshot, const Source *source) {
    StringId id =
        strings_intern(snapshot->heap, &snapshot->real_paths, text_of(source->file.real_path));
    array_pad(snapshot->heap, &snapshot->versions, id, (FileVersion){0});
    return id - 1;
}

static uint64_t content_of(const Document *document) {
    return document->fault ? 0 : hash_string(document->digest.hex);
}

static bool was_read_as(const CacheEntry *entry, const Format *format) {
    const Document *document = entry->document;
    bool is_all_of_it = format && !document->fault && !document->is_weak;
    for (size_t i = 0; i < document->formats.count && is_all_of_it; i++) {
        is_all_of_it = strcmp(document->formats.items[i]->name, format->name) == 0;
    }
    return entry->forced == format || is_all_of_it;
}

static bool is_current(const Snapshot *snapshot, const CacheEntry *entry, const Source *source) {
    if (entry->is_kept || entry->serial >= snapshot->first_serial) {
        return true;
    }
    /* An error may have come from a limit or from the system, so it is worth another try. */
    if (entry->document->fault == FAULT_ERROR) {
        return false;
    }
    if (source->is_blob || source_is_in_blob(source)) {
        return true;
    }
    const char *path = source->file.real_path;
    char archive[PATH_MAX];
    if (source->file.archive_length) {
        (void)snprintf(archive, sizeof archive, "%.*s", (int)source->file.archive_length, path);
        path = archive;
    }
    return stamp_is_current(&entry->document->stamp, path);
}

static bool suits(const Snapshot *snapshot, const FileVersion *version, const CacheEntry *entry,
                  const Source *source) {
    /* A pipe cannot be read again in another way. */
    bool is_only_choice = entry->is_kept && !source->options->format;
    if (!was_read_as(entry, source->options->format) && !is_only_choice) {
        return false;
    }
    const SymbolBasis *basis = &entry->document->symbol_basis;
    SymbolOptions symbols = snapshot_symbol_options(source);
    if (!symbol_basis_suits(basis, &symbols)) {
        return false;
    }
    if (version->serial == entry->serial) {
        return true;
    }
    const Catalog *catalog = snapshot->catalog;
    if (entry->serial < snapshot->first_serial && !entry->is_kept &&
        !symbol_basis_is_current(catalog->task, basis, catalog->root)) {
        return false;
    }
    if (version->content && !entry->document->fault) {
        return version->content == content_of(entry->document);
    }
    return is_current(snapshot, entry, source);
}

static void note_version(FileVersion *version, const CacheEntry *entry) {
    version->serial = entry->serial;
    if (!version->content) {
        version->content = content_of(entry->document);
    }
}

CacheEntry *snapshot_find(Snapshot *snapshot, uint32_t file, const Source *source) {
    Cache *cache = &snapshot->catalog->cache;
    FileVersion *version = &snapshot->versions.items[file];
    CacheEntry *entry = cache_first(cache, source->file.real_path);
    while (entry && !suits(snapshot, version, entry, source)) {
        entry = cache_next(entry);
    }
    if (entry) {
        note_version(version, entry);
        cache_hold(cache, entry);
        /* Documents grow even while none is read. */
        cache_shrink_to(cache, settings_bytes(&snapshot->catalog->settings, SETTING_CACHE_MB));
    }
    return entry;
}

static void forget_older_versions(Cache *cache, const CacheEntry *newest) {
    for (CacheEntry *entry = cache_next(newest), *next = NULL; entry; entry = next) {
        next = cache_next(entry);
        const SymbolBasis *basis = &entry->document->symbol_basis;
        if (entry->forced == newest->forced &&
            (!basis->has_addresses ||
             symbol_basis_suits(&newest->document->symbol_basis, &basis->options))) {
            cache_forget(cache, entry);
        }
    }
}

static void pin_if_read_often(Snapshot *snapshot, FileVersion *version, CacheEntry *entry) {
    Catalog *catalog = snapshot->catalog;
    if (++version->reads < READS_BEFORE_PINNING || version->pinned ||
        snapshot->pinned_size + entry->size > catalog->task->memory_limit) {
        return;
    }
    cache_hold(&catalog->cache, entry);
    version->pinned = entry;
    snapshot->pinned_size += entry->size;
}

/* The statement's list of files and the documents being read ahead count against cache_mb too, and
 * so does what malloc wastes. Its indexes may not crowd the cache out altogether. */
static void make_room(const Snapshot *snapshot) {
    Catalog *catalog = snapshot->catalog;
    size_t room = settings_bytes(&catalog->settings, SETTING_CACHE_MB);
    room -= room / UNSEEN_SHARE_DIVISOR;
    size_t own_size = heap_size(snapshot->heap);
    cache_shrink_to(&catalog->cache, own_size < room / 2 ? room - own_size : room / 2);
}

CacheEntry *snapshot_add(Snapshot *snapshot, uint32_t file, const Source *source,
                         Document **document) {
    Catalog *catalog = snapshot->catalog;
    FileVersion *version = &snapshot->versions.items[file];
    const Format *format = source->options->format;
    /* Failing to read as a forced format says nothing of the content. */
    bool is_comparable = version->content && !(format && (*document)->fault);
    if (is_comparable && version->content != content_of(*document)) {
        return NULL;
    }
    CacheEntry *entry = cache_add(&catalog->cache, source->file.real_path, format, document);
    entry->is_kept = source->file.is_stream;
    note_version(version, entry);
    pin_if_read_often(snapshot, version, entry);
    /* Another statement that is still running may need the version that it began with. */
    if (catalog->snapshot_count == 1) {
        forget_older_versions(&catalog->cache, entry);
    }
    make_room(snapshot);
    return entry;
}

size_t snapshot_spare_views(Snapshot *snapshot, CacheEntry *entry, bool do_options_recur) {
    Catalog *catalog = snapshot->catalog;
    cache_measure(&catalog->cache, entry);
    if (catalog->cache.size > settings_bytes(&catalog->settings, SETTING_CACHE_MB) ||
        entry->size > catalog->task->memory_limit / CROWDED_SHARE_DIVISOR) {
        return 0;
    }
    return do_options_recur ? MANY_SPARE_VIEWS : FEW_SPARE_VIEWS;
}
