/* A report's header, rows and links as a profile. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "formats/racket/racket.h"
#include "model/place.h"

/* The most that printing changes a figure by. */
static const double PCT_ROUNDING = 0.05;
static const double MS_ROUNDING = 0.5;

/* The two links that print one edge; NULL where one is missing. */
typedef struct {
    const RacketItem *under_caller;
    const RacketItem *above_callee;
} LinkPair;

typedef struct {
    RacketReport *report;
    const RacketItem *items;
    Profile *profile;
    Metric *metric;
    IdArray functions;       /* by the item that is the row */
    IdMap rowless_functions; /* by printed index */
    ARRAY(LinkPair) links;   /* by EdgeId */
} RacketBuilder;

static void add_header(RacketBuilder *builder) {
    const RacketHeader *header = &builder->report->header;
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
    json_put_known_member(meta, "cpu_time", header->cpu_time);
    json_put_known_member(meta, "interval", header->interval);
    json_put_known_member(meta, "threads", header->threads);
    json_put_known_member(meta, "hidden", header->hidden);
    json_put_known_member(meta, "hide_self_pct", header->hide_self_pct);
    json_put_known_member(meta, "hide_local_pct", header->hide_local_pct);
}

/* Functions. */

static FunctionId *function_at(RacketBuilder *builder, const RacketItem *item) {
    if (item->row != NO_ID) {
        return &builder->functions.items[item->row];
    }
    return id_map_at(builder->report->heap, &builder->rowless_functions,
                     (uint64_t)item_index(item));
}

/* Racket names some anonymous functions by where they are. */
static Place place_of_row(Text name, Text source) {
    Place place = NOWHERE;
    Place named = NOWHERE;
    bool has_place = parse_place(source, &place);
    if (!parse_place(name, &named)) {
        return place;
    }
    bool says_more = named.line == place.line && named.path.len > place.path.len;
    return !has_place || says_more ? named : place;
}

/* Returns the path as this row spells it. */
static Text add_row(RacketBuilder *builder, const RacketItem *row, Buffer *extra) {
    Profile *profile = builder->profile;
    Place place = place_of_row(row->name, row->source);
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
    Text body = path_of_module_body(row->name);
    if (body.len && (!place.path.len || text_starts_with(place.path, CUT))) {
        return body;
    }
    return is_cut_to_nothing(place.path) ? NO_TEXT : place.path;
}

static void add_rows(RacketBuilder *builder) {
    RacketReport *report = builder->report;
    Profile *profile = builder->profile;
    Text *paths = HEAP_ARRAY(report->heap, Text, report->row_count + 1);
    Buffer extra = {.heap = report->heap};
    size_t count = 0;
    for (const RacketItem *item = builder->items; item->kind != MARK_END; item++) {
        task_step(report->task);
        if (item->kind == MARK_ROW && item->source.len) {
            paths[count++] = add_row(builder, item, &extra);
        }
    }
    lengthen_cut_paths(report->heap, paths, count);
    for (size_t i = 0; i < count; i++) {
        task_step(report->task);
        profile->functions.items[i].file = profile_optional_string(profile, paths[i]);
    }
}

