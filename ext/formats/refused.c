/* Formats that we know and do not read, each with a way to convert it. */
#include "read/format.h"
#include "syntax/protobuf.h"

#define STARTS_WITH(probe, literal)                                                                \
    text_equal(text_head((probe)->head, sizeof(literal) - 1), (Text){literal, sizeof(literal) - 1})

enum {
    HEADING_SIZE = 2 * KIB,
    PERFETTO_PACKET = 1,       /* the only field of a trace */
    PERFETTO_SEQUENCE_ID = 10, /* of a packet */
    PERFETTO_PACKETS_TRIED = 8,
};

static bool heading_has(const Probe *probe, const char *text) {
    return text_find(text_head(probe->head, HEADING_SIZE), text) != NULL;
}

static Bid bid_simpleperf(const Probe *probe) {
    return strong_bid_if(STARTS_WITH(probe, "SIMPLEPERF\1\0") ||
                         (STARTS_WITH(probe, "Cmdline: ") && heading_has(probe, "\nArch: ") &&
                          heading_has(probe, "\nEvent: ")));
}

const Format refused_simpleperf = {
    .name = "simpleperf",
    .syntax = SYNTAX_BINARY,
    .bid = bid_simpleperf,
    .advice = "this is a report of simpleperf; convert its recording with simpleperf's script: "
              "pprof_proto_generator.py -i perf.data -o profile.pb",
};

/* A streamed trace starts with its binary part, whose version has two bytes. */
static Bid bid_art(const Probe *probe) {
    Text head = probe->head;
    return strong_bid_if((STARTS_WITH(probe, "*version\n") && heading_has(probe, "\nclock=")) ||
                         (text_take_prefix(&head, "SLOW") && head.len > 1 && !head.ptr[1]));
}

const Format refused_art = {
    .name = "art",
    .syntax = SYNTAX_BINARY,
    .bid = bid_art,
    .advice = "this is a method trace of Android's ART; open it in the Firefox Profiler and "
              "download it from there",
};

static Bid bid_vtune(const Probe *probe) {
    Text head = probe->head;
    (void)text_take_prefix(&head, "\xEF\xBB\xBF");
    (void)text_take_prefix(&head, "\"");
    if (!text_take_prefix(&head, "Function")) {
        return NO_BID;
    }
    bool has_stacks = text_take_prefix(&head, " Stack");
    (void)text_take_prefix(&head, "\"");
    Text heads = NO_TEXT;
    (void)text_take_field(&head, '\n', &heads);
    return strong_bid_if(
        heads.len && text_find_char(text_of(",;\t"), heads.ptr[0]) &&
        text_find(heads, "CPU Time") &&
        (has_stacks || text_find(heads, "CPU Time:") || text_find(heads, "Function (Full)")));
}

const Format refused_vtune = {
    .name = "vtune",
    .syntax = SYNTAX_BINARY,
    .bid = bid_vtune,
    .advice = "this is a CSV report of VTune; convert a top-down report with FlameGraph's "
              "script: stackcollapse-vtune.pl report.csv > stacks.folded",
};

static Bid bid_nettrace(const Probe *probe) {
    return strong_bid_if(STARTS_WITH(probe, "Nettrace\x14\0\0\0") ||
                         STARTS_WITH(probe, "Nettrace\0\0\0\0"));
}

const Format refused_nettrace = {
    .name = "nettrace",
    .syntax = SYNTAX_BINARY,
    .bid = bid_nettrace,
    .advice = "this is a .nettrace file of .NET; convert it with: "
              "dotnet-trace convert FILE --format Speedscope",
};

/* It has no magic number: its first fields are well-formed packets, some with a sequence's id. */
static Bid bid_perfetto(const Probe *probe) {
    Text rest = probe->head;
    bool has_sequence = false;
    int count = 0;
    for (ProtoField packet; count < PERFETTO_PACKETS_TRIED && rest.len; count++) {
        ProtoScan scan = proto_scan_field(&rest, &packet);
        if (scan == PROTO_CUT && !probe->is_whole) {
            break;
        }
        if (scan != PROTO_WHOLE || packet.number != PERFETTO_PACKET || packet.type != PROTO_BYTES) {
            return NO_BID;
        }
        for (ProtoField field; packet.bytes.len;) {
            if (proto_scan_field(&packet.bytes, &field) != PROTO_WHOLE) {
                return NO_BID;
            }
            has_sequence |= field.number == PERFETTO_SEQUENCE_ID && field.type == PROTO_VARINT;
        }
    }
    return bid_at(has_sequence && count > 1 ? BID_FAIR : BID_NONE, NULL);
}

const Format refused_perfetto = {
    .name = "perfetto",
    .syntax = SYNTAX_BINARY,
    .bid = bid_perfetto,
    .advice = "this is a trace in Perfetto's protobuf; convert it with: "
              "traceconv json FILE trace.json, or for stack samples: traceconv profile --perf FILE",
};

static Bid bid_pprof_raw(const Probe *probe) {
    bool may_be = STARTS_WITH(probe, "PeriodType: ") || STARTS_WITH(probe, "Comment: ") ||
                  STARTS_WITH(probe, "Doc: ") || STARTS_WITH(probe, "Period: ");
    return strong_bid_if(may_be && heading_has(probe, "Period: ") &&
                         heading_has(probe, "\nSamples:"));
}

const Format refused_pprof_raw = {
    .name = "pprof-raw",
    .syntax = SYNTAX_BINARY,
    .bid = bid_pprof_raw,
    .advice = "this is the output of pprof -raw; read the profile that it was made from, or save "
              "that with: pprof -proto SOURCE > profile.pb.gz",
};

static Bid bid_v8_log(const Probe *probe) {
    return strong_bid_if(STARTS_WITH(probe, "v8-version,") ||
                         STARTS_WITH(probe, "Statistical profiling result from "));
}

const Format refused_v8_log = {
    .name = "v8-log",
    .syntax = SYNTAX_BINARY,
    .bid = bid_v8_log,
    .advice = "this comes from node --prof; record with node --cpu-prof instead, or open the "
              "output of node --prof-process --preprocess LOG in speedscope and export it",
};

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
