/* prof_folded(stack, value)
 *
 * Other tools do not know the mark that ends the reader's guessing, so it is written only if the
 * reader, tried on the text, gets something else out of it. */
#include "base/number.h"
#include "base/utf8.h"
#include "base/visible.h"
#include "formats/folded/title.h"
#include "read/detect.h"
#include "read/document.h"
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

static bool reader_takes_every_line(const Trial *trial, const Format *format) {
    ReadRequest request = {.bytes = trial->text, .format = format, .threads = 1};
    Document *document = document_read(trial->task, &request);
    const Profile *profile = document->profiles.count ? document->profiles.items[0] : NULL;
    bool takes_all = profile && profile->samples.stacks.count == trial->line_count &&
                     !profile_has_warnings(profile);
    heap_release(document->heap);
    return takes_all;
}

static void try_reading(void *argument) {
    Trial *trial = argument;
    Heap *scratch = task_scratch(trial->task);
    Input *input = input_open(scratch, stream_of_bytes(scratch, trial->text));
    const Format *format = detect_format(scratch, input, NULL);
    if (format != format_named(text_of("folded"))) {
        return;
    }
    bool has_phrase = false;
    bool has_one_count = false;
    Text rest = trial->text;
    for (Text written, mended; text_take_field(&rest, '\n', &written);) {
        if (!input_next_line(input, &mended) || !text_equal(written, mended)) {
            return;
        }
        FoldedLine line = folded_parse_line(written);
        has_phrase |= folded_title_odds(&line) != TITLE_NO;
        has_one_count |= !line.has_two_counts;
    }
    /* Whether what could be a title is a stack depends on the lines around it. */
    trial->reads_back = has_one_count && (!has_phrase || reader_takes_every_line(trial, format));
}

static bool needs_mark(Task *task, Text text, size_t line_count) {
    Trial trial = {.task = task, .text = text, .line_count = line_count};
    if (!task_try(task, try_reading, &trial) && fault_is_fatal(task->fault.kind)) {
        task_fail_again(task);
    }
    return !trial.reads_back;
}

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
