/* Threads, their names, and the code of their processes, as these are at the current record.
 * Nothing is unmapped, not even by exec: later mappings cover earlier ones, and a sample inside
 * execve still has the old program's frames. */
#include <inttypes.h>

#include "formats/perf_data/perf_data.h"

enum {
    MAP_IDENTITY_SIZE = 24,  /* a device, inode and generation, or a build-id */
    MAP_BUILD_ID_START = 4,  /* after its size and padding */
    MAP_PROTECTION_SIZE = 8, /* with the flags */
    KSYMBOL_IS_REMOVED = 1 << 16,
};

/* The first range that ends after the address. */
static size_t place_of(const PerfSpace *space, uint64_t address) {
    size_t low = 0;
    for (size_t high = space->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->ranges.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const PerfRange *perf_data_find_range(const PerfSpace *space, uint64_t address) {
    size_t at = place_of(space, address);
    bool is_inside = at < space->ranges.count && space->ranges.items[at].start <= address;
    return is_inside ? &space->ranges.items[at] : NULL;
}

/* What sticks out of the new range at either end stays. */
static void add_range(PerfData *data, PerfSpace *space, PerfRange range) {
    if (range.start >= range.end) {
        return;
    }
    task_poll(data->task);
    array_reserve(data->heap, &space->ranges, space->ranges.count + 2);
    PerfRange *ranges = space->ranges.items;
    size_t first = place_of(space, range.start);
    size_t after = first;
    while (after < space->ranges.count && ranges[after].start < range.end) {
        after++;
    }
    PerfRange pieces[3];
    size_t count = 0;
    if (first < after && ranges[first].start < range.start) {
        pieces[count] = ranges[first];
        pieces[count++].end = range.start;
    }
    pieces[count++] = range;
    if (first < after && ranges[after - 1].end > range.end) {
        pieces[count] = ranges[after - 1];
        pieces[count++].start = range.end;
    }
    size_t later = space->ranges.count - after;
    memmove(ranges + first + count, ranges + after, later * sizeof *ranges);
    memcpy(ranges + first, pieces, count * sizeof *ranges);
    space->ranges.count = first + count + later;
    space->version = ++data->last_version;
}

static PerfSpace *new_space(PerfData *data, const PerfSpace *parent) {
    PerfSpace *space = HEAP_NEW(data->heap, PerfSpace);
    space->version = parent ? parent->version : ++data->last_version;
    if (parent && parent->ranges.count) {
        array_reserve(data->heap, &space->ranges, parent->ranges.count);
        space->ranges.count = parent->ranges.count;
        memcpy(space->ranges.items, parent->ranges.items, parent->ranges.count * sizeof(PerfRange));
    }
    return space;
}

/* A new one has no space yet. */
static PerfThread *thread_with_id(PerfData *data, uint32_t tid) {
    uint32_t *index = id_map_at(data->heap, &data->thread_ids, tid);
    if (*index == NO_ID) {
        PerfThread *thread = HEAP_NEW(data->heap, PerfThread);
        *index = (uint32_t)data->threads.count;
        array_append(data->heap, &data->threads, thread);
    }
    return data->threads.items[*index];
}

static PerfSpace *space_of_process(PerfData *data, uint32_t pid) {
    PerfThread *leader = thread_with_id(data, pid);
    if (!leader->space || leader->pid != pid) {
        *leader = (PerfThread){.pid = pid, .tid = pid, .space = new_space(data, NULL)};
    }
    return leader->space;
}

PerfThread *perf_data_thread(PerfData *data, uint32_t pid, uint32_t tid) {
    PerfThread *thread = data->last_thread;
    if (!thread || thread->tid != tid) {
        thread = data->last_thread = thread_with_id(data, tid);
    }
    if (!thread->space || thread->pid != pid) {
        *thread = (PerfThread){.pid = pid, .tid = tid, .space = space_of_process(data, pid)};
    }
    return thread;
}

static void read_fork(PerfData *data, const PerfRecord *record, PerfFields *fields) {
    uint32_t pid = take_u32(fields);
    uint32_t parent_pid = take_u32(fields);
    uint32_t tid = take_u32(fields);
    uint32_t parent_tid = take_u32(fields);
    if (fields->is_short) {
        return;
    }
    PerfThread parent = *perf_data_thread(data, parent_pid, parent_tid);
    PerfThread child = {.pid = pid, .tid = tid, .name = parent.name};
    if (pid != tid) {
        child.space = space_of_process(data, pid);
    } else {
        child.space =
            new_space(data, record->misc & MISC_FORK_IS_SYNTHESIZED ? NULL : parent.space);
    }
    *thread_with_id(data, tid) = child;
}

static void read_name(PerfData *data, PerfFields *fields) {
    uint32_t pid = take_u32(fields);
    uint32_t tid = take_u32(fields);
    if (!fields->is_short) {
        PerfThread *thread = perf_data_thread(data, pid, tid);
        thread->name = profile_optional_string(data->profile, before_nul(fields->rest));
        thread->context = NO_CONTEXT;
    }
}

static void read_identity(const PerfRecord *record, Text identity, Mapping *mapping) {
    if (record->misc & MISC_MAP_HAS_BUILD_ID && identity.len) {
        uint8_t size = (uint8_t)identity.ptr[0];
        mapping->build_id.size = size < PERF_BUILD_ID_SIZE ? size : PERF_BUILD_ID_SIZE;
        memcpy(mapping->build_id.bytes, identity.ptr + MAP_BUILD_ID_START, mapping->build_id.size);
        return;
    }
    PerfFields fields = {.rest = identity};
    uint32_t major = take_u32(&fields);
    mapping->device = id_pair(major, take_u32(&fields));
    mapping->inode = take_u64(&fields);
    mapping->generation = take_u64(&fields);
    mapping->has_inode = mapping->inode != 0;
}

static uint64_t end_of(uint64_t start, uint64_t size) {
    return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

static void read_map(PerfData *data, const PerfRecord *record, PerfFields *fields) {
    uint32_t pid = take_u32(fields);
    (void)take_u32(fields); /* the thread */
    Mapping mapping = {.pid = pid, .start = take_u64(fields)};
    mapping.end = end_of(mapping.start, take_u64(fields));
    mapping.offset = take_u64(fields);
    if (record->type == RECORD_MMAP2) {
        read_identity(record, take_bytes(fields, MAP_IDENTITY_SIZE), &mapping);
        (void)take_bytes(fields, MAP_PROTECTION_SIZE);
    }
    unsigned mode = record->misc & MODE_MASK;
    if (fields->is_short || record->misc & MISC_MAPS_DATA || mode > MODE_USER) {
        return;
    }
    bool is_kernel = mode == MODE_KERNEL;
    /* The kernel's addresses were hidden from perf. */
    if (is_kernel && mapping.end == 0) {
        mapping.end = UINT64_MAX;
    }
    PerfRange range = perf_data_map(data, mapping, before_nul(fields->rest), is_kernel);
    add_range(data, is_kernel ? &data->kernel : space_of_process(data, pid), range);
}

/* Code that the kernel has made, such as a BPF program. */
static void read_kernel_symbol(PerfData *data, PerfFields *fields) {
    PerfRange range = {.start = take_u64(fields)};
    range.end = end_of(range.start, take_u32(fields));
    bool is_removed = take_u32(fields) & KSYMBOL_IS_REMOVED;
    if (!fields->is_short) {
        Text name = is_removed ? NO_TEXT : before_nul(fields->rest);
        range.symbol = profile_optional_string(data->profile, name);
        range.mapping = perf_data_bare_mapping(data, name);
        add_range(data, &data->kernel, range);
    }
}

void perf_data_read_change(PerfData *data, const PerfRecord *record) {
    PerfFields fields = {.rest = record->body};
    if (record->type == RECORD_FORK) {
        read_fork(data, record, &fields);
    } else if (record->type == RECORD_COMM) {
        read_name(data, &fields);
    } else if (record->type == RECORD_KSYMBOL) {
        read_kernel_symbol(data, &fields);
    } else {
        read_map(data, record, &fields);
    }
    if (fields.is_short) {
        profile_lose(data->profile, NO_POSITION,
                     "a record of type %" PRIu32 " is too short; it is left out, so samples can "
                     "have the wrong thread or module",
                     record->type);
    }
}
