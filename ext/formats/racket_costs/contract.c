/* The report of Racket's contract profiler, in its three layouts. */
#include "base/json_write.h"
#include "base/number.h"
#include "base/utf8.h"
#include "formats/racket_costs/costs.h"
#include "read/report_text.h"

#define TITLE "Running time is"
#define TITLE_END "% contracts"
#define VALUE_INDENT "    "
#define ENTRY_INDENT "  "

enum {
    TIME_COLUMN = 65,
    LOCATION_WIDTH = 64,
};

/* The time of all contracts is printed as a whole number. */
static const double HEADER_ROUNDING = 0.5;

typedef struct {
    Reading *reading;
    Profile *profile;
    RacketTally tally;
    /* The entry being read. Lines do not outlast the next one, so these are copies. */
    Buffer contract;
    Buffer location;
    Buffer boundary;
    Buffer scrap;
    bool may_be_cut; /* the location fills its width, so its column may have lost digits */
} ContractReader;

static void set_text(Buffer *buffer, Text text) {
    buffer->len = 0;
    buffer_add(buffer, text);
}

/* The program's own output may run into the title. */
static bool is_title(Text line) {
    return racket_find_share(line, TITLE, TITLE_END) != NULL;
}

/* "9512/10030 ms" */
static bool parse_header(Text line, double *contract_time, double *total) {
    const char *slash = text_find_last_char(line, '/');
    return slash && racket_parse_number(text_between(line.ptr, slash), contract_time) &&
           racket_parse_time(text_between(slash + 1, text_end(line)), total);
}

static void unread_line(ContractReader *reader, Text line) {
    input_unread_line(reader->reading->input, line);
}

/* False at the end of the report. */
static bool next_line(ContractReader *reader, Text *line) {
    if (!racket_next_line(reader->reading, line)) {
        return false;
    }
    if (is_title(*line)) {
        unread_line(reader, *line);
        return false;
    }
    return true;
}

/* Racket pads by characters. */
static Text after_characters(Text text, size_t count) {
    for (; count && text.len; count--) {
        (void)utf8_take_character(&text);
    }
    return text;
}

/* Only the column parts a name that was cut from its time. Where that has moved, a space does. */
static bool parse_padded_row(Text line, Text *name, double *time) {
    if (text_take_suffix(&line, "% space-efficient)")) {
        (void)text_take_last_word(&line);
        line = text_trim_end(line);
    }
    if (!text_take_suffix(&line, " ms")) {
        return false;
    }
    Text figure = after_characters(line, TIME_COLUMN);
    if (racket_parse_number(figure, time)) {
        line.len -= figure.len;
    } else if (!racket_parse_number(text_take_last_word(&line), time)) {
        return false;
    }
    *name = text_trim(line);
    return name->len > 0;
}

/* Takes a string as Racket writes it, up to its closing quote. */
static Text take_string(Text *text, Buffer *string) {
    *text = text_trim_start(*text);
    string->len = 0;
    if (!text_take_prefix(text, "\"")) {
        return NO_TEXT;
    }
    while (text->len && !text_take_prefix(text, "\"")) {
        if (text_starts_with(*text, "\\\\") || text_starts_with(*text, "\\\"")) {
            *text = text_from(*text, 1);
        }
        buffer_add_char(string, text->ptr[0]);
        *text = text_from(*text, 1);
    }
    return buffer_text(string);
}

static void add_row(ContractReader *reader, Text name, double time, Buffer *extra) {
    Profile *profile = reader->profile;
    Function function = function_named(profile_string(profile, name));
    Text location = buffer_text(&reader->location);
    racket_place_function(profile, &function, location);
    function.col = reader->may_be_cut ? NO_LINE : function.col;
    json_put_string_member(extra, "contract", buffer_text(&reader->contract));
    json_put_string_member(extra, "source", location);
    function.extra = profile_string(profile, json_end_object(extra));
    racket_add_row(profile, &reader->tally, function, time);
    extra->len = 0;
}

static void set_padded_location(ContractReader *reader, Text line) {
    Text location = text_trim(line);
    if (text_take_prefix(&location, "... ")) {
        buffer_add_string(&reader->location, "...");
    } else {
        reader->may_be_cut = after_characters(location, LOCATION_WIDTH - 1).len == 1;
    }
    buffer_add(&reader->location, location);
}

/* Such a row is other text below the report. */
static bool is_beyond_sum(const RacketTally *tally, double time) {
    return racket_tally_is_reached(tally) && !racket_tally_has_room(tally, time);
}

/* A contract and its time, a location, and a line for each value. */
static bool read_values(ContractReader *reader, Text line, Buffer *extra) {
    Text name;
    double time = 0;
    if (is_space(line.ptr[0]) || !parse_padded_row(line, &name, &time) ||
        is_beyond_sum(&reader->tally, time)) {
        return false;
    }
    set_text(&reader->contract, name);
    bool has_line = next_line(reader, &line);
    reader->location.len = 0;
    if (has_line && !text_starts_with(line, VALUE_INDENT)) {
        set_padded_location(reader, line);
        has_line = next_line(reader, &line);
    }
    for (; has_line; has_line = next_line(reader, &line)) {
        if (!text_starts_with(line, VALUE_INDENT) || !parse_padded_row(line, &name, &time) ||
            is_beyond_sum(&reader->tally, time)) {
            unread_line(reader, line);
            break;
        }
        add_row(reader, name, time, extra);
    }
    reader->may_be_cut = false;
    return true;
}

