/* Tells a row whose number is NaN, infinite or too large from other text that is no row: it is one
 * that would be a row with a plain number in that place. */
#ifndef PROFVTAB_READ_BAD_NUMBER_H
#define PROFVTAB_READ_BAD_NUMBER_H

#include "read/format.h"

typedef bool RowTest(Text text, const void *context);

/* For text that the reader could not take. Fails if a bad number is the reason. */
void refuse_bad_number(const Reading *reading, int64_t line, Text text, RowTest *is_row,
                       const void *context);

#endif
