/* Stands between the extension and the system, by way of the linker's --wrap. zlib and zstd are
 * linked statically, so that their allocations pass through here too. */
#ifndef PROFVTAB_TESTS_INJECTION_H
#define PROFVTAB_TESTS_INJECTION_H

#include <stdbool.h>

typedef enum {
    FAIL_NOTHING,
    FAIL_ALLOCATION,        /* malloc and its kin, and pthread_create */
    FAIL_SQLITE_ALLOCATION, /* needs wrap_sqlite_allocator */
    FAIL_FILE_CALL,         /* open, read, stat, readdir and their kin, with EIO */
    FAIL_FILE_CALL_MEMORY,  /* the same with ENOMEM */
    FAIL_DESCRIPTOR,        /* open, with EMFILE */
    FAIL_WITH_SIGNAL,       /* open and read, with EINTR */
    FAIL_POLL,              /* on_failed_poll runs; the clock races, so each poll asks SQLite */
} Failure;

/* Lets `passing` calls of that kind pass, and fails the next. If it lasts, all later ones fail. */
void injection_start(Failure failure, long passing, bool lasts);
/* Returns the number of calls of that kind. */
long injection_stop(void);

/* Before SQLite is first used. */
void wrap_sqlite_allocator(void);

/* Allocated and not yet freed. */
long live_block_count(void);

/* Each may be NULL, and may only be set while the extension has no threads. */
extern void (*before_open)(const char *path);
extern void (*before_read)(void);
/* A poll is a look at the clock, which the connection takes before it looks for an interrupt. */
extern void (*before_poll)(void);
extern void (*on_failed_poll)(void);

#endif
