#include "base/relay.h"

#include "base/crew.h"

typedef struct {
    Task *leader;
    const RelaySteps *steps;
    char *lanes;
    size_t lane_count;
    size_t lane_size;
    Crew *crew;
    /* The crew's lock guards the rest. */
    size_t lanes_begun; /* by workers */
    size_t lanes_ended;
    size_t taken; /* pieces: appended <= taken */
    size_t appended;
    bool is_taking;
    bool has_run_out;    /* no more pieces are to be taken */
    bool has_given_up;   /* nor appended */
    uint64_t bytes_read; /* that the leader's task has yet to hear of */
    Fault fault;         /* the first */
} Relay;

typedef struct {
    Relay *relay;
    Task *task;
    void *lane;
    size_t number; /* of its piece */
    bool goes_on;  /* says its last step */
} Runner;

static void take(void *argument) {
    Runner *runner = argument;
    runner->goes_on = runner->relay->steps->take(runner->lane, runner->task);
}

static void prepare(void *argument) {
    Runner *runner = argument;
    runner->relay->steps->prepare(runner->lane);
}

static void append(void *argument) {
    Runner *runner = argument;
    runner->goes_on = runner->relay->steps->append(runner->lane);
}

/* --- Taking turns. These are called, and return, with the lock held --- */

static bool is_leader(const Runner *runner) {
    return runner->task == runner->relay->leader;
}

static void wait_for_others(const Runner *runner) {
    if (is_leader(runner)) {
        crew_leader_wait(runner->relay->crew);
    } else {
        crew_worker_wait(runner->relay->crew);
    }
}

static void wake_others(const Relay *relay) {
    crew_wake_workers(relay->crew);
    crew_wake_leader(relay->crew);
}

static bool is_over(const Relay *relay) {
    return relay->has_given_up || crew_is_stopping(relay->crew);
}

static void run_unlocked(Runner *runner, void (*step)(void *runner)) {
    Relay *relay = runner->relay;
    crew_unlock(relay->crew);
    bool succeeded = task_try(runner->task, step, runner);
    crew_lock(relay->crew);
    if (!succeeded && relay->fault.kind == FAULT_NONE) {
        relay->fault = runner->task->fault;
        relay->has_given_up = true;
    }
}

/* The progress line shows the leader's count. */
static void pass_on_bytes_read(Relay *relay, const Runner *runner) {
    Task *task = runner->task;
    if (is_leader(runner)) {
        task->bytes_read += relay->bytes_read;
        relay->bytes_read = 0;
    } else {
        relay->bytes_read += task->bytes_read;
        task->bytes_read = 0;
    }
}

static bool take_in_turn(Relay *relay, Runner *runner) {
    while (relay->is_taking && !is_over(relay)) {
        wait_for_others(runner);
    }
    if (relay->has_run_out || is_over(relay)) {
        return false;
    }
    relay->is_taking = true;
    runner->goes_on = false;
    run_unlocked(runner, take);
    relay->is_taking = false;
    relay->has_run_out = !runner->goes_on;
    runner->number = relay->taken++;
    pass_on_bytes_read(relay, runner);
    wake_others(relay);
    return runner->goes_on;
}

static void append_in_turn(Relay *relay, Runner *runner) {
    while (relay->appended < runner->number && !is_over(relay)) {
        wait_for_others(runner);
    }
    if (is_over(relay)) {
        return;
    }
    run_unlocked(runner, append);
    relay->has_given_up |= !runner->goes_on;
    relay->appended++;
    wake_others(relay);
}

static void run_lane(Relay *relay, Task *task, size_t index) {
    Runner runner = {.relay = relay, .task = task, .lane = relay->lanes + index * relay->lane_size};
    while (take_in_turn(relay, &runner)) {
        run_unlocked(&runner, prepare);
        append_in_turn(relay, &runner);
    }
    wake_others(relay);
}

/* --- The threads --- */

static void work(Crew *crew, Task *task, void *argument) {
    Relay *relay = argument;
    crew_lock(crew);
    run_lane(relay, task, ++relay->lanes_begun);
    relay->lanes_ended++;
    crew_unlock(crew);
}

static void lead(void *argument) {
    Relay *relay = argument;
    crew_start(&relay->crew, relay->leader, (int)relay->lane_count - 1, work, relay);
    crew_lock(relay->crew);
    run_lane(relay, relay->leader, 0);
    while (relay->lanes_ended < relay->lanes_begun && relay->fault.kind == FAULT_NONE) {
        crew_leader_wait(relay->crew);
    }
    crew_unlock(relay->crew);
}

bool relay_try(Task *task, const RelaySteps *steps, void *lanes, size_t lane_count,
               size_t lane_size) {
    Relay relay = {.leader = task,
                   .steps = steps,
                   .lanes = lanes,
                   .lane_count = lane_count,
                   .lane_size = lane_size};
    bool succeeded = task_try(task, lead, &relay);
    crew_stop(relay.crew);
    if (succeeded && relay.fault.kind != FAULT_NONE) {
        task->fault = relay.fault;
        return false;
    }
    return succeeded;
}
