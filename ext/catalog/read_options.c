#include "catalog/read_options.h"

#include "base/option_text.h"
#include "base/pattern.h"
#include "catalog/slice_options.h"

enum {
    METRIC,
    FORMAT,
    ON_ERROR,
    STRICT,
    PARTIAL,
    SYMBOLS,
    DEBUG_INFO,
    NAMES,
    ORDER,
    MERGE,
    PER,
    THREAD, /* from here to BY they make the slice, of each run if runs are merged */
    PID,
    TID,
    LABEL,
    FROM,
    TO,
    ROOT_FRAME,
    NAME_WITH,
    UNIT,
    BY,    /* the rest of the shape, of the result if runs are merged */
    FOCUS, /* the filters, in the order of Filter */
    IGNORE,
    HIDE,
    SHOW,
    SHOW_FROM,
    RECURSION,
    INVERT,
    STACKS,
    SPELLING,
    KEY_COUNT,
};

static const char *const KEYS[KEY_COUNT] = {
    [METRIC] = "metric",
    [FORMAT] = "format",
    [ON_ERROR] = "on_error",
    [STRICT] = "strict",
    [PARTIAL] = "partial",
    [SYMBOLS] = "symbols",
    [DEBUG_INFO] = "debug_info",
    [NAMES] = "names",
    [ORDER] = "order",
    [MERGE] = "merge",
    [PER] = "per",
    [THREAD] = "thread",
    [PID] = "pid",
    [TID] = "tid",
    [LABEL] = "label",
    [FROM] = "from",
    [TO] = "to",
    [ROOT_FRAME] = "root_frame",
    [NAME_WITH] = "name_with",
    [UNIT] = "unit",
    [BY] = "by",
    [FOCUS] = "focus",
    [IGNORE] = "ignore",
    [HIDE] = "hide",
    [SHOW] = "show",
    [SHOW_FROM] = "show_from",
    [RECURSION] = "recursion",
    [INVERT] = "invert",
    [STACKS] = "stacks",
    [SPELLING] = "spelling",
};

static const Format *chosen_format(Task *task, Text name) {
    const Format *format = format_named(name);
    if (!format) {
        Buffer names = {.heap = task_scratch(task)};
        for (size_t i = 0; i < format_count(); i++) {
            if (format_is_listed(format_at(i))) {
                buffer_add_listed(&names, text_of(format_at(i)->name));
            }
        }
        task_fail(task, "bad value '%.*s' for option format; use one of %s", QUOTED(name),
                  buffer_string(&names));
    }
    return format;
}

/* For an option with two values. */
static bool chooses(Task *task, const Text *values, int key, const char *usual, const char *other) {
    const char *const choices[] = {usual, other};
    return option_choice(task, KEYS[key], values[key], choices, COUNT_OF(choices)) == 1;
}

static Text text_of_options(Heap *heap, const Text *values, size_t first_key) {
    Buffer text = {.heap = heap};
    for (size_t key = first_key; key < KEY_COUNT; key++) {
        if (values[key].ptr) {
            options_add(&text, KEYS[key], values[key]);
        }
    }
    return buffer_text(&text);
}

static void check_expression(Heap *heap, const char *key, Text expression) {
    if (expression.len) {
        Heap *trial = heap_child(heap);
        (void)pattern_of_option(trial, key, expression);
        heap_release(trial);
    }
}

static Slice chosen_slice(Heap *heap, const Text *values) {
    SliceOptions options = {
        .thread = values[THREAD],
        .pid = values[PID],
        .tid = values[TID],
        .label = values[LABEL],
        .from = values[FROM],
        .to = values[TO],
        .root_frame = values[ROOT_FRAME],
        .name_with = values[NAME_WITH],
        .unit = values[UNIT],
    };
    Slice slice = slice_of_options(heap_task(heap), &options);
    check_expression(heap, KEYS[THREAD], slice.thread);
    check_expression(heap, KEYS[LABEL], slice.label_expression);
    return slice;
}

static Shape chosen_shape(Heap *heap, const Text *values) {
    static const char *const groupings[] = {
        [GROUP_BY_FUNCTION] = "function", [GROUP_BY_NAME] = "name",     [GROUP_BY_KEY] = "key",
        [GROUP_BY_FILE] = "file",         [GROUP_BY_MODULE] = "module", [GROUP_BY_LINE] = "line",
    };
    static const char *const spellings[] = {
        [SPELL_RECORDED] = "recorded", [SPELL_DEMANGLED] = "demangled", [SPELL_SIMPLE] = "simple"};
    Task *task = heap_task(heap);
    Shape shape = {
        .text = text_of_options(heap, values, THREAD),
        .slice = chosen_slice(heap, values),
        .grouping = option_choice(task, KEYS[BY], values[BY], groupings, COUNT_OF(groupings)),
        .spelling =
            option_choice(task, KEYS[SPELLING], values[SPELLING], spellings, COUNT_OF(spellings)),
        .collapses_recursion = chooses(task, values, RECURSION, "keep", "collapse"),
        .inverts = option_flag(task, KEYS[INVERT], values[INVERT]),
        .estimates_stacks = chooses(task, values, STACKS, "recorded", "estimate"),
    };
    for (Filter filter = 0; filter < FILTER_COUNT; filter++) {
        /* An empty expression lifts a filter that prof_open has set. */
        Text expression = values[FOCUS + filter];
        check_expression(heap, KEYS[FOCUS + filter], expression);
        shape.filters[filter] = expression.len ? expression.ptr : NULL;
    }
    return shape;
}

