#include "symbols/module.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "source/resolve.h"
#include "symbols/elf_symbols.h"
#include "symbols/text_symbols.h"

typedef struct {
    SymbolSearch *search;
    StoredFiles *files;
    Heap *heap;
    const Profile *profile;
} ModuleLoader;

/* NULL if the file has changed since it was found. */
static const SymbolTable *elf_table(const ModuleLoader *loader, const SymbolFile *file,
                                    SymbolTable **table,
                                    void (*fill)(SymbolTable *, const Binary *)) {
    Binary *binary = *table ? NULL : search_reopen(loader->search, loader->files->heap, file);
    if (binary) {
        *table = symbol_table_new(loader->files->heap);
        errno = 0;
        fill(*table, binary);
        check_elfutils_memory(binary->heap);
        symbol_table_finish(*table);
        heap_release(binary->heap);
    }
    return *table;
}

static DebugInfo *debug_info_of(const ModuleLoader *loader, const ModuleFiles *found) {
    StoredFile *stored = found->dwarf.stored;
    if (stored->debug_info) {
        return stored->debug_info;
    }
    Binary *binary = search_reopen(loader->search, loader->files->heap, &found->dwarf);
    if (!binary) {
        return NULL;
    }
    Binary *shared = found->shared_dwarf.stored
                         ? search_reopen(loader->search, binary->heap, &found->shared_dwarf)
                         : NULL;
    stored->debug_info = debug_info_open(binary, shared);
    if (stored->debug_info) {
        loader->files->dwarf_size += binary->dwarf_size + (shared ? shared->dwarf_size : 0);
    } else {
        heap_release(binary->heap);
    }
    return stored->debug_info;
}

static void add_debug_info(const ModuleLoader *loader, const ModuleFiles *found,
                           ModuleSymbols *module) {
    if (loader->search->root) {
        module->debug_lack = "DWARF is not read under a root; leave debug_info out";
    } else if (!found->dwarf.stored) {
        module->debug_lack = "it has no DWARF; build it with -g, or install its debug symbols";
    } else {
        module->debug_info = debug_info_of(loader, found);
        if (!module->debug_info) {
            module->debug_lack = "its DWARF is damaged, or partly in files that are not read; "
                                 "build it without -gsplit-dwarf";
        }
    }
}

static ModuleSymbols from_elf(const ModuleLoader *loader, const Mapping *mapping) {
    ModuleFiles found = search_module(loader->search, loader->files, loader->heap,
                                      profile_text(loader->profile, mapping->path), mapping);
    StoredFile *symbols = found.symbols.stored;
    StoredFile *code = found.code.stored;
    if (!symbols || !elf_table(loader, &found.symbols, &symbols->symbols, elf_add_symbols)) {
        return (ModuleSymbols){.lack = found.problem};
    }
    ModuleSymbols module = {
        .symbols = symbols->symbols,
        .stubs = code ? elf_table(loader, &found.code, &code->stubs, elf_add_stubs) : NULL,
        .segments = &(code ? code : symbols)->binary->segments,
        .paths = {code ? found.code.sighting.path : NULL, found.symbols.sighting.path,
                  found.dwarf.sighting.path, found.shared_dwarf.sighting.path},
        .is_unverified = found.is_unverified,
    };
    /* The vdso is always stripped, and has no lines. */
    if (mapping->kind == MAPPING_VDSO) {
        return module;
    }
    if (!code) {
        module.lack = "only its debug file was found; name a directory that has the binary too "
                      "with symbols=DIR";
    } else if (!symbols->binary->has_symtab) {
        module.lack = "it is stripped; install its debug symbols, or name a directory that has "
                      "them with symbols=DIR";
    }
    if (loader->search->options.wants_debug_info) {
        add_debug_info(loader, &found, &module);
    }
    return module;
}

