/* Names for formats that have no way to spell a control character. */
#ifndef PROFVTAB_WRITERS_VISIBLE_H
#define PROFVTAB_WRITERS_VISIBLE_H

#include "base/buffer.h"

/* Adds `text` with Unicode's picture for each control character but the tab, so that names which
 * differ in one stay different. */
void buffer_add_visible(Buffer *buffer, Text text);

#endif
