#include "symbols/search.h"

#include <sys/utsname.h>
#include <zlib.h>

#include "source/resolve.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

bool symbol_basis_suits(const SymbolBasis *basis, const SymbolOptions *options) {
    const SymbolOptions *own = &basis->options;
    return !basis->has_addresses ||
           (own->place == options->place && own->is_chosen == options->is_chosen &&
            own->wants_debug_info == options->wants_debug_info &&
            text_equal(text_of(own->directory), text_of(options->directory)));
}

bool symbol_basis_is_current(Task *task, const SymbolBasis *basis, const char *root) {
    bool is_current = true;
    for (size_t i = 0; i < basis->sightings.count && is_current; i++) {
        Heap *heap = heap_child(task_scratch(task));
        is_current = sighting_is_current(heap, root, &basis->sightings.items[i]);
        heap_release(heap);
    }
    return is_current;
}

static void check_directory(const SymbolSearch *search) {
    Buffer path = {.heap = search->heap};
    add_path_with_home(&path, text_of(search->options.directory));
    if (path_resolve(&path, search->root).kind != PATH_DIRECTORY) {
        task_fail(heap_task(search->heap),
                  "symbols=%s is no directory that may be read; use auto, none or a directory",
                  search->options.directory);
    }
}

void search_use_store(SymbolSearch *search, void (*work)(StoredFiles *, void *), void *argument) {
    SymbolBasis *basis = search->basis;
    if (!basis->has_addresses) {
        basis->has_addresses = true;
        basis->options = search->options;
        if (search->options.place == SYMBOLS_DIRECTORY) {
            basis->options.directory =
                heap_string(search->basis_heap, text_of(search->options.directory));
            check_directory(search);
        }
    }
    if (!search->store || symbol_store_is_lost(search->store)) {
        search->store = symbol_store_new(search->heap);
    }
    symbol_store_use(search->store, heap_task(search->heap), work, argument);
}

PathSighting search_sight(SymbolSearch *search, const char *path) {
    SymbolBasis *basis = search->basis;
    StringId id = strings_intern(search->heap, &search->sighted_paths, text_of(path));
    if (id > basis->sightings.count) {
        array_append(search->basis_heap, &basis->sightings,
                     sight_file(search->basis_heap, search->root, path));
    }
    return basis->sightings.items[id - 1];
}

static void add_build_id_path(Buffer *path, const char *directory, const BuildId *id) {
    add_path_with_home(path, text_of(directory));
    buffer_add_string(path, "/.build-id/");
    for (size_t i = 0; i < id->size; i++) {
        buffer_printf(path, i == 0 ? "%02x/" : "%02x", id->bytes[i]);
    }
}

void search_add_cache_path(const SymbolSearch *search, const BuildId *id, Buffer *path) {
    const SymbolOptions *options = &search->options;
    add_build_id_path(path, options->place == SYMBOLS_AUTO ? "~/.debug" : options->directory, id);
}

/* The search for one binary. */
typedef struct {
    SymbolSearch *search;
    StoredFiles *files;
    Heap *heap;
    const char *path;
    BuildId id;
    ARRAY(const char *) candidates; /* in perf's order */
    bool has_met_other_build;
} Hunt;

static bool is_automatic(const Hunt *hunt) {
    return hunt->search->options.place == SYMBOLS_AUTO;
}

static Hunt hunt_for(SymbolSearch *search, StoredFiles *files, Heap *heap, Text path, BuildId id) {
    text_take_suffix(&path, " (deleted)");
    return (Hunt){
        .search = search, .files = files, .heap = heap, .path = heap_string(heap, path), .id = id};
}

PRINTF_LIKE(2, 3) static void add_candidate(Hunt *hunt, const char *format, ...) {
    Buffer path = {.heap = hunt->heap};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&path, format, arguments);
    va_end(arguments);
    array_append(hunt->heap, &hunt->candidates, buffer_string(&path));
}

static const char *chosen_directory(const Hunt *hunt) {
    Buffer path = {.heap = hunt->heap};
    add_path_with_home(&path, text_of(hunt->search->options.directory));
    return buffer_string(&path);
}

static void add_candidates_by_path(Hunt *hunt) {
    const char *path = hunt->path;
    if (!path[0] || path[0] == '[') {
        return;
    }
    if (is_automatic(hunt)) {
        add_candidate(hunt, "%s", path);
        return;
    }
    Text rest = text_of(path);
    bool can_lead_out = false;
    for (Text name; text_take_field(&rest, '/', &name);) {
        can_lead_out |= text_is(name, "..");
    }
    const char *directory = chosen_directory(hunt);
    if (!can_lead_out) {
        add_candidate(hunt, "%s/%s", directory, path + (path[0] == '/'));
    }
    add_candidate(hunt, "%s/%s", directory, text_base_name(text_of(path)).ptr);
}

