/* Memory with an owner. Releasing a heap frees its blocks and child heaps and runs its clean-ups,
 * newest first. Allocation never returns NULL: it fails the heap's task. One thread at a time may
 * use a root heap and its children. */
#ifndef PROFVTAB_BASE_HEAP_H
#define PROFVTAB_BASE_HEAP_H

#include "base/task.h"

/* A root heap, for the caller to release. With its children it is held to task->memory_limit. */
Heap *heap_new(Task *task);
Heap *heap_child(Heap *parent);
/* A root heap, so that another thread can use it, which is released with `owner`. */
Heap *heap_detached(Heap *owner);
void heap_release(Heap *heap); /* takes NULL */

Task *heap_task(const Heap *heap);
/* Hands a heap, with all others of its root, to another thread's task. */
void heap_set_task(Heap *heap, Task *task);
/* The bytes held by this heap's root and all below it. */
size_t heap_size(const Heap *heap);

void *heap_alloc(Heap *heap, size_t size);
void *heap_zeroed(Heap *heap, size_t count, size_t size);
void *heap_resize(Heap *heap, void *block, size_t count, size_t size); /* takes NULL */
void heap_free(Heap *heap, void *block);                               /* takes NULL */

/* Takes a block out of its heap, for an owner who will pass it to heap_free_disowned. */
void heap_disown(Heap *heap, void *block);
void heap_free_disowned(void *block);

#define HEAP_NEW(heap, Type) ((Type *)heap_zeroed(heap, 1, sizeof(Type)))
#define HEAP_ARRAY(heap, Type, count) ((Type *)heap_zeroed(heap, count, sizeof(Type)))

/* A zeroed block that is given to `clean_up` just before it is freed. Allocate it first and then
 * put the descriptor or library handle in it, so that no failure can come between the two.
 * `clean_up` must not fail. */
void *heap_resource(Heap *heap, size_t size, void (*clean_up)(void *block));

#endif
