/* The kinds of line in GHC's text report. */
#ifndef PROFVTAB_FORMATS_GHC_LINE_H
#define PROFVTAB_FORMATS_GHC_LINE_H

#include "formats/ghc/tree.h"

/* What the heads of a table say of its columns. */
typedef struct {
    bool is_tree;    /* or the summary, which has only the costliest centres */
    bool has_source; /* since GHC 8.0 */
    bool has_number;
    bool has_counts; /* the ticks and bytes of -P */
} GhcColumns;

typedef struct {
    size_t indent;
    Text label;
    Text module;
    Text source;
    int64_t entries;
    double individual[GHC_MEASURES]; /* percentages */
    double inherited[GHC_MEASURES];
    double counts[GHC_MEASURES];
} GhcLine;

typedef struct {
    double seconds;
    int64_t ticks;
    int64_t tick_us;
    int64_t processors; /* or UNKNOWN */
} GhcTime;

bool ghc_parse_title(Text line, Text *date);
bool ghc_parse_time(Text line, GhcTime *time);
bool ghc_parse_alloc(Text line, double *bytes);
bool ghc_parse_heads(Text line, GhcColumns *columns);
bool ghc_parse_row(Text line, GhcColumns columns, GhcLine *row);

#endif
