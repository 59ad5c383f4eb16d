/* Arrays, hash tables and the string table. */
#include "base/string_table.h"
#include "support.h"

enum {
    MANY = 20000
};

HEAP_TEST(an_appended_item_can_come_from_the_array) {
    IdArray ids = {0};
    array_pad(heap, &ids, 2, 5);
    array_pad(heap, &ids, 1, 9);
    while (ids.count < MANY) {
        array_append(heap, &ids, array_last(&ids) + 1);
    }
    array_trim(heap, &ids);
    assert_int_equal(ids.capacity, MANY);
    assert_int_equal(array_last(&ids), MANY + 3);
    ids.count = 0;
    array_trim(heap, &ids);
    array_append(heap, &ids, 1);
    assert_int_equal(ids.items[0], 1);
}

FAILING_TEST(an_index_always_fits_an_id, "items of one kind") {
    ARRAY(char) bytes = {0};
    array_reserve(heap, &bytes, (size_t)NO_ID);
}

static bool key_before(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const IdMapEntry *)a)->key < ((const IdMapEntry *)b)->key;
}

HEAP_TEST(sorting_is_stable_at_every_length) {
    uint64_t random = 1;
    for (uint32_t count = 0; count < 200; count++) {
        ARRAY(IdMapEntry) entries = {0};
        uint64_t *keys = HEAP_ARRAY(heap, uint64_t, count);
        for (uint32_t id = 0; id < count; id++) {
            keys[id] = next_random(&random) % 8;
            array_append(heap, &entries, (IdMapEntry){keys[id], id});
        }
        array_sort(heap, &entries, key_before, NULL);
        uint64_t least = 0;
        for (size_t i = 0; i < entries.count; i++) {
            IdMapEntry entry = entries.items[i];
            uint64_t place = id_pair((uint32_t)entry.key, entry.id);
            assert_true(entry.key == keys[entry.id] && place >= least);
            least = place + 1;
        }
    }
}

static void sort_under_an_interrupt(Heap *heap) {
    ARRAY(IdMapEntry) entries = {0};
    array_pad(heap, &entries, MANY, (IdMapEntry){0});
    heap_task(heap)->poll = task_fail_interrupt;
    array_sort(heap, &entries, key_before, NULL);
}

HEAP_TEST(sorting_can_be_interrupted) {
    assert_int_equal(fault_of(sort_under_an_interrupt).kind, FAULT_INTERRUPT);
}

typedef struct {
    Heap *heap;
    IdMap map;
} Growth;

static void grow_map(void *argument) {
    Growth *growth = argument;
    hash_reserve(growth->heap, &growth->map.index, 4 * MANY);
}

HEAP_TEST(an_interrupt_leaves_a_growing_table_whole) {
    Growth growth = {.heap = heap};
    for (uint32_t i = 0; i < MANY; i++) {
        *id_map_at(heap, &growth.map, i) = i;
    }
    heap_task(heap)->poll = task_fail_interrupt;
    assert_false(task_try(heap_task(heap), grow_map, &growth));
    for (uint32_t i = 0; i < MANY; i++) {
        assert_int_equal(id_map_get(&growth.map, i), i);
    }
}

static uint32_t sum_of_ids(const HashIndex *index, uint64_t hash) {
    uint32_t sum = 0;
    HashProbe probe = hash_probe(index, hash);
    for (uint32_t id; hash_next(&probe, &id);) {
        sum += id;
    }
    return sum;
}

HEAP_TEST(equal_hashes_wrap_around_the_index) {
    HashIndex index = {0};
    assert_int_equal(sum_of_ids(&index, UINT64_MAX), 0);
    for (uint32_t id = 0; id <= 100; id++) {
        hash_insert(heap, &index, UINT64_MAX, id);
    }
    assert_int_equal(sum_of_ids(&index, UINT64_MAX), 5050);
    assert_int_equal(sum_of_ids(&index, 0), 0);
    hash_clear(&index);
    assert_int_equal(sum_of_ids(&index, UINT64_MAX), 0);
}

HEAP_TEST(reserved_room_is_enough) {
    HashIndex index = {0};
    hash_reserve(heap, &index, MANY);
    size_t size = heap_size(heap);
    for (uint32_t id = 0; id < MANY; id++) {
        hash_insert(heap, &index, hash_mix(0, id), id);
    }
    assert_int_equal(heap_size(heap), size);
}

HEAP_TEST(a_map_keeps_its_keys_in_order) {
    IdMap map = {0};
    for (uint32_t i = 0; i < MANY; i++) {
        uint32_t *id = id_map_at(heap, &map, id_pair(i, 0));
        assert_int_equal(*id, NO_ID);
        *id = i;
    }
    for (uint32_t i = 0; i < MANY; i++) {
        assert_int_equal(id_map_get(&map, id_pair(i, 0)), i);
        assert_int_equal(id_map_get(&map, id_pair(i, 1)), NO_ID);
        assert_int_equal(map.entries.items[i].id, i);
    }
    id_map_free(heap, &map);
    assert_int_equal(heap_size(heap), 0);
}

HEAP_TEST(strings_are_kept_once_and_never_move) {
    StringTable table = {0};
    Text first = strings_text(&table, strings_intern(heap, &table, text_of("0")));
    Buffer text = {.heap = heap};
    for (int i = 0; i < 2 * MANY; i++) {
        int number = i % MANY;
        text.len = 0;
        buffer_printf(&text, "%*d", number % 1000 == 1 ? 100 * KIB : 1, number);
        StringId id = strings_intern(heap, &table, buffer_text(&text));
        assert_int_equal(id, number + 1);
        assert_string_equal(strings_text(&table, id).ptr, buffer_string(&text));
    }
    assert_ptr_equal(strings_text(&table, 1).ptr, first.ptr);
}

HEAP_TEST(empty_text_is_a_string_and_no_text_is_none) {
    StringTable table = {0};
    assert_int_equal(strings_find(&table, text_of("")), NO_STRING);
    assert_int_equal(strings_intern(heap, &table, text_of("")), 1);
    assert_int_equal(strings_intern(heap, &table, NO_TEXT), NO_STRING);
    assert_int_equal(strings_find(&table, NO_TEXT), NO_STRING);
    assert_null(strings_text(&table, NO_STRING).ptr);
}

HEAP_TEST(a_mended_string_is_its_valid_twin) {
    StringTable table = {0};
    StringId id = strings_intern_utf8(heap, &table, text_of("caf\xE9"));
    assert_int_equal(strings_intern_utf8(heap, &table, text_of("café")), id);
    assert_int_equal(table.texts.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_appended_item_can_come_from_the_array),
        cmocka_unit_test(an_index_always_fits_an_id),
        cmocka_unit_test(sorting_is_stable_at_every_length),
        cmocka_unit_test(sorting_can_be_interrupted),
        cmocka_unit_test(an_interrupt_leaves_a_growing_table_whole),
        cmocka_unit_test(equal_hashes_wrap_around_the_index),
        cmocka_unit_test(reserved_room_is_enough),
        cmocka_unit_test(a_map_keeps_its_keys_in_order),
        cmocka_unit_test(strings_are_kept_once_and_never_move),
        cmocka_unit_test(empty_text_is_a_string_and_no_text_is_none),
        cmocka_unit_test(a_mended_string_is_its_valid_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
