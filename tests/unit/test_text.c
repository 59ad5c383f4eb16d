/* Text, UTF-8, and the JSON and options that are written with them. */
#include "base/chunk.h"
#include "base/json_write.h"
#include "base/option_text.h"
#include "base/utf8.h"
#include "support.h"

HEAP_TEST(words_and_fields) {
    Text text = text_of(" \ta,,b c d\n");
    assert_text(text_take_last_word(&text), "d");
    Text word = text_take_word(&text);
    assert_text(text_trim(text), "c");
    Buffer fields = {.heap = heap};
    for (Text field; text_take_field(&word, ',', &field);) {
        buffer_printf(&fields, "[%.*s]", QUOTED(field));
    }
    assert_text(buffer_text(&fields), "[a][][b]");
    assert_text(text_base_name(text_of("C:\\a/b\\c.rkt")), "c.rkt");
    assert_text(text_base_name(text_of("a/")), "");
}

HEAP_TEST(nothing_looks_past_the_end_of_a_text) {
    Text text = text_head(text_of("abab!"), 4);
    assert_null(text_find(text, "b!"));
    assert_null(text_find_char(text, '!'));
    assert_ptr_equal(text_find_last_char(text, 'a'), text.ptr + 2);
    assert_false(text_take_prefix(&text, "abab!") || text_take_suffix(&text, "!"));
    assert_true(text_take_suffix(&text, "b") && text_take_prefix(&text, "a"));
    assert_text(text, "ba");
}

HEAP_TEST(no_text_is_safe_everywhere) {
    Text text = NO_TEXT;
    assert_int_equal(text_take_word(&text).len + text_take_last_word(&text).len, 0);
    assert_int_equal(text_trim(text).len + text_base_name(text).len, 0);
    assert_null(text_find(text, "a"));
    assert_int_equal(text_compare(text, text_of("")), 0);
    assert_true(utf8_is_valid(text));
    assert_string_equal(heap_string(heap, text), "");
}

HEAP_TEST(texts_are_ordered_by_unsigned_bytes) {
    assert_true(text_compare(text_of("a"), text_of("ab")) < 0);
    assert_true(text_compare(text_of("é"), text_of("z")) > 0);
    assert_true(text_compare(LITERAL("a\0b"), LITERAL("a\0c")) < 0);
}

HEAP_TEST(printing_makes_the_room_that_it_needs) {
    for (int width = 1; width < 300; width++) {
        Buffer buffer = {.heap = heap};
        buffer_printf(&buffer, "%*d", width, 7);
        assert_int_equal(strlen(buffer_string(&buffer)), width);
        assert_int_equal(buffer.data[width - 1], '7');
    }
}

HEAP_TEST(every_code_point_is_written_validly) {
    for (uint32_t point = 0; point <= 0x110000; point++) {
        char bytes[UTF8_MAX_BYTES];
        Text text = {bytes, utf8_encode(point, bytes)};
        bool is_replaced = point == 0 || (point >= 0xD800 && point <= 0xDFFF) || point > 0x10FFFF;
        assert_int_equal(text_is(text, "\uFFFD"), is_replaced || point == 0xFFFD);
        assert_int_equal(utf8_char_length(text), text.len);
        assert_int_equal(utf8_char_length(text_head(text, text.len - 1)), 0);
    }
    assert_int_equal(join_surrogates(0xD83D, 0xDE00), 0x1F600);
}

HEAP_TEST(invalid_bytes_are_found_at_every_offset) {
    const Text faults[] = {LITERAL("\0"),           LITERAL("\x80"),
                           LITERAL("\xC0\x80"),     LITERAL("\xE0\x9F\xBF"),
                           LITERAL("\xED\xA0\x80"), LITERAL("\xF4\x90\x80\x80"),
                           LITERAL("\xE2\x82"),     LITERAL("\xFF")};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        for (int offset = 0; offset < 20; offset++) {
            Buffer text = {.heap = heap};
            buffer_printf(&text, "%*s", offset, "");
            buffer_add(&text, faults[i]);
            buffer_add_string(&text, "and a tail");
            assert_false(utf8_is_valid(buffer_text(&text)));
        }
    }
}

