/* Which functions of different builds are one is known only at the end. So the runs are first
 * summed with a function for each member of each build, and that sum is then added to an empty one.
 */
#include "analysis/merge/merge.h"

#include "analysis/match/lineage.h"
#include "analysis/merge/sum.h"
#include "base/json_write.h"
#include "model/costs.h"

enum {
    MOST_WARNINGS_QUOTED = 20
};

typedef struct {
    Text name;
    Text unit;
    double total; /* in that unit */
} OtherMetric;

struct Merger {
    bool has_estimates;
    Heap *heap;
    Heap *result_heap;
    Heap *draft_heap;
    ProfileSum *draft;
    Builds builds;
    IdArray function_of_member;
    IdArray member_of_function; /* NO_ID for an absent one */
    ARRAY(OtherMetric) other_metrics;
    ARRAY(const char *) warnings;
    int64_t warning_count;
};

Merger *merger_new(Heap *heap) {
    Heap *own_heap = heap_child(heap);
    Merger *merger = HEAP_NEW(own_heap, Merger);
    merger->heap = merger->builds.heap = own_heap;
    merger->result_heap = heap;
    merger->draft_heap = heap_child(heap);
    return merger;
}

static Text copy_text(Heap *heap, Text text) {
    return text.ptr ? heap_text(heap, text) : NO_TEXT;
}

static void note_other_metrics(Merger *merger, const Profile *run, const Metric *shown) {
    for (size_t i = 0; i < run->metrics.count; i++) {
        const Metric *metric = run->metrics.items[i];
        if (metric != shown) {
            array_append(merger->heap, &merger->other_metrics,
                         (OtherMetric){copy_text(merger->heap, profile_text(run, metric->name)),
                                       copy_text(merger->heap, profile_text(run, metric->unit)),
                                       0});
        }
    }
}

static void add_other_metrics(Merger *merger, const Profile *run) {
    size_t kept = 0;
    for (size_t i = 0; i < merger->other_metrics.count; i++) {
        OtherMetric other = merger->other_metrics.items[i];
        const Metric *metric = profile_find_metric(run, other.name);
        if (metric && text_equal(profile_text(run, metric->unit), other.unit)) {
            other.total +=
                profile_first_loss(run, metric) ? NAN : metric_scale(metric, metric->total);
            merger->other_metrics.items[kept++] = other;
        }
    }
    merger->other_metrics.count = kept;
}

static void add_warnings(Merger *merger, Text name, const Profile *run, const Metric *metric) {
    int64_t count = profile_warning_count(run, metric);
    if (count && merger->warnings.count < MOST_WARNINGS_QUOTED) {
        Buffer message = {.heap = merger->heap};
        buffer_add(&message, name);
        buffer_printf(&message, ": %s", profile_warning(run, metric, 0)->message);
        array_append(merger->heap, &merger->warnings, buffer_string(&message));
    }
    merger->warning_count += count;
}

static FunctionId add_draft_function(Merger *merger, MemberId member) {
    array_append(merger->heap, &merger->member_of_function, member);
    return profile_add_function(merger->draft->profile, function_named(NO_STRING));
}

/* An end of an edge whose row is missing has only a name to go by. */
static FunctionId intern_absent(Profile *profile, Text name) {
    Function function = function_named(profile_string(profile, name));
    function.is_absent = true;
    return profile_intern_function(profile, function);
}

static const FunctionId *map_to_draft(Merger *merger, Heap *scratch, const Profile *run) {
    const MemberId *members = builds_add_run(&merger->builds, scratch, run);
    while (merger->function_of_member.count < merger->builds.members.count) {
        FunctionId id = add_draft_function(merger, (MemberId)merger->function_of_member.count);
        array_append(merger->heap, &merger->function_of_member, id);
    }
    FunctionId *functions = HEAP_ARRAY(scratch, FunctionId, run->functions.count);
    Profile *draft = merger->draft->profile;
    for (FunctionId id = 0; id < run->functions.count; id++) {
        if (members[id] != NO_ID) {
            functions[id] = merger->function_of_member.items[members[id]];
        } else if (!run->has_stacks) {
            functions[id] = intern_absent(draft, profile_text(run, run->functions.items[id].name));
        }
    }
    array_pad(merger->heap, &merger->member_of_function, draft->functions.count, NO_ID);
    return functions;
}

void merger_add_run(Merger *merger, Text name, const Profile *run, const Metric *metric) {
    if (!merger->draft) {
        merger->draft = sum_new(merger->draft_heap, run, metric);
        merger->draft->parts_are_runs = true;
        note_other_metrics(merger, run, metric);
    }
    Heap *scratch = heap_child(merger->heap);
    sum_add(merger->draft, run, metric, map_to_draft(merger, scratch, run));
    heap_release(scratch);
    add_other_metrics(merger, run);
    add_warnings(merger, name, run, metric);
}

