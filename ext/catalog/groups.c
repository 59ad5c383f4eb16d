#include "catalog/groups.h"

typedef struct {
    const Slot *slot;
    uint32_t index;
    struct timespec modified; /* zero unless the order is by that */
} OrderedSlot;

typedef ARRAY(OrderedSlot) OrderedSlots;

Text missing_tag(const Tags *tags, Text per) {
    for (Text key; text_take_field(&per, ',', &key);) {
        if (!tags_value(tags, key).ptr) {
            return key;
        }
    }
    return NO_TEXT;
}

static bool is_earlier(const void *first, const void *second, const void *context) {
    (void)context;
    const OrderedSlot *a = first;
    const OrderedSlot *b = second;
    if (time_is_earlier(a->modified, b->modified)) {
        return true;
    }
    if (time_is_earlier(b->modified, a->modified)) {
        return false;
    }
    int order = text_compare_naturally(a->slot->shown_path, b->slot->shown_path);
    return order ? order < 0 : a->slot->source.file.part < b->slot->source.file.part;
}

static bool has_lower_tags(const void *first, const void *second, const void *context) {
    const Tags *a = &((const OrderedSlot *)first)->slot->tags;
    const Tags *b = &((const OrderedSlot *)second)->slot->tags;
    Text per = *(const Text *)context;
    for (Text key; text_take_field(&per, ',', &key);) {
        int order = text_compare_naturally(tags_value(a, key), tags_value(b, key));
        if (order) {
            return order < 0;
        }
    }
    return false;
}

static OrderedSlots slots_in_order(Heap *heap, Scope *scope, const ReadOptions *options) {
    OrderedSlots slots = {0};
    for (uint32_t i = 0; i < scope->slot_count; i++) {
        task_step(heap_task(heap));
        OrderedSlot ordered = {.slot = scope_slot_with_tags(scope, i), .index = i};
        if (options->orders_by_mtime) {
            ordered.modified = time_of_change(&ordered.slot->source.file);
        }
        array_append(heap, &slots, ordered);
    }
    array_sort(heap, &slots, is_earlier, NULL);
    /* By time, a group stands where its first file does. */
    if (options->per.len && !options->orders_by_mtime) {
        array_sort(heap, &slots, has_lower_tags, &options->per);
    }
    return slots;
}

static void add_group_name(Buffer *name, const Scope *scope, const Slot *slot, Text per) {
    buffer_add(name, scope->source_text);
    char separator = '#';
    for (Text key; text_take_field(&per, ',', &key); separator = ',') {
        buffer_add_char(name, separator);
        buffer_add(name, key);
        buffer_add_char(name, '=');
        buffer_add(name, tags_value(&slot->tags, key));
    }
}

static void fill_groups(Scope *scope, FileGroups *groups) {
    Heap *heap = scope->shared.heap;
    Heap *scratch = heap_child(task_scratch(heap_task(heap)));
    const ReadOptions *options = scope->slots[0].source.options;
    OrderedSlots slots = slots_in_order(scratch, scope, options);
    StringTable names = {0};
    Buffer name = {.heap = scratch};
    for (const OrderedSlot *at = slots.items; at < slots.items + slots.count; at++) {
        task_step(heap_task(heap));
        name.len = 0;
        add_group_name(&name, scope, at->slot, options->per);
        if (scope->only_group.ptr && !text_equal(buffer_text(&name), scope->only_group)) {
            continue;
        }
        StringId number = strings_intern(scratch, &names, buffer_text(&name));
        if (number > groups->count) {
            array_append(heap, groups,
                         (FileGroup){heap_text(heap, buffer_text(&name)), .first_slot = at->index});
        }
        array_append(heap, &groups->items[number - 1].sources, at->slot->source);
    }
    heap_release(scratch);
}

typedef struct {
    FileGroups list;
    IdMap first_of_name; /* by the name's loose hash */
} IndexedGroups;

static void index_names(Heap *heap, IndexedGroups *groups) {
    for (uint32_t i = (uint32_t)groups->list.count; i-- > 0;) {
        task_step(heap_task(heap));
        FileGroup *group = &groups->list.items[i];
        uint32_t *first = id_map_at(heap, &groups->first_of_name, hash_loosely(group->name));
        group->next_of_name = *first;
        *first = i;
    }
}

static const IndexedGroups *groups_of(Scope *scope) {
    if (!*view_attachment(&scope->shared, scope, 0)) {
        IndexedGroups *groups = HEAP_NEW(scope->shared.heap, IndexedGroups);
        if (scope->slot_count) {
            fill_groups(scope, &groups->list);
            index_names(scope->shared.heap, groups);
        }
        *view_attachment(&scope->shared, scope, 0) = groups;
    }
    return *view_attachment(&scope->shared, scope, 0);
}

const FileGroups *scope_groups(Scope *scope) {
    return &groups_of(scope)->list;
}

uint32_t scope_find_group(Scope *scope, Text name) {
    return id_map_get(&groups_of(scope)->first_of_name, hash_loosely(name));
}
