#include "formats/racket_costs/costs.h"

#include "base/number.h"

/* A row has two decimals at least. */
static const double ROW_ROUNDING = 0.005;

bool racket_parse_number(Text text, double *number) {
    text = text_trim(text);
    if (!text.len || !is_digit(text.ptr[0]) || !take_real(&text, number)) {
        return false;
    }
    int64_t denominator = 1;
    if (text.len &&
        !(text_take_prefix(&text, "/") && parse_unsigned(text, &denominator) && denominator)) {
        return false;
    }
    *number /= (double)denominator;
    return true;
}

bool racket_parse_time(Text text, double *time) {
    return text_take_suffix(&text, " ms") && racket_parse_number(text, time);
}

const char *racket_find_share(Text line, const char *words, const char *ending) {
    double share = 0;
    line = text_trim_end(line);
    if (!text_take_suffix(&line, ending) ||
        !racket_parse_number(text_take_last_word(&line), &share)) {
        return NULL;
    }
    line = text_trim_end(line);
    return text_take_suffix(&line, words) ? text_end(line) : NULL;
}

const char *racket_first_share(Text text, const char *words, const char *ending) {
    for (const char *found; (found = text_find(text, ending));) {
        text = text_between(text_last_line(text_between(text.ptr, found)).ptr, text_end(text));
        Text line;
        (void)text_take_field(&text, '\n', &line);
        const char *start = racket_find_share(line, words, ending);
        Text below = text_trim_start(text);
        if (start && text_take_field(&below, '\n', &line) && text_find_char(line, '/') &&
            text_ends_with(text_trim_end(line), " ms")) {
            return start;
        }
    }
    return NULL;
}

bool racket_next_line(Reading *reading, Text *line) {
    while (input_next_line(reading->input, line)) {
        task_step(reading->task);
        *line = text_trim_end(*line);
        if (line->len) {
            return true;
        }
    }
    return false;
}

/* Each field can be #f. */
static int64_t take_last_field(Text *fields) {
    int64_t number = 0;
    return parse_unsigned(text_take_last_word(fields), &number) ? number : NO_LINE;
}

/* What stands before "::120" or "::-1", which Racket writes where it knows no line. */
static Text file_before_position(Text location) {
    int64_t position = 0;
    bool has_position =
        text_take_suffix(&location, ":-1") || take_number_suffix(&location, &position);
    return has_position && text_take_suffix(&location, ":") ? location : NO_TEXT;
}

void racket_place_function(Profile *profile, Function *function, Text location) {
    Text file = location;
    int64_t line = NO_LINE;
    int64_t column = NO_LINE;
    if (text_take_prefix(&file, "#(struct:srcloc ") && text_take_suffix(&file, ")")) {
        (void)take_last_field(&file); /* the span */
        (void)take_last_field(&file); /* the position */
        column = take_last_field(&file);
        line = take_last_field(&file);
    } else if (!take_number_suffix(&file, &column) || !take_number_suffix(&file, &line)) {
        file = file_before_position(location);
        line = column = NO_LINE;
    }
    file = text_trim(file);
    if (text_take_prefix(&file, "#<path:")) {
        (void)text_take_suffix(&file, ">");
    }
    if (file.len && !text_is(file, "#f") && !text_starts_with(file, "#<")) {
        function->file = profile_string(profile, file);
        function->line = to_line(line);
        function->col = to_line(column);
    }
}

Profile *racket_add_profile(Reading *reading, double total) {
    Profile *profile = reading_add_profile(reading, false);
    metric_state_total(profile_add_metric(profile, text_of("time"), text_of("ms")), total);
    return profile;
}

void racket_add_row(Profile *profile, RacketTally *tally, Function function, double time) {
    FunctionId id = profile_add_function(profile, function);
    metric_cost(profile, profile->metrics.items[0], id)->self = time;
    tally->sum += time;
    tally->rounding += ROW_ROUNDING;
}

void racket_check_tally(Reading *reading, Profile *profile, const RacketTally *tally,
                        int64_t line) {
    if (racket_tally_is_reached(tally) && racket_tally_has_room(tally, 0)) {
        return;
    }
    Buffer figures = {.heap = reading->scratch};
    buffer_add_real(&figures, tally->stated);
    buffer_add_string(&figures, " ms, but its rows sum to ");
    if (isfinite(tally->sum)) {
        buffer_add_trimmed(&figures, tally->sum, 2);
    } else {
        buffer_add_string(&figures, "more");
    }
    profile_lose(profile, line, "the report states %s; rows are missing or damaged",
                 buffer_string(&figures));
}
