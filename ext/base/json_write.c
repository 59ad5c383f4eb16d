#include "base/json_write.h"

#include <math.h>

#include "base/number.h"
#include "base/utf8.h"
#include "base/visible.h"
#include "base/word.h"

static Word flag_not_plain(Word word) {
    return flag_below(word, ' ') | flag_equal(word, '\x7F') | flag_equal(word, '"') |
           flag_equal(word, '\\') | (word & WORD_FLAGS);
}

static void put_escaped(Buffer *json, Text text) {
    while (text.len) {
        Text character = utf8_take_character(&text);
        /* A stray byte is read as Latin-1. */
        uint32_t code_point =
            character.len == 1 ? (unsigned char)character.ptr[0] : utf8_decode(character);
        if (code_point && is_control_character(code_point)) {
            buffer_printf(json, "\\u%04x", code_point);
            continue;
        }
        if (code_point == '"' || code_point == '\\') {
            buffer_add_char(json, '\\');
        }
        json->len += utf8_encode(code_point, buffer_room(json, UTF8_MAX_BYTES));
    }
}

void json_put_string(Buffer *json, Text text) {
    if (!text.ptr) {
        buffer_add_string(json, "null");
        return;
    }
    buffer_add_char(json, '"');
    if (text_has_flagged(text, flag_not_plain)) {
        put_escaped(json, text);
    } else {
        buffer_add(json, text);
    }
    buffer_add_char(json, '"');
}

void json_put_number(Buffer *json, double value) {
    if (isfinite(value)) {
        buffer_add_real(json, value);
    } else {
        buffer_add_string(json, "null");
    }
}

void json_put_key(Buffer *json, Text key) {
    if (json->len == 0) {
        buffer_add_char(json, '{');
    } else if (json->data[json->len - 1] != '{') {
        buffer_add_char(json, ',');
    }
    json_put_string(json, key);
    buffer_add_char(json, ':');
}

void json_put_string_member(Buffer *json, const char *key, Text text) {
    json_put_key(json, text_of(key));
    json_put_string(json, text);
}

void json_put_number_member(Buffer *json, const char *key, double value) {
    json_put_key(json, text_of(key));
    json_put_number(json, value);
}

void json_put_integer_member(Buffer *json, const char *key, int64_t value) {
    json_put_key(json, text_of(key));
    buffer_add_integer(json, value);
}

void json_put_known_member(Buffer *json, const char *key, double value) {
    if (!isnan(value)) {
        json_put_number_member(json, key, value);
    }
}

Text json_end_object(Buffer *json) {
    if (json->len == 0) {
        return NO_TEXT;
    }
    buffer_add_char(json, '}');
    return buffer_text(json);
}
