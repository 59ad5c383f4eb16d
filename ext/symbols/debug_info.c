#include "symbols/debug_info.h"

#if PROFVTAB_ELFUTILS

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

#include "symbols/dwarf_reader.h"
#include "symbols/ranges.h"

enum {
    DEEPEST_SCOPE = 256
};

/* Entries by their addresses. .debug_aranges will not do, as clang writes none. */
typedef struct {
    ARRAY(Dwarf_Die) entries;
    AddressRanges ranges;
} DieIndex;

struct DebugInfo {
    Heap *heap;
    DwarfReader *reader;
    DieIndex units;
    DieIndex **functions; /* by unit; each is made when it is first needed */
};

/* The linker leaves code that it has dropped at address 0. */
static void index_entry(Heap *heap, DieIndex *index, Dwarf_Die *entry) {
    Dwarf_Addr base = 0;
    AddressRange range = {.id = (uint32_t)index->entries.count};
    size_t count = index->ranges.count;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &range.start, &range.end)) > 0;) {
        task_step(heap_task(heap));
        if (range.start) {
            array_append(heap, &index->ranges, range);
        }
    }
    if (index->ranges.count > count) {
        array_append(heap, &index->entries, *entry);
    }
}

static void finish_index(Heap *heap, DieIndex *index) {
    ranges_sort(heap, &index->ranges);
    ranges_link(&index->ranges);
}

static uint32_t find_entry(Task *task, const DieIndex *index, uint64_t address) {
    uint32_t place = ranges_find(task, &index->ranges, address);
    return place == NO_ID ? NO_ID : index->ranges.items[place].id;
}

/* libdw would open the .dwo file that a skeleton unit names. */
static bool is_whole_dwarf(Task *task, Dwarf *dwarf) {
    uint8_t type = 0;
    int status = 0;
    for (Dwarf_CU *unit = NULL;
         (status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL)) == 0;) {
        task_step(task);
        if (type == DW_UT_skeleton) {
            return false;
        }
    }
    return status > 0;
}

DebugInfo *debug_info_open(Binary *binary, Binary *shared) {
    Heap *heap = binary->heap;
    Task *task = heap_task(heap);
    if (binary->shared_dwarf_path && (!shared || shared->shared_dwarf_path)) {
        return NULL;
    }
    DwarfReader *reader = dwarf_reader_open(heap, binary, shared);
    Dwarf *dwarf = reader->dwarf;
    binary_let_go_of_file(binary);
    if (shared) {
        binary_let_go_of_file(shared);
    }
    bool is_whole = dwarf && (!shared || (reader->shared && is_whole_dwarf(task, reader->shared)));
    if (is_whole && shared) {
        dwarf_setalt(dwarf, reader->shared);
    }
    is_whole = is_whole && is_whole_dwarf(task, dwarf);
    check_elfutils_memory(heap);
    if (!is_whole) {
        return NULL;
    }
    DebugInfo *info = HEAP_NEW(heap, DebugInfo);
    info->heap = heap;
    info->reader = reader;
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;) {
        index_entry(heap, &info->units, &entry);
    }
    check_elfutils_memory(heap);
    finish_index(heap, &info->units);
    info->functions = heap_zeroed(heap, info->units.entries.count, sizeof(void *));
    return info;
}

