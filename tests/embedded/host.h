/* What the tests need to play a host program: connections, answers, and files to read. */
#ifndef PROFVTAB_TESTS_HOST_H
#define PROFVTAB_TESTS_HOST_H

#include <sqlite3.h>

#include "../unit/support.h"

enum {
    CHECKED_ROWS = 1024,
    ANSWER_MESSAGE_SIZE = 256,
};

extern const sqlite3_api_routines *sqlite3_api; /* the extension's */

/* A zeroed one is empty. */
typedef struct {
    int code; /* SQLITE_OK, or what ended it */
    size_t row_count;
    uint64_t hash;
    uint64_t hash_after[CHECKED_ROWS]; /* each of the first rows */
    char message[ANSWER_MESSAGE_SIZE];
} Answer;

/* Makes a temporary directory the current one. `formats` in it leads to ours. */
void enter_temporary_directory(void);
/* A cmocka teardown. */
int remove_temporary_directory(void **state);

/* Makes every later connection load the extension. */
void load_automatically(void);
int load_again(sqlite3 *db);
sqlite3 *open_connection(int threads);
void close_connection(sqlite3 *db);

/* Adds rows to `answer` until it has `row_count`. False if the statement has ended. These two do
 * not call cmocka, so any thread may use them. */
bool answer_step(Answer *answer, sqlite3_stmt *statement, size_t row_count);
/* The rows of all the statements, up to the first error. */
Answer answer_of(sqlite3 *db, const char *sql);

/* The answer of a new connection with one thread. It must have rows. */
Answer right_answer(const char *sql);
bool answer_is(const Answer *answer, const Answer *right);
/* True if the rows so far are the first of the right ones. */
bool answer_starts(const Answer *answer, const Answer *right);

void execute(sqlite3 *db, const char *sql);
void write_file(const char *path, const char *text);
/* Makes a directory of small folded files, which are named 000000, 000001 and so on. */
void write_directory(const char *path, int file_count);
/* Writes every value that `sql` gives. It can use a table `n`, whose `i` runs from 1 to `count`. */
void write_generated(const char *path, int count, const char *sql);

int open_descriptor_count(void);

#endif
