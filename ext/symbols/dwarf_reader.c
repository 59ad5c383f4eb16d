#include "symbols/dwarf_reader.h"

#if PROFVTAB_ELFUTILS

#include <elfutils/libdw.h>
#include <errno.h>

/* libdw gives its handler no argument. */
static _Thread_local DwarfReader *current_reader;

/* The handler must not return, so this jumps across libdw. If libdw failed to
 * grow its table of threads, it has lost the table, and dwarf_end would crash. */
__attribute__((noreturn)) static void fail_for_memory(void) {
    current_reader->is_unsafe_to_end = !pthread_equal(current_reader->opener, pthread_self());
    task_fail_memory(heap_task(current_reader->heap));
}

static void end_reader(void *block) {
    DwarfReader *reader = block;
    if (!reader->is_unsafe_to_end) {
        (void)dwarf_end(reader->dwarf);
        (void)dwarf_end(reader->shared);
    }
}

static Dwarf *begin_dwarf(const Binary *binary) {
    binary_check_room(binary, binary->dwarf_size);
    errno = 0;
    Dwarf *dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    if (dwarf) {
        (void)dwarf_new_oom_handler(dwarf, fail_for_memory);
    }
    return dwarf;
}

DwarfReader *dwarf_reader_open(Heap *heap, const Binary *binary, const Binary *shared) {
    DwarfReader *reader = heap_resource(heap, sizeof *reader, end_reader);
    *reader = (DwarfReader){.heap = heap, .opener = pthread_self()};
    dwarf_reader_resume(reader);
    reader->dwarf = begin_dwarf(binary);
    check_elfutils_memory(heap);
    if (reader->dwarf && shared) {
        reader->shared = begin_dwarf(shared);
        check_elfutils_memory(heap);
    }
    return reader;
}

void dwarf_reader_resume(DwarfReader *reader) {
    current_reader = reader;
}

#endif