static void spell(Profile *profile, FunctionId id, const Identity *identity) {
    Function *function = &profile->functions.items[id];
    function->name = profile_string(profile, identity->name);
    function->file = profile_optional_string(profile, identity_shown_file(identity));
    function->module = profile_optional_string(profile, identity->module);
    function->line = identity->line;
    function->col = identity->col;
}

static void tell_builds_of_calls(Merger *merger, Profile *draft) {
    EdgeSet set = metric_edges(draft, draft->default_metric);
    for (size_t i = 0; i < set.count; i++) {
        task_step(heap_task(merger->heap));
        MemberId caller = merger->member_of_function.items[set.edges[i].caller];
        MemberId callee = merger->member_of_function.items[set.edges[i].callee];
        if (caller != NO_ID && callee != NO_ID) {
            (void)builds_add_call(&merger->builds, caller, callee);
        }
    }
}

/* Each function is spelled as in the last run that has it. */
static const FunctionId *map_to_lineage(Merger *merger, const Profile *draft, Profile *joined) {
    Builds *builds = &merger->builds;
    Lineage lineage = trace_lineage(merger->heap, builds);
    uint32_t *last_runs = HEAP_ARRAY(merger->heap, uint32_t, lineage.function_count);
    while (joined->functions.count < lineage.function_count) {
        profile_add_function(joined, function_named(NO_STRING));
    }
    FunctionId *functions = HEAP_ARRAY(merger->heap, FunctionId, draft->functions.count);
    for (FunctionId id = 0; id < draft->functions.count; id++) {
        task_step(heap_task(merger->heap));
        MemberId member = merger->member_of_function.items[id];
        if (member == NO_ID) {
            functions[id] =
                intern_absent(joined, profile_text(draft, draft->functions.items[id].name));
            continue;
        }
        functions[id] = lineage.function_of[member];
        if (last_runs[functions[id]] < builds->members.items[member].last_run) {
            last_runs[functions[id]] = builds->members.items[member].last_run;
            spell(joined, functions[id], &member_spelling(builds, member)->identity);
        }
    }
    return functions;
}

/* True if each member is a function by itself, and adding the draft again would only copy it. */
static bool is_draft_final(const Merger *merger) {
    const Builds *builds = &merger->builds;
    const Profile *draft = merger->draft->profile;
    bool is_final = builds->list.count == 1 && draft->has_stacks && !draft->lacks_call_lines;
    for (MemberId id = 0; id < builds->members.count && is_final; id++) {
        is_final = !member_joins_alias(builds, id);
    }
    return is_final;
}

static ProfileSum *spell_draft(Merger *merger) {
    for (MemberId id = 0; id < merger->builds.members.count; id++) {
        task_step(heap_task(merger->heap));
        spell(merger->draft->profile, merger->function_of_member.items[id],
              &member_spelling(&merger->builds, id)->identity);
    }
    return merger->draft;
}

static ProfileSum *join_builds(Merger *merger) {
    Profile *draft = merger->draft->profile;
    sum_finish(merger->draft, 1);
    if (merger->builds.list.count > 1) {
        tell_builds_of_calls(merger, draft);
    }
    ProfileSum *joined = sum_new(merger->result_heap, draft, draft->default_metric);
    sum_add(joined, draft, draft->default_metric, map_to_lineage(merger, draft, joined->profile));
    heap_release(merger->draft_heap);
    return joined;
}

void merger_note_estimate(Merger *merger) {
    merger->has_estimates = true;
}

Profile *merger_finish(Merger *merger, bool takes_mean) {
    ProfileSum *sum = is_draft_final(merger) ? spell_draft(merger) : join_builds(merger);
    Profile *merged = sum->profile;
    size_t divisor = takes_mean ? merger->builds.run_count : 1;
    for (size_t i = 0; i < merger->other_metrics.count; i++) {
        const OtherMetric *other = &merger->other_metrics.items[i];
        metric_state_total(profile_add_metric(merged, other->name, other->unit),
                           other->total / (double)divisor);
    }
    for (size_t i = 0; i < merger->warnings.count; i++) {
        profile_warn(merged, NO_POSITION, "%s", merger->warnings.items[i]);
    }
    json_put_number_member(&merged->meta, "runs", merger->builds.run_count);
    if (merger->has_estimates) {
        json_put_key(&merged->meta, text_of("estimated"));
        buffer_add_string(&merged->meta, "true");
    }
    sum_finish(sum, divisor);
    merged->warnings.count = merger->warning_count;
    heap_release(merger->heap);
    return merged;
}