static bool take_time_line(ContractReader *reader, double *time) {
    Text line;
    if (!next_line(reader, &line)) {
        return false;
    }
    if (racket_parse_time(line, time)) {
        return true;
    }
    unread_line(reader, line);
    return false;
}

/* "contract @ location", then a time. */
static bool read_contract_entry(ContractReader *reader, Text line, Buffer *extra) {
    const char *at = text_find(line, " @ #(struct:srcloc ");
    at = at ? at : text_find(line, " @ ");
    if (!at) {
        return false;
    }
    set_text(&reader->contract, text_trim(text_between(line.ptr, at)));
    set_text(&reader->location, text_between(at + strlen(" @ "), text_end(line)));
    double time = 0;
    if (take_time_line(reader, &time)) {
        add_row(reader, buffer_text(&reader->contract), time, extra);
    }
    return true;
}

/* Several contracts can have one boundary. They are kept a line each. */
static void read_boundary_contracts(ContractReader *reader) {
    reader->contract.len = 0;
    for (Text line; next_line(reader, &line);) {
        if (!text_starts_with(line, ENTRY_INDENT)) {
            unread_line(reader, line);
            return;
        }
        if (report_ends_inside_brackets(reader->reading->input, line)) {
            profile_lose(reader->profile, reader->reading->input->line,
                         "the file ends inside a contract; it is cut off");
        }
        buffer_add_string(&reader->contract, reader->contract.len ? "\n" : "");
        buffer_add(&reader->contract, text_trim(line));
    }
}

/* ("party" "party" "location"), a time, and contracts. */
static bool read_boundary(ContractReader *reader, Text line, Buffer *extra) {
    if (!text_starts_with(line, "(\"") || !text_ends_with(line, ")")) {
        return false;
    }
    set_text(&reader->boundary, text_from(line, 1));
    double time = 0;
    if (!take_time_line(reader, &time)) {
        return false;
    }
    read_boundary_contracts(reader);
    Text contracts = buffer_text(&reader->contract);
    Text name;
    if (text_take_field(&contracts, '\n', &name)) {
        Text fields = buffer_text(&reader->boundary);
        json_put_key(extra, text_of("parties"));
        buffer_add_char(extra, '[');
        json_put_string(extra, take_string(&fields, &reader->scrap));
        buffer_add_char(extra, ',');
        json_put_string(extra, take_string(&fields, &reader->scrap));
        buffer_add_char(extra, ']');
        (void)take_string(&fields, &reader->location);
        add_row(reader, name, time, extra);
    }
    return true;
}

/* Other text ends the report once the rows have their sum. Before that it is passed over. */
static void read_entries(ContractReader *reader, Buffer *extra) {
    bool is_by_contract = false;
    for (Text line; next_line(reader, &line);) {
        /* These sections give the same time again. */
        if (text_is(line, "BY CALLEE") || text_is(line, "BY CALLER")) {
            return;
        }
        if (text_is(line, "BY CONTRACT")) {
            is_by_contract = true;
            continue;
        }
        bool is_own = false;
        if (is_by_contract) {
            is_own = read_contract_entry(reader, line, extra);
        } else if (text_starts_with(line, "(\"")) {
            is_own = read_boundary(reader, line, extra);
        } else {
            is_own = text_starts_with(line, "(of those, ") || read_values(reader, line, extra);
        }
        if (!is_own && racket_tally_is_reached(&reader->tally)) {
            return;
        }
    }
}

static void read_report(ContractReader *reader, Buffer *extra) {
    Reading *reading = reader->reading;
    Text line;
    double total = 0;
    reader->tally = (RacketTally){.rounding = HEADER_ROUNDING};
    if (!next_line(reader, &line) || !parse_header(line, &reader->tally.stated, &total)) {
        input_fail(reading->input, "a line such as \"12/345 ms\" must follow \"" TITLE
                                   " ...\"; the report is cut off or damaged, so save it again");
    }
    int64_t header_line = reading->input->line;
    reader->profile = racket_add_profile(reading, total);
    json_put_number_member(&reader->profile->meta, "contract_time", reader->tally.stated);
    read_entries(reader, extra);
    racket_check_tally(reading, reader->profile, &reader->tally, header_line);
}

static void read_contracts(Reading *reading) {
    Buffer empty = {.heap = reading->scratch};
    ContractReader reader = {
        .reading = reading,
        .contract = empty,
        .location = empty,
        .boundary = empty,
        .scrap = empty,
    };
    Buffer extra = empty;
    for (Text line; racket_next_line(reading, &line);) {
        if (is_title(line)) {
            read_report(&reader, &extra);
        }
    }
}

static Bid bid_contracts(const Probe *probe) {
    const char *title = racket_first_share(probe->head, TITLE, TITLE_END);
    return title ? bid_at(BID_STRONG, title) : NO_BID;
}

const Format racket_contract_format = {
    .name = "racket-contract",
    .description = "The report of Racket's contract profiler",
    .produced_by = "raco contract-profile program.rkt > contracts.txt",
    .syntax = SYNTAX_REPORT,
    .bid = bid_contracts,
    .signs = {TITLE_END},
    .read = read_contracts,
};
