#include "catalog/open_subset.h"

#include "base/number.h"
#include "base/string_table.h"
#include "base/utf8.h"
#include "source/endings.h"
#include "syntax/json.h"

typedef struct {
    Heap *heap;
    Text array;
    StringTable names; /* of the open entries, as tables show them */
    Sources named;     /* the entry for each name */
    Sources chosen;
} OpenSubset;

static void index_entries(OpenSubset *subset, const OpenSet *set) {
    Buffer name = {.heap = subset->heap};
    for (const OpenFile *at = set->files.items; at < set->files.items + set->files.count; at++) {
        task_step(heap_task(subset->heap));
        if (!at->opening) {
            continue;
        }
        name.len = 0;
        buffer_add_valid_utf8(&name, text_of(at->source.file.path));
        if (at->source.file.part) {
            buffer_printf(&name, "#%u", at->source.file.part);
        }
        if (strings_intern(subset->heap, &subset->names, buffer_text(&name)) >
            subset->named.count) {
            array_append(subset->heap, &subset->named, at->source);
        }
    }
}

static Source open_profile(const OpenSubset *subset, Text name) {
    StringId id = strings_find(&subset->names, name);
    Text path = name;
    uint32_t part = id ? 0 : take_part_number(&path);
    if (part) {
        id = strings_find(&subset->names, path);
    }
    if (!id || id > subset->named.count) {
        task_fail(heap_task(subset->heap), "%.*s is not open; give values of `profile`",
                  (int)name.len, name.ptr);
    }
    Source source = subset->named.items[id - 1];
    if (part) {
        source.file.part = part;
    }
    return source;
}

static void choose(void *argument) {
    OpenSubset *subset = argument;
    Json *json = json_open(subset->heap, input_from_text(subset->heap, subset->array));
    json_enter_array(json);
    while (json_next_item(json)) {
        array_append(subset->heap, &subset->chosen, open_profile(subset, json_string(json)));
    }
    if (json_peek(json) != JSON_END) {
        task_fail(heap_task(subset->heap), "text follows the closing bracket; remove it");
    }
}

Sources open_subset_sources(Task *task, const OpenSet *set, Text source) {
    OpenSubset subset = {.heap = task_scratch(task),
                         .array = text_from(source, strlen(OPEN_SET_NAME))};
    index_entries(&subset, set);
    if (!task_try(task, choose, &subset)) {
        task_fail_at(task, task->fault.kind, NO_POSITION, "the JSON array behind %s: %s",
                     OPEN_SET_NAME, task->fault.message);
    }
    return subset.chosen;
}
