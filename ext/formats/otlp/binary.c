/* One protobuf message, or several, each behind its length. */
#include <limits.h>

#include "formats/otlp/otlp.h"

enum {
    LENGTH_SIZE = 4,
    FIRST_TAG = DATA_RESOURCES << PROTO_TYPE_BITS | PROTO_BYTES,
    ENOUGH_ENTRIES = 6,
};

/* No message starts with a byte below its first tag, and the length of any up to 160 MiB does. */
static bool is_framed(Text file) {
    return file.len > LENGTH_SIZE && (unsigned char)file.ptr[0] < FIRST_TAG;
}

/* Takes a field, or as much of a message as the head has. */
static bool take_field(Text *text, ProtoField *field) {
    ProtoScan scan = proto_scan_field(text, field);
    uint64_t skipped;
    if (scan == PROTO_CUT && field->type == PROTO_BYTES &&
        proto_scan_varint(text, &skipped) == PROTO_WHOLE &&
        proto_scan_varint(text, &skipped) == PROTO_WHOLE) {
        field->bytes = *text;
        *text = NO_TEXT;
        return true;
    }
    return scan == PROTO_WHOLE;
}

static bool take_message(Text *text, uint32_t number, Text *message) {
    for (ProtoField field; take_field(text, &field);) {
        if (field.number == number) {
            *message = field.bytes;
            return field.type == PROTO_BYTES;
        }
    }
    return false;
}

static bool is_value_type(Text type) {
    bool has_name = false;
    for (ProtoField field; type.len;) {
        if (proto_scan_field(&type, &field) != PROTO_WHOLE || field.type != PROTO_VARINT ||
            field.number > OLD_TYPE_TEMPORALITY) {
            return false;
        }
        has_name |= field.number == TYPE_NAME;
    }
    return has_name;
}

/* Traces, metrics and logs are wrapped alike, but have something else in this place. */
static bool has_sample_type(Text resources) {
    Text scope;
    Text profile;
    Text type;
    return take_message(&resources, RESOURCES_SCOPES, &scope) &&
           take_message(&scope, SCOPE_PROFILES, &profile) &&
           take_message(&profile, PROFILE_TYPE, &type) && is_value_type(type);
}

/* Each table starts with an empty entry. */
static bool is_dictionary(Text tables) {
    size_t count = 0;
    for (ProtoField field; take_field(&tables, &field); count++) {
        if (field.type != PROTO_BYTES || field.number >= TABLE_COUNT ||
            (count == 0 && field.value)) {
            return false;
        }
    }
    return count >= ENOUGH_ENTRIES && tables.len < VARINT_MAX_BYTES;
}

static Bid bid(const Probe *probe) {
    Text rest = text_from(probe->head, is_framed(probe->head) ? LENGTH_SIZE : 0);
    for (ProtoField field; take_field(&rest, &field) && field.type == PROTO_BYTES;) {
        if (field.number != DATA_RESOURCES) {
            return strong_bid_if(field.number == DATA_DICTIONARY && is_dictionary(field.bytes));
        }
        if (has_sample_type(field.bytes)) {
            return bid_at(BID_STRONG, NULL);
        }
    }
    return NO_BID;
}

/* No version is written, but only the old Sample can have these shapes. */
static bool is_old_sample(ProtoMessage sample) {
    bool has_weight = false;
    for (ProtoField field; proto_next_field(&sample, &field);) {
        if (field.number == SAMPLE_LINK && field.type == PROTO_BYTES) {
            return true;
        }
        has_weight |= field.number == SAMPLE_VALUES || field.number == SAMPLE_TIMES;
    }
    return !has_weight;
}

static bool has_old_sample(ProtoMessage message) {
    static const uint32_t PATH[] = {DATA_RESOURCES, RESOURCES_SCOPES, SCOPE_PROFILES,
                                    PROFILE_SAMPLES};
    ProtoMessage open[COUNT_OF(PATH)] = {message};
    size_t depth = 0;
    while (depth || open[0].rest.len) {
        ProtoField field;
        if (!proto_next_field(&open[depth], &field)) {
            depth--;
        } else if (field.number == PATH[depth] && depth + 1 < COUNT_OF(PATH)) {
            open[++depth] = proto_message(&field);
        } else if (field.number == PATH[depth] && is_old_sample(proto_message(&field))) {
            return true;
        }
    }
    return false;
}

static bool take_frame(Text *file, Text *message) {
    size_t length = 0;
    for (size_t i = 0; i < text_head(*file, LENGTH_SIZE).len; i++) {
        length = length << CHAR_BIT | (unsigned char)file->ptr[i];
    }
    if (file->len < LENGTH_SIZE || length > file->len - LENGTH_SIZE) {
        return false;
    }
    *message = text_head(text_from(*file, LENGTH_SIZE), length);
    *file = text_from(*file, LENGTH_SIZE + length);
    return true;
}

static void read_binary(Reading *reading) {
    Buffer whole = {.heap = reading->scratch};
    (void)input_take(reading->input, UINT64_MAX, &whole);
    Text rest = buffer_text(&whole);
    OtlpMessages messages = {0};
    ProtoMessage message = {rest, {reading->task, 0}};
    if (!is_framed(rest)) {
        array_append(reading->scratch, &messages, message);
        rest = NO_TEXT;
    }
    while (take_frame(&rest, &message.rest)) {
        array_append(reading->scratch, &messages, message);
        message.place.offset = (int64_t)(whole.len - rest.len);
        task_step(reading->task);
    }
    if (!messages.count) {
        proto_fail(message.place, "the protobuf data is cut off");
    }
    bool is_old = false;
    for (size_t i = 0; i < messages.count && !is_old; i++) {
        is_old = has_old_sample(messages.items[i]);
    }
    Profile *profile = otlp_add_profile(reading, &messages, is_old);
    if (rest.len) {
        profile_lose(profile, message.place.offset, "the last message is cut off; it is left out");
    }
}

const Format otlp_format = {
    .name = "otlp",
    .description = "OpenTelemetry profiles, as protobuf or JSON",
    .produced_by = "otelcol-contrib --feature-gates=service.profilesSupport --config=file.yaml",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid,
    .read = read_binary,
};
