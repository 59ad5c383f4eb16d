/* Formats that we know and do not read, each with a way to convert it. */
#include "read/format.h"

#define STARTS_WITH(probe, literal)                                                                \
    text_equal(text_head((probe)->head, sizeof(literal) - 1), (Text){literal, sizeof(literal) - 1})

static Bid bid_gmon(const Probe *probe) {
    return strong_bid_if(STARTS_WITH(probe, "gmon\1\0\0\0") || STARTS_WITH(probe, "gmon\0\0\0\1"));
}

const Format refused_gmon = {
    .name = "gmon",
    .syntax = SYNTAX_BINARY,
    .bid = bid_gmon,
    .advice = "this is gprof's raw data, which has no symbols; convert it with: "
              "gprof PROGRAM gmon.out > gprof.txt",
};

static Bid bid_mlmon(const Probe *probe) {
    return strong_bid_if(STARTS_WITH(probe, "MLton prof\n"));
}

const Format refused_mlmon = {
    .name = "mlmon",
    .syntax = SYNTAX_BINARY,
    .bid = bid_mlmon,
    .advice = "this is MLton's raw data, which has no names; convert it with: "
              "mlprof -raw true -show-line true PROGRAM mlmon.out > mlprof.txt",
};

/* The words 0, 3, 0: of 64 and 32 bits, in both byte orders. */
static bool is_gperftools_cpu(const Probe *probe) {
    return STARTS_WITH(probe, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0") ||
           STARTS_WITH(probe, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0") ||
           STARTS_WITH(probe, "\0\0\0\0\3\0\0\0\0\0\0\0") ||
           STARTS_WITH(probe, "\0\0\0\0\0\0\0\3\0\0\0\0");
}

/* "heap profile: 12: 3456 [ 78: 9012] @ heapprofile" */
static bool is_gperftools_heap(Text head) {
    Text line;
    return text_take_prefix(&head, "heap profile:") && text_take_field(&head, '\n', &line) &&
           text_find(line, "] @ ");
}

static Bid bid_gperftools(const Probe *probe) {
    return strong_bid_if(is_gperftools_cpu(probe) || is_gperftools_heap(probe->head));
}

const Format refused_gperftools = {
    .name = "gperftools",
    .syntax = SYNTAX_BINARY,
    .bid = bid_gperftools,
    .advice = "this is gperftools' own format, which has no symbols; convert it with: "
              "pprof -proto PROGRAM FILE > profile.pb.gz",
};

static Bid bid_jslb(const Probe *probe) {
    return strong_bid_if(text_starts_with(probe->head, "\xdc\xdfJSLB"));
}

const Format refused_jslb = {
    .name = "jslb",
    .syntax = SYNTAX_BINARY,
    .bid = bid_jslb,
    .advice = "this is the Firefox Profiler's binary form, .jslb; save the profile as .json or "
              ".json.gz",
};
