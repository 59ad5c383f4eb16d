#include "read/split.h"

#include "base/crew.h"
#include "model/append.h"
#include "text/blocks.h"
#include "text/content.h"

enum {
    BLOCK_SIZE = MIB,
    MOST_LANES = 16,
    /* The reader goes on alone for this far at first, and twice as far each time that lanes give up
     * sooner than that, or put more back than they have read. */
    FIRST_PAUSE = 256 * KIB,
    LONGEST_PAUSE = 8 * MIB, /* after which a second thread does more good by reading ahead */
};

typedef struct {
    Split *split;
    Heap *heap; /* a root, so that any thread can take it; NULL until the lane is first used */
    Reading reading;
    Profile *profile;
    void *reader;
    Translation translation;
    Text block;    /* until it is appended */
    size_t number; /* of the block */
    bool is_plain; /* the block was read to its end */
} Lane;

struct Split {
    Reading *reading;
    const Splitter *splitter;
    void *reader;
    Profile *profile;
    int64_t alone_since; /* an offset */
    int64_t pause;
    size_t lane_count; /* 0 once lanes are given up for good */
    Lane lanes[MOST_LANES];

    /* Of one call of split_read, under the crew's lock. */
    Crew *crew;
    size_t lanes_begun;
    size_t lanes_ended;
    size_t taken; /* blocks: appended <= taken */
    size_t appended;
    bool is_taking;      /* a lane has the file's input */
    bool has_run_out;    /* no more blocks are to be taken */
    bool has_given_up;   /* nor appended */
    uint64_t bytes_read; /* that the leader's task has yet to hear of */
    int64_t lines;       /* in the blocks appended */
    Fault fault;         /* the first that ends the reading of the file */
};

static void release_lane(Lane *lane) {
    heap_release(lane->heap);
    *lane = (Lane){0};
}

static void release_lanes(void *argument) {
    Split *split = argument;
    for (size_t i = 0; i < MOST_LANES; i++) {
        release_lane(&split->lanes[i]);
    }
}

Split *split_new(Reading *reading, const Splitter *splitter, void *reader) {
    if (reading->threads < 2 || !input_can_give_blocks(reading->input)) {
        return NULL;
    }
    Split *split = heap_resource(reading->scratch, sizeof *split, release_lanes);
    split->reading = reading;
    split->splitter = splitter;
    split->reader = reader;
    split->alone_since = input_offset(reading->input);
    split->pause = FIRST_PAUSE;
    split->lane_count = reading->threads < MOST_LANES ? (size_t)reading->threads : MOST_LANES;
    return split;
}

/* `text` starts a line. */
static bool starts_record(const Split *split, Text text) {
    const char *newline = text_find_char(text, '\n');
    return newline &&
           split->splitter->starts_record(split->reader, text_between(text.ptr, newline));
}

bool split_is_due(Split *split, bool is_ready) {
    if (!split || !split->lane_count) {
        return false;
    }
    Input *input = split->reading->input;
    int64_t distance = input_offset(input) - split->alone_since;
    if (distance > LONGEST_PAUSE) {
        split->lane_count = 0;
        release_lanes(split);
        input_read_ahead(input);
        return false;
    }
    return is_ready && distance >= split->pause && starts_record(split, input_window(input));
}

/* --- The three steps of a block --- */

/* One whole record stays, by which the reader judges a file that is cut off. */
static size_t size_of_block(const void *split, Text window) {
    bool has_passed_record = false;
    Text before = window;
    for (const char *newline; (newline = text_find_last_char(before, '\n'));) {
        before = text_between(window.ptr, newline);
        if (starts_record(split, text_from(window, before.len + 1))) {
            if (has_passed_record) {
                return before.len + 1;
            }
            has_passed_record = true;
        }
    }
    return 0;
}

static void take_block(void *argument) {
    Lane *lane = argument;
    lane->block = input_take_block(lane->reading.input, lane->split->reading->input, BLOCK_SIZE,
                                   size_of_block, lane->split);
}

static void read_block(void *argument) {
    Lane *lane = argument;
    lane->is_plain =
        lane->split->splitter->read_block(lane->reader) && !profile_has_warnings(lane->profile);
}

static void append_block(void *argument) {
    Lane *lane = argument;
    Split *split = lane->split;
    const Splitter *splitter = split->splitter;
    if (!lane->is_plain || !profile_can_append(split->profile, lane->profile) ||
        (splitter->accept && !splitter->accept(split->reader, lane->reader))) {
        return;
    }
    heap_set_task(split->profile->heap, lane->reading.task);
    profile_append(split->profile, lane->profile, lane->heap, &lane->translation);
    split->lines += lane->reading.input->line;
    lane->block = NO_TEXT;
}

/* --- Taking turns. These are called, and return, with the lock held --- */

static bool is_leader(const Lane *lane) {
    return lane->reading.task == lane->split->reading->task;
}

static void wait_for_others(const Lane *lane) {
    if (is_leader(lane)) {
        crew_leader_wait(lane->split->crew);
    } else {
        crew_worker_wait(lane->split->crew);
    }
}

static void wake_others(const Split *split) {
    crew_wake_workers(split->crew);
    crew_wake_leader(split->crew);
}

static bool is_over(const Split *split) {
    return split->has_given_up || crew_is_stopping(split->crew);
}

