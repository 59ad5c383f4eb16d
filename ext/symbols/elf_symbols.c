#include "symbols/elf_symbols.h"

#if PROFVTAB_ELFUTILS

#include <gelf.h>
#include <inttypes.h>

#include "base/arena.h"

typedef struct {
    GElf_Shdr header;
    Elf_Data *data; /* NULL if it cannot be read */
} ElfSection;

static ElfSection load_section(const Binary *binary, Elf_Scn *section) {
    ElfSection loaded = {0};
    if (gelf_getshdr(section, &loaded.header) && !(loaded.header.sh_flags & SHF_COMPRESSED) &&
        loaded.header.sh_type != SHT_NOBITS &&
        loaded.header.sh_size <= (uint64_t)binary->stamp.size) {
        binary_check_room(binary, loaded.header.sh_size);
        Elf_Data *data = elf_getdata(section, NULL);
        loaded.data = data && data->d_buf ? data : NULL;
    }
    return loaded;
}

static Text section_name(const Binary *binary, const GElf_Shdr *header) {
    size_t names = 0;
    (void)elf_getshdrstrndx(binary->elf, &names);
    return text_of(elf_strptr(binary->elf, names, header->sh_name));
}

/* NULL if there is none. */
static Elf_Scn *section_of_type(const Binary *binary, GElf_Word type) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    do {
        section = elf_nextscn(binary->elf, section);
    } while (section && !(gelf_getshdr(section, &header) && header.sh_type == type));
    return section;
}

/* A copy, which has a NUL after it. */
static Text names_of(Heap *heap, const Binary *binary, const ElfSection *symbols) {
    const Elf_Data *data =
        load_section(binary, elf_getscn(binary->elf, symbols->header.sh_link)).data;
    return data ? heap_text(heap, (Text){data->d_buf, data->d_size}) : NO_TEXT;
}

/* Assembly has functions without a type. On ARM, $x and $d only mark code and data. */
static bool can_name_code(const GElf_Sym *symbol, const char *name, const GElf_Shdr *section) {
    int type = GELF_ST_TYPE(symbol->st_info);
    int visibility = GELF_ST_VISIBILITY(symbol->st_other);
    if (type == STT_NOTYPE) {
        return (section->sh_flags & SHF_EXECINSTR) && name[0] != '$' && visibility != STV_HIDDEN &&
               visibility != STV_INTERNAL;
    }
    return (section->sh_flags & SHF_ALLOC) &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT);
}

static Linkage linkage_of(const GElf_Sym *symbol) {
    switch (GELF_ST_BIND(symbol->st_info)) {
    case STB_WEAK:
        return LINKAGE_WEAK;
    case STB_GLOBAL:
        return LINKAGE_GLOBAL;
    default:
        return LINKAGE_LOCAL;
    }
}

void elf_add_symbols(SymbolTable *table, const Binary *binary) {
    ElfSection symbols =
        load_section(binary, section_of_type(binary, binary->has_symtab ? SHT_SYMTAB : SHT_DYNSYM));
    GElf_Ehdr file;
    if (!symbols.data || !gelf_getehdr(binary->elf, &file) || file.e_type == ET_REL) {
        return;
    }
    Text names = names_of(table->heap, binary, &symbols);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols.data, i, &symbol); i++) {
        GElf_Shdr section;
        if (symbol.st_name >= names.len || !names.ptr[symbol.st_name] ||
            symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE ||
            !gelf_getshdr(elf_getscn(binary->elf, symbol.st_shndx), &section) ||
            !can_name_code(&symbol, names.ptr + symbol.st_name, &section)) {
            continue;
        }
        if (file.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            symbol.st_value &= ~(GElf_Addr)1; /* the mark of Thumb code */
        }
        /* Without .symtab, the next symbol may be many functions away. */
        uint64_t limit = binary->has_symtab ? section.sh_addr + section.sh_size : 0;
        symbol_table_add(table, symbol.st_value, symbol.st_size,
                         (Symbol){names.ptr + symbol.st_name, limit, linkage_of(&symbol)});
    }
}

/* A stub jumps through a slot, and the slot's relocation has the name. */

enum {
    STUB_SIZE = 16,
    SHORT_STUB_SIZE = 8,
    AARCH64_PLT_HEADER_SIZE = 32,
    LONGEST_STUB_NAME = 64 * KIB,
};

typedef struct {
    SymbolTable *table;
    const Binary *binary;
    Heap *heap;
    ElfSection symbols;
    Text names;
    ARRAY(GElf_Rela) relocations;
    IdMap by_slot;
    IdArray in_plt_order;
    Buffer name;
    Arena arena;
} StubReader;

