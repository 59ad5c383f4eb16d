/* Rewrites the JSON spelling as protobuf. */
#include <limits.h>

#include "base/number.h"
#include "formats/otlp/otlp.h"
#include "syntax/json.h"

typedef enum {
    AS_VARINT,
    AS_FIXED,
    AS_REAL,
    AS_STRING,
    /* Messages. None holds itself, so the depth of calls has a bound. */
    AS_DATA,
    AS_RESOURCES,
    AS_RESOURCE,
    AS_SCOPE,
    AS_PROFILE,
    AS_TYPE,
    AS_SAMPLE,
    AS_DICTIONARY,
    AS_MAPPING,
    AS_LOCATION,
    AS_LINE,
    AS_FUNCTION,
    AS_STACK,
    AS_PAIR,
    AS_ATTRIBUTE,
    AS_ANY,
    AS_LIST,
    AS_SCALAR,
} OtlpKind;

typedef struct {
    const char *key;
    OtlpKind parent;
    uint32_t number;
    OtlpKind kind;
} OtlpMember;

static const OtlpMember MEMBERS[] = {
    {"stackIndex", AS_SAMPLE, SAMPLE_STACK, AS_VARINT},
    {"attributeIndices", AS_SAMPLE, SAMPLE_ATTRIBUTES, AS_VARINT},
    {"values", AS_SAMPLE, SAMPLE_VALUES, AS_VARINT},
    {"timestampsUnixNano", AS_SAMPLE, SAMPLE_TIMES, AS_FIXED},
    {"resourceProfiles", AS_DATA, DATA_RESOURCES, AS_RESOURCES},
    {"dictionary", AS_DATA, DATA_DICTIONARY, AS_DICTIONARY},
    {"resource", AS_RESOURCES, RESOURCES_RESOURCE, AS_RESOURCE},
    {"scopeProfiles", AS_RESOURCES, RESOURCES_SCOPES, AS_SCOPE},
    {"attributes", AS_RESOURCE, RESOURCE_ATTRIBUTES, AS_PAIR},
    {"profiles", AS_SCOPE, SCOPE_PROFILES, AS_PROFILE},
    {"sampleType", AS_PROFILE, PROFILE_TYPE, AS_TYPE},
    {"samples", AS_PROFILE, PROFILE_SAMPLES, AS_SAMPLE},
    {"sample", AS_PROFILE, PROFILE_SAMPLES, AS_SAMPLE},
    {"timeUnixNano", AS_PROFILE, PROFILE_TIME, AS_FIXED},
    {"durationNano", AS_PROFILE, PROFILE_DURATION, AS_VARINT},
    {"periodType", AS_PROFILE, PROFILE_PERIOD_TYPE, AS_TYPE},
    {"period", AS_PROFILE, PROFILE_PERIOD, AS_VARINT},
    {"typeStrindex", AS_TYPE, TYPE_NAME, AS_VARINT},
    {"unitStrindex", AS_TYPE, TYPE_UNIT, AS_VARINT},
    {"mappingTable", AS_DICTIONARY, TABLE_MAPPINGS, AS_MAPPING},
    {"locationTable", AS_DICTIONARY, TABLE_LOCATIONS, AS_LOCATION},
    {"functionTable", AS_DICTIONARY, TABLE_FUNCTIONS, AS_FUNCTION},
    {"stringTable", AS_DICTIONARY, TABLE_STRINGS, AS_STRING},
    {"attributeTable", AS_DICTIONARY, TABLE_ATTRIBUTES, AS_ATTRIBUTE},
    {"stackTable", AS_DICTIONARY, TABLE_STACKS, AS_STACK},
    {"filenameStrindex", AS_MAPPING, MAPPING_FILE_NAME, AS_VARINT},
    {"mappingIndex", AS_LOCATION, LOCATION_MAPPING, AS_VARINT},
    {"address", AS_LOCATION, LOCATION_ADDRESS, AS_VARINT},
    {"lines", AS_LOCATION, LOCATION_LINES, AS_LINE},
    {"line", AS_LOCATION, LOCATION_LINES, AS_LINE},
    {"functionIndex", AS_LINE, LINE_FUNCTION, AS_VARINT},
    {"line", AS_LINE, LINE_NUMBER, AS_VARINT},
    {"nameStrindex", AS_FUNCTION, FUNCTION_NAME, AS_VARINT},
    {"systemNameStrindex", AS_FUNCTION, FUNCTION_SYSTEM_NAME, AS_VARINT},
    {"filenameStrindex", AS_FUNCTION, FUNCTION_FILE, AS_VARINT},
    {"startLine", AS_FUNCTION, FUNCTION_LINE, AS_VARINT},
    {"locationIndices", AS_STACK, STACK_LOCATIONS, AS_VARINT},
    {"key", AS_PAIR, PAIR_KEY, AS_STRING},
    {"keyStrindex", AS_PAIR, PAIR_KEY_INDEX, AS_VARINT},
    {"value", AS_PAIR, PAIR_VALUE, AS_ANY},
    {"keyStrindex", AS_ATTRIBUTE, PAIR_KEY, AS_VARINT},
    {"value", AS_ATTRIBUTE, PAIR_VALUE, AS_ANY},
    {"arrayValue", AS_ANY, ANY_LIST, AS_LIST},
    {"values", AS_LIST, LIST_VALUES, AS_SCALAR},
    {"stringValue", AS_SCALAR, ANY_STRING, AS_STRING},
    {"boolValue", AS_SCALAR, ANY_BOOLEAN, AS_VARINT},
    {"intValue", AS_SCALAR, ANY_INTEGER, AS_VARINT},
    {"doubleValue", AS_SCALAR, ANY_REAL, AS_REAL},
    {"stringValueStrindex", AS_SCALAR, ANY_STRING_INDEX, AS_VARINT},
};

