#include "catalog/shelf.h"

#include "source/endings.h"

typedef struct {
    Shelf *shelf;
    const char *root;
    const char *path; /* NULL for a BLOB */
    Text bytes;
    Heap *heap;
    FileStamp stamp;
    const Archive *archive;
} ArchiveJob;

static void load(void *argument) {
    ArchiveJob *job = argument;
    Heap *scratch = heap_detached(task_scratch(heap_task(job->heap)));
    Stream *origin = job->path ? stream_of_file(scratch, job->root, job->path, false, &job->stamp)
                               : stream_of_bytes(scratch, job->bytes);
    job->archive =
        archive_load(job->heap, origin, (int)job->shelf->settings->values[SETTING_THREADS]);
}

static ShelvedArchive *shelve(const ArchiveJob *job, Text name, const char *fault) {
    Shelf *shelf = job->shelf;
    Heap *heap = job->archive ? job->heap : heap_child(shelf->heap);
    ShelvedArchive *shelved = HEAP_NEW(heap, ShelvedArchive);
    *shelved = (ShelvedArchive){.archive = job->archive,
                                .stamp = job->stamp,
                                .heap = heap,
                                .root = job->root,
                                .statement = shelf->statement,
                                .older = shelf->newest};
    shelf->newest = shelved;
    shelved->fault = fault ? heap_string(heap, text_of(fault)) : NULL;
    if (!shelf->index_heap) {
        shelf->index_heap = heap_child(shelf->heap);
    }
    array_pad(shelf->index_heap, &shelf->by_name, shelf->names.texts.count + 1, NULL);
    shelved->name = strings_intern(shelf->index_heap, &shelf->names, name);
    shelf->by_name.items[shelved->name - 1] = shelved;
    return shelved;
}

static ShelvedArchive *read_onto_shelf(ArchiveJob *job, Text name) {
    Task *task = heap_task(job->shelf->heap);
    job->heap = heap_child(job->shelf->heap);
    size_t size_before = heap_size(job->heap);
    bool succeeded = task_try(task, load, job);
    if (job->archive) {
        return shelve(job, name, NULL);
    }
    bool has_begun = heap_size(job->heap) > size_before;
    heap_release(job->heap);
    if (!succeeded && fault_is_fatal(task->fault.kind)) {
        task_fail_again(task);
    }
    /* What fails before it shows itself an archive is left to be read, and to fail, as a file. */
    return has_begun || (!succeeded && job->path && has_archive_ending(name))
               ? shelve(job, name, task->fault.message)
               : NULL;
}

static ShelvedArchive *find_shelved(const Shelf *shelf, Text name) {
    StringId id = strings_find(&shelf->names, name);
    return id == NO_STRING ? NULL : shelf->by_name.items[id - 1];
}

ShelvedArchive *shelf_file(Shelf *shelf, const char *root, Text real_path) {
    ShelvedArchive *shelved = find_shelved(shelf, real_path);
    bool is_usable = shelved && shelved->root == root;
    if (is_usable && shelved->statement == shelf->statement) {
        return shelved;
    }
    const char *path = heap_string(task_scratch(heap_task(shelf->heap)), real_path);
    if (is_usable && shelved->archive && stamp_is_current(&shelved->stamp, path)) {
        shelved->statement = shelf->statement;
        return shelved;
    }
    return read_onto_shelf(&(ArchiveJob){.shelf = shelf, .root = root, .path = path}, real_path);
}

ShelvedArchive *shelf_blob(Shelf *shelf, Text name, Text bytes) {
    ShelvedArchive *shelved = find_shelved(shelf, name);
    if (!bytes.ptr || (shelved && shelved->archive)) {
        return shelved;
    }
    return read_onto_shelf(&(ArchiveJob){.shelf = shelf, .bytes = bytes}, name);
}

static void let_go(void *place) {
    (*(ShelvedArchive **)place)->holders--;
}

void shelf_hold(ShelvedArchive *shelved, Heap *owner) {
    ShelvedArchive **place = heap_resource(owner, sizeof(void *), let_go);
    *place = shelved;
    shelved->holders++;
}

void shelf_sweep(Shelf *shelf, size_t size) {
    bool is_full = heap_size(shelf->heap) > size;
    for (ShelvedArchive **link = &shelf->newest; *link;) {
        ShelvedArchive *shelved = *link;
        bool is_latest = shelved->name && shelf->by_name.items[shelved->name - 1] == shelved;
        if (shelved->holders || (is_latest && !is_full)) {
            link = &shelved->older;
            continue;
        }
        if (is_latest) {
            shelf->by_name.items[shelved->name - 1] = NULL;
        }
        *link = shelved->older;
        heap_release(shelved->heap);
    }
    if (!shelf->newest) {
        heap_release(shelf->index_heap);
        *shelf = (Shelf){
            .heap = shelf->heap, .settings = shelf->settings, .statement = shelf->statement};
    }
}
