#include "long_work.h"

#define THEN " UNION ALL SELECT "
#define COMMA_BEFORE "iif(i = 1, '', ',')"
#define CALL_FRAME "\"callFrame\":{\"functionName\":\"f%d\",\"url\":\"a.js\",\"lineNumber\":1}"
#define RULE "printf('%.60c\n', '=')"

static const struct {
    const char *path;
    const char *sql;
} INPUTS[] = {
    {"folded", "SELECT printf('main;a%d;b%d;c%d;f%d (m%d.c:%d) %d\n', i % 7, i % 101, i % 1009, "
               "i / 3, i / 300, i / 3, i % 9 + 1) FROM n"},
    {"renamed", "SELECT printf('main;a%d;b%d;c%d;g%d (m%d.c:%d) %d\n', i % 7, i % 101, i % 1009, "
                "i / 3, i / 300, i / 3 + 2, i % 8 + 1) FROM n"},
    {"perf", "SELECT printf('job 7 %d.000001: 5 cycles:\n\t10 f%d+0x1 (/job)\n\t20 a%d+0x1 (/job)\n"
             "\t30 main+0x1 (/job)\n\n', i, i / 3, i % 101) FROM n"},
    {"one name", "SELECT printf('main;%.10000c 1\n', 'a')"},
    {"pprof", "SELECT prof_pprof(stack, value) FROM samples('folded')"},
    {"speedscope", "SELECT prof_speedscope(stack, value) FROM samples('folded')"},
    {"callgrind", "SELECT 'events: Ir\nfl=a.c\n'" THEN
                  "printf('fn=f%d\n1 1\ncfn=f%d\ncalls=1 1\n1 %d\ncfn=f%d\ncalls=1 1\n1 %d\n', i, "
                  "2 * i, count / i, 2 * i + 1, count / i) FROM n, size"},
    {"cpuprofile",
     "SELECT '{\"nodes\":['" THEN COMMA_BEFORE " || printf('{\"id\":%d," CALL_FRAME
     ",\"children\":[%s]}', i, i / 3, iif(2 * i < count, printf('%d,%d', 2 * i, 2 * i + 1), "
     "iif(2 * i = count, count, ''))) FROM n, size" THEN
     "'],\"startTime\":0,\"endTime\":1e9,\"samples\":['" THEN COMMA_BEFORE " || i FROM n" THEN
     "'],\"timeDeltas\":['" THEN COMMA_BEFORE " || 100 FROM n" THEN "']}'"},
    {"heapprofile",
     "SELECT printf('{\"head\":{" CALL_FRAME ",\"selfSize\":0,\"children\":[', 0)" THEN COMMA_BEFORE
     " || printf('{" CALL_FRAME ",\"selfSize\":8,\"children\":[]}', i) FROM n" THEN "']}}'"},
    {"trace", "SELECT '['" THEN COMMA_BEFORE " || printf('{\"ph\":\"X\",\"pid\":1,\"tid\":%d,"
              "\"ts\":%d,\"dur\":1,\"name\":\"f%d\"}\n', i % 4, i * 7919 % 100000007, i / 3) "
              "FROM n" THEN "']'"},
    {"racket", "SELECT printf('Profiling results\n-----------------\n  Total cpu time observed: "
               "%dms (out of %dms)\n  Number of samples taken: %d (once every 1ms)\n\n', count, "
               "count, count) || " RULE " || 'Idx  Total  Self  Name+src  Local%\n' || " RULE
               " FROM size" THEN "printf('[%d] 1(0.0%%) 1(0.0%%) f%d a.rkt:%d:0\n%.60c\n', i, i, "
               "i, '-') FROM n"},
    {"racket-json",
     "SELECT '{\"cpu_time\":1,\"nodes\":[{\"callees\":[],\"callers\":[],\"id\":false,\"self\":0,"
     "\"src\":false,\"total\":0}'" THEN
     "printf(',{\"callees\":[],\"callers\":[],\"id\":\"f%d\",\"self\":1,\"src\":\"a.rkt:1:0\","
     "\"thread_ids\":[0],\"total\":1}', i) FROM n" THEN
     "printf('],\"sample_number\":1,\"thread_times\":[],\"total_time\":%d}', count) FROM size"},
    {"gprof", "SELECT 'index % time    self  children    called     name\n'" THEN
              "printf('                0.01    0.00       1/1           f%d [%d]\n[%d]      0.0    "
              "0.01    0.00       1         f%d [%d]\n%.47c\n', i / 2 + 1, i / 2 + 1, i, i, i, "
              "'-') FROM n"},
    {"pstats", "SELECT '  9 function calls in 9.000 seconds\n\n   ncalls  tottime  percall  "
               "cumtime  percall filename:lineno(function)\n'" THEN
               "printf('  1  0.001  0.001  0.001  0.001 a.py:%d(f%d)\n', i, i) FROM n"},
    {"ghc", "SELECT '\tMon Mar  7 09:30 2011 Time and Allocation Profiling Report  (Final)\n\n"
            "\ttotal time  = 1.00 secs   (50 ticks @ 20 ms)\n\ttotal alloc = 2,000 bytes\n\n"
            "COST CENTRE MODULE  no.  entries  %time %alloc   %time %alloc\n\n"
            "MAIN        MAIN    1  0  100.0  100.0  100.0  100.0\n'" THEN
            "printf(' f%-9d Main    %d  1  0.0  0.0  0.0  0.0\n', i, i + 1) FROM n"},
    {"mlprof", "SELECT '6.50 seconds of CPU time (1.50 seconds GC)\nfunction   cur\n"
               "--------- -----\n'" THEN "printf('f%-8d  0.1%%\n', i) FROM n"},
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
    READING("folded"),
    READING("perf"),
    READING("pprof"),
    READING("speedscope"),
    READING("callgrind"),
    READING("cpuprofile"),
    READING("heapprofile"),
    READING("trace"),
    READING("racket"),
    READING("racket-json"),
    READING("gprof"),
    READING("pstats"),
    READING("ghc"),
    READING("mlprof"),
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
