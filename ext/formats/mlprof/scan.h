/* Finds the pieces of mlprof's table in text. It goes by words, not columns or lines, since a table
 * that was copied from a web page can be all on one line. */
#ifndef PROFVTAB_FORMATS_MLPROF_SCAN_H
#define PROFVTAB_FORMATS_MLPROF_SCAN_H

#include "formats/mlprof/row.h"
#include "read/format.h"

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

/* Takes the next piece from a line. False if the line is blank. */
bool mlprof_take_piece(Text *line, MlprofPiece *piece);

/* True if a label is unlikely to be prose. */
bool mlprof_is_function(Text label);
/* True if a label can hardly come from anything but MLton. */
bool mlprof_is_ml_function(Text label);
/* True for text that could be the start of a row. */
bool mlprof_could_start_row(Text text);
bool mlprof_is_dashes(Text text);

bool mlprof_sniff_table(const Probe *probe);

#endif
