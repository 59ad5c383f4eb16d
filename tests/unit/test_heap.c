/* Heaps and tasks: who owns what, and what a failure leaves behind. */
#include <stdalign.h>

#include "support.h"

typedef struct {
    Buffer *log;
    char name;
} Resource;

static void log_clean_up(void *block) {
    const Resource *resource = block;
    buffer_add_char(resource->log, resource->name);
}

static void add_resource(Heap *heap, Buffer *log, char name) {
    Resource *resource = heap_resource(heap, sizeof *resource, log_clean_up);
    *resource = (Resource){log, name};
}

HEAP_TEST(clean_ups_run_once_and_newest_first) {
    Buffer log = {.heap = heap};
    Heap *parent = heap_child(heap);
    add_resource(parent, &log, 'a');
    add_resource(heap_child(parent), &log, 'b');
    Heap *early = heap_child(parent);
    add_resource(early, &log, 'c');
    add_resource(parent, &log, 'd');
    heap_release(early);
    heap_release(parent);
    assert_text(buffer_text(&log), "cdba");
}

HEAP_TEST(the_size_follows_what_is_held) {
    size_t before = heap_size(heap);
    Heap *child = heap_child(heap);
    void *block = heap_alloc(child, MIB);
    assert_in_range(heap_size(heap) - before, MIB, MIB + KIB);
    block = heap_resize(child, block, 2, KIB);
    assert_in_range(heap_size(heap) - before, 2 * KIB, 3 * KIB);
    heap_free(child, block);
    heap_free(child, NULL);
    heap_release(child);
    heap_release(NULL);
    assert_int_equal(heap_size(heap), before);
}

HEAP_TEST(a_block_that_moves_keeps_its_bytes_and_its_owner) {
    Heap *child = heap_child(heap);
    char *block = HEAP_ARRAY(child, char, 3);
    assert_memory_equal(block, "\0\0", 3);
    memcpy(block, "ab", 3);
    (void)heap_alloc(child, 1);
    block = heap_resize(heap, block, 1, MIB);
    assert_string_equal(block, "ab");
    assert_int_equal((uintptr_t)block % alignof(max_align_t), 0);
    heap_release(child);
    assert_int_equal(heap_size(heap), 0);
}

static char mark_at(size_t offset) {
    return (char)(offset / KIB % INT8_MAX + 1);
}

HEAP_TEST(a_large_block_keeps_its_bytes_at_every_size) {
    const size_t sizes[] = {MIB, 2 * MIB, 5 * MIB + 1, 5 * MIB + 2, 9 * MIB, 3 * MIB, 4 * MIB, KIB};
    char *block = NULL;
    size_t marked = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        block = heap_resize(heap, block, sizes[i], 1);
        for (size_t at = 0; at < sizes[i]; at += KIB) {
            assert_true(at >= marked || block[at] == mark_at(at));
            block[at] = mark_at(at);
        }
        marked = sizes[i];
    }
    char *zeroed = HEAP_ARRAY(heap, char, sizes[2]);
    assert_int_equal(zeroed[sizes[2] - 1], 0);
    heap_disown(heap, zeroed);
    heap_free_disowned(zeroed);
}

FAILING_TEST(children_share_the_limit, "max_memory_mb (1)") {
    heap_task(heap)->memory_limit = MIB;
    (void)heap_alloc(heap_child(heap), MIB / 2);
    (void)heap_alloc(heap_child(heap), MIB / 2);
}

FAILING_TEST(a_size_that_overflows_passes_any_limit, "max_memory_mb") {
    heap_task(heap)->memory_limit = SIZE_MAX;
    (void)heap_zeroed(heap, SIZE_MAX / 2 + 1, 2);
}

HEAP_TEST(a_block_can_shrink_after_the_limit_is_lowered) {
    void *block = heap_alloc(heap, MIB);
    heap_task(heap)->memory_limit = KIB;
    (void)heap_resize(heap, block, 1, MIB / 2);
    assert_in_range(heap_size(heap), MIB / 2, MIB / 2 + KIB);
}

static void fail_with_a_resource(void *argument) {
    Buffer *log = argument;
    Task *task = heap_task(log->heap);
    add_resource(task_scratch(task), log, 'x');
    task_fail_at(task, FAULT_NOT_PROFILE, 7, "odd %s", "line");
}

HEAP_TEST(a_failure_releases_only_the_inner_scratch) {
    Task *task = heap_task(heap);
    Buffer log = {.heap = heap};
    assert_false(task_try(task, fail_with_a_resource, &log));
    assert_text(buffer_text(&log), "x");
    assert_ptr_equal(task_scratch(task), heap);
    assert_int_equal(task->fault.kind, FAULT_NOT_PROFILE);
    assert_int_equal(task->fault.position, 7);
}

FAILING_TEST(a_message_can_quote_the_last_one, "a.txt: odd line") {
    Task *task = heap_task(heap);
    Buffer log = {.heap = heap};
    assert_false(task_try(task, fail_with_a_resource, &log));
    task_fail(task, "a.txt: %s", task->fault.message);
}

static void fail_at_length(Heap *heap) {
    task_fail(heap_task(heap), "%*s", 2 * FAULT_MESSAGE_SIZE, "");
}

HEAP_TEST(a_long_message_is_cut) {
    Fault fault = fault_of(fail_at_length);
    assert_int_equal(strlen(fault.message), FAULT_MESSAGE_SIZE - 1);
}

static void step_until_polled(Heap *heap) {
    Task *task = heap_task(heap);
    task->poll = task_fail_interrupt;
    for (int i = 0; i < STEPS_PER_POLL; i++) {
        task_step(task);
    }
}

HEAP_TEST(stepping_sees_an_interrupt) {
    assert_int_equal(fault_of(step_until_polled).kind, FAULT_INTERRUPT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clean_ups_run_once_and_newest_first),
        cmocka_unit_test(the_size_follows_what_is_held),
        cmocka_unit_test(a_block_that_moves_keeps_its_bytes_and_its_owner),
        cmocka_unit_test(a_large_block_keeps_its_bytes_at_every_size),
        cmocka_unit_test(children_share_the_limit),
        cmocka_unit_test(a_size_that_overflows_passes_any_limit),
        cmocka_unit_test(a_block_can_shrink_after_the_limit_is_lowered),
        cmocka_unit_test(a_failure_releases_only_the_inner_scratch),
        cmocka_unit_test(a_message_can_quote_the_last_one),
        cmocka_unit_test(a_long_message_is_cut),
        cmocka_unit_test(stepping_sees_an_interrupt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
