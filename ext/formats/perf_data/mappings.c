/* Turns what processes map into the model's mappings. A file is one mapping, whose addresses are
 * offsets in it, so that processes share their frames and stacks wherever each has loaded it. */
#include <inttypes.h>

#include "formats/perf_data/perf_data.h"

#define KERNEL_NAME "[kernel.kallsyms]"

enum {
    BUILD_ID_FIELD_SIZE = 24
};

static bool same_build_id(const BuildId *a, const BuildId *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static bool same_mapping(const Mapping *known, const Mapping *wanted) {
    return known->kind == wanted->kind && known->path == wanted->path &&
           known->module == wanted->module && known->start == wanted->start &&
           known->device == wanted->device && known->inode == wanted->inode &&
           known->generation == wanted->generation &&
           (known->is_build_id_late ? !wanted->build_id.size
                                    : same_build_id(&known->build_id, &wanted->build_id));
}

static PerfPath *path_of(PerfData *data, StringId path) {
    array_pad(data->heap, &data->paths, (size_t)path + 1, (PerfPath){0});
    return &data->paths.items[path];
}

/* What perf reads from /proc has no generation. */
static void note_file(PerfPath *path, const Mapping *mapping) {
    path->is_ambiguous |= path->inode && path->inode != mapping->inode;
    path->inode = mapping->inode;
    if (mapping->generation) {
        path->is_ambiguous |= path->generation && path->generation != mapping->generation;
        path->generation = mapping->generation;
    }
}

static void take_late_build_id(PerfData *data, Mapping *mapping) {
    if (mapping->build_id.size && !mapping->is_build_id_late) {
        return;
    }
    const PerfPath *path = path_of(data, mapping->path);
    mapping->build_id = path->is_ambiguous ? (BuildId){0} : path->build_id;
    mapping->is_build_id_late = mapping->build_id.size > 0;
}

static MappingId intern_mapping(PerfData *data, Mapping mapping) {
    uint64_t hash = hash_bytes(mapping.build_id.bytes, mapping.build_id.size);
    hash = hash_mix(hash_mix(hash, id_pair(mapping.path, mapping.module)), mapping.start);
    hash = hash_mix(hash_mix(hash_mix(hash, mapping.device), mapping.inode), mapping.generation);
    HashProbe probe = hash_probe(&data->mapping_index, hash);
    MappingId id = NO_ID;
    while (hash_next(&probe, &id)) {
        Mapping *known = profile_mapping(data->profile, id);
        if (same_mapping(known, &mapping)) {
            if (known->part_offset != mapping.part_offset ||
                known->part_size != mapping.part_size) {
                known->part_size = 0;
            }
            return id;
        }
    }
    if (mapping.has_inode) {
        note_file(path_of(data, mapping.path), &mapping);
    }
    take_late_build_id(data, &mapping);
    id = profile_add_mapping(data->profile, mapping);
    hash_insert(data->heap, &data->mapping_index, hash, id);
    return id;
}

MappingId perf_data_bare_mapping(PerfData *data, Text module) {
    StringId name = profile_optional_string(data->profile, module);
    return intern_mapping(data,
                          (Mapping){.kind = MAPPING_NOTHING, .module = name, .end = UINT64_MAX});
}

static bool is_anonymous(Text path) {
    static const char *const STARTS[] = {"//anon", "/dev/zero", "/anon_hugepage",
                                         "[stack", "[heap]",    "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        if (text_starts_with(path, STARTS[i])) {
            return true;
        }
    }
    return false;
}

static MappingId map_anonymous(PerfData *data, int64_t pid) {
    data->text.len = 0;
    buffer_printf(&data->text, "/tmp/perf-%" PRId64 ".map", pid);
    Mapping mapping = {.kind = MAPPING_ANONYMOUS, .end = UINT64_MAX, .pid = pid};
    mapping.path = mapping.module = profile_string(data->profile, buffer_text(&data->text));
    return intern_mapping(data, mapping);
}

/* The kernel's own record is named after a symbol, and has that symbol's address as its offset. */
static MappingId map_kernel(PerfData *data, Mapping mapping, Text path) {
    if (text_is(path, KERNEL_NAME "_text")) {
        data->kernel_text = mapping.offset;
    }
    mapping.kind = MAPPING_KERNEL;
    mapping.path = mapping.module = profile_string(
        data->profile, text_starts_with(path, KERNEL_NAME) ? text_of(KERNEL_NAME) : path);
    return intern_mapping(data, mapping);
}

PerfRange perf_data_map(PerfData *data, Mapping recorded, Text path, bool is_kernel) {
    PerfRange range = {.start = recorded.start, .end = recorded.end};
    bool is_vdso = text_is(path, "[vdso]");
    if (is_kernel) {
        range.mapping = map_kernel(data, recorded, path);
    } else if (is_anonymous(path)) {
        range.mapping = map_anonymous(data, recorded.pid);
    } else if (is_vdso || text_starts_with(path, "/")) {
        /* Only its address tells the vdso of a 64-bit process from that of a 32-bit one. */
        uint64_t start = is_vdso && recorded.start > UINT32_MAX ? (uint64_t)UINT32_MAX + 1 : 0;
        range.bias = (is_vdso ? start : recorded.offset) - recorded.start;
        recorded.kind = is_vdso ? MAPPING_VDSO : MAPPING_FILE;
        recorded.path = recorded.module = profile_string(data->profile, path);
        recorded.part_offset = recorded.offset;
        recorded.part_size = is_vdso ? 0 : recorded.end - recorded.start;
        recorded.start = start;
        recorded.offset = 0;
        recorded.end = UINT64_MAX;
        recorded.pid = 0;
        range.mapping = intern_mapping(data, recorded);
    } else {
        range.mapping = perf_data_bare_mapping(data, path);
    }
    return range;
}

void perf_data_read_build_id(PerfData *data, const PerfRecord *record) {
    PerfFields fields = {.rest = record->body};
    (void)take_u32(&fields); /* the machine */
    Text bytes = take_bytes(&fields, BUILD_ID_FIELD_SIZE);
    Text name = before_nul(fields.rest);
    unsigned mode = record->misc & MODE_MASK;
    if (!name.len || (mode != MODE_KERNEL && mode != MODE_USER)) {
        return;
    }
    BuildId id = {.size = PERF_BUILD_ID_SIZE};
    uint8_t stated_size = (uint8_t)bytes.ptr[PERF_BUILD_ID_SIZE];
    if (record->misc & MISC_BUILD_ID_HAS_SIZE && stated_size < id.size) {
        id.size = stated_size;
    }
    memcpy(id.bytes, bytes.ptr, id.size);
    /* If perf has found the kernel's file, it gives that name. */
    if (mode == MODE_KERNEL && text_starts_with(text_base_name(name), "vmlinu")) {
        name = text_of(KERNEL_NAME);
    }
    PerfPath *path = path_of(data, profile_string(data->profile, name));
    path->is_ambiguous |= path->build_id.size && !same_build_id(&path->build_id, &id);
    path->build_id = id;
}

void perf_data_finish_mappings(PerfData *data) {
    for (MappingId id = 0; id < data->mapping_index.count; id++) {
        task_step(data->task);
        Mapping *mapping = profile_mapping(data->profile, id);
        take_late_build_id(data, mapping);
        if (mapping->kind == MAPPING_KERNEL) {
            mapping->kernel_text = data->kernel_text;
        }
    }
}
