/* Resolves what the samples of a profile.proto refer to: their labels, then their stacks. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "formats/pprof/pprof.h"
#include "model/addresses.h"
#include "model/stack_queue.h"

/* Turns the labels of samples into JSON objects, and finds the thread among them. */

typedef struct {
    StringId key;
    StringId text; /* NO_STRING for a number */
    int64_t number;
} PprofLabel;

typedef struct {
    const PprofFile *file;
    Profile *profile;
    ARRAY(PprofLabel) labels;
    Buffer json;
    IdMap units; /* from a key to the first unit that it was given */
} PprofLabeller;

static PprofLabel read_label(PprofLabeller *labeller, ProtoMessage message) {
    const PprofFile *file = labeller->file;
    int64_t offset = message.place.offset;
    PprofLabel label = {0};
    StringId unit = NO_STRING;
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_LABEL_KEY) {
            label.key = pprof_string(file, proto_unsigned(&field), offset);
        } else if (field.number == PPROF_LABEL_STR && proto_unsigned(&field)) {
            StringId text = pprof_string(file, field.value, offset);
            label.text = text ? text : profile_string(file->profile, text_of(""));
        } else if (field.number == PPROF_LABEL_NUM) {
            label.number = proto_signed(&field);
        } else if (field.number == PPROF_LABEL_NUM_UNIT) {
            unit = pprof_string(file, proto_unsigned(&field), offset);
        }
    }
    if (label.key == NO_STRING) {
        label.key = profile_string(file->profile, text_of(""));
    }
    if (unit && id_map_get(&labeller->units, label.key) == NO_ID) {
        *id_map_at(file->heap, &labeller->units, label.key) = unit;
    }
    return label;
}

static bool key_is_before(const void *a, const void *b, const void *profile) {
    StringId first = ((const PprofLabel *)a)->key;
    StringId second = ((const PprofLabel *)b)->key;
    return first != second &&
           text_compare(profile_text(profile, first), profile_text(profile, second)) < 0;
}

static void put_value(PprofLabeller *labeller, const PprofLabel *label) {
    if (label->text) {
        json_put_string(&labeller->json, profile_text(labeller->profile, label->text));
    } else {
        buffer_add_integer(&labeller->json, label->number);
    }
}

/* The labels must be sorted by key. */
static StringId labels_as_json(PprofLabeller *labeller) {
    Buffer *json = &labeller->json;
    const PprofLabel *labels = labeller->labels.items;
    size_t count = labeller->labels.count;
    json->len = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_first = i == 0 || labels[i - 1].key != labels[i].key;
        bool is_last = i + 1 == count || labels[i + 1].key != labels[i].key;
        if (is_first) {
            json_put_key(json, profile_text(labeller->profile, labels[i].key));
        }
        if (!is_first || !is_last) {
            buffer_add_char(json, is_first ? '[' : ',');
        }
        put_value(labeller, &labels[i]);
        if (!is_first && is_last) {
            buffer_add_char(json, ']');
        }
    }
    return profile_string(labeller->profile, json_end_object(json));
}

static int64_t id_in(const Profile *profile, const PprofLabel *label) {
    int64_t id = label->number;
    return !label->text || parse_unsigned(profile_text(profile, label->text), &id) ? id : UNKNOWN;
}

/* The format has no fields for these, so writers use labels. */
static void note_thread(const Profile *profile, const PprofLabel *label, Context *context) {
    Text key = profile_text(profile, label->key);
    if (text_is(key, "pid")) {
        context->pid = id_in(profile, label);
    } else if (text_is(key, "tid") || text_is(key, "thread_id") || text_is(key, "thread id")) {
        context->tid = id_in(profile, label);
    } else if (label->text && (text_is(key, "thread") || text_is(key, "thread_name") ||
                               text_is(key, "thread name"))) {
        context->thread = label->text;
    }
}

static ContextId context_of(PprofLabeller *labeller, ProtoMessage sample) {
    Heap *heap = labeller->file->heap;
    Context context = {.pid = UNKNOWN, .tid = UNKNOWN};
    labeller->labels.count = 0;
    for (ProtoField field; proto_next_field(&sample, &field);) {
        PprofLabel label = read_label(labeller, proto_message(&field));
        note_thread(labeller->profile, &label, &context);
        array_append(heap, &labeller->labels, label);
    }
    array_sort(heap, &labeller->labels, key_is_before, labeller->profile);
    context.labels = labels_as_json(labeller);
    return profile_intern_context(labeller->profile, context);
}