static void add_candidates_by_id(Hunt *hunt) {
    if (!hunt->id.size) {
        return;
    }
    Buffer place = {.heap = hunt->heap};
    search_add_cache_path(hunt->search, &hunt->id, &place);
    add_candidate(hunt, "%s/%s", buffer_string(&place),
                  strcmp(hunt->path, "[vdso]") == 0 ? "vdso" : "elf");
    add_candidate(hunt, "%s/debug", place.data);
    add_candidate(hunt, "%s", place.data);
    if (is_automatic(hunt)) {
        if (hunt->path[0] == '/') {
            add_candidate(hunt, DEBUG_DIRECTORY "%s.debug", hunt->path);
            add_candidate(hunt, DEBUG_DIRECTORY "%s", hunt->path);
        }
        place.len = 0;
        add_build_id_path(&place, DEBUG_DIRECTORY, &hunt->id);
    }
    add_candidate(hunt, "%s.debug", buffer_string(&place));
}

static void add_kernel_candidates(Hunt *hunt) {
    struct utsname system;
    if (!is_automatic(hunt)) {
        add_candidate(hunt, "%s/vmlinux", chosen_directory(hunt));
    } else if (uname(&system) == 0) {
        add_candidate(hunt, "/boot/vmlinux-%s", system.release);
        add_candidate(hunt, DEBUG_DIRECTORY "/boot/vmlinux-%s", system.release);
        add_candidate(hunt, "/lib/modules/%s/build/vmlinux", system.release);
        add_candidate(hunt, DEBUG_DIRECTORY "/lib/modules/%s/vmlinux", system.release);
    }
}

static void add_linked_candidates(Hunt *hunt, const char *path, const char *link) {
    int length = (int)(text_base_name(text_of(path)).ptr - path);
    add_candidate(hunt, "%.*s%s", length, path, link);
    add_candidate(hunt, "%.*s.debug/%s", length, path, link);
    if (is_automatic(hunt)) {
        add_candidate(hunt, DEBUG_DIRECTORY "%.*s%s", length, path, link);
    } else {
        add_candidate(hunt, "%s/%s", chosen_directory(hunt), link);
    }
}

/* `stored` is NULL unless an ELF file is there. */
static SymbolFile examine(const Hunt *hunt, const char *path) {
    SymbolFile file = {.sighting = search_sight(hunt->search, path)};
    if (!file.sighting.real_path) {
        return file;
    }
    StoredFile *stored = stored_file(hunt->files, &file.sighting.stamp);
    if (!stored->is_examined) {
        stored->binary = binary_open(hunt->files->heap, hunt->search->root, &file.sighting);
        stored->is_examined = true;
        if (stored->binary) {
            binary_close(stored->binary);
        }
    }
    file.stored = stored->binary ? stored : NULL;
    return file;
}

Binary *search_reopen(const SymbolSearch *search, Heap *heap, const SymbolFile *file) {
    return file->sighting.real_path ? binary_open(heap, search->root, &file->sighting)
                                    : binary_of_own_vdso(heap);
}

static uint32_t crc_of(const Hunt *hunt, const SymbolFile *file) {
    StoredFile *stored = file->stored;
    if (!stored->has_crc) {
        Buffer block = {.heap = heap_child(hunt->heap)};
        int descriptor = sighting_open(block.heap, hunt->search->root, &file->sighting);
        for (; descriptor >= 0 && read_more(descriptor, &block); block.len = 0) {
            stored->crc = (uint32_t)crc32(stored->crc, (Bytef *)block.data, (uInt)block.len);
        }
        stored->has_crc = true;
        heap_release(block.heap);
    }
    return stored->crc;
}

typedef enum {
    WANTS_ANY,
    WANTS_CODE,
    WANTS_SYMTAB,
    WANTS_DWARF,
} WantedPart;

static bool has_part(const Binary *binary, WantedPart part) {
    return part == WANTS_ANY || (part == WANTS_CODE && binary->has_code) ||
           (part == WANTS_SYMTAB && binary->has_symtab) ||
           (part == WANTS_DWARF && binary->has_dwarf);
}

