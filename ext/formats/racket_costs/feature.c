/* The report of Racket's feature-specific profiler: for each feature, the cost of its instances. */
#include "base/number.h"
#include "formats/racket_costs/costs.h"
#include "read/report_text.h"

#define SHARE_START "account(s) for"
#define SHARE_END "% of total running time"
#define ROWS_TITLE "Cost Breakdown"

enum {
    LINES_UP_TO_SAMPLES = 8 /* from the first feature's share: four, or twice that if spaced out */
};

typedef struct {
    Reading *reading;
    Profile *profile;
    int64_t samples; /* of a report whose first feature is still to come, or UNKNOWN */
    Buffer last_line;
    StringId feature; /* NO_STRING once its rows are over */
    int64_t feature_line;
    RacketTally tally;
} FeatureReader;

static void end_feature(FeatureReader *reader) {
    if (reader->feature != NO_STRING) {
        racket_check_tally(reader->reading, reader->profile, &reader->tally, reader->feature_line);
    }
    reader->feature = NO_STRING;
}

/* "337/2 / 480 ms" */
static bool parse_times(Text line, double *own, double *total) {
    return racket_parse_number(text_take_word(&line), own) && text_is(text_take_word(&line), "/") &&
           racket_parse_time(line, total);
}

static bool is_times(Text line) {
    double own = 0;
    double total = 0;
    return parse_times(line, &own, &total);
}

static void start_feature(FeatureReader *reader) {
    Reading *reading = reader->reading;
    end_feature(reader);
    reader->tally = (RacketTally){0};
    Text line;
    double total = 0;
    if (!racket_next_line(reading, &line) || !parse_times(line, &reader->tally.stated, &total)) {
        input_fail(reading->input, "a line such as \"12 / 345 ms\" must follow \"" SHARE_START
                                   " ...\"; the report is cut off or damaged, so save it again");
    }
    if (!reader->profile || reader->samples != UNKNOWN ||
        reader->profile->metrics.items[0]->total != total) {
        reader->profile = racket_add_profile(reading, total);
        reader->profile->metrics.items[0]->samples_taken = reader->samples;
        reader->samples = UNKNOWN;
    }
    Text name = reader->last_line.len ? buffer_text(&reader->last_line) : text_of("???");
    reader->feature = profile_string(reader->profile, name);
    reader->feature_line = reading->input->line;
}

/* "  171/2 ms : instance" */
static bool read_row(FeatureReader *reader, Text line) {
    Profile *profile = reader->profile;
    double time = 0;
    if (reader->feature == NO_STRING || !racket_parse_number(text_take_word(&line), &time) ||
        !text_take_phrase(&line, "ms : ")) {
        return false;
    }
    Text instance = text_trim(line);
    if (report_ends_inside_brackets(reader->reading->input, instance)) {
        profile_lose(profile, reader->reading->input->line,
                     "the file ends inside a row; it is cut off");
    }
    Function function = function_named(profile_string(profile, instance));
    function.module = reader->feature;
    racket_place_function(profile, &function, instance);
    racket_add_row(profile, &reader->tally, function, time);
    return true;
}

/* The number of samples counts only right above a feature's name. */
static void read_other_line(FeatureReader *reader, Text line) {
    if (reader->tally.sum > 0 && racket_tally_is_reached(&reader->tally)) {
        end_feature(reader);
    }
    const Input *input = reader->reading->input;
    if (reader->profile && input_line_is_unterminated(input) &&
        (text_starts_with(line, SHARE_START) || report_ends_inside(input, line, SHARE_START))) {
        profile_lose(reader->profile, input->line,
                     "the file ends inside a feature's heading; it is cut off");
    }
    Text above = buffer_text(&reader->last_line);
    if (text_is(line, ROWS_TITLE) && is_times(above)) {
        input_fail(input, "these rows have lost their feature's heading, \"" SHARE_START
                          " ...\"; save the whole report again");
    }
    if (!text_take_suffix(&above, " samples") || !parse_unsigned(above, &reader->samples)) {
        reader->samples = UNKNOWN;
    }
    reader->last_line.len = 0;
    buffer_add(&reader->last_line, text_trim(line));
}

static void read_features(Reading *reading) {
    FeatureReader reader = {
        .reading = reading,
        .samples = UNKNOWN,
        .last_line = {.heap = reading->scratch},
    };
    for (Text line; racket_next_line(reading, &line);) {
        if (racket_find_share(line, SHARE_START, SHARE_END)) {
            start_feature(&reader);
        } else if (!read_row(&reader, line)) {
            read_other_line(&reader, line);
        }
    }
    end_feature(&reader);
}

/* The line with the number of samples, or else the one with the feature's name. */
static const char *first_line(Text head, const char *share) {
    const char *name = share;
    const char *end = text_find_last_char(text_between(head.ptr, share), '\n');
    for (int up = 1; end && up <= LINES_UP_TO_SAMPLES; up++) {
        const char *newline = text_find_last_char(text_between(head.ptr, end), '\n');
        Text line = text_between(newline ? newline + 1 : head.ptr, end);
        if (name == share && text_trim(line).len) {
            name = line.ptr;
        } else if (text_ends_with(text_trim_end(line), " samples")) {
            return line.ptr;
        } else if (text_find(line, SHARE_END)) {
            break;
        }
        end = newline;
    }
    return name;
}

/* Without this, a first feature whose heading is damaged would pass for the program's output. */
static const char *times_without_heading(Text text) {
    const char *title = text_find(text, ROWS_TITLE);
    if (!title) {
        return NULL;
    }
    Text line = text_last_line(text_trim_end(text_between(text.ptr, title)));
    return is_times(line) ? line.ptr : NULL;
}

static Bid bid_features(const Probe *probe) {
    const char *share = racket_first_share(probe->head, SHARE_START, SHARE_END);
    if (!share) {
        return NO_BID;
    }
    const char *times = times_without_heading(text_between(probe->head.ptr, share));
    return times ? bid_at(BID_STRONG, times)
                 : (Bid){BID_STRONG, share, first_line(probe->head, share)};
}

const Format racket_feature_format = {
    .name = "racket-feature",
    .description = "The report of Racket's feature-specific profiler",
    .produced_by = "raco feature-profile program.rkt > features.txt",
    .syntax = SYNTAX_REPORT,
    .bid = bid_features,
    .signs = {SHARE_END},
    .read = read_features,
};
