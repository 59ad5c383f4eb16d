/* One line of gprof's output, known by its shape, since headings can be cut off or translated. */
#include "formats/gprof/gprof.h"

#include "base/number.h"
#include "read/report_text.h"

#define FLAT_TITLE "Flat profile:"
#define PERIOD_START "Each sample counts as "
#define GRANULARITY_START "granularity: each sample hit covers "

enum {
    SHORTEST_RULE = 10,
    LONGEST_HEADING = 256,
};

bool gprof_take_index(Text *text, GprofName *name) {
    Text rest = *text;
    Text word = text_take_word(&rest);
    bool is_filtered = text_take_prefix(&word, "(");
    int64_t index;
    if (!(is_filtered || text_take_prefix(&word, "[")) || !take_unsigned(&word, &index) ||
        index > INT32_MAX || !text_is(word, is_filtered ? ")" : "]")) {
        return false;
    }
    name->index = index;
    name->is_filtered = is_filtered;
    *text = rest;
    return true;
}

/* False if other text stands before a whole cycle's name: that is a damaged column. */
static bool take_cycle(GprofName *name) {
    const char *start =
        text_ends_with(name->label, ">") ? text_find_last_char(name->label, '<') : NULL;
    if (!start) {
        return true;
    }
    Text mark = text_between(start, text_end(name->label));
    int64_t cycle;
    if (!text_take_prefix(&mark, "<cycle ") || !take_unsigned(&mark, &cycle)) {
        return true;
    }
    name->cycle = cycle;
    name->is_whole_cycle = start == name->label.ptr;
    name->label = text_trim_end(text_between(name->label.ptr, start));
    return name->is_whole_cycle || !text_find(mark, "whole");
}

/* No symbol starts with a digit: that is a column of a line which was cut. */
static bool parse_name(Text text, GprofName *name) {
    name->label = text_trim(text);
    Text before = name->label;
    Text last = text_take_last_word(&before);
    if (gprof_take_index(&last, name)) {
        name->label = text_trim_end(before);
        if (!take_cycle(name)) {
            return false;
        }
    }
    return name->is_whole_cycle || (name->label.len && !is_digit(name->label.ptr[0]));
}

/* "120", "120+421" or "120/541", if it is there. */
static void take_calls(Text *text, GprofLine *line) {
    Text rest = *text;
    Text word = text_take_word(&rest);
    int64_t calls;
    int64_t second = UNKNOWN;
    if (!take_unsigned(&word, &calls)) {
        return;
    }
    bool is_recursive = text_take_prefix(&word, "+");
    bool has_second = is_recursive || text_take_prefix(&word, "/");
    if (has_second ? !parse_unsigned(word, &second) : word.len > 0) {
        return;
    }
    line->calls = calls;
    *(is_recursive ? &line->recursive_calls : &line->callee_calls) = second;
    *text = rest;
}

static bool take_pct(Text *text, double *pct) {
    if (!report_take_thousandths(text, pct)) {
        return false;
    }
    *pct /= THOUSANDTHS;
    return true;
}

static bool take_times(Text *text, GprofLine *line) {
    Text rest = *text;
    double self;
    if (!report_take_thousandths(&rest, &self)) {
        return false;
    }
    /* VTune's children can be negative in a cycle. */
    bool is_negative = text_take_phrase(&rest, "-");
    if (!report_take_thousandths(&rest, &line->children)) {
        return false;
    }
    line->self = self;
    line->children = is_negative ? 0 - line->children : line->children;
    *text = rest;
    return true;
}

/* The index in front is cut to six characters, so the one after the name counts. */
static bool parse_primary(Text text, GprofLine *line) {
    Text front = text_take_word(&text);
    int64_t index;
    if (!text_take_prefix(&front, "[") || !take_unsigned(&front, &index) ||
        !take_pct(&text, &line->pct) || !take_times(&text, line)) {
        return false;
    }
    take_calls(&text, line);
    if (!parse_name(text, &line->name) || line->name.index == UNKNOWN) {
        return false;
    }
    return front.len ? text_is(front, "]") && index == line->name.index : index <= line->name.index;
}

static bool parse_arc(Text text, GprofLine *line) {
    take_calls(&text, line);
    return line->calls != UNKNOWN && parse_name(text, &line->name) && line->name.index != UNKNOWN;
}

/* BSD's gprof prints a percentage in place of the per-call columns of a function with no calls. */
static bool take_per_call(Text *text, GprofLine *line) {
    if (line->calls == 0 && text_take_phrase(text, "100.00%")) {
        return true;
    }
    return report_take_thousandths(text, &line->self_per_call) &&
           report_take_thousandths(text, &line->total_per_call);
}

