#include "syntax/json.h"

#include "base/chunk.h"
#include "base/json_write.h"
#include "base/number.h"
#include "base/utf8.h"

/* Each token has a short path for when it lies whole in the window. What is rare stays out of
 * line, so that the short paths need no stack frame. */
#define HOT inline __attribute__((always_inline))
#define RARE __attribute__((noinline))

enum {
    END_OF_INPUT = -1,
    CACHE_LINE_SIZE = 64,
    FETCHED_DISTANCE = 2 * KIB,
    FETCHED_SIZE = 4 * CACHE_LINE_SIZE,
    SAFE_DIGITS = 18,  /* so many cannot overflow */
    SHOWN_LENGTH = 20, /* of the text that a message quotes */
    NUMBER_LENGTH_LIMIT = 4 * KIB,
    UNICODE_ESCAPE_LENGTH = 6, /* \uXXXX */
};

struct Json {
    Input *input;
    Heap *heap;
    Buffer string; /* one that had escapes, or crossed the window's end */
    size_t depth;
    bool allows_slips;
    bool is_first;        /* the innermost array or object has had no member yet */
    ARRAY(bool) in_array; /* for each level that json_skip or json_copy is inside */
};

Json *json_open(Heap *heap, Input *input) {
    Json *json = HEAP_NEW(heap, Json);
    json->input = input;
    json->heap = heap;
    json->string.heap = heap;
    input_begin_line(input);
    return json;
}

void json_allow_slips(Json *json) {
    json->allows_slips = true;
}

/* Errors. */

static _Noreturn void fail_cut_off(const Input *input) {
    input_fail(input, "the JSON is cut off; copy or record the whole file again");
}

