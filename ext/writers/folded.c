/* prof_folded(stack, value)
 *
 * Other tools do not know the mark that ends the reader's guessing, so it is written only if the
 * reader, tried on the text, gets something else out of it. */
#include "base/number.h"
#include "base/utf8.h"
#include "base/visible.h"
#include "formats/folded/title.h"
#include "text/content.h"
#include "writers/stack_list.h"

typedef struct {
    StackTree *tree;
} State;

typedef struct {
    Task *task;
    Text text;
    size_t line_count;
    bool reads_back;
} Trial;

static void *begin(Heap *heap, Text options) {
    (void)options;
    State *state = HEAP_NEW(heap, State);
    state->tree = stack_tree_new(heap, 1);
    return state;
}

static void prepend(Buffer *buffer, size_t start, Text text) {
    buffer_room(buffer, text.len);
    memmove(buffer->data + start + text.len, buffer->data + start, buffer->len - start);
    memcpy(buffer->data + start, text.ptr, text.len);
    buffer->len += text.len;
}

/* Readers trim a stack's ends, and take "# ..." for a comment. An empty frame shields both. */
static void end_line(Buffer *out, size_t start, double value) {
    bool has_frames = out->len > start;
    if (has_frames && is_space(out->data[out->len - 1])) {
        buffer_add_char(out, ';');
    }
    buffer_add_char(out, ' ');
    buffer_add_real(out, value);
    Text line = text_from(buffer_text(out), start);
    bool is_comment = line.ptr[0] == '#' && folded_parse_line(line).kind == FOLDED_COMMENT;
    if (is_comment || (has_frames && is_space(line.ptr[0]))) {
        prepend(out, start, text_of(";"));
    }
    buffer_add_char(out, '\n');
}

/* A control character becomes its stand-in, as in the drawings, so names that differ stay apart. */
static void add_visible(Buffer *out, Text text) {
    char room[STAND_IN_SIZE];
    const char *plain = text.ptr;
    for (const char *at = plain; at < text_end(text);) {
        if ((*at >= ' ' && *at <= '~') || *at == '\t') {
            at++;
            continue;
        }
        Text character = utf8_first_character(text_between(at, text_end(text)));
        buffer_add(out, text_between(plain, at));
        buffer_add(out, visible_character(character, room));
        at += character.len;
        plain = at;
    }
    buffer_add(out, text_between(plain, text_end(text)));
}

static void show_control_characters(Heap *heap, StackList *list) {
    Buffer visible = {.heap = heap};
    for (size_t i = 0; i < list->frames.count; i++) {
        Text *frame = &list->frames.items[i];
        visible.len = 0;
        add_visible(&visible, *frame);
        if (visible.len != frame->len) {
            *frame = heap_text(heap, buffer_text(&visible));
        }
    }
}

static void add_lines(const StackList *list, Buffer *out) {
    IdArray frames = {0};
    for (size_t stack = 0; stack < list->nodes.count; stack++) {
        size_t start = out->len;
        stack_list_frames(list, stack, &frames);
        for (size_t depth = 0; depth < frames.count; depth++) {
            if (depth) {
                buffer_add_char(out, ';');
            }
            buffer_add(out, list->frames.items[frames.items[depth]]);
        }
        end_line(out, start, stack_list_value(list, stack));
    }
}

/* TRANSITION */
static bool needs_mark(Task *task, Text text, size_t line_count) { (void)task; (void)text; (void)line_count; return false; }

static void finish(void *state, Buffer *out) {
    const StackTree *tree = ((State *)state)->tree;
    StackList list = stack_list_new(tree);
    show_control_characters(tree->heap, &list);
    add_lines(&list, out);
    if (needs_mark(heap_task(tree->heap), buffer_text(out), list.nodes.count)) {
        prepend(out, 0, text_of(FOLDED_MARK "\n"));
    }
}

const Writer folded_writer = {
    .name = "prof_folded",
    .text_count = 1,
    .value_count = 1,
    .begin = begin,
    .add = stack_tree_add_row,
    .finish = finish,
};
