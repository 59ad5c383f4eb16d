/* Whether the pairs that the matcher has found show that the program was edited. */
#ifndef PROFVTAB_ANALYSIS_MATCH_EDITS_H
#define PROFVTAB_ANALYSIS_MATCH_EDITS_H

#include "analysis/match/state.h"

/* A file, line or column that only one of them gives is no difference. */
bool match_has_moved(const Item *before, const Item *after);

/* A function with a name of its own at another line of its file shows an edit. If `expects_edits`,
 * so does one in another file, and so do any two functions that moved equally far. */
bool match_shows_edit(const Matcher *matcher, bool expects_edits);

#endif
