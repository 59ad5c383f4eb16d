#include "text/content.h"

#include "stream/encoding.h"
#include "stream/unpack.h"
#include "text/input_state.h"

enum {
    LEAST_TO_READ_AHEAD = MIB,
};

/* Empties the window back into the source, for a stream that is to be put on top of it. */
static Stream *rewound_source(Input *input) {
    stream_give_back(input->state->source, input_window(input));
    input->end = input->pos;
    return input->state->source;
}

static Packing next_packing(Input *input) {
    (void)input_need(input, PACKING_MAGIC_SIZE);
    return packing_of(input_window(input));
}

Input *input_open(Heap *heap, Stream *origin) {
    Input *input = input_from_stream(heap, origin);
    InputState *state = input->state;
    int depth = 0;
    for (Packing packing; (packing = next_packing(input)) != PACKING_NONE; depth++) {
        if (depth == MAX_PACKINGS) {
            task_fail(input->task, "this is compressed more than twice; unpack it first");
        }
        state->source = stream_unpacked(rewound_source(input), packing, origin);
        state->unpacked = state->source;
    }
    state->digested = stream_digested(state->source, input_window(input));
    state->source = state->digested;
    state->source_heap = origin->heap;
    return input;
}

void input_pass_byte_order_mark(Input *input) {
    (void)input_need(input, strlen(UTF8_BYTE_ORDER_MARK));
    if (text_starts_with(input_window(input), UTF8_BYTE_ORDER_MARK)) {
        input->pos += strlen(UTF8_BYTE_ORDER_MARK);
    }
}

bool input_decode_text(Input *input) {
    (void)input_need(input, ENCODING_SAMPLE_SIZE);
    Encoding encoding = encoding_of(input_window(input));
    if (encoding == ENCODING_BINARY) {
        return false;
    }
    if (encoding != ENCODING_UTF8) {
        input->state->source = stream_from_utf16(rewound_source(input), encoding);
    }
    input_pass_byte_order_mark(input);
    input->state->is_text = true;
    input_note_nuls(input->state, input_window(input));
    return true;
}

bool input_has_nuls(const Input *input) {
    return input->state->has_nuls;
}

void input_mend_text(Input *input) {
    InputState *state = input->state;
    if (state->is_mended) {
        return;
    }
    state->is_text = true;
    state->is_mended = true;
    state->is_mending = true;
    state->unmended = input_window(input).len;
    input->end = input->pos;
    input_admit_bytes(input, state->source->has_ended && !state->source->given_back.len);
}

Input *input_of_part(Heap *heap, const Input *whole, Stream *part, bool decodes_entities) {
    Input *input = input_from_stream(heap, part);
    InputState *state = input->state;
    input->line = whole->line - 1;
    state->unpacked = part;
    state->is_text = state->is_mended = true;
    state->is_mending = decodes_entities && !whole->state->mender.is_web_page;
    state->mender.is_for_entities = true;
    return input;
}

typedef struct {
    Stream stream;
    Input *input;
} MendedStream;

static size_t produce_mended(Stream *stream, char *out, size_t room) {
    Input *input = ((MendedStream *)stream)->input;
    input->task = heap_task(stream->heap);
    if (!input_need(input, 1)) {
        return 0;
    }
    Text window = input_window(input);
    size_t count = stream_take_bytes(&window, out, room);
    input->pos += count;
    return count;
}

/* Hands the mending over to an input of its own, below this one, for the second thread to do. */
static void move_mending_into_source(InputState *state) {
    Heap *heap = state->source->heap;
    MendedStream *mended = HEAP_NEW(heap, MendedStream);
    mended->stream = (Stream){.produce = produce_mended, .heap = heap};
    stream_give_back(state->source, (Text){state->input.end, state->unmended});
    mended->input = input_from_stream(heap, state->source);
    mended->input->state->is_mending = true;
    mended->input->state->mender = state->mender;
    state->source = &mended->stream;
    state->is_mending = false;
    state->unmended = 0;
}

void input_read_ahead(Input *input) {
    InputState *state = input->state;
    if (state->origin->expected_size < LEAST_TO_READ_AHEAD) {
        return;
    }
    if (state->is_mending) {
        move_mending_into_source(state);
    }
    state->source_heap = NULL;
    state->source = stream_ahead(state->heap, state->source);
}

Digest input_finish(Input *input) {
    InputState *state = input->state;
    do {
        input->pos = input->end;
    } while (input_fill(input));
    return digest_of_stream(state->digested);
}
