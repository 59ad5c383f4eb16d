#include "silent_cuts.h"

Text kept_of_line(const SilentCut *cut) {
    const char *newline = text_find_last_char(cut->kept, '\n');
    return newline ? text_between(newline + 1, text_end(cut->kept)) : cut->kept;
}

Text lost_of_line(const SilentCut *cut) {
    const char *newline = text_find_char(cut->lost, '\n');
    return newline ? text_between(cut->lost.ptr, newline) : cut->lost;
}

static bool is_blank(Text text) {
    return !text_trim(text).len;
}

static bool is_between_lines(const SilentCut *cut) {
    return is_blank(kept_of_line(cut)) || is_blank(lost_of_line(cut));
}

static bool loses_whole_lines(const SilentCut *cut) {
    return is_between_lines(cut) && !cut->changes_a_row;
}

static bool is_in_brackets(const SilentCut *cut) {
    Text kept = kept_of_line(cut);
    const char *open = text_find_last_char(kept, '(');
    return open && !text_find_char(text_between(open, text_end(kept)), ')');
}

static bool is_taken_for_folded(const SilentCut *cut) {
    return cut->read_as == format_named(text_of("folded")) && cut->samples_left <= 2;
}

static bool ends_in_number(const SilentCut *cut) {
    Text kept = text_trim(kept_of_line(cut));
    return kept.len && is_digit(kept.ptr[kept.len - 1]);
}

static bool is_between_parts(const SilentCut *cut) {
    const char *totals = NULL;
    for (Text rest = cut->kept; text_find(rest, "\ntotals:");) {
        totals = text_find(rest, "\ntotals:") + 1;
        rest = text_between(totals, text_end(rest));
    }
    return totals && !text_find(text_between(totals, text_end(cut->kept)), "\npart:");
}

static bool is_after_early_summary(const SilentCut *cut) {
    return text_find(cut->kept, "\nsummary:") && !text_find_char(kept_of_line(cut), '=');
}

static bool is_in_flat_name(const SilentCut *cut) {
    return !text_find(cut->kept, "granularity") && !is_in_brackets(cut) &&
           text_find_char(kept_of_line(cut), '.');
}

static bool is_before_graph(const SilentCut *cut) {
    return is_between_lines(cut) && !text_find(cut->kept, "Call graph");
}

static bool is_before_index(const SilentCut *cut) {
    return loses_whole_lines(cut) && text_starts_with(text_trim_start(cut->lost), "Index by");
}

static bool is_in_last_names_of_index(const SilentCut *cut) {
    return !cut->changes_a_row && text_find(cut->kept, "Index by") && !is_in_brackets(cut) &&
           (!text_find_char(text_trim_end(cut->lost), '\n') || text_find(cut->kept, "   ("));
}

static bool is_in_first_sample(const SilentCut *cut) {
    return cut->samples_left == 0 || (cut->samples_left == 1 && !is_in_brackets(cut));
}

static bool is_in_last_field(const SilentCut *cut) {
    Text lost = lost_of_line(cut);
    return !is_in_brackets(cut) && !text_find(lost, "(/") && !text_find(lost, "([");
}

static bool is_between_events(const SilentCut *cut) {
    return is_between_lines(cut) || text_is(lost_of_line(cut), ",");
}

/* docs/damage.md tells users of each of these. */
static const struct {
    const char *format;
    bool (*applies)(const SilentCut *cut);
    const char *excuse;
} EXCUSES[] = {
    {"callgrind", is_between_parts, "between two parts"},
    {"callgrind", is_after_early_summary, "in {main}, below the summary of an old Xdebug"},
    {"folded", is_between_lines, "between two lines"},
    {"folded", ends_in_number, "where what is left ends in a number"},
    {"ghc", loses_whole_lines, "above last rows that round to 0.0%"},
    {"gprof", is_before_graph, "above last flat rows with next to no time, or between the tables"},
    {"gprof", is_in_flat_name, "in the name of such a row"},
    {"gprof", is_before_index, "above the index"},
    {"gprof", is_in_last_names_of_index,
     "in the last name of the index, or where -qNAME has hidden entries"},
    {"mlprof", loses_whole_lines, "between two rows"},
    {"perf", is_taken_for_folded, "so early that a name and a number are left"},
    {"perf", is_between_lines, "between two lines"},
    {"perf", is_in_first_sample, "in or above the first sample"},
    {"perf", is_in_last_field, "in a last field that nothing closes"},
    {"pstats", loses_whole_lines, "above last rows with no calls"},
    {"racket", loses_whole_lines, "below a rule, with no call across it"},
    {"trace", is_between_events, "between two events of a bare array"},
};

const char *excuse_for(const SilentCut *cut) {
    for (size_t i = 0; i < COUNT_OF(EXCUSES); i++) {
        bool may_apply = cut->read_as == cut->format || EXCUSES[i].applies == is_taken_for_folded;
        if (may_apply && text_is(text_of(cut->format->name), EXCUSES[i].format) &&
            EXCUSES[i].applies(cut)) {
            return EXCUSES[i].excuse;
        }
    }
    return NULL;
}
