/* A few worker threads, the thread that leads them, and the one lock that they share. */
#ifndef PROFVTAB_BASE_CREW_H
#define PROFVTAB_BASE_CREW_H

#include "base/heap.h"

typedef struct Crew Crew;

/* Runs on a worker, outside any task_try. `task` is the worker's own: it has the leader's memory
 * limit, lives until crew_stop, and is interrupted once the crew is stopping. */
typedef void CrewWork(Crew *crew, Task *task, void *argument);

/* Sets *crew, and then starts as many of the workers as the system allows, perhaps none. Signals
 * are blocked in them, so that the host's handlers stay on the host's threads. */
void crew_start(Crew **crew, Task *leader, int worker_count, CrewWork *work, void *argument);

/* Interrupts the workers, waits for them, and frees the crew. Takes NULL. False if it was lost. */
bool crew_stop(Crew *crew);

int crew_size(const Crew *crew);

/* True in the child of a fork, which has none of the workers and must not take the lock. */
bool crew_is_lost(const Crew *crew);

void crew_lock(Crew *crew);
void crew_unlock(Crew *crew);

/* The rest need the lock. */

bool crew_is_stopping(const Crew *crew);
void crew_worker_wait(Crew *crew);
void crew_wake_workers(Crew *crew);
/* May return without a wake-up. If the leader is interrupted, it fails with the lock released. */
void crew_leader_wait(Crew *crew);
void crew_wake_leader(Crew *crew);

#endif
