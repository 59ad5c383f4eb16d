/* Text, a line at a time. */
#include "base/chunk.h"
#include "text/content.h"
#include "text/input_state.h"

/* Fills the window until it holds a newline. NULL if the content ends first. */
static const char *fill_to_newline(Input *input) {
    for (;;) {
        size_t searched = input_window(input).len;
        if (!input_fill(input)) {
            return NULL;
        }
        const char *newline = text_find_char(text_from(input_window(input), searched), '\n');
        if (newline) {
            return newline;
        }
    }
}

bool input_next_line(Input *input, Text *line) {
    InputState *state = input->state;
    const char *newline = memchr(input->pos, '\n', input_window(input).len);
    if (!newline) {
        newline = fill_to_newline(input);
        if (!newline && state->cut_packing) {
            input->pos = input->end;
        }
        if (input->pos == input->end) {
            return false;
        }
    }
    Text whole = text_between(input->pos, newline ? newline : input->end);
    if (whole.len > INPUT_RECORD_LIMIT) {
        input_fail_record_limit(input);
    }
    input->pos = newline ? newline + 1 : input->end;
    input->line += state->is_inside_line ? 0 : 1;
    state->is_inside_line = false;
    state->line_is_unterminated = !newline;
    *line = whole;
    return true;
}

void input_unread_line(Input *input, Text line) {
    input->pos = line.ptr;
    input->state->is_inside_line = true;
}

bool input_line_is_unterminated(const Input *input) {
    return input->state->line_is_unterminated;
}

void input_pass_text(Input *input, const char *place) {
    input_begin_line(input);
    input->line += (int64_t)text_count_char(text_between(input->pos, place), '\n');
    input->pos = place;
}
