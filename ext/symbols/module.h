/* The symbols of one mapping, from whichever kind of file has them. */
#ifndef PROFVTAB_SYMBOLS_MODULE_H
#define PROFVTAB_SYMBOLS_MODULE_H

#include "symbols/search.h"

enum {
    MOST_FILES_OF_MODULE = 4
};

/* It borrows from the store. */
typedef struct {
    const SymbolTable *symbols;   /* NULL if there are none */
    const SymbolTable *stubs;     /* may be NULL */
    DebugInfo *debug_info;        /* may be NULL */
    const LoadSegments *segments; /* if NULL, `shift` is added to an address instead */
    uint64_t shift;
    bool has_recorded_names;                 /* which are not demangled, and have no aliases */
    const char *paths[MOST_FILES_OF_MODULE]; /* of the files used; any may be NULL */

    /* Each is "why; what to do", or NULL. */
    const char *lack;       /* of names, should an address get none */
    const char *debug_lack; /* of lines */
    bool is_unverified;
} ModuleSymbols;

/* `kernel` is the profile's mapping of the kernel itself, or NULL. */
ModuleSymbols module_symbols(SymbolSearch *search, StoredFiles *files, Heap *heap,
                             const Profile *profile, const Mapping *mapping, const Mapping *kernel);

#endif
