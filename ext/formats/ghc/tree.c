#include "formats/ghc/ghc.h"

#include "base/json_write.h"
#include "base/number.h"

GhcTree ghc_tree_begin(Reading *reading, Heap *heap) {
    return (GhcTree){
        .heap = heap, .profile = reading_add_profile(reading, true), .totals = {NAN, NAN}};
}

/* "5:1", "5:1-64" or "(117,5)-(118,43)". */
static bool parse_span(Text span, int64_t *line, int64_t *col) {
    bool has_lines = text_take_prefix(&span, "(");
    if (!take_unsigned(&span, line) || !text_take_prefix(&span, has_lines ? "," : ":") ||
        !take_unsigned(&span, col)) {
        return false;
    }
    return !span.len || text_starts_with(span, has_lines ? ")" : "-");
}

/* "<built-in>", "<entire-module>" and "<no location info>" are no places. */
static void place_function(Profile *profile, Function *function, Text source) {
    Text file = source;
    for (int colons = 0; colons < 2; colons++) {
        const char *colon = text_find_last_char(file, ':');
        if (!colon) {
            return;
        }
        file = text_between(file.ptr, colon);
        int64_t line = 0;
        int64_t col = 0;
        if (parse_span(text_from(source, file.len + 1), &line, &col)) {
            function->file = profile_optional_string(profile, file);
            function->line = to_line(line);
            function->col = to_line(col);
            return;
        }
    }
}

FunctionId ghc_cost_centre(GhcTree *tree, Text label, Text module, Text source) {
    Profile *profile = tree->profile;
    Function function = function_named(profile_string(profile, label.len ? label : text_of("???")));
    function.module = profile_optional_string(profile, module);
    place_function(profile, &function, source);
    FunctionId id = profile_intern_function(profile, function);
    if (source.len && profile->functions.items[id].extra == NO_STRING) {
        Buffer extra = {.heap = tree->heap};
        json_put_string_member(&extra, "src", source);
        profile->functions.items[id].extra = profile_string(profile, json_end_object(&extra));
        heap_free(tree->heap, extra.data);
    }
    return id;
}

double ghc_tree_sum(const GhcTree *tree, int measure) {
    double sum = 0;
    for (size_t i = 0; i < tree->rows.count; i++) {
        sum += tree->rows.items[i].costs[measure];
    }
    return sum;
}

static Metric *add_metric(const GhcTree *tree, int measure) {
    Text name = text_of(measure == GHC_TICKS ? "time" : "alloc");
    double total = tree->totals[measure];
    const char *unit = measure == GHC_TICKS ? "us" : "bytes";
    Metric *metric =
        profile_add_metric(tree->profile, name, text_of(isnan(total) ? "percent" : unit));
    metric_state_total(metric, isnan(total) ? PERCENT : total);
    if (isnan(total)) {
        metric_note(tree->profile, metric, false, NO_POSITION,
                    "'total %s' is missing; those costs are percentages", name.ptr);
    }
    if (measure == GHC_TICKS && !isnan(total)) {
        metric->multiplier *= tree->tick_us;
        metric->counting = COUNT_BY_PERIOD;
        metric->period = 1;
        metric->samples_taken = is_whole(total) ? (int64_t)total : UNKNOWN;
    }
    return metric;
}

static void add_samples(const GhcTree *tree, Metric *const *metrics) {
    Profile *profile = tree->profile;
    for (size_t i = 0; i < tree->rows.count; i++) {
        const GhcRow *row = &tree->rows.items[i];
        StackId parent =
            row->parent == NO_ID ? EMPTY_STACK : profile->samples.stacks.items[row->parent];
        FrameId frame = profile_plain_frame(profile, row->function);
        SampleId sample =
            profile_add_sample(profile, profile_intern_stack(profile, parent, &frame, 1));
        sample_set_calls(profile, sample, row->entries);
        for (int measure = 0; measure < GHC_MEASURES; measure++) {
            metric_add_value(profile, metrics[measure], sample, row->costs[measure]);
        }
        task_step(heap_task(tree->heap));
    }
}

static void add_self_costs(const GhcTree *tree, Metric *metric, int measure) {
    for (size_t i = 0; i < tree->rows.count; i++) {
        const GhcRow *row = &tree->rows.items[i];
        Cost *cost = metric_cost(tree->profile, metric, row->function);
        cost->self = (isnan(cost->self) ? 0 : cost->self) + row->costs[measure];
    }
}

void ghc_tree_finish(GhcTree *tree) {
    Metric *metrics[GHC_MEASURES];
    for (int measure = 0; measure < GHC_MEASURES; measure++) {
        metrics[measure] = add_metric(tree, measure);
        if (!tree->profile->has_stacks) {
            add_self_costs(tree, metrics[measure], measure);
        }
    }
    if (tree->profile->has_stacks) {
        add_samples(tree, metrics);
    }
}

void ghc_tree_check_sums(const GhcTree *tree) {
    for (int measure = 0; measure < GHC_MEASURES; measure++) {
        double total = tree->totals[measure];
        double sum = ghc_tree_sum(tree, measure);
        if (is_whole(total) && sum != total) {
            metric_note(tree->profile, tree->profile->metrics.items[measure], sum < total,
                        NO_POSITION,
                        "the rows do not add up to the total %s; the tree is cut off, or rows are "
                        "missing or changed",
                        measure == GHC_TICKS ? "ticks" : "alloc");
        }
    }
}
