#include "analysis/reshape/grouping.h"

#include "base/demangle.h"
#include "base/simple_name.h"
#include "model/builder.h"
#include "model/lines.h"

static const char UNKNOWN_GROUP[] = "(unknown)";

struct Grouper {
    Heap *heap;
    const Profile *original;
    Profile *grouped;
    Grouping grouping;
    StringTable identities; /* in the order of the groups */
    Buffer identity;
    StringId *names;   /* by the original's FunctionId; NULL if all are as recorded */
    bool *is_new_name; /* by StringId: some function was recorded with another */
};

static void respell(Grouper *grouper, NameSpelling spelling) {
    const Profile *original = grouper->original;
    size_t count = original->functions.count;
    StringId *names = HEAP_ARRAY(grouper->heap, StringId, count);
    grouper->is_new_name =
        HEAP_ARRAY(grouper->heap, bool, grouper->grouped->strings.texts.count + count + 1);
    Buffer demangled = {.heap = grouper->heap};
    Buffer simple = {.heap = grouper->heap};
    for (FunctionId id = 0; id < count; id++) {
        task_step(heap_task(grouper->heap));
        Text recorded = profile_text(original, original->functions.items[id].name);
        demangled.len = simple.len = 0;
        demangle(&demangled, recorded,
                 spelling == SPELL_SIMPLE ? DEMANGLE_WITHOUT_PARAMETERS : DEMANGLE_WHOLE);
        Text name = buffer_text(&demangled);
        if (spelling == SPELL_SIMPLE) {
            add_simple_name(&simple, name);
            name = buffer_text(&simple);
        }
        names[id] = profile_string(grouper->grouped, name);
        grouper->is_new_name[names[id]] |= !text_equal(name, recorded);
    }
    grouper->names = names;
}

static bool keeps_functions(const Grouper *grouper) {
    return grouper->grouping == GROUP_BY_FUNCTION && !grouper->names;
}

Grouper *grouper_new(Heap *heap, const Profile *original, Profile *grouped, const Shape *shape) {
    Grouper *grouper = HEAP_NEW(heap, Grouper);
    *grouper = (Grouper){heap, original, grouped, shape->grouping, .identity.heap = heap};
    if (shape->spelling != SPELL_RECORDED) {
        respell(grouper, shape->spelling);
    }
    if (keeps_functions(grouper)) {
        profile_copy_functions(grouped, original);
    }
    return grouper;
}

StringId spelled_name(const Grouper *grouper, FunctionId function) {
    return grouper->names ? grouper->names[function]
                          : grouper->original->functions.items[function].name;
}

static Function group_named_after(Grouper *grouper, StringId string) {
    return function_named(string ? string
                                 : profile_string(grouper->grouped, text_of(UNKNOWN_GROUP)));
}

/* The node that the frame would be by itself. */
static Function node_of(Grouper *grouper, Frame frame) {
    const Function *function = &grouper->original->functions.items[frame.function];
    Function node = *function;
    node.name = spelled_name(grouper, frame.function);
    if (grouper->grouping == GROUP_BY_FILE) {
        node = group_named_after(grouper, frame_file(grouper->original, &frame));
        node.file = frame_file(grouper->original, &frame);
    } else if (grouper->grouping == GROUP_BY_MODULE) {
        node = group_named_after(grouper, function->module);
    } else if (grouper->grouping == GROUP_BY_LINE) {
        node.file = frame_file(grouper->original, &frame);
        node.line = frame.line;
        node.col = NO_LINE;
    }
    node.module = function->module;
    node.is_absent = function->is_absent;
    node.id = grouper->grouping == GROUP_BY_FUNCTION ? function->id : UNKNOWN;
    node.calls = UNKNOWN;
    return node;
}

static Text identity_of(Grouper *grouper, const Function *node) {
    uint32_t parts[] = {node->name, node->file, node->module, (uint32_t)node->line};
    grouper->identity.len = 0;
    if (grouper->grouping == GROUP_BY_KEY) {
        profile_add_key(grouper->grouped, node, &grouper->identity);
    } else if (grouper->grouping == GROUP_BY_FUNCTION) {
        /* Functions that were alike before any was respelled stay apart. */
        int64_t rest[] = {node->col, grouper->is_new_name[node->name] ? UNKNOWN : node->id};
        buffer_add(&grouper->identity, (Text){(const char *)parts, sizeof parts});
        buffer_add(&grouper->identity, (Text){(const char *)rest, sizeof rest});
    } else {
        size_t size = grouper->grouping == GROUP_BY_LINE ? sizeof parts : sizeof parts[0];
        buffer_add(&grouper->identity, (Text){(const char *)parts, size});
    }
    return buffer_text(&grouper->identity);
}

