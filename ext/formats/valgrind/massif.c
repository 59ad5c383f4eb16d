/* Valgrind's massif: snapshots of the heap, of which the peak's tree is the profile. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/valgrind/valgrind.h"
#include "read/report_text.h"

/* The lines of a snapshot before its tree. */
static const char *const FIELDS[] = {"snapshot", "time", "mem_heap_B", "mem_heap_extra_B",
                                     "mem_stacks_B"};
static const char *const HEADINGS[] = {"desc", "cmd", "time_unit"};

/* " n2: 4096 0x1091A4: main (a.c:7)" */
typedef struct {
    size_t depth;
    int64_t children;
    int64_t bytes;
    Text label;
} MassifRow;

/* A row whose callers are still being read. */
typedef struct {
    FrameId frame; /* NO_ID for the root, and for what is below the threshold */
    int64_t self;
} MassifSite;

typedef struct {
    Reading *reading;
    Profile *profile;
    Metric *metric;
    Buffer snapshots; /* JSON */
    Buffer tree;      /* the rows of the snapshot being read */
    Buffer best_tree;
    int64_t best_bytes;
    int64_t best_snapshot;
    bool best_is_peak;
    IntegerArray awaited; /* by depth: how many rows are still to come */
    ARRAY(MassifSite) path;
    IdArray frames;
} Massif;

static Bid bid(const Probe *probe) {
    const char *unit = text_find(probe->head, "time_unit: ");
    if (!unit || !text_find(text_between(unit, text_end(probe->head)), "snapshot=0")) {
        return NO_BID;
    }
    const char *start = text_find(text_between(probe->head.ptr, unit), "desc: ");
    return start ? bid_at(BID_STRONG, start) : NO_BID;
}

static bool next_line(Input *input, Text *line) {
    while (input_next_line(input, line)) {
        *line = text_trim_end(*line);
        if (line->len && !text_starts_with(*line, "#")) {
            return true;
        }
    }
    return false;
}

static bool parse_row(Text line, MassifRow *row) {
    Text rest = text_trim_start(line);
    row->depth = line.len - rest.len;
    bool is_row = text_take_prefix(&rest, "n") && take_unsigned(&rest, &row->children) &&
                  text_take_prefix(&rest, ": ") && take_unsigned(&rest, &row->bytes) &&
                  text_take_prefix(&rest, " ");
    row->label = rest;
    return is_row;
}

/* False unless the tree is whole. */
static bool read_tree(Massif *massif, int64_t *bytes) {
    Input *input = massif->reading->input;
    IntegerArray *awaited = &massif->awaited;
    massif->tree.len = 0;
    awaited->count = 0;
    do {
        Text line;
        MassifRow row;
        if (!next_line(input, &line) || !parse_row(line, &row) || row.depth != awaited->count) {
            return false;
        }
        if (row.depth) {
            array_last(awaited)--;
        } else {
            *bytes = row.bytes;
        }
        array_append(massif->reading->scratch, awaited, row.children);
        while (awaited->count && !array_last(awaited)) {
            awaited->count--;
        }
        buffer_add(&massif->tree, line);
        buffer_add_char(&massif->tree, '\n');
        if (input_line_is_unterminated(input) && !text_ends_with(line, ")")) {
            return false;
        }
    } while (awaited->count);
    return true;
}

static void keep_tree_if_best(Massif *massif, int64_t snapshot, int64_t bytes, bool is_peak) {
    if (is_peak || (!massif->best_is_peak && bytes >= massif->best_bytes)) {
        Buffer spare = massif->best_tree;
        massif->best_tree = massif->tree;
        massif->tree = spare;
        massif->best_bytes = bytes;
        massif->best_snapshot = snapshot;
        massif->best_is_peak = is_peak;
    }
}

/* `line` is its first. False unless the snapshot is whole. */
static bool read_snapshot(Massif *massif, Text line) {
    int64_t values[COUNT_OF(FIELDS)];
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        if (!text_take_prefix(&line, FIELDS[i]) || !text_take_prefix(&line, "=") ||
            !parse_unsigned(line, &values[i]) || !next_line(massif->reading->input, &line)) {
            return false;
        }
    }
    bool is_peak = text_is(line, "heap_tree=peak");
    if (is_peak || text_is(line, "heap_tree=detailed")) {
        int64_t bytes = 0;
        if (!read_tree(massif, &bytes)) {
            return false;
        }
        keep_tree_if_best(massif, values[0], bytes, is_peak);
    } else if (!text_is(line, "heap_tree=empty")) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        const char *opening = massif->snapshots.len ? ",{" : "{";
        buffer_printf(&massif->snapshots, "%s\"%s\":%lld", i ? "," : opening, FIELDS[i],
                      (long long)values[i]);
    }
    buffer_add_char(&massif->snapshots, '}');
    return true;
}