/* Without a build-id, only the checksum in the debug link of `code` can vouch for a file. */
static SymbolFile first_match(Hunt *hunt, WantedPart part, const Binary *code) {
    for (size_t i = 0; i < hunt->candidates.count; i++) {
        SymbolFile file = examine(hunt, hunt->candidates.items[i]);
        if (!file.stored) {
            continue;
        }
        bool matches = hunt->id.size ? build_id_matches(&hunt->id, &file.stored->binary->build_id)
                                     : code && crc_of(hunt, &file) == code->debug_link_crc;
        hunt->has_met_other_build |= !matches;
        if (matches && has_part(file.stored->binary, part)) {
            return file;
        }
    }
    return (SymbolFile){0};
}

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool has_time(const SymbolSearch *search) {
    return search->recording && search->recording->is_regular;
}

static bool predates_recording(const SymbolSearch *search, const Binary *binary) {
    return has_time(search) && is_before(binary->stamp.changed, search->recording->modified);
}

bool search_may_postdate_recording(const SymbolSearch *search, const FileStamp *stamp) {
    return !has_time(search) || is_before(search->recording->modified, stamp->modified);
}

static bool has_recorded_inode(const Mapping *mapping, const Binary *binary) {
    return mapping->has_inode && mapping->inode == binary->stamp.inode;
}

/* perf gives 0 for what was mapped before it attached. */
static bool has_other_generation(const Mapping *mapping, const Binary *binary) {
    return binary->has_generation && mapping->generation &&
           (uint32_t)mapping->generation != binary->generation;
}

/* The build-id that perf read at the end is then the new file's, and not that of what ran. */
static bool was_rebuilt_while_recording(Hunt *hunt, const Mapping *mapping) {
    hunt->candidates.count = 0;
    add_candidates_by_path(hunt);
    for (size_t i = 0; i < hunt->candidates.count; i++) {
        const StoredFile *stored = examine(hunt, hunt->candidates.items[i]).stored;
        if (stored && has_recorded_inode(mapping, stored->binary) &&
            has_other_generation(mapping, stored->binary) &&
            (!has_time(hunt->search) || predates_recording(hunt->search, stored->binary))) {
            return true;
        }
    }
    return false;
}

static void find_code_without_id(Hunt *hunt, const Mapping *mapping, ModuleFiles *found) {
    add_candidates_by_path(hunt);
    for (size_t i = 0; i < hunt->candidates.count; i++) {
        SymbolFile file = examine(hunt, hunt->candidates.items[i]);
        if (!file.stored) {
            continue;
        }
        const Binary *binary = file.stored->binary;
        bool is_verified = has_recorded_inode(mapping, binary) &&
                           !has_other_generation(mapping, binary) &&
                           predates_recording(hunt->search, binary);
        if (is_verified || !is_automatic(hunt)) {
            hunt->search->is_of_this_machine |= is_verified;
            hunt->id = binary->build_id;
            found->code = file;
            found->is_unverified = !is_verified;
            return;
        }
        found->problem = "the recording has no build-id for it, and the file there may not be the "
                         "one that ran; if it is, name its directory with symbols=DIR";
    }
}

static bool is_since_boot(const SymbolSearch *search) {
    struct timespec now = {0};
    struct timespec awake = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)clock_gettime(CLOCK_MONOTONIC, &awake);
    return has_time(search) && search->recording->modified.tv_sec > now.tv_sec - awake.tv_sec;
}

/* Without a build-id it takes this machine, this boot, and a process with addresses as wide. */
static SymbolFile own_vdso(const Hunt *hunt, const Mapping *mapping) {
    StoredFile *stored = &hunt->files->own_vdso;
    if (!stored->is_examined) {
        stored->binary = binary_of_own_vdso(hunt->files->heap);
        stored->is_examined = true;
    }
    bool is_ours =
        stored->binary &&
        (hunt->id.size ? build_id_matches(&hunt->id, &stored->binary->build_id)
                       : hunt->search->is_of_this_machine && is_since_boot(hunt->search) &&
                             (mapping->start > UINT32_MAX) == (SIZE_MAX > UINT32_MAX));
    return (SymbolFile){.sighting.path = "[vdso]", .stored = is_ours ? stored : NULL};
}

static void add_all_candidates(Hunt *hunt) {
    add_candidates_by_id(hunt);
    if (is_kernel_path(text_of(hunt->path))) {
        add_kernel_candidates(hunt);
    }
    add_candidates_by_path(hunt);
}

static SymbolFile find_part(Hunt *hunt, WantedPart part, const SymbolFile *code) {
    const Binary *binary = code->stored ? code->stored->binary : NULL;
    if (binary && has_part(binary, part)) {
        return *code;
    }
    hunt->candidates.count = 0;
    if (binary && binary->debug_link) {
        add_linked_candidates(hunt, code->sighting.path, binary->debug_link);
        if (is_automatic(hunt) && hunt->path[0] == '/') {
            add_linked_candidates(hunt, hunt->path, binary->debug_link);
        }
    }
    if (hunt->id.size) {
        add_all_candidates(hunt);
    }
    return first_match(hunt, part, binary);
}

