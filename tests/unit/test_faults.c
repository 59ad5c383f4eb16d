/* Fails each allocation, file call and poll in turn. The outcome must be an error or the right
 * rows, nothing may leak, and the connection must then give the right rows.
 * test_cmocka.py runs it on each format's example too, with --source "'PATH', 'OPTIONS'". */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "../embedded/host.h"
#include "../embedded/injection.h"

enum {
    SQL_SIZE = 1024,
    SPLIT_RECORD_COUNT = 7500, /* of 500 bytes: enough for a few blocks on lanes */
    BLOCK_STRIDE = 7,          /* one block of a big file is like the next */
    FILE_COUNT = 4,
};

/* The plain build fails every call. Under AddressSanitizer only the readers' sweeps are whole. */
#ifdef __SANITIZE_ADDRESS__
enum {
    ALLOCATION_STRIDE = 3
};
#else
enum {
    ALLOCATION_STRIDE = 1
};
#endif

typedef struct {
    const char *sql;
    int threads;
    Failure failure;
    bool lasts;
} Trial;

static sqlite3 *db;

static void interrupt(void) {
    sqlite3_interrupt(db);
}

static void write_zstd(const char *path, const char *text) {
    char packed[SQL_SIZE];
    size_t size = ZSTD_compress(packed, sizeof packed, text, strlen(text), 1);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(packed, size, 1, file), 1);
    assert_int_equal(fclose(file), 0);
}

static int set_up(void **state) {
    (void)state;
    wrap_sqlite_allocator();
    load_automatically();
    on_failed_poll = interrupt;
    enter_temporary_directory();
    write_directory("runs", FILE_COUNT);
    write_directory("runs/below", 1);
    write_directory("elsewhere", 1);
    write_zstd("runs/packed", "main;packed 5\n");
    write_file("runs/notes", "These are the runs.\n");
    assert_int_equal(symlink("../elsewhere", "runs/linked"), 0);
    assert_int_equal(symlink("000001", "runs/latest"), 0);
    assert_int_equal(mkfifo("runs/pipe", S_IRWXU), 0);
    write_file("saved", "main;caf\xe9 1\r\nmain;\x1b[1mtea\x1b[0m 2\r\n");
    write_generated("wide", 20, "SELECT printf('main;f%d (a.c:%d) %d\n', i, i, i) FROM n");
    write_generated("moved", 20, "SELECT printf('main;f%d (a.c:%d) 7\n', i + 2, i) FROM n");
    return 0;
}

static bool is_fitting_error(Failure failure, const Answer *answer) {
    switch (failure) {
    case FAIL_FILE_CALL:
        return answer->code == SQLITE_ERROR && strstr(answer->message, "input/output error");
    case FAIL_DESCRIPTOR:
        return answer->code == SQLITE_ERROR && strstr(answer->message, "too many open files");
    case FAIL_WITH_SIGNAL:
        return false;
    case FAIL_POLL:
        return answer->code == SQLITE_INTERRUPT;
    case FAIL_SQLITE_ALLOCATION:
        /* SQLite has words of its own for a table that it failed to connect. */
        return answer->code == SQLITE_NOMEM || strstr(answer->message, "vtable constructor");
    default:
        return answer->code == SQLITE_NOMEM;
    }
}

/* False if the query ended before it came to that call. */
static bool fail_one_call(Trial trial, long passing, const Answer *right) {
    long blocks = live_block_count();
    int descriptors = open_descriptor_count();
    db = open_connection(trial.threads);
    injection_start(trial.failure, passing, trial.lasts);
    Answer answer = answer_of(db, trial.sql);
    bool has_failed = injection_stop() > passing;
    Answer again = answer_of(db, trial.sql);
    close_connection(db);

    const char *problem = NULL;
    if (answer.code == SQLITE_OK ? !answer_is(&answer, right) : !answer_starts(&answer, right)) {
        problem = "wrong rows";
    } else if (answer.code != SQLITE_OK && !is_fitting_error(trial.failure, &answer)) {
        problem = answer.message;
    } else if (!answer_is(&again, right)) {
        problem = "a wrong answer to the next query";
    } else if (live_block_count() != blocks || open_descriptor_count() != descriptors) {
        problem = "a leak";
    }
    if (problem) {
        fail_msg("%s\nfailure %d after %ld calls: %s", trial.sql, trial.failure, passing, problem);
    }
    return has_failed;
}

static void fail_calls(Trial trial, long stride) {
    Answer right = right_answer(trial.sql);
    long passing = 0;
    while (fail_one_call(trial, passing, &right)) {
        passing += stride;
    }
    if (passing == 0) {
        fail_msg("%s\nmakes no call for failure %d", trial.sql, trial.failure);
    }
}

