/* prof_pprof(stack, value [, options]) */
#include <math.h>

#include "base/number.h"
#include "base/option_text.h"
#include "model/frame_text.h"
#include "model/units.h"
#include "syntax/pprof_fields.h"
#include "syntax/protobuf.h"
#include "writers/gzip.h"
#include "writers/stack_list.h"

static const double PAST_INT64 = 0x1p63;
/* How far from a whole number a sum of fractions can land through rounding alone, as a share. */
static const double SUM_ERROR = 1e-13;

enum {
    OPTION_UNIT,
    OPTION_METRIC,
    OPTION_COUNT,
};

static const char *const OPTION_KEYS[OPTION_COUNT] = {"unit", "metric"};

typedef struct {
    StackTree *tree;
    Text metric;
    Text unit;
    bool is_time;
    double factor; /* from the rows' unit to `unit` */
} PprofRows;

typedef struct {
    const PprofRows *state;
    Heap *heap;
    Buffer profile;
    Buffer message; /* the field of `profile` that is being put together */
    Buffer inner;   /* and the field of that */
    StringTable strings;
    IdMap functions; /* from name and file to id */
} Encoder;

static void *begin(Heap *heap, Text options) {
    Text values[OPTION_COUNT] = {{0}};
    options_parse(heap, options, OPTION_KEYS, OPTION_COUNT, values);
    PprofRows *state = HEAP_NEW(heap, PprofRows);
    state->tree = stack_tree_new(heap, 1);
    state->unit = values[OPTION_UNIT].len ? values[OPTION_UNIT] : text_of("samples");
    state->metric = state->unit;
    state->factor = 1;
    TimeScale scale;
    if (time_unit_scale(state->unit, &scale)) {
        state->is_time = true;
        state->metric = text_of("time");
        state->unit = text_of("nanoseconds");
        state->factor = scale.multiplier * NANOSECONDS_PER_MS / scale.divisor;
    }
    if (values[OPTION_METRIC].len) {
        state->metric = values[OPTION_METRIC];
    }
    if (text_is(state->metric, "samples") && text_is(state->unit, "samples")) {
        state->unit = text_of("count");
    }
    return state;
}

static void put_varint(Buffer *out, uint64_t value) {
    char *bytes = buffer_room(out, VARINT_MAX_BYTES);
    size_t size = 0;
    for (; value >= VARINT_MORE; value >>= VARINT_BITS) {
        bytes[size++] = (char)(value | VARINT_MORE);
    }
    bytes[size++] = (char)value;
    out->len += size;
}

static void put_number(Buffer *out, unsigned field, uint64_t value) {
    put_varint(out, field << PROTO_TYPE_BITS | PROTO_VARINT);
    put_varint(out, value);
}

static void put_bytes(Buffer *out, unsigned field, Text bytes) {
    put_varint(out, field << PROTO_TYPE_BITS | PROTO_BYTES);
    put_varint(out, bytes.len);
    buffer_add(out, bytes);
}

/* Empties `message`, for the next one. */
static void put_message(Buffer *out, unsigned field, Buffer *message) {
    put_bytes(out, field, buffer_text(message));
    message->len = 0;
}

/* Ids count from 1, and so leave the file's first string, the empty one, to NO_TEXT. */
static StringId string_index(Encoder *encoder, Text text) {
    return strings_intern_utf8(encoder->heap, &encoder->strings, text);
}

static void put_sample_type(Encoder *encoder) {
    Buffer *type = &encoder->message;
    put_number(type, PPROF_VALUE_TYPE_TYPE, string_index(encoder, encoder->state->metric));
    put_number(type, PPROF_VALUE_TYPE_UNIT, string_index(encoder, encoder->state->unit));
    put_message(&encoder->profile, PPROF_PROFILE_SAMPLE_TYPE, type);
}

