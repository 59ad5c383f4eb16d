/* What mlprof prints about one function: a row of its table, or a label in its call graph. */
#include "formats/mlprof/mlprof.h"

#include "base/json_write.h"
#include "base/number.h"

#define NO_POSITION_MARK "<unknown>"

enum {
    GROUP_DIGITS = 3,
    GROUP_BASE = 1000,
    HUNDREDTHS = 100,
    HUNDREDTHS_DIGITS = 2,
};

/* Far above any real value, and low enough that sums of a few cannot overflow. */
static const int64_t LARGEST_COUNT = INT64_MAX / 4;
static const int64_t LARGEST_SECONDS = INT32_MAX;

/* A number with one or two decimals, which is all that mlprof prints. */
static bool take_hundredths(Text *text, int64_t *hundredths) {
    Text rest = text_trim_start(*text);
    int64_t whole;
    int64_t fraction;
    if (!take_unsigned(&rest, &whole) || whole > LARGEST_SECONDS || !text_take_prefix(&rest, ".")) {
        return false;
    }
    size_t before = rest.len;
    if (!take_unsigned(&rest, &fraction) || before - rest.len > HUNDREDTHS_DIGITS) {
        return false;
    }
    *hundredths =
        whole * HUNDREDTHS + (before - rest.len == 1 ? fraction * DECIMAL_BASE : fraction);
    *text = rest;
    return true;
}

bool mlprof_take_seconds(Text *text, int64_t *ms) {
    int64_t samples;
    if (!take_hundredths(text, &samples)) {
        return false;
    }
    *ms = samples * MLPROF_MS_PER_SAMPLE;
    return true;
}

bool mlprof_take_count(Text *text, int64_t *count) {
    Text rest = text_trim_start(*text);
    int64_t value;
    if (!take_unsigned(&rest, &value) || value > LARGEST_COUNT) {
        return false;
    }
    while (text_take_prefix(&rest, ",")) {
        size_t before = rest.len;
        int64_t group;
        if (!take_unsigned(&rest, &group) || before - rest.len != GROUP_DIGITS ||
            value >= LARGEST_COUNT / GROUP_BASE) {
            return false;
        }
        value = value * GROUP_BASE + group;
    }
    *count = value;
    *text = rest;
    return true;
}

static bool take_share(Text *text, int64_t *share) {
    Text rest = *text;
    if (!take_hundredths(&rest, share) || !text_take_prefix(&rest, "%")) {
        return false;
    }
    *text = rest;
    return true;
}

static MlprofRaw take_raw(Text *text, int64_t *value) {
    Text inside = *text;
    if (!text_take_phrase(&inside, "(")) {
        return MLPROF_RAW_NONE;
    }
    Text rest = inside;
    if (mlprof_take_seconds(&rest, value) && text_take_prefix(&rest, "s)")) {
        *text = rest;
        return MLPROF_RAW_TIME;
    }
    rest = inside;
    if (mlprof_take_count(&rest, value) && text_take_prefix(&rest, ")")) {
        *text = rest;
        return MLPROF_RAW_COUNT;
    }
    return MLPROF_RAW_NONE;
}

bool mlprof_take_numbers(Text *text, MlprofNumbers *numbers) {
    *numbers = (MlprofNumbers){0};
    for (int column = 0; column < MLPROF_COLUMNS; column++) {
        Text rest = *text;
        int64_t share;
        int64_t value = 0;
        if (!take_share(&rest, &share)) {
            break;
        }
        MlprofRaw raw = take_raw(&rest, &value);
        if (column > 0 && raw != numbers->layout.raw) {
            break;
        }
        numbers->layout = (MlprofLayout){column + 1, raw};
        numbers->share[column] = share;
        numbers->raw[column] = value;
        *text = rest;
    }
    return numbers->layout.columns > 0;
}

/* Takes ": 12", or a region such as " 12.5-14.20", from the end of a label. */
static bool take_line_and_column(Text *label, MlprofSource *source) {
    Text rest = *label;
    Text word = text_take_last_word(&rest);
    rest = text_trim_end(rest);
    int64_t line;
    int64_t col = NO_LINE;
    if (!take_unsigned(&word, &line)) {
        return false;
    }
    if (word.len == 0) {
        if (!text_take_suffix(&rest, ":")) {
            return false;
        }
    } else if (!text_take_prefix(&word, ".") || !take_unsigned(&word, &col) ||
               (word.len && word.ptr[0] != '-') || !text_find_char(rest, '.')) {
        return false;
    }
    if (rest.len == 0) {
        return false;
    }
    source->line = to_line(line);
    source->col = to_line(col);
    *label = rest;
    return true;
}

/* Two spaces end the name, and then the path can hold single ones. In old and in collapsed tables
 * there is only one, and two can only be inside a name's "<case ...>". */
static size_t path_start(Text label) {
    size_t after_last_space = 0;
    for (size_t at = label.len; at > 1; at--) {
        if (!is_space(label.ptr[at - 1])) {
            continue;
        }
        if (is_space(label.ptr[at - 2])) {
            return at;
        }
        if (after_last_space == 0) {
            after_last_space = at;
        }
        if (label.ptr[at - 2] == '>') {
            return at;
        }
    }
    return after_last_space;
}