static void describe_units(Profile *profile, const IdMap *units) {
    if (units->entries.count == 0) {
        return;
    }
    json_put_key(&profile->meta, text_of("label_units"));
    buffer_add_char(&profile->meta, '{');
    for (size_t i = 0; i < units->entries.count; i++) {
        IdMapEntry entry = units->entries.items[i];
        json_put_key(&profile->meta, profile_text(profile, (StringId)entry.key));
        json_put_string(&profile->meta, profile_text(profile, entry.id));
    }
    buffer_add_char(&profile->meta, '}');
}

static void add_all_labels(const PprofFile *file) {
    PprofLabeller labeller = {.file = file, .profile = file->profile, .json = {.heap = file->heap}};
    const PprofRuns *runs = &file->labels;
    ContextId *contexts = HEAP_ARRAY(file->heap, ContextId, runs->offsets.count + 1);
    for (StringId run = 1; run <= runs->offsets.count; run++) {
        contexts[run] = context_of(&labeller, pprof_run(file, runs, run));
    }
    for (SampleId sample = 0; sample < runs->of_samples.count; sample++) {
        sample_set_context(file->profile, sample, contexts[runs->of_samples.items[sample]]);
    }
    describe_units(file->profile, &labeller.units);
}

/* Turns lists of locations into stacks. Only what a sample refers to becomes a function. */

enum {
    USUAL_DEPTH = 128
};

/* The frames of a location, root first. It has at least one, so 0 means that it is not resolved. */
typedef struct {
    uint32_t first; /* in PprofResolver.location_frames */
    uint32_t count;
} LocationFrames;

/* The node that one of the file's functions last became. It is another in another module. */
typedef struct {
    bool is_set;
    StringId module;
    FunctionId function;
} ResolvedFunction;

typedef struct {
    const PprofFile *file;
    Profile *profile;
    LocationFrames *spans;       /* by location */
    ResolvedFunction *functions; /* by the file's function */
    IdMap mappings;              /* from the place of one of the file's to its MappingId */
    IdArray location_frames;
    /* By a location's id, where that is small: its frame, once it is known to have only one. */
    IdArray sole_frames;
    IdArray stack;
    Buffer text;
    bool lacks_mapping;
} PprofResolver;

/* No cost depends on a mapping, and pprof too reads on without it. */
static StringId module_of(PprofResolver *resolver, const PprofLocation *location) {
    const PprofFile *file = resolver->file;
    uint32_t at = numbering_get(&file->mapping_ids, location->mapping_id);
    if (at != NO_ID) {
        return pprof_string(file, file->mappings.items[at].file, file->mappings.items[at].offset);
    }
    if (location->mapping_id && !resolver->lacks_mapping) {
        resolver->lacks_mapping = true;
        profile_warn(resolver->profile, location->offset,
                     "a location is in mapping %" PRIu64 ", which is missing; it has no module",
                     location->mapping_id);
    }
    return NO_STRING;
}

static StringId address_name(PprofResolver *resolver, const PprofLocation *location) {
    resolver->text.len = 0;
    buffer_printf(&resolver->text, "0x%" PRIx64, location->address);
    return profile_string(resolver->profile, buffer_text(&resolver->text));
}

static StringId system_name_extra(PprofResolver *resolver, StringId name) {
    resolver->text.len = 0;
    json_put_string_member(&resolver->text, "system_name", profile_text(resolver->profile, name));
    return profile_string(resolver->profile, json_end_object(&resolver->text));
}

/* The name is NO_STRING if the file gives none. */
static Function describe_function(PprofResolver *resolver, const PprofFunction *record) {
    const PprofFile *file = resolver->file;
    StringId name = pprof_string(file, record->name, record->offset);
    StringId system_name = pprof_string(file, record->system_name, record->offset);
    Function function = function_named(name ? name : system_name);
    function.file = pprof_string(file, record->file, record->offset);
    function.line = to_known_line(record->start_line);
    if (system_name && system_name != function.name) {
        function.extra = system_name_extra(resolver, system_name);
    }
    return function;
}

