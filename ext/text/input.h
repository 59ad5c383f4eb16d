/* A window on a file's content, after unpacking and, for text, decoding. */
#ifndef PROFVTAB_TEXT_INPUT_H
#define PROFVTAB_TEXT_INPUT_H

#include "base/buffer.h"

enum {
    INPUT_PADDING = 64,            /* bytes after `end` that may be loaded; they mean nothing */
    INPUT_RECORD_LIMIT = 64 * MIB, /* the longest line, string or other piece that is held whole */
};

typedef struct InputState InputState;

typedef struct {
    const char *pos; /* the first unread byte; readers advance it */
    const char *end;
    /* The line that a message names, from 1. input_next_line keeps it at the line that it last
     * gave. Code that advances `pos` through text by itself calls input_begin_line first, then
     * adds the newlines that it passes. */
    int64_t line;
    Task *task;
    InputState *state;
} Input;

/* An input over text in memory, taken as it is. */
Input *input_from_text(Heap *heap, Text text);

/* Adds to the window, keeping what is unread, which may move. False at the end of the content.
 * Fails if more than INPUT_RECORD_LIMIT is unread. */
bool input_fill(Input *input);

/* False if the content ends before the window holds `count` bytes. */
static inline bool input_need(Input *input, size_t count) {
    while ((size_t)(input->end - input->pos) < count) {
        if (!input_fill(input)) {
            return false;
        }
    }
    return true;
}

/* Passes over `size` bytes, and adds them to `kept` unless that is NULL. False at an early end.
 * Memory grows with the bytes that are there, whatever `size` is. */
bool input_take(Input *input, uint64_t size, Buffer *kept);

static inline Text input_window(const Input *input) {
    return text_between(input->pos, input->end);
}

/* A name such as "gzip" once the window has reached an end where that data is cut off, or NULL. */
const char *input_cut_packing(const Input *input);

/* How many bytes came before `pos`. */
int64_t input_offset(const Input *input);

/* The line, or for a binary format the offset. */
int64_t input_position(const Input *input);

/* Fails with "what is wrong; what to do" at input_position. */
_Noreturn void input_fail(const Input *input, const char *format, ...) PRINTF_LIKE(2, 3);

/* Text only. */

/* The next line without its newline, valid until the window is next filled. Of packed data that is
 * cut off, only whole lines are given. */
bool input_next_line(Input *input, Text *line);

/* Makes the line just given the next one again. */
void input_unread_line(Input *input, Text line);

/* True if the line just given was ended by the end of the file, and so may be cut short. */
bool input_line_is_unterminated(const Input *input);

/* Makes `line` the number of the line that `pos` is in. */
void input_begin_line(Input *input);

#endif
