/* Pairing the functions that their names do not settle. */
#ifndef PROFVTAB_ANALYSIS_MATCH_SEARCH_H
#define PROFVTAB_ANALYSIS_MATCH_SEARCH_H

#include "analysis/match/state.h"

/* Works in rounds, the best-supported pairs first, since each pair is evidence for others. */
void match_by_evidence(Matcher *matcher);

#endif
