/* What `python -m profiling.sampling` prints. Each time column has a unit of its own:
 *
 *     nsamples  sample%  tottime (ms)  cumul%  cumtime (s)  filename:lineno(function)
 *     300/1200     25.0       300.000   100.0        1.200  app.py:3(walk)
 */
#include "formats/pstats/sampling.h"

#include "base/number.h"
#include "read/report_text.h"

static const double PCT_ROUNDING = 0.050001;

static bool take_unit(Text *heads, double *ns_per_thousandth) {
    static const char *const UNITS[] = {"(\xce\xbcs)", "(ms)", "(s)"};
    double ns = 1;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (text_take_phrase(heads, UNITS[i])) {
            *ns_per_thousandth = ns;
            return true;
        }
        ns *= THOUSANDTHS;
    }
    return false;
}

bool pstats_parse_sampling_heads(Text line, PstatsSampling *sampling) {
    Cost units;
    if (!text_take_phrase(&line, PSTATS_SAMPLES_MARK "sample% tottime") ||
        !take_unit(&line, &units.self) || !text_take_phrase(&line, "cumul% cumtime") ||
        !take_unit(&line, &units.total) || !text_is(text_trim(line), "filename:lineno(function)")) {
        return false;
    }
    *sampling = (PstatsSampling){.ns_per_thousandth = units};
    return true;
}

/* A percentage has one decimal, which tells these rows from those of print_stats. */
static bool take_share(Text *row, PstatsShare *share) {
    Text pct = text_take_word(row);
    const char *point = text_find_char(pct, '.');
    if (!point || text_end(pct) - point != 2 || !report_take_thousandths(&pct, &share->pct)) {
        return false;
    }
    share->pct /= THOUSANDTHS;
    return report_take_thousandths(row, &share->thousandths);
}

bool pstats_take_shares(Text *row, PstatsShares *shares) {
    return take_unsigned(row, &shares->self.samples) && text_take_prefix(row, "/") &&
           take_unsigned(row, &shares->total.samples) && take_share(row, &shares->self) &&
           take_share(row, &shares->total);
}

Cost pstats_add_shares(Task *task, PstatsSampling *sampling, const PstatsShares *shares) {
    add_calls(task, &sampling->self_samples, shares->self.samples);
    if (shares->total.samples > sampling->largest.samples) {
        sampling->largest = shares->total;
    }
    return (Cost){shares->self.thousandths * sampling->ns_per_thousandth.self,
                  shares->total.thousandths * sampling->ns_per_thousandth.total};
}

/* The table stops at 15 rows without saying so, and "Captured N samples" counts failed attempts
 * too. So the largest share tells whether there are more samples than the rows show. */
void pstats_state_sampled_total(const PstatsSampling *sampling, Metric *metric) {
    const PstatsShare *largest = &sampling->largest;
    double part = (double)largest->samples;
    double all = fmax((double)sampling->self_samples, part);
    if (!largest->samples || largest->pct == 0) {
        metric_state_total(metric, NAN);
        return;
    }
    if (PERCENT * part / all > largest->pct + PCT_ROUNDING) {
        all = round(PERCENT * part / largest->pct);
    }
    double ns = largest->thousandths * sampling->ns_per_thousandth.total;
    metric_state_total(metric, ns * all / part);
    metric->samples_taken = is_whole(all) ? (int64_t)all : UNKNOWN;
}
