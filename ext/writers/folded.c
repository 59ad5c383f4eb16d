/* prof_folded(stack, value) */
#include "base/number.h"
#include "base/utf8.h"
#include "base/visible.h"
#include "writers/stack_list.h"

typedef struct {
    StackTree *tree;
} FoldedWriter;

static void *begin(Heap *heap, Text options) {
    (void)options;
    FoldedWriter *state = HEAP_NEW(heap, FoldedWriter);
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
    bool is_comment = line.ptr[0] == '#' && is_space(line.ptr[1]);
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

/* Nothing in it could be markup, JSON, a report's words, a log's prefix or a count. */
static bool is_plain_frame(Text frame) {
    (void)text_take_prefix(&frame, "<module>");
    for (size_t i = 0; i < frame.len; i++) {
        char c = frame.ptr[i];
        bool is_before_place = text_starts_with(text_from(frame, i), " (");
        if ((c <= ' ' && !is_before_place) || c > '~' || c == '<' || c == '&' || c == '"') {
            return false;
        }
    }
    return !text_ends_with(frame, ":");
}

static bool is_plain_stack(Text stack) {
    Text root = NO_TEXT;
    (void)text_take_field(&stack, ';', &root);
    (void)text_take_prefix(&root, "[");
    bool starts_as_name =
        root.len && (is_letter(root.ptr[0]) || root.ptr[0] == '_' || root.ptr[0] == '<');
    return starts_as_name && (!text_find_char(root, ' ') || text_ends_with(root, ")"));
}

/* A lone frame could be a title or a footer, unless it is the root of the line beside it. */
static bool is_plain_end(Text stack, Text neighbour) {
    return text_find_char(stack, ';') ||
           (neighbour.len > stack.len && neighbour.ptr[stack.len] == ';' &&
            text_equal(text_head(neighbour, stack.len), stack));
}

/* Other tools do not know the mark, so it is left out where no reader could be in doubt. */
static bool needs_mark(const StackList *list, Text text) {
    for (size_t i = 0; i < list->frames.count; i++) {
        Text frame = list->frames.items[i];
        if (!frame.len || frame.ptr[0] == ' ' || !is_plain_frame(frame)) {
            return true;
        }
    }
    /* Magic numbers are in capitals: "PERFILE2", "BZh". */
    if (text.len < 2 || (text.ptr[1] >= 'A' && text.ptr[1] <= 'Z')) {
        return true;
    }
    Text stack = NO_TEXT;
    Text previous = NO_TEXT;
    size_t number = 0;
    for (Text line; text_take_field(&text, '\n', &line);) {
        previous = stack;
        stack = text_between(line.ptr, text_find_last_char(line, ' '));
        if (!is_plain_stack(stack) || (++number == 2 && !is_plain_end(previous, stack))) {
            return true;
        }
    }
    return !is_plain_end(stack, previous);
}

static void finish(void *state, Buffer *out) {
    const StackTree *tree = ((FoldedWriter *)state)->tree;
    StackList list = stack_list_new(tree);
    show_control_characters(tree->heap, &list);
    add_lines(&list, out);
    if (needs_mark(&list, buffer_text(out))) {
        prepend(out, 0, text_of("# folded\n"));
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
