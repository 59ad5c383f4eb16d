#include "model/lines.h"

#include "model/walk.h"

struct SummedLines {
    SourceLineArray lines;
    CostArray costs;
};

LineId profile_add_line(Profile *profile, SourceLine line) {
    profile->has_lines |= line.line != NO_LINE;
    array_append(profile->heap, &profile->lines, line);
    return (LineId)profile->lines.count - 1;
}

void profile_add_line_share(Profile *profile, LineShare share) {
    profile->has_lines |= share.line != NO_LINE;
    array_append(profile->heap, &profile->line_shares, share);
}

void stack_set_shares(Profile *profile, StackId stack, ShareRange range) {
    array_pad(profile->heap, &profile->stack_shares, (size_t)stack + 1, (ShareRange){0, 0});
    profile->stack_shares.items[stack] = range;
}

LineId lines_intern(Heap *heap, SourceLineArray *lines, Heap *index_heap, HashIndex *index,
                    SourceLine line) {
    uint64_t hash = hash_mix(hash_mix(0, id_pair(line.function, line.file)), (uint32_t)line.line);
    HashProbe probe = hash_probe(index, hash);
    for (LineId id; hash_next(&probe, &id);) {
        const SourceLine *known = &lines->items[id];
        if (known->function == line.function && known->file == line.file &&
            known->line == line.line) {
            return id;
        }
    }
    LineId id = (LineId)lines->count;
    array_append(heap, lines, line);
    hash_insert(index_heap, index, hash, id);
    return id;
}

typedef struct {
    const Profile *profile;
    Heap *scratch;
    SummedLines *summed;
    HashIndex index;
    IdArray of_frame;       /* NO_ID until the frame is met */
    IdArray credited_until; /* by LineId; see costs.c */
} LineSumming;

static LineId line_of_frame(LineSumming *summing, FrameId id) {
    LineId *line = &summing->of_frame.items[id];
    if (*line == NO_ID) {
        const Profile *profile = summing->profile;
        const Frame *frame = &profile->frames.items[id];
        SummedLines *summed = summing->summed;
        *line =
            lines_intern(profile->heap, &summed->lines, summing->scratch, &summing->index,
                         (SourceLine){frame->function, frame_file(profile, frame), frame->line});
        array_pad(profile->heap, &summed->costs, summed->lines.count, (Cost){0, 0});
        array_pad(summing->scratch, &summing->credited_until, summed->lines.count, 0);
        if (frame->lacks_total) {
            summed->costs.items[*line].total = NAN;
        }
    }
    return *line;
}

static void credit_lines(LineSumming *summing, const Visit *visit, uint32_t visit_index) {
    const Stack *stack = &summing->profile->stacks.items[visit->stack];
    const FrameId *run = stack_run(summing->profile, stack);
    for (uint32_t at = 0; at < stack->length; at++) {
        LineId line = line_of_frame(summing, run[at]);
        Cost *cost = &summing->summed->costs.items[line];
        if (summing->credited_until.items[line] <= visit_index) {
            summing->credited_until.items[line] = visit->end;
            cost->total += visit->total;
        }
        if (at == stack->length - 1) {
            cost->self += visit->self;
        }
    }
}

static SummedLines *sum_lines(const Profile *profile, const Metric *metric) {
    Task *task = heap_task(profile->heap);
    LineSumming summing = {.profile = profile,
                           .scratch = heap_child(task_scratch(task)),
                           .summed = HEAP_NEW(profile->heap, SummedLines)};
    array_pad(summing.scratch, &summing.of_frame, profile->frames.count, NO_ID);
    Walk walk = walk_stacks(summing.scratch, profile, metric);
    for (uint32_t i = 1; i < walk.count; i++) {
        credit_lines(&summing, &walk.visits[i], i);
        task_step(task);
    }
    array_trim(profile->heap, &summing.summed->lines);
    array_trim(profile->heap, &summing.summed->costs);
    heap_release(summing.scratch);
    return summing.summed;
}

LineSet metric_lines(Profile *profile, Metric *metric) {
    if (!profile->has_stacks) {
        return (LineSet){profile->lines.items, metric->line_costs.items, metric->line_costs.count};
    }
    if (!metric->summed_lines) {
        metric->summed_lines = sum_lines(profile, metric);
    }
    const SummedLines *summed = metric->summed_lines;
    return (LineSet){summed->lines.items, summed->costs.items, summed->lines.count};
}
