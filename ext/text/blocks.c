#include "text/blocks.h"

#include "text/input_state.h"

bool input_can_give_blocks(const Input *input) {
    return input->state->source_heap != NULL;
}

void input_set_task(Input *input, Task *task) {
    input->task = task;
    heap_set_task(input->state->heap, task);
    heap_set_task(input->state->source_heap, task);
}

/* The window, and the bytes after it that wait to be mended. */
static Text unread_bytes(const InputState *state) {
    return (Text){state->input.pos, input_window(&state->input).len + state->unmended};
}

/* `to` goes on where `from` is, with the same source, in its own buffer. */
static void hand_over(const InputState *from, InputState *to, size_t room) {
    Text unread = unread_bytes(from);
    input_reserve(to, unread.len + room);
    InputState next = *from;
    next.heap = to->heap;
    next.buffer = to->buffer;
    next.capacity = to->capacity;
    next.discarded = input_offset(&from->input);
    next.input = to->input;
    next.input.pos = to->buffer;
    next.input.end = to->buffer + input_window(&from->input).len;
    *to = next;
    memcpy(to->buffer, unread.ptr, unread.len);
    input_clear_padding(to);
}

typedef struct {
    Input *input;
    size_t size;
} Filling;

static void fill(void *argument) {
    const Filling *filling = argument;
    (void)input_need(filling->input, filling->size);
}

static Text read_new_block(Input *part, Input *whole, size_t size, BlockSizer *sizer,
                           const void *context) {
    Task *task = part->task;
    InputState *state = part->state;
    hand_over(whole->state, state, size + STREAM_BLOCK_SIZE);
    if (!task_try(task, fill, &(Filling){part, size})) {
        if (fault_is_fatal(task->fault.kind)) {
            task_fail_again(task);
        }
        state->source = stream_of_fault(state->source_heap, &task->fault);
    }
    Text block = {part->pos, sizer(context, input_window(part))};
    part->pos += block.len;
    hand_over(state, whole->state, 0);
    state->source = NULL;
    state->unmended = 0;
    return block;
}

static Text copy_block(Input *part, Input *whole, size_t size) {
    InputState *state = part->state;
    input_reserve(state, size);
    memcpy(state->buffer, whole->pos, size);
    memset(state->buffer + size, 0, INPUT_PADDING);
    whole->pos += size;
    return (Text){state->buffer, size};
}

Text input_take_block(Input *part, Input *whole, size_t size, BlockSizer *sizer,
                      const void *context) {
    input_set_task(whole, part->task);
    /* Blocks that were put back must not come again as one, which would grow with each round. */
    Text waiting = text_head(input_window(whole), size);
    Text block = waiting.len == size ? copy_block(part, whole, sizer(context, waiting))
                                     : read_new_block(part, whole, size, sizer, context);
    *part =
        (Input){.pos = block.ptr, .end = text_end(block), .task = part->task, .state = part->state};
    return block;
}

void input_put_back(Input *whole, Text block) {
    InputState *state = whole->state;
    size_t window_size = input_window(whole).len;
    state->discarded = input_offset(whole) - (int64_t)block.len;
    input_reserve(state, block.len + unread_bytes(state).len);
    Text unread = unread_bytes(state);
    memmove(state->buffer + block.len, unread.ptr, unread.len);
    memcpy(state->buffer, block.ptr, block.len);
    whole->pos = state->buffer;
    whole->end = state->buffer + block.len + window_size;
    input_clear_padding(state);
}
