#include "syntax/json.h"

#include "base/json_write.h"
#include "syntax/json_token.h"

enum {
    SHOWN_LENGTH = 20 /* of the text that a message quotes */
};

Json *json_open(Heap *heap, Input *input) {
    Json *json = HEAP_NEW(heap, Json);
    json->input = input;
    json->heap = heap;
    json->string.heap = heap;
    input_begin_line(input);
    return json;
}

/* Errors. */

_Noreturn void json_fail_cut_off(const Input *input) {
    input_fail(input, "the JSON is cut off; copy or record the whole file again");
}

_Noreturn void json_fail_expected(Input *input, const char *expected) {
    (void)input_need(input, SHOWN_LENGTH);
    Text found = text_head(input_window(input), SHOWN_LENGTH);
    if (found.len == 0) {
        json_fail_cut_off(input);
    }
    Text unsigned_found = found;
    (void)text_take_prefix(&unsigned_found, "-");
    if (text_starts_with(unsigned_found, "NaN") || text_starts_with(unsigned_found, "Infinity")) {
        input_fail(input, "the JSON has NaN or Infinity for a number; record the profile again");
    }
    size_t len = 0;
    while (len < found.len && found.ptr[len] >= ' ' && found.ptr[len] <= '~') {
        len++;
    }
    input_fail(input, "expected %s in the JSON, at \"%.*s\"; check that the file is undamaged",
               expected, (int)len, found.ptr);
}

/* Space and punctuation. */

RARE int json_peek_after_space(Input *input) {
    do {
        for (const char *at = input->pos; at < input->end; at++) {
            if (*at == '\n') {
                input->line++;
            } else if (*at != ' ' && *at != '\t' && *at != '\r') {
                input->pos = at;
                return (unsigned char)*at;
            }
        }
        input->pos = input->end;
    } while (input_fill(input));
    return END_OF_INPUT;
}

static void expect_word(Input *input, const char *word) {
    size_t len = strlen(word);
    if (!input_need(input, len) &&
        text_equal(input_window(input), text_head(text_of(word), input_window(input).len))) {
        json_fail_cut_off(input);
    }
    if (!text_starts_with(input_window(input), word)) {
        json_fail_expected(input, "a value");
    }
    input->pos += len;
}

static HOT JsonType type_of(int first) {
    switch (first) {
    case END_OF_INPUT:
        return JSON_END;
    case '{':
        return JSON_OBJECT;
    case '[':
        return JSON_ARRAY;
    case '"':
        return JSON_STRING;
    case 't':
    case 'f':
        return JSON_BOOLEAN;
    case 'n':
        return JSON_NULL;
    default:
        return first == '-' || is_digit((char)first) ? JSON_NUMBER : JSON_OTHER;
    }
}

JsonType json_peek(Json *json) {
    return type_of(peek_byte(json->input));
}

bool json_boolean(Json *json) {
    int first = peek_byte(json->input);
    if (type_of(first) != JSON_BOOLEAN) {
        json_fail_expected(json->input, "true or false");
    }
    expect_word(json->input, first == 't' ? "true" : "false");
    return first == 't';
}

/* Arrays and objects. */

static HOT void enter(Json *json, char opener, const char *description) {
    expect_byte(json->input, opener, description);
    if (++json->depth > JSON_DEPTH_LIMIT) {
        input_fail(json->input,
                   "the JSON is nested deeper than the limit of %d levels; record shorter stacks",
                   JSON_DEPTH_LIMIT);
    }
    json->is_first = true;
}

/* At the end of the input this says that a member follows, and reading that one fails. */
static HOT bool next_member(Json *json, char closer, const char *description) {
    Input *input = json->input;
    int next = peek_byte(input);
    bool is_first = json->is_first;
    json->is_first = false;
    if (next == ',' && !is_first) {
        input->pos++;
    } else if (next == closer) {
        input->pos++;
        json->depth--;
        return false;
    } else if (!is_first && next != END_OF_INPUT) {
        json_fail_expected(input, description);
    }
    return true;
}

/* Looking for the colon can move the window, and the key with it. */
static RARE Text keep_key_past_colon(Json *json, Text key) {
    if (key.ptr != json->string.data) {
        json->string.len = 0;
        buffer_add(&json->string, key);
    }
    expect_byte(json->input, ':', "a colon");
    return buffer_text(&json->string);
}

static HOT bool next_key(Json *json, Text *key) {
    if (!next_member(json, '}', "a comma or }")) {
        return false;
    }
    Input *input = json->input;
    Text name = read_string(json, "a key");
    if (input->pos < input->end && *input->pos == ':') {
        input->pos++;
    } else {
        name = keep_key_past_colon(json, name);
    }
    *key = name;
    return true;
}

static HOT bool next_item(Json *json) {
    return next_member(json, ']', "a comma or ]");
}

void json_enter_object(Json *json) {
    enter(json, '{', "an object");
}

bool json_next_key(Json *json, Text *key) {
    return next_key(json, key);
}

void json_enter_array(Json *json) {
    enter(json, '[', "an array");
}

bool json_next_item(Json *json) {
    return next_item(json);
}

/* Whole values. Skipping is copying to a NULL `out`, which inlining takes out of its loop. */

static HOT void put(Buffer *out, const char *string) {
    if (out) {
        buffer_add_string(out, string);
    }
}

/* Passes over a scalar, or enters an array or object. */
static HOT void pass_token(Json *json, Buffer *out) {
    Input *input = json->input;
    int first = peek_byte(input);
    JsonType type = type_of(first);
    if (type == JSON_NUMBER) {
        int64_t unused = 0;
        if (out) {
            buffer_add(out, json_number_text(input));
        } else if (!take_short_integer(input, &unused)) {
            (void)json_number_text(input);
        }
    } else if (type == JSON_STRING) {
        Text string = read_string(json, "a string");
        if (out) {
            json_put_string(out, string);
        }
    } else if (type == JSON_ARRAY || type == JSON_OBJECT) {
        enter(json, (char)first, "a value");
        array_append(json->heap, &json->in_array, type == JSON_ARRAY);
        put(out, type == JSON_ARRAY ? "[" : "{");
    } else if (type == JSON_BOOLEAN) {
        put(out, json_boolean(json) ? "true" : "false");
    } else {
        expect_word(input, "null");
        put(out, "null");
    }
}

/* Moves to the next value, leaving the arrays and objects that end before it. */
static HOT bool pass_to_next_value(Json *json, Buffer *out) {
    for (; json->in_array.count; json->in_array.count--) {
        bool in_array = array_last(&json->in_array);
        const char *separator = json->is_first ? "" : ",";
        Text key = NO_TEXT;
        if (in_array ? next_item(json) : next_key(json, &key)) {
            put(out, separator);
            if (out && !in_array) {
                json_put_string(out, key);
                put(out, ":");
            }
            return true;
        }
        put(out, in_array ? "]" : "}");
    }
    return false;
}

static HOT void pass_value(Json *json, Buffer *out) {
    do {
        pass_token(json, out);
    } while (pass_to_next_value(json, out));
}

void json_skip(Json *json) {
    pass_value(json, NULL);
}

void json_copy(Json *json, Buffer *out) {
    pass_value(json, out);
}
