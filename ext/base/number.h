/* Numbers to and from text, exactly, and whatever the host's locale. */
#ifndef PROFVTAB_BASE_NUMBER_H
#define PROFVTAB_BASE_NUMBER_H

#include "base/buffer.h"

enum {
    DECIMAL_BASE = 10,
    HEX_BASE = 16,
    PERCENT = 100,
};

/* Each takes a number from the very start of `text`. It returns false, and leaves `text` as it
 * was, if there is none or it overflows. */
bool take_unsigned(Text *text, int64_t *value);
bool take_integer(Text *text, int64_t *value); /* may have a minus sign */
bool take_hex(Text *text, uint64_t *value);    /* without "0x" */
/* [-]digits[.digits][e[+-]digits], correctly rounded. Never NaN or infinite. */
bool take_real(Text *text, double *value);
/* The same with another decimal mark. */
bool take_real_with_mark(Text *text, char mark, double *value);

/* Takes `mark` and a number from the end of `text`. */
bool take_marked_suffix(Text *text, const char *mark, int64_t *value);
/* The same for ":12". */
bool take_number_suffix(Text *text, int64_t *value);

/* These want the whole text to be the number. */
bool parse_unsigned(Text text, int64_t *value);
bool parse_uint64(Text text, uint64_t *value);
bool parse_integer(Text text, int64_t *value);
bool parse_real(Text text, double *value);

void buffer_add_integer(Buffer *buffer, int64_t value);
/* The shortest text that reads back as the same finite `value`. Whole numbers have no point. */
void buffer_add_real(Buffer *buffer, double value);
void buffer_add_fixed(Buffer *buffer, double value, int decimals);
/* The same without the zeros that end it, or a point that they leave. `decimals` is 1 or more. */
void buffer_add_trimmed(Buffer *buffer, double value, int decimals);

/* True for a whole number that a double holds exactly. */
bool is_whole(double value);

#endif
