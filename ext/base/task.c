#include "base/task.h"

#include <stdio.h>

#include "base/heap.h"

void task_init(Task *task, size_t memory_limit, void (*poll)(Task *), void *owner) {
    task->memory_limit = memory_limit;
    task->poll = poll;
    task->owner = owner;
    task->bytes_read = 0;
    task->steps = 0;
    task->scratch = NULL;
    task->exit = NULL;
    task->fault.kind = FAULT_NONE;
    task->fault.position = NO_POSITION;
    task->fault.message[0] = '\0';
}

/* Apart from task_try, so that no variable lives across the jump. */
static bool run_until_exit(Task *task, void (*work)(void *), void *argument) {
    jmp_buf here;
    task->exit = &here;
    /* The underscored pair leaves the signal mask alone, which saves a system call on BSDs. */
    if (_setjmp(here)) {
        task->exit = NULL;
        return false;
    }
    work(argument);
    task->exit = NULL;
    return true;
}

bool task_try(Task *task, void (*work)(void *), void *argument) {
    jmp_buf *outer_exit = task->exit;
    Heap *outer_scratch = task->scratch;
    task->scratch = NULL;
    bool succeeded = run_until_exit(task, work, argument);
    heap_release(task->scratch);
    task->scratch = outer_scratch;
    task->exit = outer_exit;
    return succeeded;
}

Heap *task_scratch(Task *task) {
    if (!task->scratch) {
        task->scratch = heap_new(task);
    }
    return task->scratch;
}

void task_fail_again(Task *task) {
    _longjmp(*task->exit, 1);
}

void task_vfail(Task *task, FaultKind kind, int64_t position, const char *format,
                va_list arguments) {
    /* Through a copy, since an argument may be the last fault's message. */
    Fault fault = {.kind = kind, .position = position};
    (void)vsnprintf(fault.message, sizeof fault.message, format, arguments);
    task->fault = fault;
    task_fail_again(task);
}

void task_fail_at(Task *task, FaultKind kind, int64_t position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    task_vfail(task, kind, position, format, arguments);
}

void task_fail(Task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    task_vfail(task, FAULT_ERROR, NO_POSITION, format, arguments);
}

void task_fail_memory(Task *task) {
    task_fail_at(task, FAULT_MEMORY, NO_POSITION, "out of memory");
}

void task_fail_interrupt(Task *task) {
    task_fail_at(task, FAULT_INTERRUPT, NO_POSITION, "interrupted");
}
