#include "base/pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Sanitizers watch only what comes from malloc. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ||                         \
    __has_feature(memory_sanitizer)
#define IS_SANITIZED
#endif
#endif

enum {
    HUGE_PAGE_SIZE = 2 * MIB,
};

#if defined(MADV_HUGEPAGE) && defined(MREMAP_FIXED) && !defined(IS_SANITIZED)

static bool is_mapped(size_t size) {
    return size >= HUGE_PAGE_SIZE;
}

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

/* Unmaps the pages that hold none of the first `kept` bytes. */
static void unmap_after(char *block, size_t kept, size_t size) {
    kept = round_up(kept, (size_t)sysconf(_SC_PAGESIZE));
    if (kept < size) {
        (void)munmap(block + kept, size - kept);
    }
}

/* It starts where a huge page can. */
static char *map_aligned(size_t size, int protection) {
    if (size > PTRDIFF_MAX) {
        return NULL;
    }
    size_t padded = size + HUGE_PAGE_SIZE;
    char *start = mmap(NULL, padded, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return NULL;
    }
    size_t skipped = round_up((uintptr_t)start, HUGE_PAGE_SIZE) - (uintptr_t)start;
    unmap_after(start, skipped + size, padded);
    unmap_after(start, 0, skipped);
    return start + skipped;
}

static void *map_block(size_t size) {
    char *block = map_aligned(size, PROT_READ | PROT_WRITE);
    if (block) {
        (void)madvise(block, size, MADV_HUGEPAGE);
    }
    return block;
}

/* Whole huge pages move. The small ones after them are copied, or no huge one could go there. */
static void *remap_block(char *block, size_t old_size, size_t size) {
    if (size <= old_size) {
        unmap_after(block, size, old_size);
        return block;
    }
    size_t whole = old_size - old_size % HUGE_PAGE_SIZE;
    /* After a failure this range may be another's already, so it is left. It holds no memory. */
    char *moved = map_aligned(size, PROT_NONE);
    if (!moved || mremap(block, whole, size, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == MAP_FAILED) {
        return NULL;
    }
    memcpy(moved + whole, block + whole, old_size - whole);
    unmap_after(block, whole, old_size);
    return moved;
}

#else
#define is_mapped(size) ((void)(size), false)
#define map_block(size) NULL
#define remap_block(block, old_size, size) NULL
#define unmap_after(block, kept, size) (void)0
#endif

void *pages_alloc(size_t size) {
    return is_mapped(size) ? map_block(size) : malloc(size);
}

void *pages_zeroed(size_t size) {
    return is_mapped(size) ? map_block(size) : calloc(1, size);
}

void *pages_resize(void *block, size_t old_size, size_t size) {
    if (is_mapped(old_size) && is_mapped(size)) {
        return remap_block(block, old_size, size);
    }
    if (old_size > LARGEST_SMALL_BLOCK && !is_mapped(old_size) && !is_mapped(size)) {
        return realloc(block, size);
    }
    void *moved = pages_alloc(size);
    if (moved && block) {
        memcpy(moved, block, old_size < size ? old_size : size);
        pages_free(block, old_size);
    }
    return moved;
}

void pages_free(void *block, size_t size) {
    if (is_mapped(size)) {
        unmap_after(block, 0, size);
    } else {
        free(block);
    }
}
