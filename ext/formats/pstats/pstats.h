/* Python's profiles come as a marshalled dict, or as the table that pstats prints. */
#ifndef PROFVTAB_FORMATS_PSTATS_PSTATS_H
#define PROFVTAB_FORMATS_PSTATS_PSTATS_H

#include "read/format.h"

/* Built-in functions have the file "~" or "", and the line 0: they get neither. */
Function pstats_function(Profile *profile, StringId name, StringId file, int64_t line);

/* Starts `json` afresh, as the `extra` of a function or call. */
void pstats_begin_extra(Buffer *json, int64_t primitive_calls);

#endif
