/* libdw's handle on a binary, set up so that a lack of memory fails the task: libdw would exit. */
#ifndef PROFVTAB_SYMBOLS_DWARF_READER_H
#define PROFVTAB_SYMBOLS_DWARF_READER_H

#include <pthread.h>

#include "symbols/binary.h"

typedef struct {
    Heap *heap;
    struct Dwarf *dwarf;  /* NULL if it cannot be read */
    struct Dwarf *shared; /* the same, or if there is none */
    pthread_t opener;
    bool is_unsafe_to_end;
} DwarfReader;

/* It ends with `heap`, which must be before the binaries do. `shared` may be NULL. */
DwarfReader *dwarf_reader_open(Heap *heap, const Binary *binary, const Binary *shared);

/* Must come before calls of libdw, unless this thread's last ones were for the same reader. */
void dwarf_reader_resume(DwarfReader *reader);

#endif
