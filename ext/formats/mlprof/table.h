/* One of mlprof's tables while it is being read, and the profile that it becomes. */
#ifndef PROFVTAB_FORMATS_MLPROF_TABLE_H
#define PROFVTAB_FORMATS_MLPROF_TABLE_H

#include "formats/mlprof/scan.h"

typedef struct {
    Text label;
    MlprofNumbers numbers;
    int64_t line;
} MlprofRow;

typedef struct {
    Heap *heap; /* NULL while no table is open */
    int64_t line;
    MlprofTotals totals;
    MlprofLayout layout; /* no columns until the heads or a row have come */
    bool has_heads;
    bool has_rule;
    bool is_wrapped;
    size_t rule_width;
    size_t indent; /* of the first row */

    ARRAY(MlprofRow) rows;
    Arena labels;
    double share_sum;
    double raw_sum;
    int64_t nested_rows;
    ARRAY(Warning) warnings;

    int64_t other_lines; /* since the table's last piece */
    int64_t first_other_line;
} MlprofTable;

/* The program plus GC. */
double mlprof_stated_total(const MlprofTotals *totals);

/* True if rounding cannot explain how far the rows' shares add up to more than the whole. */
bool mlprof_passes_whole(double share_sum, size_t row_count);

void mlprof_fill_profile(Profile *profile, const MlprofTable *table);

#endif
