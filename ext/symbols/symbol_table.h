/* The symbols of one file, and the choice among those that share an address. */
#ifndef PROFVTAB_SYMBOLS_SYMBOL_TABLE_H
#define PROFVTAB_SYMBOLS_SYMBOL_TABLE_H

#include "base/buffer.h"
#include "symbols/ranges.h"

/* From the least liked to the most. */
typedef enum {
    LINKAGE_WEAK,
    LINKAGE_LOCAL,
    LINKAGE_GLOBAL,
} Linkage;

typedef struct {
    const char *name;
    uint64_t limit; /* how far it may reach if it has no size */
    Linkage linkage;
} Symbol;

typedef struct {
    Heap *heap;
    ARRAY(Symbol) symbols;
    AddressRanges ranges; /* their ids are places in `symbols` */
    uint64_t kernel_text; /* the address of `_text`, or 0 */
} SymbolTable;

SymbolTable *symbol_table_new(Heap *heap);
/* Borrows the name. */
void symbol_table_add(SymbolTable *table, uint64_t start, uint64_t size, Symbol symbol);
void symbol_table_finish(SymbolTable *table);

/* Replaces `name` with what perf calls the function of the range at this place. */
void symbol_table_name(const SymbolTable *table, uint32_t place, Buffer *name);

#endif