/* The tree is inverted, so the last site on the path is the root of the stack. */
static void close_sites(Massif *massif, size_t depth) {
    for (; massif->path.count > depth; massif->path.count--) {
        int64_t self = array_last(&massif->path).self;
        if (!self) {
            continue;
        }
        IdArray *frames = &massif->frames;
        frames->count = 0;
        for (size_t at = massif->path.count; at--;) {
            if (massif->path.items[at].frame != NO_ID) {
                array_append(massif->reading->scratch, frames, massif->path.items[at].frame);
            }
            task_step(massif->reading->task);
        }
        Profile *profile = massif->profile;
        StackId stack = profile_intern_stack(profile, EMPTY_STACK, frames->items, frames->count);
        metric_add_value(profile, massif->metric, profile_add_sample(profile, stack), (double)self);
    }
}

static void add_samples(Massif *massif) {
    Text rows = buffer_text(&massif->best_tree);
    MassifRow row;
    for (Text line; text_take_field(&rows, '\n', &line) && parse_row(line, &row);) {
        close_sites(massif, row.depth);
        MassifSite site = {NO_ID, row.bytes};
        if (massif->path.count) {
            int64_t *above = &array_last(&massif->path).self;
            *above = *above > row.bytes ? *above - row.bytes : 0;
            if (!text_starts_with(row.label, "in ")) {
                site.frame = valgrind_frame(massif->profile, row.label);
            }
        }
        array_append(massif->reading->scratch, &massif->path, site);
        task_step(massif->reading->task);
    }
    close_sites(massif, 0);
}

/* Reads up to the end, or to the heading of another run. */
static void read_lines(Massif *massif) {
    Input *input = massif->reading->input;
    Profile *profile = massif->profile;
    bool has_heading[COUNT_OF(HEADINGS)] = {0};
    bool is_damaged = false;
    for (Text line; next_line(input, &line);) {
        Text rest = line;
        Text key = NO_TEXT;
        (void)text_take_field(&rest, ':', &key);
        size_t heading = text_place_among(key, HEADINGS, COUNT_OF(HEADINGS));
        if (text_is(key, "desc") && massif->snapshots.len) {
            input_unread_line(input, line);
            return;
        }
        if (heading < COUNT_OF(HEADINGS) && !has_heading[heading]) {
            has_heading[heading] = true;
            json_put_string_member(&profile->meta, HEADINGS[heading], text_trim(rest));
        } else if (text_starts_with(line, "snapshot=") || text_starts_with(line, "time=") ||
                   report_ends_inside(input, line, "snapshot=")) {
            if (!read_snapshot(massif, line) && !is_damaged) {
                is_damaged = true;
                profile_lose(profile, input->line,
                             "a snapshot is cut off or damaged; the peak may be missing");
            }
        } else if (!is_damaged && heading == COUNT_OF(HEADINGS)) {
            profile_warn(profile, input->line, "this line is not massif's; it is skipped");
        }
    }
}

static void read_run(Reading *reading) {
    Buffer empty = {.heap = reading->scratch};
    Profile *profile = reading_add_profile(reading, true);
    Massif massif = {.reading = reading,
                     .profile = profile,
                     .metric = profile_add_metric(profile, text_of("peak"), text_of("bytes")),
                     .snapshots = empty,
                     .tree = empty,
                     .best_tree = empty};
    read_lines(&massif);
    if (massif.best_tree.len) {
        json_put_number_member(&profile->meta, "snapshot", (double)massif.best_snapshot);
    } else if (!massif.snapshots.len) {
        input_fail(reading->input, "there is no whole snapshot of massif's; record it again");
    }
    if (!massif.best_is_peak) {
        profile_warn(profile, NO_POSITION,
                     "no snapshot is marked as the peak; the largest with a tree, if any, is read");
    }
    json_put_key(&profile->meta, text_of("snapshots"));
    buffer_add_char(&profile->meta, '[');
    buffer_add(&profile->meta, buffer_text(&massif.snapshots));
    buffer_add_char(&profile->meta, ']');
    add_samples(&massif);
}

static void read_massif(Reading *reading) {
    do {
        read_run(reading);
    } while (input_need(reading->input, 1));
}

const Format massif_format = {
    .name = "massif",
    .description = "The heap at its peak, from Valgrind's massif",
    .produced_by = "valgrind --tool=massif ./app",
    .has_stacks = true,
    .syntax = SYNTAX_LINES,
    .bid = bid,
    .signs = {"time_unit: "},
    .read = read_massif,
};
