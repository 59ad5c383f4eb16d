#include "formats/racket/scan.h"

enum {
    LOOKAHEAD = 4 * KIB, /* more than any mark with its padding */
    REFILL_SIZE = 32 * KIB,
    LONG_GAP = 256 * KIB,
    LONG_GAP_LINES = 64, /* with fewer, it may be one huge name */
    KEPT_OF_GAP = 4 * KIB,
};

static int64_t count_newlines(Text text) {
    int64_t count = 0;
    for (const char *at; (at = text_find_char(text, '\n')); count++) {
        text = text_between(at + 1, text_end(text));
    }
    return count;
}

static void drop_from_window(Scanner *scanner, size_t start, size_t size) {
    Buffer *window = &scanner->window;
    memmove(window->data + start, window->data + start + size, window->len - start - size);
    window->len -= size;
    scanner->searched -= size;
}

/* So that a long log is never held whole. */
static void drop_passed_text(Scanner *scanner) {
    if (scanner->gap_start) {
        drop_from_window(scanner, 0, scanner->gap_start);
        scanner->gap_start = 0;
    }
    if (scanner->searched > LONG_GAP) {
        Text middle = {scanner->window.data + KEPT_OF_GAP, scanner->searched - 2 * KEPT_OF_GAP};
        int64_t lines = count_newlines(middle);
        if (lines > LONG_GAP_LINES) {
            drop_from_window(scanner, KEPT_OF_GAP, middle.len);
            scanner->line += lines;
        }
    }
}

static void refill(Scanner *scanner) {
    Buffer *window = &scanner->window;
    drop_passed_text(scanner);
    size_t wanted = 2 * window->len + REFILL_SIZE;
    (void)buffer_room(window, REFILL_SIZE);
    for (Text line; window->len < wanted;) {
        if (!input_next_line(scanner->input, &line)) {
            scanner->is_at_end = true;
            return;
        }
        if (!scanner->line) {
            scanner->line = scanner->input->line;
        }
        buffer_add(window, line);
        if (!input_line_is_unterminated(scanner->input)) {
            buffer_add_char(window, '\n');
        }
    }
}

static void find_next_mark(Scanner *scanner, Mark *mark) {
    for (;;) {
        Text rest = text_from(buffer_text(&scanner->window), scanner->searched);
        size_t held_back = scanner->is_at_end ? 0 : LOOKAHEAD;
        if (rest.len > held_back) {
            if (racket_find_mark(rest, text_end(rest) - held_back, mark)) {
                return;
            }
            scanner->searched += rest.len - held_back;
        }
        if (scanner->is_at_end) {
            *mark = (Mark){.kind = MARK_END, .text = text_from(rest, rest.len)};
            return;
        }
        refill(scanner);
    }
}

void racket_next_token(Scanner *scanner, Token *token) {
    task_step(scanner->input->task);
    find_next_mark(scanner, &token->mark);
    const char *window = buffer_text(&scanner->window).ptr;
    token->gap = text_between(window + scanner->gap_start, token->mark.text.ptr);
    int64_t lines_before = count_newlines(token->gap);
    int64_t lines_inside = count_newlines(token->mark.text);
    token->gap_line = scanner->line;
    token->line = scanner->line + lines_before;
    token->is_reflowed = !lines_before || lines_inside;
    scanner->line = token->line + lines_inside;
    scanner->gap_start = (size_t)(text_end(token->mark.text) - window);
    scanner->searched = scanner->gap_start;
}
