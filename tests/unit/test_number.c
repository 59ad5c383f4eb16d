/* Numbers to and from text. The C library, in the "C" locale, gives the right answers. */
#include <float.h>
#include <stdlib.h>

#include "base/number.h"
#include "support.h"

enum {
    ROUNDS = 50000
};

HEAP_TEST(integers_are_taken_up_to_their_limits) {
    int64_t value = 0;
    Text text = text_of("-0042ms");
    assert_false(take_unsigned(&text, &value));
    assert_true(take_integer(&text, &value) && value == -42);
    assert_text(text, "ms");
    assert_true(parse_unsigned(text_of("9223372036854775807"), &value) && value == INT64_MAX);
    text = text_of("9223372036854775808");
    assert_false(take_unsigned(&text, &value));
    assert_text(text, "9223372036854775808");
    assert_false(parse_integer(text_of("-"), &value));
    assert_false(parse_integer(text_of("1 "), &value));
    assert_false(parse_integer(NO_TEXT, &value));
}

HEAP_TEST(hex_fills_64_bits) {
    uint64_t value = 0;
    Text text = text_of("0FFFFffffFFFFfffAg");
    assert_true(take_hex(&text, &value) && value == UINT64_MAX - 5);
    assert_text(text, "g");
    text = text_of("10000000000000000");
    assert_false(take_hex(&text, &value));
}

HEAP_TEST(a_suffix_is_taken_only_if_it_is_all_digits) {
    int64_t value = 0;
    Text text = text_of("a:3b:12");
    assert_true(take_number_suffix(&text, &value));
    assert_false(take_number_suffix(&text, &value));
    assert_int_equal(value, 12);
    assert_text(text, "a:3b");
}

HEAP_TEST(a_real_ends_where_its_form_does) {
    static const struct {
        const char *text;
        double value;
        const char *rest;
    } cases[] = {{"1.5e3x", 1500, "x"}, {"2.", 2, "."},   {"3e", 3, "e"},    {"4e+-1", 4, "e+-1"},
                 {"-5E-1%", -0.5, "%"}, {"1,5", 1, ",5"}, {"0x10", 0, "x10"}};
    double value = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = text_of(cases[i].text);
        assert_true(take_real(&text, &value));
        assert_real(value, cases[i].value);
        assert_text(text, cases[i].rest);
    }
    Text text = text_of("1,5");
    assert_true(take_real_with_mark(&text, ',', &value) && value == 1.5);
}

HEAP_TEST(a_real_is_never_infinite_or_nan) {
    static const char *const texts[] = {
        "", "-", ".", "nan", "inf", "1e309", "1e99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double value = 0;
        assert_false(parse_real(text_of(texts[i]), &value));
    }
}

static void check_reads_as_strtod(const char *text) {
    double value = 0;
    assert_true(parse_real(text_of(text), &value));
    assert_real(value, strtod(text, NULL));
}

HEAP_TEST(reals_are_rounded_correctly) {
    check_reads_as_strtod("9007199254740993");
    check_reads_as_strtod("18446744073709551617");
    check_reads_as_strtod("1.7976931348623157e308");
    check_reads_as_strtod("4.9e-324");
    check_reads_as_strtod("1e-99999999999999999999");
    Buffer text = {.heap = heap};
    uint64_t random = 1;
    for (int i = 0; i < ROUNDS; i++) {
        unsigned long long whole = next_random(&random) >> (i % 64);
        unsigned long long fraction = next_random(&random) >> (i % 61);
        text.len = 0;
        buffer_printf(&text, "%llu.%llue%d", whole, fraction, i % 59 - 29);
        check_reads_as_strtod(buffer_string(&text));
    }
}

HEAP_TEST(a_distant_digit_breaks_a_tie) {
    Buffer text = {.heap = heap};
    buffer_printf(&text, "9007199254740993.%01000d", 1);
    check_reads_as_strtod(buffer_string(&text));
}

HEAP_TEST(written_reals_read_back) {
    Buffer text = {.heap = heap};
    uint64_t random = 2;
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t bits = next_random(&random);
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        if (isfinite(value)) {
            text.len = 0;
            buffer_add_real(&text, value);
            assert_real(strtod(buffer_string(&text), NULL), value);
        }
    }
}

HEAP_TEST(numbers_are_written_briefly) {
    static const double values[] = {0.1, -3, 1e15, 1e21, -0.0};
    Buffer text = {.heap = heap};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        buffer_add_real(&text, values[i]);
        buffer_add_char(&text, ' ');
    }
    buffer_add_integer(&text, INT64_MIN);
    assert_text(buffer_text(&text), "0.1 -3 1000000000000000 1e+21 0 -9223372036854775808");
    text.len = 0;
    buffer_add_fixed(&text, -2.678, 2);
    assert_text(buffer_text(&text), "-2.68");
    text.len = 0;
    buffer_add_fixed(&text, DBL_MAX, 2);
    assert_int_equal(text.len, DBL_MAX_10_EXP + 1 + strlen(".00"));
}

HEAP_TEST(whole_numbers_end_where_doubles_skip_some) {
    assert_true(is_whole(-0x1p53));
    assert_false(is_whole(0x1p53 + 2) || is_whole(0.5) || is_whole(NAN) || is_whole(INFINITY));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_taken_up_to_their_limits),
        cmocka_unit_test(hex_fills_64_bits),
        cmocka_unit_test(a_suffix_is_taken_only_if_it_is_all_digits),
        cmocka_unit_test(a_real_ends_where_its_form_does),
        cmocka_unit_test(a_real_is_never_infinite_or_nan),
        cmocka_unit_test(reals_are_rounded_correctly),
        cmocka_unit_test(a_distant_digit_breaks_a_tie),
        cmocka_unit_test(written_reals_read_back),
        cmocka_unit_test(numbers_are_written_briefly),
        cmocka_unit_test(whole_numbers_end_where_doubles_skip_some),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
