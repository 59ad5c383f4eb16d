/* Formats that we know and do not read. Each call fails with how to convert such a file. */
#ifndef PROFVTAB_READ_REFUSED_H
#define PROFVTAB_READ_REFUSED_H

#include "read/format.h"

void refuse_known_bytes(Task *task, Text head);
void refuse_known_json(Task *task, const JsonOutline *outline);

#endif
