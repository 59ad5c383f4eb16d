#include "read/document.h"

#include "read/detect.h"
#include "read/other_reports.h"
#include "text/content.h"

typedef struct {
    Task *task;
    const ReadRequest *request;
    Heap *heap;
    Document *document;
    Reading *reading;
} Job;

Profile *reading_add_profile(Reading *reading, bool has_stacks) {
    Document *document = reading->document;
    Profile *profile = profile_new(document->profiles_heap, has_stacks);
    array_append(document->profiles_heap, &document->profiles, profile);
    return profile;
}

static Stream *open_origin(const Job *job, Heap *scratch) {
    const ReadRequest *request = job->request;
    Heap *heap = heap_detached(scratch);
    if (!request->path) {
        return stream_of_bytes(heap, request->bytes);
    }
    return stream_of_file(heap, request->root, request->path, request->is_stream,
                          &job->document->stamp);
}

static OtherReports *others_of(Reading *reading) {
    if (!reading->others) {
        reading->others = other_reports_new(reading->scratch, reading->document->format);
    }
    return reading->others;
}

void reading_pass_over(Reading *reading, Text line) {
    if (reading->seeks_others) {
        other_reports_add_line(others_of(reading), line);
    }
}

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

/* Readers of reports in logs go through all the text, and pass over what is not theirs. The others
 * say what they pass over, or stop where their report does. */
static Digest read_to_end(Reading *reading, const Format *format) {
    if (reading->seeks_others && format->can_be_deep_in_text) {
        other_reports_watch(others_of(reading), reading->input);
    }
    format->read(reading);
    if (reading->seeks_others && !format->can_be_deep_in_text) {
        other_reports_watch(others_of(reading), reading->input);
    }
    Digest digest = input_finish(reading->input);
    if (reading->document->profiles.count && reading->others) {
        other_reports_warn(reading->others, reading->document->profiles.items[0]);
    }
    return digest;
}

static void read_content(void *argument) {
    const Job *job = argument;
    Document *document = job->document;
    Reading *reading = job->reading;
    document->format = detect_format(reading->scratch, reading->input, job->request->format);
    if (reading->threads > 1) {
        input_read_ahead(reading->input);
    }
    document->digest = read_to_end(reading, document->format);
    if (!document->profiles.count) {
        task_fail_at(job->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a profile in the %s format; check the file%s",
                     document->format->name,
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

static void read_profiles(void *argument) {
    Job *job = argument;
    Document *document = job->document;
    Heap *scratch = heap_child(task_scratch(job->task));
    Reading *reading = job->reading = HEAP_NEW(scratch, Reading);
    *reading = (Reading){
        .task = job->task,
        .input = input_open(scratch, open_origin(job, scratch)),
        .scratch = scratch,
        .threads = job->request->threads,
        .document = document,
        .seeks_others = !job->request->format,
    };
    if (!task_try(job->task, read_content, job)) {
        fail_with_cause(job->task, reading->input);
    }
    for (size_t i = 0; i < document->profiles.count; i++) {
        note_damage(reading->input, document->profiles.items[i]);
    }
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
        .format = document->format,
        .stamp = document->stamp,
        .fault = fault->kind,
        .fault_position = fault->position,
        .fault_message = heap_string(document->heap, text_of(fault->message)),
    };
}

static void fill_document(void *argument) {
    Job *job = argument;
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
    Job job = {.task = task, .request = request, .heap = heap_new(task)};
    if (!task_try(task, fill_document, &job)) {
        heap_release(job.heap);
        task_fail_again(task);
    }
    return job.document;
}
