/* What hosts do around a query: threads, forks, closing early, and changing the files. */
#define SQLITE_CORE /* for the type of the routines, without their macros */
#include <pthread.h>
#include <signal.h>
#include <sqlite3ext.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../embedded/host.h"
#include "../embedded/injection.h"
#include "profvtab.h"

enum {
    FILE_COUNT = 60,
    HOST_THREAD_COUNT = 6,
    ROUND_COUNT = 2,
    BIG_RECORD_COUNT = 30 * 1000, /* of over 200 bytes: several blocks for each lane */
    ROWS_BEFORE_PAUSE = 20,
    MOST_WAITS = 200,
    WAIT_US = 1000,
};

static const char SCAN[] = "SELECT profile, total FROM profiles('many')";
static const char FIRST_HELD_FILE[] = "000030";

static int set_up(void **state) {
    (void)state;
    /* Its lock would order the threads, and so hide races. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    load_automatically();
    enter_temporary_directory();
    write_directory("many", FILE_COUNT);
    return 0;
}

static void check_answer(sqlite3 *db, const char *sql, const Answer *right) {
    Answer answer = answer_of(db, sql);
    if (!answer_is(&answer, right)) {
        fail_msg("%s gives %zu wrong rows: %s", sql, answer.row_count, answer.message);
    }
}

static void check_error(const Answer *answer, const char *words) {
    if (answer->code != SQLITE_ERROR || !strstr(answer->message, words)) {
        fail_msg("\"%s\" is not in \"%s\"", words, answer->message);
    }
}

static void *query_on_new_connections(void *answers) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        sqlite3 *db = NULL;
        sqlite3_open(":memory:", &db);
        (void)answer_of(db, "SELECT prof_config('threads', 3)");
        ((Answer *)answers)[round] =
            answer_of(db, "SELECT * FROM nodes('formats/*/fixtures/*', 'by=name')");
        sqlite3_close(db);
    }
    return NULL;
}

/* The first test, so that these threads are the first to load the extension. */
static void many_connections_on_many_threads(void **state) {
    (void)state;
    static Answer answers[HOST_THREAD_COUNT][ROUND_COUNT];
    pthread_t threads[HOST_THREAD_COUNT];
    for (int i = 0; i < HOST_THREAD_COUNT; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, query_on_new_connections, answers[i]),
                         0);
    }
    for (int i = 0; i < HOST_THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    Answer right = right_answer("SELECT * FROM nodes('formats/*/fixtures/*', 'by=name')");
    for (int i = 0; i < HOST_THREAD_COUNT * ROUND_COUNT; i++) {
        assert_true(answer_is(&answers[i / ROUND_COUNT][i % ROUND_COUNT], &right));
    }
}

static void big_files_on_any_number_of_threads(void **state) {
    (void)state;
    write_generated("folded", BIG_RECORD_COUNT,
                    "SELECT iif(i = 25000, 'an odd line\n', printf('main;%.220c%d;f%d 0.%d\n', "
                    "'a', i % 9, i / 50, i)) FROM n");
    write_generated(
        "perf", BIG_RECORD_COUNT,
        "SELECT printf('job %d %d.000001: 5 %s:\n\t10 f%d+0x1 (/job)\n\t20 %.180c+0x1 "
        "(/job)\n\n', i % 4, i, iif(i < 20000, 'cycles', 'faults'), i / 50, 'a') FROM n");
    write_generated("pprof", BIG_RECORD_COUNT,
                    "SELECT prof_pprof('main;' || hex(randomblob(40)), 1) FROM n");
    const char *sql = "SELECT * FROM profiles('folded'); SELECT * FROM samples('folded'); "
                      "SELECT * FROM metrics('perf'); SELECT * FROM samples('perf'); "
                      "SELECT * FROM profiles('pprof')";
    Answer right = right_answer(sql);
    for (int threads = 2; threads <= 5; threads += 3) {
        sqlite3 *db = open_connection(threads);
        check_answer(db, sql, &right);
        close_connection(db);
    }
}

static pthread_t main_thread;
static atomic_bool should_hold;
static atomic_bool is_holding;
static sigset_t blocked_in_worker;

static void hold_worker(const char *path) {
    if (pthread_equal(pthread_self(), main_thread) ||
        strcmp(strrchr(path, '/') + 1, FIRST_HELD_FILE) < 0) {
        return;
    }
    if (!is_holding) {
        pthread_sigmask(SIG_SETMASK, NULL, &blocked_in_worker);
    }
    is_holding = true;
    while (should_hold) {
        usleep(WAIT_US);
    }
}

typedef struct {
    sqlite3 *db;
    sqlite3_stmt *statement;
    Answer answer;
} PausedScan;

