/* Finding the binaries that one recording names, and making sure that they are the ones that ran.
 * docs/safety.md has the rules. A search is for one thread. */
#ifndef PROFVTAB_SYMBOLS_SEARCH_H
#define PROFVTAB_SYMBOLS_SEARCH_H

#include "model/addresses.h"
#include "symbols/binary.h"

typedef struct SymbolSearch SymbolSearch;

/* The file that was mapped, with its code and unwinding tables; NULL if it is missing, may not be
 * opened or cannot be verified. It stays open until `heap` is released. Each call searches anew. */
Binary *search_open_binary(SymbolSearch *search, Heap *heap, const Profile *profile,
                           const Mapping *mapping);

/* The file with the DWARF of that binary, such as .debug_frame, which may be the binary itself.
 * NULL if there is none, and always under `root`. */
Binary *search_open_dwarf(SymbolSearch *search, Heap *heap, Binary *binary);

#endif