static void fail_each_call(Trial trial) {
    fail_calls(trial, trial.failure == FAIL_ALLOCATION ? ALLOCATION_STRIDE : 1);
}

static void fail_each_allocation(const char *sql) {
    fail_each_call((Trial){sql, 1, FAIL_ALLOCATION, false});
}

static void fail_each_allocation_of_both(const char *sql) {
    fail_each_allocation(sql);
    fail_each_call((Trial){sql, 1, FAIL_SQLITE_ALLOCATION, false});
}

static void loading(void **state) {
    (void)state;
    Answer right = right_answer("SELECT * FROM nodes('wide')");
    for (Failure failure = FAIL_ALLOCATION; failure <= FAIL_SQLITE_ALLOCATION; failure++) {
        bool has_failed = true;
        for (long passing = 0; has_failed; passing++) {
            long blocks = live_block_count();
            injection_start(failure, passing, false);
            int code = sqlite3_open(":memory:", &db);
            has_failed = injection_stop() > passing;
            if (code == SQLITE_OK) {
                Answer answer = answer_of(db, "SELECT * FROM nodes('wide')");
                assert_true(answer_is(&answer, &right));
            } else {
                assert_int_equal(code, SQLITE_NOMEM);
            }
            close_connection(db);
            assert_int_equal(live_block_count(), blocks);
        }
    }
}

static void loading_again_keeps_the_open_set(void **state) {
    (void)state;
    Answer right = right_answer("SELECT * FROM nodes('wide')");
    bool has_failed = true;
    for (long passing = 0; has_failed; passing++) {
        db = open_connection(1);
        execute(db, "SELECT prof_open('wide')");
        injection_start(FAIL_SQLITE_ALLOCATION, passing, false);
        int code = load_again(db);
        has_failed = injection_stop() > passing;
        assert_true(code == SQLITE_OK || code == SQLITE_NOMEM);
        Answer answer = answer_of(db, "SELECT * FROM nodes");
        assert_true(answer_is(&answer, &right));
        close_connection(db);
    }
}

static const char *source; /* a table's arguments */

static void allocations_of_one_source(void **state) {
    (void)state;
    char sql[SQL_SIZE];
    (void)snprintf(sql, sizeof sql, "SELECT prof_open(%s || ' on_error=skip'); SELECT * FROM nodes",
                   source);
    fail_calls((Trial){sql, 1, FAIL_ALLOCATION, false}, 1);
}

static void one_source(void **state) {
    allocations_of_one_source(state);
    char sql[SQL_SIZE];
    (void)snprintf(sql, sizeof sql, "SELECT * FROM nodes(%s)", source);
    fail_each_call((Trial){sql, 1, FAIL_FILE_CALL, false});
}

static void every_table(void **state) {
    (void)state;
    fail_each_allocation(
        "SELECT prof_open('formats/trace/fixtures/pairs.json'); SELECT * FROM profiles; "
        "SELECT * FROM metrics; SELECT * FROM edges; SELECT * FROM samples; SELECT * FROM frames; "
        "SELECT * FROM tree; SELECT * FROM problems; SELECT * FROM formats");
    fail_each_allocation_of_both("SELECT name, source, options FROM nodes('saved', 'by=name')");
}

static void a_directory_on_threads(void **state) {
    (void)state;
    const char *skipping = "SELECT profile, total FROM profiles('runs', 'on_error=skip')";
    fail_each_call((Trial){skipping, 3, FAIL_ALLOCATION, false});
    fail_each_call((Trial){skipping, 3, FAIL_ALLOCATION, true});
    fail_each_call((Trial){skipping, 3, FAIL_FILE_CALL_MEMORY, false});
    fail_each_call((Trial){skipping, 3, FAIL_DESCRIPTOR, false});
    fail_each_call((Trial){skipping, 3, FAIL_DESCRIPTOR, true});
    fail_each_call((Trial){skipping, 3, FAIL_WITH_SIGNAL, false});
    fail_each_call((Trial){skipping, 3, FAIL_POLL, false});
    fail_each_call((Trial){"SELECT * FROM nodes('runs')", 3, FAIL_FILE_CALL, false});
    fail_each_call((Trial){"SELECT * FROM nodes('runs/**/000000')", 3, FAIL_FILE_CALL, false});
}