/* A scan whose worker is in the middle of a file, until should_hold is cleared. */
static PausedScan pause_scan(void) {
    main_thread = pthread_self();
    before_open = hold_worker;
    for (;;) {
        should_hold = true;
        is_holding = false;
        PausedScan scan = {.db = open_connection(2)};
        assert_int_equal(sqlite3_prepare_v2(scan.db, SCAN, -1, &scan.statement, NULL), SQLITE_OK);
        assert_true(answer_step(&scan.answer, scan.statement, ROWS_BEFORE_PAUSE));
        for (int i = 0; i < MOST_WAITS && !is_holding; i++) {
            usleep(WAIT_US);
        }
        if (is_holding) {
            return scan;
        }
        /* This thread has read the queued files itself. */
        should_hold = false;
        sqlite3_finalize(scan.statement);
        close_connection(scan.db);
    }
}

static bool finishes_rightly(PausedScan *scan, const Answer *right) {
    answer_step(&scan->answer, scan->statement, SIZE_MAX);
    sqlite3_finalize(scan->statement);
    return answer_is(&scan->answer, right);
}

static void a_thread_blocks_signals_but_not_faults(void **state) {
    (void)state;
    PausedScan scan = pause_scan();
    should_hold = false;
    sqlite3_finalize(scan.statement);
    close_connection(scan.db);
    assert_true(sigismember(&blocked_in_worker, SIGINT));
    assert_false(sigismember(&blocked_in_worker, SIGSEGV));
}

static void closing_while_a_thread_reads_ahead(void **state) {
    (void)state;
    long blocks = live_block_count();
    int descriptors = open_descriptor_count();

    PausedScan scan = pause_scan();
    assert_int_equal(sqlite3_close(scan.db), SQLITE_BUSY);
    should_hold = false;
    assert_int_equal(sqlite3_finalize(scan.statement), SQLITE_OK);
    close_connection(scan.db);

    scan = pause_scan();
    assert_int_equal(sqlite3_close_v2(scan.db), SQLITE_OK);
    should_hold = false;
    assert_int_equal(sqlite3_finalize(scan.statement), SQLITE_OK);

    assert_int_equal(live_block_count(), blocks);
    assert_int_equal(open_descriptor_count(), descriptors);
}

static void loading_twice_while_a_thread_reads_ahead(void **state) {
    (void)state;
    Answer right = right_answer(SCAN);
    PausedScan scan = pause_scan();
    assert_int_equal(load_again(scan.db), SQLITE_OK);
    should_hold = false;
    assert_true(finishes_rightly(&scan, &right));
    close_connection(scan.db);
}