static bool try_unlocked(Lane *lane, void (*step)(void *lane)) {
    crew_unlock(lane->split->crew);
    bool succeeded = task_try(lane->reading.task, step, lane);
    crew_lock(lane->split->crew);
    return succeeded;
}

static void fail_with_lane(Split *split, const Lane *lane) {
    if (split->fault.kind == FAULT_NONE) {
        split->fault = lane->reading.task->fault;
    }
    split->has_given_up = true;
}

/* The progress line shows the leader's count. */
static void pass_on_bytes_read(Split *split, const Lane *lane) {
    Task *task = lane->reading.task;
    if (is_leader(lane)) {
        task->bytes_read += split->bytes_read;
        split->bytes_read = 0;
    } else {
        split->bytes_read += task->bytes_read;
        task->bytes_read = 0;
    }
}

static bool take_in_turn(Split *split, Lane *lane) {
    while (split->is_taking && !is_over(split)) {
        wait_for_others(lane);
    }
    if (split->has_run_out || is_over(split)) {
        return false;
    }
    split->is_taking = true;
    if (!try_unlocked(lane, take_block)) {
        fail_with_lane(split, lane);
    }
    split->is_taking = false;
    split->has_run_out = !lane->block.len;
    lane->number = split->taken++;
    pass_on_bytes_read(split, lane);
    wake_others(split);
    return !split->has_run_out;
}

static void append_in_turn(Split *split, Lane *lane) {
    while (split->appended < lane->number && !is_over(split)) {
        wait_for_others(lane);
    }
    if (is_over(split)) {
        return;
    }
    if (!try_unlocked(lane, append_block)) {
        fail_with_lane(split, lane);
    }
    split->has_given_up |= lane->block.len > 0;
    split->appended++;
    wake_others(split);
}

static void run_lane(Split *split, Task *task) {
    Lane *lane = &split->lanes[split->lanes_begun++];
    heap_set_task(lane->heap, task);
    lane->reading.task = lane->reading.input->task = task;
    while (take_in_turn(split, lane)) {
        lane->is_plain = false;
        if (!try_unlocked(lane, read_block) && task->fault.kind == FAULT_INTERRUPT) {
            fail_with_lane(split, lane);
        }
        append_in_turn(split, lane);
    }
    split->lanes_ended++;
    wake_others(split);
}

/* --- The threads --- */

static void work(Crew *crew, Task *task, void *split) {
    crew_lock(crew);
    run_lane(split, task);
    crew_unlock(crew);
}

static void lead(void *argument) {
    Split *split = argument;
    Task *task = split->reading->task;
    crew_start(&split->crew, task, (int)split->lane_count - 1, work, split);
    crew_lock(split->crew);
    run_lane(split, task);
    while (split->lanes_ended < split->lanes_begun && split->fault.kind == FAULT_NONE) {
        crew_leader_wait(split->crew);
    }
    crew_unlock(split->crew);
}

static void set_up_lane(Split *split, Lane *lane) {
    Task *task = split->reading->task;
    lane->split = split;
    lane->heap = heap_new(task);
    lane->reading = (Reading){.task = task,
                              .input = input_from_text(lane->heap, NO_TEXT),
                              .scratch = lane->heap,
                              .threads = 1};
    lane->profile = profile_new(lane->heap, true);
    lane->reader = split->splitter->new_lane(split->reader, &lane->reading, lane->profile);
}

/* However it ends, the workers are gone by then, and all is the reader's own again. */
static void run_lanes(Split *split) {
    Task *task = split->reading->task;
    split->lanes_begun = split->lanes_ended = split->taken = split->appended = 0;
    split->has_run_out = split->has_given_up = false;
    split->lines = 0;
    split->crew = NULL;
    bool succeeded = task_try(task, lead, split);
    crew_stop(split->crew);
    heap_set_task(split->profile->heap, task);
    input_set_task(split->reading->input, task);
    if (!succeeded) {
        task_fail_again(task);
    }
    if (split->fault.kind != FAULT_NONE) {
        task->fault = split->fault;
        task_fail_again(task);
    }
}

/* The reader will read them for itself, so their lanes, which hold their samples, must go. */
static void put_blocks_back(Split *split) {
    for (size_t number = split->taken; number > 0 && number >= split->appended; number--) {
        for (size_t i = 0; i < split->lane_count; i++) {
            Lane *lane = &split->lanes[i];
            if (lane->block.len && lane->number == number - 1) {
                input_put_back(split->reading->input, lane->block);
                release_lane(lane);
            }
        }
    }
}

void split_read(Split *split, Profile *profile) {
    Input *input = split->reading->input;
    int64_t start = input_offset(input);
    split->profile = profile;
    for (size_t i = 0; i < split->lane_count; i++) {
        if (!split->lanes[i].heap) {
            set_up_lane(split, &split->lanes[i]);
        }
    }
    run_lanes(split);
    int64_t taken_until = input_offset(input);
    put_blocks_back(split);
    input->line += split->lines;
    split->alone_since = input_offset(input);
    int64_t gained = split->alone_since - start;
    bool has_paid = gained > split->pause && gained > taken_until - split->alone_since;
    split->pause = has_paid ? FIRST_PAUSE : 2 * split->pause;
}
