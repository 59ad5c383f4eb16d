#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "model/frame_text.h"
#include "text/blocks.h"
#include "text/content.h"
#include "text/log_prefix.h"
#include "text/mend.h"

enum {
    MEMORY_LIMIT = 64 * MIB,
    LONGEST_STEP = 9,
    LONG_LINE_PIECES = 3000,
};

static int make_heap(void **state) {
    Task *task = test_malloc(sizeof *task);
    task_init(task, MEMORY_LIMIT, NULL, NULL);
    *state = heap_new(task);
    return 0;
}

static int release_heap(void **state) {
    Task *task = heap_task(*state);
    heap_release(*state);
    test_free(task);
    return 0;
}

static void assert_mends(Heap *heap, const char *saved, const char *clean) {
    Mender mender = {0};
    char *block = heap_string(heap, text_of(saved));
    block[mend_block(&mender, block, strlen(block))] = '\0';
    assert_string_equal(block, clean);
}

static void mends_characters(void **state) {
    assert_mends(*state, "a\r\nb\rc\r\r\nd", "a\nb\nc\nd");
    assert_mends(*state, "\x1b[1;31mred\x1b[0m\x1b(B \x1b]0;title\a!", "red !");
    assert_mends(*state, "x\xc2\xa0y\xa0z\xe9\xa0.", "x y z\xe9 .");
    assert_mends(*state, "<html><pre>&lt;gc&gt; &#955;&#x41; &amp;lt; &x;", "<gc> λA &lt; &x;");
    assert_mends(*state, "<html><pre><b>x</b> <main><br>y</pre>", "x <main>\ny\n");
}

static void leaves_clean_text(void **state) {
    static const char *const CLEAN[] = {
        "voilà † ⠠\n",
        "vector<span>;f(T&lt;x 1\n",
        "main;a&lt;b 1\n",
        "  > [3] 100.0%\n  > [4] 1.0%\n  > [5] 1.0%\n[12] 5(1.0%)\n",
        "# one\n# two\n# three\nevents: Ir\n",
        "ERROR a;b 1\nERROR a;c 1\nERROR a;d 1\nmain;a 1\nmain;b 1\n",
    };
    for (size_t i = 0; i < COUNT_OF(CLEAN); i++) {
        assert_mends(*state, CLEAN[i], CLEAN[i]);
    }
}

typedef struct {
    Stream stream;
    Text rest;
    size_t step;
} Trickle;

static size_t produce_little(Stream *stream, char *out, size_t room) {
    Trickle *trickle = (Trickle *)stream;
    return stream_take_bytes(&trickle->rest, out, room < trickle->step ? room : trickle->step);
}

static void mends_across_blocks(void **state) {
    Buffer saved = {.heap = *state};
    Buffer clean = {.heap = *state};
    for (int i = 0; i < LONG_LINE_PIECES; i++) {
        buffer_add_string(&saved, "\x1b[1mà\xc2\xa0<");
        buffer_add_string(&clean, "à <");
    }
    buffer_add_string(&saved, "\r\nlast");
    for (size_t step = 1; step <= LONGEST_STEP; step++) {
        Trickle trickle = {{.produce = produce_little, .heap = *state}, buffer_text(&saved), step};
        Input *input = input_open(trickle.stream.heap, &trickle.stream);
        input_mend_text(input);
        Text line;
        assert_true(input_next_line(input, &line) && text_equal(line, buffer_text(&clean)));
        assert_true(input_next_line(input, &line) && text_is(line, "last"));
        assert_true(input_line_is_unterminated(input));
        assert_false(input_next_line(input, &line));
        assert_string_equal(input_finish(input).hex, digest_of(buffer_text(&saved)).hex);
    }
}

static void a_prefix_may_differ_in_its_numbers(void **state) {
    (void)state;
    Text prefix = text_of("job 00> ");
    assert_int_equal(log_prefix_size(prefix, text_of("job 12> a\n")), prefix.len);
    assert_int_equal(log_prefix_size(prefix, text_of("job 345>\n")), strlen("job 345>"));
    assert_int_equal(log_prefix_size(prefix, text_of("job x> c\n")), 0);
}

static void unreads_a_line(void **state) {
    Input *input = input_from_text(*state, text_of("a\nb\n"));
    Text line;
    assert_true(input_next_line(input, &line) && text_is(line, "a"));
    input_unread_line(input, line);
    assert_true(input_next_line(input, &line) && text_is(line, "a"));
    assert_int_equal(input->line, 1);
    assert_true(input_next_line(input, &line) && text_is(line, "b"));
    assert_int_equal(input->line, 2);
}

static size_t size_of_whole_lines(const void *context, Text window) {
    (void)context;
    const char *newline = text_find_last_char(window, '\n');
    return newline ? (size_t)(newline + 1 - window.ptr) : 0;
}

static void blocks_put_back_come_again_one_at_a_time(void **state) {
    const size_t size = (size_t)2 * STREAM_BLOCK_SIZE;
    Input *parts[4];
    Buffer content = {.heap = *state};
    while (content.len < 2 * COUNT_OF(parts) * size) {
        buffer_printf(&content, "main;work %zu\n", content.len);
    }
    Text rest = buffer_text(&content);
    Input *whole = input_open(*state, stream_of_bytes(*state, rest));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = input_from_text(*state, NO_TEXT);
        (void)input_take_block(parts[i], whole, size, size_of_whole_lines, NULL);
    }
    for (size_t i = COUNT_OF(parts); i > 0; i--) {
        input_put_back(whole, input_window(parts[i - 1]));
    }
    while (rest.len) {
        Text block = input_take_block(parts[0], whole, size, size_of_whole_lines, NULL);
        assert_in_range(block.len, 1, size + STREAM_BLOCK_SIZE);
        assert_true(text_equal(block, text_head(rest, block.len)));
        rest = text_from(rest, block.len);
    }
}

static void splits_only_locations(void **state) {
    (void)state;
    static const char *const NAMES[] = {"f (int, char)", "f (inlined)", "job (12:30)",
                                        "f(a.c:1)",      "(a.c:1)",     "f (java.lang.String)"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_true(text_is(frame_text_split(text_of(NAMES[i])).name, NAMES[i]));
    }
    FrameText frame = frame_text_split(text_of("f (x) (C:\\Apps (x86)\\a.py:3)"));
    assert_true(text_is(frame.name, "f (x)") && text_is(frame.file, "C:\\Apps (x86)\\a.py"));
    assert_int_equal(frame.line, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mends_characters),
        cmocka_unit_test(leaves_clean_text),
        cmocka_unit_test(mends_across_blocks),
        cmocka_unit_test(a_prefix_may_differ_in_its_numbers),
        cmocka_unit_test(unreads_a_line),
        cmocka_unit_test(splits_only_locations),
        cmocka_unit_test(blocks_put_back_come_again_one_at_a_time),
    };
    return cmocka_run_group_tests(tests, make_heap, release_heap);
}
