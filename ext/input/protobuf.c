#include "input/protobuf.h"

#include <inttypes.h>

#include "base/buffer.h"

static inline ProtoScan scan_varint(Text *text, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < text->len; i++) {
        uint64_t byte = (unsigned char)text->ptr[i];
        if (i == VARINT_MAX_BYTES - 1 && byte > 1) {
            return PROTO_MALFORMED;
        }
        sum |= (byte & (VARINT_MORE - 1)) << (VARINT_BITS * i);
        if (byte < VARINT_MORE) {
            *text = text_from(*text, i + 1);
            *value = sum;
            return PROTO_WHOLE;
        }
    }
    return PROTO_CUT;
}

ProtoScan proto_scan_varint(Text *text, uint64_t *value) {
    return scan_varint(text, value);
}

static ProtoScan scan_content(Text *text, ProtoField *field) {
    const char *start = text->ptr;
    ProtoScan scan = PROTO_WHOLE;
    if (field->type == PROTO_VARINT) {
        scan = scan_varint(text, &field->value);
        field->bytes = text_between(start, text->ptr);
        return scan;
    }
    if (field->type == PROTO_BYTES) {
        scan = scan_varint(text, &field->value);
    } else if (field->type == PROTO_FIXED64 || field->type == PROTO_FIXED32) {
        field->value = field->type == PROTO_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
    } else {
        return PROTO_MALFORMED;
    }
    if (scan != PROTO_WHOLE) {
        return scan;
    }
    if (field->value > text->len) {
        return PROTO_CUT;
    }
    field->bytes = text_head(*text, field->value);
    *text = text_from(*text, field->value);
    return PROTO_WHOLE;
}

ProtoScan proto_scan_field(Text *text, ProtoField *field) {
    Text rest = *text;
    uint64_t tag = 0;
    ProtoScan scan = scan_varint(&rest, &tag);
    field->number = (uint32_t)(tag >> PROTO_TYPE_BITS);
    field->type = (ProtoType)(tag & ((1U << PROTO_TYPE_BITS) - 1));
    field->value = 0;
    if (scan != PROTO_WHOLE) {
        return scan;
    }
    if (field->number == 0 || tag > UINT32_MAX) {
        return PROTO_MALFORMED;
    }
    scan = scan_content(&rest, field);
    if (scan == PROTO_WHOLE) {
        *text = rest;
    }
    return scan;
}

void proto_fail(ProtoPlace place, const char *format, ...) {
    Buffer cause = {.heap = task_scratch(place.task)};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&cause, format, arguments);
    va_end(arguments);
    task_fail_at(place.task, FAULT_ERROR, place.offset,
                 "%s; the file is damaged, so copy or record it again", buffer_string(&cause));
}

static _Noreturn void fail_malformed(ProtoPlace place) {
    proto_fail(place, "the protobuf data is malformed");
}

bool proto_read_field(Input *input, ProtoField *field) {
    field->place = (ProtoPlace){input->task, input_offset(input)};
    for (;;) {
        Text window = input_window(input);
        ProtoScan scan = proto_scan_field(&window, field);
        if (scan == PROTO_WHOLE) {
            input->pos = window.ptr;
            return true;
        }
        if (scan == PROTO_MALFORMED) {
            fail_malformed(field->place);
        }
        if (field->value > INPUT_RECORD_LIMIT) {
            proto_fail(field->place, "a protobuf field is longer than the limit of %d MiB",
                       INPUT_RECORD_LIMIT / MIB);
        }
        if (!input_fill(input)) {
            if (window.len) {
                proto_fail(field->place, "the protobuf data is cut off");
            }
            return false;
        }
    }
}

bool proto_next_field(ProtoMessage *message, ProtoField *field) {
    if (message->rest.len == 0) {
        return false;
    }
    if (proto_scan_field(&message->rest, field) != PROTO_WHOLE) {
        fail_malformed(message->place);
    }
    field->place = message->place;
    task_step(message->place.task);
    return true;
}

static void expect_type(const ProtoField *field, ProtoType type) {
    if (field->type != type) {
        proto_fail(field->place, "protobuf field %" PRIu32 " is of the wrong type", field->number);
    }
}

uint64_t proto_unsigned(const ProtoField *field) {
    expect_type(field, PROTO_VARINT);
    return field->value;
}

int64_t proto_signed(const ProtoField *field) {
    return (int64_t)proto_unsigned(field);
}

ProtoMessage proto_message(const ProtoField *field) {
    expect_type(field, PROTO_BYTES);
    return (ProtoMessage){field->bytes, field->place};
}

ProtoMessage proto_varints(const ProtoField *field) {
    Text bytes = field->bytes;
    if (field->type != PROTO_VARINT) {
        expect_type(field, PROTO_BYTES);
    }
    if (bytes.len && (unsigned char)bytes.ptr[bytes.len - 1] >= VARINT_MORE) {
        fail_malformed(field->place);
    }
    return (ProtoMessage){bytes, field->place};
}

uint64_t proto_take_long_varint(ProtoMessage *run) {
    uint64_t value = 0;
    if (scan_varint(&run->rest, &value) != PROTO_WHOLE) {
        fail_malformed(run->place);
    }
    return value;
}