HEAP_TEST(stray_bytes_are_latin1) {
    Buffer text = {.heap = heap};
    buffer_add_valid_utf8(&text, LITERAL("caf\xE9 λ\0"));
    assert_text(buffer_text(&text), "café λ\uFFFD");
}

HEAP_TEST(json_is_escaped_and_has_no_nan) {
    Buffer json = {.heap = heap};
    assert_null(json_end_object(&json).ptr);
    json_put_string_member(&json, "a\"{", LITERAL("\\\n\x1F\xE9\0{"));
    json_put_string_member(&json, "b", NO_TEXT);
    json_put_key(&json, text_of("c"));
    buffer_add_char(&json, '{');
    json_put_number_member(&json, "d", NAN);
    json_put_number_member(&json, "e", -INFINITY);
    buffer_add_char(&json, '}');
    json_put_number_member(&json, "f", 0.25);
    assert_text(json_end_object(&json), "{\"a\\\"{\":\"\\\\\\u000a\\u001fé\uFFFD{\",\"b\":null,"
                                        "\"c\":{\"d\":null,\"e\":null},\"f\":0.25}");
}

static const char *const KEYS[] = {"by", "title"};

/* The value that `text` gives to `title`. */
static Text title_of(Heap *heap, const char *text) {
    Text values[COUNT_OF(KEYS)] = {{0}};
    options_parse(heap, text_of(text), KEYS, COUNT_OF(KEYS), values);
    return values[1];
}

HEAP_TEST(options_are_pairs_and_the_last_wins) {
    assert_null(title_of(heap, " by=file ").ptr);
    assert_null(title_of(heap, NULL).ptr);
    assert_text(title_of(heap, "title=a\ntitle=b=c"), "b=c");
    assert_text(title_of(heap, "title= by=file"), "");
    assert_text(title_of(heap, "title=\"a \"\"b\"\" by=c\" by=d"), "a \"b\" by=c");
}

HEAP_TEST(written_options_read_back) {
    static const char *const values[] = {"", "a", " a\tb ", "\"", "a\"\"", "=λ"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        Buffer text = {.heap = heap};
        options_add(&text, "title", text_of(values[i]));
        options_add(&text, "by", text_of("file"));
        assert_text(title_of(heap, buffer_string(&text)), values[i]);
    }
}

FAILING_TEST(an_unknown_option_lists_the_known, "'tilte'; the options are by, title") {
    (void)title_of(heap, "tilte=a");
}

FAILING_TEST(an_option_needs_a_value, "'by' is not of the form key=value") {
    (void)title_of(heap, "by file");
}

FAILING_TEST(a_quote_must_be_closed, "no closing quote") {
    (void)title_of(heap, "title=\"a\"\"");
}

FAILING_TEST(a_quote_ends_the_value, "text follows") {
    (void)title_of(heap, "title=\"a\"b");
}

FAILING_TEST(a_flag_is_0_or_1, "'yes' for option strict; use one of 0, 1") {
    Task *task = heap_task(heap);
    assert_false(option_flag(task, "strict", NO_TEXT));
    assert_true(option_flag(task, "strict", text_of("1")));
    (void)option_flag(task, "strict", text_of("yes"));
}

HEAP_TEST(a_quotation_is_cut_between_characters) {
    Buffer text = {.heap = heap};
    for (int i = 0; i < QUOTED_TEXT_LIMIT; i++) {
        buffer_add_string(&text, "€");
    }
    Buffer message = {.heap = heap};
    buffer_printf(&message, "%.*s", QUOTED(buffer_text(&text)));
    assert_int_equal(message.len, QUOTED_TEXT_LIMIT - QUOTED_TEXT_LIMIT % strlen("€"));
}

HEAP_TEST(a_flag_depends_on_its_own_byte_alone) {
    for (int byte = 0; byte <= UCHAR_MAX; byte++) {
        for (int others = 0; others <= UCHAR_MAX; others++) {
            char bytes[WORD_SIZE];
            memset(bytes, others, sizeof bytes);
            bytes[3] = (char)byte;
            Word word = word_at(bytes);
            assert_int_equal(flag_below(word, ' ') >> 31 & 1, byte < ' ');
            assert_int_equal(flag_equal(word, '-') >> 31 & 1, byte == '-');
        }
    }
}

