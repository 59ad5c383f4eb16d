/* Joins gprof's flat profile to its call graph, checks that both are whole, and fills the model. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/gprof/gprof.h"
#include "read/report_text.h"

/* gprof's own percentages miss 100 by this much, and by their rounding. */
static const double PCT_SLACK = 0.5;
static const double PCT_ROUNDING = 0.05;

typedef struct {
    Text name;
    Text file;
    int32_t line;
    Text address; /* with -l */
} GprofSource;

/* The index by name: columns of "[12] name (file)". It alone tells static functions' files. */

enum {
    FIRST_TOUCHING_INDEX = 1000 /* it fills its column, and may have no space before it */
};

static void note_listed_functions(GprofReport *report, Text text) {
    while (text.len) {
        GprofName name;
        if (!gprof_take_index(&text, &name)) {
            (void)text_take_word(&text);
            continue;
        }
        uint32_t id = id_map_get(&report->function_by_index, (uint64_t)name.index);
        if (id != NO_ID && text_trim(text).len) {
            report->functions.items[id].is_in_index = true;
        }
    }
}

/* "(press.c)", after the name of a static function. */
static void take_file(GprofReport *report, Text *text, GprofFunction *function) {
    Text rest = *text;
    GprofName next;
    if (gprof_take_index(&rest, &next) || !text_take_prefix(&rest, " (")) {
        return;
    }
    const char *start = rest.ptr;
    while (rest.len) {
        Text word = text_take_word(&rest);
        if (text_take_suffix(&word, ")")) {
            function->file =
                profile_optional_string(report->profile, text_between(start, text_end(word)));
            break;
        }
    }
    *text = rest;
}

bool gprof_read_index_line(GprofReport *report, Text text) {
    Text rest = text;
    GprofName name;
    if (!gprof_take_index(&rest, &name)) {
        return false;
    }
    note_listed_functions(report, text);
    while (text.len) {
        if (!gprof_take_index(&text, &name)) {
            (void)text_take_word(&text);
            continue;
        }
        report->is_filtered |= name.is_filtered;
        uint32_t id = id_map_get(&report->function_by_index, (uint64_t)name.index);
        if (id == NO_ID) {
            continue;
        }
        GprofFunction *function = &report->functions.items[id];
        Text label = strings_text(&report->labels, function->label);
        text = text_trim_start(text);
        if (!text_equal(text_head(text, label.len), label)) {
            break;
        }
        text = text_from(text, label.len);
        take_file(report, &text, function);
    }
    return true;
}

/* gprof lists every function that was called. */
static void check_index(const GprofReport *report) {
    if (!report->has_index || report->last_index >= FIRST_TOUCHING_INDEX) {
        return;
    }
    for (size_t i = 0; i < report->functions.count; i++) {
        const GprofFunction *function = &report->functions.items[i];
        if (function->calls > 0 && !function->is_in_index) {
            profile_warn(report->profile, report->last_line,
                         "the index below this line lacks '%.*s'; it is cut off, and static "
                         "functions may lack their file",
                         QUOTED(strings_text(&report->labels, function->label)));
            return;
        }
    }
}

/* Joining the tables. */

/* Takes apart "name (file:12)" and "name (file:12 @ 11fd)". */
static GprofSource source_of(Text label) {
    GprofSource plain = {.name = label, .line = NO_LINE};
    const char *bracket = text_find_opening_bracket(label);
    Text rest = bracket ? text_between(bracket + 1, text_end(label) - 1) : NO_TEXT;
    const char *colon = text_find_last_char(rest, ':');
    if (!colon) {
        return plain;
    }
    Text place = text_between(colon + 1, text_end(rest));
    int64_t line;
    if (!take_unsigned(&place, &line) || (place.len && !text_take_prefix(&place, " @ "))) {
        return plain;
    }
    Text name = text_between(label.ptr, bracket);
    if (!text_take_suffix(&name, " ") || !name.len) {
        return plain;
    }
    return (GprofSource){name, text_between(bracket + 1, colon), to_known_line(line), place};
}

static GprofSource function_source(const GprofReport *report, const GprofFunction *function) {
    return source_of(strings_text(&report->labels, function->label));
}

/* With -l the rows are lines, and the call graph has counts but no true times. */
static bool is_by_line(const GprofReport *report) {
    return report->functions.count && function_source(report, report->functions.items).address.len;
}

static void merge_row(GprofFunction *function, GprofFunction *row) {
    function->has_flat_row = true;
    function->self = row->self;
    function->self_pct = row->self_pct;
    function->self_per_call = row->self_per_call;
    function->total_per_call = row->total_per_call;
    if (function->calls == UNKNOWN) {
        function->calls = row->calls;
    }
    row->label = NO_STRING;
}

