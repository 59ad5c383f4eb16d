/* An open ELF file. One thread at a time may use it. Code that calls libelf or libdw stands in
 * `#if PROFVTAB_ELFUTILS`; in a build without them no Binary is ever opened. */
#ifndef PROFVTAB_SYMBOLS_BINARY_H
#define PROFVTAB_SYMBOLS_BINARY_H

#include "model/addresses.h"
#include "source/stamp.h"

/* A part of the file that is loaded. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
    bool is_code;
} LoadSegment;

typedef ARRAY(LoadSegment) LoadSegments;

typedef struct {
    Heap *heap; /* releasing it closes the file */
    const char *path;
    int descriptor;
    struct Elf *elf; /* opened with ELF_C_READ */
    FileStamp stamp;
    BuildId build_id;
    LoadSegments segments;
} Binary;

/* From an address in the process to the one that the binary's symbols and tables use. */
bool linked_address(const LoadSegments *segments, const Mapping *mapping, uint64_t address,
                    uint64_t *linked);

#endif
