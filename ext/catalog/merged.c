#include "catalog/merged.h"

#include "analysis/merge/merge.h"
#include "catalog/file_fault.h"
#include "catalog/one_metric.h"

enum {
    KEPT_SHARE_DIVISOR = 4 /* of max_memory_mb */
};

struct MergeWork {
    Heap *heap;
    Merger *merger;
    OneMetric metric;
    size_t run_count;
    bool has_stacks;
    const Format *format; /* NULL if the runs differ in it */
    Tags tags;
};

static Merged *all_merged(Scope *scope, uint64_t variant) {
    static const char owner = 0;
    size_t count = scope_groups(scope)->count;
    void **all = view_attachment(&scope->shared, &owner, variant);
    if (!*all) {
        *all = HEAP_ARRAY(scope->shared.heap, Merged, count);
    }
    return *all;
}

Merged *merged_of(Scope *scope, size_t group, uint64_t variant) {
    return &all_merged(scope, variant)[group];
}

static void drop(Merged *merged) {
    heap_release(merged->document.heap);
    *merged = (Merged){0};
}

static void make_room(Scope *scope, uint64_t variant) {
    Heap *heap = scope->shared.heap;
    if (heap_size(heap) <= heap_task(heap)->memory_limit / KEPT_SHARE_DIVISOR) {
        return;
    }
    Merged *all = all_merged(scope, variant);
    for (size_t i = 0; i < scope_groups(scope)->count; i++) {
        if (all[i].holders == 0) {
            drop(&all[i]);
        }
    }
}

void merged_begin(Merged *merged, Scope *scope, uint64_t variant) {
    drop(merged); /* what a failed try has left */
    make_room(scope, variant);
    Heap *heap = heap_child(scope->shared.heap);
    Heap *work_heap = heap_child(heap);
    MergeWork *work = HEAP_NEW(work_heap, MergeWork);
    *work = (MergeWork){.heap = work_heap, .merger = merger_new(heap), .metric.heap = work_heap};
    *merged = (Merged){.document.heap = heap, .work = work};
}

static void take_first_run(MergeWork *work, const ScanItem *run) {
    work->has_stacks = run->view->profile->has_stacks;
    work->format = item_format(run);
    work->tags = tags_copy(work->heap, run->tags);
}

/* It changes when any run does, and is as new as the newest. */
static void add_to_identity(Document *merged, const ScanItem *run) {
    const Document *part = run->document;
    char both[2 * DIGEST_LENGTH];
    memcpy(both, merged->digest.hex, DIGEST_LENGTH);
    memcpy(both + DIGEST_LENGTH, part->digest.hex, DIGEST_LENGTH);
    merged->digest = digest_of((Text){both, sizeof both});
    if (part->stamp.is_regular && !time_is_earlier(part->stamp.modified, merged->stamp.modified)) {
        merged->stamp = part->stamp;
    }
}

void merged_add_run(Merged *merged, const ScanItem *run) {
    MergeWork *work = merged->work;
    if (work->run_count++ == 0) {
        take_first_run(work, run);
    }
    if (!one_metric_admit(&work->metric, run)) {
        return;
    }
    if (run->view->profile->has_stacks != work->has_stacks) {
        fail_in_file(heap_task(work->heap), run->name, NO_POSITION,
                     "a summary report cannot be merged with a profile that has stacks; merge each "
                     "kind by itself");
    }
    if (work->format && strcmp(work->format->name, item_format(run)->name) != 0) {
        work->format = NULL;
    }
    if (work->has_stacks && !run->document->profiles.items[run->place.part - 1]->has_stacks) {
        merger_note_estimate(work->merger);
    }
    tags_keep_shared(&work->tags, run->tags);
    add_to_identity(&merged->document, run);
    merger_add_run(work->merger, run->name, run->view->profile, run->view->metric);
}

void merged_finish(Merged *merged, bool takes_mean) {
    MergeWork *work = merged->work;
    Document *document = &merged->document;
    one_metric_check(&work->metric);
    if (work->run_count) {
        Profile *profile = merger_finish(work->merger, takes_mean);
        array_append(document->heap, &document->profiles, profile);
        array_append(document->heap, &document->formats, work->format);
        merged->tags = tags_as_json(document->heap, &work->tags);
    }
    heap_release(work->heap);
    merged->work = NULL;
}
