/* A percentage as a bar of block characters. */
#ifndef PROFVTAB_WRITERS_BAR_H
#define PROFVTAB_WRITERS_BAR_H

#include "base/buffer.h"

enum {
    USUAL_BAR_WIDTH = 20
};

/* `width` is the number of characters that 100 takes. A `pct` below 0 or over 100 is drawn as 0 or
 * 100, and an absurd `width` fails. */
void buffer_add_bar(Buffer *buffer, double pct, double width);

#endif