static GprofKind parse_numbers(Text text, GprofLine *line) {
    double first;
    double second;
    if (!report_take_thousandths(&text, &first)) {
        return parse_arc(text, line) ? GPROF_ARC : GPROF_TEXT;
    }
    if (!report_take_thousandths(&text, &second)) {
        return GPROF_TEXT;
    }
    if (!report_take_thousandths(&text, &line->self)) {
        line->self = first;
        line->children = second;
        return parse_arc(text, line) ? GPROF_ARC : GPROF_TEXT;
    }
    line->pct = first / THOUSANDTHS;
    line->cumulative = second;
    take_calls(&text, line);
    bool is_row = (line->calls == UNKNOWN || take_per_call(&text, line)) &&
                  line->self <= line->cumulative && parse_name(text, &line->name);
    return is_row ? GPROF_FLAT_ROW : GPROF_TEXT;
}

/* "0.01 seconds." */
static bool parse_period(Text text, GprofLine *line) {
    Text number = text_take_word(&text);
    char mark = text_find_char(number, ',') ? ',' : '.';
    if (!take_real_with_mark(&number, mark, &line->period) || number.len) {
        return false;
    }
    line->period *= THOUSANDTHS;
    line->unit = text_trim(text);
    return text_take_suffix(&line->unit, ".") && line->unit.len && !text_find_char(line->unit, '.');
}

/* "2 byte(s) for 3.84% of 0.26 seconds" */
static bool parse_granularity(Text text, GprofLine *line) {
    if (!take_unsigned(&text, &line->bytes_per_hit)) {
        return false;
    }
    (void)text_take_word(&text);
    if (text_take_phrase(&text, "no time")) {
        line->cumulative = 0;
    } else if (text_take_phrase(&text, "for ")) {
        (void)text_take_word(&text);
        double total;
        if (text_take_phrase(&text, "of ") && report_take_thousandths(&text, &total) && text.len) {
            line->cumulative = total;
        }
    }
    return true;
}

/* "seconds seconds calls ms/call ms/call name" */
static bool parse_flat_heads(Text text, GprofLine *line) {
    if (!text_equal(text_take_word(&text), text_take_word(&text)) ||
        !text_take_phrase(&text, "calls ")) {
        return false;
    }
    line->unit = text_take_word(&text);
    (void)text_take_word(&text);
    return text_take_suffix(&line->unit, "/call") && text_is(text_trim(text), "name");
}

/* Xtensa's gprof: "cycles cycles calls /call /call name" */
static bool parse_counting_heads(Text text, GprofLine *line) {
    line->counted = text_take_word(&text);
    return text_equal(line->counted, text_take_word(&text)) &&
           text_take_phrase(&text, "calls /call /call name");
}

/* NAN for any other word. */
static double scale_of(Text word) {
    static const char *const SCALES[] = {"(K)", "(M)", "(G)", "(T)"};
    double scale = 1;
    for (size_t i = 0; i < COUNT_OF(SCALES); i++) {
        scale *= THOUSANDTHS;
        if (text_is(word, SCALES[i])) {
            return scale;
        }
    }
    return NAN;
}

static bool parse_scales(Text text, GprofLine *line) {
    double first = scale_of(text_take_word(&text));
    line->scale = first == scale_of(text_take_word(&text)) ? first : NAN;
    return !isnan(first);
}

/* GNU's, Xtensa's, or those of the traditional layout. */
static bool is_graph_heads(Text text) {
    return (text_take_phrase(&text, "index % time self children") ||
            text_take_phrase(&text, "index % self children") ||
            text_take_phrase(&text, "index %time self descend")) &&
           (text_ends_with(text, "name") || text_ends_with(text, "index"));
}

static bool is_vtune_heads(Text text) {
    return text_take_phrase(&text, "Index " GPROF_VTUNE_MARK) &&
           text_take_phrase(&text, "CPU Time:Self CPU Time:Children Name Index") && !text.len;
}

static bool is_rule(Text text) {
    return text.len >= SHORTEST_RULE && text_is_made_of(text, "-");
}

static GprofKind only_if(bool is_so, GprofKind kind) {
    return is_so ? kind : GPROF_TEXT;
}

static GprofKind parse_trimmed(Text text, GprofLine *line) {
    switch (text.ptr[0]) {
    case '[':
        return only_if(parse_primary(text, line), GPROF_PRIMARY);
    case '-':
        return only_if(is_rule(text), GPROF_RULE);
    case '<':
        return only_if(text_starts_with(text, "<spont"), GPROF_SPONTANEOUS);
    case 'F':
        return only_if(text_is(text, FLAT_TITLE), GPROF_FLAT_TITLE);
    case 'E':
        return only_if(text_take_prefix(&text, PERIOD_START) && parse_period(text, line),
                       GPROF_PERIOD);
    case 'n':
        return only_if(text_is(text, "no time accumulated"), GPROF_NO_TIME);
    case 't':
        return only_if(text_take_phrase(&text, "time ") && parse_flat_heads(text, line),
                       GPROF_FLAT_HEADS);
    case '%':
        return only_if(parse_counting_heads(text_from(text, 1), line), GPROF_FLAT_HEADS);
    case '(':
        return only_if(parse_scales(text, line), GPROF_SCALES);
    case 'g':
        return only_if(text_take_prefix(&text, GRANULARITY_START) && parse_granularity(text, line),
                       GPROF_GRANULARITY);
    case 'i':
        return only_if(is_graph_heads(text), GPROF_GRAPH_HEADS);
    case 'I':
        return is_vtune_heads(text)
                   ? GPROF_VTUNE_HEADS
                   : only_if(text_is(text, GPROF_INDEX_HEADING), GPROF_INDEX_TITLE);
    default:
        return is_digit(text.ptr[0]) ? parse_numbers(text, line) : GPROF_TEXT;
    }
}

