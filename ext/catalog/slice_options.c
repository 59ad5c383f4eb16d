#include "catalog/slice_options.h"

#include "base/number.h"

static int64_t chosen_id(Task *task, const char *key, Text value) {
    int64_t id = 0;
    if (value.len && (!parse_integer(value, &id) || id == UNKNOWN)) {
        task_fail(task, "bad value '%.*s' for option %s; use a whole number", QUOTED(value), key);
    }
    return id;
}

static double chosen_bound(Task *task, const char *key, Text value, double unbounded) {
    double bound = unbounded;
    if (value.len && !parse_real(value, &bound)) {
        task_fail(task, "bad value '%.*s' for option %s; use a number of milliseconds",
                  QUOTED(value), key);
    }
    return bound;
}

static void choose_label(Task *task, Slice *slice, Text value) {
    const char *colon = text_find_char(value, ':');
    if (!colon || colon == value.ptr) {
        task_fail(task, "bad value '%.*s' for option label; use KEY:EXPRESSION", QUOTED(value));
    }
    slice->keys[SLICE_LABEL] = text_between(value.ptr, colon);
    slice->label_expression = text_between(colon + 1, text_end(value));
}

Slice slice_of_options(Task *task, const SliceOptions *options) {
    Slice slice = {
        .thread = options->thread,
        .has_pid = options->pid.len > 0,
        .has_tid = options->tid.len > 0,
        .pid = chosen_id(task, "pid", options->pid),
        .tid = chosen_id(task, "tid", options->tid),
        .keys = {[SLICE_ROOT_FRAME] = options->root_frame, [SLICE_NAME_WITH] = options->name_with},
        .has_window = options->from.len || options->to.len,
        .from = chosen_bound(task, "from", options->from, -INFINITY),
        .to = chosen_bound(task, "to", options->to, INFINITY),
        .unit = options->unit,
    };
    if (slice.from > slice.to) {
        task_fail(task, "from=%.*s is later than to=%.*s; both count from the profile's start",
                  QUOTED(options->from), QUOTED(options->to));
    }
    if (options->label.len) {
        choose_label(task, &slice, options->label);
    }
    return slice;
}
