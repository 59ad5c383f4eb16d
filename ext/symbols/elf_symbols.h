/* Reading the symbols of an ELF file. */
#ifndef PROFVTAB_SYMBOLS_ELF_SYMBOLS_H
#define PROFVTAB_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/binary.h"
#include "symbols/symbol_table.h"

/* Those of .symtab, or of .dynsym if there is none. */
void elf_add_symbols(SymbolTable *table, const Binary *binary);

/* A symbol "name@plt" for each stub that calls into another binary. */
void elf_add_stubs(SymbolTable *table, const Binary *binary);

#endif
