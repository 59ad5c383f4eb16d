/* Queries that spend long inside the extension, and the files that they read. */
#ifndef PROFVTAB_TESTS_LONG_WORK_H
#define PROFVTAB_TESTS_LONG_WORK_H

#include "host.h"

enum {
    LONG_WORK_SQL_SIZE = 2048
};

typedef struct {
    const char *name;
    const char *sql;
    const char *setup; /* may be NULL; it gets the reading out of the way */
} LongWork;

extern const LongWork LONG_WORK[];
extern const size_t LONG_WORK_COUNT;

/* Each file has about `record_count` records, and a third as many functions or more. */
void write_long_inputs(int record_count, int file_count);

/* `path` is absolute. The work borrows both arguments. */
LongWork reading_of(const char *path, char sql[static LONG_WORK_SQL_SIZE]);

sqlite3 *connect_for(const LongWork *work, int threads);

#endif
