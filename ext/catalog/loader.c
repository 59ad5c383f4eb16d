#include "catalog/loader.h"

enum {
    READS_BEFORE_READING_AHEAD = 2,
    READ_AHEAD_SHARE_DIVISOR = 16, /* of cache_mb */
    LITTLE_OF_THE_CACHE = 16 * MIB,
};

void loader_stop_reading_ahead(Loader *loader) {
    if (loader->reads_in_order) {
        loader->snapshot->catalog->progress.files_to_come = 0;
    }
    heap_free(loader->heap, loader->ahead);
    loader->ahead = NULL;
    loader->next_to_queue = 0;
    loader->reads_in_order = 0;
}

/* `ahead` may be NULL. */
static void release_documents(Loader *loader, ReadAhead *ahead) {
    Cache *cache = &loader->snapshot->catalog->cache;
    if (loader->keeps_little && loader->has_read_entry && cache->size > LITTLE_OF_THE_CACHE) {
        Document *spent = cache_take_out(cache, loader->entry);
        if (spent && ahead) {
            read_ahead_give_back(ahead, spent);
        } else if (spent) {
            heap_release(spent->heap);
        }
    } else {
        cache_release(cache, loader->entry);
    }
    loader->has_read_entry = false;
    loader->entry = NULL;
    loader->entry_slot = NULL;
    heap_release(loader->unclaimed ? loader->unclaimed->heap : NULL);
    loader->unclaimed = NULL;
}

void loader_release(Loader *loader) {
    release_documents(loader, NULL);
}

static ReadRequest request_for(Snapshot *snapshot, const Source *source, Text bytes, int threads) {
    if (!snapshot->symbol_store) {
        snapshot->symbol_store = symbol_store_new(snapshot->heap);
    }
    return (ReadRequest){
        .path = source->is_blob ? NULL : source->file.real_path,
        .root = snapshot->catalog->root,
        .is_stream = source->file.is_stream,
        .bytes = bytes,
        .format = source->options->format,
        .threads = threads,
        .symbols = snapshot_symbol_options(source),
        .symbol_store = snapshot->symbol_store,
        .is_in_blob = source_is_in_blob(source),
    };
}

/* If the source is in an archive, points the request at its bytes or returns why it cannot. */
static const char *find_member(Catalog *catalog, const Source *source, ReadRequest *request) {
    Text path = source_archive(source);
    if (path.len == 0) {
        return NULL;
    }
    const ShelvedArchive *shelved = source_is_in_blob(source)
                                        ? shelf_blob(&catalog->shelf, path, NO_TEXT)
                                        : shelf_file(&catalog->shelf, catalog->root, path);
    if (!shelved || !shelved->archive) {
        return shelved ? shelved->fault : "its archive can no longer be read; check the path";
    }
    const MemberList *list = &shelved->archive->list;
    StringId id = strings_find(&list->names, text_of(source->file.real_path + path.len + 1));
    if (id == NO_STRING || list->members.items[id - 1].is_special) {
        return "the archive no longer has this file; open the archive again";
    }
    request->member = shelved->archive->contents.items[id - 1];
    request->member_stamp = shelved->stamp;
    request->member_stamp.is_regular = request->member_stamp.is_of_member = true;
    request->member_stamp.modified = list->members.items[id - 1].modified;
    return NULL;
}

static bool is_worth_reading_ahead(const Catalog *catalog, const Source *source) {
    return !source_has_problem(source) && !source->is_blob && !source->file.is_special &&
           !source->file.is_stream && !cache_first(&catalog->cache, source->file.real_path);
}

