#include "analysis/compare/stacks.h"

#include "model/walk.h"

ComparedStacks *compared_stacks_new(Heap *heap) {
    ComparedStacks *stacks = HEAP_NEW(heap, ComparedStacks);
    stacks->heap = heap;
    stacks->trie = trie_new(heap);
    return stacks;
}

static void add_self(ComparedStacks *stacks, uint32_t node, int side, double cost) {
    array_pad(stacks->heap, &stacks->selfs, stacks->trie.nodes.count, (StackSums){0});
    stacks->selfs.items[node].sides[side] += cost;
}

void compared_stacks_add_run(ComparedStacks *stacks, int side, const Profile *profile,
                             const Metric *metric, const uint32_t *members) {
    Heap *scratch = heap_child(stacks->heap);
    Walk walk = walk_stacks(scratch, profile, metric);
    uint32_t *nodes = HEAP_ARRAY(scratch, uint32_t, profile->stacks.count);
    for (const Visit *visit = walk.visits; visit < walk.visits + walk.count; visit++) {
        const Stack *stack = &profile->stacks.items[visit->stack];
        uint32_t node = visit->stack == EMPTY_STACK ? TRIE_ROOT : nodes[stack->parent];
        for (uint32_t i = 0; i < stack->length; i++) {
            task_step(heap_task(scratch));
            uint32_t member = members[profile->frames.items[stack_run(profile, stack)[i]].function];
            if (member != NO_ID) {
                node = trie_child(stacks->heap, &stacks->trie, node, member);
            }
        }
        nodes[visit->stack] = node;
        add_self(stacks, node, side, metric_scale(metric, visit->self));
    }
    heap_release(scratch);
}

ComparedStacks *compared_stacks_join(Heap *heap, const ComparedStacks *of_members,
                                     const Comparison *comparison) {
    ComparedStacks *joined = compared_stacks_new(heap);
    uint32_t *nodes = HEAP_ARRAY(of_members->heap, uint32_t, of_members->selfs.count);
    for (uint32_t id = TRIE_ROOT; id < of_members->selfs.count; id++) {
        task_step(heap_task(heap));
        TrieNode node = of_members->trie.nodes.items[id];
        if (id != TRIE_ROOT) {
            nodes[id] = trie_child(heap, &joined->trie, nodes[node.parent],
                                   comparison->function_of_member[node.label]);
        }
        for (int side = 0; side < SIDES; side++) {
            add_self(joined, nodes[id], side, of_members->selfs.items[id].sides[side]);
        }
    }
    return joined;
}
