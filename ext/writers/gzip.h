#ifndef PROFVTAB_WRITERS_GZIP_H
#define PROFVTAB_WRITERS_GZIP_H

#include "base/buffer.h"

/* Adds `bytes` as one gzip member, with no time or name in its header. */
void buffer_add_gzipped(Buffer *buffer, Text bytes);

#endif
