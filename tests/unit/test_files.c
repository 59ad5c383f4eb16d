/* Globs and the search for files, in a small tree that is made for the purpose. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "source/files.h"
#include "source/glob.h"

static void make_file(const char *path) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fclose(file), 0);
}

static int make_tree(void **state) {
    static char root[] = "/tmp/profvtab-files-XXXXXX";
    static const char *const DIRECTORIES[] = {"d", "d/sub", "d/sub/deep", "d/.git", "odd", "r[1]"};
    static const char *const FILES[] = {"d/b.txt",  "d/a.txt",          "d/Z.log",     "d/.dot",
                                        "d/sub.x",  "d/sub/deep/e.txt", "d/sub/c.txt", "r[1]/x",
                                        "d/.git/x", "odd/p[1]",         "odd/p1",      "odd/p1#2"};
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    assert_int_equal(setenv("HOME", root, 1), 0);
    for (size_t i = 0; i < COUNT_OF(DIRECTORIES); i++) {
        assert_int_equal(mkdir(DIRECTORIES[i], S_IRWXU), 0);
    }
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        make_file(FILES[i]);
    }
    assert_int_equal(symlink("../..", "d/sub/up"), 0);
    assert_int_equal(symlink("sub", "d/latest"), 0);
    assert_int_equal(symlink("nowhere", "odd/dangling"), 0);
    assert_int_equal(symlink("../r[1]", "odd/there"), 0);
    assert_int_equal(symlink("../odd", "r[1]/back"), 0);
    assert_int_equal(mkfifo("odd/fifo", S_IRWXU), 0);
    *state = root;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_tree(void **state) {
    const int descriptors = 8;
    return nftw(*state, remove_entry, descriptors, FTW_DEPTH | FTW_PHYS);
}

typedef struct {
    Task task;
    const char *source;
    const char *expected;
} Check;

static void compare_found(void *argument) {
    Check *check = argument;
    Heap *heap = task_scratch(&check->task);
    FoundFiles files = {0};
    files_find(heap, check->source, NULL, &files);
    Buffer list = {.heap = heap};
    for (size_t i = 0; i < files.count; i++) {
        const FoundFile *file = &files.items[i];
        buffer_add_listed(&list, text_of(file->path));
        buffer_add_string(&list, file->is_named ? " named" : "");
        buffer_add_string(&list, file->is_stream ? " stream" : "");
        buffer_add_string(&list, file->is_special ? " special" : "");
        buffer_add_string(&list, file->error == ENOENT ? " missing" : "");
        if (file->part) {
            buffer_printf(&list, " part %u", file->part);
        }
        if (!file->error && !file->is_stream && !file->is_special) {
            char real[PATH_MAX];
            assert_non_null(realpath(file->real_path, real));
            assert_string_equal(file->real_path, real);
        }
    }
    assert_string_equal(buffer_string(&list), check->expected);
}

static void check_finds(const char *source, const char *expected) {
    Check check = {.source = source, .expected = expected};
    task_init(&check.task, (size_t)KIB * MIB, NULL, NULL);
    assert_true(task_try(&check.task, compare_found, &check));
}

static void finds_named_files(void **state) {
    (void)state;
    check_finds("d/latest/c.txt", "d/latest/c.txt named");
    check_finds("~/d/.dot", "~/d/.dot named");
    check_finds("odd/fifo", "odd/fifo named stream");
    check_finds("odd/dangling", "odd/dangling named missing");
    check_finds("", " named missing");
    check_finds("odd/p[1]", "odd/p[1] named");
}

static void finds_parts(void **state) {
    (void)state;
    check_finds("odd/p1#3", "odd/p1 named part 3");
    check_finds("odd/p1#2", "odd/p1#2 named");
    check_finds("odd/p1#0", "odd/p1#0 named missing");
    check_finds("none#1", "none#1 named missing");
}

static void reads_directories(void **state) {
    (void)state;
    check_finds("d", "d/Z.log, d/a.txt, d/b.txt, d/sub.x, d/sub/c.txt, d/sub/deep/e.txt");
    check_finds("./d/latest/", "./d/latest/c.txt, ./d/latest/deep/e.txt");
    check_finds("odd", "odd/dangling special, odd/fifo special, odd/p1, odd/p1#2, odd/p[1], "
                       "odd/there/x");
}

static void expands_globs(void **state) {
    (void)state;
    check_finds("~/d/*.txt", "~/d/a.txt, ~/d/b.txt");
    check_finds("d/**/*.txt", "d/a.txt, d/b.txt, d/sub/c.txt, d/sub/deep/e.txt");
    check_finds("**/**/e.txt", "d/sub/deep/e.txt");
    check_finds("d/s*", "d/sub.x, d/sub/c.txt, d/sub/deep/e.txt");
    check_finds("d/s*/", "d/sub/c.txt, d/sub/deep/e.txt");
    check_finds("d/sub/**", "d/sub/c.txt, d/sub/deep/e.txt");
    check_finds("d/sub/**/*", "d/sub/c.txt, d/sub/deep/e.txt");
    check_finds("d/l*/c.txt", "d/latest/c.txt");
    check_finds("d/.*", "d/.dot, d/.git/x");
    check_finds("?/sub/../a.txt", "d/sub/../a.txt");
    check_finds("r[1]/?", "r[1]/x");
    check_finds("d/*.none", "");
    check_finds("none/*", "");
}

static bool matches(const char *pattern, const char *name) {
    Task task;
    task_init(&task, MIB, NULL, NULL);
    Heap *heap = heap_new(&task);
    bool is_match = glob_matches(glob_new(heap, text_of(pattern)), text_of(name));
    heap_release(heap);
    return is_match;
}

static void matches_names(void **state) {
    (void)state;
    assert_true(matches("a*b*c", "abxbcc"));
    assert_false(matches("a*b", "abc"));
    assert_true(matches("?.txt", "λ.txt"));
    assert_false(matches("??.txt", "λ.txt"));
    assert_true(matches("?", "\xE9"));
    assert_true(matches("[α-ω][!a-c][]x][a-]", "λB]-"));
    assert_false(matches("[α-ω]", "Ω"));
    assert_false(matches("?λ", "λμ"));
    assert_true(matches("[[:digit:]]\\*", "1\\a"));
    assert_false(matches("[a-z]", "B"));
    assert_false(matches("[^a]", "a"));
    assert_true(matches("a[*", "a[b"));
    assert_false(matches("*", ".a"));
    assert_false(matches("[.]a", ".a"));
    assert_false(matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b",
                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_named_files), cmocka_unit_test(finds_parts),
        cmocka_unit_test(reads_directories), cmocka_unit_test(expands_globs),
        cmocka_unit_test(matches_names),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
