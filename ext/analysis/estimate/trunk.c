/* A spanning forest of the call graph that prefers heavy links: Prim's method, from the roots
 * down, with shares ranked by their power of two so that the queue is a few lists. */
#include "analysis/estimate/graph.h"

enum {
    RANK_COUNT = 24
};

typedef struct {
    const Link *links;
    LinkId waiting[RANK_COUNT];
    LinkId *next; /* by LinkId: in its caller's list at first, then in a list of `waiting` */
} Queue;

static void offer(Queue *queue, LinkId link) {
    int rank = -ilogb(queue->links[link].share);
    LinkId *list = &queue->waiting[rank < RANK_COUNT ? rank : RANK_COUNT - 1];
    queue->next[link] = *list;
    *list = link;
}

static void offer_list(Queue *queue, LinkId first) {
    while (first != NO_ID) {
        LinkId rest = queue->next[first];
        offer(queue, first);
        first = rest;
    }
}

static LinkId take_heaviest(Queue *queue) {
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        LinkId link = queue->waiting[rank];
        if (link != NO_ID) {
            queue->waiting[rank] = queue->next[link];
            return link;
        }
    }
    return NO_ID;
}

void link_graph_grow_trunk(Heap *heap, LinkGraph *graph) {
    Heap *scratch = heap_child(heap);
    Queue queue = {graph->links.items, {0}, HEAP_ARRAY(scratch, LinkId, graph->links.count)};
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        queue.waiting[rank] = NO_ID;
    }
    LinkId *calls = HEAP_ARRAY(scratch, LinkId, graph->function_count);
    for (FunctionId function = 0; function < graph->function_count; function++) {
        calls[function] = NO_ID;
        graph->functions[function].trunk = NO_ID;
    }
    LinkId roots = NO_ID;
    for (LinkId link = 0; link < graph->links.count; link++) {
        FunctionId caller = queue.links[link].caller;
        LinkId *list = caller == NO_ID ? &roots : &calls[caller];
        queue.next[link] = *list;
        *list = link;
    }
    offer_list(&queue, roots);
    for (LinkId link = take_heaviest(&queue); link != NO_ID; link = take_heaviest(&queue)) {
        FunctionId callee = queue.links[link].callee;
        if (graph->functions[callee].trunk == NO_ID) {
            graph->functions[callee].trunk = link;
            array_append(heap, &graph->downwards, callee);
            offer_list(&queue, calls[callee]);
        }
        task_step(heap_task(heap));
    }
    heap_release(scratch);
}
