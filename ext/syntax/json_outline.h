/* The keys near the top of a JSON text that may be cut off: what bids go by. */
#ifndef PROFVTAB_SYNTAX_JSON_OUTLINE_H
#define PROFVTAB_SYNTAX_JSON_OUTLINE_H

#include "base/heap.h"
#include "base/text.h"

typedef struct JsonOutline JsonOutline;

/* Reads as far as `head` is JSON, and never fails on its content. It borrows from `head`. */
JsonOutline *json_outline(Heap *heap, Text head);

/* `depth` counts the brackets and braces around the key: in {"nodes": [{"id": 1}]}, "nodes" is at
 * 1 and "id" at 3. */
bool json_outline_has(const JsonOutline *outline, int depth, const char *key);

/* True if `head` ended inside the value, so that more of the file could show more keys. */
bool json_outline_is_cut(const JsonOutline *outline);

/* True if the value was read to its closing bracket or brace. */
bool json_outline_is_closed(const JsonOutline *outline);

/* How many bytes of `head` were read: up to the end of the value, or to what is not JSON. */
size_t json_outline_length(const JsonOutline *outline);

#endif
