/* Work that comes in pieces, shared among threads. Each thread has a lane. It takes the next piece,
 * prepares it while the others prepare theirs, and appends it after all that were taken before. */
#ifndef PROFVTAB_BASE_RELAY_H
#define PROFVTAB_BASE_RELAY_H

#include "base/task.h"

/* One lane may take while another appends, so those two steps must share no root heap. */
typedef struct {
    /* False if no piece is left. `task` is that of the lane's thread, for all three steps. */
    bool (*take)(void *lane, Task *task);
    void (*prepare)(void *lane);
    /* False ends the relay: no later piece is appended. */
    bool (*append)(void *lane);
} RelaySteps;

/* `lanes` is an array, whose first is for the calling thread. A failure in any step ends the relay
 * at once; then this returns false, and task->fault says why. The workers are gone either way. */
bool relay_try(Task *task, const RelaySteps *steps, void *lanes, size_t lane_count,
               size_t lane_size);

#endif
