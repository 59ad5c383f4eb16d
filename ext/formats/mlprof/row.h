/* What mlprof prints about one function: a row of its table, or a label in its call graph. */
#ifndef PROFVTAB_FORMATS_MLPROF_ROW_H
#define PROFVTAB_FORMATS_MLPROF_ROW_H

#include "model/builder.h"

enum {
    MLPROF_MS_PER_SAMPLE = 10,
    MLPROF_WHOLE = 10000, /* shares are in hundredths of a percent */
};

typedef enum {
    MLPROF_CUR,
    MLPROF_STACK,
    MLPROF_GC,
    MLPROF_COLUMNS,
} MlprofColumn;

typedef enum {
    MLPROF_RAW_NONE,
    MLPROF_RAW_TIME,  /* kept in ms */
    MLPROF_RAW_COUNT, /* bytes or ticks */
} MlprofRaw;

typedef struct {
    int columns;
    MlprofRaw raw;
} MlprofLayout;

typedef struct {
    MlprofLayout layout;
    int64_t share[MLPROF_COLUMNS];
    int64_t raw[MLPROF_COLUMNS];
} MlprofNumbers;

typedef struct {
    Text name;
    Text file; /* NO_TEXT without -show-line */
    int32_t line;
    int32_t col;
} MlprofSource;

static inline bool mlprof_same_layout(MlprofLayout a, MlprofLayout b) {
    return a.columns == b.columns && a.raw == b.raw;
}

/* Each mlprof_take_ function passes over spaces first, and leaves `text` as it was if it fails. */

/* "29.16" */
bool mlprof_take_seconds(Text *text, int64_t *ms);
/* "6,030,136" */
bool mlprof_take_count(Text *text, int64_t *count);
/* Up to three of "75.8%", or of "75.8% (4.55s)". A cut row gives a layout that is not its table's.
 */
bool mlprof_take_numbers(Text *text, MlprofNumbers *numbers);

/* Takes "name  file: 12" apart. */
MlprofSource mlprof_source(Text label);
/* The same where the name and the position (or NO_TEXT) are apart already. */
MlprofSource mlprof_source_at(Text name, Text position);

/* The metric of a report that has no totals line to say what was measured. */
Metric *mlprof_add_unstated_metric(Profile *profile, MlprofRaw raw);
Metric *mlprof_add_time_metric(Profile *profile);

void mlprof_set_source(Profile *profile, FunctionId function, MlprofSource source);
/* Set the metric's total first. `scratch` is overwritten. */
void mlprof_set_numbers(Profile *profile, Metric *metric, FunctionId function,
                        const MlprofNumbers *numbers, Buffer *scratch);

/* Adds the columns' heads to the profile's meta. */
void mlprof_describe_layout(Profile *profile, MlprofLayout layout);

#endif
