/* The memory map, and the samples that records become. */
#include "base/number.h"
#include "formats/pprof_legacy/legacy.h"

/* "55b96fc45000-55b96fc47000 r-xp 00001000 fe:00 11150584   /app/heap" */
bool legacy_read_mapping(LegacyProfile *legacy, Text line) {
    Mapping mapping = {.kind = MAPPING_FILE};
    Text range = text_take_word(&line);
    Text permissions = text_take_word(&line);
    Text offset = text_take_word(&line);
    (void)text_take_word(&line); /* the device, which gperftools gives as 00:00 */
    int64_t inode = 0;
    if (!take_hex(&range, &mapping.start) || !text_take_prefix(&range, "-") ||
        !take_hex(&range, &mapping.end) || !take_hex(&offset, &mapping.offset) ||
        !parse_unsigned(text_take_word(&line), &inode)) {
        return false;
    }
    Text path = text_trim(line);
    if (text_find_char(permissions, 'x') && path.len) {
        mapping.kind = text_starts_with(path, "[") ? MAPPING_NOTHING : MAPPING_FILE;
        mapping.path = profile_string(legacy->profile, path);
        mapping.module = mapping.path;
        mapping.inode = (uint64_t)inode;
        mapping.has_inode = inode != 0;
        array_append(legacy->reading->scratch, &legacy->mappings, mapping);
    }
    return true;
}

static bool starts_before(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const Mapping *)a)->start < ((const Mapping *)b)->start;
}

/* The count of mappings if it is in none. */
static MappingId find_mapping(const LegacyProfile *legacy, uint64_t address) {
    size_t low = 0;
    for (size_t high = legacy->mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (legacy->mappings.items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool is_inside = low && address < legacy->mappings.items[low - 1].end;
    return (MappingId)(is_inside ? low - 1 : legacy->mappings.count);
}

/* They get the ids that find_mapping gives. */
static void add_mappings(LegacyProfile *legacy) {
    array_sort(legacy->reading->scratch, &legacy->mappings, starts_before, NULL);
    for (size_t i = 0; i < legacy->mappings.count; i++) {
        (void)profile_add_mapping(legacy->profile, legacy->mappings.items[i]);
    }
    (void)profile_add_mapping(legacy->profile, (Mapping){.kind = MAPPING_NOTHING});
}

static StackId stack_of(LegacyProfile *legacy, const LegacyRecord *record, IdArray *frames) {
    if (record->named_stack != EMPTY_STACK || !record->depth) {
        return record->named_stack;
    }
    if (!legacy->profile->addresses) {
        add_mappings(legacy);
    }
    frames->count = 0;
    for (size_t at = record->depth; at--;) {
        uint64_t address = legacy->addresses.items[record->first + at];
        FrameId frame = profile_address_frame(legacy->profile, find_mapping(legacy, address),
                                              address, at || !legacy->has_exact_leaves, NO_STRING);
        array_append(legacy->reading->scratch, frames, frame);
        task_step(legacy->reading->task);
    }
    return profile_intern_stack(legacy->profile, EMPTY_STACK, frames->items, frames->count);
}

void legacy_add_samples(LegacyProfile *legacy) {
    Profile *profile = legacy->profile;
    IdArray frames = {0};
    for (size_t at = 0; at < legacy->records.count; at++) {
        const LegacyRecord *record = &legacy->records.items[at];
        SampleId sample = profile_add_sample(profile, stack_of(legacy, record, &frames));
        if (record->context != NO_CONTEXT) {
            sample_set_context(profile, sample, record->context);
        }
        for (size_t i = 0; i < profile->metrics.count; i++) {
            metric_add_value(profile, profile->metrics.items[i], sample, record->values[i]);
        }
        task_step(legacy->reading->task);
    }
    if (profile->addresses && !legacy->mappings.count) {
        profile_warn(profile, NO_POSITION, "there is no memory map; addresses get no names");
    }
}
