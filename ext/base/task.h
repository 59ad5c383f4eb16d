/* One thread's work, and its one way out.
 *
 * A failure anywhere jumps back to the nearest task_try. All memory and every other resource
 * belongs to a Heap, so the code in between neither checks nor cleans up. A jump never crosses
 * SQLite or another library: each callback has a task_try of its own. The exception is libdw's
 * handler for a lack of memory, which may not return. */
#ifndef PROFVTAB_BASE_TASK_H
#define PROFVTAB_BASE_TASK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    LONGEST_PATH_IN_MESSAGE = 4 * KIB,
    FAULT_MESSAGE_SIZE = LONGEST_PATH_IN_MESSAGE + 2 * KIB,
    NO_POSITION = -1,
    STEPS_PER_POLL = 1024, /* each step can fault a page in, which is slow in a virtual machine */
};

typedef enum {
    FAULT_NONE,
    FAULT_ERROR,       /* bad input or a passed limit */
    FAULT_NOT_PROFILE, /* an error for a named file, but skipped in a directory */
    FAULT_MEMORY,      /* the system has none left */
    FAULT_DESCRIPTORS, /* the same for file descriptors */
    FAULT_INTERRUPT,
} FaultKind;

typedef struct {
    FaultKind kind;
    int64_t position;                 /* a line, a byte offset, or NO_POSITION */
    char message[FAULT_MESSAGE_SIZE]; /* "what is wrong; what to do" */
} Fault;

typedef struct Heap Heap;
typedef struct Task Task;

struct Task {
    size_t memory_limit;      /* for each root heap */
    void (*poll)(Task *task); /* may be NULL; fails the task if it should stop */
    void *owner;              /* for poll */
    uint64_t bytes_read;      /* for the progress line */
    uint32_t steps;
    Heap *scratch; /* see task_scratch */
    jmp_buf *exit;
    Fault fault;
};

void task_init(Task *task, size_t memory_limit, void (*poll)(Task *), void *owner);

/* Runs `work`. False means that it failed, and task->fault says why. Calls can nest. */
bool task_try(Task *task, void (*work)(void *argument), void *argument);

/* A heap that is released when the innermost task_try ends. */
Heap *task_scratch(Task *task);

/* Fails with FAULT_ERROR and no position. */
_Noreturn void task_fail(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void task_fail_at(Task *task, FaultKind kind, int64_t position, const char *format, ...)
    PRINTF_LIKE(4, 5);
_Noreturn void task_vfail(Task *task, FaultKind kind, int64_t position, const char *format,
                          va_list arguments) PRINTF_LIKE(4, 0);
_Noreturn void task_fail_memory(Task *task);
_Noreturn void task_fail_interrupt(Task *task);

/* Passes task->fault on to the next task_try out. */
_Noreturn void task_fail_again(Task *task);

/* True for the faults that say nothing about the input, and so must always be passed on. */
static inline bool fault_is_fatal(FaultKind kind) {
    return kind == FAULT_MEMORY || kind == FAULT_DESCRIPTORS || kind == FAULT_INTERRUPT;
}

/* Lets an interrupt end the task. Reading input does this already. */
static inline void task_poll(Task *task) {
    if (task->poll) {
        task->poll(task);
    }
}

/* The same, cheap enough for each turn of a long loop. */
static inline void task_step(Task *task) {
    if (++task->steps % STEPS_PER_POLL == 0) {
        task_poll(task);
    }
}

#endif
