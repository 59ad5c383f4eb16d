/* The JSON parser and outline. This is linked with --wrap=input_fill, so that each text can be
 * given to the parser in windows of every size. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/number.h"
#include "syntax/json.h"
#include "syntax/json_outline.h"

typedef void Reader(Json *json, Buffer *out);

typedef struct {
    Task task;
    Text text;
    size_t given; /* of `text`, so far */
    size_t step;
    Heap *heap;
    char *window;
    Reader *read;
    char result[FAULT_MESSAGE_SIZE];
} Run;

/* Moves the window each time, and pads it with bytes that would mislead. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
bool __wrap_input_fill(Input *input) {
    Run *run = input->task->owner;
    Text unread = input_window(input);
    Text more = text_head(text_from(run->text, run->given), run->step);
    size_t len = unread.len + more.len;
    char *window = heap_alloc(run->heap, len + INPUT_PADDING);
    memcpy(window, unread.ptr, unread.len);
    memcpy(window + unread.len, more.ptr, more.len);
    memset(window + len, "\"7:"[run->given % 3], INPUT_PADDING);
    heap_free(run->heap, run->window);
    run->window = window;
    run->given += more.len;
    input->pos = window;
    input->end = window + len;
    return more.len > 0;
}

static void parse(void *argument) {
    Run *run = argument;
    run->heap = task_scratch(&run->task);
    Buffer out = {.heap = run->heap};
    run->read(json_open(run->heap, input_from_text(run->heap, text_of(""))), &out);
    assert_true(out.len < sizeof run->result);
    memcpy(run->result, buffer_string(&out), out.len + 1);
}

static bool try_reader(Run *run, Reader *read, Text text, size_t step) {
    *run = (Run){.text = text, .step = step, .read = read};
    task_init(&run->task, (size_t)KIB * MIB, NULL, run);
    return task_try(&run->task, parse, run);
}

static void check_gives(Reader *read, const char *text, const char *expected) {
    for (size_t step = 1; step <= strlen(text); step++) {
        Run run;
        if (!try_reader(&run, read, text_of(text), step)) {
            fail_msg("%s: %s", text, run.task.fault.message);
        }
        assert_string_equal(run.result, expected);
    }
}

static void check_fails_at_step(Reader *read, Text text, size_t step, const char *cause) {
    Run run;
    if (try_reader(&run, read, text, step) || !strstr(run.task.fault.message, cause)) {
        fail_msg("%.*s: wanted \"%s\", got \"%s\"", QUOTED(text), cause, run.task.fault.message);
    }
}

static void check_fails(Reader *read, const char *text, const char *cause) {
    for (size_t step = 1; step <= strlen(text); step++) {
        check_fails_at_step(read, text_of(text), step, cause);
    }
}

static void skip_value(Json *json, Buffer *out) {
    json_skip(json);
    buffer_add_string(out, json_peek(json) == JSON_END ? "end" : "more");
}

static void read_string(Json *json, Buffer *out) {
    buffer_add(out, json_string(json));
}

static void read_real(Json *json, Buffer *out) {
    buffer_add_real(out, json_number(json));
}

static void read_integers(Json *json, Buffer *out) {
    json_enter_array(json);
    while (json_next_item(json) && json_peek(json) != JSON_END) {
        buffer_add_integer(out, json_integer(json));
        buffer_add_char(out, ' ');
    }
}

static void read_keys(Json *json, Buffer *out) {
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        buffer_add_listed(out, key);
        json_skip(json);
    }
}

static const char SAMPLE[] =
    "{ \"a\" : [1, -20.5e+3, true, false, null, {}, [[]]],\r\n"
    "\t\"b\\n\\u00e9\": {\"a longer key\": \"\\ud83d\\ude00\\\"\"}, \"\":0}";

static void copies_and_skips_any_value(void **state) {
    (void)state;
    check_gives(json_copy, SAMPLE,
                "{\"a\":[1,-20.5e+3,true,false,null,{},[[]]],"
                "\"b\\u000aé\":{\"a longer key\":\"😀\\\"\"},\"\":0}");
    check_gives(skip_value, SAMPLE, "end");
    check_gives(skip_value, "[] []", "more");
    check_gives(read_keys, SAMPLE, "a, b\né, ");
}

static void says_that_any_prefix_is_cut_off(void **state) {
    (void)state;
    for (size_t len = 0; len < strlen(SAMPLE); len++) {
        check_fails_at_step(skip_value, (Text){SAMPLE, len}, 1, "cut off");
        check_fails_at_step(json_copy, (Text){SAMPLE, len}, KIB, "cut off");
    }
}

static void unescapes_strings(void **state) {
    (void)state;
    check_gives(read_string, "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\/\b\f\n\r\t");
    check_gives(read_string, "\"λ, ¢ and Ü are plain\"", "λ, ¢ and Ü are plain");
    check_gives(read_string, "\"\\u0041\\u20AC1\"", "A€1");
    check_gives(read_string, "\"\\ud83d\\u0041\\ude00\\ud83d\"", "\uFFFDA\uFFFD\uFFFD");
    check_fails(read_string, "\"\\q\"", "a valid escape");
    check_fails(read_string, "\"\\u12\"", "four hex digits");
    check_fails(read_string, "\"a\nb\"", "control character");
}

static void reads_numbers(void **state) {
    (void)state;
    check_gives(read_integers, "[0,-0, -17,3.0,1e3,9223372036854775807]",
                "0 0 -17 3 1000 9223372036854775807 ");
    check_gives(read_real, "-12.625E-1", "-1.2625");
    check_gives(read_real, "42", "42");
    check_fails(read_integers, "[9223372036854775808]", "too large");
    check_fails(read_integers, "[1.5]", "not whole");
    check_fails(read_real, "1e999", "too large");
    check_fails(read_real, "NaN", "NaN or Infinity");
    check_fails(skip_value, "[-Infinity]", "NaN or Infinity");
}

static void refuses_what_is_not_json(void **state) {
    (void)state;
    static const char *const TEXTS[] = {"[01]",       "[1.]",    "[.5]",      "[+1]",   "[1e]",
                                        "[-]",        "[1,]",    "[,1]",      "[1 2]",  "[1}",
                                        "[nul]",      "[tru]",   "{\"a\" 1}", "{a: 1}", "{\"a\"}",
                                        "{\"a\":1,}", "[1.2.3]", "]"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        check_fails(skip_value, TEXTS[i], "expected");
    }
    check_fails(read_string, "12", "expected a string");
}

static void lets_a_reader_end_an_unclosed_array(void **state) {
    (void)state;
    check_gives(read_integers, "[", "");
    check_gives(read_integers, "[1,2\n", "1 2 ");
    check_gives(read_integers, "[1,2,\n", "1 2 ");
}

static void names_the_line(void **state) {
    (void)state;
    Run run;
    assert_false(try_reader(&run, skip_value, text_of("[1,\n2,\n\n?]"), 2));
    assert_int_equal(run.task.fault.position, 4);
}

static void keeps_to_its_limits(void **state) {
    (void)state;
    size_t size = INPUT_RECORD_LIMIT + 3;
    char *text = test_malloc(size);
    memset(text, '[', JSON_DEPTH_LIMIT + 1);
    memset(text + JSON_DEPTH_LIMIT + 1, ']', JSON_DEPTH_LIMIT + 1);
    Run run;
    assert_true(try_reader(&run, skip_value, (Text){text + 1, 2 * JSON_DEPTH_LIMIT}, MIB));
    check_fails_at_step(skip_value, (Text){text, 2 * JSON_DEPTH_LIMIT + 2}, MIB, "1000000 levels");

    memset(text, '1', size);
    check_fails_at_step(skip_value, (Text){text, size}, KIB, "4096 digits");
    text[0] = text[size - 1] = '"';
    check_fails_at_step(skip_value, (Text){text, size}, MIB, "64 MiB");
    text[1] = '"';
    assert_true(try_reader(&run, skip_value, (Text){text + 1, size - 1}, MIB));
    test_free(text);
}

static void check_outlines(void *task) {
    Heap *heap = task_scratch(task);
    const JsonOutline *outline = json_outline(heap, text_of("{\"nodes\" : [{\"id\":\"a\\\":{\"}],"
                                                            "\"n\":null} {\"later\":1}"));
    assert_true(json_outline_has(outline, 1, "nodes"));
    assert_true(json_outline_has(outline, 3, "id"));
    assert_true(json_outline_has(outline, 1, "n"));
    assert_false(json_outline_has(outline, 1, "id"));
    assert_false(json_outline_has(outline, 1, "later"));
    assert_false(json_outline_is_cut(outline));
    for (size_t len = 1; len <= strlen(SAMPLE); len++) {
        outline = json_outline(heap, (Text){SAMPLE, len});
        assert_int_equal(json_outline_is_cut(outline), len < strlen(SAMPLE));
        assert_int_equal(json_outline_length(outline), len);
    }
    outline = json_outline(heap, text_of("[INFO {\"nodes\": 1"));
    assert_false(json_outline_has(outline, 2, "nodes"));
    assert_false(json_outline_is_cut(outline));
}

static void outlines_keys_by_depth(void **state) {
    (void)state;
    Task task;
    task_init(&task, (size_t)KIB * MIB, NULL, NULL);
    assert_true(task_try(&task, check_outlines, &task));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_and_skips_any_value),
        cmocka_unit_test(says_that_any_prefix_is_cut_off),
        cmocka_unit_test(unescapes_strings),
        cmocka_unit_test(reads_numbers),
        cmocka_unit_test(refuses_what_is_not_json),
        cmocka_unit_test(lets_a_reader_end_an_unclosed_array),
        cmocka_unit_test(names_the_line),
        cmocka_unit_test(keeps_to_its_limits),
        cmocka_unit_test(outlines_keys_by_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
