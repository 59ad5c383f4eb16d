#include "host.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "profvtab.h"

enum {
    MOST_DESCRIPTORS = 32,
    LINE_SIZE = 256,
};

static char directory[PATH_MAX];

void enter_temporary_directory(void) {
    char formats[PATH_MAX];
    assert_non_null(realpath("tests/formats", formats));
    const char *parent = getenv("TMPDIR");
    (void)snprintf(directory, sizeof directory, "%s/profvtab-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);
    assert_int_equal(symlink(formats, "formats"), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int remove_temporary_directory(void **state) {
    (void)state;
    return nftw(directory, remove_entry, MOST_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

void load_automatically(void) {
    assert_int_equal(sqlite3_auto_extension((void (*)(void))sqlite3_profvtab_init), SQLITE_OK);
}

int load_again(sqlite3 *db) {
    char *error = NULL;
    int code = sqlite3_profvtab_init(db, &error, sqlite3_api);
    sqlite3_free(error);
    return code;
}

sqlite3 *open_connection(int threads) {
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    char sql[LINE_SIZE];
    (void)snprintf(sql, sizeof sql, "SELECT prof_config('progress', 0), prof_config('threads', %d)",
                   threads);
    execute(db, sql);
    return db;
}

void close_connection(sqlite3 *db) {
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

/* Converts nothing, so that SQLite allocates nothing. */
static uint64_t hash_column(sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        const void *bytes = sqlite3_column_blob(statement, column);
        return hash_bytes(bytes, (size_t)sqlite3_column_bytes(statement, column));
    }
    double number = type == SQLITE_NULL ? NAN : sqlite3_column_double(statement, column);
    return hash_bytes(&number, sizeof number);
}

static void keep_error(Answer *answer, sqlite3 *db, int code) {
    answer->code = code;
    (void)snprintf(answer->message, sizeof answer->message, "%s", sqlite3_errmsg(db));
}

bool answer_step(Answer *answer, sqlite3_stmt *statement, size_t row_count) {
    for (; answer->row_count < row_count; answer->row_count++) {
        int code = sqlite3_step(statement);
        if (code != SQLITE_ROW) {
            if (code != SQLITE_DONE) {
                keep_error(answer, sqlite3_db_handle(statement), code);
            }
            return false;
        }
        for (int column = 0; column < sqlite3_column_count(statement); column++) {
            answer->hash = hash_mix(answer->hash, hash_column(statement, column));
        }
        if (answer->row_count < CHECKED_ROWS) {
            answer->hash_after[answer->row_count] = answer->hash;
        }
    }
    return true;
}

Answer answer_of(sqlite3 *db, const char *sql) {
    Answer answer = {0};
    while (*sql && answer.code == SQLITE_OK) {
        sqlite3_stmt *statement = NULL;
        int code = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
        if (code != SQLITE_OK) {
            keep_error(&answer, db, code);
            break;
        }
        if (statement) {
            answer_step(&answer, statement, SIZE_MAX);
        }
        sqlite3_finalize(statement);
    }
    return answer;
}

Answer right_answer(const char *sql) {
    sqlite3 *db = open_connection(1);
    Answer answer = answer_of(db, sql);
    close_connection(db);
    if (answer.code != SQLITE_OK || answer.row_count == 0) {
        fail_msg("no rows from %s: %s", sql, answer.message);
    }
    return answer;
}

bool answer_is(const Answer *answer, const Answer *right) {
    return answer->code == SQLITE_OK && answer->row_count == right->row_count &&
           answer->hash == right->hash;
}

bool answer_starts(const Answer *answer, const Answer *right) {
    size_t count = answer->row_count < CHECKED_ROWS ? answer->row_count : CHECKED_ROWS;
    return answer->row_count <= right->row_count &&
           memcmp(answer->hash_after, right->hash_after, count * sizeof answer->hash) == 0;
}

void execute(sqlite3 *db, const char *sql) {
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK) {
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    }
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

void write_directory(const char *path, int file_count) {
    assert_int_equal(mkdir(path, S_IRWXU), 0);
    for (int i = 0; i < file_count; i++) {
        char name[PATH_MAX];
        char text[LINE_SIZE];
        (void)snprintf(name, sizeof name, "%s/%06d", path, i);
        (void)snprintf(text, sizeof text, "main;work_%d %d\nmain;idle 3\n", i, i + 1);
        write_file(name, text);
    }
}

static void write_rows(FILE *file, sqlite3_stmt *statement) {
    while (sqlite3_step(statement) == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(statement, 0);
        size_t size = (size_t)sqlite3_column_bytes(statement, 0);
        assert_int_equal(fwrite(bytes, size, 1, file), 1);
    }
}

void write_generated(const char *path, int count, const char *sql) {
    sqlite3 *db = open_connection(1);
    char *query = sqlite3_mprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
                                  "WHERE i < %d), size(count) AS (SELECT %d) %s",
                                  count, count, sql);
    sqlite3_stmt *statement = NULL;
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    if (sqlite3_prepare_v2(db, query, -1, &statement, NULL) == SQLITE_OK) {
        write_rows(file, statement);
    }
    if (!statement || sqlite3_finalize(statement) != SQLITE_OK) {
        fail_msg("%s: %s", path, sqlite3_errmsg(db));
    }
    assert_int_equal(fclose(file), 0);
    sqlite3_free(query);
    close_connection(db);
}

int open_descriptor_count(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        count += fcntl(descriptor, F_GETFD) != -1;
    }
    return count;
}
