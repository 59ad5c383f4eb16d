#include "read/split.h"

#include "base/crew.h"
#include "model/append.h"
#include "text/content.h"

enum {
    BLOCK_SIZE = 512 * KIB,
    MOST_LANES = 16,
    SEARCH_SIZE = 128 * KIB, /* how far past a block's end its last record may reach */
    /* The reader goes on alone for this far at first, and twice as far each time a lane gives up.
     */
    FIRST_PAUSE = 2 * MIB,
};

typedef struct {
    Heap *heap; /* a root, so that any thread can take it; NULL until the lane is first used */
    Reading reading;
    Profile *profile;
    void *reader;
    Text block;
    bool is_plain; /* the block was read to its end */
    Translation translation;
} Lane;

struct Split {
    Reading *reading;
    const Splitter *splitter;
    void *reader;
    int64_t due_offset;
    int64_t pause;

    Crew *crew;
    size_t lane_count;
    size_t block_count; /* in this round: finished <= started <= block_count */
    size_t started;
    size_t finished;
    Lane lanes[MOST_LANES];
};

static void stop(void *argument) {
    Split *split = argument;
    crew_stop(split->crew);
    for (size_t i = 0; i < split->lane_count; i++) {
        heap_release(split->lanes[i].heap);
    }
}

Split *split_new(Reading *reading, const Splitter *splitter, void *reader) {
    /* One of the threads is reading ahead. */
    size_t lane_count = (size_t)reading->threads - 1;
    if (lane_count < 2) {
        return NULL;
    }
    Split *split = heap_resource(reading->scratch, sizeof *split, stop);
    split->reading = reading;
    split->splitter = splitter;
    split->reader = reader;
    split->due_offset = split->pause = FIRST_PAUSE;
    split->lane_count = lane_count < MOST_LANES ? lane_count : MOST_LANES;
    return split;
}

/* `text` starts a line. */
static bool starts_record(const Split *split, Text text) {
    const char *newline = text_find_char(text, '\n');
    return newline &&
           split->splitter->starts_record(split->reader, text_between(text.ptr, newline));
}

bool split_is_due(Split *split) {
    return split && input_offset(split->reading->input) >= split->due_offset &&
           starts_record(split, input_window(split->reading->input));
}

/* The first record that starts soon after `offset`, or NULL. */
static const char *record_after(const Split *split, Text text, size_t offset) {
    Text rest = text_head(text_from(text, offset < text.len ? offset : text.len), SEARCH_SIZE);
    for (Text line; text_take_field(&rest, '\n', &line);) {
        if (starts_record(split, rest)) {
            return rest.ptr;
        }
    }
    return NULL;
}

static size_t cut_blocks(Split *split) {
    Input *input = split->reading->input;
    (void)input_need(input, split->lane_count * BLOCK_SIZE + 2 * (size_t)SEARCH_SIZE);
    Text window = input_window(input);
    const char *start = window.ptr;
    size_t count = 0;
    for (; count < split->lane_count; count++) {
        const char *end = record_after(split, window, (count + 1) * BLOCK_SIZE);
        /* One whole record stays, by which the reader judges a file that is cut off. */
        if (!end || !record_after(split, window, (size_t)(end - window.ptr))) {
            break;
        }
        split->lanes[count].block = text_between(start, end);
        start = end;
    }
    return count;
}

static void set_up_lane(const Split *split, Lane *lane) {
    Task *task = split->reading->task;
    lane->heap = heap_new(task);
    lane->reading = (Reading){.task = task,
                              .input = input_from_text(lane->heap, NO_TEXT),
                              .scratch = lane->heap,
                              .threads = 1};
    lane->profile = profile_new(lane->heap, true);
    lane->reader = split->splitter->new_lane(split->reader, &lane->reading, lane->profile);
}

typedef struct {
    const Splitter *splitter;
    Lane *lane;
} LaneRun;

static void read_block(void *argument) {
    const LaneRun *run = argument;
    Lane *lane = run->lane;
    lane->is_plain =
        run->splitter->read_block(lane->reader) && !profile_has_warnings(lane->profile);
}

/* Called, and returns, with the lock held. */
static void run_next_lane(Split *split, Task *task) {
    LaneRun run = {split->splitter, &split->lanes[split->started++]};
    crew_unlock(split->crew);
    heap_set_task(run.lane->heap, task);
    run.lane->reading.task = task;
    run.lane->is_plain = false;
    input_borrow_block(run.lane->reading.input, task, run.lane->block);
    (void)task_try(task, read_block, &run);
    crew_lock(split->crew);
    if (++split->finished == split->block_count) {
        crew_wake_leader(split->crew);
    }
}

static void work(Crew *crew, Task *task, void *argument) {
    Split *split = argument;
    crew_lock(crew);
    while (!crew_is_stopping(crew)) {
        if (split->started < split->block_count) {
            run_next_lane(split, task);
        } else {
            crew_worker_wait(crew);
        }
    }
    crew_unlock(crew);
}

static void run_lanes(Split *split, size_t count) {
    Task *task = split->reading->task;
    for (size_t i = 0; i < count; i++) {
        if (!split->lanes[i].heap) {
            set_up_lane(split, &split->lanes[i]);
        }
    }
    if (!split->crew) {
        crew_start(&split->crew, task, (int)split->lane_count - 1, work, split);
    }
    task->fault.kind = FAULT_NONE;
    crew_lock(split->crew);
    split->block_count = count;
    split->started = split->finished = 0;
    crew_wake_workers(split->crew);
    while (split->finished < count && task->fault.kind != FAULT_INTERRUPT) {
        if (split->started < count) {
            run_next_lane(split, task);
        } else {
            crew_leader_wait(split->crew);
        }
    }
    crew_unlock(split->crew);
    if (task->fault.kind == FAULT_INTERRUPT) {
        task_fail_again(task);
    }
}

static bool append_lane(Split *split, Lane *lane, Profile *profile) {
    const Splitter *splitter = split->splitter;
    if (!lane->is_plain || !profile_can_append(profile, lane->profile) ||
        (splitter->accept && !splitter->accept(split->reader, lane->reader))) {
        return false;
    }
    heap_set_task(lane->heap, split->reading->task);
    profile_append(profile, lane->profile, lane->heap, &lane->translation);
    Input *input = split->reading->input;
    input->pos = text_end(lane->block);
    input->line += lane->reading.input->line;
    return true;
}

void split_read(Split *split, Profile *profile) {
    size_t appended = 0;
    do {
        size_t count = cut_blocks(split);
        if (count) {
            run_lanes(split, count);
        }
        for (appended = 0; appended < count; appended++) {
            if (!append_lane(split, &split->lanes[appended], profile)) {
                break;
            }
        }
        /* These hold samples that the reader will now read for itself. */
        for (size_t i = appended; i < count; i++) {
            heap_release(split->lanes[i].heap);
            split->lanes[i] = (Lane){0};
        }
    } while (appended == split->lane_count);
    split->due_offset = input_offset(split->reading->input) + split->pause;
    split->pause *= 2;
}