static SymbolFile find_shared_dwarf(const Hunt *outer, const Binary *binary) {
    Hunt hunt = hunt_for(outer->search, outer->files, outer->heap,
                         text_of(binary->shared_dwarf_path), binary->shared_dwarf_id);
    add_all_candidates(&hunt);
    return first_match(&hunt, WANTS_ANY, NULL);
}

static ModuleFiles find_code(Hunt *hunt, const Mapping *mapping) {
    ModuleFiles found = {0};
    if (hunt->id.size && mapping->is_build_id_late && was_rebuilt_while_recording(hunt, mapping)) {
        found.problem = "it was rebuilt during the recording; record again, with --buildid-mmap";
        hunt->id = (BuildId){0};
        return found;
    }
    if (hunt->id.size) {
        found.code = find_part(hunt, WANTS_CODE, &found.code);
    } else {
        find_code_without_id(hunt, mapping, &found);
    }
    if (!found.code.stored && mapping->kind == MAPPING_VDSO && is_automatic(hunt)) {
        found.code = own_vdso(hunt, mapping);
    }
    return found;
}

ModuleFiles search_module(SymbolSearch *search, StoredFiles *files, Heap *heap, Text path,
                          const Mapping *mapping) {
    if (!PROFVTAB_ELFUTILS) {
        return (ModuleFiles){.problem = "this build of profvtab reads no binaries; build it with "
                                        "libelf and libdw"};
    }
    Hunt hunt = hunt_for(search, files, heap, path, mapping->build_id);
    ModuleFiles found = find_code(&hunt, mapping);
    found.symbols = find_part(&hunt, WANTS_SYMTAB, &found.code);
    if (!found.symbols.stored) {
        found.symbols = found.code;
    }
    if (search->options.wants_debug_info && !search->root) {
        found.dwarf = find_part(&hunt, WANTS_DWARF, &found.code);
    }
    if (found.dwarf.stored && found.dwarf.stored->binary->shared_dwarf_path) {
        found.shared_dwarf = find_shared_dwarf(&hunt, found.dwarf.stored->binary);
    }
    if (!found.problem) {
        found.problem = hunt.has_met_other_build
                            ? "the file there is another build than the one that ran; name a "
                              "directory that has that one with symbols=DIR"
                            : "no ELF file that may be read was found for it; name a directory "
                              "that has it with symbols=DIR";
    }
    return found;
}

typedef struct {
    SymbolSearch *search;
    Heap *heap;
    Text path;
    const Mapping *mapping;
    Binary *binary;
} BinaryRequest;

static void open_code(StoredFiles *files, void *argument) {
    BinaryRequest *request = argument;
    Heap *scratch = task_scratch(heap_task(request->heap));
    Hunt hunt =
        hunt_for(request->search, files, scratch, request->path, request->mapping->build_id);
    SymbolFile code = find_code(&hunt, request->mapping).code;
    request->binary = code.stored ? search_reopen(request->search, request->heap, &code) : NULL;
}

Binary *search_open_binary(SymbolSearch *search, Heap *heap, const Profile *profile,
                           const Mapping *mapping) {
    BinaryRequest request = {search, heap, profile_text(profile, mapping->path), mapping, NULL};
    if (search->options.place != SYMBOLS_NONE &&
        (mapping->kind == MAPPING_FILE || mapping->kind == MAPPING_VDSO)) {
        search_use_store(search, open_code, &request);
    }
    return request.binary;
}

static void open_dwarf(StoredFiles *files, void *argument) {
    BinaryRequest *request = argument;
    Heap *scratch = task_scratch(heap_task(request->heap));
    StoredFile stored = {.binary = request->binary};
    SymbolFile code = {.sighting.path = stored.binary->path, .stored = &stored};
    Hunt hunt = hunt_for(request->search, files, scratch, request->path, stored.binary->build_id);
    SymbolFile dwarf = find_part(&hunt, WANTS_DWARF, &code);
    request->binary = dwarf.stored ? search_reopen(request->search, request->heap, &dwarf) : NULL;
}

Binary *search_open_dwarf(SymbolSearch *search, Heap *heap, Binary *binary) {
    if (search->root) {
        return NULL;
    }
    BinaryRequest request = {search, heap, text_of(binary->path), NULL, binary};
    if (!binary->has_dwarf) {
        search_use_store(search, open_dwarf, &request);
    }
    if (request.binary) {
        binary_check_room(request.binary, request.binary->dwarf_size);
    }
    return request.binary;
}