static double whole_value(const Encoder *encoder, double value) {
    const PprofRows *state = encoder->state;
    double whole = round(value * state->factor);
    if (!state->is_time && fabs(whole - value) > fabs(value) * SUM_ERROR) {
        Buffer shown = {.heap = encoder->heap};
        buffer_add_real(&shown, value);
        task_fail(heap_task(encoder->heap),
                  "prof_pprof: a stack has the value %s, but pprof holds only whole numbers; "
                  "give unit=ms if it is a time, or else scale or round() the values",
                  buffer_string(&shown));
    }
    return whole;
}

static void put_samples(Encoder *encoder, const StackList *list) {
    IdArray frames = {0};
    double magnitude = 0;
    for (size_t stack = 0; stack < list->nodes.count; stack++) {
        double value = whole_value(encoder, stack_list_value(list, stack));
        magnitude += fabs(value);
        if (magnitude >= PAST_INT64) {
            task_fail(heap_task(encoder->heap),
                      "prof_pprof: the values add up to more than pprof's 64 bits hold; check "
                      "unit=, or scale them down");
        }
        stack_list_frames(list, stack, &frames);
        for (size_t depth = frames.count; depth-- > 0;) {
            put_varint(&encoder->inner, frames.items[depth] + 1);
        }
        put_message(&encoder->message, PPROF_SAMPLE_LOCATION_ID, &encoder->inner);
        put_number(&encoder->message, PPROF_SAMPLE_VALUE, (uint64_t)(int64_t)value);
        put_message(&encoder->profile, PPROF_PROFILE_SAMPLE, &encoder->message);
    }
}

/* With no system name, pprof shows the name as it is, and does not shorten it as C++. */
static uint32_t function_id(Encoder *encoder, FrameText frame) {
    StringId name = string_index(encoder, frame.name);
    StringId file = string_index(encoder, frame.file);
    uint32_t *id = id_map_at(encoder->heap, &encoder->functions, id_pair(name, file));
    if (*id == NO_ID) {
        *id = (uint32_t)encoder->functions.entries.count;
        put_number(&encoder->message, PPROF_FUNCTION_ID, *id);
        put_number(&encoder->message, PPROF_FUNCTION_NAME, name);
        put_number(&encoder->message, PPROF_FUNCTION_FILENAME, file);
        put_message(&encoder->profile, PPROF_PROFILE_FUNCTION, &encoder->message);
    }
    return *id;
}

static void put_locations(Encoder *encoder, const StackList *list) {
    for (size_t i = 0; i < list->frames.count; i++) {
        FrameText frame = frame_text_split(list->frames.items[i]);
        put_number(&encoder->inner, PPROF_LINE_FUNCTION_ID, function_id(encoder, frame));
        if (frame.line != NO_LINE) {
            put_number(&encoder->inner, PPROF_LINE_LINE, (uint64_t)frame.line);
        }
        put_number(&encoder->message, PPROF_LOCATION_ID, i + 1);
        put_message(&encoder->message, PPROF_LOCATION_LINE, &encoder->inner);
        put_message(&encoder->profile, PPROF_PROFILE_LOCATION, &encoder->message);
        task_step(heap_task(encoder->heap));
    }
}

static void put_strings(Encoder *encoder) {
    for (StringId id = NO_STRING; id <= encoder->strings.texts.count; id++) {
        task_step(heap_task(encoder->heap));
        put_bytes(&encoder->profile, PPROF_PROFILE_STRING_TABLE,
                  strings_text(&encoder->strings, id));
    }
}

static void finish(void *state, Buffer *out) {
    const StackTree *tree = ((PprofRows *)state)->tree;
    Buffer empty = {.heap = tree->heap};
    Encoder encoder = {
        .state = state, .heap = tree->heap, .profile = empty, .message = empty, .inner = empty};
    StackList list = stack_list_new(tree);
    put_sample_type(&encoder);
    put_samples(&encoder, &list);
    put_locations(&encoder, &list);
    put_strings(&encoder);
    buffer_add_gzipped(out, buffer_text(&encoder.profile));
}

const Writer pprof_writer = {
    .name = "prof_pprof",
    .text_count = 1,
    .value_count = 1,
    .has_options = true,
    .is_binary = true,
    .begin = begin,
    .add = stack_tree_add_row,
    .finish = finish,
};
