#include "symbols/store.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    WAIT_NANOSECONDS = 100 * 1000,
    KEPT_SHARE_DIVISOR = 2, /* of max_memory_mb */
};

struct SymbolStore {
    atomic_bool is_in_use; /* and no mutex, since a wait must see interrupts */
    pid_t process;
    StoredFiles files;
};

static void empty_store(SymbolStore *store) {
    heap_release(store->files.heap);
    store->files = (StoredFiles){0};
}

/* After a fork, one of the parent's workers may have left it half written. */
static void end_store(void *argument) {
    SymbolStore *store = argument;
    if (!atomic_load(&store->is_in_use)) {
        empty_store(store);
    }
}

SymbolStore *symbol_store_new(Heap *owner) {
    SymbolStore *store = heap_resource(owner, sizeof *store, end_store);
    atomic_init(&store->is_in_use, false);
    store->process = getpid();
    return store;
}

bool symbol_store_is_lost(const SymbolStore *store) {
    return store->process != getpid();
}

typedef struct {
    SymbolStore *store;
    Task *task;
    void (*work)(StoredFiles *, void *);
    void *argument;
} StoreUse;

static void run_use(void *argument) {
    const StoreUse *use = argument;
    StoredFiles *files = &use->store->files;
    if (files->heap &&
        heap_size(files->heap) + files->dwarf_size > use->task->memory_limit / KEPT_SHARE_DIVISOR) {
        empty_store(use->store);
    }
    if (!files->heap) {
        files->heap = heap_new(use->task);
    }
    heap_set_task(files->heap, use->task);
    use->work(files, use->argument);
}

void symbol_store_use(SymbolStore *store, Task *task, void (*work)(StoredFiles *, void *),
                      void *argument) {
    while (atomic_exchange(&store->is_in_use, true)) {
        task_poll(task);
        (void)nanosleep(&(struct timespec){.tv_nsec = WAIT_NANOSECONDS}, NULL);
    }
    StoreUse use = {store, task, work, argument};
    bool has_succeeded = task_try(task, run_use, &use);
    if (!has_succeeded) {
        empty_store(store);
    }
    atomic_store(&store->is_in_use, false);
    if (!has_succeeded) {
        task_fail_again(task);
    }
}

StoredFile *stored_file(StoredFiles *files, const FileStamp *stamp) {
    uint64_t hash = hash_mix(hash_mix(0, stamp->device), stamp->inode);
    HashProbe probe = hash_probe(&files->index, hash);
    for (uint32_t id; hash_next(&probe, &id);) {
        if (stamp_equal(&files->files.items[id]->stamp, stamp)) {
            return files->files.items[id];
        }
    }
    StoredFile *file = HEAP_NEW(files->heap, StoredFile);
    file->stamp = *stamp;
    hash_insert(files->heap, &files->index, hash, (uint32_t)files->files.count);
    array_append(files->heap, &files->files, file);
    return file;
}