static void a_big_file_on_threads(void **state) {
    (void)state;
    write_generated("big", SPLIT_RECORD_COUNT,
                    "SELECT printf('main;%.500c%d 1\n', 'f', i / 1000) FROM n");
    const char *sql = "SELECT total, digest FROM profiles('big')";
    fail_each_call((Trial){sql, 3, FAIL_ALLOCATION, false});
    fail_calls((Trial){sql, 3, FAIL_FILE_CALL, false}, BLOCK_STRIDE);
    fail_calls((Trial){sql, 3, FAIL_POLL, false}, BLOCK_STRIDE);
}

static void joins_and_indexes(void **state) {
    (void)state;
    fail_each_allocation("SELECT n.name, e.total FROM nodes('wide') n CROSS JOIN edges('wide') e "
                         "ON e.profile = n.profile AND e.callee_id = n.id");
    fail_each_allocation("SELECT name, (SELECT sum(value) FROM samples('runs/00*') s "
                         "WHERE s.name = n.name) FROM nodes('runs/000001') n");
    fail_each_allocation_of_both(
        "SELECT self FROM nodes('wide') WHERE name IN ('f1', 'f2', 'f3') ORDER BY 1");
}

static void opening_and_closing(void **state) {
    (void)state;
    fail_each_allocation("SELECT prof_open('[\"saved\", \"elsewhere\"]'); "
                         "SELECT prof_open(CAST('a;b 1' || char(10) AS BLOB), 'by=name'); "
                         "SELECT * FROM nodes; SELECT prof_close('saved'); SELECT prof_close()");
    fail_each_allocation_of_both("SELECT prof_open('saved'), prof_bar(50), prof_close('saved')");
}

static void analyses(void **state) {
    (void)state;
    fail_each_allocation(
        "SELECT * FROM samples('formats/folded/fixtures/locations.folded', 'focus=a "
        "hide=z by=file invert=1 recursion=collapse names=full on_error=skip')");
    fail_each_allocation(
        "SELECT * FROM tree('formats/gprof/fixtures/shelf.txt', 'stacks=estimate')");
    fail_each_allocation("SELECT * FROM lines('formats/cpuprofile/fixtures/node.cpuprofile')");
    fail_each_allocation(
        "SELECT * FROM lines('formats/callgrind/fixtures/xdebug3.out', 'by=name'); "
        "SELECT * FROM lines('formats/callgrind/fixtures/xdebug3.out', 'stacks=estimate by=line')");
    fail_each_allocation("SELECT * FROM prof_diff('wide', 'moved', 'on_error=skip')");
    fail_each_allocation("SELECT * FROM prof_diff('runs/00000[01]', 'runs/00000[23]')");
    fail_each_allocation("SELECT * FROM prof_diff_stacks('wide', 'moved', 'spelling=simple')");
    fail_each_allocation("SELECT * FROM prof_series('runs/00000[01]', 'merge=mean')");
    fail_each_allocation("SELECT * FROM prof_trend('runs/00000[012]')");
    fail_each_allocation("SELECT * FROM prof_gate('runs/00000[01]', 'runs/00000[23]', 'max_p=1')");
}

static void every_writer(void **state) {
    (void)state;
    static const char *const CALLS[] = {
        "prof_folded(column1, column2)",
        "prof_pprof(column1, column2, 'unit=ms')",
        "prof_speedscope(column1, column2, 'title=t')",
        "prof_flamegraph(column1, column2)",
        "prof_flamegraph_diff(column1, column2, 2)",
        "prof_dot(column1, column2, 2)",
    };
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        char sql[SQL_SIZE];
        (void)snprintf(sql, sizeof sql, "SELECT %s FROM (VALUES ('a;b (b.c:1)', 1), ('a;c', '2'))",
                       CALLS[i]);
        fail_each_allocation_of_both(sql);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading),
        cmocka_unit_test(loading_again_keeps_the_open_set),
        cmocka_unit_test(every_table),
        cmocka_unit_test(a_directory_on_threads),
        cmocka_unit_test(a_big_file_on_threads),
        cmocka_unit_test(joins_and_indexes),
        cmocka_unit_test(opening_and_closing),
        cmocka_unit_test(analyses),
        cmocka_unit_test(every_writer),
    };
    if (argc > 2 && strcmp(argv[1], "--source") == 0) {
        source = argv[2];
        const struct CMUnitTest only[] = {cmocka_unit_test(one_source)};
        return cmocka_run_group_tests(only, set_up, remove_temporary_directory);
    }
    /* A symbol file that cannot be read is taken as missing, which is a warning and no error. */
    if (argc > 2 && strcmp(argv[1], "--source-with-symbols") == 0) {
        source = argv[2];
        const struct CMUnitTest only[] = {cmocka_unit_test(allocations_of_one_source)};
        return cmocka_run_group_tests(only, set_up, remove_temporary_directory);
    }
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, set_up, remove_temporary_directory);
}
