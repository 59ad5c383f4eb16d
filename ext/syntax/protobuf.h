/* The wire format of protocol buffers. The outermost message is streamed, a field at a time, and
 * each of those fields is held whole:
 *
 *     for (ProtoField outer; proto_read_field(input, &outer);) {
 *         ProtoMessage message = proto_message(&outer);
 *         for (ProtoField field; proto_next_field(&message, &field);) ...
 */
#ifndef PROFVTAB_SYNTAX_PROTOBUF_H
#define PROFVTAB_SYNTAX_PROTOBUF_H

#include "text/input.h"

typedef enum {
    PROTO_VARINT = 0,
    PROTO_FIXED64 = 1,
    PROTO_BYTES = 2, /* a string, a message or packed numbers */
    PROTO_FIXED32 = 5,
} ProtoType;

enum {
    PROTO_TYPE_BITS = 3, /* below the field's number in a tag */
    PROTO_TYPE_MASK = (1 << PROTO_TYPE_BITS) - 1,
    VARINT_BITS = 7,
    VARINT_MORE = 0x80,
    VARINT_MAX_BYTES = 10,
};

/* Where a failure is reported: at the start of the outermost field. */
typedef struct {
    Task *task;
    int64_t offset;
} ProtoPlace;

typedef struct {
    uint32_t number;
    ProtoType type;
    uint64_t value; /* of a varint; else the size of `bytes` */
    Text bytes;     /* without the tag and length */
    ProtoPlace place;
} ProtoField;

/* What is left of a message, or of a run of varints. */
typedef struct {
    Text rest;
    ProtoPlace place;
} ProtoMessage;

typedef enum {
    PROTO_WHOLE,
    PROTO_CUT,
    PROTO_MALFORMED,
} ProtoScan;

/* These two never fail, and so suit a bid. They shorten `text` only by something whole. */
ProtoScan proto_scan_varint(Text *text, uint64_t *value);
ProtoScan proto_scan_field(Text *text, ProtoField *field); /* sets no place */

/* Says what is wrong; what to do is added. */
_Noreturn void proto_fail(ProtoPlace place, const char *format, ...) PRINTF_LIKE(2, 3);

/* False at the end of the input. The field is valid until the window is next filled. */
bool proto_read_field(Input *input, ProtoField *field);

/* For the inline functions below. */
_Noreturn void proto_fail_malformed(ProtoPlace place);
_Noreturn void proto_fail_type(ProtoPlace place, uint32_t number);

/* Most numbers take one or two bytes, and which of the two is hard to predict. */
static inline bool proto_take_short_varint(Text *text, uint64_t *value) {
    const unsigned char *bytes = (const unsigned char *)text->ptr;
    if (text->len == 0) {
        return false;
    }
    size_t second = bytes[text->len > 1]; /* a lone byte stands in for it */
    if (bytes[0] & second & VARINT_MORE) {
        return false;
    }
    size_t has_second = bytes[0] >> VARINT_BITS;
    *value = (bytes[0] & (VARINT_MORE - 1)) | (has_second * second) << VARINT_BITS;
    *text = (Text){text->ptr + 1 + has_second, text->len - 1 - has_second};
    return true;
}

static inline bool proto_next_varint(ProtoMessage *run, uint64_t *value) {
    if (proto_take_short_varint(&run->rest, value)) {
        return true;
    }
    if (run->rest.len == 0) {
        return false;
    }
    /* Copies, so that the caller's own can stay in registers. */
    Text rest = run->rest;
    uint64_t taken = 0;
    if (proto_scan_varint(&rest, &taken) != PROTO_WHOLE) {
        proto_fail_malformed(run->place);
    }
    run->rest = rest;
    *value = taken;
    return true;
}

/* Most fields have a tag of one byte, and then a short number or length. */
static inline __attribute__((always_inline)) bool proto_take_short_field(Text *text,
                                                                         ProtoField *field) {
    if (text->len == 0) {
        return false;
    }
    unsigned tag = (unsigned char)text->ptr[0];
    Text rest = {text->ptr + 1, text->len - 1};
    field->number = tag >> PROTO_TYPE_BITS;
    field->type = (ProtoType)(tag & PROTO_TYPE_MASK);
    if (tag >= VARINT_MORE || field->number == 0 ||
        !proto_take_short_varint(&rest, &field->value)) {
        return false;
    }
    if (field->type == PROTO_VARINT) {
        field->bytes = text_between(text->ptr + 1, rest.ptr);
    } else if (field->type == PROTO_BYTES && field->value <= rest.len) {
        field->bytes = text_head(rest, field->value);
        rest = text_from(rest, field->value);
    } else {
        return false;
    }
    *text = rest;
    return true;
}

static inline __attribute__((always_inline)) bool proto_next_field(ProtoMessage *message,
                                                                   ProtoField *field) {
    if (message->rest.len == 0) {
        return false;
    }
    if (!proto_take_short_field(&message->rest, field)) {
        Text rest = message->rest;
        ProtoField taken;
        if (proto_scan_field(&rest, &taken) != PROTO_WHOLE) {
            proto_fail_malformed(message->place);
        }
        message->rest = rest;
        *field = taken;
    }
    field->place = message->place;
    task_step(message->place.task);
    return true;
}

/* The rest fail if the field is of another type. */

static inline uint64_t proto_unsigned(const ProtoField *field) {
    if (field->type != PROTO_VARINT) {
        proto_fail_type(field->place, field->number);
    }
    return field->value;
}

static inline int64_t proto_signed(const ProtoField *field) {
    return (int64_t)proto_unsigned(field);
}

/* Also for a string. */
static inline ProtoMessage proto_message(const ProtoField *field) {
    if (field->type != PROTO_BYTES) {
        proto_fail_type(field->place, field->number);
    }
    return (ProtoMessage){field->bytes, field->place};
}

/* One of a repeated field, packed or not. Such runs can be joined end to end. */
static inline ProtoMessage proto_varints(const ProtoField *field) {
    Text bytes = field->bytes;
    if (field->type != PROTO_VARINT && field->type != PROTO_BYTES) {
        proto_fail_type(field->place, field->number);
    }
    if (bytes.len && (unsigned char)bytes.ptr[bytes.len - 1] >= VARINT_MORE) {
        proto_fail_malformed(field->place);
    }
    return (ProtoMessage){bytes, field->place};
}

#endif
