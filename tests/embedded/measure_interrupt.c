/* Prints, for each kind of long work, its longest stretch without a look for an interrupt, and the
 * delay that an interrupt at the start of that stretch meets. The first argument is the absolute
 * path of a directory of long profiles. Any others pick work by its name.
 *
 * The stretch is in the thread's CPU time, so that other programs do not lengthen it. With one
 * thread that is all of the work, and the looks come in the same order in each run. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "injection.h"
#include "long_work.h"

enum {
    RECORD_COUNT = 1000 * 1000,
    FILE_COUNT = 20 * 1000,
    INSTRUCTIONS_PER_LOOK = 1000, /* SQLite's own looks are more frequent still */
};

typedef struct {
    double cpu_ms;
    double wall_ms;
} Time;

static struct {
    sqlite3 *db;
    long look_count;
    double last_look_ms;
    double longest_ms;
    long look_before_longest;
    long look_to_interrupt; /* 0 for none */
    Time interrupted;
} run;

static double clock_ms(clockid_t clock) {
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static Time time_since(Time start) {
    return (Time){clock_ms(CLOCK_THREAD_CPUTIME_ID) - start.cpu_ms,
                  clock_ms(CLOCK_REALTIME) - start.wall_ms};
}

static void note_look(void) {
    double now = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    if (now - run.last_look_ms > run.longest_ms) {
        run.longest_ms = now - run.last_look_ms;
        run.look_before_longest = run.look_count;
    }
    run.last_look_ms = now;
    if (++run.look_count == run.look_to_interrupt) {
        run.interrupted = time_since((Time){0});
        sqlite3_interrupt(run.db);
    }
}

static int note_sqlite_look(void *unused) {
    (void)unused;
    note_look();
    return 0;
}

/* The time that the work took; or if it was interrupted, the time from then on. */
static Time watch(const LongWork *work, long look_to_interrupt) {
    sqlite3 *db = connect_for(work, 1);
    Time start = time_since((Time){0});
    run = (__typeof__(run)){
        .db = db, .last_look_ms = start.cpu_ms, .look_to_interrupt = look_to_interrupt};
    sqlite3_progress_handler(db, INSTRUCTIONS_PER_LOOK, note_sqlite_look, NULL);
    before_poll = note_look;
    Answer answer = answer_of(db, work->sql);
    run.look_to_interrupt = 0;
    note_look();
    before_poll = NULL;
    Time time = time_since(look_to_interrupt ? run.interrupted : start);
    if (answer.code != SQLITE_OK && answer.code != SQLITE_INTERRUPT) {
        fail_msg("%s: %s", work->name, answer.message);
    }
    close_connection(db);
    return time;
}

static bool is_picked(const LongWork *work, char **words) {
    for (char **word = words; *word; word++) {
        if (strstr(work->name, *word)) {
            return true;
        }
    }
    return !*words;
}

static void measure(const LongWork *work, char **words) {
    if (!is_picked(work, words)) {
        return;
    }
    Time whole = watch(work, 0);
    double longest_ms = run.longest_ms;
    Time delay = watch(work, run.look_before_longest ? run.look_before_longest : 1);
    printf("%-28s %9.0f %11.1f %9.1f %10.1f\n", work->name, whole.cpu_ms, longest_ms, delay.cpu_ms,
           delay.wall_ms);
    (void)fflush(stdout);
}

static void measure_readers(const char *directory, char **words) {
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s/*", directory);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char sql[LONG_WORK_SQL_SIZE];
        LongWork work = reading_of(found.gl_pathv[i], sql);
        measure(&work, words);
    }
    globfree(&found);
}

int main(int argc, char **argv) {
    assert_true(argc > 1);
    load_automatically();
    enter_temporary_directory();
    write_long_inputs(RECORD_COUNT, FILE_COUNT);
    printf("SQLite %s, %d records, %d files; all in ms\n", sqlite3_libversion(), RECORD_COUNT,
           FILE_COUNT);
    printf("%-28s %9s %11s %9s %10s\n", "work", "whole CPU", "stretch CPU", "delay CPU",
           "delay wall");
    measure_readers(argv[1], argv + 2);
    for (size_t i = 0; i < LONG_WORK_COUNT; i++) {
        measure(&LONG_WORK[i], argv + 2);
    }
    return remove_temporary_directory(NULL);
}
