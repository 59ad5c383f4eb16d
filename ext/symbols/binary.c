#include "symbols/binary.h"

#include <errno.h>

enum {
    NOTE_ALIGNMENT = 4,
    BUILD_ID_NOTE = 3,
};

static uint64_t round_up(uint64_t number, uint64_t step) {
    return (number + step - 1) / step * step;
}

static BuildId build_id_of(Text bytes) {
    BuildId id = {0};
    if (bytes.len && bytes.len <= LONGEST_BUILD_ID) {
        memcpy(id.bytes, bytes.ptr, bytes.len);
        id.size = (uint8_t)bytes.len;
    }
    return id;
}

BuildId build_id_in_notes(Text notes) {
    struct {
        uint32_t name_size;
        uint32_t size;
        uint32_t type;
    } header;
    while (notes.len >= sizeof header) {
        memcpy(&header, notes.ptr, sizeof header);
        uint64_t start = sizeof header + round_up(header.name_size, NOTE_ALIGNMENT);
        uint64_t end = start + round_up(header.size, NOTE_ALIGNMENT);
        if (end > notes.len) {
            break;
        }
        if (header.type == BUILD_ID_NOTE && header.name_size == sizeof "GNU" &&
            memcmp(notes.ptr + sizeof header, "GNU", sizeof "GNU") == 0) {
            return build_id_of((Text){notes.ptr + start, header.size});
        }
        notes = text_from(notes, end);
    }
    return (BuildId){0};
}

/* Older versions of perf pad a short one with zeros, and all keep only the start of a long one. */
bool build_id_matches(const BuildId *recorded, const BuildId *found) {
    const size_t longest_in_perf = 20;
    if (!found->size || (recorded->size != found->size && recorded->size != longest_in_perf)) {
        return false;
    }
    return memcmp(recorded->bytes, found->bytes, recorded->size) == 0;
}

/* Without offsets, a mapping is known only by being as long as the one segment of code. */
static bool place_by_size(const LoadSegments *segments, const Mapping *mapping, uint64_t address,
                          uint64_t *linked) {
    uint64_t mapped_start = mapping->start + mapping->part_offset;
    uint64_t mapped_size = mapping->part_size ? mapping->part_size : mapping->end - mapping->start;
    size_t code_count = 0;
    bool fits = false;
    for (size_t i = 0; i < segments->count; i++) {
        const LoadSegment *segment = &segments->items[i];
        if (segment->is_code && segment->lacks_offset) {
            uint64_t start = segment->address - segment->address % SMALLEST_PAGE;
            uint64_t end = round_up(segment->address + segment->size, SMALLEST_PAGE);
            fits = end - start == mapped_size;
            *linked = address - mapped_start + start;
            code_count++;
        }
    }
    return code_count == 1 && fits;
}

bool linked_address(const LoadSegments *segments, const Mapping *mapping, uint64_t address,
                    uint64_t *linked) {
    if (mapping->has_linked_addresses) {
        *linked = address;
        return true;
    }
    if (mapping->has_relative_addresses) {
        *linked = address + (segments->count ? segments->items[0].address : 0);
        return segments->count > 0;
    }
    uint64_t offset = address - mapping->start + mapping->offset;
    for (size_t i = 0; i < segments->count; i++) {
        const LoadSegment *segment = &segments->items[i];
        if (!segment->lacks_offset && offset - segment->offset < segment->size) {
            *linked = offset - segment->offset + segment->address;
            return true;
        }
    }
    return place_by_size(segments, mapping, address, linked);
}

void binary_close(Binary *binary) {
    heap_release(binary->open_heap);
    binary->open_heap = binary->file_heap = NULL;
    binary->elf = NULL;
    binary->descriptor = -1;
}

void binary_check_room(const Binary *binary, uint64_t size) {
    Task *task = heap_task(binary->heap);
    if (size > task->memory_limit || heap_size(binary->heap) > task->memory_limit - size) {
        task_fail(task,
                  "%s needs more than max_memory_mb (%zu); raise it with "
                  "prof_config('max_memory_mb', N), or use symbols=none",
                  binary->path, task->memory_limit / MIB);
    }
}

void check_elfutils_memory(Heap *heap) {
    if (errno == ENOMEM) {
        task_fail_memory(heap_task(heap));
    }
}

