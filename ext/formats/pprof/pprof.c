/* pprof's profile.proto: the bid, and the order of reading. */

#include "formats/pprof/pprof.h"
#include "base/json_write.h"
#include "base/number.h"
#include "model/units.h"

/* A profile.proto has no magic number, so it is known by the shape of its fields. */

enum {
    /* With a sample type among them, so many sound fields settle it, and what follows is left to
     * the reader, which can say what is wrong with it. */
    ENOUGH_FIELDS = 4,
    ENOUGH_FIELDS_AT_END = 2,
    MOST_UNKNOWN_FIELDS = 4,
};

/* A letter for each field, from number 1: 'v' is a varint, 'b' bytes, and 'r' repeated varints,
 * which can be either. */
static const char PROFILE_SHAPE[] = "bbbbbbvvvvbvrvv";
static const char *const MESSAGE_SHAPES[sizeof PROFILE_SHAPE] = {
    [PPROF_PROFILE_SAMPLE_TYPE] = "vv",     [PPROF_PROFILE_SAMPLE] = "rrb",
    [PPROF_PROFILE_MAPPING] = "vvvvvvvvvv", [PPROF_PROFILE_LOCATION] = "vvvbv",
    [PPROF_PROFILE_FUNCTION] = "vvvvv",     [PPROF_PROFILE_PERIOD_TYPE] = "vv",
};

typedef struct {
    size_t sound_fields;
    size_t unknown_fields;
    bool has_sample_type;
    bool has_strings;
    bool has_records; /* messages with something in them */
} PprofEvidence;

static bool is_known(const ProtoField *field, const char *shape) {
    return field->number <= strlen(shape);
}

static bool has_type(const ProtoField *field, const char *shape) {
    char letter = shape[field->number - 1];
    return (field->type == PROTO_VARINT && letter != 'b') ||
           (field->type == PROTO_BYTES && letter != 'v');
}

/* Later versions may add fields, but a message needs more than those. */
static bool has_shape(Text message, const char *shape) {
    bool has_known_field = message.len == 0;
    while (message.len) {
        ProtoField field;
        if (proto_scan_field(&message, &field) != PROTO_WHOLE) {
            return false;
        }
        if (is_known(&field, shape) && !has_type(&field, shape)) {
            return false;
        }
        has_known_field |= is_known(&field, shape);
    }
    return has_known_field;
}

/* False if no profile has such a field. */
static bool weigh_field(PprofEvidence *evidence, const ProtoField *field) {
    if (!is_known(field, PROFILE_SHAPE)) {
        return ++evidence->unknown_fields <= MOST_UNKNOWN_FIELDS;
    }
    const char *shape = MESSAGE_SHAPES[field->number];
    if (!has_type(field, PROFILE_SHAPE) || (shape && !has_shape(field->bytes, shape))) {
        return false;
    }
    bool is_filled = field->bytes.len > 0;
    if (field->number == PPROF_PROFILE_STRING_TABLE && !evidence->has_strings) {
        evidence->has_strings = true;
        evidence->sound_fields++;
        return !is_filled;
    }
    /* Text can pass for a value type, but hardly with a backspace, the first field's tag. */
    evidence->has_sample_type |=
        field->number == PPROF_PROFILE_SAMPLE_TYPE &&
        text_find_char(field->bytes, PPROF_VALUE_TYPE_TYPE << PROTO_TYPE_BITS);
    evidence->has_records |= shape && is_filled;
    evidence->sound_fields += is_filled;
    return true;
}

/* For a head that is sound as far as it goes. */
static Strength strength_at_end(const PprofEvidence *evidence, const Probe *probe) {
    if (evidence->has_sample_type) {
        return evidence->sound_fields >= ENOUGH_FIELDS_AT_END || !probe->is_whole ? BID_FAIR
                                                                                  : BID_NONE;
    }
    bool has_tables =
        evidence->has_strings || (evidence->has_records && evidence->sound_fields >= ENOUGH_FIELDS);
    return !probe->is_whole && evidence->unknown_fields == 0 && has_tables ? BID_FAIR : BID_NONE;
}

static Bid bid(const Probe *probe) {
    PprofEvidence evidence = {0};
    Text rest = probe->head;
    while (!evidence.has_sample_type || evidence.sound_fields < ENOUGH_FIELDS) {
        ProtoField field;
        ProtoScan scan = proto_scan_field(&rest, &field);
        if (scan == PROTO_CUT) {
            return bid_at(strength_at_end(&evidence, probe), NULL);
        }
        if (scan == PROTO_MALFORMED || !weigh_field(&evidence, &field)) {
            return NO_BID;
        }
    }
    return bid_at(BID_STRONG, NULL);
}

