/* An input as a series of marks, each with the text before it. A mark may run over line ends. */
#ifndef PROFVTAB_FORMATS_RACKET_SCAN_H
#define PROFVTAB_FORMATS_RACKET_SCAN_H

#include "base/buffer.h"
#include "formats/racket/mark.h"
#include "text/input.h"

/* Start one as `{.input = input, .window = {.heap = heap}}`. */
typedef struct {
    Input *input;
    Buffer window;
    size_t gap_start; /* where the last mark ended */
    size_t searched;  /* no mark starts between gap_start and here */
    int64_t line;     /* of gap_start */
    bool is_at_end;
} Scanner;

typedef struct {
    Mark mark;
    Text gap;         /* since the mark before; a very long one loses its middle */
    int64_t gap_line; /* of the gap's start, unless it has lost its middle */
    int64_t line;     /* of the mark */
    bool is_reflowed; /* it shares a line with the mark before, or runs over a line end */
} Token;

/* The texts last until the next call. The last token is a MARK_END. */
void racket_next_token(Scanner *scanner, Token *token);

#endif
