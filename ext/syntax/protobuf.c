#include "syntax/protobuf.h"

#include <inttypes.h>

#include "base/buffer.h"

static inline ProtoScan scan_varint(Text *text, uint64_t *value) {
    if (text->len && (unsigned char)text->ptr[0] < VARINT_MORE) {
        *value = (unsigned char)text->ptr[0];
        *text = text_from(*text, 1);
        return PROTO_WHOLE;
    }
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

static inline __attribute__((always_inline)) ProtoScan scan_content(Text *text, ProtoField *field) {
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

static inline __attribute__((always_inline)) ProtoScan scan_field(Text *text, ProtoField *field) {
    Text rest = *text;
    uint64_t tag = 0;
    ProtoScan scan = scan_varint(&rest, &tag);
    field->number = (uint32_t)(tag >> PROTO_TYPE_BITS);
    field->type = (ProtoType)(tag & PROTO_TYPE_MASK);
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

ProtoScan proto_scan_field(Text *text, ProtoField *field) {
    return scan_field(text, field);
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

void proto_fail_malformed(ProtoPlace place) {
    proto_fail(place, "the protobuf data is malformed");
}

bool proto_read_field(Input *input, ProtoField *field) {
    field->place = (ProtoPlace){input->task, input_offset(input)};
    for (;;) {
        Text window = input_window(input);
        ProtoScan scan =
            proto_take_short_field(&window, field) ? PROTO_WHOLE : scan_field(&window, field);
        if (scan == PROTO_WHOLE) {
            input->pos = window.ptr;
            return true;
        }
        if (scan == PROTO_MALFORMED) {
            proto_fail_malformed(field->place);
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

void proto_fail_type(ProtoPlace place, uint32_t number) {
    proto_fail(place, "protobuf field %" PRIu32 " is of the wrong type", number);
}
