#include "model/addresses.h"

#include "base/number.h"
#include "model/builder.h"
#include "model/interning.h"
#include "model/stack_queue.h"

/* Set in a FrameId whose other bits are an index of Addresses.items. */
#define ADDRESS_MARK UINT32_C(0x80000000)

BuildId build_id_of_hex(Text hex) {
    BuildId id = {0};
    for (; hex.len >= 2 && id.size < LONGEST_BUILD_ID; hex = text_from(hex, 2)) {
        Text digits = text_head(hex, 2);
        uint64_t byte = 0;
        if (!take_hex(&digits, &byte) || digits.len) {
            break;
        }
        id.bytes[id.size++] = (uint8_t)byte;
    }
    return hex.len ? (BuildId){0} : id;
}

MappingId profile_add_mapping(Profile *profile, Mapping mapping) {
    if (!profile->addresses) {
        Heap *heap = heap_child(profile->heap);
        profile->addresses = HEAP_NEW(heap, Addresses);
        profile->addresses->heap = heap;
    }
    Addresses *addresses = profile->addresses;
    array_append(addresses->heap, &addresses->mappings, mapping);
    return (MappingId)addresses->mappings.count - 1;
}

FrameId profile_address_frame(Profile *profile, MappingId mapping, uint64_t address, bool is_return,
                              StringId fallback) {
    Addresses *addresses = profile->addresses;
    uint64_t hash = hash_mix(hash_mix(0, address), id_pair(mapping, is_return));
    HashProbe probe = hash_probe(&addresses->index, hash);
    uint32_t id = NO_ID;
    while (hash_next(&probe, &id)) {
        const CodeAddress *known = &addresses->items.items[id];
        if (known->address == address && known->mapping == mapping &&
            known->is_return == is_return && known->fallback == fallback) {
            return id | ADDRESS_MARK;
        }
    }
    id = (uint32_t)addresses->items.count;
    if (id == ADDRESS_MARK - 1) {
        task_fail(heap_task(profile->heap), "too many different addresses; record for less time");
    }
    CodeAddress added = {address, mapping, fallback, is_return};
    array_append(addresses->heap, &addresses->items, added);
    hash_insert(addresses->heap, &addresses->index, hash, id);
    return id | ADDRESS_MARK;
}

static inline void add_named(Heap *heap, IdArray *run, FrameId frame, const FrameId *frames,
                             const uint32_t *firsts) {
    if (!(frame & ADDRESS_MARK)) {
        array_append(heap, run, frame);
        return;
    }
    uint32_t address = frame & ~ADDRESS_MARK;
    for (uint32_t at = firsts[address], end = firsts[address + 1]; at < end; at++) {
        array_append(heap, run, frames[at]);
    }
}

/* Stacks are interned anew, since many that differ in addresses are the same in functions. */
void profile_replace_addresses(Profile *profile, const FrameId *frames, const uint32_t *firsts) {
    Heap *heap = profile->addresses->heap;
    Stack *old_stacks = profile->stacks.items;
    FrameId *old_frames = profile->stack_frames.items;
    size_t count = profile->stacks.count;
    memset(&profile->stacks, 0, sizeof profile->stacks);
    profile->stack_frames = (IdArray){0};
    array_append(profile->heap, &profile->stacks, (Stack){0});
    hash_clear(&profile->interning->stacks);

    Task *task = heap_task(heap);
    IdArray new_ids = {0};
    array_pad(heap, &new_ids, count, NO_ID);
    new_ids.items[EMPTY_STACK] = EMPTY_STACK;
    StackQueue *queue = stack_queue_new(heap, profile, &new_ids);
    IdArray run = {0};
    for (StackId id = EMPTY_STACK + 1; id < count; id++) {
        const Stack *stack = &old_stacks[id];
        run.count = 0;
        for (uint32_t i = 0; i < stack->length; i++) {
            task_step(task);
            add_named(heap, &run, old_frames[stack->first + i], frames, firsts);
        }
        if (new_ids.items[stack->parent] == NO_ID) {
            stack_queue_flush(queue);
        }
        stack_queue_add(queue, id, new_ids.items[stack->parent], run.items, run.count);
    }
    stack_queue_flush(queue);
    IdArray *sampled = &profile->samples.stacks;
    for (size_t i = 0; i < sampled->count; i++) {
        sampled->items[i] = new_ids.items[sampled->items[i]];
    }
    heap_free(profile->heap, old_stacks);
    heap_free(profile->heap, old_frames);
    heap_release(heap);
    profile->addresses = NULL;
}