static _Noreturn void fail_expected(Input *input, const char *expected) {
    (void)input_need(input, SHOWN_LENGTH);
    Text found = text_head(input_window(input), SHOWN_LENGTH);
    if (found.len == 0) {
        fail_cut_off(input);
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

static RARE int peek_after_space(Input *input) {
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

/* Moves to the next token, and gives its first byte. */
static HOT int peek_byte(Input *input) {
    if (input->pos < input->end && (unsigned char)*input->pos > ' ') {
        return (unsigned char)*input->pos;
    }
    return peek_after_space(input);
}

static HOT void expect_byte(Input *input, char wanted, const char *description) {
    if (peek_byte(input) != wanted) {
        fail_expected(input, description);
    }
    input->pos++;
}

/* Strings. */

/* The first quote, backslash or control character, or else `end` or a place in the padding. */
static HOT const char *find_special(const char *at, const char *end) {
    for (; at < end; at += CHUNK_SIZE) {
        ChunkBits special = chunk_equal(at, '"') | chunk_equal(at, '\\') | chunk_below(at, ' ');
        if (special) {
            return at + first_bit(special);
        }
    }
    return at;
}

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

static bool take_unicode_escape(Input *input, Buffer *string) {
    uint32_t code_point = 0;
    if (!peek_code_unit(input, &code_point)) {
        if (!text_find_char(input_window(input), '"') &&
            !input_need(input, UNICODE_ESCAPE_LENGTH)) {
            fail_cut_off(input);
        }
        return false;
    }
    input->pos += UNICODE_ESCAPE_LENGTH;
    uint32_t low = 0;
    if (is_high_surrogate(code_point) && peek_code_unit(input, &low) && is_low_surrogate(low)) {
        code_point = join_surrogates(code_point, low);
        input->pos += UNICODE_ESCAPE_LENGTH;
    }
    char *room = buffer_room(string, UTF8_MAX_BYTES);
    string->len += utf8_encode(code_point, room);
    return true;
}

static const char ESCAPE_LETTERS[] = "\"\\bfnrt/";
static const char ESCAPE_MEANINGS[] = "\"\\\b\f\n\r\t/";

/* False, with nothing taken, if it is not valid. */
static bool take_escape(Input *input, Buffer *string) {
    if (!input_need(input, 2)) {
        fail_cut_off(input);
    }
    if (input->pos[1] == 'u') {
        return take_unicode_escape(input, string);
    }
    const char *letter = text_find_char(text_of(ESCAPE_LETTERS), input->pos[1]);
    if (!letter) {
        return false;
    }
    buffer_add_char(string, ESCAPE_MEANINGS[letter - ESCAPE_LETTERS]);
    input->pos += 2;
    return true;
}

/* An invalid escape shows that the writer escapes nothing: "C:\new\app" has no line end in it. */
static RARE void undo_escapes(Json *json) {
    Input *input = json->input;
    if (!json->allows_slips) {
        fail_expected(input, input->pos[1] == 'u' ? "four hex digits after \\u" : "a valid escape");
    }
    Heap *heap = heap_child(json->heap);
    Buffer decoded = {.heap = heap};
    buffer_add(&decoded, buffer_text(&json->string));
    json->string.len = 0;
    for (size_t i = 0; i < decoded.len; i++) {
        char byte = decoded.data[i];
        const char *meaning = text_find_char(text_of(ESCAPE_MEANINGS), byte);
        if (meaning && byte != '/') {
            buffer_add_char(&json->string, '\\');
            byte = ESCAPE_LETTERS[meaning - ESCAPE_MEANINGS];
        }
        buffer_add_char(&json->string, byte);
    }
    heap_release(heap);
}

/* A NUL is never a writer's slip, but a hole in the file. */
static RARE void take_raw_byte(Json *json) {
    Input *input = json->input;
    if (!json->allows_slips || *input->pos == '\0') {
        input_fail(input, "a JSON string is cut off by a line end or control character; "
                          "check that the file is undamaged");
    }
    input->line += *input->pos == '\n';
    buffer_add_char(&json->string, *input->pos++);
}

/* From after the opening quote. */
static RARE Text assemble_string(Json *json) {
    Input *input = json->input;
    Buffer *string = &json->string;
    string->len = 0;
    for (bool has_escapes = true;;) {
        if (!input_need(input, 1)) {
            fail_cut_off(input);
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
        if (*input->pos != '\\' || !has_escapes) {
            take_raw_byte(json);
        } else if (!take_escape(input, string)) {
            undo_escapes(json);
            has_escapes = false;
        }
    }
}

static HOT Text read_opened_string(Json *json) {
    Input *input = json->input;
    const char *start = input->pos;
    const char *special = find_special(start, input->end);
    if (special < input->end && *special == '"') {
        input->pos = special + 1;
        return text_between(start, special);
    }
    return assemble_string(json);
}

static HOT Text read_string(Json *json) {
    expect_byte(json->input, '"', "a string");
    return read_opened_string(json);
}

Text json_string(Json *json) {
    return read_string(json);
}

/* Numbers. */

static HOT bool continues_number(char c) {
    return is_digit(c) || c == '.' || c == 'e' || c == 'E';
}

/* Most integers fit in a word with the byte after them. Their lengths vary, so this has no loop. */
static HOT bool take_integer_in_word(Input *input, int64_t *value) {
    const char *at = input->pos;
    if ((size_t)(input->end - at) < WORD_SIZE) {
        return false;
    }
    Word word = word_at(at);
    Word others = ~flag_below(word ^ word_of('0'), DECIMAL_BASE) & WORD_FLAGS;
    size_t count = others ? first_flagged(others) : 0;
    if (count == 0 || continues_number(at[count]) || ((*at == '0') & (count > 1))) {
        return false;
    }
    *value = value_of_digits(first_digits(word, count));
    input->pos += count;
    return true;
}

/* Takes an integer that cannot overflow and ends inside the window, if one comes next. */
static HOT bool take_short_integer(Input *input, int64_t *value) {
    if (take_integer_in_word(input, value)) {
        return true;
    }
    const char *at = input->pos;
    const char *end = input->end;
    bool is_negative = at < end && *at == '-';
    at += is_negative;
    const char *digits = at;
    uint64_t sum = 0;
    for (; at < end && is_digit(*at); at++) {
        sum = sum * DECIMAL_BASE + (uint64_t)(*at - '0');
    }
    size_t count = (size_t)(at - digits);
    if (at == end || count == 0 || count > SAFE_DIGITS || continues_number(*at) ||
        (*digits == '0' && count > 1)) {
        return false;
    }
    *value = is_negative ? -(int64_t)sum : (int64_t)sum;
    input->pos = at;
    return true;
}

static bool skip_digits(Text *text) {
    return text_take_while(text, is_digit).len > 0;
}

/* Passes over as much as can be part of a number. True if that is a whole one. */
static bool skip_number(Text *text) {
    (void)text_take_prefix(text, "-");
    if (!text_take_prefix(text, "0") && !skip_digits(text)) {
        return false;
    }
    if (text_take_prefix(text, ".") && !skip_digits(text)) {
        return false;
    }
    if (text_take_prefix(text, "e") || text_take_prefix(text, "E")) {
        (void)(text_take_prefix(text, "+") || text_take_prefix(text, "-"));
        return skip_digits(text);
    }
    return text->len == 0 || !continues_number(text->ptr[0]);
}

static RARE Text number_text(Input *input) {
    (void)peek_byte(input);
    for (;;) {
        Text rest = input_window(input);
        bool is_valid = skip_number(&rest);
        size_t len = input_window(input).len - rest.len;
        if (len > NUMBER_LENGTH_LIMIT) {
            input_fail(input, "a JSON number is longer than the limit of %d digits; shorten it",
                       NUMBER_LENGTH_LIMIT);
        }
        if (rest.len == 0 && input_fill(input)) {
            continue;
        }
        if (!is_valid) {
            input->pos = rest.len ? input->pos : input->end;
            fail_expected(input, "a number");
        }
        input->pos += len;
        return (Text){input->pos - len, len};
    }
}

static double real_of(const Input *input, Text number) {
    double value = 0;
    if (!parse_real(number, &value)) {
        input_fail(input, "the number %.*s is too large; check that the file is undamaged",
                   QUOTED(number));
    }
    return value;
}

static RARE int64_t read_any_integer(Input *input) {
    Text number = number_text(input);
    int64_t value = 0;
    if (parse_integer(number, &value)) {
        return value;
    }
    double real = real_of(input, number);
    if (!is_whole(real)) {
        input_fail(input,
                   "the number %.*s is too large or not whole, where an integer belongs; "
                   "check that the file is undamaged",
                   QUOTED(number));
    }
    return (int64_t)real;
}

int64_t json_integer(Json *json) {
    int64_t value = 0;
    (void)peek_byte(json->input);
    return take_short_integer(json->input, &value) ? value : read_any_integer(json->input);
}

double json_number(Json *json) {
    int64_t value = 0;
    (void)peek_byte(json->input);
    if (take_short_integer(json->input, &value)) {
        return (double)value;
    }
    return real_of(json->input, number_text(json->input));
}

/* Words, and telling one type from another. */

static void expect_word(Input *input, const char *word) {
    size_t len = strlen(word);
    if (!input_need(input, len) &&
        text_equal(input_window(input), text_head(text_of(word), input_window(input).len))) {
        fail_cut_off(input);
    }
    if (!text_starts_with(input_window(input), word)) {
        fail_expected(input, "a value");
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
        fail_expected(json->input, "true or false");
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
        fail_expected(input, description);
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

/* Where a member should start. False if the array or object ends instead. */
static RARE bool pass_stray_commas(Json *json, char closer) {
    if (!json->allows_slips) {
        return true;
    }
    Input *input = json->input;
    while (peek_byte(input) == ',') {
        input->pos++;
    }
    return peek_byte(input) != closer || next_member(json, closer, "a value");
}

/* Where a key's quote should be, and is not. False if the object ends instead. */
static RARE bool find_key(Json *json) {
    if (!pass_stray_commas(json, '}')) {
        return false;
    }
    if (peek_byte(json->input) != '"') {
        fail_expected(json->input, "a key");
    }
    return true;
}

/* Takes what comes before the next key, with its opening quote. False at the closing brace. */
static HOT bool open_key(Json *json) {
    Input *input = json->input;
    if (input->end - input->pos >= 2 && memcmp(input->pos, ",\"", 2) == 0 && !json->is_first) {
        input->pos += 2;
        return true;
    }
    if (!next_member(json, '}', "a comma or }") || (peek_byte(input) != '"' && !find_key(json))) {
        return false;
    }
    input->pos++;
    return true;
}

static HOT bool next_key(Json *json, Text *key) {
    if (!open_key(json)) {
        return false;
    }
    Input *input = json->input;
    Text name = read_opened_string(json);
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

/* What printf, Python and JavaScript write for a number that is none, or nothing at all. */
static RARE bool take_slipped_value(Input *input) {
    static const char *const WORDS[] = {"Infinity",  "inf", "Inf", "INF", "nan(ind)",
                                        "nan(snan)", "nan", "NaN", "NAN"};
    (void)input_need(input, SHOWN_LENGTH);
    Text rest = input_window(input);
    if (text_starts_with(rest, ",") || text_starts_with(rest, "}")) {
        return true;
    }
    (void)(text_take_prefix(&rest, "-") || text_take_prefix(&rest, "+"));
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (text_take_prefix(&rest, WORDS[i])) {
            input->pos = rest.ptr;
            return true;
        }
    }
    return false;
}

/* Passes over a scalar, or enters an array or object. */
static HOT void pass_token(Json *json, Buffer *out) {
    Input *input = json->input;
    int first = peek_byte(input);
    JsonType type = type_of(first);
    if (type == JSON_NUMBER) {
        int64_t unused = 0;
        if (first == '-' && json->allows_slips && take_slipped_value(input)) {
            put(out, "null");
        } else if (out) {
            buffer_add(out, number_text(input));
        } else if (!take_short_integer(input, &unused)) {
            (void)number_text(input);
        }
    } else if (type == JSON_STRING) {
        Text string = read_string(json);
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
        if (!json->allows_slips || !take_slipped_value(input)) {
            expect_word(input, "null");
        }
        put(out, "null");
    }
}

static HOT bool next_passed_item(Json *json) {
    if (!next_item(json)) {
        return false;
    }
    int first = peek_byte(json->input);
    return (first != ',' && first != ']') || pass_stray_commas(json, ']');
}

/* Moves to the next value, leaving the arrays and objects that end before it. */
static HOT bool pass_to_next_value(Json *json, Buffer *out) {
    for (; json->in_array.count; json->in_array.count--) {
        bool in_array = array_last(&json->in_array);
        const char *separator = json->is_first ? "" : ",";
        Text key = NO_TEXT;
        if (in_array ? next_passed_item(json) : next_key(json, &key)) {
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

/* Objects that come again and again. */

Text json_guess_object(Json *json, size_t longest) {
    Input *input = json->input;
    if (peek_byte(input) != '{' || json->depth + longest > JSON_DEPTH_LIMIT) {
        return NO_TEXT;
    }
    /* Another processor may have read the file, and then the first look at each line is slow. */
    if (input->end - input->pos >= FETCHED_DISTANCE + FETCHED_SIZE) {
        for (size_t at = 0; at < FETCHED_SIZE; at += CACHE_LINE_SIZE) {
            __builtin_prefetch(input->pos + FETCHED_DISTANCE + at);
        }
    }
    Text ahead = text_head(input_window(input), longest);
    const char *brace = text_find_char(ahead, '}');
    return brace ? text_between(ahead.ptr, brace + 1) : NO_TEXT;
}

JsonSpan json_position(const Json *json) {
    return (JsonSpan){input_offset(json->input), json->input->line};
}

void json_pass_known_object(Json *json, JsonSpan span) {
    json->input->pos += span.bytes;
    json->input->line += span.lines;
    json->is_first = false;
}

bool json_take_null(Json *json) {
    if (json_peek(json) != JSON_NULL) {
        return false;
    }
    json_skip(json);
    return true;
}
