/* Finding the same file under another checkout, cut or kind of slash. */
#ifndef PROFVTAB_ANALYSIS_MATCH_FILES_H
#define PROFVTAB_ANALYSIS_MATCH_FILES_H

#include "analysis/match/state.h"

/* Whether the two can end in one base name. A missing path fits any. */
bool match_base_names_fit(Text a, Text b);

/* Sets every item's `path` and `file`, and the matcher's file_count and file_is_shared. */
void match_files(Matcher *matcher);

#endif