static void check_child_succeeds(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool scans_afresh(sqlite3 *db, const Answer *right) {
    (void)answer_of(db, "SELECT prof_config('cache_mb', 0)");
    Answer answer = answer_of(db, SCAN);
    return answer_is(&answer, right) && sqlite3_close(db) == SQLITE_OK;
}

static void forking_between_queries_on_threads(void **state) {
    (void)state;
    Answer right = right_answer(SCAN);
    sqlite3 *db = open_connection(3);
    check_answer(db, SCAN, &right);
    pid_t child = fork();
    bool is_right = scans_afresh(db, &right);
    if (child == 0) {
        _exit(!is_right);
    }
    assert_true(is_right);
    check_child_succeeds(child);
}

static void forking_while_a_thread_reads_ahead(void **state) {
    (void)state;
    /* qemu-user itself aborts when the child of a process with threads starts a thread. */
    if (getenv("PROFVTAB_EMULATOR")) {
        skip();
    }
    Answer right = right_answer(SCAN);
    PausedScan scan = pause_scan();
    pid_t child = fork();
    should_hold = false;
    bool is_right = finishes_rightly(&scan, &right);
#ifdef __SANITIZE_THREAD__
    /* ThreadSanitizer cannot follow a new thread that gets the address of a lost one. */
    execute(scan.db, "SELECT prof_config('threads', 1)");
#endif
    is_right &= scans_afresh(scan.db, &right);
    if (child == 0) {
        _exit(!is_right);
    }
    assert_true(is_right);
    check_child_succeeds(child);
}

static int forget_hooks(void **state) {
    (void)state;
    before_open = NULL;
    before_read = NULL;
    return 0;
}

static void (*change)(void);
static atomic_int reads_before_change;
static atomic_bool has_change_failed;

static void change_when_due(void) {
    if (--reads_before_change == 0) {
        change();
    }
}

static void grow(void) {
    FILE *file = fopen("changing", "a");
    has_change_failed = !file || fputs("main;late 1\n", file) < 0 || fclose(file) != 0;
}

static void shrink(void) {
    has_change_failed = truncate("changing", KIB) != 0;
}

static void vanish(void) {
    has_change_failed = unlink("changing") != 0;
}

static void a_file_changes_while_threads_read_it(void **state) {
    (void)state;
    void (*const changes[])(void) = {grow, shrink, vanish};
    const char *sql = "SELECT total FROM profiles('changing')";
    for (size_t i = 0; i < 2 * COUNT_OF(changes); i++) {
        write_generated("changing", BIG_RECORD_COUNT / 10,
                        "SELECT printf('main;%.2000c 1\n', 'a') FROM n");
        Answer before = right_answer(sql);
        sqlite3 *db = open_connection(1 + (int)(i % 2));
        change = changes[i / 2];
        reads_before_change = 5;
        before_read = change_when_due;
        Answer answer = answer_of(db, sql);
        before_read = NULL;
        assert_true(reads_before_change <= 0 && !has_change_failed);
        /* What is unlinked can still be read whole. */
        if (change != vanish || !answer_is(&answer, &before)) {
            check_error(&answer, "changed while it was being read");
        }
        close_connection(db);
    }
}

static void check_scan_after(const char *directory, int (*spoil)(const char *), const char *error) {
    write_directory(directory, FILE_COUNT);
    char *last = sqlite3_mprintf("%s/%06d", directory, FILE_COUNT - 1);
    char *sql = sqlite3_mprintf("SELECT total FROM profiles(%Q)", directory);
    sqlite3 *db = open_connection(3);
    sqlite3_stmt *statement = NULL;
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    Answer answer = {0};
    assert_true(answer_step(&answer, statement, 3));
    assert_int_equal(spoil(last), 0);
    answer_step(&answer, statement, SIZE_MAX);
    assert_int_equal(answer.row_count, FILE_COUNT - 1);
    if (error) {
        check_error(&answer, error);
    } else {
        assert_int_equal(answer.code, SQLITE_OK);
    }
    sqlite3_finalize(statement);
    close_connection(db);
    sqlite3_free(sql);
    sqlite3_free(last);
}

static int turn_into_pipe(const char *path) {
    return unlink(path) || mkfifo(path, S_IRWXU);
}

static int turn_into_loop(const char *path) {
    return unlink(path) || symlink(strrchr(path, '/') + 1, path);
}

static void a_listed_file_is_gone_when_a_thread_comes_to_it(void **state) {
    (void)state;
    check_scan_after("vanishing", unlink, "no such file");
    check_scan_after("looping", turn_into_loop, "too many levels of symbolic links");
    check_scan_after("piping", turn_into_pipe, NULL);
}

static bool has_opened_special;

static void note_special_open(const char *path) {
    has_opened_special |=
        strstr(path, "/odd/000") == NULL && strcmp(strrchr(path, '/'), "/odd") != 0;
}

static void pipes_devices_and_loops_in_a_directory_are_never_opened(void **state) {
    (void)state;
    write_directory("odd", 2);
    const char *sql = "SELECT profile, total FROM profiles('odd')";
    Answer right = right_answer(sql);
    assert_int_equal(mkfifo("odd/pipe", S_IRWXU), 0);
    assert_int_equal(symlink("/dev/null", "odd/device"), 0);
    assert_int_equal(symlink("self", "odd/self"), 0);
    assert_int_equal(symlink(".", "odd/here"), 0);
    assert_int_equal(symlink("..", "odd/up"), 0);
    sqlite3 *db = open_connection(1);
    before_open = note_special_open;
    check_answer(db, sql, &right);
    assert_false(has_opened_special);
    close_connection(db);
}

static void a_second_copy_of_sqlite_is_refused(void **state) {
    (void)state;
    sqlite3 *db = open_connection(1);
    sqlite3_api_routines copy = *sqlite3_api;
    char *error = NULL;
    assert_int_equal(sqlite3_profvtab_init(db, &error, &copy), SQLITE_ERROR);
    assert_non_null(strstr(error, "another copy of SQLite"));
    sqlite3_free(error);
    execute(db, SCAN);
    close_connection(db);
}

#define TEST(name) cmocka_unit_test_teardown(name, forget_hooks)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(many_connections_on_many_threads),
        TEST(big_files_on_any_number_of_threads),
        TEST(a_thread_blocks_signals_but_not_faults),
        TEST(closing_while_a_thread_reads_ahead),
        TEST(loading_twice_while_a_thread_reads_ahead),
        TEST(forking_between_queries_on_threads),
        TEST(forking_while_a_thread_reads_ahead),
        TEST(a_file_changes_while_threads_read_it),
        TEST(a_listed_file_is_gone_when_a_thread_comes_to_it),
        TEST(pipes_devices_and_loops_in_a_directory_are_never_opened),
        TEST(a_second_copy_of_sqlite_is_refused),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, set_up, remove_temporary_directory);
}
