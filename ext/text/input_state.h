/* What input.c, content.c, blocks.c and lines.c share. */
#ifndef PROFVTAB_TEXT_INPUT_STATE_H
#define PROFVTAB_TEXT_INPUT_STATE_H

#include "base/buffer.h"
#include "stream/stream.h"
#include "text/content.h"
#include "text/mend.h"

/* The buffer holds what was read, then the window, then `unmended` bytes, then free room. */
struct InputState {
    Input input;
    Heap *heap;
    Stream *source;    /* NULL if the window is all there is */
    Heap *source_heap; /* the root that holds every stream, if any thread may take them */
    const Stream *origin;
    const Stream *unpacked; /* NULL if the content is not packed */
    const char *cut_packing;
    Stream *digested; /* `source`, or a stream below it */
    char *buffer;
    size_t capacity;   /* without the padding */
    size_t unmended;   /* these wait for the rest of their line */
    int64_t discarded; /* how many bytes came before the buffer's first */

    bool is_text;
    bool has_nuls;
    bool is_mended;  /* from here on, by this input or one below it */
    bool is_mending; /* by this input */
    Mender mender;

    bool is_inside_line; /* `pos` is in line `line`, and not at the start of the next */
    bool line_is_unterminated;
};

/* An input over `source`, taken as it is. */
Input *input_from_stream(Heap *heap, Stream *source);

/* Makes the buffer's capacity at least `wanted`. The window may move. */
void input_reserve(InputState *state, size_t wanted);

/* The padding is zeroed only so that no tool sees a load of undefined bytes. */
void input_clear_padding(InputState *state);

/* Mends as much of the unmended bytes as can be, and adds that to the window. */
void input_admit_bytes(Input *input, bool is_at_end);

void input_note_nuls(InputState *state, Text block);

_Noreturn void input_fail_record_limit(Input *input);

#endif
