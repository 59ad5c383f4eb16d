/* R's Rprof(): a header, then a line for each sample. */
#include "base/json_write.h"
#include "base/number.h"
#include "read/format.h"

#define INTERVAL "sample.interval="

enum {
    BYTES_PER_CELL = 8,
    HEAP_SIZES = 3,
};

/* Small and large vectors are counted in cells, and nodes in bytes. */
static const double HEAP_UNITS[HEAP_SIZES] = {BYTES_PER_CELL, BYTES_PER_CELL, 1};

typedef struct {
    int64_t sizes[HEAP_SIZES];
    bool is_known;
} RHeap;

typedef struct {
    Input *input;
    Heap *scratch;
    Profile *profile;
    Metric *time;
    Metric *alloc;
    IdArray frames;
    /* Of the current run. */
    int64_t interval;
    IdMap files;
    RHeap last_heap;
} RprofReader;

static bool parse_header(Text line, int64_t *interval) {
    text_take_prefix(&line, "memory profiling: ");
    text_take_prefix(&line, "GC profiling: ");
    text_take_prefix(&line, "line profiling: ");
    return text_take_prefix(&line, INTERVAL) && parse_unsigned(text_trim_end(line), interval) &&
           *interval > 0;
}

/* "2#14" */
static bool take_place(Text *text, int64_t *file, int64_t *line) {
    Text rest = *text;
    if (!take_unsigned(&rest, file) || !text_take_prefix(&rest, "#") ||
        !take_integer(&rest, line)) {
        return false;
    }
    *text = rest;
    return true;
}

static bool starts_with_frame(Text text) {
    int64_t file = 0;
    int64_t line = 0;
    return text_starts_with(text, "\"") || take_place(&text, &file, &line);
}

static bool starts_as_sample(Text line) {
    return starts_with_frame(line) ||
           (text_take_prefix(&line, ":") && line.len && is_digit(line.ptr[0]));
}

/* A file of settings can have the header's line too, so the next one decides. */
static Bid bid(const Probe *probe) {
    Text rest = text_find(probe->head, INTERVAL) ? probe->head : NO_TEXT;
    for (Text line; text_take_field(&rest, '\n', &line);) {
        int64_t interval = 0;
        if (!parse_header(line, &interval)) {
            continue;
        }
        Text next = text_trim_start(rest);
        if (starts_as_sample(next) || text_starts_with(next, "#File ")) {
            return bid_at(BID_STRONG, line.ptr);
        }
        if (!next.len && line.ptr == probe->head.ptr) {
            return bid_at(BID_WEAK, line.ptr);
        }
    }
    return NO_BID;
}

/* ":small:large:nodes:duplications:" */
static bool take_heap(Text *text, RHeap *heap) {
    for (size_t i = 0; i < HEAP_SIZES; i++) {
        if (!text_take_prefix(text, ":") || !take_unsigned(text, &heap->sizes[i])) {
            return false;
        }
    }
    int64_t duplications = 0;
    heap->is_known = true;
    return text_take_prefix(text, ":") && take_unsigned(text, &duplications) &&
           text_take_prefix(text, ":");
}

/* R does not escape the quotes in a name such as handlers[["on exit"]]. */
static bool take_name(Text *text, Text *name) {
    if (!text_take_prefix(text, "\"")) {
        return false;
    }
    Text rest = *text;
    for (const char *quote = NULL; (quote = text_find_char(rest, '"'));) {
        rest = text_between(quote + 1, text_end(rest));
        if (!rest.len || (text_take_prefix(&rest, " ") && starts_with_frame(rest))) {
            *name = text_between(text->ptr, quote);
            *text = rest;
            return true;
        }
    }
    return false;
}

/* The file is the line's alone: an argument is evaluated lazily, so a function can run a line of
 * its caller's file. A last place with no name after it is at the top level. */
