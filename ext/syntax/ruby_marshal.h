/* Ruby's Marshal, version 4.8. */
#ifndef PROFVTAB_SYNTAX_RUBY_MARSHAL_H
#define PROFVTAB_SYNTAX_RUBY_MARSHAL_H

#include "base/buffer.h"
#include "text/input.h"

#define RUBY_MARSHAL_MAGIC "\x04\x08"

/* Reads one value, and adds it to `json` as Ruby's JSON would write it: symbols and keys are
 * strings. What JSON has no form for is null, and so is a link to an array or hash. */
void ruby_marshal_to_json(Heap *heap, Input *input, Buffer *json);

#endif