static const SymbolTable *text_table(const ModuleLoader *loader, const PathSighting *sighting,
                                     SymbolTable **table, SymbolTable *(*read_table)(Heap *, int)) {
    if (!*table) {
        Heap *heap = heap_child(loader->heap);
        int descriptor = sighting_open(heap, NULL, sighting);
        *table = descriptor < 0 ? NULL : read_table(loader->files->heap, descriptor);
        heap_release(heap);
    }
    return *table;
}

/* Anyone can write in /tmp. */
static bool is_trusted_map(const PathSighting *sighting) {
    struct stat status;
    if (!sighting->real_path || lstat(sighting->path, &status) != 0) {
        return false;
    }
    FileStamp stamp = stamp_of(&status);
    return stamp.is_regular && stamp_equal(&stamp, &sighting->stamp) &&
           (status.st_uid == 0 || status.st_uid == geteuid());
}

static ModuleSymbols from_jit_map(const ModuleLoader *loader, const Mapping *mapping) {
    SymbolSearch *search = loader->search;
    if (search->root) {
        return (ModuleSymbols){.lack = "JIT maps are not read under a root; use `perf script`"};
    }
    Buffer path = {.heap = loader->heap};
    const char *directory = search->options.directory;
    add_path_with_home(&path, text_of(directory ? directory : "/tmp"));
    buffer_printf(&path, "/perf-%" PRId64 ".map", mapping->pid);
    PathSighting map = search_sight(search, buffer_string(&path));
    ModuleSymbols module = {.has_recorded_names = true};
    if (is_trusted_map(&map)) {
        module.is_unverified = search_may_postdate_recording(search, &map.stamp);
        if (module.is_unverified && search->options.place == SYMBOLS_AUTO) {
            return (ModuleSymbols){
                .lack = "the map may have been written after the recording, by another process "
                        "with that id; if it was not, name its directory with symbols=DIR"};
        }
        StoredFile *stored = stored_file(loader->files, &map.stamp);
        module.symbols = text_table(loader, &map, &stored->jit_symbols, read_jit_map);
    }
    if (module.symbols) {
        module.paths[0] = map.path;
    } else {
        module.is_unverified = false;
        module.lack = "its perf-PID.map is missing, a link, or another user's; have the runtime "
                      "write one, as `node --perf-basic-prof` does";
    }
    return module;
}

static bool is_running_kernel(const ModuleLoader *loader, const Mapping *kernel) {
    Buffer notes = {.heap = heap_child(loader->heap)};
    int descriptor = open_fixed_path(notes.heap, "/sys/kernel/notes");
    while (descriptor >= 0 && read_more(descriptor, &notes)) {
    }
    BuildId id = build_id_in_notes(buffer_text(&notes));
    heap_release(notes.heap);
    return build_id_matches(&kernel->build_id, &id);
}

static const SymbolTable *own_kallsyms(const ModuleLoader *loader) {
    SymbolTable **table = &loader->files->own_kallsyms.kernel_symbols;
    if (!*table) {
        Heap *heap = heap_child(loader->heap);
        int descriptor = open_fixed_path(heap, "/proc/kallsyms");
        *table = descriptor < 0 ? NULL : read_kallsyms(loader->files->heap, descriptor);
        heap_release(heap);
    }
    return *table;
}