#if PROFVTAB_ELFUTILS

#include <gelf.h>
#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/word.h"

enum {
    LONGEST_SMALL_SECTION = MIB, /* notes and links */
    MOST_SEGMENTS = 256,
};

static void end_elf(void *place) {
    (void)elf_end(*(Elf **)place);
}

static Text small_section(Elf_Scn *section, const GElf_Shdr *header) {
    const Elf_Data *data =
        header->sh_size <= LONGEST_SMALL_SECTION ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf ? (Text){data->d_buf, data->d_size} : NO_TEXT;
}

static void read_debug_link(Binary *binary, Text link) {
    const char *end = text_find_char(link, '\0');
    Text name = end ? text_between(link.ptr, end) : NO_TEXT;
    if (name.len && !text_find_char(name, '/') && link.len > name.len + sizeof(uint32_t)) {
        binary->debug_link = heap_string(binary->heap, name);
        memcpy(&binary->debug_link_crc, text_end(link) - sizeof(uint32_t), sizeof(uint32_t));
    }
}

static void read_shared_dwarf_link(Binary *binary, Text link) {
    const char *end = text_find_char(link, '\0');
    binary->shared_dwarf_path = heap_string(binary->heap, end ? link : text_of(""));
    if (end) {
        binary->shared_dwarf_id = build_id_of(text_between(end + 1, text_end(link)));
    }
}

static bool read_section_start(const Binary *binary, const GElf_Shdr *header, void *out,
                               size_t size) {
    return pread(binary->descriptor, out, size, (off_t)header->sh_offset) == (ssize_t)size;
}

static uint64_t unpacked_size(const Binary *binary, Elf_Scn *section, const GElf_Shdr *header) {
    /* gelf_getchdr would read the whole section. */
    Elf64_Chdr wide;
    bool is_native = gelf_getclass(binary->elf) == ELFCLASS64 &&
                     elf_getident(binary->elf, NULL)[EI_DATA] == ELFDATA2LSB &&
                     __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    if (is_native && read_section_start(binary, header, &wide, sizeof wide)) {
        return wide.ch_size;
    }
    GElf_Chdr packed;
    bool fits = header->sh_size <= heap_task(binary->heap)->memory_limit;
    return fits && gelf_getchdr(section, &packed) ? packed.ch_size : header->sh_size;
}

/* A .zdebug section, as older toolchains pack them, starts with "ZLIB" and a big-endian size. */
static uint64_t unpacked_gnu_size(const Binary *binary, const GElf_Shdr *header) {
    char start[sizeof "ZLIB" - 1 + sizeof(uint64_t)];
    Text size = {start, sizeof start};
    if (!read_section_start(binary, header, start, sizeof start) ||
        !text_take_prefix(&size, "ZLIB")) {
        return header->sh_size;
    }
    return __builtin_bswap64(little_endian(size));
}

static void count_dwarf(Binary *binary, Elf_Scn *section, const GElf_Shdr *header, Text name) {
    uint64_t size = header->sh_size;
    if (header->sh_flags & SHF_COMPRESSED) {
        size = unpacked_size(binary, section, header);
    } else if (text_starts_with(name, ".zdebug")) {
        size = unpacked_gnu_size(binary, header);
    }
    if (__builtin_add_overflow(binary->dwarf_size, size, &binary->dwarf_size)) {
        binary->dwarf_size = UINT64_MAX;
    }
}

static void read_section(Binary *binary, Elf_Scn *section, const GElf_Shdr *header, Text name) {
    static const char *const dwarf[] = {".debug_info", ".debug_frame", ".zdebug_info",
                                        ".zdebug_frame"};
    binary->has_code |= (header->sh_flags & SHF_EXECINSTR) != 0;
    binary->has_symtab |= header->sh_type == SHT_SYMTAB;
    binary->has_dwarf |= text_is_one_of(name, dwarf, COUNT_OF(dwarf));
    if (header->sh_type == SHT_NOTE && !binary->build_id.size) {
        binary->build_id = build_id_in_notes(small_section(section, header));
    } else if (text_is(name, ".gnu_debuglink")) {
        read_debug_link(binary, small_section(section, header));
    } else if (text_find(name, "gnu_debugaltlink")) {
        read_shared_dwarf_link(binary, small_section(section, header));
    } else if (text_find(name, "debug_")) {
        count_dwarf(binary, section, header, name);
    }
}

