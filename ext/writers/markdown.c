#include "writers/markdown.h"

#include "base/visible.h"

/* Every dialect reads a character reference, but they differ in what a backslash escapes. */
static const char MARKUP[] = "&<>|\\`*_[]~$@#";

static bool is_in_word(char c) {
    return is_letter(c) || is_digit(c);
}

void buffer_add_markdown(Buffer *buffer, Text text) {
    char previous = ' ';
    while (text.len) {
        task_step(heap_task(buffer->heap));
        char room[STAND_IN_SIZE];
        Text shown = take_visible(&text, room);
        char c = shown.ptr[0];
        bool joins_words = c == '_' && is_in_word(previous) && text.len && is_in_word(text.ptr[0]);
        if (strchr(MARKUP, c) && !joins_words) {
            buffer_printf(buffer, "&#%d;", c);
            shown = text_from(shown, 1);
        }
        buffer_add(buffer, shown);
        previous = c;
    }
}
