#include "base/heap.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

typedef struct Block {
    alignas(max_align_t) struct Block *older;
    struct Block *newer;
    size_t size;
    void (*clean_up)(void *);
} Block;

struct Heap {
    Block ring; /* ring.older is the newest block */
    Heap *root;
    Task *task;  /* in the root only */
    size_t size; /* in the root only */
};

static void init_heap(Heap *heap, Heap *root) {
    *heap = (Heap){.root = root};
    heap->ring.older = heap->ring.newer = &heap->ring;
}

static void unlink_block(Heap *root, const Block *block) {
    block->older->newer = block->newer;
    block->newer->older = block->older;
    root->size -= block->size;
}

static void free_block(Heap *root, Block *block) {
    if (block->clean_up) {
        block->clean_up(block + 1);
    }
    unlink_block(root, block);
    pages_free(block, block->size);
}

static void free_all_blocks(void *argument) {
    Heap *heap = argument;
    while (heap->ring.older != &heap->ring) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): free_block unlinks the block first
        free_block(heap->root, heap->ring.older);
    }
}

Heap *heap_new(Task *task) {
    Heap *heap = malloc(sizeof *heap);
    if (!heap) {
        task_fail_memory(task);
    }
    init_heap(heap, heap);
    heap->task = task;
    return heap;
}

Heap *heap_child(Heap *parent) {
    Heap *heap = heap_resource(parent, sizeof *heap, free_all_blocks);
    init_heap(heap, parent->root);
    return heap;
}

static void release_detached(void *place) {
    heap_release(*(Heap **)place);
}

Heap *heap_detached(Heap *owner) {
    Heap **place = heap_resource(owner, sizeof(void *), release_detached);
    *place = heap_new(heap_task(owner));
    return *place;
}

void heap_release(Heap *heap) {
    if (!heap) {
        return;
    }
    if (heap->root != heap) {
        heap_free(heap->root, heap);
        return;
    }
    free_all_blocks(heap);
    free(heap);
}

Task *heap_task(const Heap *heap) {
    return heap->root->task;
}

void heap_set_task(Heap *heap, Task *task) {
    heap->root->task = task;
}

size_t heap_size(const Heap *heap) {
    return heap->root->size;
}

/* The size of a block for `count` items, if the limit allows it in place of `old_size`. */
static size_t allowed_size(const Heap *root, size_t count, size_t size, size_t old_size) {
    size_t limit = root->task->memory_limit;
    size_t wanted = 0;
    bool overflows = __builtin_mul_overflow(count, size, &wanted);
    wanted += sizeof(Block);
    if (overflows || wanted < sizeof(Block) ||
        (wanted > old_size && (wanted > limit || root->size - old_size > limit - wanted))) {
        task_fail(root->task,
                  "this needs more than max_memory_mb (%zu); raise it with "
                  "prof_config('max_memory_mb', N)",
                  limit / MIB);
    }
    return wanted;
}

static void *adopt(Heap *heap, Block *block, size_t size) {
    if (!block) {
        task_fail_memory(heap_task(heap));
    }
    *block = (Block){.older = heap->ring.older, .newer = &heap->ring, .size = size};
    block->older->newer = block;
    heap->ring.older = block;
    heap->root->size += size;
    return block + 1;
}

void *heap_alloc(Heap *heap, size_t size) {
    size_t block_size = allowed_size(heap->root, 1, size, 0);
    return adopt(heap, pages_alloc(block_size), block_size);
}

void *heap_zeroed(Heap *heap, size_t count, size_t size) {
    size_t block_size = allowed_size(heap->root, count, size, 0);
    if (block_size > LARGEST_SMALL_BLOCK) {
        return adopt(heap, pages_zeroed(block_size), block_size);
    }
    return memset(adopt(heap, malloc(block_size), block_size), 0, block_size - sizeof(Block));
}

void *heap_resize(Heap *heap, void *block, size_t count, size_t size) {
    Block *old = block ? (Block *)block - 1 : NULL;
    size_t old_size = old ? old->size : 0;
    size_t block_size = allowed_size(heap->root, count, size, old_size);
    Block *moved = pages_resize(old, old_size, block_size);
    if (!moved || !block) {
        return adopt(heap, moved, block_size);
    }
    moved->older->newer = moved;
    moved->newer->older = moved;
    moved->size = block_size;
    heap->root->size += block_size - old_size;
    return moved + 1;
}

void heap_free(Heap *heap, void *block) {
    if (block) {
        free_block(heap->root, (Block *)block - 1);
    }
}

void heap_disown(Heap *heap, void *block) {
    unlink_block(heap->root, (Block *)block - 1);
}

void heap_free_disowned(void *block) {
    Block *header = (Block *)block - 1;
    pages_free(header, header->size);
}

void *heap_resource(Heap *heap, size_t size, void (*clean_up)(void *)) {
    void *block = heap_zeroed(heap, 1, size);
    ((Block *)block - 1)->clean_up = clean_up;
    return block;
}
