/* Labels are JSON that a reader has written with json_write.h, so they are compact and valid. */
#include "model/labels.h"

#include "base/number.h"
#include "base/utf8.h"

enum {
    CODE_UNIT_DIGITS = 4
};

/* Takes a key or a value, and the mark after it. `items` has no brackets around it. */
static Text take_item(Text *items) {
    size_t depth = 0;
    bool is_in_string = false;
    for (size_t at = 0; at < items->len; at++) {
        char c = items->ptr[at];
        if (is_in_string) {
            at += c == '\\';
            is_in_string = c != '"';
        } else if (c == '"') {
            is_in_string = true;
        } else if (c == '{' || c == '[') {
            depth++;
        } else if (c == '}' || c == ']') {
            depth--;
        } else if (depth == 0 && (c == ',' || c == ':')) {
            Text item = text_head(*items, at);
            *items = text_from(*items, at + 1);
            return item;
        }
    }
    return text_take_head(items, items->len);
}

static bool take_enclosing(Text *text, const char *opening, const char *closing) {
    return text_take_prefix(text, opening) && text_take_suffix(text, closing);
}

/* json_put_string escapes quotes and backslashes, and gives control characters by number. */
static uint32_t take_escape(Text *string) {
    if (!text_take_prefix(string, "\\u")) {
        return (unsigned char)text_take_head(string, 2).ptr[1];
    }
    Text digits = text_take_head(string, CODE_UNIT_DIGITS);
    uint64_t code_point = 0;
    (void)take_hex(&digits, &code_point);
    return (uint32_t)code_point;
}

static void add_item(Buffer *out, Text item) {
    if (take_enclosing(&item, "\"", "\"")) {
        for (const char *escape; (escape = text_find_char(item, '\\'));) {
            buffer_add(out, text_between(item.ptr, escape));
            item = text_between(escape, text_end(item));
            uint32_t code_point = take_escape(&item);
            out->len += utf8_encode(code_point, buffer_room(out, UTF8_MAX_BYTES));
        }
    }
    buffer_add(out, item);
}

static void add_values(Buffer *values, Text value, char separator) {
    (void)take_enclosing(&value, "[", "]");
    while (value.len) {
        add_item(values, take_item(&value));
        if (value.len) {
            buffer_add_char(values, separator);
        }
    }
}

bool context_label(const Profile *profile, const Context *context, Text key, char separator,
                   Buffer *values) {
    Text members = profile_text(profile, context->labels);
    (void)take_enclosing(&members, "{", "}");
    while (members.len) {
        values->len = 0;
        add_item(values, take_item(&members));
        Text value = take_item(&members);
        if (text_equal(buffer_text(values), key)) {
            values->len = 0;
            add_values(values, value, separator);
            return !text_is(value, "null");
        }
    }
    return false;
}
