/* A pull parser for hash tables and lists as Racket prints them, in the manner of json.h:
 *
 *     #hash((id . "loop") (src . #f) (thread_ids . (0 1)) (total . 101/2))
 */
#ifndef PROFVTAB_SYNTAX_DATUM_H
#define PROFVTAB_SYNTAX_DATUM_H

#include "base/buffer.h"
#include "text/input.h"

/* Start one as `{.input = input, .token = {.heap = heap}}`, after input_begin_line. */
typedef struct {
    Input *input;
    Buffer token;
    bool is_first; /* the innermost table has had no key yet */
} Datum;

/* The first key of the table that `text` starts with; empty if it starts with none. */
Text datum_first_key(Text text);

/* The table that `text` starts with, or all of `text` if it does not end there. */
Text datum_first_table(Text text);

void datum_enter_table(Datum *datum);
bool datum_next_key(Datum *datum, Text *key);

void datum_enter_list(Datum *datum);
bool datum_next_item(Datum *datum);

/* A pair's string or symbol, valid until the next call on `datum`. NO_TEXT for #f. */
Text datum_text(Datum *datum);
/* Also an exact fraction. */
double datum_number(Datum *datum);

void datum_skip(Datum *datum);

#endif