enum {
    LENGTH_BYTES = 5, /* a varint with room to spare, to fill in later */
};

typedef struct {
    Input *input;
    Json *json;
    Buffer out;
} OtlpRewriter;

static void put_varint(Buffer *out, uint64_t value) {
    for (; value >= VARINT_MORE; value >>= VARINT_BITS) {
        buffer_add_char(out, (char)(value | VARINT_MORE));
    }
    buffer_add_char(out, (char)value);
}

/* Numbers of 64 bits are written as strings. */
static uint64_t read_bits(OtlpRewriter *rewriter, OtlpKind kind) {
    Json *json = rewriter->json;
    uint64_t bits = 0;
    if (kind == AS_REAL) {
        double real = NAN;
        if (json_peek(json) == JSON_STRING) {
            (void)parse_real(json_string(json), &real);
        } else {
            real = json_number(json);
        }
        memcpy(&bits, &real, sizeof bits);
        return bits;
    }
    if (json_peek(json) != JSON_STRING) {
        return json_peek(json) == JSON_BOOLEAN ? json_boolean(json) : (uint64_t)json_integer(json);
    }
    Text text = json_string(json);
    Text digits = text;
    bool is_negative = text_take_prefix(&digits, "-");
    if (!parse_uint64(digits, &bits)) {
        input_fail(rewriter->input, "\"%.*s\" is no whole number of 64 bits; export the file again",
                   QUOTED(text));
    }
    return is_negative ? -bits : bits;
}

static const OtlpMember *find_member(OtlpKind parent, Text key) {
    for (const OtlpMember *member = MEMBERS; member < MEMBERS + COUNT_OF(MEMBERS); member++) {
        if ((member->parent == parent || (parent == AS_ANY && member->parent == AS_SCALAR)) &&
            text_is(key, member->key)) {
            return member;
        }
    }
    return NULL;
}

static void put_members(OtlpRewriter *rewriter, OtlpKind kind);

// NOLINTNEXTLINE(misc-no-recursion): as deep as MEMBERS
static void put_field(OtlpRewriter *rewriter, const OtlpMember *member) {
    Buffer *out = &rewriter->out;
    uint32_t tag = member->number << PROTO_TYPE_BITS;
    if (member->kind == AS_VARINT) {
        put_varint(out, tag | PROTO_VARINT);
        put_varint(out, read_bits(rewriter, member->kind));
    } else if (member->kind == AS_FIXED || member->kind == AS_REAL) {
        put_varint(out, tag | PROTO_FIXED64);
        uint64_t bits = read_bits(rewriter, member->kind);
        for (size_t i = 0; i < sizeof bits; i++) {
            buffer_add_char(out, (char)(bits >> CHAR_BIT * i));
        }
    } else if (member->kind == AS_STRING) {
        Text text = json_string(rewriter->json);
        put_varint(out, tag | PROTO_BYTES);
        put_varint(out, text.len);
        buffer_add(out, text);
    } else {
        put_varint(out, tag | PROTO_BYTES);
        size_t start = out->len;
        (void)buffer_room(out, LENGTH_BYTES);
        out->len += LENGTH_BYTES;
        put_members(rewriter, member->kind);
        size_t length = out->len - start - LENGTH_BYTES;
        for (size_t i = 0; i < LENGTH_BYTES; i++, length >>= VARINT_BITS) {
            out->data[start + i] = (char)(i + 1 < LENGTH_BYTES ? length | VARINT_MORE : length);
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MEMBERS
static void put_members(OtlpRewriter *rewriter, OtlpKind kind) {
    Json *json = rewriter->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        const OtlpMember *member = find_member(kind, key);
        if (!member || json_peek(json) == JSON_NULL) {
            json_skip(json);
        } else if (json_peek(json) == JSON_ARRAY) {
            for (json_enter_array(json); json_next_item(json);) {
                put_field(rewriter, member);
            }
        } else {
            put_field(rewriter, member);
        }
    }
}

/* The collector writes its other signals to the same file. */
static bool is_at_message(Input *input) {
    (void)input_need(input, KIB);
    Text rest = text_trim_start(input_window(input));
    return text_take_prefix(&rest, "{") &&
           (text_starts_with(text_trim_start(rest), "\"resource") ||
            text_starts_with(text_trim_start(rest), "\"dictionary\""));
}

static void read_json(Reading *reading) {
    Heap *heap = reading->scratch;
    OtlpRewriter rewriter = {reading->input, json_open(heap, reading->input), {.heap = heap}};
    OtlpMessages messages = {0};
    do {
        input_begin_line(reading->input);
        ProtoPlace place = {reading->task, reading->input->line};
        rewriter.out.len = 0;
        put_members(&rewriter, AS_DATA);
        ProtoMessage message = {heap_text(heap, buffer_text(&rewriter.out)), place};
        array_append(heap, &messages, message);
    } while (is_at_message(reading->input));
    (void)otlp_add_profile(reading, &messages, false);
}

static Bid bid(const Probe *probe) {
    return strong_bid_if(json_outline_has(probe->outline, 1, "resourceProfiles"));
}

const Format otlp_json_format = {
    .name = "otlp",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_json,
};