static uint64_t key_of_calls(const GprofFunction *function) {
    uint64_t calls = function->calls > 0 ? (uint64_t)function->calls : 0;
    return hash_mix(hash_mix(0, function->label), calls);
}

/* Static functions share names, and a flat row has no index, so the numbers tell them apart. Those
 * that agree in these too can be taken in any order. */
static uint64_t key_of_numbers(const GprofFunction *function) {
    return hash_mix(key_of_calls(function), hash_bytes(&function->self, sizeof function->self));
}

static uint64_t key_of_label(const GprofFunction *function) {
    return function->label;
}

static uint64_t key_of_index(const GprofFunction *function) {
    return hash_mix(hash_mix(0, function->label), (uint64_t)function->index);
}

/* Merges each flat row that is left into a function with the same key. */
static void merge_rows_by(GprofReport *report, uint64_t (*key_of)(const GprofFunction *),
                          bool must_be_only) {
    GprofFunction *functions = report->functions.items;
    IdMap first = {0};
    uint32_t *next = HEAP_ARRAY(report->heap, uint32_t, report->functions.count);
    for (uint32_t id = (uint32_t)report->functions.count; id-- > 0;) {
        task_step(heap_task(report->heap));
        if (!functions[id].has_flat_row) {
            uint32_t *head = id_map_at(report->heap, &first, key_of(&functions[id]));
            next[id] = *head;
            *head = id;
        }
    }
    for (size_t i = 0; i < report->flat_rows.count; i++) {
        task_step(heap_task(report->heap));
        GprofFunction *row = &report->flat_rows.items[i];
        uint32_t id = row->label == NO_STRING ? NO_ID : id_map_get(&first, key_of(row));
        if (id != NO_ID && !(must_be_only && next[id] != NO_ID)) {
            *id_map_at(report->heap, &first, key_of(row)) = next[id];
            merge_row(&functions[id], row);
        }
    }
    id_map_free(report->heap, &first);
}

static void join_flat_rows(GprofReport *report) {
    if (report->functions.count && report->flat_rows.count) {
        if (report->flat_rows.items[0].index != UNKNOWN) {
            merge_rows_by(report, key_of_index, true);
        }
        merge_rows_by(report, key_of_numbers, false);
        merge_rows_by(report, key_of_label, true);
    }
    for (size_t i = 0; i < report->flat_rows.count; i++) {
        GprofFunction row = report->flat_rows.items[i];
        if (row.label == NO_STRING) {
            continue;
        }
        if (row.index == UNKNOWN ||
            id_map_get(&report->function_by_index, (uint64_t)row.index) != NO_ID) {
            row.index = ++report->last_index;
        }
        *id_map_at(report->heap, &report->function_by_index, (uint64_t)row.index) =
            (uint32_t)report->functions.count;
        array_append(report->heap, &report->functions, row);
    }
}

/* The most that the printed percentages can stand for. */
static double flat_pct(const GprofReport *report) {
    double pct = 0;
    for (size_t i = 0; i < report->flat_rows.count; i++) {
        const GprofFunction *row = &report->flat_rows.items[i];
        pct += row->self_pct + (row->self > 0 ? PCT_ROUNDING : 0);
    }
    return pct;
}

static bool is_flat_whole(const GprofReport *report) {
    double pct = flat_pct(report);
    bool has_no_time = report->has_no_time || (report->flat_rows.count && pct == 0);
    return report->has_flat && !report->has_gap && (has_no_time || pct >= PERCENT - PCT_SLACK);
}

static bool check_flat_is_whole(const GprofReport *report) {
    if (is_flat_whole(report)) {
        return true;
    }
    if (report->has_flat && !report->has_gap) {
        profile_lose(report->profile, report->last_line,
                     "the flat profile's rows add up to only %d%%; the rest is cut off",
                     (int)flat_pct(report));
    }
    return false;
}

/* gprof prints an entry for every function that was called or sampled, unless told not to. Its own
 * mcount is sampled, but has none. */
static bool lacks_entry(const GprofReport *report, const GprofFunction *function) {
    if (function->has_entry || function->is_filtered) {
        return false;
    }
    if (function->is_called) {
        return true;
    }
    return !report->is_filtered && function->has_flat_row &&
           (function->calls > 0 || (function->self > 0 && !report->has_index));
}

static void check_graph_is_whole(const GprofReport *report, bool has_flat_total) {
    double self = 0;
    double rounding = GPROF_TIME_STEP / 2.0;
    for (size_t i = 0; i < report->functions.count; i++) {
        const GprofFunction *function = &report->functions.items[i];
        if (lacks_entry(report, function)) {
            profile_lose(report->profile, function->line,
                         "the call graph has no entry for '%.*s'; it is cut off or an excerpt",
                         QUOTED(strings_text(&report->labels, function->label)));
            return;
        }
        if (function->self > 0) {
            self += function->self;
            rounding += GPROF_TIME_STEP / 2.0;
        }
    }
    if (!has_flat_total && !report->is_filtered && self + rounding < report->graph_total) {
        profile_lose(report->profile, report->last_line,
                     "the call graph's entries add up to less than its total; some are missing");
    }
}

