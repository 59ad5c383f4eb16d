/* Finding the format from the content. */
#ifndef PROFVTAB_READ_DETECT_H
#define PROFVTAB_READ_DETECT_H

#include "read/format.h"

/* Leaves `input`, fresh from input_open, as the format's reader expects it. With a `named` format,
 * that is all that it does. Fails with FAULT_NOT_PROFILE if no format fits. */
const Format *detect_format(Heap *scratch, Input *input, const Format *named);

/* True if a report of `format` starts somewhere in `text`, which is mended. */
bool detect_report_in(Heap *scratch, const Format *format, Text text);

#endif
