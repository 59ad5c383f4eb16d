#include "read/document.h"

#include "read/detect.h"
#include "stream/archive.h"
#include "symbols/naming.h"
#include "text/content.h"

typedef struct {
    Task *task;
    const ReadRequest *request;
    Heap *heap;
    Document *document;
    Heap *scratch;
    Input *input;
    SymbolSearch *search;
} DocumentJob;

/* Damage below the reader does not say which profile it has hit, so it counts for each. */
static void note_damage(const Input *input, Profile *profile) {
    if (input_cut_packing(input)) {
        profile_lose(profile, NO_POSITION,
                     "the %s data is cut off; the rest of the file is missing",
                     input_cut_packing(input));
    }
    if (input_has_nuls(input)) {
        profile_lose(profile, NO_POSITION,
                     "the text has NUL bytes, so a part of it is wiped or in another encoding; "
                     "that part is left out");
    }
}

static void read_detected(const DocumentJob *job, Heap *heap, Detection detection) {
    Document *document = job->document;
    /* What had only a weak bid was the log around this one. */
    if (document->is_weak) {
        document->profiles.count = document->formats.count = 0;
    }
    document->is_weak = detection.is_weak && !job->request->format;
    Reading reading = {
        .task = job->task,
        .input = detection.input,
        .scratch = heap,
        .threads = job->request->threads,
        .format = detection.format,
        .document = document,
        .request = job->request,
        .search = job->search,
    };
    detection.format->read(&reading);
}

/* Else a tar of reports would pass for a log. */
static void refuse_archive(const DocumentJob *job) {
    (void)input_need(job->input, ARCHIVE_HEAD_SIZE);
    if (!starts_an_archive(input_window(job->input))) {
        return;
    }
    const char *advice = "to read what is in it, name it with a slash after it";
    if (job->request->member) {
        advice = "it is inside another, so unpack that first";
    } else if (job->request->is_stream) {
        advice = "save it to a file, or pass it as a BLOB";
    }
    task_fail_at(job->task, FAULT_NOT_PROFILE, NO_POSITION, "this is an archive; %s", advice);
}

static void refuse_bzip2(const DocumentJob *job) {
    Text head = input_window(job->input);
    /* A digit for the size of its blocks stands between the two magic numbers. */
    if (text_take_prefix(&head, "BZh") && head.len &&
        text_starts_with(text_from(head, 1), "1AY&SY")) {
        task_fail_at(job->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is packed with bzip2, which is not read; unpack it first");
    }
}

static void read_content(void *argument) {
    const DocumentJob *job = argument;
    refuse_archive(job);
    refuse_bzip2(job);
    Detector *detector = detector_new(job->scratch, job->input, job->request->format);
    Heap *heap = heap_child(job->scratch);
    Detection detection = detect_next(detector, heap);
    const Format *first = detection.format;
    bool will_split = first->splits && detection.input == job->input;
    if (job->request->threads > 1 && !will_split) {
        input_read_ahead(job->input);
    }
    do {
        read_detected(job, heap, detection);
        heap_release(heap);
        heap = heap_child(job->scratch);
        detection = detect_next(detector, heap);
    } while (detection.format);
    job->document->digest = input_finish(job->input);
    if (!job->document->profiles.count) {
        task_fail_at(job->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a profile in the %s format; check the file%s", first->name,
                     job->request->format ? ", or leave format= out to have it detected" : "");
    }
}

/* Whatever a reader finds wrong with packed data that is cut off, the cut is the cause. */
static _Noreturn void fail_with_cause(Task *task, const Input *input) {
    if (input_cut_packing(input) && !fault_is_fatal(task->fault.kind)) {
        task_fail(task, "the %s data is cut off; get the whole file", input_cut_packing(input));
    }
    task_fail_again(task);
}

static SymbolSearch symbol_search(const DocumentJob *job) {
    const ReadRequest *request = job->request;
    return (SymbolSearch){
        .options = request->symbols,
        .root = request->root,
        .store = request->symbol_store,
        .recording = request->is_in_blob ? NULL : &job->document->stamp,
        .heap = job->scratch,
        .basis_heap = job->document->profiles_heap,
        .basis = &job->document->symbol_basis,
    };
}

static void read_profiles(void *argument) {
    DocumentJob *job = argument;
    Document *document = job->document;
    Heap *scratch = job->scratch = heap_child(task_scratch(job->task));
    SymbolSearch search = symbol_search(job);
    job->search = &search;
    job->input = input_open(scratch, request_open(job->request, scratch, &document->stamp));
    if (!task_try(job->task, read_content, job)) {
        fail_with_cause(job->task, job->input);
    }
    for (size_t i = 0; i < document->profiles.count; i++) {
        Profile *profile = document->profiles.items[i];
        note_damage(job->input, profile);
        if (profile->addresses) {
            name_addresses(&search, profile);
        }
    }
    job->search = NULL;
    heap_release(scratch);
    for (size_t i = 0; i < document->profiles.count; i++) {
        task_poll(job->task);
        profile_finish(document->profiles.items[i]);
    }
}

/* Half a profile is never shown, and its memory may be needed for the message. */
static void keep_only_fault(Document *document, const Fault *fault) {
    heap_release(document->profiles_heap);
    *document = (Document){
        .heap = document->heap,
        .is_weak = document->is_weak,
        .stamp = document->stamp,
        .fault = fault->kind,
        .fault_position = fault->position,
        .fault_message = heap_string(document->heap, text_of(fault->message)),
    };
}

static void fill_document(void *argument) {
    DocumentJob *job = argument;
    Document *document = HEAP_NEW(job->heap, Document);
    document->heap = job->heap;
    document->profiles_heap = heap_child(job->heap);
    document->fault_position = NO_POSITION;
    job->document = document;
    if (task_try(job->task, read_profiles, job)) {
        return;
    }
    if (fault_is_fatal(job->task->fault.kind)) {
        task_fail_again(job->task);
    }
    keep_only_fault(document, &job->task->fault);
}

Document *document_read(Task *task, const ReadRequest *request) {
    DocumentJob job = {.task = task, .request = request, .heap = heap_new(task)};
    if (!task_try(task, fill_document, &job)) {
        heap_release(job.heap);
        task_fail_again(task);
    }
    return job.document;
}
