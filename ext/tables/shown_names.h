/* A function's name in `stack`, `caller` and `callee`. */
#ifndef PROFVTAB_TABLES_SHOWN_NAMES_H
#define PROFVTAB_TABLES_SHOWN_NAMES_H

#include "tables/table.h"

/* Its own, unless names=distinct sets it apart from a namesake. */
Text shown_name(const Rows *rows, FunctionId function);

#endif
