/* Reading the two lists of symbols that are text. Lines that cannot be read are passed over. */
#ifndef PROFVTAB_SYMBOLS_TEXT_SYMBOLS_H
#define PROFVTAB_SYMBOLS_TEXT_SYMBOLS_H

#include "symbols/symbol_table.h"

/* "ADDRESS TYPE NAME", perhaps with a tab and "[MODULE]". */
SymbolTable *read_kallsyms(Heap *heap, int descriptor);

/* Of a symbol that read_kallsyms has read: "[MODULE]", or empty for the kernel's own. */
Text kallsyms_module(const Symbol *symbol);

/* "START SIZE NAME". */
SymbolTable *read_jit_map(Heap *heap, int descriptor);

#endif
