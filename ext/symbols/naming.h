/* The pass that turns a profile's addresses into frames. */
#ifndef PROFVTAB_SYMBOLS_NAMING_H
#define PROFVTAB_SYMBOLS_NAMING_H

#include "symbols/search.h"

/* For a profile that has `addresses`, before it is finished. */
void name_addresses(SymbolSearch *search, Profile *profile);

#endif
