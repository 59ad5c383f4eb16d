/* sqlite3_interrupt ends long work. Here that is counted in polls; `make measure-interrupt` times
 * it. test_cmocka.py runs it on a long profile in each format too, with --source PATH. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../embedded/injection.h"
#include "../embedded/long_work.h"

enum {
    RECORD_COUNT = 5000,
    FILE_COUNT = 200, /* prof_trend works on the square of this */
    /* A callback's first poll only notes the time. */
    MOST_POLLS_AFTER = 2,
    FEWEST_POLLS = 4,
    WAIT_US = 1000,
};

static sqlite3 *db;

static void interrupt(void) {
    sqlite3_interrupt(db);
}

static int set_up(void **state) {
    (void)state;
    load_automatically();
    enter_temporary_directory();
    on_failed_poll = interrupt;
    return 0;
}

static void check_interrupt(const LongWork *work) {
    db = connect_for(work, 1);
    injection_start(FAIL_POLL, INT32_MAX, false);
    Answer right = answer_of(db, work->sql);
    long whole = injection_stop();
    close_connection(db);
    if (right.code != SQLITE_OK || whole < FEWEST_POLLS) {
        fail_msg("%s polls %ld times: %s", work->name, whole, right.message);
    }

    db = connect_for(work, 1);
    long passing = (whole - MOST_POLLS_AFTER) / 2;
    injection_start(FAIL_POLL, passing, false);
    Answer cut = answer_of(db, work->sql);
    long polls = injection_stop();
    if (cut.code != SQLITE_INTERRUPT || cut.row_count || polls > passing + MOST_POLLS_AFTER) {
        fail_msg("%s went on from poll %ld to %ld of %ld: %s", work->name, passing, polls, whole,
                 cut.message);
    }
    Answer again = answer_of(db, work->sql);
    if (!answer_is(&again, &right)) {
        fail_msg("%s is wrong after an interrupt: %s", work->name, again.message);
    }
    close_connection(db);
}

static void long_work_ends_and_can_be_done_again(void **state) {
    (void)state;
    write_long_inputs(RECORD_COUNT, FILE_COUNT);
    for (size_t i = 0; i < LONG_WORK_COUNT; i++) {
        check_interrupt(&LONG_WORK[i]);
    }
}

static void reading_ends_and_can_be_done_again(void **state) {
    char sql[LONG_WORK_SQL_SIZE];
    LongWork work = reading_of(*state, sql);
    check_interrupt(&work);
}

static atomic_bool is_waiting;

static void note_waiting(void) {
    is_waiting = true;
}

static void *interrupt_once_waiting(void *unused) {
    while (!is_waiting) {
        usleep(WAIT_US);
    }
    interrupt();
    return unused;
}

static void check_pipe_is_given_up(void) {
    db = open_connection(2);
    is_waiting = false;
    before_poll = note_waiting;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, interrupt_once_waiting, NULL), 0);
    assert_int_equal(answer_of(db, "SELECT * FROM nodes('pipe')").code, SQLITE_INTERRUPT);
    assert_int_equal(pthread_join(thread, NULL), 0);
    before_poll = NULL;
    close_connection(db);
}

static void another_thread_ends_the_wait_for_a_silent_pipe(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe", S_IRWXU), 0);
    check_pipe_is_given_up();
    int writer = open("pipe", O_RDWR);
    assert_int_equal(write(writer, "main 1\n", 7), 7);
    check_pipe_is_given_up();
    assert_int_equal(close(writer), 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_work_ends_and_can_be_done_again),
        cmocka_unit_test(another_thread_ends_the_wait_for_a_silent_pipe),
    };
    if (argc > 2 && strcmp(argv[1], "--source") == 0) {
        const struct CMUnitTest only[] = {
            cmocka_unit_test_prestate(reading_ends_and_can_be_done_again, argv[2])};
        return cmocka_run_group_tests(only, set_up, remove_temporary_directory);
    }
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, set_up, remove_temporary_directory);
}