static SymbolOptions chosen_symbols(Task *task, const Text *values) {
    Text place = values[SYMBOLS];
    SymbolOptions options = {
        .is_chosen = place.len > 0,
        .wants_debug_info = option_flag(task, KEYS[DEBUG_INFO], values[DEBUG_INFO]),
    };
    if (text_is(place, "auto")) {
        options.place = SYMBOLS_AUTO;
    } else if (place.len && !text_is(place, "none")) {
        options.place = SYMBOLS_DIRECTORY;
        options.directory = place.ptr;
    }
    return options;
}

static ReadOptions *options_of(Heap *heap, const Text *values) {
    static const char *const namings[] = {
        [NAMES_SHORT] = "short", [NAMES_FULL] = "full", [NAMES_DISTINCT] = "distinct"};
    Task *task = heap_task(heap);
    ReadOptions *options = HEAP_NEW(heap, ReadOptions);
    options->text = text_of_options(heap, values, 0);
    options->metric = values[METRIC];
    options->format = values[FORMAT].ptr ? chosen_format(task, values[FORMAT]) : NULL;
    options->skips_errors = chooses(task, values, ON_ERROR, "fail", "skip");
    options->is_strict = option_flag(task, KEYS[STRICT], values[STRICT]);
    options->allows_partial = option_flag(task, KEYS[PARTIAL], values[PARTIAL]);
    options->symbols = chosen_symbols(task, values);
    options->naming = option_choice(task, KEYS[NAMES], values[NAMES], namings, COUNT_OF(namings));
    options->shape = chosen_shape(heap, values);
    options->orders_by_mtime = chooses(task, values, ORDER, "name", "mtime");
    options->per = values[PER];
    return options;
}

static ReadOptions *options_for_merging(Heap *heap, const Text *values) {
    Text of_runs[KEY_COUNT] = {0};
    memcpy(of_runs, values, BY * sizeof *values);
    if (values[ROOT_FRAME].len) {
        of_runs[STACKS] = values[STACKS]; /* a root needs stacks to stand on */
    }
    ReadOptions *options = options_of(heap, values);
    options->of_runs = options_of(heap, of_runs);
    return options;
}

static Text without_spaces_around_keys(Heap *heap, Text per) {
    Buffer keys = {.heap = heap};
    for (Text key; text_take_field(&per, ',', &key);) {
        key = text_trim(key);
        if (key.len) {
            buffer_add_string(&keys, keys.len ? "," : "");
            buffer_add(&keys, key);
        }
    }
    return keys.len ? buffer_text(&keys) : text_of("");
}

const ReadOptions *read_options_parse(Heap *heap, Text base, Text overrides) {
    enum {
        MERGE_NONE,
        MERGE_SUM,
        MERGE_MEAN
    };
    static const char *const mergings[] = {
        [MERGE_NONE] = "none", [MERGE_SUM] = "sum", [MERGE_MEAN] = "mean"};
    static const ReadOptions defaults = {.text = {"", 0}};
    if (base.len == 0 && overrides.len == 0) {
        return &defaults;
    }
    Text values[KEY_COUNT] = {0};
    options_parse(heap, base, KEYS, KEY_COUNT, values);
    options_parse(heap, overrides, KEYS, KEY_COUNT, values);
    if (values[PER].len) {
        values[PER] = without_spaces_around_keys(heap, values[PER]);
    }
    size_t merging =
        option_choice(heap_task(heap), KEYS[MERGE], values[MERGE], mergings, COUNT_OF(mergings));
    if (values[MERGE].ptr ? merging == MERGE_NONE : values[PER].len == 0) {
        values[PER] = NO_TEXT;
        return options_of(heap, values);
    }
    ReadOptions *options = options_for_merging(heap, values);
    options->takes_mean = merging == MERGE_MEAN;
    options->asks_for_sum = merging == MERGE_SUM;
    return options;
}

bool read_options_merge_alike(const ReadOptions *a, const ReadOptions *b) {
    if (a == b || (!a->of_runs && !b->of_runs)) {
        return true;
    }
    return a->of_runs && b->of_runs && a->takes_mean == b->takes_mean &&
           text_equal(a->per, b->per) && text_equal(a->shape.text, b->shape.text);
}

const char *read_options_refusal(const ReadOptions *options, const Warning *warning) {
    if (warning->is_loss && !options->allows_partial) {
        return " (costs are lost; partial=1 reads what is left)";
    }
    return options->is_strict ? " (an error under strict=1)" : NULL;
}

Text read_options_split(Heap *heap, Text options, const char *const *own_keys, size_t own_count,
                        Text *own_values) {
    const char **keys = HEAP_ARRAY(heap, const char *, KEY_COUNT + own_count);
    Text *values = HEAP_ARRAY(heap, Text, KEY_COUNT + own_count);
    memcpy(keys, KEYS, sizeof KEYS);
    memcpy(keys + KEY_COUNT, own_keys, own_count * sizeof *keys);
    options_parse(heap, options, keys, KEY_COUNT + own_count, values);
    memcpy(own_values, values + KEY_COUNT, own_count * sizeof *values);
    return text_of_options(heap, values, 0);
}
