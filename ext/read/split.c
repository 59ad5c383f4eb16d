#include "read/split.h"

#include "base/relay.h"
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

    /* Of one call of split_read. */
    size_t taken;  /* blocks */
    int64_t lines; /* in the blocks appended */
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

static bool take_block(void *argument, Task *task) {
    Lane *lane = argument;
    Split *split = lane->split;
    heap_set_task(lane->heap, task);
    lane->reading.task = lane->reading.input->task = task;
    lane->block = input_take_block(lane->reading.input, split->reading->input, BLOCK_SIZE,
                                   size_of_block, split);
    lane->number = split->taken++;
    return lane->block.len > 0;
}

static void read_block(void *argument) {
    Lane *lane = argument;
    lane->is_plain =
        lane->split->splitter->read_block(lane->reader) && !profile_has_warnings(lane->profile);
}

/* The reader will meet any other fault again, when it reads the block for itself. */
static void try_block(void *argument) {
    Lane *lane = argument;
    Task *task = lane->reading.task;
    lane->is_plain = false;
    if (!task_try(task, read_block, lane) && task->fault.kind == FAULT_INTERRUPT) {
        task_fail_again(task);
    }
}

static bool append_block(void *argument) {
    Lane *lane = argument;
    Split *split = lane->split;
    const Splitter *splitter = split->splitter;
    if (!lane->is_plain || !profile_can_append(split->profile, lane->profile) ||
        (splitter->accept && !splitter->accept(split->reader, lane->reader))) {
        return false;
    }
    heap_set_task(split->profile->heap, lane->reading.task);
    profile_append(split->profile, lane->profile, lane->heap, &lane->translation);
    split->lines += lane->reading.input->line;
    lane->block = NO_TEXT;
    return true;
}

static const RelaySteps STEPS = {take_block, try_block, append_block};

/* --- All the lanes --- */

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
    split->taken = 0;
    split->lines = 0;
    bool succeeded = relay_try(task, &STEPS, split->lanes, split->lane_count, sizeof(Lane));
    heap_set_task(split->profile->heap, task);
    input_set_task(split->reading->input, task);
    if (!succeeded) {
        task_fail_again(task);
    }
}

/* The reader will read them for itself, so their lanes, which hold their samples, must go. */
static void put_blocks_back(Split *split) {
    for (size_t number = split->taken; number > 0; number--) {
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
