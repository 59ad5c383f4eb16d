/* Users' text for Markdown. */
#ifndef PROFVTAB_WRITERS_MARKDOWN_H
#define PROFVTAB_WRITERS_MARKDOWN_H

#include "base/buffer.h"

/* Adds `text` so that it shows as it is, on one line and in one cell of a table. */
void buffer_add_markdown(Buffer *buffer, Text text);

#endif
