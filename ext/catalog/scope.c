#include "catalog/scope.h"

#include "base/number.h"
#include "base/utf8.h"
#include "catalog/open_subset.h"

enum {
    KEPT_SHARE_DIVISOR = 4 /* of max_memory_mb */
};

static Text valid_text(Heap *heap, Text text) {
    if (utf8_is_valid(text)) {
        return text;
    }
    Buffer valid = {.heap = heap};
    buffer_add_valid_utf8(&valid, text);
    return buffer_text(&valid);
}

static Scope *new_scope(Snapshot *snapshot, Text description, size_t slot_count) {
    Scope *scope = HEAP_NEW(snapshot->heap, Scope);
    scope->snapshot = snapshot;
    scope->description = scope->source_text = description;
    scope->slot_count = (uint32_t)slot_count;
    scope->first_number = snapshot->profile_count + 1;
    snapshot->profile_count += slot_count;
    return scope;
}

/* `overrides` win over the options that each source has. */
static void fill(Scope *scope, Sources sources, Text overrides) {
    Heap *heap = scope->shared.heap = heap_child(scope->snapshot->heap);
    const ReadOptions *options = read_options_parse(heap, NO_TEXT, overrides);
    Text base = text_of("");
    Slot *slots = HEAP_ARRAY(heap, Slot, sources.count);
    scope->first_problem = NO_ID;
    for (uint32_t i = scope->slot_count; i-- > 0;) {
        Source source = sources.items[i];
        if (!text_equal(source.options->text, base)) {
            base = source.options->text;
            options = read_options_parse(heap, base, overrides);
        }
        source.options = options;
        slots[i] = (Slot){
            .source = source,
            .shown_path = valid_text(heap, text_of(source.file.path)),
            .file = NO_ID,
        };
        if (source_has_problem(&source) && !options->skips_errors) {
            scope->first_problem = i;
        }
        scope->has_mixed_merging |=
            !read_options_merge_alike(options, slots[scope->slot_count - 1].source.options);
    }
    scope->slots = slots;
}

static void empty(Scope *scope) {
    heap_release(scope->shared.heap);
    scope->shared = (View){0};
    scope->slots = NULL;
    scope->first_of_name = NULL;
}

void scope_hold(Scope *scope) {
    scope->holders++;
}

void scope_release(Scope *scope) {
    if (scope && --scope->holders == 0 && !scope->does_recur) {
        empty(scope);
    }
}

static void make_room(Snapshot *snapshot) {
    if (heap_size(snapshot->heap) <= snapshot->catalog->task->memory_limit / KEPT_SHARE_DIVISOR) {
        return;
    }
    size_t held = 0;
    for (size_t i = 0; i < snapshot->kept_scopes.count; i++) {
        Scope *scope = snapshot->kept_scopes.items[i];
        if (scope->holders) {
            snapshot->kept_scopes.items[held++] = scope;
        } else {
            empty(scope);
        }
    }
    snapshot->kept_scopes.count = held;
}

Scope *scope_of_sources(Snapshot *snapshot, Text description, Sources sources) {
    Scope *scope = new_scope(snapshot, description, sources.count);
    fill(scope, sources, NO_TEXT);
    scope_hold(scope);
    return scope;
}

static Sources open_sources(const Catalog *catalog) {
    const OpenSet *set = &catalog->open_set;
    if (set->open_count == 0) {
        task_fail(catalog->task,
                  "no profile is open; name one, as in nodes('report.txt'), or first run "
                  "SELECT prof_open('report.txt')");
    }
    Sources sources = {0};
    for (size_t i = 0; i < set->files.count; i++) {
        if (set->files.items[i].opening) {
            array_append(task_scratch(catalog->task), &sources, set->files.items[i].source);
        }
    }
    return sources;
}

