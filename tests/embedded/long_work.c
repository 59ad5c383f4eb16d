#include "long_work.h"

#define THEN " UNION ALL SELECT "

/* What the analyses work on. Each reader's own long profile comes from its manifest. */
static const struct {
    const char *path;
    const char *sql;
} INPUTS[] = {
    {"folded", "SELECT printf('main;a%d;b%d;c%d;f%d (m%d.c:%d) %d\n', i % 7, i % 101, i % 1009, "
               "i / 3, i / 300, i / 3, i % 9 + 1) FROM n"},
    {"renamed", "SELECT printf('main;a%d;b%d;c%d;g%d (m%d.c:%d) %d\n', i % 7, i % 101, i % 1009, "
                "i / 3, i / 300, i / 3 + 2, i % 8 + 1) FROM n"},
    {"one name", "SELECT printf('main;%.10000c 1\n', 'a')"},
    {"callgrind", "SELECT 'events: Ir\nfl=a.c\n'" THEN
                  "printf('fn=f%d\n1 1\ncfn=f%d\ncalls=1 1\n1 %d\ncfn=f%d\ncalls=1 1\n1 %d\n', i, "
                  "2 * i, count / i, 2 * i + 1, count / i) FROM n, size"},
    {"log", "SELECT printf('%.40c', char(10)) FROM n" THEN "'ok, test passed\n' FROM n" THEN
            "'6.50 seconds of CPU time (1.50 seconds GC)\n"
            "function  cur\n-------- -----\nmain     81.2%\n<gc>     18.8%\n'"},
};

#define READ(path) "SELECT sum(total) FROM nodes('" path "')"
#define READING(path)                                                                              \
    { "read " path, READ(path), NULL }
#define RESHAPING(options)                                                                         \
    { options, "SELECT sum(total) FROM nodes('folded', '" options "')", READ("folded") }
#define WRITING(writer, arguments)                                                                 \
    {                                                                                              \
        writer, "SELECT length(CAST(" writer "(" arguments ") AS BLOB)) FROM rows",                \
            "CREATE TABLE rows AS SELECT stack, name, value FROM samples('folded')"                \
    }

const LongWork LONG_WORK[] = {
    READING("log"),
    {"many files", "SELECT count(*) FROM nodes('many') WHERE name = 'none'", NULL},
    {"directory walk", "SELECT count(*) FROM problems('many/**/*.none')", NULL},
    {"prof_open", "SELECT prof_open('many'), prof_close('many')", NULL},
    {"edges", "SELECT count(*) FROM edges('folded')", READ("folded")},
    {"tree", "SELECT count(*) FROM tree('folded')", READ("folded")},
    {"frames", "SELECT count(*) FROM frames('folded') WHERE name = 'none'", READ("folded")},
    {"index",
     "SELECT count(*) FROM (VALUES ('f1'), ('f2')) CROSS JOIN frames('folded') "
     "ON name = column1",
     READ("folded")},
    RESHAPING("by=file"),
    RESHAPING("focus=f.*1$ hide=b"),
    {"one match", "SELECT count(*) FROM nodes('one name', 'hide=a*[0-9]')", READ("one name")},
    RESHAPING("invert=1 recursion=collapse"),
    {"stacks=estimate", "SELECT count(*) FROM samples('callgrind', 'stacks=estimate')",
     READ("callgrind")},
    {"prof_diff", "SELECT count(*) FROM prof_diff('folded', 'renamed')",
     READ("folded") ";" READ("renamed")},
    {"prof_diff of runs", "SELECT count(*) FROM prof_diff('many', 'many/*1')", READ("many")},
    {"prof_trend", "SELECT sum(is_cause), max(spark) FROM prof_trend('many')", READ("many")},
    {"prof_gate", "SELECT count(*) FROM prof_gate('folded', 'renamed')",
     READ("folded") ";" READ("renamed")},
    WRITING("prof_folded", "stack, value"),
    WRITING("prof_pprof", "stack, value"),
    WRITING("prof_speedscope", "stack, value"),
    WRITING("prof_flamegraph", "stack, value"),
    WRITING("prof_flamegraph_diff", "stack, value, rowid"),
    WRITING("prof_dot", "stack, name, value"),
};

const size_t LONG_WORK_COUNT = COUNT_OF(LONG_WORK);

void write_long_inputs(int record_count, int file_count) {
    for (size_t i = 0; i < COUNT_OF(INPUTS); i++) {
        write_generated(INPUTS[i].path, record_count, INPUTS[i].sql);
    }
    write_directory("many", file_count);
}

sqlite3 *connect_for(const LongWork *work, int threads) {
    sqlite3 *db = open_connection(threads);
    if (work->setup) {
        execute(db, work->setup);
    }
    return db;
}

LongWork reading_of(const char *path, char sql[static LONG_WORK_SQL_SIZE]) {
    sqlite3_snprintf(LONG_WORK_SQL_SIZE, sql, "SELECT sum(total) FROM nodes(%Q)", path);
    return (LongWork){strrchr(path, '/') + 1, sql, NULL};
}
