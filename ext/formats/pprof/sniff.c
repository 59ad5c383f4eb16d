/* A profile.proto has no magic number, so it is known by the shape of its fields. */
#include "formats/pprof/file.h"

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
} Evidence;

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
static bool weigh_field(Evidence *evidence, const ProtoField *field) {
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
static bool is_enough_at_end(const Evidence *evidence, const Probe *probe) {
    if (evidence->has_sample_type) {
        return evidence->sound_fields >= ENOUGH_FIELDS_AT_END || !probe->is_whole;
    }
    return !probe->is_whole && evidence->unknown_fields == 0 &&
           (evidence->has_strings ||
            (evidence->has_records && evidence->sound_fields >= ENOUGH_FIELDS));
}

bool pprof_sniff(const Probe *probe) {
    Evidence evidence = {0};
    Text rest = probe->head;
    while (!evidence.has_sample_type || evidence.sound_fields < ENOUGH_FIELDS) {
        ProtoField field;
        ProtoScan scan = proto_scan_field(&rest, &field);
        if (scan == PROTO_CUT) {
            return is_enough_at_end(&evidence, probe);
        }
        if (scan == PROTO_MALFORMED || !weigh_field(&evidence, &field)) {
            return false;
        }
    }
    return true;
}
