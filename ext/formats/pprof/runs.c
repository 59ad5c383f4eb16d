/* Keeps the stacks and labels of samples until what they refer to has been read. */
#include "formats/pprof/pprof.h"

enum {
    MOST_WAITING_BYTES = 64 * KIB
};

static inline void set_run(PprofFile *file, PprofRuns *runs, size_t sample, StringId run) {
    array_pad(file->heap, &runs->of_samples, sample, NO_STRING);
    array_append(file->heap, &runs->of_samples, run);
}

static void settle(PprofFile *file, PprofRuns *runs) {
    size_t count = runs->waiting_count;
    if (count == 0) {
        return;
    }
    Text texts[STRINGS_PER_BATCH];
    const char *next = runs->waiting_bytes.data;
    for (size_t i = 0; i < count; i++) {
        texts[i] = (Text){next, runs->waiting[i].size};
        next += texts[i].len;
    }
    StringId ids[STRINGS_PER_BATCH];
    strings_intern_batch(file->runs_heap, &runs->runs, texts, count, ids);
    for (size_t i = 0; i < count; i++) {
        array_pad(file->runs_heap, &runs->offsets, ids[i], runs->waiting[i].offset);
        set_run(file, runs, runs->waiting[i].sample, ids[i]);
    }
    runs->waiting_count = 0;
    runs->waiting_bytes.len = 0;
}

void pprof_add_run(PprofFile *file, PprofRuns *runs, size_t sample, Text bytes, int64_t offset) {
    if (bytes.len == 0) {
        return;
    }
    runs->waiting_bytes.heap = file->runs_heap;
    buffer_add(&runs->waiting_bytes, bytes);
    runs->waiting[runs->waiting_count++] = (PprofWaitingRun){sample, bytes.len, offset};
    if (runs->waiting_count == STRINGS_PER_BATCH || runs->waiting_bytes.len > MOST_WAITING_BYTES) {
        settle(file, runs);
    }
}

/* One id is found faster by its number than by its bytes. */
static void set_leaf(PprofFile *file, size_t sample, uint64_t id, Text bytes, int64_t offset) {
    PprofRuns *leaves = &file->leaves;
    StringId run = numbering_get(&file->leaf_runs, id);
    if (run == NO_ID) {
        run = strings_intern(file->runs_heap, &leaves->runs, bytes);
        array_append(file->runs_heap, &leaves->offsets, offset);
        numbering_put(file->heap, &file->leaf_runs, id, run);
    }
    set_run(file, leaves, sample, run);
}

void pprof_set_stack(PprofFile *file, size_t sample, Text ids, int64_t offset) {
    ProtoMessage run = {ids, {file->task, offset}};
    uint64_t leaf = 0;
    if (proto_next_varint(&run, &leaf)) {
        set_leaf(file, sample, leaf, text_between(ids.ptr, run.rest.ptr), offset);
        pprof_add_run(file, &file->callers, sample, run.rest, offset);
    }
}

void pprof_settle_runs(PprofFile *file) {
    settle(file, &file->callers);
    settle(file, &file->labels);
}

ProtoMessage pprof_run(const PprofFile *file, const PprofRuns *runs, StringId run) {
    return (ProtoMessage){strings_text(&runs->runs, run),
                          {file->task, runs->offsets.items[run - 1]}};
}
