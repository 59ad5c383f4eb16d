/* Writing JSON into a buffer. */
#ifndef PROFVTAB_BASE_JSON_WRITE_H
#define PROFVTAB_BASE_JSON_WRITE_H

#include "base/buffer.h"

/* Quoted, escaped and valid UTF-8; null for NO_TEXT. */
void json_put_string(Buffer *json, Text text);
/* null for NaN and the infinities. */
void json_put_number(Buffer *json, double value);

/* Starts a member, with a comma where one is needed. An empty buffer gets the opening brace. */
void json_put_key(Buffer *json, Text key);
void json_put_string_member(Buffer *json, const char *key, Text text);
void json_put_number_member(Buffer *json, const char *key, double value);
/* Not through a double, which would round a time in nanoseconds. */
void json_put_integer_member(Buffer *json, const char *key, int64_t value);
/* Adds nothing for NaN. */
void json_put_known_member(Buffer *json, const char *key, double value);

/* Ends an object that json_put_key began. NO_TEXT if the buffer is still empty. */
Text json_end_object(Buffer *json);

#endif