static DieIndex *index_functions(Heap *heap, Dwarf_Die *unit) {
    DieIndex *index = HEAP_NEW(heap, DieIndex);
    Dwarf_Die *path = HEAP_ARRAY(heap, Dwarf_Die, DEEPEST_SCOPE);
    size_t depth = dwarf_child(unit, &path[0]) == 0;
    while (depth) {
        task_step(heap_task(heap));
        Dwarf_Die *entry = &path[depth - 1];
        if (dwarf_tag(entry) == DW_TAG_subprogram) {
            index_entry(heap, index, entry);
        }
        if (depth < DEEPEST_SCOPE && dwarf_child(entry, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0) {
            depth--;
        }
    }
    heap_free(heap, path);
    finish_index(heap, index);
    return index;
}

static int32_t line_in(Dwarf_Attribute *attribute) {
    Dwarf_Word line = 0;
    return dwarf_formudata(attribute, &line) == 0 && line && line <= INT32_MAX ? (int32_t)line
                                                                               : NO_LINE;
}

/* The number is one of the unit that has the attribute, which may not be the entry's. */
static const char *file_in(Dwarf_Attribute *attribute) {
    Dwarf_Word number = 0;
    Dwarf_Die unit;
    Dwarf_Half version = 0;
    Dwarf_Files *files = NULL;
    size_t count = 0;
    const Dwarf_Half first_with_file_zero = 5;
    if (dwarf_formudata(attribute, &number) != 0 ||
        !dwarf_cu_die(attribute->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < first_with_file_zero) ||
        dwarf_getsrcfiles(&unit, &files, &count) != 0 || number >= count) {
        return NULL;
    }
    return dwarf_filesrc(files, number, NULL, NULL);
}

static DebugFrame frame_of(Dwarf_Die *entry) {
    static const unsigned name_attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
                                               DW_AT_name};
    Dwarf_Attribute attribute;
    DebugFrame frame = {.running_line = NO_LINE};
    for (size_t i = 0; i < COUNT_OF(name_attributes) && !frame.name; i++) {
        frame.name = dwarf_formstring(dwarf_attr_integrate(entry, name_attributes[i], &attribute));
    }
    frame.file = file_in(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute));
    frame.line = line_in(dwarf_attr_integrate(entry, DW_AT_decl_line, &attribute));
    return frame;
}

/* Moves `scope` to its block or inlined call that holds the address, if it has one. */
static bool enter_scope(Task *task, Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        task_step(task);
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static void add_inlined(Dwarf_Die scope, uint64_t address, Heap *heap, DebugFrames *frames) {
    while (enter_scope(heap_task(heap), &scope, address)) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            Dwarf_Attribute attribute;
            DebugFrame *caller = &array_last(frames);
            caller->running_file = file_in(dwarf_attr(&scope, DW_AT_call_file, &attribute));
            caller->running_line = line_in(dwarf_attr(&scope, DW_AT_call_line, &attribute));
            array_append(heap, frames, frame_of(&scope));
        }
    }
}

void debug_info_find(DebugInfo *info, uint64_t address, Heap *heap, DebugFrames *frames) {
    frames->count = 0;
    uint32_t unit_id = find_entry(heap_task(heap), &info->units, address);
    if (unit_id == NO_ID) {
        return;
    }
    dwarf_reader_resume(info->reader);
    errno = 0;
    Dwarf_Die *unit = &info->units.entries.items[unit_id];
    if (!info->functions[unit_id]) {
        info->functions[unit_id] = index_functions(info->heap, unit);
    }
    DieIndex *functions = info->functions[unit_id];
    uint32_t function = find_entry(heap_task(heap), functions, address);
    if (function == NO_ID) {
        array_append(heap, frames, (DebugFrame){.line = NO_LINE, .running_line = NO_LINE});
    } else {
        array_append(heap, frames, frame_of(&functions->entries.items[function]));
        add_inlined(functions->entries.items[function], address, heap, frames);
    }
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0 && line > 0) {
        array_last(frames).running_file = dwarf_linesrc(row, NULL, NULL);
        array_last(frames).running_line = line;
    }
    check_elfutils_memory(heap);
}

#else

DebugInfo *debug_info_open(Binary *binary, Binary *shared) {
    (void)binary, (void)shared;
    return NULL;
}

void debug_info_find(DebugInfo *info, uint64_t address, Heap *heap, DebugFrames *frames) {
    (void)info, (void)address, (void)heap;
    frames->count = 0;
}

#endif
