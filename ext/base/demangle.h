/* The names behind the symbols of C++ and Rust. */
#ifndef PROFVTAB_BASE_DEMANGLE_H
#define PROFVTAB_BASE_DEMANGLE_H

#include "base/buffer.h"

typedef enum {
    DEMANGLE_WHOLE,              /* void shop::Cart::add<int>(int), and with Rust's hash */
    DEMANGLE_WITHOUT_PARAMETERS, /* shop::Cart::add<int>, as `perf report` prints it */
} Demangling;

/* Adds the name to `out`, with any ending such as "@plt". What is no mangled symbol, or would give
 * over 64 KiB, is added as it is. `symbol` must not lie in `out`. */
void demangle(Buffer *out, Text symbol, Demangling form);

#endif