/* The function that a link or row stands for; NO_ID if it has neither a whole row nor a name. */
static FunctionId end_of_edge(RacketBuilder *builder, const RacketItem *item) {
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
static bool find_ends(RacketBuilder *builder, const RacketItem *link, FunctionId *caller,
                      FunctionId *callee) {
    const RacketItem *row = &builder->items[link->owner];
    FunctionId own = end_of_edge(builder, row);
    FunctionId other = end_of_edge(builder, link);
    *caller = link > row ? own : other;
    *callee = link > row ? other : own;
    return own != NO_ID && other != NO_ID;
}

static void add_link(RacketBuilder *builder, const RacketItem *link) {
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
    const RacketItem **side = names_callee ? &pair->under_caller : &pair->above_callee;
    if (!*side) {
        *side = link;
    }
}

static void add_links(RacketBuilder *builder, bool doubtful_ones) {
    Task *task = builder->report->task;
    for (const RacketItem *item = builder->items; item->kind != MARK_END; item++) {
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
} LinkWeight;

static LinkWeight weight_of(const RacketBuilder *builder, const RacketItem *link) {
    if (!link) {
        return (LinkWeight){NAN, NAN, NAN};
    }
    double pct = link->figures[LINK_PCT];
    double total = builder->items[link->owner].figures[ROW_TOTAL];
    return (LinkWeight){pct, pct * total / PERCENT,
                        (PCT_ROUNDING * total + MS_ROUNDING * pct) / PERCENT};
}

/* Racket divides each weight by how often that end is on the stack, so both are lower bounds. */
static double best_bound(LinkWeight a, LinkWeight b) {
    if (fabs(a.ms - b.ms) <= a.rounding + b.rounding) {
        return a.rounding <= b.rounding ? a.ms : b.ms;
    }
    return fmax(a.ms, b.ms);
}

/* Returns a link whose twin in the other block is missing, or NULL. */
static const RacketItem *weigh_edges(RacketBuilder *builder) {
    Profile *profile = builder->profile;
    const RacketItem *lone_link = NULL;
    for (EdgeId id = 0; id < builder->links.count; id++) {
        task_step(builder->report->task);
        LinkPair pair = builder->links.items[id];
        LinkWeight of_caller = weight_of(builder, pair.under_caller);
        LinkWeight of_callee = weight_of(builder, pair.above_callee);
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

/* All that shows a report to be less than what Racket printed. */

enum {
    EMPTY_TABLE_WIDTH = 36 /* a table with rows is wider */
};

/* Time can pass with no frame in any sample, so time alone promises no rows. */
static bool should_have_rows(const RacketReport *report) {
    const RacketHeader *header = &report->header;
    bool stops_in_rule = report->ends_in_word && !array_last(&report->items).gap_size;
    return header->width > EMPTY_TABLE_WIDTH ||
           (stops_in_rule && header->total > 0 && isnan(header->hidden));
}

static void check_header(const RacketReport *report, Profile *profile) {
    const RacketHeader *header = &report->header;
    bool is_incomplete = isnan(header->samples) || !(header->width >= EMPTY_TABLE_WIDTH);
    if (isnan(header->total)) {
        profile_warn(profile, report->line,
                     "the report has no header; its total is unknown, and percentages are as "
                     "printed");
    } else if (is_incomplete && !report->row_count) {
        profile_lose(
            profile, report->line,
            "the report's header is incomplete, and no rows follow; its functions are missing");
    } else if (is_incomplete) {
        profile_warn(profile, report->line,
                     "the report's header is incomplete; what it would say is unknown");
    } else if (!report->row_count && should_have_rows(report)) {
        profile_lose(profile, report->line,
                     "the report has no rows below its header; its functions are missing");
    }
}

/* Returns the item after the last block. What follows from there is text around the report. */
static const RacketItem *end_of_table(const RacketReport *report) {
    const RacketItem *end = &array_last(&report->items);
    while (end[-1].kind != MARK_ROW) {
        end--;
    }
    while (end->kind == MARK_LINK) {
        end++;
    }
    return end->kind == MARK_RULE ? end + 1 : end;
}

static void check_row(Profile *profile, const RacketItem *row, int64_t last_index) {
    if (item_index(row) > last_index + 1) {
        profile_lose(profile, row->line,
                     "blocks before [%" PRId64 "] are left out; their functions are missing",
                     item_index(row));
    }
    if (!row->source.len) {
        profile_lose(profile, row->line, "the row of [%" PRId64 "] is cut short; it is left out",
                     item_index(row));
    }
    if (row->figures[ROW_SELF] > row->figures[ROW_TOTAL]) {
        profile_warn(profile, row->line,
                     "the self time of [%" PRId64 "] is above its total; one of them is wrong",
                     item_index(row));
    }
}

/* `end` follows a rule. The text stops inside that rule, or inside the next block's row. */
static bool stops_in_next_block(const RacketReport *report, const RacketItem *end,
                                int64_t last_index) {
    if (end->kind != MARK_END) {
        return false;
    }
    if (!end->gap_size) {
        return report->ends_in_word && (double)report->last_rule_width < report->header.width;
    }
    Text rest = {report->texts.data + end->gap_start, end->gap_size};
    int64_t index = 0;
    return text_take_prefix(&rest, "[") &&
           (!rest.len || (take_unsigned(&rest, &index) && index == last_index + 1));
}

/* NAN if the header does not say. */
static double promised_rows(const RacketReport *report) {
    return report->header.functions - report->header.hidden;
}

static void report_missing_rule(const RacketReport *report, Profile *profile, int64_t line) {
    if (promised_rows(report) == (double)report->row_count) {
        profile_warn(profile, line, "the report has no closing rule, but all its rows");
    } else {
        profile_lose(profile, line,
                     "the report has no closing rule, so it is cut off; what came after this line "
                     "is missing");
    }
}

static void check_table(const RacketReport *report, Profile *profile) {
    const RacketItem *end = end_of_table(report);
    int64_t last_index = 0;
    bool block_has_row = false;
    for (const RacketItem *item = report->items.items; item != end; item++) {
        task_step(report->task);
        bool is_in_report = last_index || !isnan(report->header.width);
        if (item->follows_odd_text && is_in_report) {
            profile_warn(profile, item->line,
                         "text that is no part of the report comes before this; it is passed over");
        }
        if (item->kind == MARK_ROW) {
            if (block_has_row) {
                profile_lose(profile, item->line,
                             "no rule parts this row from the one before; the caller and callee "
                             "lines between them are left out");
            }
            check_row(profile, item, last_index);
            last_index = item_index(item);
        }
        block_has_row = item->kind == MARK_LINK ? block_has_row : item->kind == MARK_ROW;
    }
    bool starts_block = end->kind == MARK_LINK && end->row != NO_ID && !end->follows_odd_text;
    if (end[-1].kind != MARK_RULE || starts_block || stops_in_next_block(report, end, last_index)) {
        report_missing_rule(report, profile, end[-1].line);
    }
}

/* `lone_link` is one whose twin in the other block is missing, or NULL. */
static void note_damage(const RacketReport *report, Profile *profile, const RacketItem *lone_link) {
    check_header(report, profile);
    if (report->row_count) {
        check_table(report, profile);
    }
    double shown = promised_rows(report);
    if (!isnan(shown) && shown != (double)report->row_count) {
        profile_note(profile, (double)report->row_count < shown, report->line,
                     "the header promises %" PRId64 " functions, but there are %zu; this is not "
                     "the report as it was printed",
                     (int64_t)shown, report->row_count);
    }
    if (lone_link) {
        profile_lose(profile, lone_link->line,
                     "the block of [%" PRId64 "] is missing or lacks this call; such edges are "
                     "weighed from one end only",
                     item_index(lone_link));
    }
}

/* A whole table has a rule for each row, and two links for each edge. */
static void make_room(RacketBuilder *builder) {
    const RacketReport *report = builder->report;
    size_t rows = report->row_count;
    size_t edges = report->items.count / 2 > rows ? report->items.count / 2 - rows : 0;
    profile_reserve_summary(builder->profile, rows, edges);
    array_reserve(report->heap, &builder->links, edges);
    array_pad(report->heap, &builder->functions, report->items.count, NO_ID);
}

void racket_build_profile(RacketReport *report, Profile *profile) {
    RacketBuilder builder = {.report = report, .items = report->items.items, .profile = profile};
    builder.metric = profile_add_metric(profile, text_of("time"), text_of("ms"));
    make_room(&builder);
    add_header(&builder);
    add_rows(&builder);

    /* A doubtful link may be from another block, so it only completes an edge that is known. */
    add_links(&builder, false);
    add_links(&builder, true);
    note_damage(report, profile, weigh_edges(&builder));
}