/* Expands in a scratch heap and keeps only the paths: a correlated call has a source per row. */
static Sources named_sources(Snapshot *snapshot, Text text, Text blob) {
    if (is_open_subset(text)) {
        return open_subset_sources(snapshot->catalog->task, &snapshot->catalog->open_set, text);
    }
    Heap *heap = snapshot->heap;
    Sources sources =
        sources_expand(task_scratch(snapshot->catalog->task), &snapshot->catalog->shelf, text, blob,
                       snapshot->catalog->root, read_options_parse(heap, NO_TEXT, NO_TEXT));
    Text tag_pattern = NO_TEXT;
    for (size_t i = 0; i < sources.count; i++) {
        if (!text_equal(sources.items[i].tag_pattern, tag_pattern)) {
            tag_pattern = arena_copy(heap, &snapshot->paths, sources.items[i].tag_pattern);
        }
        sources.items[i].tag_pattern = tag_pattern;
        FoundFile *file = &sources.items[i].file;
        file->path = arena_copy(heap, &snapshot->paths, text_of(file->path)).ptr;
        file->real_path = arena_copy(heap, &snapshot->paths, text_of(file->real_path)).ptr;
        if (file->archive_fault) {
            file->archive_fault = heap_string(heap, text_of(file->archive_fault));
        }
    }
    return sources;
}

/* A listing's key is a character for the kind, and this. */
static Text description_of(const Snapshot *snapshot, StringId listing) {
    return text_from(strings_text(&snapshot->listing_keys, listing), 1);
}

static StringId listing_of(Snapshot *snapshot, SourceArgument source) {
    Task *task = snapshot->catalog->task;
    /* A BLOB and its name differ in `source`, and so in their rows. */
    Buffer key = {.heap = task_scratch(task)};
    buffer_printf(&key, "%d", source.kind);
    if (source.kind == SOURCE_BLOB) {
        add_blob_name(&key, source.value);
    } else {
        buffer_add(&key, source.kind == SOURCE_OPEN_SET ? text_of("the open set") : source.value);
    }
    StringId id = strings_intern(snapshot->heap, &snapshot->listing_keys, buffer_text(&key));
    array_pad(snapshot->heap, &snapshot->listings, id, (Sources){0});
    Sources *listing = &snapshot->listings.items[id - 1];
    if (!listing->items) {
        Sources found =
            source.kind == SOURCE_OPEN_SET
                ? open_sources(snapshot->catalog)
                : named_sources(snapshot, description_of(snapshot, id), source_blob(source));
        sources_remove_repeats(task, &found);
        listing->items = HEAP_ARRAY(snapshot->heap, Source, found.count);
        for (; listing->count < found.count; listing->count++) {
            listing->items[listing->count] = found.items[listing->count];
        }
    }
    return id;
}

/* Takes "#key=value" from the name of a profile that `per` has made, and returns all of that name.
 */
static Text take_group_name(Task *task, SourceArgument *source, Text options) {
    Text name = source->value;
    if (source->kind != SOURCE_TEXT || !text_find_char(name, '#') || !text_find(options, "per=")) {
        return NO_TEXT;
    }
    Text per = read_options_parse(task_scratch(task), options, NO_TEXT)->per;
    Text first_key = NO_TEXT;
    Buffer mark = {.heap = task_scratch(task)};
    (void)text_take_field(&per, ',', &first_key);
    buffer_printf(&mark, "#%.*s=", (int)first_key.len, first_key.len ? first_key.ptr : "");
    const char *found = text_find(source_after_json_array(name), buffer_string(&mark));
    if (!found) {
        return NO_TEXT;
    }
    source->value = text_between(name.ptr, found);
    return name;
}

