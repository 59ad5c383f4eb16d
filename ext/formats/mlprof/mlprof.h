/* What the readers of mlprof's table and of its call graph share. */
#ifndef PROFVTAB_FORMATS_MLPROF_H
#define PROFVTAB_FORMATS_MLPROF_H

#include "read/format.h"

/* row.c: what mlprof prints about one function. */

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

/* scan.c: the pieces of a table. */

typedef enum {
    MLPROF_UNSTATED,
    MLPROF_TIME,
    MLPROF_ALLOC,
    MLPROF_COUNT,
} MlprofKind;

typedef struct {
    MlprofKind kind;
    int64_t program; /* ms, bytes or ticks */
    int64_t gc;      /* UNKNOWN if the line has no such clause */
} MlprofTotals;

typedef enum {
    MLPROF_PIECE_TEXT,
    MLPROF_PIECE_TOTALS,
    MLPROF_PIECE_HEADS,
    MLPROF_PIECE_RULE,
    MLPROF_PIECE_NUMBERS,
} MlprofPieceType;

typedef struct {
    MlprofPieceType type;
    Text before; /* what was passed over: the label of a row, or all of a piece of text */
    MlprofTotals totals;
    MlprofNumbers numbers; /* heads set the layout, where any raw column is MLPROF_RAW_COUNT */
} MlprofPiece;

/* Takes a totals line from its first number on. */
bool mlprof_take_totals(Text *text, MlprofTotals *totals);
bool mlprof_ends_as_totals(Text line);
bool mlprof_take_heads(Text *text, MlprofLayout *layout);
/* Where the number that ends `text` starts. A quote or a log's prefix can touch it. The end of
 * `text` if there is none, or only an exponent or the end of a very long one. */
const char *mlprof_last_number(Text text);

/* Takes the next piece from a line. False if the line is blank. */
bool mlprof_take_piece(Text *line, MlprofPiece *piece);

/* True if a label is unlikely to be prose. */
bool mlprof_is_function(Text label);
/* True if a label can hardly come from anything but MLton. */
bool mlprof_is_ml_function(Text label);
/* True for text that could be the start of a row. */
bool mlprof_could_start_row(Text text);
bool mlprof_is_dashes(Text text);

/* bid.c: where a report starts. */

Bid mlprof_bid_table(const Probe *probe);

/* The program's output can run into a report's first line, so a later line shows the log's prefix.
 * Given where the own text of each starts, returns where the prefix ends in the first. */
const char *mlprof_end_of_prefix(Text text, const char *first, const char *later);

#endif
