#include "catalog/catalog.h"

#include "catalog/container.h"
#include "catalog/file_fault.h"
#include "catalog/scan.h"
#include "source/resolve.h"
#include "source/system_error.h"

enum {
    SHELF_SHARE_DIVISOR = 4 /* of cache_mb */
};

void catalog_init(Catalog *catalog, Heap *heap) {
    *catalog = (Catalog){
        .task = heap_task(heap),
        .settings = settings_default(container_memory_limit("")),
        .cache.heap = heap,
        .open_set.heap = heap,
    };
    catalog->task->memory_limit = settings_bytes(&catalog->settings, SETTING_MAX_MEMORY_MB);
    catalog->shelf.heap = heap_detached(heap);
    catalog->shelf.settings = &catalog->settings;
}

void catalog_tidy(Catalog *catalog) {
    cache_shrink_to(&catalog->cache, settings_bytes(&catalog->settings, SETTING_CACHE_MB));
    if (catalog->snapshot_count == 0) {
        progress_settle(&catalog->progress);
        open_set_sweep(&catalog->open_set);
        shelf_sweep(&catalog->shelf,
                    settings_bytes(&catalog->settings, SETTING_CACHE_MB) / SHELF_SHARE_DIVISOR);
    }
}

void catalog_configure(Catalog *catalog, Setting setting, Text value) {
    Settings changed = catalog->settings;
    settings_set(catalog->task, &changed, setting, value);
    if (catalog->root && changed.values[setting] > catalog->settings.values[setting]) {
        task_fail(catalog->task, "with a root set, settings can only be lowered; set them first");
    }
    catalog->settings = changed;
    catalog->task->memory_limit = settings_bytes(&catalog->settings, SETTING_MAX_MEMORY_MB);
    catalog_tidy(catalog);
}

void catalog_set_root(Catalog *catalog, Text directory) {
    Task *task = catalog->task;
    if (directory.len == 0 || text_find_char(directory, '\0')) {
        task_fail(task, "the root must be a directory, and once set it cannot be lifted");
    }
    Buffer path = {.heap = task_scratch(task)};
    add_path_with_home(&path, directory);
    Target target = path_resolve(&path, catalog->root);
    if (target.kind != PATH_DIRECTORY) {
        fail_in_file(task, directory, NO_POSITION,
                     target.error ? system_error_message(target.error)
                                  : "this is not a directory; the root must be one");
    }
    if (!catalog->root || strcmp(catalog->root, buffer_string(&path)) != 0) {
        /* The old root is not freed: a worker may still be using it. */
        catalog->root = heap_string(catalog->cache.heap, buffer_text(&path));
        cache_forget_all(&catalog->cache);
    }
}

/* The text that stands for the source: for a BLOB, its name. */
static Text source_text(Task *task, SourceArgument source) {
    if (source.kind != SOURCE_BLOB) {
        return source.value;
    }
    Buffer name = {.heap = task_scratch(task)};
    add_blob_name(&name, source.value);
    return buffer_text(&name);
}

/* A BLOB is copied, so that it can be read again after the cache has dropped it. */
static void keep_bytes(Catalog *catalog, Opening *opening, Source *blob, Text bytes) {
    if (!bytes.ptr) {
        bytes = open_set_bytes(&catalog->open_set, blob->file.real_path);
    }
    if (!bytes.ptr) {
        task_fail(catalog->task, "%s: a BLOB cannot be opened by its name; pass the BLOB itself",
                  blob->file.path);
    }
    blob->bytes = heap_text(opening->heap, bytes);
}

/* A mistyped path should fail at once, and not every query after it. */
static void check_for_a_profile(Catalog *catalog, Text name, const Sources *sources) {
    Heap *scratch = task_scratch(catalog->task);
    Snapshot *snapshot = snapshot_begin(catalog, scratch);
    Scan *scan = scan_new(scratch, snapshot, FAULTS_FAIL_IF_NO_PROFILE);
    scan_all(scan, scope_of_sources(snapshot, name, *sources), NO_TEXT);
    scan_next(scan);
}

/* What prof_open and prof_close count. */
static bool is_a_file(const Source *source) {
    return !source_has_problem(source) && !source->file.is_special;
}

size_t catalog_open(Catalog *catalog, SourceArgument source, Text options) {
    catalog_tidy(catalog);
    Opening *opening = open_set_begin(&catalog->open_set, source_text(catalog->task, source));
    catalog->shelf.statement++;
    Sources sources =
        sources_expand(opening->heap, &catalog->shelf, opening->source, source_blob(source),
                       catalog->root, read_options_parse(opening->heap, options, NO_TEXT));
    sources_remove_repeats(catalog->task, &sources);
    size_t file_count = 0;
    for (size_t i = 0; i < sources.count; i++) {
        if (sources.items[i].is_blob) {
            keep_bytes(catalog, opening, &sources.items[i], source_blob(source));
        } else if (source_is_in_blob(&sources.items[i])) {
            Text name = source_archive(&sources.items[i]);
            shelf_hold(shelf_blob(&catalog->shelf, name, NO_TEXT), opening->heap);
        }
        file_count += is_a_file(&sources.items[i]);
    }
    check_for_a_profile(catalog, opening->source, &sources);
    open_set_add(&catalog->open_set, opening, &sources);
    return file_count;
}

/* Returns the number of files that this removes. */
static size_t close_file(Catalog *catalog, OpenFile *file) {
    const Source *source = &file->source;
    if (source->file.is_stream) {
        cache_forget_path(&catalog->cache, source->file.real_path);
    }
    open_set_close(&catalog->open_set, file);
    return is_a_file(source);
}

static size_t close_found(Catalog *catalog, const FoundFile *found) {
    OpenSet *set = &catalog->open_set;
    size_t closed = 0;
    HashProbe probe = open_set_probe(set, found->real_path);
    for (OpenFile *file = NULL; (file = open_set_next(set, &probe, found->real_path));) {
        if (found->part == 0 || found->part == file->source.file.part) {
            closed += close_file(catalog, file);
        }
    }
    if (found->is_stream) {
        cache_forget_path(&catalog->cache, found->real_path);
    }
    return closed;
}

/* Closes what was opened as `spelling`, or everything for NO_TEXT. This reaches deleted files. */
static size_t close_spelled(Catalog *catalog, Text spelling) {
    size_t closed = 0;
    for (size_t i = 0; i < catalog->open_set.files.count; i++) {
        OpenFile *file = &catalog->open_set.files.items[i];
        if (file->opening && (!spelling.ptr || text_equal(spelling, file->opening->source) ||
                              text_is(spelling, file->source.file.path))) {
            closed += close_file(catalog, file);
        }
    }
    return closed;
}

size_t catalog_close(Catalog *catalog, SourceArgument source) {
    size_t closed = 0;
    Text text = NO_TEXT;
    bool is_one_file = false;
    if (source.kind != SOURCE_OPEN_SET) {
        text = source_text(catalog->task, source);
        catalog->shelf.statement++;
        Sources sources = sources_expand(task_scratch(catalog->task), &catalog->shelf, text,
                                         NO_TEXT, catalog->root, NULL);
        for (size_t i = 0; i < sources.count; i++) {
            closed += close_found(catalog, &sources.items[i].file);
        }
        is_one_file = closed == 1 && sources.count == 1 && sources.items[0].file.is_named;
    }
    if (!is_one_file) {
        closed += close_spelled(catalog, text);
    }
    catalog_tidy(catalog);
    return closed;
}
