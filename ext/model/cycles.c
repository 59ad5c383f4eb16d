/* Tarjan's search for strongly connected components, with its own stack. */
#include "model/cycles.h"

typedef struct {
    EdgeId next_edge; /* the first that is not yet followed */
    uint32_t order;   /* of discovery, from 1 */
    uint32_t lowest;  /* the lowest order among the open functions that it reaches */
    bool is_open;
} Vertex;

typedef struct {
    Heap *heap;
    const EdgeArray *edges;
    Vertex *vertices;
    EdgeId *sibling; /* by EdgeId: the caller's next edge */
    IdArray path;
    IdArray open;
    uint32_t discovered;
    Cycles cycles;
} CycleSearch;

static void link_edges(CycleSearch *search, size_t function_count) {
    for (size_t i = 0; i < function_count; i++) {
        task_step(heap_task(search->heap));
        search->vertices[i].next_edge = NO_ID;
    }
    for (EdgeId i = 0; i < search->edges->count; i++) {
        task_step(heap_task(search->heap));
        Vertex *caller = &search->vertices[search->edges->items[i].caller];
        search->sibling[i] = caller->next_edge;
        caller->next_edge = i;
    }
}

static void enter(CycleSearch *search, FunctionId function) {
    Vertex *vertex = &search->vertices[function];
    vertex->order = vertex->lowest = ++search->discovered;
    vertex->is_open = true;
    array_append(search->heap, &search->path, function);
    array_append(search->heap, &search->open, function);
}

static void close_component(CycleSearch *search, FunctionId first) {
    uint32_t cycle = array_last(&search->open) == first ? NO_CYCLE : ++search->cycles.count;
    while (search->vertices[first].is_open) {
        FunctionId member = search->open.items[--search->open.count];
        search->vertices[member].is_open = false;
        search->cycles.of_function[member] = cycle;
        search->cycles.callees_first.items[search->cycles.callees_first.count++] = member;
    }
}

static void advance(CycleSearch *search) {
    FunctionId function = array_last(&search->path);
    Vertex *vertex = &search->vertices[function];
    if (vertex->next_edge == NO_ID) {
        search->path.count--;
        if (vertex->lowest == vertex->order) {
            close_component(search, function);
        }
        return;
    }
    FunctionId callee = search->edges->items[vertex->next_edge].callee;
    const Vertex *target = &search->vertices[callee];
    if (!target->order) {
        enter(search, callee); /* the edge is looked at again on the way back */
        return;
    }
    if (target->is_open && target->lowest < vertex->lowest) {
        vertex->lowest = target->lowest;
    }
    vertex->next_edge = search->sibling[vertex->next_edge];
}

Cycles find_cycles(Heap *heap, size_t function_count, const EdgeArray *edges) {
    CycleSearch search = {.cycles.of_function = HEAP_ARRAY(heap, uint32_t, function_count)};
    array_reserve(heap, &search.cycles.callees_first, function_count);
    search.heap = heap_child(heap);
    search.edges = edges;
    search.vertices = HEAP_ARRAY(search.heap, Vertex, function_count);
    search.sibling = HEAP_ARRAY(search.heap, EdgeId, edges->count);
    link_edges(&search, function_count);
    for (FunctionId root = 0; root < function_count; root++) {
        if (!search.vertices[root].order) {
            enter(&search, root);
        }
        while (search.path.count) {
            advance(&search);
            task_step(heap_task(heap));
        }
    }
    heap_release(search.heap);
    return search.cycles;
}
