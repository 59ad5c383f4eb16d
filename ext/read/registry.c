#include "read/registry.h"

/* A line for each Format. The table `formats` lists them in this order. */
// clang-format off
#define EACH_FORMAT(X) \
    X(racket_format) \
    X(racket_json_format) \
    X(racket_hash_format) \
    X(racket_contract_format) \
    X(racket_feature_format) \
    X(mlprof_format) \
    X(mlprof_dot_format) \
    X(cpuprofile_format) \
    X(heapprofile_format) \
    X(pprof_format) \
    X(speedscope_format) \
    X(callgrind_format) \
    X(perf_format) \
    X(perf_data_format) \
    X(trace_format) \
    X(gprof_format) \
    X(pstats_format) \
    X(pstats_table_format) \
    X(ghc_format) \
    X(ghc_json_format) \
    X(jfr_format) \
    X(austin_format) \
    X(austin_mojo_format) \
    X(stackprof_format) \
    X(stackprof_json_format) \
    X(rprof_format) \
    X(firefox_format) \
    X(gecko_format) \
    X(pyinstrument_format) \
    X(sample_format) \
    X(instruments_format) \
    X(xctrace_format) \
    X(bpftrace_format) \
    X(bcc_format) \
    X(dtrace_format) \
    X(otlp_format) \
    X(otlp_json_format) \
    X(massif_format) \
    X(dhat_format) \
    X(pprof_legacy_format) \
    X(pprof_legacy_cpu_format) \
    X(folded_format) \
    X(refused_simpleperf) \
    X(refused_art) \
    X(refused_vtune) \
    X(refused_nettrace) \
    X(refused_perfetto) \
    X(refused_pprof_raw) \
    X(refused_v8_log) \
    X(refused_gmon) \
    X(refused_mlmon) \
    X(refused_jslb)
// clang-format on

#define DECLARE(format) extern const Format format;
#define ADDRESS(format) &(format),

EACH_FORMAT(DECLARE)

static const Format *const FORMATS[] = {EACH_FORMAT(ADDRESS)};

size_t format_count(void) {
    return COUNT_OF(FORMATS);
}

const Format *format_at(size_t index) {
    return FORMATS[index];
}

const Format *format_named(Text name) {
    for (size_t i = 0; i < format_count(); i++) {
        if (FORMATS[i]->read && text_is(name, FORMATS[i]->name)) {
            return FORMATS[i];
        }
    }
    return NULL;
}
