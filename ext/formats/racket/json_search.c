#include "formats/racket/json_search.h"

#include "formats/racket/datum.h"
#include "read/json_profiles.h"

enum {
    LOOKAHEAD = 2 * KIB, /* enough to tell a profile from another value, unless keys were added */
    LOOKAHEAD_GROWTH = 4,
    LONGEST_LOOKAHEAD = 16 * MIB,
    TOP_DEPTH = 1, /* of keys in the JSON */
    NODE_DEPTH = 3,
    EDGE_DEPTH = 5,
};

bool racket_is_profile_key(Text key) {
    return text_is(key, "cpu_time") || text_is(key, "nodes") || text_is(key, "sample_number") ||
           text_is(key, "thread_times") || text_is(key, "total_time");
}

bool racket_sniff_json(const JsonOutline *outline) {
    if (!json_outline_has(outline, TOP_DEPTH, "nodes")) {
        return false;
    }
    return json_outline_has(outline, EDGE_DEPTH, "caller_time") ||
           json_outline_has(outline, EDGE_DEPTH, "callee_time") ||
           json_outline_has(outline, TOP_DEPTH, "sample_number") ||
           (json_outline_has(outline, NODE_DEPTH, "thread_ids") &&
            json_outline_has(outline, NODE_DEPTH, "callers"));
}

/* `text` starts with a brace. */
static bool could_start_profile_object(Text text) {
    text = text_trim_start(text_from(text_head(text, LOOKAHEAD), 1));
    Text key;
    return text_take_prefix(&text, "\"") && text_take_field(&text, '"', &key) &&
           racket_is_profile_key(key) &&
           (text_find(text, "\"caller_time\"") || text_find(text, "\"sample_number\""));
}

static bool starts_profile_table(Text text) {
    text = text_head(text, LOOKAHEAD);
    if (!racket_is_profile_key(datum_first_key(text))) {
        return false;
    }
    text = datum_first_table(text);
    return text_find(text, "(calle") || text_find(text, "(thread_") ||
           text_find(text, "(sample_number");
}

static bool has_start(Text text, char mark, bool (*starts_value)(Text)) {
    for (const char *at; (at = text_find_char(text, mark));) {
        text = text_between(at, text_end(text));
        if (starts_value(text)) {
            return true;
        }
        text = text_from(text, 1);
    }
    return false;
}

bool racket_sniff_value(const Probe *probe) {
    return has_start(probe->head, '#', starts_profile_table) ||
           has_start(probe->head, '{', could_start_profile_object);
}

/* For an object that stands by itself. The keys that tell can follow a long member, and a profile
 * that is damaged before them is taken too, so that its reader says so. */
static bool is_at_outer_profile(RacketSearch *search) {
    for (size_t size = LOOKAHEAD;; size *= LOOKAHEAD_GROWTH) {
        bool has_more = input_need(search->input, size);
        Heap *heap = heap_child(search->heap);
        const JsonOutline *outline =
            json_outline(heap, text_head(input_window(search->input), size));
        bool goes_on = has_more && json_outline_is_cut(outline);
        bool is_damaged = !goes_on && !json_outline_is_closed(outline) &&
                          json_outline_has(outline, TOP_DEPTH, "cpu_time");
        bool is_profile = is_damaged || racket_sniff_json(outline);
        size_t length = is_profile ? 0 : json_outline_length(outline);
        heap_release(heap);
        if (is_profile || !goes_on || size >= LONGEST_LOOKAHEAD) {
            search->judged_until = input_offset(search->input) + (int64_t)length;
            return is_profile;
        }
    }
}

static bool is_at_profile_object(RacketSearch *search) {
    Input *input = search->input;
    if (input_offset(input) >= search->judged_until) {
        return is_at_outer_profile(search);
    }
    (void)input_need(input, LOOKAHEAD);
    return could_start_profile_object(input_window(input)) &&
           sniff_json_ahead(search->heap, input, LOOKAHEAD, racket_sniff_json, NULL);
}

static bool is_at_profile_table(Input *input) {
    bool is_near_end = !input_need(input, LOOKAHEAD);
    Text text = text_head(input_window(input), LOOKAHEAD);
    bool is_cut_early =
        is_near_end && text_is(datum_first_key(text), "cpu_time") && !text_find(text, "))");
    return is_cut_early || starts_profile_table(text);
}

static bool is_at_edge(Input *input) {
    (void)input_need(input, sizeof "(caller_time . ");
    return text_starts_with(input_window(input), "\"caller_time\":") ||
           text_starts_with(input_window(input), "(caller_time . ");
}

bool racket_find_value(RacketSearch *search) {
    Input *input = search->input;
    input_begin_line(input);
    for (; input_need(input, 1); input->line += *input->pos++ == '\n') {
        char next = *input->pos;
        if ((next == '{' && is_at_profile_object(search)) ||
            (next == '#' && is_at_profile_table(input))) {
            return true;
        }
        if ((next == '"' || next == '(') && !search->stray_line && is_at_edge(input)) {
            search->stray_line = input->line;
        }
    }
    return false;
}
