/* A report's header, rows and links as a profile. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/racket/report.h"
#include "formats/racket/source.h"

/* The most that printing changes a figure by. */
static const double PCT_ROUNDING = 0.05;
static const double MS_ROUNDING = 0.5;

/* The two links that print one edge; NULL where one is missing. */
typedef struct {
    const Item *under_caller;
    const Item *above_callee;
} LinkPair;

typedef struct {
    Report *report;
    const Item *items;
    Profile *profile;
    Metric *metric;
    IdArray functions;       /* by the item that is the row */
    IdMap rowless_functions; /* by printed index */
    ARRAY(LinkPair) links;   /* by EdgeId */
} Builder;

static void put_known(Buffer *meta, const char *key, double value) {
    if (!isnan(value)) {
        json_put_number_member(meta, key, value);
    }
}

static void add_header(Builder *builder) {
    const Header *header = &builder->report->header;
    Metric *metric = builder->metric;
    metric_state_total(metric, header->total);
    if (!isnan(header->samples)) {
        metric->samples_taken = (int64_t)header->samples;
    }
    if (header->total > 0 && header->samples > 0) {
        metric->counting = COUNT_BY_PERIOD;
        metric->period = header->total / header->samples;
    }
    Buffer *meta = &builder->profile->meta;
    put_known(meta, "cpu_time", header->cpu_time);
    put_known(meta, "interval", header->interval);
    put_known(meta, "threads", header->threads);
    put_known(meta, "hidden", header->hidden);
    put_known(meta, "hide_self_pct", header->hide_self_pct);
    put_known(meta, "hide_local_pct", header->hide_local_pct);
}

/* Functions. */

static FunctionId *function_at(Builder *builder, const Item *item) {
    if (item->row != NO_ID) {
        return &builder->functions.items[item->row];
    }
    return id_map_at(builder->report->heap, &builder->rowless_functions,
                     (uint64_t)item_index(item));
}

/* Returns the path as this row spells it. */
static Text add_row(Builder *builder, const Item *row, Buffer *extra) {
    Profile *profile = builder->profile;
    Place place = racket_place(row->name, row->source);
    Function function = function_named(profile_string(profile, row->name));
    function.id = item_index(row);
    function.line = place.line;
    if (!row->may_be_cut) {
        function.col = place.col;
        extra->len = 0;
        json_put_string_member(extra, "source", row->source);
        function.extra = profile_string(profile, json_end_object(extra));
    }
    FunctionId id = profile_add_function(profile, function);
    *function_at(builder, row) = id;
    const double *figures = row->figures;
    *metric_cost(profile, builder->metric, id) = (Cost){figures[ROW_SELF], figures[ROW_TOTAL]};
    if (isnan(builder->report->header.total)) {
        *metric_printed_pcts(profile, builder->metric, id) =
            (Cost){figures[ROW_SELF_PCT], figures[ROW_TOTAL_PCT]};
    }
    return place.path;
}

static void add_rows(Builder *builder) {
    Report *report = builder->report;
    Profile *profile = builder->profile;
    Text *paths = HEAP_ARRAY(report->heap, Text, report->row_count + 1);
    Buffer extra = {.heap = report->heap};
    size_t count = 0;
    for (const Item *item = builder->items; item->kind != MARK_END; item++) {
        task_step(heap_task(report->heap));
        if (item->kind == MARK_ROW && item->source.len) {
            paths[count++] = add_row(builder, item, &extra);
        }
    }
    lengthen_cut_paths(report->heap, paths, count);
    for (size_t i = 0; i < count; i++) {
        task_step(heap_task(report->heap));
        profile->functions.items[i].file = profile_optional_string(profile, paths[i]);
    }
}

/* The function that a link or row stands for; NO_ID if it has neither a whole row nor a name. */
static FunctionId end_of_edge(Builder *builder, const Item *item) {
    FunctionId *id = function_at(builder, item);
    if (*id == NO_ID && item->name.len) {
        Function function = function_named(profile_string(builder->profile, item->name));
        function.id = item_index(item);
        function.is_absent = true;
        *id = profile_add_function(builder->profile, function);
    }
    return *id;
}

/* Edges. */