static size_t count_called(const GprofFunctions *functions) {
    size_t count = 0;
    for (size_t i = 0; i < functions->count; i++) {
        count += functions->items[i].calls > 0;
    }
    return count;
}

/* By line the graph has no times to add up, but it has an entry for each line that was called. */
static void check_graph_by_line_is_whole(const GprofReport *report) {
    if (!report->is_filtered && !report->has_index &&
        count_called(&report->functions) < count_called(&report->flat_rows)) {
        profile_lose(report->profile, report->last_line,
                     "the call graph lacks entries for rows of the flat profile; it is cut off or "
                     "an excerpt");
    }
}

/* The profile. */

static Metric *add_metric(const GprofReport *report) {
    Text unit = strings_text(&report->labels, report->unit);
    if (unit.ptr ? text_is(unit, "seconds") : report->scale == 0) {
        return profile_add_metric(report->profile, text_of("time"), text_of("ms"));
    }
    bool is_count = unit.ptr && (text_is(unit, "cycles") || text_is(unit, "instructions"));
    Metric *metric = profile_add_metric(report->profile, unit.ptr ? unit : text_of("cost"),
                                        is_count ? text_of("count") : unit);
    metric->divisor *= THOUSANDTHS;
    metric->multiplier *= report->scale > 0 ? report->scale : 1;
    return metric;
}

static void set_total(const GprofReport *report, Metric *metric, bool has_flat_total) {
    if (has_flat_total) {
        metric_state_total(metric, report->cumulative);
    } else if (!isnan(report->graph_total) || report->profile->warnings.count ||
               report->is_filtered) {
        metric_state_total(metric, report->graph_total);
    }
    /* With a finer period, two decimals are too few to count the samples. */
    if (report->period >= GPROF_TIME_STEP) {
        metric->counting = COUNT_BY_PERIOD;
        metric->period = report->period;
        double samples = round(metric->total / report->period);
        metric->samples_taken = is_whole(samples) ? (int64_t)samples : UNKNOWN;
    }
}

static void put_count(Buffer *json, const char *key, int64_t count) {
    if (count != UNKNOWN) {
        json_put_integer_member(json, key, count);
    }
}

static StringId describe_function(const GprofReport *report, const GprofFunction *function,
                                  Text address, Buffer *json) {
    json->len = 0;
    put_count(json, "cycle", function->cycle);
    put_count(json, "recursive_calls", function->recursive_calls);
    json_put_known_member(json, "self_per_call",
                          function->self_per_call / report->per_call_divisor);
    json_put_known_member(json, "total_per_call",
                          function->total_per_call / report->per_call_divisor);
    if (function->is_spontaneous) {
        json_put_key(json, text_of("spontaneous"));
        buffer_add_string(json, "true");
    }
    if (address.len) {
        json_put_string_member(json, "address", address);
    }
    return profile_string(report->profile, json_end_object(json));
}

/* Two rounded numbers can add up to a little more than the whole. */
static double sum_within_total(const Metric *metric, double self, double children) {
    double sum = self + children;
    bool is_rounding =
        metric->total_is_stated && sum > metric->total && sum <= metric->total + GPROF_TIME_STEP;
    return is_rounding ? fmax(metric->total, self) : sum;
}

static void add_functions(const GprofReport *report, Metric *metric, bool has_graph_times) {
    Profile *profile = report->profile;
    Buffer json = {.heap = report->heap};
    for (size_t i = 0; i < report->functions.count; i++) {
        task_step(heap_task(report->heap));
        const GprofFunction *from = &report->functions.items[i];
        GprofSource source = function_source(report, from);
        Function function = function_named(profile_string(profile, source.name));
        function.file = source.file.len ? profile_string(profile, source.file) : from->file;
        function.line = source.line;
        function.id = from->index;
        function.calls = from->calls;
        add_calls(heap_task(report->heap), &function.calls, from->recursive_calls);
        function.extra = describe_function(report, from, source.address, &json);
        function.is_absent = !from->has_entry && !from->has_flat_row && !from->is_caller;
        FunctionId id = profile_add_function(profile, function);
        double total = has_graph_times ? sum_within_total(metric, from->self, from->children) : NAN;
        *metric_cost(profile, metric, id) = (Cost){from->self, total};
        if (metric->total_is_stated && isnan(metric->total)) {
            *metric_printed_pcts(profile, metric, id) =
                (Cost){from->self_pct, has_graph_times ? from->total_pct : NAN};
        }
    }
}

