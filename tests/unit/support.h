/* What the unit tests share: cmocka, and a task and heap for each test. */
#ifndef PROFVTAB_TESTS_SUPPORT_H
#define PROFVTAB_TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "random.h"

enum {
    TEST_MEMORY_LIMIT = 256 * MIB
};

typedef struct {
    void (*work)(Heap *heap);
    Task task;
} Attempt;

static inline void run_attempt(void *argument) {
    Attempt *attempt = argument;
    attempt->work(task_scratch(&attempt->task));
}

/* Runs `work` in a task of its own. The fault's kind is FAULT_NONE if it succeeds. */
static inline Fault fault_of(void (*work)(Heap *heap)) {
    Attempt attempt = {.work = work};
    task_init(&attempt.task, TEST_MEMORY_LIMIT, NULL, NULL);
    return task_try(&attempt.task, run_attempt, &attempt) ? (Fault){0} : attempt.task.fault;
}

static inline void assert_succeeds(void (*work)(Heap *heap)) {
    Fault fault = fault_of(work);
    if (fault.kind != FAULT_NONE) {
        fail_msg("%s", fault.message);
    }
}

static inline void assert_fails_with(void (*work)(Heap *heap), const char *words) {
    Fault fault = fault_of(work);
    assert_int_equal(fault.kind, FAULT_ERROR);
    if (!strstr(fault.message, words)) {
        fail_msg("\"%s\" is not in \"%s\"", words, fault.message);
    }
}

/* Defines a cmocka test whose body has a `heap`, and must not fail its task. */
#define HEAP_TEST(name)                                                                            \
    static void name##_body(Heap *heap);                                                           \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        assert_succeeds(name##_body);                                                              \
    }                                                                                              \
    static void name##_body(Heap *heap __attribute__((unused)))

/* The same for a body that must end in an error whose message has `words`. */
#define FAILING_TEST(name, words)                                                                  \
    static void name##_body(Heap *heap);                                                           \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        assert_fails_with(name##_body, words);                                                     \
    }                                                                                              \
    static void name##_body(Heap *heap)

/* A string literal, with any NULs inside it. */
#define LITERAL(string) ((Text){(string), sizeof(string) - 1})

static inline void check_text(Text actual, const char *expected, int line) {
    if (!actual.ptr || !text_is(actual, expected)) {
        fail_msg("line %d: \"%.*s\" is not \"%s\"", line, QUOTED(actual), expected);
    }
}

static inline void check_real(double actual, double expected, int line) {
    if (actual != expected && !(isnan(actual) && isnan(expected))) {
        fail_msg("line %d: %.17g is not %.17g", line, actual, expected);
    }
}

#define assert_text(actual, expected) check_text(actual, expected, __LINE__)
/* Exactly, and NAN equals NAN. */
#define assert_real(actual, expected) check_real(actual, expected, __LINE__)

#endif
