/* What has been read of symbol files, for all the recordings of a statement and all its threads. */
#ifndef PROFVTAB_SYMBOLS_STORE_H
#define PROFVTAB_SYMBOLS_STORE_H

#include "symbols/debug_info.h"
#include "symbols/symbol_table.h"

/* One version of one file. Each part is read when it is first needed. */
typedef struct {
    FileStamp stamp;
    bool is_examined;
    Binary *binary; /* closed; NULL if it is no ELF file */
    SymbolTable *symbols;
    SymbolTable *stubs;
    SymbolTable *jit_symbols;
    SymbolTable *kernel_symbols;
    bool has_crc;
    uint32_t crc;
    DebugInfo *debug_info;
} StoredFile;

typedef struct {
    Heap *heap;
    ARRAY(StoredFile *) files;
    HashIndex index;
    StoredFile own_vdso;
    StoredFile own_kallsyms;
    uint64_t dwarf_size; /* what libelf holds, outside the heap */
} StoredFiles;

typedef struct SymbolStore SymbolStore;

/* It ends with `owner`, by when no other thread may be using it. */
SymbolStore *symbol_store_new(Heap *owner);

/* True in the child of a fork, which must not use it. */
bool symbol_store_is_lost(const SymbolStore *store);

/* Runs `work` while no other thread uses the store. What it finds there is gone once it returns. */
void symbol_store_use(SymbolStore *store, Task *task, void (*work)(StoredFiles *, void *),
                      void *argument);

StoredFile *stored_file(StoredFiles *files, const FileStamp *stamp);

#endif
