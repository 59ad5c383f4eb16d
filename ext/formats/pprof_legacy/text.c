/* Go's debug=1 profiles, and the heap profiles of gperftools and jemalloc. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/pprof_legacy/legacy.h"
#include "model/frame_text.h"
#include "model/units.h"
#include "read/report_text.h"

enum {
    /* gperftools leaves out the smallest records when its buffer of 1 MiB is full. */
    NEARLY_FULL_BUFFER = 1000 * KIB,
};

/* How far jemalloc's totals can be from the sums of its rounded records. */
static const double JEMALLOC_ROUNDING = 0.01;

typedef enum {
    LEGACY_HEAP,
    LEGACY_JEMALLOC,
    LEGACY_COUNT,
    LEGACY_CONTENTION,
} LegacyKind;

typedef struct {
    LegacyKind kind;
    Text name;                           /* of what is counted */
    int64_t period;                      /* 0 or 1 if nothing is to be scaled */
    int64_t totals[MOST_LEGACY_METRICS]; /* of the records' numbers; 0 where none is stated */
    bool may_be_scaled; /* Go's mutex profile, which since 1.20 counts each sample `period` times */
} LegacyHeading;

typedef struct {
    LegacyProfile legacy;
    LegacyHeading heading;
    IdArray frames;                   /* of the last record, leaf first */
    double sums[MOST_LEGACY_METRICS]; /* to set against heading.totals */
    bool is_in_map;
    bool is_in_record; /* the lines that follow may belong to the last one */
    bool lacks_counts; /* jemalloc's "t*:" line is still to come */
    bool has_clock;
} LegacyText;

static bool take_count(Text *text, const char *before, int64_t *value) {
    *text = text_trim_start(*text);
    if (!text_take_prefix(text, before)) {
        return false;
    }
    *text = text_trim_start(*text);
    return take_integer(text, value);
}

/* "1: 416 [2: 832]": objects and bytes in use, then allocated. */
static bool take_heap_counts(Text *text, int64_t counts[MOST_LEGACY_METRICS]) {
    return take_count(text, "", &counts[0]) && take_count(text, ":", &counts[1]) &&
           take_count(text, "[", &counts[2]) && take_count(text, ":", &counts[3]) &&
           text_take_prefix(text, "]");
}

static bool parse_heap_heading(Text rest, LegacyHeading *heading) {
    if (!take_heap_counts(&rest, heading->totals) || !text_take_phrase(&rest, "@")) {
        return false;
    }
    rest = text_trim(rest);
    heading->kind = LEGACY_HEAP;
    if (text_take_prefix(&rest, "heap/")) {
        bool has_period = parse_unsigned(rest, &heading->period);
        heading->period /= 2;
        return has_period;
    }
    if (text_take_prefix(&rest, "heap_v2/") || text_take_prefix(&rest, "heapz_v2/")) {
        return parse_unsigned(rest, &heading->period);
    }
    return text_is(rest, "heapprofile") || text_starts_with(rest, "growth") ||
           text_starts_with(rest, "fragmentation");
}

static bool parse_heading(Text line, LegacyHeading *heading) {
    *heading = (LegacyHeading){0};
    Text rest = text_trim(line);
    if (text_is(rest, "--- mutex:") || text_is(rest, "--- contention:") ||
        text_starts_with(rest, "--- contentionz ")) {
        heading->kind = LEGACY_CONTENTION;
        heading->may_be_scaled = text_is(rest, "--- mutex:");
        return true;
    }
    if (text_take_prefix(&rest, "heap_v2/")) {
        heading->kind = LEGACY_JEMALLOC;
        return parse_unsigned(rest, &heading->period);
    }
    if (text_take_prefix(&rest, "heap profile:")) {
        return parse_heap_heading(rest, heading);
    }
    heading->kind = LEGACY_COUNT;
    heading->name = text_take_word(&rest);
    return text_take_phrase(&rest, "profile: total") &&
           parse_unsigned(text_trim(rest), &heading->totals[0]);
}

static const char *heading_from(Text line, const char *sign) {
    const char *start = sign;
    if (*sign == ' ') { /* the profile's name stands before it */
        while (start > line.ptr && !is_space(start[-1])) {
            start--;
        }
    }
    LegacyHeading heading;
    return parse_heading(text_between(start, text_end(line)), &heading) ? start : NULL;
}

#define SIGNS " profile: ", "heap_v2/", "--- mutex:", "--- contention"