Scope *scope_of(Snapshot *snapshot, SourceArgument source, Text options) {
    Text only_group = take_group_name(snapshot->catalog->task, &source, options);
    if (source.kind == SOURCE_TEXT && text_is(source.value, OPEN_SET_NAME)) {
        source.kind = SOURCE_OPEN_SET;
    }
    StringId listing = listing_of(snapshot, source);
    Sources sources = snapshot->listings.items[listing - 1];
    Buffer key = {.heap = task_scratch(snapshot->catalog->task)};
    buffer_printf(&key, "%u %zu ", listing, only_group.len);
    buffer_add(&key, only_group);
    buffer_add(&key, options);
    StringId id = strings_intern(snapshot->heap, &snapshot->scope_keys, buffer_text(&key));
    array_pad(snapshot->heap, &snapshot->scopes, id, NULL);
    Scope *scope = snapshot->scopes.items[id - 1];
    if (!scope) {
        scope = new_scope(snapshot, description_of(snapshot, listing), sources.count);
        scope->id = id;
        scope->source_text = source.kind == SOURCE_OPEN_SET
                                 ? text_of(OPEN_SET_NAME)
                                 : valid_text(snapshot->heap, scope->description);
        scope->only_group = only_group.ptr ? heap_text(snapshot->heap, only_group) : NO_TEXT;
        snapshot->scopes.items[id - 1] = scope;
    } else if (!scope->slots) {
        scope->does_recur = true;
    }
    if (!scope->slots) {
        make_room(snapshot);
        fill(scope, sources, options);
        if (scope->does_recur) {
            array_append(snapshot->heap, &snapshot->kept_scopes, scope);
        }
    }
    scope_hold(scope);
    return scope;
}

const Slot *scope_slot_with_tags(Scope *scope, uint32_t at) {
    Slot *slot = &scope->slots[at];
    if (!slot->tags_json.ptr) {
        find_tags(scope->shared.heap, slot->shown_path, slot->source.tag_pattern, &slot->tags);
        slot->tags_json = tags_as_json(scope->shared.heap, &slot->tags);
    }
    return slot;
}

bool scope_merges(const Scope *scope) {
    if (scope->has_mixed_merging) {
        task_fail(scope->snapshot->catalog->task,
                  "the open files differ in how they are to be merged; open them with the same "
                  "options, or give those in the query");
    }
    return scope->slot_count && scope->slots[0].source.options->of_runs;
}

/* The first of `count` numbers, the same each time for one key. */
static uint64_t lasting_number(Snapshot *snapshot, IdMap *numbers, uint64_t key, uint32_t count) {
    uint32_t *number = id_map_at(snapshot->heap, numbers, key);
    if (*number == NO_ID) {
        *number = (uint32_t)snapshot->profile_count + 1;
        snapshot->profile_count += count;
    }
    return *number;
}

uint64_t scope_number_slot(Scope *scope, uint32_t slot, uint32_t profile_count) {
    Snapshot *snapshot = scope->snapshot;
    uint64_t number = scope->first_number + slot;
    return profile_count > 1
               ? lasting_number(snapshot, &snapshot->numbers_of_parts, number, profile_count)
               : number;
}

PairPlace scope_pair_place(Scope *first, Scope *second, const void *owner) {
    Snapshot *snapshot = first->snapshot;
    uint64_t number =
        lasting_number(snapshot, &snapshot->numbers_of_pairs, id_pair(first->id, second->id), 1);
    /* If only one of them changes from row to row, it is the later. */
    View *keeper = first->id > second->id ? &first->shared : &second->shared;
    void **attachment = view_attachment(keeper, owner, number);
    if (!*attachment) {
        *attachment = HEAP_NEW(keeper->heap, void *); /* unlike an attachment, this never moves */
    }
    return (PairPlace){keeper->heap, *attachment, number};
}

static void index_names(Scope *scope) {
    Heap *heap = scope->shared.heap;
    Buffer name = {.heap = task_scratch(heap_task(heap))};
    IdMap *first_of_name = HEAP_NEW(heap, IdMap);
    for (uint32_t i = scope->slot_count; i-- > 0;) {
        Slot *slot = &scope->slots[i];
        name.len = 0;
        add_profile_name(&name, slot->shown_path, slot->source.file.part);
        uint32_t *first = id_map_at(heap, first_of_name, hash_loosely(buffer_text(&name)));
        slot->next_of_name = *first;
        *first = i;
    }
    scope->first_of_name = first_of_name;
}

uint32_t scope_find(Scope *scope, Text name) {
    if (!scope->first_of_name) {
        index_names(scope);
    }
    return id_map_get(scope->first_of_name, hash_loosely(name));
}

void add_profile_name(Buffer *name, Text path, uint32_t part) {
    buffer_add(name, path);
    if (part) {
        buffer_add_char(name, '#');
        buffer_add_integer(name, part);
    }
}
