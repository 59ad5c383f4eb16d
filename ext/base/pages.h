/* The memory under heaps: as malloc and its kin, but told each block's size. On Linux a large block
 * is a mapping of its own that asks for huge pages, which saves most of its page faults. Those lie
 * wholly inside the block, and the advice ends with it, so the host's memory is not affected. */
#ifndef PROFVTAB_BASE_PAGES_H
#define PROFVTAB_BASE_PAGES_H

#include "base/task.h"

enum {
    /* Up to here, glibc serves malloc and free from a thread's own cache. Its calloc and realloc
     * take a lock instead, which is another thread's if the block once was. */
    LARGEST_SMALL_BLOCK = KIB,
};

/* These give NULL if there is no memory, and then an old block stays as it was. */
void *pages_alloc(size_t size);
void *pages_zeroed(size_t size);
void *pages_resize(void *block, size_t old_size, size_t size); /* takes NULL and 0 */

void pages_free(void *block, size_t size);

#endif