static Bid bid(const Probe *probe) {
    static const char *const EACH_SIGN[] = {SIGNS};
    const char *start = NULL;
    for (size_t i = 0; i < COUNT_OF(EACH_SIGN); i++) {
        start = report_first_start(probe->head, EACH_SIGN[i], heading_from, start);
    }
    if (!start) {
        return NO_BID;
    }
    /* Prose may quote a heading. An empty profile has nothing more. */
    Text rest = text_between(start, text_end(probe->head));
    bool has_body = text_find(rest, "@ 0x") || text_find(rest, "cycles/second") ||
                    text_find(rest, "MAPPED_LIBRARIES:") || text_find(rest, "runtime.MemStats");
    return bid_at(has_body ? BID_STRONG : BID_WEAK, start);
}

/* An allocation is sampled with the chance 1 - exp(-size / period). */
static void unsample(int64_t objects, int64_t bytes, int64_t period, double *values) {
    double scale = 1;
    if (period > 1 && objects > 0 && bytes > 0) {
        scale = 1 / (1 - exp(-((double)bytes / (double)objects) / (double)period));
    }
    values[0] = trunc((double)bytes * scale);
    values[1] = trunc((double)objects * scale);
}

/* Takes the numbers before a record's "@", or after jemalloc's "t*:". */
static bool take_values(LegacyText *reader, Text *text, double *values) {
    int64_t counts[MOST_LEGACY_METRICS] = {0};
    int64_t period = reader->heading.period;
    if (reader->heading.kind == LEGACY_COUNT) {
        if (!take_count(text, "", &counts[0])) {
            return false;
        }
        values[0] = (double)counts[0];
    } else if (reader->heading.kind == LEGACY_CONTENTION) {
        if (!take_count(text, "", &counts[0]) || !take_count(text, "", &counts[1])) {
            return false;
        }
        reader->heading.may_be_scaled &= period <= 1 || counts[1] % period == 0;
        values[0] = (double)counts[0];
        values[1] = (double)counts[1];
    } else {
        if (!take_heap_counts(text, counts)) {
            return false;
        }
        unsample(counts[0], counts[1], period, values);
        unsample(counts[2], counts[3], period, values + 2);
    }
    for (size_t i = 0; i < MOST_LEGACY_METRICS; i++) {
        reader->sums[i] += (double)counts[i];
    }
    return true;
}

static void lose_line(const LegacyText *reader) {
    profile_lose(reader->legacy.profile, reader->legacy.reading->input->line,
                 "a record is cut off or damaged; its cost is missing");
}

static void end_record(LegacyText *reader) {
    IdArray *frames = &reader->frames;
    if (frames->count) {
        reverse_frames(frames->items, frames->count);
        array_last(&reader->legacy.records).named_stack =
            profile_intern_stack(reader->legacy.profile, EMPTY_STACK, frames->items, frames->count);
    }
    if (reader->lacks_counts) {
        lose_line(reader);
    }
    frames->count = 0;
    reader->is_in_record = reader->lacks_counts = false;
}

static bool read_record(LegacyText *reader, Text line) {
    LegacyProfile *legacy = &reader->legacy;
    LegacyRecord record = {.first = legacy->addresses.count};
    bool is_jemalloc = reader->heading.kind == LEGACY_JEMALLOC;
    if ((!is_jemalloc && !take_values(reader, &line, record.values)) ||
        !text_take_phrase(&line, "@")) {
        return false;
    }
    for (Text word; (word = text_take_word(&line)).len; record.depth++) {
        uint64_t address = 0;
        if (!text_take_prefix(&word, "0x") || !take_hex(&word, &address) || word.len) {
            return false;
        }
        array_append(legacy->reading->scratch, &legacy->addresses, address);
        task_step(legacy->reading->task);
    }
    array_append(legacy->reading->scratch, &legacy->records, record);
    reader->is_in_record = true;
    reader->lacks_counts = is_jemalloc;
    return !input_line_is_unterminated(legacy->reading->input);
}

/* "0x4b531a main.waiter+0x1a ./main.go:11", or an address alone. */
static void read_frame(LegacyText *reader, Text line) {
    FrameText parts = {.name = text_take_word(&line), .line = NO_LINE};
    const char *offset = text_find(line, "+0x");
    int64_t number = 0;
    if (offset) {
        parts.name = text_trim(text_between(line.ptr, offset));
        line = text_between(offset, text_end(line));
        (void)text_take_word(&line);
        parts.line = take_number_suffix(&line, &number) ? to_known_line(number) : NO_LINE;
        parts.file = text_trim(line);
    }
    if (!number && input_line_is_unterminated(reader->legacy.reading->input)) {
        lose_line(reader);
    }
    array_append(reader->legacy.reading->scratch, &reader->frames,
                 frame_text_intern(reader->legacy.profile, parts));
}

