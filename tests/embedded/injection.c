#include "injection.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <time.h>

void (*before_open)(const char *path);
void (*before_read)(void);
void (*before_poll)(void);
void (*on_failed_poll)(void);

static Failure planned;
static long passing_count;
static bool is_lasting;
static atomic_long call_count;
static atomic_long block_count;
static sqlite3_mem_methods sqlite_allocator;

/* Relaxed, so that it orders no threads and hides no race. Returns the count before. */
static long add(atomic_long *count, long amount) {
    return atomic_fetch_add_explicit(count, amount, memory_order_relaxed);
}

void injection_start(Failure failure, long passing, bool lasts) {
    planned = failure;
    passing_count = passing;
    is_lasting = lasts;
    call_count = 0;
}

long injection_stop(void) {
    planned = FAIL_NOTHING;
    return call_count;
}

long live_block_count(void) {
    return block_count;
}

static bool fails(Failure failure, int error) {
    if (failure != planned) {
        return false;
    }
    long number = add(&call_count, 1);
    bool is_failing = is_lasting ? number >= passing_count : number == passing_count;
    if (is_failing) {
        errno = error;
    }
    return is_failing;
}

static bool allocation_fails(void) {
    return fails(FAIL_ALLOCATION, ENOMEM);
}

static bool file_call_fails(void) {
    return fails(FAIL_FILE_CALL, EIO) || fails(FAIL_FILE_CALL_MEMORY, ENOMEM);
}

static void *counted(void *block) {
    add(&block_count, block != NULL);
    return block;
}

static void *allocate_for_sqlite(int size) {
    return fails(FAIL_SQLITE_ALLOCATION, ENOMEM) ? NULL : counted(sqlite_allocator.xMalloc(size));
}

static void *resize_for_sqlite(void *block, int size) {
    return fails(FAIL_SQLITE_ALLOCATION, ENOMEM) ? NULL : sqlite_allocator.xRealloc(block, size);
}

static void free_for_sqlite(void *block) {
    add(&block_count, -1);
    sqlite_allocator.xFree(block);
}

void wrap_sqlite_allocator(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_allocator);
    sqlite3_mem_methods wrapped = sqlite_allocator;
    wrapped.xMalloc = allocate_for_sqlite;
    wrapped.xRealloc = resize_for_sqlite;
    wrapped.xFree = free_for_sqlite;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &wrapped);
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names

/* tests/tests.mk finds the names to wrap by this word. */
#define WRAPPER(Result, name, ...)                                                                 \
    Result __real_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__)

WRAPPER(void *, malloc, size_t size) {
    return allocation_fails() ? NULL : counted(__real_malloc(size));
}

WRAPPER(void *, calloc, size_t count, size_t size) {
    return allocation_fails() ? NULL : counted(__real_calloc(count, size));
}

WRAPPER(void *, realloc, void *block, size_t size) {
    if (allocation_fails()) {
        return NULL;
    }
    return block ? __real_realloc(block, size) : counted(__real_realloc(block, size));
}

WRAPPER(void, free, void *block) {
    add(&block_count, block ? -1 : 0);
    __real_free(block);
}

WRAPPER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*run)(void *), void *argument) {
    return allocation_fails() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

WRAPPER(int, openat64, int directory, const char *path, int flags, mode_t mode) {
    if (before_open) {
        before_open(path);
    }
    if (file_call_fails() || fails(FAIL_DESCRIPTOR, EMFILE) || fails(FAIL_WITH_SIGNAL, EINTR)) {
        return -1;
    }
    return __real_openat64(directory, path, flags, mode);
}

WRAPPER(ssize_t, read, int descriptor, void *out, size_t room) {
    if (before_read) {
        before_read();
    }
    if (file_call_fails() || fails(FAIL_WITH_SIGNAL, EINTR)) {
        return -1;
    }
    return __real_read(descriptor, out, room);
}

WRAPPER(int, stat64, const char *path, struct stat *status) {
    return file_call_fails() ? -1 : __real_stat64(path, status);
}

WRAPPER(int, lstat64, const char *path, struct stat *status) {
    return file_call_fails() ? -1 : __real_lstat64(path, status);
}

WRAPPER(int, fstat64, int descriptor, struct stat *status) {
    return file_call_fails() ? -1 : __real_fstat64(descriptor, status);
}

WRAPPER(char *, realpath, const char *path, char *out) {
    return file_call_fails() ? NULL : __real_realpath(path, out);
}

WRAPPER(DIR *, fdopendir, int descriptor) {
    return file_call_fails() ? NULL : __real_fdopendir(descriptor);
}

WRAPPER(struct dirent *, readdir64, DIR *stream) {
    return file_call_fails() ? NULL : __real_readdir64(stream);
}

WRAPPER(int, clock_gettime, clockid_t clock, struct timespec *now) {
    int result = __real_clock_gettime(clock, now);
    if (clock != CLOCK_MONOTONIC) {
        return result;
    }
    if (before_poll) {
        before_poll();
    }
    if (fails(FAIL_POLL, 0)) {
        on_failed_poll();
    }
    now->tv_sec += planned == FAIL_POLL ? call_count : 0;
    return result;
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
