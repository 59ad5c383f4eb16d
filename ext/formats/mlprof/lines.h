/* The lines of mlprof's table. It is often wider than a mail, which then wraps it. */
#ifndef PROFVTAB_FORMATS_MLPROF_LINES_H
#define PROFVTAB_FORMATS_MLPROF_LINES_H

#include "formats/mlprof/scan.h"

/* Start one as `{.joined = {.heap = heap}}`. */
typedef struct {
    Text text; /* without spaces at its end */
    int64_t number;
    bool is_wrapped;      /* put together from several lines */
    bool is_unterminated; /* the file ends in it */
    Buffer joined;
} MlprofLine;

/* The next line, with any that carry it on. `columns` is how many a whole row has, if known. */
bool mlprof_next_line(Input *input, int columns, MlprofLine *line);

#endif
