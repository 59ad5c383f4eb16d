/* The window: keeping it filled, and saying where it is. */
#include "text/input_state.h"

static size_t offset_in_buffer(const InputState *state, const char *place) {
    return (size_t)(place - state->buffer);
}

/* Where the next bytes go. */
static size_t filled_size(const InputState *state) {
    return offset_in_buffer(state, state->input.end) + state->unmended;
}

void input_clear_padding(InputState *state) {
    memset(state->buffer + filled_size(state), 0, INPUT_PADDING);
}

static Input *new_input(Heap *heap, Stream *source, size_t capacity) {
    InputState *state = HEAP_NEW(heap, InputState);
    state->heap = heap;
    state->source = source;
    state->origin = source;
    state->capacity = capacity;
    state->buffer = heap_alloc(heap, capacity + INPUT_PADDING);
    state->input = (Input){
        .pos = state->buffer, .end = state->buffer, .task = heap_task(heap), .state = state};
    input_clear_padding(state);
    return &state->input;
}

/* One byte more than a small file needs, so that finding its end takes no larger buffer. */
Input *input_from_stream(Heap *heap, Stream *source) {
    bool is_small = source->expected_size && source->expected_size < STREAM_BLOCK_SIZE;
    return new_input(heap, source,
                     is_small ? (size_t)source->expected_size + 1 : STREAM_BLOCK_SIZE);
}

Input *input_from_text(Heap *heap, Text text) {
    Input *input = new_input(heap, NULL, text.len);
    input->end += stream_take_bytes(&text, input->state->buffer, text.len);
    input->state->is_text = true;
    input_clear_padding(input->state);
    return input;
}

/* Moves the unread bytes to the front, unless they outnumber what that frees. */
static void discard_read_bytes(InputState *state) {
    Input *input = &state->input;
    size_t read = offset_in_buffer(state, input->pos);
    size_t kept = filled_size(state) - read;
    if (read && read >= kept) {
        memmove(state->buffer, input->pos, kept);
        state->discarded += (int64_t)read;
        input->pos -= read;
        input->end -= read;
    }
}

void input_reserve(InputState *state, size_t wanted) {
    if (wanted <= state->capacity) {
        return;
    }
    Input *input = &state->input;
    size_t pos = offset_in_buffer(state, input->pos);
    size_t end = offset_in_buffer(state, input->end);
    size_t capacity = state->capacity + state->capacity / 2;
    capacity = capacity < STREAM_BLOCK_SIZE ? STREAM_BLOCK_SIZE : capacity;
    capacity = capacity < wanted ? wanted : capacity;
    state->buffer = heap_resize(state->heap, state->buffer, capacity + INPUT_PADDING, 1);
    state->capacity = capacity;
    input->pos = state->buffer + pos;
    input->end = state->buffer + end;
}

/* False at the end of the source. */
static bool read_block(InputState *state) {
    discard_read_bytes(state);
    size_t filled = filled_size(state);
    input_reserve(state, filled + 1);
    size_t room = state->capacity - filled;
    size_t count = stream_read(state->source, state->buffer + filled,
                               room < STREAM_BLOCK_SIZE ? room : STREAM_BLOCK_SIZE);
    state->unmended += count;
    /* Before the end, another thread may be at work on that stream. */
    if (!count && state->unpacked) {
        state->cut_packing = state->unpacked->cut_packing;
    }
    return count > 0;
}

/* One NUL alone can be the end of a C string. */
void input_note_nuls(InputState *state, Text block) {
    const char *first = state->is_text ? text_find_char(block, '\0') : NULL;
    state->has_nuls |= first && text_find_char(text_between(first + 1, text_end(block)), '\0');
}

void input_admit_bytes(Input *input, bool is_at_end) {
    InputState *state = input->state;
    char *block = state->buffer + offset_in_buffer(state, input->end);
    size_t taken = state->unmended;
    size_t size = taken;
    if (state->is_mending) {
        taken = is_at_end ? taken : mendable_size((Text){block, taken});
        size = mend_block(&state->mender, block, taken);
    }
    state->unmended -= taken;
    if (size < taken) {
        memmove(block + size, block + taken, state->unmended);
    }
    input->end += size;
    input_clear_padding(state);
    input_note_nuls(state, (Text){block, size});
}

void input_begin_line(Input *input) {
    if (!input->state->is_inside_line) {
        input->state->is_inside_line = true;
        input->line++;
    }
}

void input_fail_record_limit(Input *input) {
    if (input->state->is_text) {
        input_begin_line(input);
    }
    input_fail(input,
               "a line or record is longer than the limit of %d MiB; check that the file is a "
               "profile and has its line ends",
               INPUT_RECORD_LIMIT / MIB);
}

bool input_fill(Input *input) {
    size_t unread = input_window(input).len;
    if (unread > INPUT_RECORD_LIMIT) {
        input_fail_record_limit(input);
    }
    bool has_more = input->state->source != NULL;
    while (has_more && input_window(input).len == unread) {
        has_more = read_block(input->state);
        input_admit_bytes(input, !has_more);
    }
    return input_window(input).len > unread;
}

bool input_take(Input *input, uint64_t size, Buffer *kept) {
    while (size && input_need(input, 1)) {
        Text window = input_window(input);
        window.len = size < window.len ? (size_t)size : window.len;
        if (kept) {
            buffer_add(kept, window);
        }
        input->pos += window.len;
        size -= window.len;
    }
    return size == 0;
}

const char *input_cut_packing(const Input *input) {
    return input->state->cut_packing;
}

int64_t input_offset(const Input *input) {
    return input->state->discarded + (int64_t)offset_in_buffer(input->state, input->pos);
}

int64_t input_position(const Input *input) {
    if (!input->state->is_text) {
        return input_offset(input);
    }
    return input->line > 0 ? input->line : 1;
}

void input_fail(const Input *input, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    task_vfail(input->task, FAULT_ERROR, input_position(input), format, arguments);
}