static FunctionId intern_by_address(PprofResolver *resolver, const PprofLocation *location,
                                    Function function) {
    function.name = address_name(resolver, location);
    function.module = module_of(resolver, location);
    return profile_intern_function(resolver->profile, function);
}

static FunctionId function_of(PprofResolver *resolver, const PprofLocation *location, uint64_t id) {
    const PprofFile *file = resolver->file;
    if (id == 0) {
        return intern_by_address(resolver, location, function_named(NO_STRING));
    }
    uint32_t at = numbering_get(&file->function_ids, id);
    if (at == NO_ID) {
        proto_fail((ProtoPlace){file->task, location->offset},
                   "a location is in function %" PRIu64 ", which is missing", id);
    }
    StringId module = module_of(resolver, location);
    ResolvedFunction *known = &resolver->functions[at];
    if (!known->is_set || known->module != module) {
        Function function = describe_function(resolver, &file->functions.items[at]);
        if (function.name == NO_STRING) {
            return intern_by_address(resolver, location, function);
        }
        function.module = module;
        *known =
            (ResolvedFunction){true, module, profile_intern_function(resolver->profile, function)};
    }
    return known->function;
}

static MappingId mapping_at(PprofResolver *resolver, uint32_t place) {
    const PprofFile *file = resolver->file;
    MappingId *id = id_map_at(file->heap, &resolver->mappings, place);
    if (*id == NO_ID) {
        const PprofMapping *record = &file->mappings.items[place];
        StringId path = pprof_string(file, record->file, record->offset);
        bool is_vdso = text_is(profile_text(file->profile, path), "[vdso]");
        Mapping mapping = {
            .kind = is_vdso ? MAPPING_VDSO : MAPPING_FILE,
            .path = path,
            .module = path,
            .start = record->start,
            .end = record->limit,
            .offset = record->file_offset,
            .has_linked_addresses = !record->start && !record->limit && !record->file_offset,
            .may_stay_unnamed = true,
            .build_id = build_id_of_hex(pprof_text(file, record->build_id, record->offset)),
        };
        *id = profile_add_mapping(file->profile, mapping);
    }
    return *id;
}

static void resolve_location(PprofResolver *resolver, const PprofLocation *location,
                             LocationFrames *span) {
    const PprofFile *file = resolver->file;
    span->first = (uint32_t)resolver->location_frames.count;
    span->count = location->line_count ? location->line_count : 1;
    uint32_t mapping =
        location->line_count ? NO_ID : numbering_get(&file->mapping_ids, location->mapping_id);
    if (mapping != NO_ID) {
        /* Writers have moved a return address into its call already. */
        FrameId frame = profile_address_frame(resolver->profile, mapping_at(resolver, mapping),
                                              location->address, false, NO_STRING);
        array_append(file->heap, &resolver->location_frames, frame);
        return;
    }
    for (uint32_t i = 0; i < span->count; i++) {
        PprofLine line =
            location->line_count ? file->lines.items[location->first_line + i] : (PprofLine){0};
        Frame frame = {.function = function_of(resolver, location, line.function_id),
                       .line = to_known_line(line.line),
                       .is_inlined = i + 1 < span->count};
        array_append(file->heap, &resolver->location_frames,
                     profile_intern_frame(resolver->profile, frame));
        task_step(file->task);
    }
    reverse_frames(resolver->location_frames.items + span->first, span->count);
}

static inline LocationFrames find_span(PprofResolver *resolver, uint64_t id, ProtoPlace place) {
    const PprofFile *file = resolver->file;
    uint32_t at = numbering_get(&file->location_ids, id);
    if (at == NO_ID) {
        proto_fail(place, "a sample has location %" PRIu64 ", which is missing", id);
    }
    if (resolver->spans[at].count == 0) {
        resolve_location(resolver, &file->locations.items[at], &resolver->spans[at]);
    }
    return resolver->spans[at];
}

