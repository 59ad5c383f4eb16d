/* Files, lines and inlined calls, from DWARF. */
#ifndef PROFVTAB_SYMBOLS_DEBUG_INFO_H
#define PROFVTAB_SYMBOLS_DEBUG_INFO_H

#include "symbols/binary.h"

typedef struct DebugInfo DebugInfo;

/* The strings are borrowed from the DebugInfo, and may be NULL. */
typedef struct {
    const char *name; /* perhaps mangled */
    const char *file;
    int32_t line;
    const char *running_file;
    int32_t running_line;
} DebugFrame;

typedef ARRAY(DebugFrame) DebugFrames;

/* It lives in the binary's heap, and needs its descriptor no longer. `shared` is the file that
 * binary->shared_dwarf_path stands for. NULL if the DWARF is damaged, or if reading it would make
 * libdw open a file by itself. */
DebugInfo *debug_info_open(Binary *binary, Binary *shared);

/* Replaces `frames` with the function at this address, then those inlined there. */
void debug_info_find(DebugInfo *info, uint64_t address, Heap *heap, DebugFrames *frames);

#endif
