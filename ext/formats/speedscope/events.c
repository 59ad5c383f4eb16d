/* Writers that sort events by time leave those of one instant in any order. So an instant's events
 * only mark the open frames, and the stack is worked out when time moves on. */
#include "formats/speedscope/events.h"

#include <inttypes.h>

typedef struct {
    FrameId frame;
    StackId stack;   /* once it is settled */
    uint32_t before; /* the place of the same frame further out, or NO_ID */
    bool is_closed;
} OpenFrame;

struct Events {
    Heap *heap;
    Input *input;
    Profile *profile;
    RealArray *weights;
    RealArray *starts;
    ARRAY(OpenFrame) open;
    IdMap innermost; /* from a frame to its last place in `open` */
    size_t settled;  /* how many of `open` were opened before now */
    size_t intact;   /* how many of those lie outside all that were closed now */
    double now;
};

Events *events_new(Heap *heap, Input *input, Profile *profile, RealArray *weights,
                   RealArray *starts) {
    Events *events = HEAP_NEW(heap, Events);
    *events = (Events){.heap = heap,
                       .input = input,
                       .profile = profile,
                       .weights = weights,
                       .starts = starts,
                       .now = -INFINITY};
    return events;
}

static void push(Events *events, FrameId frame, StackId stack) {
    uint32_t *innermost = id_map_at(events->heap, &events->innermost, frame);
    OpenFrame opened = {.frame = frame, .stack = stack, .before = *innermost};
    *innermost = (uint32_t)events->open.count;
    array_append(events->heap, &events->open, opened);
}

static StackId current_stack(const Events *events) {
    return events->open.count ? array_last(&events->open).stack : EMPTY_STACK;
}

/* Takes the frames that may move out of `innermost`. */
static void unlink_changed_frames(Events *events) {
    for (size_t i = events->open.count; i > events->intact; i--) {
        const OpenFrame *open = &events->open.items[i - 1];
        if (open->is_closed) {
            continue;
        }
        if (i <= events->settled) {
            input_fail(events->input,
                       "frame %" PRIu32 " stays open after its caller is closed; check that the "
                       "file is undamaged",
                       open->frame);
        }
        *id_map_at(events->heap, &events->innermost, open->frame) = open->before;
    }
}

static void settle(Events *events) {
    unlink_changed_frames(events);
    size_t count = events->open.count;
    events->open.count = events->intact;
    for (size_t i = events->settled; i < count; i++) {
        OpenFrame open = events->open.items[i];
        if (!open.is_closed) {
            push(events, open.frame,
                 profile_intern_stack(events->profile, current_stack(events), &open.frame, 1));
        }
        task_step(events->input->task);
    }
    events->settled = events->open.count;
    events->intact = events->open.count;
}

static void advance(Events *events, double at) {
    if (at < events->now) {
        input_fail(events->input,
                   "an event is earlier than the one before it; sort the events by \"at\"");
    }
    if (at == events->now) {
        return;
    }
    settle(events);
    if (events->open.count) {
        profile_add_sample(events->profile, current_stack(events));
        array_append(events->heap, events->weights, at - events->now);
        array_append(events->heap, events->starts, events->now);
    }
    events->now = at;
}

void events_open(Events *events, FrameId frame, double at) {
    advance(events, at);
    push(events, frame, EMPTY_STACK);
}

void events_close(Events *events, FrameId frame, double at) {
    advance(events, at);
    uint32_t *innermost = id_map_at(events->heap, &events->innermost, frame);
    uint32_t place = *innermost;
    if (place == NO_ID) {
        input_fail(events->input,
                   "frame %" PRIu32 " is closed, but is not open; check that the file is undamaged",
                   frame);
    }
    events->open.items[place].is_closed = true;
    *innermost = events->open.items[place].before;
    if (place < events->intact) {
        events->intact = place;
    }
}

void events_finish(Events *events, double end) {
    settle(events);
    if (events->open.count == 0) {
        return;
    }
    profile_warn(events->profile, input_position(events->input),
                 "frames that are never closed: %zu; they last until the end of their profile",
                 events->open.count);
    if (end > events->now) {
        advance(events, end);
    }
}