MlprofSource mlprof_source(Text label) {
    MlprofSource source = {label, NO_TEXT, NO_LINE, NO_LINE};
    Text name = label;
    if (text_is(text_take_last_word(&name), NO_POSITION_MARK) && text_trim(name).len) {
        source.name = text_trim_end(name);
    } else if (take_line_and_column(&label, &source)) {
        size_t start = path_start(label);
        source.file = text_from(label, start);
        /* An anonymous function can be known by its position alone, which then stays its name. */
        if (start > 0) {
            source.name = text_trim_end(text_head(label, start));
        }
    }
    return source;
}

MlprofSource mlprof_source_at(Text name, Text position) {
    if (position.len == 0) {
        return mlprof_source(name);
    }
    MlprofSource source = {name, NO_TEXT, NO_LINE, NO_LINE};
    if (!text_is(position, NO_POSITION_MARK)) {
        take_line_and_column(&position, &source);
        source.file = position;
    }
    return source;
}

Metric *mlprof_add_time_metric(Profile *profile) {
    Metric *metric = profile_add_metric(profile, text_of("time"), text_of("ms"));
    metric->counting = COUNT_BY_PERIOD;
    metric->period = MLPROF_MS_PER_SAMPLE;
    return metric;
}

Metric *mlprof_add_unstated_metric(Profile *profile, MlprofRaw raw) {
    Text unit = raw == MLPROF_RAW_NONE ? text_of("percent") : NO_TEXT;
    Metric *metric = raw == MLPROF_RAW_TIME ? mlprof_add_time_metric(profile)
                                            : profile_add_metric(profile, text_of("cost"), unit);
    metric_state_total(metric, NAN);
    return metric;
}

/* A name is that of the structures and functions around it, outermost first. Only the custom of a
 * capital letter tells the two apart. */
static Text module_of(MlprofSource source) {
    Text name = source.name;
    if (text_starts_with(name, "<") && text_ends_with(name, ">")) {
        return name;
    }
    const char *dot = text_find_char(name, '.');
    bool is_position = source.file.ptr == name.ptr;
    bool has_structure = dot && !is_position && name.ptr[0] >= 'A' && name.ptr[0] <= 'Z';
    return has_structure ? text_between(name.ptr, dot) : NO_TEXT;
}

void mlprof_set_source(Profile *profile, FunctionId function, MlprofSource source) {
    Function *row = &profile->functions.items[function];
    row->name = profile_string(profile, source.name);
    row->file = profile_optional_string(profile, source.file);
    row->module = profile_optional_string(profile, module_of(source));
    row->line = source.line;
    row->col = source.col;
}

static double to_percent(int64_t share) {
    return (double)share / HUNDREDTHS;
}

static double to_cost(const Metric *metric, MlprofRaw kind, int64_t share, int64_t raw) {
    if (kind != MLPROF_RAW_NONE) {
        return (double)raw;
    }
    return isnan(metric->total) ? to_percent(share) : (double)share * metric->total / MLPROF_WHOLE;
}

static Text printed_columns(const MlprofNumbers *numbers, Buffer *json) {
    static const char *const share_keys[MLPROF_COLUMNS] = {"cur_pct", "stack_pct", "gc_pct"};
    static const char *const raw_keys[MLPROF_COLUMNS] = {"cur", "stack", "gc"};
    json->len = 0;
    for (int column = 0; column < MLPROF_COLUMNS && column < numbers->layout.columns; column++) {
        json_put_number_member(json, share_keys[column], to_percent(numbers->share[column]));
        if (numbers->layout.raw != MLPROF_RAW_NONE) {
            json_put_number_member(json, raw_keys[column], (double)numbers->raw[column]);
        }
    }
    return json_end_object(json);
}

void mlprof_set_numbers(Profile *profile, Metric *metric, FunctionId function,
                        const MlprofNumbers *numbers, Buffer *scratch) {
    MlprofRaw kind = numbers->layout.raw;
    Cost cost = {to_cost(metric, kind, numbers->share[MLPROF_CUR], numbers->raw[MLPROF_CUR]), NAN};
    Cost printed = {to_percent(numbers->share[MLPROF_CUR]), NAN};
    if (numbers->layout.columns == MLPROF_COLUMNS) {
        /* Two shares that were both rounded up can pass the whole. */
        int64_t share = numbers->share[MLPROF_STACK] + numbers->share[MLPROF_GC];
        share = share < MLPROF_WHOLE ? share : MLPROF_WHOLE;
        int64_t raw = numbers->raw[MLPROF_STACK] + numbers->raw[MLPROF_GC];
        cost.total = to_cost(metric, kind, share, raw);
        printed.total = to_percent(share);
    }
    *metric_cost(profile, metric, function) = cost;
    *metric_printed_pcts(profile, metric, function) = printed;
    StringId extra = profile_optional_string(profile, printed_columns(numbers, scratch));
    profile->functions.items[function].extra = extra;
}

void mlprof_describe_layout(Profile *profile, MlprofLayout layout) {
    if (layout.columns == 0) {
        return;
    }
    bool has_raw = layout.raw != MLPROF_RAW_NONE;
    const char *heads = has_raw ? "cur raw" : "cur";
    if (layout.columns == MLPROF_COLUMNS) {
        heads = has_raw ? "cur raw stack raw GC raw" : "cur stack GC";
    }
    json_put_string_member(&profile->meta, "columns", text_of(heads));
}