static void read_relocations(StubReader *reader, Elf_Scn *section) {
    ElfSection loaded = load_section(reader->binary, section);
    bool is_of_plt = text_is(section_name(reader->binary, &loaded.header), ".rela.plt");
    GElf_Rela relocation;
    for (int i = 0; loaded.data && gelf_getrela(loaded.data, i, &relocation); i++) {
        task_step(heap_task(reader->heap));
        if (!is_of_plt && !GELF_R_SYM(relocation.r_info)) {
            continue;
        }
        uint32_t id = (uint32_t)reader->relocations.count;
        array_append(reader->heap, &reader->relocations, relocation);
        *id_map_at(reader->heap, &reader->by_slot, relocation.r_offset) = id;
        if (is_of_plt && GELF_R_TYPE(relocation.r_info) != R_AARCH64_TLSDESC) {
            array_append(reader->heap, &reader->in_plt_order, id);
        }
    }
}

/* One for a function that is chosen at load has no symbol, and is spelled as objdump does. */
static void add_stub(StubReader *reader, uint64_t start, uint64_t size, uint32_t id) {
    const GElf_Rela *relocation = &reader->relocations.items[id];
    GElf_Sym symbol;
    reader->name.len = 0;
    if (!GELF_R_SYM(relocation->r_info)) {
        buffer_printf(&reader->name, "*ABS*+0x%" PRIx64 "@plt", (uint64_t)relocation->r_addend);
    } else if (gelf_getsym(reader->symbols.data, (int)GELF_R_SYM(relocation->r_info), &symbol) &&
               symbol.st_name < reader->names.len) {
        buffer_printf(&reader->name, "%.*s@plt", LONGEST_STUB_NAME,
                      reader->names.ptr + symbol.st_name);
    } else {
        return;
    }
    Text name = arena_copy(reader->table->heap, &reader->arena, buffer_text(&reader->name));
    symbol_table_add(reader->table, start, size, (Symbol){.name = name.ptr});
}

static void add_x86_64_stubs(StubReader *reader, const ElfSection *plt) {
    uint64_t size = plt->header.sh_entsize == SHORT_STUB_SIZE ? SHORT_STUB_SIZE : STUB_SIZE;
    for (uint64_t at = 0; at + size <= plt->data->d_size; at += size) {
        task_step(heap_task(reader->heap));
        Text code = {(const char *)plt->data->d_buf + at, size};
        text_take_prefix(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
        text_take_prefix(&code, "\xf2");             /* bnd */
        int32_t distance = 0;
        if (!text_take_prefix(&code, "\xff\x25") || code.len < sizeof distance) { /* jmp *(%rip) */
            continue;
        }
        memcpy(&distance, code.ptr, sizeof distance);
        uint64_t start = plt->header.sh_addr + at;
        uint64_t after_jump = start + size - code.len + sizeof distance;
        uint32_t id = id_map_get(&reader->by_slot, after_jump + (uint64_t)(int64_t)distance);
        if (id != NO_ID) {
            add_stub(reader, start, size, id);
        }
    }
}

/* Their order counts only where the size shows the usual layout. */
static void add_aarch64_stubs(StubReader *reader, const ElfSection *plt) {
    const IdArray *order = &reader->in_plt_order;
    if (plt->header.sh_size != AARCH64_PLT_HEADER_SIZE + order->count * STUB_SIZE) {
        return;
    }
    for (size_t i = 0; i < order->count; i++) {
        add_stub(reader, plt->header.sh_addr + AARCH64_PLT_HEADER_SIZE + i * STUB_SIZE, STUB_SIZE,
                 order->items[i]);
    }
}

void elf_add_stubs(SymbolTable *table, const Binary *binary) {
    Elf_Scn *symbols = section_of_type(binary, SHT_DYNSYM);
    StubReader reader = {
        .table = table, .binary = binary, .symbols = load_section(binary, symbols)};
    GElf_Ehdr file;
    if (!reader.symbols.data || !gelf_getehdr(binary->elf, &file)) {
        return;
    }
    reader.heap = reader.name.heap = heap_child(table->heap);
    reader.names = names_of(reader.heap, binary, &reader.symbols);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_link == elf_ndxscn(symbols)) {
            read_relocations(&reader, section);
        }
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            !text_starts_with(section_name(binary, &header), ".plt")) {
            continue;
        }
        ElfSection plt = load_section(binary, section);
        if (plt.data && file.e_machine == EM_X86_64) {
            add_x86_64_stubs(&reader, &plt);
        } else if (plt.data && file.e_machine == EM_AARCH64) {
            add_aarch64_stubs(&reader, &plt);
        }
    }
    heap_release(reader.heap);
}

#else

void elf_add_symbols(SymbolTable *table, const Binary *binary) {
    (void)table, (void)binary;
}

void elf_add_stubs(SymbolTable *table, const Binary *binary) {
    (void)table, (void)binary;
}

#endif