/* False if an end of the link's edge is not known. */
static bool find_ends(Builder *builder, const Item *link, FunctionId *caller, FunctionId *callee) {
    const Item *row = &builder->items[link->owner];
    FunctionId own = end_of_edge(builder, row);
    FunctionId other = end_of_edge(builder, link);
    *caller = link > row ? own : other;
    *callee = link > row ? other : own;
    return own != NO_ID && other != NO_ID;
}

static void add_link(Builder *builder, const Item *link) {
    FunctionId caller;
    FunctionId callee;
    if (!find_ends(builder, link, &caller, &callee)) {
        return;
    }
    EdgeId edge = link->is_doubtful ? profile_find_edge(builder->profile, caller, callee)
                                    : profile_intern_edge(builder->profile, caller, callee);
    if (edge == NO_ID) {
        return;
    }
    array_pad(builder->report->heap, &builder->links, (size_t)edge + 1, (LinkPair){NULL, NULL});
    LinkPair *pair = &builder->links.items[edge];
    bool names_callee = link > &builder->items[link->owner];
    const Item **side = names_callee ? &pair->under_caller : &pair->above_callee;
    if (!*side) {
        *side = link;
    }
}

static void add_links(Builder *builder, bool doubtful_ones) {
    Task *task = heap_task(builder->report->heap);
    for (const Item *item = builder->items; item->kind != MARK_END; item++) {
        task_step(task);
        if (item->owner != NO_ID && item->is_doubtful == doubtful_ones) {
            add_link(builder, item);
        }
    }
}

/* What one link says of its edge's time. All NAN for a missing link. */
typedef struct {
    double pct;
    double ms;
    double rounding;
} Weight;

static Weight weight_of(const Builder *builder, const Item *link) {
    if (!link) {
        return (Weight){NAN, NAN, NAN};
    }
    double pct = link->figures[LINK_PCT];
    double total = builder->items[link->owner].figures[ROW_TOTAL];
    return (Weight){pct, pct * total / PERCENT,
                    (PCT_ROUNDING * total + MS_ROUNDING * pct) / PERCENT};
}

/* Racket divides each weight by how often that end is on the stack, so both are lower bounds. */
static double best_bound(Weight a, Weight b) {
    if (fabs(a.ms - b.ms) <= a.rounding + b.rounding) {
        return a.rounding <= b.rounding ? a.ms : b.ms;
    }
    return fmax(a.ms, b.ms);
}

/* Returns a link whose twin in the other block is missing, or NULL. */
static const Item *weigh_edges(Builder *builder) {
    Profile *profile = builder->profile;
    const Item *lone_link = NULL;
    for (EdgeId id = 0; id < builder->links.count; id++) {
        task_step(heap_task(builder->report->heap));
        LinkPair pair = builder->links.items[id];
        Weight of_caller = weight_of(builder, pair.under_caller);
        Weight of_callee = weight_of(builder, pair.above_callee);
        Edge *edge = &profile->edges.items[id];
        edge->pct_of_caller = of_caller.pct;
        edge->pct_of_callee = of_callee.pct;
        double total = best_bound(of_caller, of_callee);
        total = fmin(total, metric_cost(profile, builder->metric, edge->caller)->total);
        total = fmin(total, metric_cost(profile, builder->metric, edge->callee)->total);
        *metric_edge_total(profile, builder->metric, id) = total;
        if (!lone_link && !(pair.under_caller && pair.above_callee)) {
            lone_link = pair.under_caller ? pair.under_caller : pair.above_callee;
        }
    }
    return lone_link;
}

/* A whole table has a rule for each row, and two links for each edge. */
static void make_room(Builder *builder) {
    const Report *report = builder->report;
    size_t rows = report->row_count;
    size_t edges = report->items.count / 2 > rows ? report->items.count / 2 - rows : 0;
    profile_reserve_summary(builder->profile, rows, edges);
    array_reserve(report->heap, &builder->links, edges);
    array_pad(report->heap, &builder->functions, report->items.count, NO_ID);
}

void racket_build_profile(Report *report, Profile *profile) {
    Builder builder = {.report = report, .items = report->items.items, .profile = profile};
    builder.metric = profile_add_metric(profile, text_of("time"), text_of("ms"));
    make_room(&builder);
    add_header(&builder);
    add_rows(&builder);

    /* A doubtful link may be from another block, so it only completes an edge that is known. */
    add_links(&builder, false);
    add_links(&builder, true);
    racket_warn_of_damage(report, profile, weigh_edges(&builder));
}
