#include "catalog/scope.h"

#include "base/number.h"
#include "base/utf8.h"

static Text valid_text(Heap *heap, Text text) {
    if (utf8_is_valid(text)) {
        return text;
    }
    Buffer valid = {.heap = heap};
    buffer_add_valid_utf8(&valid, text);
    return buffer_text(&valid);
}

Scope *scope_of_sources(Snapshot *snapshot, Text description, Sources sources) {
    Heap *heap = snapshot->heap;
    Scope *scope = HEAP_NEW(heap, Scope);
    scope->snapshot = snapshot;
    scope->description = description;
    scope->slots = HEAP_ARRAY(heap, Slot, sources.count);
    scope->slot_count = (uint32_t)sources.count;
    scope->first_problem = NO_ID;
    scope->shared.heap = heap;
    for (uint32_t i = scope->slot_count; i-- > 0;) {
        const Source *source = &sources.items[i];
        scope->slots[i] = (Slot){
            .source = *source,
            .shown_path = valid_text(heap, text_of(source->file.path)),
            .file = NO_ID,
        };
        if (source_has_problem(source) && !source->options->skips_errors) {
            scope->first_problem = i;
        }
    }
    return scope;
}

static Sources open_sources(Snapshot *snapshot, Text overrides) {
    Task *task = snapshot->catalog->task;
    const OpenSet *set = &snapshot->catalog->open_set;
    const ReadOptions *merged = read_options_parse(snapshot->heap, NO_TEXT, overrides);
    if (set->open_count == 0) {
        task_fail(task, "no profile is open; name one, as in nodes('report.txt'), or first run "
                        "SELECT prof_open('report.txt')");
    }
    Sources sources = {0};
    Text merged_base = NO_TEXT;
    for (size_t i = 0; i < set->files.count; i++) {
        if (!set->files.items[i].opening) {
            continue;
        }
        Source source = set->files.items[i].source;
        if (!text_equal(source.options->text, merged_base)) {
            merged_base = source.options->text;
            merged = read_options_parse(snapshot->heap, merged_base, overrides);
        }
        source.options = merged;
        array_append(task_scratch(task), &sources, source);
    }
    return sources;
}

/* Expands in a scratch heap and keeps only the paths: a correlated call makes a scope per row. */
static Sources named_sources(Snapshot *snapshot, Text text, Text options) {
    Heap *heap = snapshot->heap;
    Sources sources =
        sources_expand(task_scratch(snapshot->catalog->task), text, snapshot->catalog->root,
                       read_options_parse(heap, options, NO_TEXT));
    for (size_t i = 0; i < sources.count; i++) {
        FoundFile *file = &sources.items[i].file;
        file->path = arena_copy(heap, &snapshot->paths, text_of(file->path)).ptr;
        file->real_path = arena_copy(heap, &snapshot->paths, text_of(file->real_path)).ptr;
    }
    return sources;
}

Scope *scope_of(Snapshot *snapshot, SourceArgument source, Text options) {
    Task *task = snapshot->catalog->task;
    /* The kind is in the key, since a BLOB and its name differ in `source`, and so in their rows.
     */
    Buffer key = {.heap = task_scratch(task)};
    buffer_printf(&key, "%d %zu ", source.kind, options.len);
    buffer_add(&key, options);
    size_t text_start = key.len;
    if (source.kind == SOURCE_BLOB) {
        add_blob_name(&key, source.value);
    } else {
        buffer_add(&key, source.value);
    }
    StringId id = strings_intern(snapshot->heap, &snapshot->scope_keys, buffer_text(&key));
    array_pad(snapshot->heap, &snapshot->scopes, id, NULL);
    if (!snapshot->scopes.items[id - 1]) {
        bool is_open_set = source.kind == SOURCE_OPEN_SET;
        Text text = is_open_set ? text_of("the open set")
                                : text_from(strings_text(&snapshot->scope_keys, id), text_start);
        Sources sources =
            is_open_set ? open_sources(snapshot, options) : named_sources(snapshot, text, options);
        sources_remove_repeats(task, &sources);
        snapshot->scopes.items[id - 1] = scope_of_sources(snapshot, text, sources);
    }
    return snapshot->scopes.items[id - 1];
}

static void index_names(Scope *scope) {
    Heap *heap = scope->snapshot->heap;
    Buffer name = {.heap = task_scratch(heap_task(heap))};
    uint32_t *first_of_name = HEAP_ARRAY(heap, uint32_t, (size_t)scope->slot_count + 1);
    for (size_t id = NO_STRING; id <= scope->slot_count; id++) {
        first_of_name[id] = NO_ID;
    }
    for (uint32_t i = scope->slot_count; i-- > 0;) {
        Slot *slot = &scope->slots[i];
        name.len = 0;
        add_profile_name(&name, slot->shown_path, slot->source.file.part);
        StringId id = strings_intern(heap, &scope->names, buffer_text(&name));
        slot->next_of_name = first_of_name[id];
        first_of_name[id] = i;
    }
    scope->first_of_name = first_of_name;
}

uint32_t scope_find(Scope *scope, Text name) {
    if (!scope->first_of_name) {
        index_names(scope);
    }
    return scope->first_of_name[strings_find(&scope->names, name)];
}

void add_profile_name(Buffer *name, Text path, uint32_t part) {
    buffer_add(name, path);
    if (part) {
        buffer_add_char(name, '#');
        buffer_add_integer(name, part);
    }
}