/* The metrics and the header. */

static bool counts_samples(Text name, Text unit) {
    return (text_is(name, "samples") || text_is(name, "sample")) &&
           (text_is(unit, "count") || text_is(unit, "samples"));
}

static void add_metrics(const PprofFile *file) {
    Profile *profile = file->profile;
    const Metric *counts = NULL;
    for (size_t i = 0; i < file->sample_types.count; i++) {
        const PprofValueType *type = &file->sample_types.items[i];
        Text name = pprof_text(file, type->type, type->offset);
        Text unit = pprof_text(file, type->unit, type->offset);
        bool is_count = counts_samples(name, unit);
        profile->default_metric = profile_add_distinct_metric(
            profile, name.len ? name : text_of("value"), is_count ? text_of("samples") : unit);
        if (is_count && !counts) {
            counts = profile->default_metric;
        }
    }
    for (size_t i = 0; counts && i < profile->metrics.count; i++) {
        profile->metrics.items[i]->counting = COUNT_BY_METRIC;
        profile->metrics.items[i]->count_metric = counts;
    }
    Metric *stated =
        profile_find_metric(profile, pprof_text(file, file->default_sample_type, NO_POSITION));
    if (stated) {
        profile->default_metric = stated;
    }
}

static void add_values(const PprofFile *file) {
    for (size_t i = 0; i < file->columns.count; i++) {
        file->profile->metrics.items[i]->values = file->columns.items[i];
    }
}

static void put_string(const PprofFile *file, const char *key, PprofString index, int64_t offset) {
    Text text = pprof_text(file, index, offset);
    if (text.len) {
        json_put_string_member(&file->profile->meta, key, text);
    }
}

static void put_nonzero(Buffer *meta, const char *key, int64_t value) {
    if (value) {
        json_put_integer_member(meta, key, value);
    }
}

static void describe_comments(const PprofFile *file) {
    Buffer *meta = &file->profile->meta;
    json_put_key(meta, text_of("comments"));
    for (size_t i = 0; i < file->comments.count; i++) {
        Text comment = pprof_text(file, file->comments.items[i], NO_POSITION);
        buffer_add_char(meta, i ? ',' : '[');
        json_put_string(meta, comment.ptr ? comment : text_of(""));
        task_step(file->task);
    }
    buffer_add_char(meta, ']');
}

static void describe_mappings(const PprofFile *file) {
    Buffer *meta = &file->profile->meta;
    json_put_key(meta, text_of("mappings"));
    for (size_t i = 0; i < file->mappings.count; i++) {
        const PprofMapping *mapping = &file->mappings.items[i];
        buffer_add_string(meta, i ? ",{" : "[{");
        put_string(file, "file", mapping->file, mapping->offset);
        put_string(file, "build_id", mapping->build_id, mapping->offset);
        buffer_add_char(meta, '}');
        task_step(file->task);
    }
    buffer_add_char(meta, ']');
}

static void describe_header(const PprofFile *file) {
    Profile *profile = file->profile;
    if (file->duration_nanos > 0) {
        profile->duration = (double)file->duration_nanos / NANOSECONDS_PER_MS;
    }
    put_nonzero(&profile->meta, "time_nanos", file->time_nanos);
    put_nonzero(&profile->meta, "period", file->period);
    put_string(file, "period_type", file->period_type.type, file->period_type.offset);
    put_string(file, "period_unit", file->period_type.unit, file->period_type.offset);
    put_string(file, "drop_frames", file->drop_frames, NO_POSITION);
    put_string(file, "keep_frames", file->keep_frames, NO_POSITION);
    put_string(file, "doc_url", file->doc_url, NO_POSITION);
    if (file->comments.count) {
        describe_comments(file);
    }
    if (file->mappings.count) {
        describe_mappings(file);
    }
}

static void read_pprof(Reading *reading) {
    PprofFile *file = pprof_file_read(reading, reading_add_profile(reading, true));
    describe_header(file);
    pprof_prune(file);
    add_metrics(file);
    add_values(file);
    pprof_add_samples(file);
}

const Format pprof_format = {
    .name = "pprof",
    .description = "pprof's profile.proto, from Go and many others",
    .produced_by = "go test -cpuprofile cpu.pb.gz",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid,
    .read = read_pprof,
};