static StackId add_callers(PprofResolver *resolver, ProtoMessage ids) {
    const PprofFile *file = resolver->file;
    IdArray stack = resolver->stack;
    const IdArray sole = resolver->sole_frames;
    for (uint64_t id; proto_next_varint(&ids, &id);) {
        if (id < sole.count && sole.items[id] != NO_ID && stack.count < stack.capacity) {
            stack.items[stack.count++] = sole.items[id];
            continue;
        }
        LocationFrames span = find_span(resolver, id, ids.place);
        const FrameId *frames = resolver->location_frames.items + span.first;
        if (id < sole.count && span.count == 1) {
            sole.items[id] = frames[0];
        }
        array_reserve(file->heap, &stack, stack.count + span.count);
        for (uint32_t i = span.count; i > 0; i--) {
            stack.items[stack.count++] = frames[i - 1];
        }
    }
    resolver->stack = stack;
    resolver->stack.count = 0;
    task_step(file->task);
    reverse_frames(stack.items, stack.count);
    return profile_add_stack(resolver->profile, EMPTY_STACK, stack.items, stack.count);
}

/* By run. That of NO_STRING is EMPTY_STACK. */
static StackId *resolve_callers(PprofResolver *resolver) {
    const PprofFile *file = resolver->file;
    size_t count = file->callers.offsets.count;
    StackId *stacks = HEAP_ARRAY(file->heap, StackId, count + 1);
    for (StringId run = 1; run <= count; run++) {
        stacks[run] = add_callers(resolver, pprof_run(file, &file->callers, run));
    }
    return stacks;
}

/* By run. That of NO_STRING is empty. */
static LocationFrames *resolve_leaves(PprofResolver *resolver) {
    const PprofFile *file = resolver->file;
    size_t count = file->leaves.offsets.count;
    LocationFrames *spans = HEAP_ARRAY(file->heap, LocationFrames, count + 1);
    for (StringId run = 1; run <= count; run++) {
        ProtoMessage ids = pprof_run(file, &file->leaves, run);
        for (uint64_t id; proto_next_varint(&ids, &id);) {
            spans[run] = find_span(resolver, id, ids.place);
        }
    }
    return spans;
}

/* The callers are fetched in a loop of their own, where the waits for memory overlap. */
static void add_leaves(const PprofResolver *resolver, const StackId *callers,
                       const LocationFrames *leaves) {
    const PprofFile *file = resolver->file;
    Profile *profile = file->profile;
    IdArray *stacks = &profile->samples.stacks;
    array_pad(profile->heap, stacks, file->sample_count, EMPTY_STACK);
    for (size_t i = 0; i < file->sample_count; i++) {
        stacks->items[i] = callers[pprof_run_of(&file->callers, i)];
        task_step(file->task);
    }
    StackQueue *queue = stack_queue_new(file->heap, profile, stacks);
    for (size_t i = 0; i < file->sample_count; i++) {
        LocationFrames leaf = leaves[pprof_run_of(&file->leaves, i)];
        stack_queue_add(queue, i, stacks->items[i], resolver->location_frames.items + leaf.first,
                        leaf.count);
        task_step(file->task);
    }
    stack_queue_flush(queue);
}

static IdArray ids_with_room(Heap *heap, size_t room) {
    return (IdArray){.items = HEAP_ARRAY(heap, uint32_t, room), .capacity = room};
}

void pprof_add_samples(const PprofFile *file) {
    add_all_labels(file);
    Profile *profile = file->profile;
    PprofResolver resolver = {
        .file = file,
        .profile = profile,
        .spans = HEAP_ARRAY(file->heap, LocationFrames, file->locations.count),
        .functions = HEAP_ARRAY(file->heap, ResolvedFunction, file->functions.count),
        .location_frames = ids_with_room(file->heap, file->lines.count),
        .stack = ids_with_room(file->heap, USUAL_DEPTH),
        .text = {.heap = file->heap},
    };
    array_pad(file->heap, &resolver.sole_frames, file->location_ids.small.count, NO_ID);
    profile_reserve_stacks(profile, file->functions.count, file->locations.count,
                           file->callers.offsets.count + file->leaves.offsets.count);
    const StackId *callers = resolve_callers(&resolver);
    const LocationFrames *leaves = resolve_leaves(&resolver);
    heap_release(file->runs_heap);
    add_leaves(&resolver, callers, leaves);
}
