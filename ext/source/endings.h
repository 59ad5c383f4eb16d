/* What the end of a path says. */
#ifndef PROFVTAB_SOURCE_ENDINGS_H
#define PROFVTAB_SOURCE_ENDINGS_H

#include <stdint.h>

#include "base/text.h"

/* Whether to look into a file. Not opening the others keeps a fleet of small profiles fast. */
bool has_archive_ending(Text path);

/* Takes "#N" from the end of `path` and returns N; or returns 0. */
uint32_t take_part_number(Text *path);

#endif