static ModuleSymbols from_kallsyms(const ModuleLoader *loader, const Mapping *kernel) {
    SymbolSearch *search = loader->search;
    if (search->root) {
        return (ModuleSymbols){.lack = "kallsyms is not read under a root; put its vmlinux there"};
    }
    if (!kernel || !kernel->build_id.size || !kernel->kernel_text) {
        return (ModuleSymbols){.lack = "the recording lacks the kernel's build-id or address; "
                                       "record as root, with --buildid-mmap"};
    }
    if (search->options.place == SYMBOLS_AUTO && is_running_kernel(loader, kernel)) {
        const SymbolTable *table = own_kallsyms(loader);
        if (table && table->kernel_text == kernel->kernel_text) {
            return (ModuleSymbols){.symbols = table, .paths = {"/proc/kallsyms"}};
        }
    }
    Buffer path = {.heap = loader->heap};
    search_add_cache_path(search, &kernel->build_id, &path);
    buffer_add_string(&path, "/kallsyms");
    PathSighting copy = search_sight(search, buffer_string(&path));
    if (copy.real_path) {
        StoredFile *stored = stored_file(loader->files, &copy.stamp);
        const SymbolTable *table =
            text_table(loader, &copy, &stored->kernel_symbols, read_kallsyms);
        if (table && table->kernel_text) {
            return (ModuleSymbols){.symbols = table,
                                   .shift = table->kernel_text - kernel->kernel_text,
                                   .paths = {copy.path}};
        }
    }
    return (ModuleSymbols){.lack =
                               "the kernel's symbols are hidden from this user, or are of "
                               "another boot; name a directory with its vmlinux by symbols=DIR"};
}

/* The path is "[nf_nat]", or one such as ".../nf-nat.ko.xz". */
static bool is_kernel_module(Text path, Text tag) {
    Text name = text_base_name(path);
    text_take_prefix(&name, "[");
    if (!text_take_prefix(&tag, "[") || !text_take_suffix(&tag, "]") || name.len <= tag.len) {
        return false;
    }
    for (size_t i = 0; i < tag.len; i++) {
        if ((name.ptr[i] == '-' ? '_' : name.ptr[i]) != tag.ptr[i]) {
            return false;
        }
    }
    return name.ptr[tag.len] == ']' || name.ptr[tag.len] == '.';
}

static bool is_loaded_there(const SymbolTable *table, Text path, const Mapping *mapping) {
    for (size_t i = 0; i < table->ranges.count; i++) {
        const AddressRange *range = &table->ranges.items[i];
        if (is_kernel_module(path, kallsyms_module(&table->symbols.items[range->id]))) {
            return range->start - mapping->start < SMALLEST_PAGE;
        }
    }
    return false;
}

static ModuleSymbols from_kernel(const ModuleLoader *loader, const Mapping *mapping,
                                 const Mapping *kernel) {
    Text path = profile_text(loader->profile, mapping->path);
    if (!is_kernel_path(path)) {
        ModuleSymbols module = from_kallsyms(loader, kernel);
        if (module.symbols && (module.shift || !is_loaded_there(module.symbols, path, mapping))) {
            return (ModuleSymbols){.lack = "it is no longer loaded where it was; record again"};
        }
        return module;
    }
    if (mapping->build_id.size && mapping->kernel_text) {
        ModuleSymbols module = from_elf(loader, mapping);
        if (module.symbols && module.symbols->kernel_text) {
            module.segments = NULL;
            module.shift = module.symbols->kernel_text - mapping->kernel_text;
            module.lack = NULL;
            return module;
        }
    }
    return from_kallsyms(loader, mapping);
}

ModuleSymbols module_symbols(SymbolSearch *search, StoredFiles *files, Heap *heap,
                             const Profile *profile, const Mapping *mapping,
                             const Mapping *kernel) {
    ModuleLoader loader = {search, files, heap, profile};
    const SymbolOptions *options = &search->options;
    if (mapping->kind == MAPPING_NOTHING ||
        (options->place == SYMBOLS_NONE && options->is_chosen)) {
        return (ModuleSymbols){0};
    }
    if (options->place == SYMBOLS_NONE) {
        return (ModuleSymbols){.lack = "a BLOB leads to no file unless asked; add symbols=auto or "
                                       "symbols=DIR"};
    }
    switch (mapping->kind) {
    case MAPPING_ANONYMOUS:
        return from_jit_map(&loader, mapping);
    case MAPPING_KERNEL:
        return from_kernel(&loader, mapping, kernel);
    default:
        return from_elf(&loader, mapping);
    }
}
