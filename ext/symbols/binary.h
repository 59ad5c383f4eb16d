/* An open ELF file. One thread at a time may use it. Code that calls libelf or libdw stands in
 * `#if PROFVTAB_ELFUTILS`; in a build without them no Binary is ever opened. */
#ifndef PROFVTAB_SYMBOLS_BINARY_H
#define PROFVTAB_SYMBOLS_BINARY_H

#include "model/addresses.h"
#include "symbols/paths.h"

enum {
    SMALLEST_PAGE = 4 * KIB
};

/* A part of the file that is loaded. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
    bool is_code;
    bool lacks_offset; /* as in a debug file, which keeps only the address and size */
} LoadSegment;

typedef ARRAY(LoadSegment) LoadSegments;

typedef struct {
    Heap *heap;      /* holds this; releasing it closes the file */
    Heap *open_heap; /* holds `elf` and `file_heap` */
    Heap *file_heap; /* holds the descriptor */
    const char *path;
    int descriptor;
    struct Elf *elf; /* opened with ELF_C_READ */
    FileStamp stamp;
    BuildId build_id;
    LoadSegments segments;

    bool has_generation;
    uint32_t generation; /* of its inode */
    bool has_code;
    bool has_symtab;
    bool has_dwarf;
    uint64_t dwarf_size;    /* unpacked */
    const char *debug_link; /* a base name, or NULL */
    uint32_t debug_link_crc;
    const char *shared_dwarf_path; /* where dwz has moved a part of its DWARF, or NULL */
    BuildId shared_dwarf_id;
} Binary;

/* NULL unless it is an ELF file, and still the one that was sighted. */
Binary *binary_open(Heap *owner, const char *root, const PathSighting *sighting);
/* The vdso of this process, or NULL. */
Binary *binary_of_own_vdso(Heap *owner);
/* Closes the descriptor. `elf` keeps what it has read, and reads no more. */
void binary_let_go_of_file(Binary *binary);
/* Keeps all but the descriptor and `elf`. */
void binary_close(Binary *binary);

/* Fails if libelf may not take so many bytes for the binary. */
void binary_check_room(const Binary *binary, uint64_t size);

/* libelf and libdw take a part that they have no memory for as missing, and only errno shows it.
 * Clear errno, call them, and then call this. */
void check_elfutils_memory(Heap *heap);

/* Empty if the ELF notes have none. */
BuildId build_id_in_notes(Text notes);
bool build_id_matches(const BuildId *recorded, const BuildId *found);

/* From an address in the process to the one that the binary's symbols and tables use. */
bool linked_address(const LoadSegments *segments, const Mapping *mapping, uint64_t address,
                    uint64_t *linked);

#endif
