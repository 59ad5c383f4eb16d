/* prof_speedscope(stack, value [, options]) */
#include <math.h>

#include "base/json_write.h"
#include "base/number.h"
#include "base/option_text.h"
#include "model/frame_text.h"
#include "model/units.h"
#include "profvtab.h"
#include "writers/stack_list.h"

enum {
    OPTION_UNIT,
    OPTION_TITLE,
    OPTION_COUNT,
};

static const char *const OPTION_KEYS[OPTION_COUNT] = {"unit", "title"};
static const char SCHEMA[] = "https://www.speedscope.app/file-format-schema.json";

typedef struct {
    StackTree *tree;
    Text title;
    const char *unit; /* one of the few that the schema has */
    TimeScale scale;
} SpeedscopeRows;

static void *begin(Heap *heap, Text options) {
    Text values[OPTION_COUNT] = {[OPTION_TITLE] = text_of("profile")};
    options_parse(heap, options, OPTION_KEYS, OPTION_COUNT, values);
    SpeedscopeRows *state = HEAP_NEW(heap, SpeedscopeRows);
    state->tree = stack_tree_new(heap, 1);
    state->title = values[OPTION_TITLE];
    state->scale = (TimeScale){1, 1};
    if (time_unit_scale(values[OPTION_UNIT], &state->scale)) {
        state->unit = "milliseconds";
    } else {
        bool is_memory = memory_unit_size(values[OPTION_UNIT], &state->scale.multiplier);
        state->unit = is_memory ? "bytes" : "none";
    }
    return state;
}

static void start_item(Buffer *out, size_t index) {
    if (index) {
        buffer_add_char(out, ',');
    }
}

static void start_member(Buffer *out, const char *key, const char *opening) {
    json_put_key(out, text_of(key));
    buffer_add_string(out, opening);
}

static void put_frames(Buffer *out, const StackList *list) {
    start_member(out, "frames", "[");
    for (size_t i = 0; i < list->frames.count; i++) {
        FrameText frame = frame_text_split(list->frames.items[i]);
        start_item(out, i);
        buffer_add_char(out, '{');
        json_put_string_member(out, "name", frame.name);
        if (frame.file.ptr) {
            json_put_string_member(out, "file", frame.file);
        }
        if (frame.line != NO_LINE) {
            json_put_number_member(out, "line", frame.line);
        }
        buffer_add_char(out, '}');
        task_step(heap_task(out->heap));
    }
    buffer_add_char(out, ']');
}

static void put_samples(Buffer *out, const StackList *list) {
    IdArray frames = {0};
    start_member(out, "samples", "[");
    for (size_t stack = 0; stack < list->nodes.count; stack++) {
        stack_list_frames(list, stack, &frames);
        start_item(out, stack);
        buffer_add_char(out, '[');
        for (size_t depth = 0; depth < frames.count; depth++) {
            start_item(out, depth);
            buffer_add_integer(out, frames.items[depth]);
        }
        buffer_add_char(out, ']');
    }
    buffer_add_char(out, ']');
}

/* Returns their sum. */
static double put_weights(Buffer *out, const StackList *list, TimeScale scale) {
    Task *task = heap_task(out->heap);
    double sum = 0;
    start_member(out, "weights", "[");
    for (size_t stack = 0; stack < list->nodes.count; stack++) {
        double weight = stack_list_value(list, stack) * scale.multiplier / scale.divisor;
        if (weight < 0) {
            task_fail(task, "prof_speedscope: a stack has a negative value, which speedscope "
                            "refuses to open; filter the rows, or use prof_pprof");
        }
        sum += weight;
        if (isinf(sum)) {
            task_fail(task, "prof_speedscope: the values overflow when added; scale them down");
        }
        start_item(out, stack);
        buffer_add_real(out, weight);
        task_step(task);
    }
    buffer_add_char(out, ']');
    return sum;
}

static void put_profile(Buffer *out, const SpeedscopeRows *state, const StackList *list) {
    json_put_string_member(out, "type", text_of("sampled"));
    json_put_string_member(out, "name", state->title);
    json_put_string_member(out, "unit", text_of(state->unit));
    json_put_number_member(out, "startValue", 0);
    put_samples(out, list);
    double sum = put_weights(out, list, state->scale);
    json_put_number_member(out, "endValue", sum);
}

static void finish(void *argument, Buffer *out) {
    const SpeedscopeRows *state = argument;
    StackList list = stack_list_new(state->tree);
    /* A plain space shows our reader that any no-break space is meant. */
    start_member(out, "$schema", " ");
    json_put_string(out, text_of(SCHEMA));
    json_put_string_member(out, "name", state->title);
    json_put_string_member(out, "exporter", text_of("profvtab@" PROFVTAB_VERSION));
    start_member(out, "shared", "{");
    put_frames(out, &list);
    buffer_add_char(out, '}');
    start_member(out, "profiles", "[{");
    put_profile(out, state, &list);
    buffer_add_string(out, "}]}");
}

const Writer speedscope_writer = {
    .name = "prof_speedscope",
    .text_count = 1,
    .value_count = 1,
    .has_options = true,
    .begin = begin,
    .add = stack_tree_add_row,
    .finish = finish,
};