/* Takes a string as Go's %q writes it. Escapes other than those of one character stay as text. */
static bool take_quoted(Text *text, Buffer *out) {
    out->len = 0;
    *text = text_trim_start(*text);
    if (!text_take_prefix(text, "\"")) {
        return false;
    }
    while (text->len && text->ptr[0] != '"') {
        static const char ESCAPES[] = "\"\\abfnrtv";
        static const char MEANINGS[] = "\"\\\a\b\f\n\r\t\v";
        const char *escape = text->ptr[0] == '\\' && text->len > 1
                                 ? text_find_char(text_of(ESCAPES), text->ptr[1])
                                 : NULL;
        buffer_add_char(out, *(escape ? &MEANINGS[escape - ESCAPES] : text->ptr));
        *text = text_from(*text, escape ? 2 : 1);
    }
    return text_take_prefix(text, "\"");
}

/* {"job":"mail", "user":"7"} */
static void read_labels(LegacyText *reader, Text line) {
    Profile *profile = reader->legacy.profile;
    Heap *heap = heap_child(reader->legacy.reading->scratch);
    Buffer key = {.heap = heap};
    Buffer value = {.heap = heap};
    Buffer labels = {.heap = heap};
    line = text_trim(line);
    while ((text_take_prefix(&line, "{") || text_take_prefix(&line, ",")) &&
           take_quoted(&line, &key) && text_take_prefix(&line, ":") && take_quoted(&line, &value)) {
        json_put_key(&labels, buffer_text(&key));
        json_put_string(&labels, buffer_text(&value));
    }
    Context context = {.pid = UNKNOWN,
                       .tid = UNKNOWN,
                       .labels = profile_optional_string(profile, json_end_object(&labels))};
    array_last(&reader->legacy.records).context = profile_intern_context(profile, context);
    heap_release(heap);
}

static void read_comment(LegacyText *reader, Text comment) {
    if (reader->is_in_record && text_take_prefix(&comment, "labels:")) {
        read_labels(reader, comment);
    } else if (reader->is_in_record && text_starts_with(comment, "0x")) {
        read_frame(reader, comment);
    }
}

static bool read_setting(LegacyText *reader, Text line) {
    Profile *profile = reader->legacy.profile;
    Text key = NO_TEXT;
    int64_t value = 0;
    if (reader->heading.kind != LEGACY_CONTENTION || !text_take_field(&line, '=', &key) ||
        !parse_unsigned(text_trim(line), &value)) {
        return false;
    }
    key = text_trim(key);
    if (text_is(key, "cycles/second") && value) {
        profile->metrics.items[0]->multiplier = MS_PER_SECOND;
        profile->metrics.items[0]->divisor = (double)value;
        reader->has_clock = true;
    } else if (text_is(key, "sampling period")) {
        reader->heading.period = value;
    } else if (text_is(key, "ms since reset")) {
        profile->duration = (double)value;
    }
    return true;
}

/* Single threads' lines repeat what "t*:" sums. Those above the first stack are the totals. */
static bool read_thread_line(LegacyText *reader, Text line) {
    if (reader->heading.kind != LEGACY_JEMALLOC || !text_find_char(line, ':')) {
        return false;
    }
    if (!reader->legacy.records.count && text_take_prefix(&line, "t*:")) {
        if (!take_heap_counts(&line, reader->heading.totals)) {
            lose_line(reader);
        }
        return true;
    }
    if (reader->lacks_counts && text_take_prefix(&line, "t*:")) {
        reader->lacks_counts =
            !take_values(reader, &line, array_last(&reader->legacy.records).values);
        return true;
    }
    return line.len > 1 && (line.ptr[0] == 't' || line.ptr[0] == 'f') &&
           (is_digit(line.ptr[1]) || line.ptr[1] == '*' || line.ptr[1] == ':');
}

/* Reads up to the end, or to the next heading. */
static void read_body(LegacyText *reader) {
    Input *input = reader->legacy.reading->input;
    for (Text whole; input_next_line(input, &whole);) {
        Text line = text_trim(whole);
        LegacyHeading next;
        if (text_take_prefix(&line, "#")) {
            read_comment(reader, text_trim_start(line));
        } else if (parse_heading(line, &next)) {
            input_unread_line(input, whole);
            return;
        } else if (text_starts_with(line, "heap profile:")) {
            input_fail(input,
                       "this kind of heap profile is not read; convert it with pprof -proto");
        } else if (report_is_ellipsis(line) && !reader->is_in_map) {
            lose_line(reader);
        } else if (reader->is_in_map) {
            (void)legacy_read_mapping(&reader->legacy, line);
        } else if (text_is(line, "MAPPED_LIBRARIES:") || text_starts_with(line, "--- Memory map")) {
            reader->is_in_map = true;
        } else if (!line.len || read_thread_line(reader, line) || read_setting(reader, line)) {
            continue;
        } else if (text_find(line, "@ 0x") || text_ends_with(line, "@") ||
                   (is_digit(line.ptr[0]) && input_line_is_unterminated(input))) {
            end_record(reader);
            if (!read_record(reader, line)) {
                lose_line(reader);
            }
        } else {
            profile_warn(reader->legacy.profile, input->line,
                         "this line is no record; it is skipped");
        }
    }
}

