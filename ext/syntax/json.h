/* A pull parser for JSON. It builds no tree and does not recurse. Whatever is not as the caller
 * expects fails the task, at the input's line.
 *
 *     json_enter_object(json);
 *     for (Text key; json_next_key(json, &key);) {
 *         if (text_is(key, "name")) ... json_string(json) ... else json_skip(json);
 *     }
 */
#ifndef PROFVTAB_SYNTAX_JSON_H
#define PROFVTAB_SYNTAX_JSON_H

#include "base/buffer.h"
#include "text/input.h"

enum {
    JSON_DEPTH_LIMIT = 1000000 /* arrays and objects inside one another */
};

typedef enum {
    JSON_END, /* of the input */
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_BOOLEAN,
    JSON_NULL,
    JSON_OTHER, /* no value starts like this */
} JsonType;

typedef struct Json Json;

Json *json_open(Heap *heap, Input *input);

/* For files that their writers print by hand. From here on, a string can hold control characters
 * other than NUL, and one with an invalid escape keeps all its backslashes. Objects can have stray
 * commas. So can arrays that are skipped or copied, and a value that is skipped or copied can be
 * inf, nan or missing, which is null. Numbers that are read stay strict. */
void json_allow_slips(Json *json);

/* The type of the next value, which stays unread. */
JsonType json_peek(Json *json);

void json_enter_object(Json *json);
/* False at the closing brace. The key is valid until the next call on `json`. */
bool json_next_key(Json *json, Text *key);

void json_enter_array(Json *json);
/* False at the closing bracket. True at the end of the input, where reading the item fails: to
 * allow an array that was never closed, loop on `json_next_item(json) && json_peek(json) !=
 * JSON_END`. */
bool json_next_item(Json *json);

/* Unescaped, and valid until the next call on `json`. */
Text json_string(Json *json);
double json_number(Json *json);
int64_t json_integer(Json *json); /* takes 3.0 and 1e3 too */
bool json_boolean(Json *json);
/* False, with nothing read, for any other value. */
bool json_take_null(Json *json);

void json_skip(Json *json);
/* Adds the next value to `out`, as compact and valid JSON. */
void json_copy(Json *json, Buffer *out);

/* For a reader that remembers what the text of an object came to, and need not parse it again. */

typedef struct {
    int64_t bytes;
    int64_t lines;
} JsonSpan;

/* From the next value's opening brace to the first closing one, or NO_TEXT. That is the whole
 * object only if parsing it takes just these bytes. It is valid until more is read. */
Text json_guess_object(Json *json, size_t longest);
/* What has been read so far. */
JsonSpan json_position(const Json *json);
/* Passes the text just guessed, which has been parsed before as a whole object of this span. */
void json_pass_known_object(Json *json, JsonSpan span);

#endif
