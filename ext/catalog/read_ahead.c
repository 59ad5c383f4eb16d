#include "catalog/read_ahead.h"

#include "base/crew.h"

enum {
    LARGEST_GIVEN_BACK = MIB /* a larger document must make room at once */
};

typedef struct {
    uint32_t ticket;
    ReadRequest request;
    bool is_done;
    const Task *worker;    /* NULL if the caller has read it */
    uint64_t worker_bytes; /* for the progress line */
    Document *document;    /* NULL if reading it ran out of memory or descriptors */
} FileJob;

typedef struct {
    const Task *worker;
    Heap *heap;
} SpentDocument;

/* Jobs are numbered from 0 and kept in a ring: taken <= started <= queued. */
struct ReadAhead {
    Task *task;
    Crew *crew;
    size_t memory_budget;
    size_t waiting_size; /* of the documents that are done and not taken */
    size_t taken;
    size_t started;
    size_t queued;
    FileJob jobs[READ_AHEAD_CAPACITY];
    const Task *last_worker; /* of the document last taken */
    size_t spent_count;
    SpentDocument spent[READ_AHEAD_CAPACITY];
};

static FileJob *job_at(ReadAhead *ahead, size_t number) {
    return &ahead->jobs[number % READ_AHEAD_CAPACITY];
}

static bool can_start_job(const ReadAhead *ahead) {
    return ahead->started < ahead->queued && ahead->waiting_size <= ahead->memory_budget;
}

typedef struct {
    Task *task;
    FileJob *job;
} JobRun;

static void read_document(void *argument) {
    JobRun *run = argument;
    run->job->document = document_read(run->task, &run->job->request);
}

/* Called, and returns, with the lock held. */
static void run_next_job(ReadAhead *ahead, Task *task) {
    JobRun run = {task, job_at(ahead, ahead->started++)};
    crew_unlock(ahead->crew);
    uint64_t bytes_before = task->bytes_read;
    bool succeeded = task_try(task, read_document, &run);
    run.job->worker = task == ahead->task ? NULL : task;
    run.job->worker_bytes = run.job->worker ? task->bytes_read - bytes_before : 0;
    crew_lock(ahead->crew);
    run.job->is_done = true;
    if (succeeded) {
        ahead->waiting_size += heap_size(run.job->document->heap);
    }
    crew_wake_leader(ahead->crew);
}

/* NULL if there is none. */
static Heap *take_spent(ReadAhead *ahead, const Task *worker) {
    for (size_t i = 0; i < ahead->spent_count; i++) {
        SpentDocument spent = ahead->spent[i];
        if (spent.worker == worker) {
            ahead->spent[i] = ahead->spent[--ahead->spent_count];
            return spent.heap;
        }
    }
    return NULL;
}

static void work(Crew *crew, Task *task, void *argument) {
    ReadAhead *ahead = argument;
    crew_lock(crew);
    while (!crew_is_stopping(crew)) {
        Heap *spent = take_spent(ahead, task);
        if (spent) {
            crew_unlock(crew);
            heap_release(spent);
            crew_lock(crew);
        } else if (can_start_job(ahead)) {
            run_next_job(ahead, task);
        } else {
            crew_worker_wait(crew);
        }
    }
    crew_unlock(crew);
}

static void stop(void *argument) {
    ReadAhead *ahead = argument;
    /* After a fork, the parent's workers may have left any of this half written. */
    if (!crew_stop(ahead->crew)) {
        return;
    }
    for (size_t number = ahead->taken; number < ahead->started; number++) {
        Document *document = job_at(ahead, number)->document;
        heap_release(document ? document->heap : NULL);
    }
    for (size_t i = 0; i < ahead->spent_count; i++) {
        heap_release(ahead->spent[i].heap);
    }
}

ReadAhead *read_ahead_start(Heap *owner, int worker_count, size_t memory_budget) {
    ReadAhead *ahead = heap_resource(owner, sizeof *ahead, stop);
    ahead->task = heap_task(owner);
    ahead->memory_budget = memory_budget;
    crew_start(&ahead->crew, ahead->task, worker_count, work, ahead);
    return ahead;
}

size_t read_ahead_count(const ReadAhead *ahead) {
    return ahead->queued - ahead->taken;
}

void read_ahead_queue(ReadAhead *ahead, uint32_t ticket, ReadRequest request) {
    if (crew_is_lost(ahead->crew)) {
        return;
    }
    crew_lock(ahead->crew);
    *job_at(ahead, ahead->queued++) = (FileJob){.ticket = ticket, .request = request};
    crew_wake_workers(ahead->crew);
    crew_unlock(ahead->crew);
}

/* Rather than wait, the calling thread reads one of the files itself. */
static Document *take_oldest(ReadAhead *ahead) {
    Task *task = ahead->task;
    FileJob *job = job_at(ahead, ahead->taken);
    crew_lock(ahead->crew);
    while (!job->is_done) {
        if (!can_start_job(ahead)) {
            crew_leader_wait(ahead->crew);
            continue;
        }
        task->fault.kind = FAULT_NONE;
        run_next_job(ahead, task);
        if (task->fault.kind == FAULT_INTERRUPT) {
            crew_unlock(ahead->crew);
            task_fail_again(task);
        }
    }
    ahead->taken++;
    ahead->last_worker = job->worker;
    task->bytes_read += job->worker_bytes;
    Document *document = job->document;
    if (document) {
        ahead->waiting_size -= heap_size(document->heap);
        heap_set_task(document->heap, task);
    }
    crew_wake_workers(ahead->crew);
    crew_unlock(ahead->crew);
    return document;
}

Document *read_ahead_take(ReadAhead *ahead, uint32_t ticket) {
    if (crew_is_lost(ahead->crew)) {
        return NULL;
    }
    task_poll(ahead->task);
    while (ahead->taken < ahead->queued && job_at(ahead, ahead->taken)->ticket <= ticket) {
        bool is_wanted = job_at(ahead, ahead->taken)->ticket == ticket;
        Document *document = take_oldest(ahead);
        if (is_wanted) {
            return document;
        }
        heap_release(document ? document->heap : NULL);
    }
    return NULL;
}

/* Freeing a worker's blocks takes its lock in malloc, and both threads would sleep on that. */
void read_ahead_give_back(ReadAhead *ahead, Document *document) {
    Heap *heap = document->heap;
    if (ahead->last_worker && heap_size(heap) <= LARGEST_GIVEN_BACK && !crew_is_lost(ahead->crew)) {
        crew_lock(ahead->crew);
        if (ahead->spent_count < READ_AHEAD_CAPACITY) {
            ahead->spent[ahead->spent_count++] = (SpentDocument){ahead->last_worker, heap};
            heap = NULL;
        }
        crew_unlock(ahead->crew);
    }
    heap_release(heap);
}