/* Each call is printed twice, under its caller and above its callee. */
static void add_edges(const GprofReport *report, Metric *metric, bool has_graph_times) {
    Profile *profile = report->profile;
    for (size_t i = 0; i < report->arcs.count; i++) {
        task_step(heap_task(report->heap));
        const GprofArc *arc = &report->arcs.items[i];
        EdgeId id = profile_intern_edge(profile, arc->caller, arc->callee);
        Edge *edge = &profile->edges.items[id];
        if (edge->calls != UNKNOWN && edge->calls != arc->calls) {
            const GprofFunction *callee = &report->functions.items[arc->callee];
            profile_warn(profile, callee->line,
                         "two entries disagree on the calls to '%.*s'; the later one is kept",
                         QUOTED(strings_text(&report->labels, callee->label)));
        }
        edge->calls = arc->calls;
        if (!has_graph_times) {
            continue;
        }
        *metric_edge_total(profile, metric, id) =
            sum_within_total(metric, arc->self, arc->children);
        /* A call into a cycle carries the time of all its members, not just the callee's. */
        if (report->functions.items[arc->callee].cycle != UNKNOWN && arc->callee_calls > 0) {
            edge->pct_of_callee = PERCENT * (double)arc->calls / (double)arc->callee_calls;
        }
    }
}

static void describe_cycles(const GprofReport *report, const Metric *metric) {
    Buffer *meta = &report->profile->meta;
    Buffer json = {.heap = report->heap};
    json_put_key(meta, text_of("cycles"));
    for (size_t i = 0; i < report->cycles.count; i++) {
        const GprofFunction *cycle = &report->cycles.items[i];
        json.len = 0;
        put_count(&json, "cycle", cycle->cycle);
        json_put_known_member(&json, "self", metric_scale(metric, cycle->self));
        json_put_known_member(&json, "total", metric_scale(metric, cycle->self + cycle->children));
        put_count(&json, "calls", cycle->calls);
        put_count(&json, "inner_calls", cycle->recursive_calls);
        buffer_add_char(meta, i ? ',' : '[');
        buffer_add(meta, json_end_object(&json));
    }
    buffer_add_char(meta, ']');
}

static void describe_report(const GprofReport *report, const Metric *metric) {
    Buffer *meta = &report->profile->meta;
    json_put_known_member(meta, "period", metric_scale(metric, report->period));
    put_count(meta, "bytes_per_hit", report->bytes_per_hit);
    if (report->cycles.count) {
        describe_cycles(report, metric);
    }
}

static void fill_profile(GprofReport *report) {
    for (size_t i = 0; i < report->arcs.count; i++) {
        const GprofArc *arc = &report->arcs.items[i];
        report->functions.items[arc->caller].is_caller = true;
        report->functions.items[arc->callee].is_called |= arc->calls != 0;
    }
    bool has_graph_times = !is_by_line(report);
    bool has_flat_total = check_flat_is_whole(report);
    if (!has_graph_times) {
        check_graph_by_line_is_whole(report);
    }
    check_index(report);
    join_flat_rows(report);
    if (report->has_graph && has_graph_times) {
        check_graph_is_whole(report, has_flat_total);
    }
    Metric *metric = add_metric(report);
    set_total(report, metric, has_flat_total);
    add_functions(report, metric, has_graph_times);
    add_edges(report, metric, has_graph_times);
    describe_report(report, metric);
}

/* One run's tables print the same calls and self times. But -n and its like scale the graph's times
 * down, and the flat profile's last rows can be missing unnoticed. */
static bool is_of_two_runs(const GprofReport *report) {
    if (!report->has_graph || is_by_line(report) || !is_flat_whole(report)) {
        return false;
    }
    const GprofFunction *flat = report->flat_rows.items;
    IdMap rows = {0};
    /* The first of several namesakes has the most time. */
    for (uint32_t i = (uint32_t)report->flat_rows.count; i-- > 0;) {
        task_step(heap_task(report->heap));
        *id_map_at(report->heap, &rows, key_of_calls(&flat[i])) = i;
    }
    double without_row = 0;
    for (size_t i = 0; i < report->functions.count; i++) {
        const GprofFunction *function = &report->functions.items[i];
        uint32_t row = id_map_get(&rows, key_of_calls(function));
        if (function->self > (row == NO_ID ? 0 : flat[row].self)) {
            without_row += function->self;
        }
    }
    id_map_free(report->heap, &rows);
    double slack_pct = PCT_SLACK + PCT_ROUNDING * (double)report->flat_rows.count;
    return without_row > report->cumulative * slack_pct / PERCENT;
}

void gprof_report_finish(GprofReport *report) {
    if (is_of_two_runs(report)) {
        profile_lose(report->profile, report->last_line,
                     "the flat profile and the call graph disagree; one is damaged or cut off, or "
                     "they are of different runs and need a file each");
    }
    fill_profile(report);
}