/* A group keeps what all its members agree on. */
static void join_group(Grouper *grouper, FunctionId id, const Function *member) {
    Profile *grouped = grouper->grouped;
    Function *group = &grouped->functions.items[id];
    if (group->file != member->file) {
        /* With by=key the base name is shared, and keeping it keeps the key. */
        Text base_name = text_base_name(profile_text(grouped, member->file));
        group->file =
            grouper->grouping == GROUP_BY_KEY ? profile_string(grouped, base_name) : NO_STRING;
        group->line = NO_LINE;
    }
    if (group->line != member->line) {
        group->line = NO_LINE;
    }
    if (group->line == NO_LINE || group->col != member->col) {
        group->col = NO_LINE;
    }
    group->module = group->module == member->module ? group->module : NO_STRING;
    group->extra = group->extra == member->extra ? group->extra : NO_STRING;
    group->is_absent &= member->is_absent;
}

FunctionId group_of(Grouper *grouper, Frame frame) {
    if (keeps_functions(grouper)) {
        return frame.function;
    }
    task_step(heap_task(grouper->heap));
    Function node = node_of(grouper, frame);
    FunctionId id =
        strings_intern(grouper->heap, &grouper->identities, identity_of(grouper, &node)) - 1;
    if (id == grouper->grouped->functions.count) {
        profile_add_function(grouper->grouped, node);
    } else {
        join_group(grouper, id, &node);
    }
    return id;
}

/* Members may call each other, so their totals cannot be added. */
static void add_cost(Cost *sum, Cost cost, bool is_first) {
    if (is_first) {
        *sum = cost;
        return;
    }
    sum->total = NAN;
    if (!isnan(cost.self)) {
        sum->self = (isnan(sum->self) ? 0 : sum->self) + cost.self;
    }
}

/* A sum of counts is known only if all of them are. */
static void add_known_calls(Task *task, int64_t *sum, int64_t calls, bool is_first) {
    if (is_first || calls == UNKNOWN) {
        *sum = calls;
    } else if (*sum != UNKNOWN) {
        add_calls(task, sum, calls);
    }
}

typedef struct {
    FunctionId *of_function;
    uint32_t *sizes;
} Groups;

static void group_edges(Grouper *grouper, Groups groups, const Metric *metric, Metric *into) {
    Profile *grouped = grouper->grouped;
    Task *task = heap_task(grouper->heap);
    for (EdgeId i = 0; i < grouper->original->edges.count; i++) {
        const Edge *edge = &grouper->original->edges.items[i];
        FunctionId caller = groups.of_function[edge->caller];
        FunctionId callee = groups.of_function[edge->callee];
        size_t count = grouped->edges.count;
        EdgeId id = profile_intern_edge(grouped, caller, callee);
        bool is_first = id == count;
        Edge *merged = &grouped->edges.items[id];
        *metric_edge_total(grouped, into, id) = is_first ? metric->edge_totals.items[i] : NAN;
        add_known_calls(task, &merged->calls, edge->calls, is_first);
        merged->extra = is_first ? edge->extra : NO_STRING;
        merged->pct_of_caller = is_first && groups.sizes[caller] == 1 ? edge->pct_of_caller : NAN;
        merged->pct_of_callee = is_first && groups.sizes[callee] == 1 ? edge->pct_of_callee : NAN;
        task_step(task);
    }
}

void group_summary(Grouper *grouper, const Metric *metric, Metric *into) {
    const Profile *original = grouper->original;
    Profile *grouped = grouper->grouped;
    size_t count = original->functions.count;
    Groups groups = {HEAP_ARRAY(grouper->heap, FunctionId, count),
                     HEAP_ARRAY(grouper->heap, uint32_t, count)};
    for (FunctionId i = 0; i < count; i++) {
        FunctionId group = group_of(grouper, (Frame){.function = i, .line = NO_LINE});
        bool is_first = groups.sizes[group]++ == 0;
        groups.of_function[i] = group;
        if (!is_first) {
            /* It holds counts, which are not the group's even if all members have the same. */
            grouped->functions.items[group].extra = NO_STRING;
        }
        add_cost(metric_cost(grouped, into, group), metric->costs.items[i], is_first);
        Cost pcts = i < metric->printed_pcts.count ? metric->printed_pcts.items[i] : UNKNOWN_COST;
        add_cost(metric_printed_pcts(grouped, into, group), pcts, is_first);
        add_known_calls(heap_task(grouper->heap), &grouped->functions.items[group].calls,
                        original->functions.items[i].calls, is_first);
    }
    group_edges(grouper, groups, metric, into);
}

void group_summary_lines(Grouper *grouper, const Metric *metric, Metric *into) {
    Profile *grouped = grouper->grouped;
    bool lines_are_nodes = grouper->grouping == GROUP_BY_LINE;
    HashIndex index = {0};
    for (LineId i = 0; i < grouper->original->lines.count; i++) {
        SourceLine line = grouper->original->lines.items[i];
        Frame frame = {.function = line.function, .line = NO_LINE};
        if (lines_are_nodes) {
            frame.file = line.file;
            frame.line = line.line;
        }
        line.function = group_of(grouper, frame);
        size_t count = grouped->lines.count;
        LineId id = lines_intern(grouped->heap, &grouped->lines, grouper->heap, &index, line);
        Cost *cost = metric_line_cost(grouped, into, id);
        add_cost(cost, metric->line_costs.items[i], id == count);
        if (lines_are_nodes) {
            *metric_cost(grouped, into, line.function) = *cost;
        }
    }
}
