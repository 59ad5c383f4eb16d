/* From threads' tables to samples. Only the stacks and frames that a sample uses are made. */
#include "formats/firefox/firefox.h"

typedef struct {
    Metric *samples;
    Metric *time;
    Metric *cpu;
    Metric *bytes;
} FxMetrics;

static uint32_t parent_row(const FxReader *reader, const FxTables *tables, uint32_t row) {
    double parent;
    if (tables->columns[FX_STACK_PREFIX_OFFSET].count) {
        double offset = fx_cell(reader, tables, FX_STACK_PREFIX_OFFSET, row);
        if (offset > row) {
            task_fail(reader->task, "stack %u has no such parent; the file is damaged", row);
        }
        parent = offset == 0 ? NAN : row - offset;
    } else {
        parent = fx_cell(reader, tables, FX_STACK_PREFIX, row);
    }
    if (parent >= row) {
        task_fail(reader->task, "stack %u does not follow its parent; the file is damaged", row);
    }
    return fx_index(reader, parent);
}

/* NO_ID for "(root)". */
static FrameId frame_of(FxReader *reader, FxTables *tables, uint32_t stack_row) {
    uint32_t row = fx_index(reader, fx_cell(reader, tables, FX_STACK_FRAME, stack_row));
    if (row < tables->frames.count && tables->frames.items[row] != NO_ID) {
        return tables->frames.items[row];
    }
    FrameId frame = reader->make_frame(reader, tables, row);
    array_pad(reader->heap, &tables->frames, (size_t)row + 1, NO_ID);
    tables->frames.items[row] = frame;
    return frame;
}

static StackId stack_of(FxReader *reader, FxTables *tables, uint32_t row) {
    if (row == NO_ID) {
        return EMPTY_STACK;
    }
    (void)fx_cell(reader, tables, FX_STACK_FRAME, row);
    array_pad(reader->heap, &tables->stacks, (size_t)row + 1, NO_ID);
    for (; row != NO_ID && tables->stacks.items[row] == NO_ID;
         row = parent_row(reader, tables, row)) {
        array_append(reader->heap, &reader->path, row);
        task_step(reader->task);
    }
    StackId stack = row == NO_ID ? EMPTY_STACK : tables->stacks.items[row];
    while (reader->path.count) {
        row = reader->path.items[--reader->path.count];
        FrameId frame = frame_of(reader, tables, row);
        if (frame != NO_ID) {
            stack = profile_intern_stack(reader->profile, stack, &frame, 1);
        }
        tables->stacks.items[row] = stack;
        task_step(reader->task);
    }
    return stack;
}

static Metric *add_metric(Profile *profile, const char *name, const char *unit, Metric *counts) {
    Metric *metric = profile_add_metric(profile, text_of(name), text_of(unit));
    if (counts) {
        metric->counting = COUNT_BY_METRIC;
        metric->count_metric = counts;
    }
    return metric;
}

static FxMetrics add_metrics(const FxReader *reader) {
    bool has[FX_WEIGHT_COUNT] = {false};
    bool has_cpu = false;
    for (size_t i = 0; i < reader->threads.count; i++) {
        const FxThread *thread = reader->threads.items[i];
        if (!thread->own.columns[FX_SAMPLE_STACK].count) {
            continue;
        }
        has[thread->weight] = true;
        if (thread->weight == FX_WEIGHT_SAMPLES) {
            has_cpu |= thread->own.columns[FX_SAMPLE_CPU].count > 0;
            if (!(thread->interval > 0)) {
                task_fail(reader->task, "meta has no positive interval; the file is damaged");
            }
        }
    }
    Profile *profile = reader->profile;
    FxMetrics metrics = {0};
    if (has[FX_WEIGHT_SAMPLES] || !(has[FX_WEIGHT_MS] || has[FX_WEIGHT_BYTES])) {
        metrics.samples = profile_add_count_metric(profile, "samples");
    }
    if (metrics.samples || has[FX_WEIGHT_MS]) {
        metrics.time =
            add_metric(profile, "time", "ms", has[FX_WEIGHT_MS] ? NULL : metrics.samples);
    }
    if (has_cpu && reader->cpu_unit) {
        metrics.cpu = add_metric(profile, "cpu", reader->cpu_unit, metrics.samples);
    }
    if (has[FX_WEIGHT_BYTES]) {
        metrics.bytes = add_metric(profile, "bytes", "bytes", NULL);
    }
    return metrics;
}

static void add_values(const FxReader *reader, const FxMetrics *metrics, const FxThread *thread,
                       uint32_t row, SampleId sample) {
    Profile *profile = reader->profile;
    double weight = fx_optional(reader, &thread->own, FX_SAMPLE_WEIGHT, row);
    weight = isnan(weight) ? 1 : weight;
    if (thread->weight != FX_WEIGHT_SAMPLES) {
        Metric *metric = thread->weight == FX_WEIGHT_MS ? metrics->time : metrics->bytes;
        metric_add_value(profile, metric, sample, weight);
        return;
    }
    metric_add_value(profile, metrics->samples, sample, weight);
    metric_add_value(profile, metrics->time, sample, weight * thread->interval);
    double cpu = metrics->cpu ? fx_optional(reader, &thread->own, FX_SAMPLE_CPU, row) : NAN;
    if (!isnan(cpu)) {
        metric_add_value(profile, metrics->cpu, sample, cpu);
    }
}

/* Returns the time of its earliest sample, or NAN. */
static double add_thread(FxReader *reader, const FxMetrics *metrics, const FxThread *thread) {
    Profile *profile = reader->profile;
    const RealArray *columns = thread->own.columns;
    const RealArray *stacks = &columns[FX_SAMPLE_STACK];
    for (FxColumn column = FX_SAMPLE_TIME; column <= FX_SAMPLE_CPU; column++) {
        if (columns[column].count > stacks->count) {
            task_fail(reader->task, "samples.stack lacks some samples; the file is damaged");
        }
    }
    ContextId context = profile_intern_context(profile, thread->context);
    double earliest = NAN;
    double time = 0;
    for (uint32_t row = 0; row < stacks->count; row++) {
        StackId stack = stack_of(reader, thread->tables, fx_index(reader, stacks->items[row]));
        SampleId sample = profile_add_sample(profile, stack);
        sample_set_context(profile, sample, context);
        add_values(reader, metrics, thread, row, sample);
        if (columns[FX_SAMPLE_TIME_DELTA].count) {
            time += fx_cell(reader, &thread->own, FX_SAMPLE_TIME_DELTA, row);
        } else {
            time = fx_optional(reader, &thread->own, FX_SAMPLE_TIME, row);
        }
        if (isfinite(thread->start + time)) {
            sample_set_time(profile, sample, thread->start + time);
            earliest = fmin(earliest, thread->start + time);
        }
        task_step(reader->task);
    }
    return earliest;
}

void fx_add_samples(FxReader *reader) {
    FxMetrics metrics = add_metrics(reader);
    double earliest = NAN;
    for (size_t i = 0; i < reader->threads.count; i++) {
        earliest = fmin(earliest, add_thread(reader, &metrics, reader->threads.items[i]));
        task_step(reader->task);
    }
    if (!isnan(earliest)) {
        reader->profile->clock = (Clock){.origin = earliest, .ticks_per_ms = 1};
    }
}
