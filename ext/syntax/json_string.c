/* JSON strings that have escapes, or cross the end of the window. */
#include "base/utf8.h"
#include "syntax/json_token.h"

enum {
    UNICODE_ESCAPE_LENGTH = 6 /* \uXXXX */
};

/* Looks at a \uXXXX without taking it. */
static bool peek_code_unit(Input *input, uint32_t *unit) {
    if (!input_need(input, UNICODE_ESCAPE_LENGTH)) {
        return false;
    }
    Text escape = text_head(input_window(input), UNICODE_ESCAPE_LENGTH);
    uint64_t value = 0;
    if (!text_take_prefix(&escape, "\\u") || !take_hex(&escape, &value) || escape.len) {
        return false;
    }
    *unit = (uint32_t)value;
    return true;
}

static void add_unicode_escape(Input *input, Buffer *string) {
    uint32_t code_point = 0;
    if (!peek_code_unit(input, &code_point)) {
        if (!text_find_char(input_window(input), '"') &&
            !input_need(input, UNICODE_ESCAPE_LENGTH)) {
            json_fail_cut_off(input);
        }
        json_fail_expected(input, "four hex digits after \\u");
    }
    input->pos += UNICODE_ESCAPE_LENGTH;
    uint32_t low = 0;
    if (is_high_surrogate(code_point) && peek_code_unit(input, &low) && is_low_surrogate(low)) {
        code_point = join_surrogates(code_point, low);
        input->pos += UNICODE_ESCAPE_LENGTH;
    }
    char *room = buffer_room(string, UTF8_MAX_BYTES);
    string->len += utf8_encode(code_point, room);
}

static void add_escape(Input *input, Buffer *string) {
    static const char LETTERS[] = "\"\\/bfnrt";
    static const char MEANINGS[] = "\"\\/\b\f\n\r\t";
    if (!input_need(input, 2)) {
        json_fail_cut_off(input);
    }
    if (input->pos[1] == 'u') {
        add_unicode_escape(input, string);
        return;
    }
    const char *letter = text_find_char(text_of(LETTERS), input->pos[1]);
    if (!letter) {
        json_fail_expected(input, "a valid escape");
    }
    buffer_add_char(string, MEANINGS[letter - LETTERS]);
    input->pos += 2;
}

Text json_assemble_string(Json *json) {
    Input *input = json->input;
    Buffer *string = &json->string;
    string->len = 0;
    for (;;) {
        if (!input_need(input, 1)) {
            json_fail_cut_off(input);
        }
        const char *special = find_special(input->pos, input->end);
        Text plain = text_between(input->pos, special < input->end ? special : input->end);
        if (string->len + plain.len > INPUT_RECORD_LIMIT) {
            input_fail(input, "a JSON string is longer than the limit of %d MiB; shorten it",
                       INPUT_RECORD_LIMIT / MIB);
        }
        buffer_add(string, plain);
        input->pos += plain.len;
        if (input->pos == input->end) {
            continue;
        }
        if (*input->pos == '"') {
            input->pos++;
            return buffer_text(string);
        }
        if (*input->pos != '\\') {
            input_fail(input, "a JSON string is cut off by a line end or control character; "
                              "check that the file is undamaged");
        }
        add_escape(input, string);
    }
}

Text json_string(Json *json) {
    return read_string(json, "a string");
}
