/* Turns lists of locations into stacks. Only what a sample refers to becomes a function. */
#include <inttypes.h>

#include "base/json_write.h"
#include "formats/pprof/file.h"

enum {
    USUAL_DEPTH = 128
};

/* The frames of a location, root first. It has at least one, so 0 means that it is not resolved. */
typedef struct {
    uint32_t first; /* in Resolver.location_frames */
    uint32_t count;
} Span;

/* The node that one of the file's functions last became. It is another in another module. */
typedef struct {
    bool is_set;
    StringId module;
    FunctionId function;
} Resolved;

typedef struct {
    const PprofFile *file;
    Profile *profile;
    Span *spans;         /* by location */
    Resolved *functions; /* by the file's function */
    IdArray location_frames;
    IdArray stack;
    Buffer text;
    bool lacks_mapping;
} Resolver;

/* The file has 0 for a line that is not known. */
static int32_t known_line(int64_t line) {
    return line == 0 ? NO_LINE : to_line(line);
}

/* No cost depends on a mapping, and pprof too reads on without it. */
static StringId module_of(Resolver *resolver, const PprofLocation *location) {
    const PprofFile *file = resolver->file;
    uint32_t at = pprof_find_id(&file->mapping_ids, location->mapping_id);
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

static StringId address_name(Resolver *resolver, const PprofLocation *location) {
    resolver->text.len = 0;
    buffer_printf(&resolver->text, "0x%" PRIx64, location->address);
    return profile_string(resolver->profile, buffer_text(&resolver->text));
}

static StringId system_name_extra(Resolver *resolver, StringId name) {
    resolver->text.len = 0;
    json_put_string_member(&resolver->text, "system_name", profile_text(resolver->profile, name));
    return profile_string(resolver->profile, json_end_object(&resolver->text));
}

/* The name is NO_STRING if the file gives none. */
static Function describe_function(Resolver *resolver, const PprofFunction *record) {
    const PprofFile *file = resolver->file;
    StringId name = pprof_string(file, record->name, record->offset);
    StringId system_name = pprof_string(file, record->system_name, record->offset);
    Function function = function_named(name ? name : system_name);
    function.file = pprof_string(file, record->file, record->offset);
    function.line = known_line(record->start_line);
    if (system_name && system_name != function.name) {
        function.extra = system_name_extra(resolver, system_name);
    }
    return function;
}

static FunctionId intern_by_address(Resolver *resolver, const PprofLocation *location,
                                    Function function) {
    function.name = address_name(resolver, location);
    function.module = module_of(resolver, location);
    return profile_intern_function(resolver->profile, function);
}

static FunctionId function_of(Resolver *resolver, const PprofLocation *location, uint64_t id) {
    const PprofFile *file = resolver->file;
    if (id == 0) {
        return intern_by_address(resolver, location, function_named(NO_STRING));
    }
    uint32_t at = pprof_find_id(&file->function_ids, id);
    if (at == NO_ID) {
        proto_fail((ProtoPlace){file->task, location->offset},
                   "a location is in function %" PRIu64 ", which is missing", id);
    }
    StringId module = module_of(resolver, location);
    Resolved *known = &resolver->functions[at];
    if (!known->is_set || known->module != module) {
        Function function = describe_function(resolver, &file->functions.items[at]);
        if (function.name == NO_STRING) {
            return intern_by_address(resolver, location, function);
        }
        function.module = module;
        *known = (Resolved){true, module, profile_intern_function(resolver->profile, function)};
    }
    return known->function;
}

static Span resolve_location(Resolver *resolver, const PprofLocation *location) {
    const PprofFile *file = resolver->file;
    Span span = {(uint32_t)resolver->location_frames.count,
                 location->line_count ? location->line_count : 1};
    for (uint32_t i = 0; i < span.count; i++) {
        PprofLine line =
            location->line_count ? file->lines.items[location->first_line + i] : (PprofLine){0};
        Frame frame = {.function = function_of(resolver, location, line.function_id),
                       .line = known_line(line.line),
                       .is_inlined = i + 1 < span.count};
        array_append(file->heap, &resolver->location_frames,
                     profile_intern_frame(resolver->profile, frame));
        task_step(file->task);
    }
    reverse_frames(resolver->location_frames.items + span.first, span.count);
    return span;
}

static inline Span find_span(Resolver *resolver, uint64_t id, ProtoPlace place) {
    const PprofFile *file = resolver->file;
    uint32_t at = pprof_find_id(&file->location_ids, id);
    if (at == NO_ID) {
        proto_fail(place, "a sample has location %" PRIu64 ", which is missing", id);
    }
    if (resolver->spans[at].count == 0) {
        resolver->spans[at] = resolve_location(resolver, &file->locations.items[at]);
    }
    return resolver->spans[at];
}

static StackId add_callers(Resolver *resolver, ProtoMessage ids) {
    const PprofFile *file = resolver->file;
    IdArray stack = resolver->stack;
    for (uint64_t id; proto_next_varint(&ids, &id);) {
        Span span = find_span(resolver, id, ids.place);
        const FrameId *frames = resolver->location_frames.items + span.first;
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
static StackId *resolve_callers(Resolver *resolver) {
    const PprofFile *file = resolver->file;
    size_t count = file->callers.offsets.count;
    StackId *stacks = HEAP_ARRAY(file->heap, StackId, count + 1);
    for (StringId run = 1; run <= count; run++) {
        stacks[run] = add_callers(resolver, pprof_run(file, &file->callers, run));
    }
    return stacks;
}

/* By run. That of NO_STRING is empty. */
static Span *resolve_leaves(Resolver *resolver) {
    const PprofFile *file = resolver->file;
    size_t count = file->leaves.offsets.count;
    Span *spans = HEAP_ARRAY(file->heap, Span, count + 1);
    for (StringId run = 1; run <= count; run++) {
        ProtoMessage ids = pprof_run(file, &file->leaves, run);
        for (uint64_t id; proto_next_varint(&ids, &id);) {
            spans[run] = find_span(resolver, id, ids.place);
        }
    }
    return spans;
}

static IdArray ids_with_room(Heap *heap, size_t room) {
    return (IdArray){.items = HEAP_ARRAY(heap, uint32_t, room), .capacity = room};
}

void pprof_add_samples(const PprofFile *file) {
    Profile *profile = file->profile;
    Resolver resolver = {
        .file = file,
        .profile = profile,
        .spans = HEAP_ARRAY(file->heap, Span, file->locations.count),
        .functions = HEAP_ARRAY(file->heap, Resolved, file->functions.count),
        .location_frames = ids_with_room(file->heap, file->lines.count),
        .stack = ids_with_room(file->heap, USUAL_DEPTH),
        .text = {.heap = file->heap},
    };
    const StackId *callers = resolve_callers(&resolver);
    const Span *leaves = resolve_leaves(&resolver);
    heap_release(file->runs_heap);
    for (size_t i = 0; i < file->sample_count; i++) {
        StackId stack = callers[pprof_run_of(&file->callers, i)];
        Span leaf = leaves[pprof_run_of(&file->leaves, i)];
        if (leaf.count) {
            stack = profile_intern_stack(profile, stack,
                                         resolver.location_frames.items + leaf.first, leaf.count);
        }
        profile_add_sample(profile, stack);
        task_step(file->task);
    }
}
