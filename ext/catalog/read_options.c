#include "catalog/read_options.h"

#include "base/option_text.h"

enum {
    METRIC,
    FORMAT,
    ON_ERROR,
    STRICT,
    KEY_COUNT,
};

static const char *const KEYS[KEY_COUNT] = {
    [METRIC] = "metric",
    [FORMAT] = "format",
    [ON_ERROR] = "on_error",
    [STRICT] = "strict",
};

static const Format *chosen_format(Task *task, Text name) {
    const Format *format = format_named(name);
    if (!format) {
        Buffer names = {.heap = task_scratch(task)};
        for (size_t i = 0; i < format_count(); i++) {
            buffer_add_listed(&names, text_of(format_at(i)->name));
        }
        task_fail(task, "bad value '%.*s' for option format; use one of %s", QUOTED(name),
                  buffer_string(&names));
    }
    return format;
}

static bool chooses_skip(Task *task, Text value) {
    static const char *const choices[] = {"fail", "skip"};
    return option_choice(task, KEYS[ON_ERROR], value, choices, COUNT_OF(choices)) == 1;
}

const ReadOptions *read_options_parse(Heap *heap, Text base, Text overrides) {
    static const ReadOptions defaults = {.text = {"", 0}};
    if (base.len == 0 && overrides.len == 0) {
        return &defaults;
    }
    Task *task = heap_task(heap);
    Text values[KEY_COUNT] = {0};
    options_parse(heap, base, KEYS, KEY_COUNT, values);
    options_parse(heap, overrides, KEYS, KEY_COUNT, values);

    Buffer text = {.heap = heap};
    for (size_t key = 0; key < KEY_COUNT; key++) {
        if (values[key].ptr) {
            options_add(&text, KEYS[key], values[key]);
        }
    }
    ReadOptions *options = HEAP_NEW(heap, ReadOptions);
    options->text = buffer_text(&text);
    options->metric = values[METRIC];
    options->format = values[FORMAT].ptr ? chosen_format(task, values[FORMAT]) : NULL;
    options->skips_errors = chooses_skip(task, values[ON_ERROR]);
    options->is_strict = option_flag(task, KEYS[STRICT], values[STRICT]);
    return options;
}