static bool read_frames(RprofReader *reader, Text text) {
    Profile *profile = reader->profile;
    reader->frames.count = 0;
    Frame frame = {.line = NO_LINE};
    while (text.len) {
        task_step(reader->input->task);
        int64_t file_number = 0;
        int64_t line = 0;
        Text name;
        if (take_place(&text, &file_number, &line)) {
            uint32_t file = id_map_get(&reader->files, (uint64_t)file_number);
            frame = (Frame){.file = file == NO_ID ? NO_STRING : file, .line = to_line(line)};
            text = text_trim_start(text);
        } else if (take_name(&text, &name)) {
            Function function = function_named(profile_string(profile, name));
            frame.function = profile_intern_function(profile, function);
            FrameId id = frame.line == NO_LINE ? profile_plain_frame(profile, frame.function)
                                               : profile_intern_frame(profile, frame);
            array_append(reader->scratch, &reader->frames, id);
            frame = (Frame){.line = NO_LINE};
        } else {
            return false;
        }
    }
    reverse_frames(reader->frames.items, reader->frames.count);
    return true;
}

static double growth(const RHeap *before, const RHeap *after) {
    double bytes = 0;
    for (size_t i = 0; i < HEAP_SIZES && before->is_known; i++) {
        if (after->sizes[i] > before->sizes[i]) {
            bytes += (double)(after->sizes[i] - before->sizes[i]) * HEAP_UNITS[i];
        }
    }
    return bytes;
}

static Metric *add_metric(Profile *profile, const char *name, const char *unit) {
    Metric *metric = profile_add_metric(profile, text_of(name), text_of(unit));
    metric->counting = COUNT_ONE_EACH;
    return metric;
}

static void read_sample(RprofReader *reader, Text line) {
    Profile *profile = reader->profile;
    RHeap heap = {0};
    if ((text_starts_with(line, ":") && !take_heap(&line, &heap)) || !read_frames(reader, line)) {
        profile_lose(profile, reader->input->line, "this sample is cut or damaged; it is left out");
        return;
    }
    StackId stack =
        profile_intern_stack(profile, EMPTY_STACK, reader->frames.items, reader->frames.count);
    SampleId sample = profile_add_sample(profile, stack);
    metric_add_value(profile, reader->time, sample, (double)reader->interval);
    if (heap.is_known) {
        if (!reader->alloc) {
            reader->alloc = add_metric(profile, "alloc", "bytes");
        }
        metric_add_value(profile, reader->alloc, sample, growth(&reader->last_heap, &heap));
        reader->last_heap = heap;
    }
}

/* "#File 2: app.R" */
static bool read_file_name(RprofReader *reader, Text line) {
    int64_t number = 0;
    if (!text_take_prefix(&line, "#File ") || !take_unsigned(&line, &number) ||
        !text_take_prefix(&line, ":")) {
        return false;
    }
    StringId file = profile_optional_string(reader->profile, text_trim_start(line));
    *id_map_at(reader->scratch, &reader->files, (uint64_t)number) = file;
    return true;
}

static void begin_run(RprofReader *reader, int64_t interval) {
    if (!reader->interval) {
        json_put_number_member(&reader->profile->meta, "interval", (double)interval);
    }
    reader->interval = interval;
    reader->last_heap.is_known = false;
    id_map_free(reader->scratch, &reader->files);
    reader->files = (IdMap){0};
}

static void read_rprof(Reading *reading) {
    Input *input = reading->input;
    Profile *profile = reading_add_profile(reading, true);
    RprofReader reader = {.input = input, .scratch = reading->scratch, .profile = profile};
    reader.time = add_metric(profile, "time", "us");
    for (Text line; input_next_line(input, &line);) {
        line = text_trim(line);
        int64_t interval = 0;
        if (parse_header(line, &interval)) {
            begin_run(&reader, interval);
        } else if (starts_as_sample(line) && !reader.interval) {
            profile_lose(profile, input->line,
                         "this sample has no " INTERVAL " above it; it is left out");
        } else if (starts_as_sample(line)) {
            read_sample(&reader, line);
        } else if (line.len && reader.interval && !read_file_name(&reader, line)) {
            bool is_damaged = text_find(line, "\" \"") || text_find(line, INTERVAL);
            profile_note(profile, is_damaged, input->line, "\"%.*s\" is no sample; it is left out",
                         QUOTED(line));
        }
    }
    if (!reader.interval) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not from Rprof, as it has no " INTERVAL " line; check the file");
    }
}

const Format rprof_format = {
    .name = "rprof",
    .description = "R's sampling profiler",
    .produced_by = "Rscript -e 'Rprof(\"Rprof.out\"); source(\"app.R\")'",
    .has_stacks = true,
    .syntax = SYNTAX_LINES,
    .bid = bid,
    .read = read_rprof,
};
