#include "model/distinct_names.h"

#include "base/number.h"
#include "model/frame_text.h"

typedef enum {
    WITH_NOTHING,
    WITH_PATH,
    WITH_LINE,
    WITH_COLUMN,
    WITH_ID,
} NameDetail;

static NameDetail fullest_place(const PlacedName *function) {
    if (!function->path.len) {
        return WITH_NOTHING;
    }
    if (function->line == NO_LINE) {
        return WITH_PATH;
    }
    return function->col == NO_LINE ? WITH_LINE : WITH_COLUMN;
}

static Text spell(Buffer *text, const PlacedName *function, NameDetail detail) {
    text->len = 0;
    buffer_add(text, function->name);
    if (detail == WITH_ID) {
        buffer_add_string(text, " #");
        buffer_add_integer(text, function->id);
    } else if (detail != WITH_NOTHING) {
        buffer_add_string(text, " (");
        buffer_add(text, function->path);
        if (detail >= WITH_LINE) {
            buffer_printf(text, ":%d", function->line);
        }
        if (detail == WITH_COLUMN) {
            buffer_printf(text, ":%d", function->col);
        }
        buffer_add_char(text, ')');
    }
    return buffer_text(text);
}

/* Gives more detail to all that read the same in a stack. False if none do. */
static bool part_namesakes(Heap *heap, const PlacedName *functions, size_t count,
                           NameDetail *details) {
    Heap *scratch = heap_child(heap);
    Buffer text = {.heap = scratch};
    StringTable texts = {0};
    StringId *ids = HEAP_ARRAY(scratch, StringId, count);
    uint32_t *uses = HEAP_ARRAY(scratch, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        task_step(heap_task(heap));
        (void)spell(&text, &functions[i], details[i]);
        frame_text_fit_in_stack(&text, 0);
        ids[i] = strings_intern(scratch, &texts, buffer_text(&text));
        uses[ids[i]]++;
    }
    bool has_parted = false;
    for (size_t i = 0; i < count; i++) {
        if (uses[ids[i]] > 1 && details[i] != WITH_ID) {
            details[i] = details[i] < fullest_place(&functions[i]) ? details[i] + 1 : WITH_ID;
            has_parted = true;
        }
    }
    heap_release(scratch);
    return has_parted;
}

const Text *distinct_names(Heap *heap, const PlacedName *functions, size_t count,
                           bool always_has_line) {
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    NameDetail *details = HEAP_ARRAY(scratch, NameDetail, count);
    for (size_t i = 0; always_has_line && i < count; i++) {
        NameDetail fullest = fullest_place(&functions[i]);
        details[i] = fullest < WITH_LINE ? fullest : WITH_LINE;
    }
    while (part_namesakes(scratch, functions, count, details)) {
    }
    Text *names = HEAP_ARRAY(heap, Text, count);
    Buffer text = {.heap = scratch};
    for (size_t i = 0; i < count; i++) {
        task_step(heap_task(heap));
        names[i] = details[i] == WITH_NOTHING
                       ? functions[i].name
                       : heap_text(heap, spell(&text, &functions[i], details[i]));
    }
    heap_release(scratch);
    return names;
}

const Text *profile_distinct_names(Heap *heap, const Profile *profile) {
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    size_t count = profile->functions.count;
    PlacedName *functions = HEAP_ARRAY(scratch, PlacedName, count);
    for (FunctionId id = 0; id < count; id++) {
        const Function *function = &profile->functions.items[id];
        functions[id] =
            (PlacedName){profile_text(profile, function->name),
                         profile_text(profile, function->file ? function->file : function->module),
                         function->line, function->col, function->id};
    }
    const Text *names = distinct_names(heap, functions, count, false);
    heap_release(scratch);
    return names;
}
