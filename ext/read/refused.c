#include "read/refused.h"

#define BYTES(literal)                                                                             \
    { literal, sizeof(literal) - 1 }

static const char PERF_DATA[] = "this is perf's binary recording, which has no symbols; convert it "
                                "with: perf script -i perf.data > perf.txt";
static const char GMON_OUT[] = "this is gprof's raw data, which has no symbols; convert it with: "
                               "gprof PROGRAM gmon.out > gprof.txt";
static const char MLMON_OUT[] = "this is MLton's raw data, which has no names; convert it with: "
                                "mlprof -raw true -show-line true PROGRAM mlmon.out > mlprof.txt";
static const char JFR[] = "this is a Java Flight Recorder (JFR) file; convert it with "
                          "async-profiler's: jfrconv --cpu -o collapsed in.jfr out.folded";
static const char GPERFTOOLS[] = "this is gperftools' own format, which has no symbols; convert it "
                                 "with: pprof -proto PROGRAM FILE > profile.pb.gz";
static const char FIREFOX[] = "this is a Firefox Profiler file; open it in speedscope and export "
                              "it from there, or record with perf or as a Chrome trace";

static const struct {
    Text start;
    const char *message;
} MAGIC_NUMBERS[] = {
    {BYTES("PERFILE2"), PERF_DATA},
    {BYTES("2ELIFREP"), PERF_DATA},
    {BYTES("PERFFILE"), PERF_DATA},
    {BYTES("gmon\1\0\0\0"), GMON_OUT},
    {BYTES("gmon\0\0\0\1"), GMON_OUT},
    {BYTES("MLton prof\n"), MLMON_OUT},
    {BYTES("FLR\0"), JFR},
    /* The words 0, 3, 0: of 64 and 32 bits, in both byte orders. */
    {BYTES("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), GPERFTOOLS},
    {BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0"), GPERFTOOLS},
    {BYTES("\0\0\0\0\3\0\0\0\0\0\0\0"), GPERFTOOLS},
    {BYTES("\0\0\0\0\0\0\0\3\0\0\0\0"), GPERFTOOLS},
};

/* "heap profile: 12: 3456 [ 78: 9012] @ heapprofile" */
static bool is_gperftools_heap(Text head) {
    Text line;
    return text_take_prefix(&head, "heap profile:") && text_take_field(&head, '\n', &line) &&
           text_find(line, "] @ ");
}

static _Noreturn void refuse(Task *task, const char *message) {
    /* In a directory such a file often lies beside its converted form, so it is only skipped. */
    task_fail_at(task, FAULT_NOT_PROFILE, NO_POSITION, "%s", message);
}

void refuse_known_bytes(Task *task, Text head) {
    for (size_t i = 0; i < COUNT_OF(MAGIC_NUMBERS); i++) {
        Text start = MAGIC_NUMBERS[i].start;
        if (text_equal(text_head(head, start.len), start)) {
            refuse(task, MAGIC_NUMBERS[i].message);
        }
    }
    if (is_gperftools_heap(head)) {
        refuse(task, GPERFTOOLS);
    }
}

void refuse_known_json(Task *task, const JsonOutline *outline) {
    bool has_gecko_meta = json_outline_has(outline, 2, "preprocessedProfileVersion") ||
                          json_outline_has(outline, 2, "stackwalk");
    bool has_gecko_threads =
        json_outline_has(outline, 1, "threads") && json_outline_has(outline, 3, "stackTable");
    if ((json_outline_has(outline, 1, "meta") && has_gecko_meta) || has_gecko_threads) {
        refuse(task, FIREFOX);
    }
}
