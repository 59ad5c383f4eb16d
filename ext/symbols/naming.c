#include "symbols/naming.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "base/json_write.h"
#include "model/builder.h"
#include "symbols/module.h"

typedef struct {
    uint32_t first; /* in AddressNamer.frames */
    uint32_t count;
} AddressFrames;

typedef struct {
    SymbolSearch *search;
    Profile *profile;
    Heap *heap;
    const Addresses *addresses;
    const Mapping *kernel;
    const Mapping *mapping; /* the one being named */
    IdArray *by_mapping;    /* its addresses */
    AddressFrames *spans;   /* by address */
    IdArray frames;
    DebugFrames debug_frames;
    Buffer text;
    StringTable used_paths;
    IdMap warned_paths;
} AddressNamer;

/* A runtime may have put other code in the same place, and the map does not say when. */
static bool is_reused(Task *task, const SymbolTable *table, uint32_t place, uint64_t address) {
    const AddressRange *ranges = table->ranges.items;
    const char *name = table->symbols.items[ranges[place].id].name;
    while (place > 0) {
        AddressRanges earlier = {.items = table->ranges.items, .count = place};
        place = ranges_find(task, &earlier, address);
        if (place == NO_ID) {
            return false;
        }
        if (strcmp(table->symbols.items[ranges[place].id].name, name) != 0) {
            return true;
        }
        task_step(task);
    }
    return false;
}

/* `names` remembers those of the table's ranges. NO_STRING if no symbol is there. */
static StringId symbol_name(AddressNamer *namer, ModuleSymbols *module, const SymbolTable *table,
                            IdMap *names, uint64_t address) {
    Task *task = heap_task(namer->heap);
    uint32_t place = table ? ranges_find(task, &table->ranges, address) : NO_ID;
    if (place == NO_ID) {
        return NO_STRING;
    }
    if (module->has_recorded_names && is_reused(task, table, place, address)) {
        module->lack = "its map has several functions at one address; record for less time";
        return NO_STRING;
    }
    StringId *name = id_map_at(namer->heap, names, place);
    if (*name == NO_ID && module->has_recorded_names) {
        const Symbol *symbol = &table->symbols.items[table->ranges.items[place].id];
        *name = profile_string(namer->profile, text_of(symbol->name));
    } else if (*name == NO_ID) {
        symbol_table_name(table, place, &namer->text);
        *name = profile_string(namer->profile, buffer_text(&namer->text));
    }
    return *name;
}

static StringId fallback_name(AddressNamer *namer, const CodeAddress *code) {
    if (code->fallback) {
        return code->fallback;
    }
    namer->text.len = 0;
    buffer_printf(&namer->text, "0x%" PRIx64, code->address);
    return profile_string(namer->profile, buffer_text(&namer->text));
}

static void add_frame(AddressNamer *namer, StringId name, const DebugFrame *debug,
                      bool is_inlined) {
    Profile *profile = namer->profile;
    Function function = function_named(name);
    function.module = namer->mapping->module;
    Frame frame = {.line = NO_LINE, .is_inlined = is_inlined};
    if (debug) {
        function.file = profile_optional_string(profile, text_of(debug->file));
        function.line = debug->line;
        StringId file = profile_optional_string(profile, text_of(debug->running_file));
        frame.file = file == function.file ? NO_STRING : file;
        frame.line = debug->running_line;
    }
    frame.function = profile_intern_function(profile, function);
    array_append(namer->heap, &namer->frames, profile_intern_frame(profile, frame));
}

/* The outermost keeps its symbol's name, so that debug_info renames nothing. */
static void add_named_frames(AddressNamer *namer, DebugInfo *info, StringId name,
                             uint64_t address) {
    DebugFrames *found = &namer->debug_frames;
    found->count = 0;
    if (info) {
        debug_info_find(info, address, namer->heap, found);
    }
    add_frame(namer, name, found->count ? found->items : NULL, false);
    for (size_t i = 1; i < found->count; i++) {
        const DebugFrame *inlined = &found->items[i];
        namer->text.len = 0;
        demangle(&namer->text, text_of(inlined->name ? inlined->name : "[unknown]"),
                 DEMANGLE_WITHOUT_PARAMETERS);
        add_frame(namer, profile_string(namer->profile, buffer_text(&namer->text)), inlined, true);
    }
}

static void warn_of_module(AddressNamer *namer, const ModuleSymbols *module, bool lacks_names) {
    const Mapping *mapping = namer->mapping;
    bool has_lack = lacks_names && module->lack &&
                    (!mapping->may_stay_unnamed || namer->search->options.is_chosen);
    if (!has_lack && !module->is_unverified && !module->debug_lack) {
        return;
    }
    uint32_t *warned = id_map_at(namer->heap, &namer->warned_paths, mapping->path);
    if (*warned != NO_ID) {
        return;
    }
    *warned = 0;
    Profile *profile = namer->profile;
    const char *path = mapping->path ? profile_text(profile, mapping->path).ptr : "a module";
    if (module->is_unverified && mapping->kind == MAPPING_ANONYMOUS) {
        profile_warn(profile, NO_POSITION,
                     "%s may be newer than the recording, so it is used unverified; the names are "
                     "wrong if another process with that id wrote it",
                     module->paths[0]);
    } else if (module->is_unverified) {
        profile_warn(profile, NO_POSITION,
                     "the recording has no build-id for %s, so %s is used unverified; the names "
                     "are wrong if it is another build",
                     path, module->paths[0]);
    } else if (has_lack) {
        profile_warn(profile, NO_POSITION, "functions of %s have no names: %s", path, module->lack);
    } else {
        profile_warn(profile, NO_POSITION, "%s has no lines or inlined frames: %s", path,
                     module->debug_lack);
    }
}