static void add_metrics(Profile *profile, const LegacyHeading *heading) {
    Text count = text_of("count");
    if (heading->kind == LEGACY_COUNT) {
        (void)profile_add_metric(profile, heading->name, count);
    } else if (heading->kind == LEGACY_CONTENTION) {
        (void)profile_add_metric(profile, text_of("delay"), text_of("ms"));
        (void)profile_add_metric(profile, text_of("contentions"), count);
    } else {
        (void)profile_add_metric(profile, text_of("inuse_space"), text_of("bytes"));
        (void)profile_add_metric(profile, text_of("inuse_objects"), count);
        (void)profile_add_metric(profile, text_of("alloc_space"), text_of("bytes"));
        (void)profile_add_metric(profile, text_of("alloc_objects"), count);
    }
}

/* Since 5.3, jemalloc prints numbers that add up only once they are unsampled. */
static bool adds_up_unsampled(const LegacyText *reader) {
    const int64_t *totals = reader->heading.totals;
    for (size_t pair = 0; pair < MOST_LEGACY_METRICS; pair += 2) {
        double stated[2];
        unsample(totals[pair], totals[pair + 1], reader->heading.period, stated);
        double bytes = 0;
        for (size_t i = 0; i < reader->legacy.records.count; i++) {
            bytes += reader->legacy.records.items[i].values[pair];
        }
        if (fabs(bytes - stated[0]) > stated[0] * JEMALLOC_ROUNDING) {
            return false;
        }
    }
    return true;
}

static void check_totals(const LegacyText *reader, int64_t size) {
    const LegacyHeading *heading = &reader->heading;
    if (heading->kind == LEGACY_JEMALLOC && (reader->is_in_map || adds_up_unsampled(reader))) {
        return;
    }
    for (size_t i = 0; i < MOST_LEGACY_METRICS; i++) {
        if (reader->sums[i] < (double)heading->totals[i]) {
            bool is_profilers_choice = reader->is_in_map && size >= NEARLY_FULL_BUFFER;
            profile_note(reader->legacy.profile, !is_profilers_choice, NO_POSITION,
                         "the records count less than the heading's %lld; some are missing",
                         (long long)heading->totals[i]);
            return;
        }
    }
}

static void read_profile(Reading *reading, LegacyHeading heading) {
    Profile *profile = reading_add_profile(reading, true);
    add_metrics(profile, &heading);
    LegacyText reader = {.legacy = {.reading = reading, .profile = profile}, .heading = heading};
    int64_t start = input_offset(reading->input);
    read_body(&reader);
    end_record(&reader);
    if (heading.kind == LEGACY_CONTENTION && !reader.has_clock) {
        input_fail(reading->input, "cycles/second is missing, so delays have no unit; save the "
                                   "profile again");
    }
    if (heading.kind == LEGACY_CONTENTION && reader.heading.period > 1 &&
        !reader.heading.may_be_scaled) {
        for (size_t i = 0; i < profile->metrics.count; i++) {
            profile->metrics.items[i]->multiplier *= (double)reader.heading.period;
        }
    }
    check_totals(&reader, input_offset(reading->input) - start);
    if (reader.heading.period) {
        json_put_number_member(&profile->meta, "period", (double)reader.heading.period);
    }
    legacy_add_samples(&reader.legacy);
}

static void read_text(Reading *reading) {
    LegacyHeading heading;
    for (Text line; input_next_line(reading->input, &line);) {
        if (parse_heading(line, &heading)) {
            read_profile(reading, heading);
        }
    }
}

const Format pprof_legacy_format = {
    .name = "pprof-legacy",
    .description = "Go's debug=1 text, and the profiles of gperftools and jemalloc",
    .produced_by = "curl -o heap.txt 'localhost:6060/debug/pprof/heap?debug=1'",
    .has_stacks = true,
    .syntax = SYNTAX_LINES,
    .bid = bid,
    .signs = {SIGNS},
    .read = read_text,
};
