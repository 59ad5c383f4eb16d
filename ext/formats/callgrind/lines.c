/* The costs of single lines. They go straight into the profile, with a routine in place of each
 * function and only the calls in each total, until callgrind_finish_lines. */
#include "formats/callgrind/callgrind.h"

LineBlock *callgrind_find_block(RoutineGraph *graph, SourceLine start) {
    LineBlocks *blocks = graph->blocks;
    uint64_t hash = hash_mix(id_pair((uint32_t)start.line, 0), id_pair(start.function, start.file));
    HashProbe probe = hash_probe(&blocks->index, hash);
    for (uint32_t id; hash_next(&probe, &id);) {
        if (is_same_line(blocks->all.items[id].start, start)) {
            return &blocks->all.items[id];
        }
    }
    hash_insert(graph->heap, &blocks->index, hash, (uint32_t)blocks->all.count);
    array_append(graph->heap, &blocks->all, (LineBlock){.start = start});
    return &array_last(&blocks->all);
}

/* Most routines have one record, so its blocks are dropped when the next begins. A routine that
 * comes again has them made anew, and kept. */
void callgrind_begin_lines(RoutineGraph *graph, uint32_t id) {
    Routine *routine = &graph->routines.items[id];
    const SourceLineArray *lines = &graph->profile->lines;
    graph->last_block = NULL;
    graph->blocks = routine->has_costs ? &graph->kept_blocks : &graph->first_record_blocks;
    if (!routine->has_costs) {
        routine->first_line = (LineId)lines->count;
        graph->blocks->all.count = 0;
        hash_free(graph->heap, &graph->blocks->index);
    } else if (!routine->keeps_blocks) {
        routine->keeps_blocks = true;
        for (LineId i = routine->first_line; i < lines->count && lines->items[i].function == id;
             i++) {
            SourceLine line = lines->items[i];
            callgrind_find_block(graph, start_of_block(line))->ids[place_in_block(line.line)] =
                i + 1;
            task_step(heap_task(graph->heap));
        }
    }
}

void callgrind_note_call_line(RoutineGraph *graph, uint32_t arc, LineId line) {
    LineId *first = &graph->arcs.items[arc].first_line;
    if (*first == NO_ID) {
        *first = line;
    }
    if (*first == line) {
        return;
    }
    uint32_t *seen = id_map_at(graph->heap, &graph->later_call_index, id_pair(arc, line));
    if (*seen == NO_ID) {
        *seen = (uint32_t)graph->later_calls.count;
        array_append(graph->heap, &graph->later_calls, (CallLine){arc, line});
    }
}

/* A call that can lead back to its caller may hold other calls from the same line, and the file
 * does not say how much of them. */
static bool can_nest(const RoutineGraph *graph, const FunctionId *functions, Cycles cycles,
                     uint32_t arc) {
    FunctionId caller = functions[graph->arcs.items[arc].caller];
    FunctionId callee = functions[graph->arcs.items[arc].callee];
    uint32_t cycle = cycles.of_function[caller];
    return caller == callee || (cycle != NO_CYCLE && cycle == cycles.of_function[callee]);
}

static const bool *find_recursive_lines(const RoutineGraph *graph, const FunctionId *functions,
                                        Cycles cycles) {
    bool *is_recursive = HEAP_ARRAY(graph->heap, bool, graph->profile->lines.count);
    for (uint32_t arc = 0; arc < graph->arcs.count; arc++) {
        is_recursive[graph->arcs.items[arc].first_line] |= can_nest(graph, functions, cycles, arc);
    }
    for (size_t i = 0; i < graph->later_calls.count; i++) {
        CallLine call = graph->later_calls.items[i];
        is_recursive[call.line] |= can_nest(graph, functions, cycles, call.arc);
    }
    return is_recursive;
}

void callgrind_finish_lines(RoutineGraph *graph, const FunctionId *functions, Cycles cycles) {
    Profile *profile = graph->profile;
    const bool *is_recursive = find_recursive_lines(graph, functions, cycles);
    for (size_t i = 0; i < profile->lines.count; i++) {
        profile->lines.items[i].function = functions[profile->lines.items[i].function];
    }
    bool knows_calls = graph->records_calls || graph->arcs.count;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        Metric *metric = profile->metrics.items[i];
        array_pad(profile->heap, &metric->line_costs, profile->lines.count, (Cost){0, 0});
        for (size_t line = 0; line < profile->lines.count; line++) {
            Cost *cost = &metric->line_costs.items[line];
            cost->total = knows_calls && !is_recursive[line] ? cost->self + cost->total : NAN;
        }
        task_poll(heap_task(graph->heap));
    }
}