void gprof_parse_line(Text text, GprofLine *line) {
    *line = (GprofLine){.name = {.cycle = UNKNOWN, .index = UNKNOWN},
                        .self = NAN,
                        .children = NAN,
                        .cumulative = NAN,
                        .self_per_call = NAN,
                        .total_per_call = NAN,
                        .calls = UNKNOWN,
                        .recursive_calls = UNKNOWN,
                        .callee_calls = UNKNOWN};
    text = text_trim(text);
    line->kind = text.len ? parse_trimmed(text, line) : GPROF_BLANK;
}

void gprof_parse_vtune_line(Text text, GprofLine *line) {
    gprof_parse_line(text, line);
    if (line->kind != GPROF_TEXT) {
        return;
    }
    text = text_trim(text);
    if (text_take_phrase(&(Text){text.ptr, text.len}, "----- -----")) {
        line->kind = GPROF_BLANK; /* the dashes below the heads */
        return;
    }
    (void)take_times(&text, line);
    line->name = (GprofName){.cycle = UNKNOWN, .index = UNKNOWN};
    if (parse_name(text, &line->name) && line->name.index != UNKNOWN) {
        line->kind = text_is(line->name.label, GPROF_NO_CALLER) ? GPROF_SPONTANEOUS : GPROF_ARC;
    }
}

bool gprof_row_follows(double cumulative, const GprofLine *row) {
    return fabs(row->cumulative - row->self - cumulative) <= GPROF_TIME_STEP;
}

static bool starts_with_heading(Text text) {
    Text rest = text_head(text, LONGEST_HEADING);
    (void)text_take_field(&rest, '\n', &text);
    GprofLine line;
    gprof_parse_line(text, &line);
    return line.kind == GPROF_PERIOD || line.kind == GPROF_GRANULARITY ||
           line.kind == GPROF_FLAT_HEADS || line.kind == GPROF_GRAPH_HEADS ||
           line.kind == GPROF_VTUNE_HEADS;
}

const char *gprof_find_heading(Text text) {
    static const char *const openings[] = {PERIOD_START, GRANULARITY_START, "time ",
                                           "% ",         "index ",          "Index "};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        Text rest = first ? text_between(text.ptr, first) : text;
        for (const char *at; (at = text_find(rest, openings[i]));) {
            if (starts_with_heading(text_between(at, text_end(text)))) {
                first = at;
                break;
            }
            rest = text_between(at + 1, text_end(rest));
        }
    }
    return first;
}

/* Without headings, it takes an entry's line or two rows whose running sum is right. */
static Bid bid_on_rows(Text rest) {
    const char *first = NULL; /* of the lines since the last other text */
    double cumulative = NAN;
    for (Text text; report_take_long_line(&rest, &text);) {
        GprofLine line;
        gprof_parse_line(text, &line);
        if (line.kind == GPROF_BLANK) {
            continue;
        }
        if (!first || line.kind == GPROF_TEXT) {
            first = line.kind == GPROF_TEXT ? NULL : text.ptr;
        }
        bool is_row = line.kind == GPROF_FLAT_ROW && line.self > 0;
        if (line.kind == GPROF_PRIMARY || (is_row && gprof_row_follows(cumulative, &line))) {
            return bid_at(BID_FAIR, first);
        }
        cumulative = is_row ? line.cumulative : NAN;
    }
    return NO_BID;
}

/* The flat profile's title stands two lines above its first heading. NULL if it does not. */
static const char *title_above(Text head, const char *heading) {
    Text above = text_between(head.ptr, heading);
    for (int i = 0; i < 2; i++) {
        const char *newline = text_find_last_char(above, '\n');
        above = text_between(above.ptr, newline ? newline : above.ptr);
    }
    above = text_trim_end(above);
    return text_take_suffix(&above, FLAT_TITLE) ? text_end(above) : NULL;
}

Bid gprof_bid(const Probe *probe) {
    const char *heading = gprof_find_heading(probe->head);
    return heading ? (Bid){BID_STRONG, heading, title_above(probe->head, heading)}
                   : bid_on_rows(probe->head);
}
