#include "formats/mlprof/table.h"

#include "base/json_write.h"

enum {
    ROUNDING = 5 /* how far a printed share can be from the true one */
};

double mlprof_stated_total(const MlprofTotals *totals) {
    return (double)totals->program + (totals->gc == UNKNOWN ? 0 : (double)totals->gc);
}

static Metric *add_metric(Profile *profile, const MlprofTable *table) {
    const MlprofTotals *totals = &table->totals;
    if (totals->kind == MLPROF_UNSTATED) {
        profile_warn(profile, table->line,
                     "the table has no totals line; its total is unknown, and percentages are as "
                     "printed");
        return mlprof_add_unstated_metric(profile, table->layout.raw);
    }
    Metric *metric;
    if (totals->kind == MLPROF_TIME) {
        metric = mlprof_add_time_metric(profile);
        metric->samples_taken = (int64_t)mlprof_stated_total(totals) / MLPROF_MS_PER_SAMPLE;
    } else if (totals->kind == MLPROF_ALLOC) {
        metric = profile_add_metric(profile, text_of("alloc"), text_of("bytes"));
    } else {
        metric = profile_add_metric(profile, text_of("count"), text_of("count"));
    }
    metric_state_total(metric, mlprof_stated_total(totals));
    if (totals->gc != UNKNOWN) {
        json_put_number_member(&profile->meta, "program", (double)totals->program);
        json_put_number_member(&profile->meta, "gc", (double)totals->gc);
    }
    return metric;
}

bool mlprof_passes_whole(double share_sum, size_t row_count) {
    return share_sum > MLPROF_WHOLE + (double)row_count * ROUNDING;
}

static bool raw_fits_share(const MlprofNumbers *numbers, double total) {
    if (numbers->layout.raw == MLPROF_RAW_NONE || isnan(total)) {
        return true;
    }
    for (int column = 0; column < MLPROF_COLUMNS; column++) {
        double share = total > 0 ? (double)numbers->raw[column] * MLPROF_WHOLE / total : 0;
        if (fabs(share - (double)numbers->share[column]) > ROUNDING + 1) {
            return false;
        }
    }
    return true;
}

static void add_rows(Profile *profile, Metric *metric, const MlprofTable *table) {
    Buffer scratch = {.heap = table->heap};
    for (size_t i = 0; i < table->rows.count; i++) {
        const MlprofRow *row = &table->rows.items[i];
        task_step(heap_task(table->heap));
        FunctionId function = profile_add_function(profile, function_named(NO_STRING));
        mlprof_set_source(profile, function, mlprof_source(row->label));
        mlprof_set_numbers(profile, metric, function, &row->numbers, &scratch);
        if (!raw_fits_share(&row->numbers, metric->total)) {
            profile_warn(profile, row->line,
                         "the row's raw value and percentage do not fit the totals line; the raw "
                         "value is used");
        }
    }
}

static bool has_gc_cost(const MlprofTable *table) {
    for (size_t i = 0; i < table->rows.count; i++) {
        const MlprofRow *row = &table->rows.items[i];
        if (text_is(row->label, "<gc>") && row->numbers.share[MLPROF_CUR]) {
            return true;
        }
    }
    return false;
}

static void check_table(Profile *profile, const MlprofTable *table) {
    const MlprofTotals *totals = &table->totals;
    if (mlprof_passes_whole(table->share_sum, table->rows.count)) {
        profile_warn(profile, table->line,
                     "the rows add up to more than 100%%; some are repeated or damaged");
    }
    if (table->rows.count == 0 && table->warnings.count == 0 &&
        (!table->has_rule || mlprof_stated_total(totals) > 0)) {
        profile_note(profile, !table->has_rule, table->line,
                     "the table has no rows; it is cut off, or -thresh or -keep left none");
    }
    bool needs_gc =
        table->has_heads && (totals->kind == MLPROF_TIME || totals->kind == MLPROF_ALLOC);
    if (needs_gc && totals->gc == UNKNOWN && has_gc_cost(table)) {
        profile_lose(profile, table->line,
                     "the totals line has lost its GC clause; the total is too low, and so are "
                     "costs without raw values");
    }
}

void mlprof_fill_profile(Profile *profile, const MlprofTable *table) {
    add_rows(profile, add_metric(profile, table), table);
    mlprof_describe_layout(profile, table->layout);
    if (table->nested_rows) {
        json_put_number_member(&profile->meta, "nested_rows", (double)table->nested_rows);
    }
    for (size_t i = 0; i < table->warnings.count; i++) {
        const Warning *warning = &table->warnings.items[i];
        profile_note(profile, warning->is_loss, warning->position, "%s", warning->message);
    }
    check_table(profile, table);
}
