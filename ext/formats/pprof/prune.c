/* A profile can ask that its stacks end above certain functions, as an allocator's: those that
 * match drop_frames and not keep_frames. The file's tables are changed as pprof changes them. */
#include "base/pattern.h"
#include "formats/pprof/pprof.h"

typedef enum {
    KEPT,
    DROPPED,
    DROPPED_INSIDE, /* a location in which a dropped function is inlined */
} LocationFate;

/* A location of the stack that is being cut. */
typedef struct {
    size_t start; /* its bytes in the run */
    size_t end;
    LocationFate fate;
} PruningStep;

typedef struct {
    PprofFile *file;
    Heap *heap;
    Pattern *drop;
    Pattern *keep; /* NULL if the file has none */
    Buffer text;
    uint8_t *fates; /* by location */
    ARRAY(PruningStep) steps;
} Pruning;

/* False if the file has an expression there that is not valid. It must match a whole name. */
static bool compile_whole(Pruning *pruning, PprofString index, Pattern **pattern) {
    Text text = pprof_text(pruning->file, index, NO_POSITION);
    if (!text.len) {
        return true;
    }
    pruning->text.len = 0;
    buffer_add_string(&pruning->text, "^(");
    buffer_add(&pruning->text, text);
    buffer_add_string(&pruning->text, ")$");
    *pattern = pattern_of_go(pruning->heap, buffer_text(&pruning->text));
    return *pattern != NULL;
}

/* Without its arguments, and the dot that PowerPC puts before a symbol. */
static Text bare_name(Text name) {
    text_take_prefix(&name, ".");
    Text rest = name;
    while (rest.len) {
        if (text_take_prefix(&rest, "(anonymous namespace)") ||
            text_take_prefix(&rest, "operator()")) {
            continue;
        }
        if (rest.ptr[0] == '(') {
            return text_between(name.ptr, rest.ptr);
        }
        rest = text_from(rest, 1);
    }
    return name;
}

static bool is_dropped(Pruning *pruning, const PprofFunction *function) {
    Text name = bare_name(pprof_text(pruning->file, function->name, function->offset));
    return name.len && pattern_matches(pruning->drop, name) &&
           !(pruning->keep && pattern_matches(pruning->keep, name));
}

/* A location lists its innermost line first. */
static LocationFate cut_location(const PprofFile *file, PprofLocation *location,
                                 const bool *dropped) {
    for (uint32_t count = location->line_count; count > 0; count--) {
        uint64_t id = file->lines.items[location->first_line + count - 1].function_id;
        uint32_t at = numbering_get(&file->function_ids, id);
        if (at == NO_ID || !dropped[at]) {
            continue;
        }
        if (count == location->line_count) {
            return DROPPED;
        }
        location->first_line += count;
        location->line_count -= count;
        return DROPPED_INSIDE;
    }
    return KEPT;
}

static void cut_locations(Pruning *pruning) {
    PprofFile *file = pruning->file;
    bool *dropped = HEAP_ARRAY(pruning->heap, bool, file->functions.count);
    for (size_t i = 0; i < file->functions.count; i++) {
        dropped[i] = is_dropped(pruning, &file->functions.items[i]);
        task_poll(file->task);
    }
    pruning->fates = HEAP_ARRAY(pruning->heap, uint8_t, file->locations.count);
    for (size_t i = 0; i < file->locations.count; i++) {
        pruning->fates[i] = (uint8_t)cut_location(file, &file->locations.items[i], dropped);
        task_step(file->task);
    }
}

/* Nothing is dropped outside the outermost location that is kept, so no stack becomes empty. */
static Text cut_stack(Pruning *pruning, ProtoMessage ids) {
    Text whole = ids.rest;
    pruning->steps.count = 0;
    size_t start = 0;
    for (uint64_t id; proto_next_varint(&ids, &id); start = whole.len - ids.rest.len) {
        uint32_t at = numbering_get(&pruning->file->location_ids, id);
        PruningStep step = {start, whole.len - ids.rest.len,
                            at == NO_ID ? KEPT : pruning->fates[at]};
        array_append(pruning->heap, &pruning->steps, step);
    }
    bool has_kept = false;
    for (size_t i = pruning->steps.count; i > 0; i--) {
        const PruningStep *step = &pruning->steps.items[i - 1];
        if (has_kept && step->fate != KEPT) {
            return text_from(whole, step->fate == DROPPED ? step->end : step->start);
        }
        has_kept |= step->fate == KEPT;
    }
    return whole;
}

static void cut_stacks(Pruning *pruning) {
    PprofFile *file = pruning->file;
    const PprofRuns leaves = file->leaves;
    const PprofRuns callers = file->callers;
    file->leaves = file->callers = (PprofRuns){0};
    file->leaf_runs = (Numbering){0};
    for (size_t i = 0; i < leaves.of_samples.count; i++) {
        if (leaves.of_samples.items[i] == NO_STRING) {
            continue;
        }
        ProtoMessage ids = pprof_run(file, &leaves, leaves.of_samples.items[i]);
        pruning->text.len = 0;
        buffer_add(&pruning->text, ids.rest);
        buffer_add(&pruning->text, strings_text(&callers.runs, pprof_run_of(&callers, i)));
        ids.rest = buffer_text(&pruning->text);
        pprof_set_stack(file, i, cut_stack(pruning, ids), ids.place.offset);
        task_step(file->task);
    }
    pprof_settle_runs(file);
}

void pprof_prune(PprofFile *file) {
    if (!pprof_string(file, file->drop_frames, NO_POSITION)) {
        return;
    }
    Heap *heap = heap_child(file->heap);
    Pruning pruning = {.file = file, .heap = heap, .text.heap = heap};
    if (compile_whole(&pruning, file->drop_frames, &pruning.drop) &&
        compile_whole(&pruning, file->keep_frames, &pruning.keep)) {
        cut_locations(&pruning);
        cut_stacks(&pruning);
    } else {
        profile_warn(file->profile, NO_POSITION,
                     "drop_frames is not applied, as it or keep_frames is too large or not valid, "
                     "so self costs can differ from pprof's; to apply it, convert the file with "
                     "`go tool pprof -proto`");
    }
    heap_release(heap);
}
