/* Text, a line at a time. */
#include "text/content.h"
#include "text/input_state.h"

enum {
    LONGEST_LEARNED_PREFIX = 256
};

void input_begin_line(Input *input) {
    if (!input->state->is_inside_line) {
        input->state->is_inside_line = true;
        input->line++;
    }
}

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

/* Takes a number with its padding, which is less where the number is longer. */
static bool take_padded_number(Text *text) {
    Text rest = text_trim_start(*text);
    size_t digits = 0;
    while (digits < rest.len && is_digit(rest.ptr[digits])) {
        digits++;
    }
    if (digits) {
        *text = text_from(rest, digits);
    }
    return digits > 0;
}

/* 0 if the line does not have it. An empty line may have lost the prefix's last spaces. */
static size_t size_of_prefix(Text prefix, Text line) {
    Text rest = line;
    while (prefix.len && rest.len) {
        if (take_padded_number(&prefix)) {
            if (!take_padded_number(&rest)) {
                return 0;
            }
        } else if (prefix.ptr[0] == rest.ptr[0]) {
            prefix = text_from(prefix, 1);
            rest = text_from(rest, 1);
        } else {
            return 0;
        }
    }
    return rest.len || !text_trim(prefix).len ? line.len - rest.len : 0;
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
    state->line_start = whole.ptr;
    state->line_prefix_size =
        state->learned_prefix.len ? size_of_prefix(buffer_text(&state->learned_prefix), whole) : 0;
    *line = text_from(whole, state->line_prefix_size);
    return true;
}

void input_unread_line(Input *input, Text line) {
    InputState *state = input->state;
    bool is_whole_line = line.ptr == state->line_start + state->line_prefix_size;
    input->pos = is_whole_line ? state->line_start : line.ptr;
    state->is_inside_line = true;
}

bool input_line_is_unterminated(const Input *input) {
    return input->state->line_is_unterminated;
}

void input_learn_prefix(Input *input, Text prefix) {
    input->state->learned_prefix.len = 0;
    if (prefix.len <= LONGEST_LEARNED_PREFIX) {
        buffer_add(&input->state->learned_prefix, prefix);
    }
}

void input_pass_text(Input *input, const char *place) {
    input_begin_line(input);
    for (const char *newline; (newline = text_find_char(text_between(input->pos, place), '\n'));) {
        input->pos = newline + 1;
        input->line++;
    }
    input->pos = place;
}
