/* A container's memory limit, read from a mock of /proc and /sys. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/container.h"
#include "catalog/settings.h"
#include "support.h"

#define GROUPS "proc/self/cgroup"
#define V1 "sys/fs/cgroup/memory/"
#define V2 "sys/fs/cgroup/"

static int enter_empty_directory(void **state) {
    char *top = strdup("/tmp/profvtab-container-XXXXXX");
    *state = top;
    return top && mkdtemp(top) ? chdir(top) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_directory(void **state) {
    int result = chdir("/") || nftw(*state, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void put(const char *path, const char *content) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *directory = strndup(path, (size_t)(slash - path));
        assert_non_null(directory);
        (void)mkdir(directory, S_IRWXU);
        free(directory);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(content, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void without_a_number_there_is_no_limit(void **state) {
    assert_int_equal(container_memory_limit(*state), INT64_MAX);
    put(GROUPS, "odd\n\n1:\n0::/\n");
    assert_int_equal(container_memory_limit(*state), INT64_MAX);
    put(V2 "memory.max", "max\n");
    assert_int_equal(container_memory_limit(*state), INT64_MAX);
}

static void the_least_limit_on_the_way_up_counts(void **state) {
    put(GROUPS, "0::/pods/pod:1/app\n");
    put(V2 "pods/pod:1/app/memory.max", "max\n");
    put(V2 "pods/pod:1/memory.max", "3000\n");
    put(V2 "pods/memory.max", "5000\n");
    put(V2 "pods/other/memory.max", "1000\n");
    assert_int_equal(container_memory_limit(*state), 3000);
}

static void version_1_has_a_tree_for_each_controller(void **state) {
    put(GROUPS, "5:cpu,cpuacct:/other\n4:blkio,memory:/job\n0::/\n");
    put(V1 "memory.limit_in_bytes", "9223372036854771712\n");
    put(V1 "job/memory.limit_in_bytes", "6442450944\n");
    put(V1 "other/memory.limit_in_bytes", "1000\n");
    assert_int_equal(container_memory_limit(*state), 6442450944);
}

static void a_container_can_see_its_own_group_as_the_top(void **state) {
    put(GROUPS, "4:memory:/docker/0123abcd\n");
    put(V1 "memory.limit_in_bytes", "2000\n");
    assert_int_equal(container_memory_limit(*state), 2000);
}

static void the_defaults_are_shares_of_the_limit(void **state) {
    put(GROUPS, "0::/\n");
    put(V2 "memory.max", "251658240\n"); /* 240 MiB */
    Settings settings = settings_default(container_memory_limit(*state));
    assert_int_equal(settings.values[SETTING_CACHE_MB], 30);
    assert_int_equal(settings.values[SETTING_MAX_MEMORY_MB], 80);
    assert_int_equal(settings.values[SETTING_THREADS], 1);
}

#define IN_DIRECTORY(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, enter_empty_directory, remove_directory)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(without_a_number_there_is_no_limit),
        IN_DIRECTORY(the_least_limit_on_the_way_up_counts),
        IN_DIRECTORY(version_1_has_a_tree_for_each_controller),
        IN_DIRECTORY(a_container_can_see_its_own_group_as_the_top),
        IN_DIRECTORY(the_defaults_are_shares_of_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