static void read_sections(Binary *binary) {
    size_t names = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(binary->elf, &names) != 0 ||
        !gelf_getshdr(elf_getscn(binary->elf, names), &header) ||
        (header.sh_flags & SHF_COMPRESSED) || header.sh_size > (uint64_t)binary->stamp.size) {
        return;
    }
    binary_check_room(binary, header.sh_size);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        task_step(heap_task(binary->heap));
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS) {
            read_section(binary, section, &header,
                         text_of(elf_strptr(binary->elf, names, header.sh_name)));
        }
    }
}

static void read_segments(Binary *binary) {
    GElf_Phdr header;
    for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(binary->elf, i, &header); i++) {
        if (header.p_type == PT_LOAD) {
            LoadSegment segment = {
                .offset = header.p_offset,
                .size = binary->has_code ? header.p_filesz : header.p_memsz,
                .address = header.p_vaddr,
                .is_code = (header.p_flags & PF_X) != 0,
                .lacks_offset = !binary->has_code,
            };
            array_append(binary->heap, &binary->segments, segment);
        }
    }
}

static Binary *binary_new(Heap *owner, const char *path) {
    Heap *heap = heap_child(owner);
    Binary *binary = HEAP_NEW(heap, Binary);
    binary->heap = heap;
    binary->open_heap = heap_child(heap);
    binary->path = heap_string(heap, text_of(path));
    binary->descriptor = -1;
    (void)elf_version(EV_CURRENT);
    errno = 0;
    return binary;
}

static Binary *describe(Binary *binary) {
    check_elfutils_memory(binary->heap);
    if (elf_kind(binary->elf) != ELF_K_ELF) {
        heap_release(binary->heap);
        return NULL;
    }
    read_sections(binary);
    read_segments(binary);
    check_elfutils_memory(binary->heap);
    return binary;
}

/* With 65,280 sections or more the header's count is 0, and libelf would make room for as many as
 * the file can hold. */
static bool starts_as_elf(const Binary *binary) {
    Elf64_Ehdr header;
    if (pread(binary->descriptor, &header, sizeof header, 0) != (ssize_t)sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    Elf32_Ehdr narrow;
    memcpy(&narrow, &header, sizeof narrow);
    return (header.e_ident[EI_CLASS] == ELFCLASS64 ? header.e_shnum : narrow.e_shnum) != 0;
}

Binary *binary_open(Heap *owner, const char *root, const PathSighting *sighting) {
    Binary *binary = binary_new(owner, sighting->path);
    binary->stamp = sighting->stamp;
    binary->file_heap = heap_child(binary->open_heap);
    binary->descriptor = sighting_open(binary->file_heap, root, sighting);
    if (binary->descriptor >= 0 && starts_as_elf(binary)) {
        /* File systems write an int, though the request names a long. */
        uint32_t generation[2] = {0};
        binary->has_generation = ioctl(binary->descriptor, FS_IOC_GETVERSION, generation) == 0;
        binary->generation = generation[0];
        Elf **elf = heap_resource(binary->open_heap, sizeof(Elf *), end_elf);
        binary->elf = *elf = elf_begin(binary->descriptor, ELF_C_READ, NULL);
    }
    return describe(binary);
}

Binary *binary_of_own_vdso(Heap *owner) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header) {
        return NULL;
    }
    Binary *binary = binary_new(owner, "[vdso]");
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    binary->stamp.size = (int64_t)size;
    char *image = heap_string(binary->open_heap, (Text){(const char *)header, size});
    Elf **elf = heap_resource(binary->open_heap, sizeof(Elf *), end_elf);
    binary->elf = *elf = elf_memory(image, size);
    return describe(binary);
}

void binary_let_go_of_file(Binary *binary) {
    (void)elf_cntl(binary->elf, ELF_C_FDDONE);
    heap_release(binary->file_heap);
    binary->file_heap = NULL;
    binary->descriptor = -1;
}

#else

Binary *binary_open(Heap *owner, const char *root, const PathSighting *sighting) {
    (void)owner, (void)root, (void)sighting;
    return NULL;
}

Binary *binary_of_own_vdso(Heap *owner) {
    (void)owner;
    return NULL;
}

#endif
