#include "base/crew.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKER_STACK_SIZE = 512 * KIB, /* nothing recurses on its input */
    LEADER_WAIT_NS = 10 * 1000 * 1000,
    NS_PER_SECOND = 1000 * 1000 * 1000,
};

typedef struct {
    pthread_t thread;
    Task task;
} Worker;

struct Crew {
    Task *leader;
    pid_t process;
    CrewWork *work;
    void *argument;
    pthread_mutex_t lock;
    pthread_cond_t workers_woken;
    pthread_cond_t leader_woken;
    atomic_bool is_stopping;
    int worker_count;
    Worker workers[];
};

static void poll_worker(Task *task) {
    if (crew_is_stopping(task->owner)) {
        task_fail_interrupt(task);
    }
}

static void *run_worker(void *argument) {
    Task *task = argument;
    Crew *crew = task->owner;
    crew->work(crew, task, crew->argument);
    return NULL;
}

/* A fault that is blocked ends the process without a call to the host's crash handler. */
static sigset_t all_signals_but_faults(void) {
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGBUS);
    sigdelset(&signals, SIGFPE);
    sigdelset(&signals, SIGILL);
    sigdelset(&signals, SIGSEGV);
    sigdelset(&signals, SIGTRAP);
    return signals;
}

static void start_workers(Crew *crew, int count) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return;
    }
    (void)pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    sigset_t blocked = all_signals_but_faults();
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    for (; crew->worker_count < count; crew->worker_count++) {
        Worker *worker = &crew->workers[crew->worker_count];
        task_init(&worker->task, crew->leader->memory_limit, poll_worker, crew);
        if (pthread_create(&worker->thread, &attributes, run_worker, &worker->task) != 0) {
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void crew_start(Crew **crew, Task *leader, int worker_count, CrewWork *work, void *argument) {
    /* In no heap, since its owner's clean-up needs it after that heap's newer blocks are gone. */
    *crew = malloc(sizeof(Crew) + (size_t)worker_count * sizeof(Worker));
    if (!*crew) {
        task_fail_memory(leader);
    }
    **crew = (Crew){
        .leader = leader,
        .process = getpid(),
        .work = work,
        .argument = argument,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .workers_woken = PTHREAD_COND_INITIALIZER,
        .leader_woken = PTHREAD_COND_INITIALIZER,
    };
    start_workers(*crew, worker_count);
}

int crew_size(const Crew *crew) {
    return crew->worker_count;
}

bool crew_is_lost(const Crew *crew) {
    return crew->process != getpid();
}

bool crew_stop(Crew *crew) {
    bool is_lost = crew && crew_is_lost(crew);
    if (crew && !is_lost) {
        crew_lock(crew);
        atomic_store(&crew->is_stopping, true);
        crew_wake_workers(crew);
        crew_unlock(crew);
        for (int i = 0; i < crew->worker_count; i++) {
            pthread_join(crew->workers[i].thread, NULL);
        }
        pthread_cond_destroy(&crew->leader_woken);
        pthread_cond_destroy(&crew->workers_woken);
        pthread_mutex_destroy(&crew->lock);
    }
    free(crew);
    return !is_lost;
}

void crew_lock(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
}

void crew_unlock(Crew *crew) {
    pthread_mutex_unlock(&crew->lock);
}

bool crew_is_stopping(const Crew *crew) {
    return atomic_load(&crew->is_stopping);
}

void crew_worker_wait(Crew *crew) {
    pthread_cond_wait(&crew->workers_woken, &crew->lock);
}

void crew_wake_workers(Crew *crew) {
    pthread_cond_broadcast(&crew->workers_woken);
}

void crew_leader_wait(Crew *crew) {
    struct timespec deadline = {0};
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += LEADER_WAIT_NS;
    if (deadline.tv_nsec >= NS_PER_SECOND) {
        deadline.tv_nsec -= NS_PER_SECOND;
        deadline.tv_sec++;
    }
    pthread_cond_timedwait(&crew->leader_woken, &crew->lock, &deadline);
    crew_unlock(crew);
    task_poll(crew->leader);
    crew_lock(crew);
}

void crew_wake_leader(Crew *crew) {
    pthread_cond_signal(&crew->leader_woken);
}