static bool place_address(const ModuleSymbols *module, const Mapping *mapping,
                          const CodeAddress *code, uint64_t *linked) {
    uint64_t address = code->address - code->is_return;
    *linked = address + module->shift;
    return !module->segments || linked_address(module->segments, mapping, address, linked);
}

static void name_mapping(StoredFiles *files, void *argument) {
    AddressNamer *namer = argument;
    Task *task = heap_task(namer->heap);
    const Mapping *mapping = namer->mapping;
    ModuleSymbols module = module_symbols(namer->search, files, task_scratch(task), namer->profile,
                                          mapping, namer->kernel);
    const IdArray *ids = &namer->by_mapping[mapping - namer->addresses->mappings.items];
    IdMap names = {0};
    IdMap stub_names = {0};
    bool lacks_names = false;
    for (size_t i = 0; i < ids->count; i++) {
        task_step(task);
        const CodeAddress *code = &namer->addresses->items.items[ids->items[i]];
        uint32_t first = (uint32_t)namer->frames.count;
        uint64_t linked = 0;
        StringId name = NO_STRING;
        if (place_address(&module, mapping, code, &linked)) {
            name = symbol_name(namer, &module, module.stubs, &stub_names, linked);
            name = name ? name : symbol_name(namer, &module, module.symbols, &names, linked);
        }
        if (name) {
            add_named_frames(namer, module.debug_info, name, linked);
        } else {
            add_frame(namer, fallback_name(namer, code), NULL, false);
            lacks_names = true;
        }
        namer->spans[ids->items[i]] = (AddressFrames){first, (uint32_t)namer->frames.count - first};
    }
    id_map_free(namer->heap, &names);
    id_map_free(namer->heap, &stub_names);
    for (size_t i = 0; i < COUNT_OF(module.paths); i++) {
        (void)strings_intern(namer->heap, &namer->used_paths, text_of(module.paths[i]));
    }
    warn_of_module(namer, &module, lacks_names);
}

static void name_mappings(AddressNamer *namer, bool takes_vdso) {
    for (size_t i = 0; i < namer->addresses->mappings.count; i++) {
        namer->mapping = &namer->addresses->mappings.items[i];
        if (namer->by_mapping[i].count && (namer->mapping->kind == MAPPING_VDSO) == takes_vdso) {
            search_use_store(namer->search, name_mapping, namer);
        }
    }
}

static const Mapping *find_kernel(const Profile *profile) {
    for (size_t i = 0; i < profile->addresses->mappings.count; i++) {
        const Mapping *mapping = &profile->addresses->mappings.items[i];
        if (mapping->kind == MAPPING_KERNEL &&
            is_kernel_path(profile_text(profile, mapping->path))) {
            return mapping;
        }
    }
    return NULL;
}

static void describe_used_files(const AddressNamer *namer) {
    Buffer *meta = &namer->profile->meta;
    size_t count = namer->used_paths.texts.count;
    if (count == 0) {
        return;
    }
    json_put_key(meta, text_of("symbol_files"));
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(meta, i ? ',' : '[');
        json_put_string(meta, namer->used_paths.texts.items[i]);
    }
    buffer_add_char(meta, ']');
}

static void replace_addresses(const AddressNamer *namer) {
    size_t count = namer->addresses->items.count;
    uint32_t *firsts = HEAP_ARRAY(namer->heap, uint32_t, count + 1);
    FrameId *frames = HEAP_ARRAY(namer->heap, FrameId, namer->frames.count);
    for (size_t i = 0; i < count; i++) {
        AddressFrames span = namer->spans[i];
        for (uint32_t at = 0; at < span.count; at++) {
            frames[firsts[i] + at] = namer->frames.items[span.first + at];
        }
        firsts[i + 1] = firsts[i] + span.count;
    }
    profile_replace_addresses(namer->profile, frames, firsts);
}

void name_addresses(SymbolSearch *search, Profile *profile) {
    Heap *heap = heap_child(search->heap);
    const Addresses *addresses = profile->addresses;
    AddressNamer namer = {
        .search = search,
        .profile = profile,
        .heap = heap,
        .addresses = addresses,
        .kernel = find_kernel(profile),
        .by_mapping = HEAP_ARRAY(heap, IdArray, addresses->mappings.count),
        .spans = HEAP_ARRAY(heap, AddressFrames, addresses->items.count),
        .text.heap = heap,
    };
    array_start(heap, &namer.frames);
    for (uint32_t i = 0; i < addresses->items.count; i++) {
        task_step(heap_task(heap));
        array_append(heap, &namer.by_mapping[addresses->items.items[i].mapping], i);
    }
    /* The other files may show that the vdso is this machine's. */
    name_mappings(&namer, false);
    name_mappings(&namer, true);
    describe_used_files(&namer);
    replace_addresses(&namer);
    heap_release(heap);
}