/* Runs no further ahead than it has come, so that a LIMIT wastes at most as much as it uses. */
static void queue_next_files(Loader *loader, const Scope *scope, uint32_t slot) {
    Catalog *catalog = loader->snapshot->catalog;
    int threads = (int)catalog->settings.values[SETTING_THREADS];
    uint32_t reads = ++loader->reads_in_order;
    if (threads == 1 || reads < READS_BEFORE_READING_AHEAD) {
        return;
    }
    if (loader->next_to_queue <= slot) {
        loader->next_to_queue = slot + 1;
    }
    size_t window = reads < READ_AHEAD_CAPACITY ? reads : READ_AHEAD_CAPACITY;
    size_t waiting = loader->ahead ? read_ahead_count(loader->ahead) : 0;
    for (; waiting < window && loader->next_to_queue < scope->slot_count; loader->next_to_queue++) {
        const Source *source = &scope->slots[loader->next_to_queue].source;
        ReadRequest request = request_for(loader->snapshot, source, NO_TEXT, 1);
        if (!is_worth_reading_ahead(catalog, source) || find_member(catalog, source, &request)) {
            continue;
        }
        if (!loader->ahead) {
            size_t cache_size = settings_bytes(&catalog->settings, SETTING_CACHE_MB);
            loader->ahead =
                read_ahead_start(loader->heap, threads - 1, cache_size / READ_AHEAD_SHARE_DIVISOR);
        }
        read_ahead_queue(loader->ahead, loader->next_to_queue, request);
        waiting++;
    }
}

static Text bytes_of(const Catalog *catalog, const Source *source, Text blob) {
    if (blob.ptr || source->bytes.ptr) {
        return blob.ptr ? blob : source->bytes;
    }
    return open_set_bytes(&catalog->open_set, source->file.real_path);
}

void fail_as_changed(Task *task, const Source *source) {
    task_fail(task,
              "%s: it changed during the statement, after the cache had dropped it; run the "
              "statement again, or raise cache_mb",
              source->file.path);
}

static const char *read_slot(Loader *loader, Scope *scope, uint32_t at, Text blob,
                             bool is_in_order) {
    Catalog *catalog = loader->snapshot->catalog;
    const Slot *slot = &scope->slots[at];
    const Source *source = &slot->source;
    Text bytes = source->is_blob ? bytes_of(catalog, source, blob) : NO_TEXT;
    if (source->is_blob && !bytes.ptr) {
        return "this BLOB is not in the cache with these options; pass the BLOB itself, or "
               "prof_open it";
    }
    if (source->file.is_stream && cache_first(&catalog->cache, source->file.real_path)) {
        return "this pipe was read before as another format, or with other symbols; give the same "
               "format and symbols every time";
    }
    if (is_in_order) {
        queue_next_files(loader, scope, at);
        catalog->progress.files_to_come = scope->slot_count - at - 1;
    }
    loader->unclaimed = loader->ahead ? read_ahead_take(loader->ahead, at) : NULL;
    if (!loader->unclaimed) {
        int threads = loader->ahead ? 1 : (int)catalog->settings.values[SETTING_THREADS];
        ReadRequest request = request_for(loader->snapshot, source, bytes, threads);
        const char *problem = find_member(catalog, source, &request);
        if (problem) {
            return problem;
        }
        loader->unclaimed = document_read(catalog->task, &request);
    }
    loader->entry = snapshot_add(loader->snapshot, slot->file, source, &loader->unclaimed);
    if (!loader->entry) {
        fail_as_changed(catalog->task, source);
    }
    loader->has_read_entry = !source->is_blob && !source->file.is_stream;
    return NULL;
}

const char *loader_load(Loader *loader, Scope *scope, uint32_t at, Text blob, bool is_in_order) {
    Slot *slot = &scope->slots[at];
    if (loader->entry_slot == slot) {
        return NULL;
    }
    if (slot->file == NO_ID) {
        slot->file = snapshot_file(loader->snapshot, &slot->source);
    }
    release_documents(loader, loader->ahead);
    loader->entry = snapshot_find(loader->snapshot, slot->file, &slot->source);
    const char *problem = loader->entry ? NULL : read_slot(loader, scope, at, blob, is_in_order);
    loader->entry_slot = problem ? NULL : slot;
    return problem;
}