static Word flag_stars(Word word) {
    return flag_equal(word, '*');
}

HEAP_TEST(runs_and_flags_are_found_at_every_offset) {
    for (size_t size = 0; size < 300; size++) {
        for (size_t star = 0; star <= size; star++) {
            char *bytes = memset(heap_alloc(heap, size + 1), '-', size + 1);
            bytes[star] = '*';
            Text text = {bytes, size};
            assert_int_equal(text_has_flagged(text, flag_stars), star < size);
            assert_int_equal(text_count_char(text, '-'), size - (star < size));
            assert_int_equal(text_take_run(&text, '-'), star);
            assert_int_equal(text.len, size - star);
        }
    }
}

HEAP_TEST(both_kinds_of_chunk_test_each_byte_alone) {
    for (int value = 0; value <= UCHAR_MAX; value++) {
        for (size_t place = 0; place < CHUNK_SIZE; place++) {
            char bytes[CHUNK_SIZE];
            memset(bytes, '!', sizeof bytes);
            bytes[place] = (char)value;
            ChunkBits equal = (ChunkBits)(value == ' ') << place;
            ChunkBits below = (ChunkBits)(value < '!') << place;
            assert_int_equal(chunk_equal(bytes, ' '), equal);
            assert_int_equal(portable_chunk_equal(bytes, ' '), equal);
            assert_int_equal(chunk_below(bytes, '!'), below);
            assert_int_equal(portable_chunk_below(bytes, '!'), below);
            ChunkBits high = (ChunkBits)(value > SCHAR_MAX) << place;
            assert_int_equal(chunk_high(bytes), high);
            assert_int_equal(portable_chunk_high(bytes), high);
        }
    }
}

HEAP_TEST(a_needle_is_found_at_every_place_and_not_past_the_end) {
    enum {
        SIZE = 140
    };
    char *bytes = heap_alloc(heap, SIZE);
    for (size_t length = 2; length < SIZE / 2; length++) {
        char needle[SIZE] = "";
        memset(needle, 'a', length);
        needle[length / 2] = 'b';
        for (size_t place = 0; place + length <= SIZE; place++) {
            memset(bytes, 'a', SIZE);
            memcpy(bytes + place, needle, length);
            assert_ptr_equal(text_find((Text){bytes, SIZE}, needle), bytes + place);
            assert_null(text_find((Text){bytes, place + length - 1}, needle));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_and_fields),
        cmocka_unit_test(nothing_looks_past_the_end_of_a_text),
        cmocka_unit_test(both_kinds_of_chunk_test_each_byte_alone),
        cmocka_unit_test(a_needle_is_found_at_every_place_and_not_past_the_end),
        cmocka_unit_test(no_text_is_safe_everywhere),
        cmocka_unit_test(texts_are_ordered_by_unsigned_bytes),
        cmocka_unit_test(printing_makes_the_room_that_it_needs),
        cmocka_unit_test(every_code_point_is_written_validly),
        cmocka_unit_test(invalid_bytes_are_found_at_every_offset),
        cmocka_unit_test(stray_bytes_are_latin1),
        cmocka_unit_test(json_is_escaped_and_has_no_nan),
        cmocka_unit_test(options_are_pairs_and_the_last_wins),
        cmocka_unit_test(written_options_read_back),
        cmocka_unit_test(an_unknown_option_lists_the_known),
        cmocka_unit_test(an_option_needs_a_value),
        cmocka_unit_test(a_quote_must_be_closed),
        cmocka_unit_test(a_quote_ends_the_value),
        cmocka_unit_test(a_flag_is_0_or_1),
        cmocka_unit_test(a_quotation_is_cut_between_characters),
        cmocka_unit_test(a_flag_depends_on_its_own_byte_alone),
        cmocka_unit_test(runs_and_flags_are_found_at_every_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
