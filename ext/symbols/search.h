/* Finding the binaries that one recording names, and making sure that they are the ones that ran.
 * docs/safety.md has the rules. A search is for one thread. */
#ifndef PROFVTAB_SYMBOLS_SEARCH_H
#define PROFVTAB_SYMBOLS_SEARCH_H

#include "symbols/store.h"

typedef enum {
    SYMBOLS_NONE,
    SYMBOLS_AUTO,
    SYMBOLS_DIRECTORY,
} SymbolPlace;

/* Zeroed, they open nothing. */
typedef struct {
    SymbolPlace place;
    const char *directory;
    bool is_chosen; /* by the user, and not by default */
    bool wants_debug_info;
} SymbolOptions;

/* What a document's names depend on, besides its own bytes. */
typedef struct {
    bool has_addresses; /* if not, they depend on nothing */
    SymbolOptions options;
    ARRAY(PathSighting) sightings; /* of every path that was tried */
} SymbolBasis;

bool symbol_basis_suits(const SymbolBasis *basis, const SymbolOptions *options);
bool symbol_basis_is_current(Task *task, const SymbolBasis *basis, const char *root);

typedef struct SymbolSearch {
    SymbolOptions options;
    const char *root;
    SymbolStore *store;         /* may be NULL */
    const FileStamp *recording; /* gives its time, unless it is NULL or not regular */
    Heap *heap;                 /* for as long as the search */
    Heap *basis_heap;
    SymbolBasis *basis;

    /* The rest starts as zero. */
    StringTable sighted_paths; /* in the order of basis->sightings */
    bool is_of_this_machine;   /* a file has been found to have its recorded inode */
} SymbolSearch;

/* The rest is for ext/symbols. */

/* The file that was mapped, with its code and unwinding tables; NULL if it is missing, may not be
 * opened or cannot be verified. It stays open until `heap` is released. Each call searches anew. */
Binary *search_open_binary(SymbolSearch *search, Heap *heap, const Profile *profile,
                           const Mapping *mapping);

/* The file with the DWARF of that binary, such as .debug_frame, which may be the binary itself.
 * NULL if there is none, and always under `root`. */
Binary *search_open_dwarf(SymbolSearch *search, Heap *heap, Binary *binary);

typedef struct {
    PathSighting sighting;
    StoredFile *stored; /* NULL if there is no such file */
} SymbolFile;

typedef struct {
    SymbolFile code;
    SymbolFile symbols;
    SymbolFile dwarf;
    SymbolFile shared_dwarf;
    bool is_unverified;
    const char *problem; /* if there are no symbols: "why; what to do" */
} ModuleFiles;

/* Notes that the document has addresses, and runs `work` as symbol_store_use does. */
void search_use_store(SymbolSearch *search, void (*work)(StoredFiles *, void *), void *argument);

/* Looks at a path, and makes it part of the basis. */
PathSighting search_sight(SymbolSearch *search, const char *path);

/* True if the file was written after the recording was, or if the recording has no time. */
bool search_may_postdate_recording(const SymbolSearch *search, const FileStamp *stamp);

/* Adds where perf's cache, or symbols=DIR, keeps a build-id: ".../.build-id/xx/rest". */
void search_add_cache_path(const SymbolSearch *search, const BuildId *id, Buffer *path);

/* The ELF files of a mapping. `heap` is for what is needed only meanwhile. */
ModuleFiles search_module(SymbolSearch *search, StoredFiles *files, Heap *heap, Text path,
                          const Mapping *mapping);

/* NULL if it has changed since it was found. */
Binary *search_reopen(const SymbolSearch *search, Heap *heap, const SymbolFile *file);

#endif
