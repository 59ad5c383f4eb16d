/* The report of +RTS -pj. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "formats/ghc/ghc.h"
#include "syntax/json.h"

typedef struct {
    Input *input;
    Json *json;
    GhcTree tree;
    IdMap centres;           /* from a cost centre's id to its function */
    IntegerArray centre_ids; /* by row, since the tree may come before the cost centres */
    Buffer label;
    Buffer module;
    Buffer source;
} GhcJsonReader;

static int64_t read_count(GhcJsonReader *reader) {
    int64_t count = json_integer(reader->json);
    if (count < 0) {
        input_fail(reader->input, "a count or id is negative; the file is damaged");
    }
    return count;
}

static void read_cost_centre(GhcJsonReader *reader) {
    Json *json = reader->json;
    int64_t id = UNKNOWN;
    reader->label.len = reader->module.len = reader->source.len = 0;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "id")) {
            id = read_count(reader);
        } else if (text_is(key, "label")) {
            buffer_add(&reader->label, json_string(json));
        } else if (text_is(key, "module")) {
            buffer_add(&reader->module, json_string(json));
        } else if (text_is(key, "src_loc")) {
            buffer_add(&reader->source, json_string(json));
        } else {
            json_skip(json);
        }
    }
    uint32_t *function = id_map_at(reader->tree.heap, &reader->centres, (uint64_t)id);
    if (id == UNKNOWN || *function != NO_ID) {
        input_fail(reader->input, "a cost centre has no id of its own; the file is damaged");
    }
    *function = ghc_cost_centre(&reader->tree, buffer_text(&reader->label),
                                buffer_text(&reader->module), buffer_text(&reader->source));
}

static uint32_t enter_row(GhcJsonReader *reader, uint32_t parent) {
    GhcTree *tree = &reader->tree;
    json_enter_object(reader->json);
    array_append(tree->heap, &tree->rows,
                 (GhcRow){.parent = parent, .entries = UNKNOWN, .costs = {NAN, NAN}});
    array_append(tree->heap, &reader->centre_ids, UNKNOWN);
    return (uint32_t)tree->rows.count - 1;
}

/* True if it stopped inside the row's array of children, and false at the row's end. */
static bool read_members(GhcJsonReader *reader, uint32_t index) {
    GhcRow *row = &reader->tree.rows.items[index];
    for (Text key; json_next_key(reader->json, &key);) {
        if (text_is(key, "id")) {
            reader->centre_ids.items[index] = read_count(reader);
        } else if (text_is(key, "entries")) {
            row->entries = read_count(reader);
        } else if (text_is(key, "ticks")) {
            row->costs[GHC_TICKS] = (double)read_count(reader);
        } else if (text_is(key, "alloc")) {
            row->costs[GHC_BYTES] = (double)read_count(reader);
        } else if (text_is(key, "children")) {
            json_enter_array(reader->json);
            return true;
        } else {
            json_skip(reader->json);
        }
    }
    if (reader->centre_ids.items[index] == UNKNOWN || isnan(row->costs[GHC_TICKS]) ||
        isnan(row->costs[GHC_BYTES])) {
        input_fail(reader->input, "a node lacks its id, ticks or alloc; the file is damaged");
    }
    return false;
}

static void read_rows(GhcJsonReader *reader) {
    uint32_t row = enter_row(reader, NO_ID);
    bool is_among_children = false;
    while (row != NO_ID) {
        if (is_among_children && json_next_item(reader->json)) {
            row = enter_row(reader, row);
        }
        if (!read_members(reader, row)) {
            row = reader->tree.rows.items[row].parent;
        }
        is_among_children = true;
    }
}

static double read_header_count(GhcJsonReader *reader, const char *key) {
    double count = (double)read_count(reader);
    json_put_number_member(&reader->tree.profile->meta, key, count);
    return count;
}

static void read_report_member(GhcJsonReader *reader, Text key) {
    GhcTree *tree = &reader->tree;
    if (text_is(key, "cost_centres")) {
        json_enter_array(reader->json);
        while (json_next_item(reader->json)) {
            read_cost_centre(reader);
        }
    } else if (text_is(key, "profile")) {
        read_rows(reader);
    } else if (text_is(key, "total_ticks")) {
        tree->totals[GHC_TICKS] = read_header_count(reader, "total_ticks");
    } else if (text_is(key, "total_alloc")) {
        tree->totals[GHC_BYTES] = read_header_count(reader, "total_alloc");
    } else if (text_is(key, "tick_interval")) {
        tree->tick_us = read_header_count(reader, "tick_interval");
    } else {
        json_put_key(&tree->profile->meta, key);
        json_copy(reader->json, &tree->profile->meta);
    }
}

static void name_rows(GhcJsonReader *reader) {
    for (size_t i = 0; i < reader->centre_ids.count; i++) {
        int64_t id = reader->centre_ids.items[i];
        FunctionId function = id_map_get(&reader->centres, (uint64_t)id);
        if (function == NO_ID) {
            task_fail(reader->input->task,
                      "the tree names cost centre %" PRId64
                      ", which is not listed; the file is damaged",
                      id);
        }
        reader->tree.rows.items[i].function = function;
        task_step(reader->input->task);
    }
}

static void check_totals(const GhcJsonReader *reader) {
    const GhcTree *tree = &reader->tree;
    if (!tree->rows.count || isnan(tree->totals[GHC_TICKS]) || isnan(tree->totals[GHC_BYTES]) ||
        (tree->tick_us == 0 && tree->totals[GHC_TICKS] != 0)) {
        input_fail(reader->input, "the report lacks its profile, total_ticks, total_alloc or "
                                  "tick_interval; the file is damaged");
    }
}

static void read_report(Reading *reading) {
    Heap *heap = reading->scratch;
    GhcJsonReader reader = {
        .input = reading->input,
        .json = json_open(heap, reading->input),
        .tree = ghc_tree_begin(reading, heap),
        .label.heap = heap,
        .module.heap = heap,
        .source.heap = heap,
    };
    json_enter_object(reader.json);
    for (Text key; json_next_key(reader.json, &key);) {
        read_report_member(&reader, key);
    }
    check_totals(&reader);
    name_rows(&reader);
    ghc_tree_finish(&reader.tree);
    ghc_tree_check_sums(&reader.tree);
}

static Bid bid_for_report(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    return strong_bid_if(
        json_outline_has(outline, 1, "cost_centres") ||
        (json_outline_has(outline, 1, "rts_arguments") && json_outline_has(outline, 1, "program")));
}

const Format ghc_json_format = {
    .name = "ghc",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid_for_report,
    .read = read_report,
};
