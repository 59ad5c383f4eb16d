/* Demangled names of C++ and Rust, cut down to what fits in a picture. */
#ifndef PROFVTAB_BASE_SIMPLE_NAME_H
#define PROFVTAB_BASE_SIMPLE_NAME_H

#include "base/buffer.h"

/* Adds the name without return type, template arguments, parameters, ABI tags, clone suffixes and
 * Rust's hash. A name that does not read as one of these languages' is added as it is. */
void add_simple_name(Buffer *out, Text name);

#endif
