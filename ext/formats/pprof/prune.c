/* A profile can ask that its stacks end above certain functions, as an allocator's: those that
 * match drop_frames and not keep_frames. The file's tables are changed as pprof changes them. */
#include "base/pattern.h"
#include "formats/pprof/file.h"

/* The expressions come from the file, and regexec can neither be interrupted nor held to a budget
 * of memory. So it gets little text at once, and the states that it gathers are dropped often. */
enum {
    LONGEST_NAME = KIB,
    TEXT_PER_COMPILATION = 16 * KIB,
};

typedef enum {
    KEPT,
    DROPPED,
    DROPPED_INSIDE, /* a location in which a dropped function is inlined */
} Fate;

typedef struct {
    Buffer expression;
    Pattern *pattern; /* NULL if the file has none */
    size_t text_seen;
} Matcher;

/* A location of the stack that is being cut. */
typedef struct {
    size_t start; /* its bytes in the run */
    size_t end;
    Fate fate;
} Step;

typedef struct {
    PprofFile *file;
    Heap *heap;
    Matcher drop;
    Matcher keep;
    Buffer text;
    bool has_long_name;
    uint8_t *fates; /* by location */
    ARRAY(Step) steps;
} Pruning;

/* pprof's expressions are RE2's. False for the parts of those that POSIX reads otherwise. */
static bool means_the_same_in_posix(Text text) {
    bool is_in_bracket = false;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '\\') {
            i++;
            if (is_in_bracket || i == text.len || !strchr("\\.+*?()|[]{}^$:/-", text.ptr[i])) {
                return false;
            }
        } else if (c == '[' || c == ']') {
            is_in_bracket = c == '[';
        } else if (!c || (c == '+' && text_starts_with(text_from(text, i), "+?"))) {
            return false;
        }
    }
    return true;
}

static bool start_matcher(Pruning *pruning, Matcher *matcher, PprofString index) {
    Text text = pprof_text(pruning->file, index, NO_POSITION);
    if (!text.len) {
        return true;
    }
    matcher->expression.heap = pruning->heap;
    buffer_add_string(&matcher->expression, "^(");
    buffer_add(&matcher->expression, text);
    buffer_add_string(&matcher->expression, ")$");
    if (means_the_same_in_posix(text)) {
        matcher->pattern = pattern_try(pruning->heap, buffer_string(&matcher->expression));
    }
    return matcher->pattern != NULL;
}

static bool matches(Pruning *pruning, Matcher *matcher) {
    if (!matcher->pattern) {
        return false;
    }
    if (matcher->text_seen > TEXT_PER_COMPILATION) {
        heap_free(pruning->heap, matcher->pattern);
        matcher->pattern = pattern_compile(pruning->heap, "", buffer_string(&matcher->expression));
        matcher->text_seen = 0;
    }
    matcher->text_seen += pruning->text.len;
    return pattern_matches(matcher->pattern, buffer_string(&pruning->text));
}

/* Without its arguments, and the dot that PowerPC puts before a symbol. */
static Text bare_name(Text name) {
    text_take_prefix(&name, ".");
    Text rest = text_head(name, 2 * (size_t)LONGEST_NAME);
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
    pruning->has_long_name |= name.len > LONGEST_NAME;
    if (!name.len || name.len > LONGEST_NAME) {
        return false;
    }
    pruning->text.len = 0;
    buffer_add(&pruning->text, name);
    return matches(pruning, &pruning->drop) && !matches(pruning, &pruning->keep);
}

/* A location lists its innermost line first. */
static Fate cut_location(const PprofFile *file, PprofLocation *location, const bool *dropped) {
    for (uint32_t count = location->line_count; count > 0; count--) {
        uint64_t id = file->lines.items[location->first_line + count - 1].function_id;
        uint32_t at = pprof_find_id(&file->function_ids, id);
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
        uint32_t at = pprof_find_id(&pruning->file->location_ids, id);
        Step step = {start, whole.len - ids.rest.len, at == NO_ID ? KEPT : pruning->fates[at]};
        array_append(pruning->heap, &pruning->steps, step);
    }
    bool has_kept = false;
    for (size_t i = pruning->steps.count; i > 0; i--) {
        const Step *step = &pruning->steps.items[i - 1];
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
    for (size_t i = 0; i < leaves.of_samples.count; i++) {
        if (leaves.of_samples.items[i] == NO_STRING) {
            continue;
        }
        ProtoMessage ids = pprof_run(file, &leaves, leaves.of_samples.items[i]);
        pruning->text.len = 0;
        buffer_add(&pruning->text, ids.rest);
        buffer_add(&pruning->text, strings_text(&callers.runs, pprof_run_of(&callers, i)));
        ids.rest = buffer_text(&pruning->text);
        ids.rest = cut_stack(pruning, ids);
        pprof_set_stack(file, i, ids);
        task_step(file->task);
    }
}

static void warn(const PprofFile *file, const char *what) {
    profile_warn(file->profile, NO_POSITION,
                 "drop_frames is not applied %s, so self costs can differ from pprof's; to apply "
                 "it, convert the file with `go tool pprof -proto`",
                 what);
}

void pprof_prune(PprofFile *file) {
    if (!pprof_string(file, file->drop_frames, NO_POSITION)) {
        return;
    }
    Heap *heap = heap_child(file->heap);
    Pruning pruning = {.file = file, .heap = heap, .text.heap = heap};
    if (start_matcher(&pruning, &pruning.drop, file->drop_frames) &&
        start_matcher(&pruning, &pruning.keep, file->keep_frames)) {
        cut_locations(&pruning);
        cut_stacks(&pruning);
    } else {
        warn(file, "as it or keep_frames is too large, or no POSIX expression");
    }
    if (pruning.has_long_name) {
        warn(file, "to names of more than 1 KiB");
    }
    heap_release(heap);
}
