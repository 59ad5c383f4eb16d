/* Builds one profile from messages, each of which has its own dictionary. */
#include <inttypes.h>

#include "base/json_write.h"
#include "base/number.h"
#include "base/word.h"
#include "formats/otlp/otlp.h"
#include "model/units.h"

typedef struct {
    StringId key;
    ProtoMessage value;
} OtlpAttribute;

typedef struct {
    StringId name;
    StringId unit;
} OtlpType;

typedef struct {
    Heap *heap;
    Profile *profile;
    bool is_old;
    IdMap metrics;       /* by name and unit */
    uint64_t first_time; /* times count from this, since a double would round them */
    double start;
    double end;

    /* Of the message. */
    ProtoPlace place;
    OtlpMessages tables[TABLE_COUNT];
    IdArray stacks;
    IdArray frame_starts; /* by location, in `location_frames`, where NO_ID ends each run */
    IdArray location_frames;

    /* Of the resource. */
    ARRAY(OtlpAttribute) attributes;
    Heap *resource_heap;
    StringTable attribute_lists;
    IdArray contexts; /* of those */
    IdMap stated_types;

    IdArray frames;
    IntegerArray values;
    RealArray times;
    Buffer indexes;
    Buffer text;
} OtlpReader;

static bool next_numbered(ProtoMessage *message, uint32_t number, ProtoField *field) {
    while (proto_next_field(message, field)) {
        if (field->number == number) {
            return true;
        }
    }
    return false;
}

static uint64_t number_in(ProtoMessage message, uint32_t number) {
    ProtoField field;
    return next_numbered(&message, number, &field) ? proto_unsigned(&field) : 0;
}

/* Empty if there is none. */
static ProtoMessage message_in(ProtoMessage message, uint32_t number) {
    ProtoField field;
    bool is_there = next_numbered(&message, number, &field);
    return is_there ? proto_message(&field) : (ProtoMessage){text_of(""), message.place};
}

static uint64_t take_fixed(ProtoMessage *run) {
    if (run->rest.len < WORD_SIZE) {
        proto_fail_malformed(run->place);
    }
    uint64_t value = word_at(run->rest.ptr);
    run->rest = text_from(run->rest, WORD_SIZE);
    return value;
}

static ProtoMessage entry(const OtlpReader *reader, uint32_t table, uint64_t index) {
    static const char *const NAMES[TABLE_COUNT] = {
        [TABLE_MAPPINGS] = "mapping",     [TABLE_LOCATIONS] = "location",
        [TABLE_FUNCTIONS] = "function",   [TABLE_STRINGS] = "string",
        [TABLE_ATTRIBUTES] = "attribute", [TABLE_STACKS] = "stack"};
    if (index < reader->tables[table].count) {
        return reader->tables[table].items[index];
    }
    if (index) {
        proto_fail(reader->place, "the dictionary has no %s %" PRIu64, NAMES[table], index);
    }
    return (ProtoMessage){text_of(""), reader->place};
}

static StringId string_in(const OtlpReader *reader, ProtoMessage message, uint32_t number) {
    Text text = entry(reader, TABLE_STRINGS, number_in(message, number)).rest;
    return profile_optional_string(reader->profile, text);
}

/* Stacks. */

static void add_frame(OtlpReader *reader, ProtoMessage location, ProtoMessage line,
                      bool is_inlined) {
    Profile *profile = reader->profile;
    ProtoMessage record = entry(reader, TABLE_FUNCTIONS, number_in(line, LINE_FUNCTION));
    StringId name = string_in(reader, record, FUNCTION_NAME);
    name = name ? name : string_in(reader, record, FUNCTION_SYSTEM_NAME);
    if (!name) {
        reader->text.len = 0;
        buffer_printf(&reader->text, "0x%" PRIx64, number_in(location, LOCATION_ADDRESS));
        name = profile_string(profile, buffer_text(&reader->text));
    }
    Function function = function_named(name);
    function.file = string_in(reader, record, FUNCTION_FILE);
    function.line = to_known_line((int64_t)number_in(record, FUNCTION_LINE));
    ProtoMessage mapping = entry(reader, TABLE_MAPPINGS, number_in(location, LOCATION_MAPPING));
    function.module = string_in(reader, mapping, MAPPING_FILE_NAME);
    Frame frame = {.function = profile_intern_function(profile, function),
                   .line = to_known_line((int64_t)number_in(line, LINE_NUMBER)),
                   .is_inlined = is_inlined};
    array_append(reader->heap, &reader->location_frames, profile_intern_frame(profile, frame));
}

static const FrameId *frames_of(OtlpReader *reader, uint64_t index) {
    ProtoMessage location = entry(reader, TABLE_LOCATIONS, index);
    uint32_t *start = &reader->frame_starts.items[index];
    if (*start == NO_ID) {
        *start = (uint32_t)reader->location_frames.count;
        ProtoMessage rest = location;
        ProtoField next;
        bool has_next = next_numbered(&rest, LOCATION_LINES, &next);
        do {
            ProtoMessage line = has_next ? proto_message(&next) : rest;
            has_next = next_numbered(&rest, LOCATION_LINES, &next);
            add_frame(reader, location, line, has_next);
        } while (has_next);
        array_append(reader->heap, &reader->location_frames, NO_ID);
    }
    return reader->location_frames.items + *start;
}

static StackId stack_of(OtlpReader *reader, uint64_t index) {
    ProtoMessage stack = entry(reader, TABLE_STACKS, index);
    if (reader->stacks.items[index] == NO_ID) {
        IdArray *frames = &reader->frames;
        frames->count = 0;
        for (ProtoField field; next_numbered(&stack, STACK_LOCATIONS, &field);) {
            ProtoMessage run = proto_varints(&field);
            for (uint64_t location; proto_next_varint(&run, &location);) {
                for (const FrameId *frame = frames_of(reader, location); *frame != NO_ID; frame++) {
                    array_append(reader->heap, frames, *frame);
                    task_step(reader->place.task);
                }
            }
        }
        reverse_frames(frames->items, frames->count);
        reader->stacks.items[index] =
            profile_intern_stack(reader->profile, EMPTY_STACK, frames->items, frames->count);
    }
    return reader->stacks.items[index];
}

/* Attributes. */

static Text text_of_value(const OtlpReader *reader, ProtoMessage value) {
    ProtoField field;
    if (!proto_next_field(&value, &field)) {
        return NO_TEXT;
    }
    if (field.number == ANY_STRING_INDEX) {
        return entry(reader, TABLE_STRINGS, proto_unsigned(&field)).rest;
    }
    return field.number == ANY_STRING ? proto_message(&field).rest : NO_TEXT;
}

static void put_scalar(OtlpReader *reader, ProtoMessage value) {
    Text text = text_of_value(reader, value);
    ProtoField field = {0};
    (void)proto_next_field(&value, &field);
    if (field.number == ANY_INTEGER) {
        buffer_add_integer(&reader->text, proto_signed(&field));
    } else if (field.number == ANY_BOOLEAN) {
        buffer_add_string(&reader->text, proto_unsigned(&field) ? "true" : "false");
    } else if (field.number == ANY_REAL) {
        uint64_t bits = take_fixed(&(ProtoMessage){field.bytes, field.place});
        double real;
        memcpy(&real, &bits, sizeof real);
        json_put_number(&reader->text, real);
    } else {
        json_put_string(&reader->text, text);
    }
}

static void put_value(OtlpReader *reader, ProtoMessage value) {
    ProtoMessage rest = value;
    ProtoField field;
    if (!next_numbered(&rest, ANY_LIST, &field)) {
        put_scalar(reader, value);
        return;
    }
    buffer_add_char(&reader->text, '[');
    rest = proto_message(&field);
    for (size_t i = 0; next_numbered(&rest, LIST_VALUES, &field); i++) {
        buffer_add_string(&reader->text, i ? "," : "");
        put_scalar(reader, proto_message(&field));
    }
    buffer_add_char(&reader->text, ']');
}

static bool take_id(const OtlpReader *reader, ProtoMessage value, int64_t *id) {
    ProtoMessage rest = value;
    ProtoField field;
    if (!next_numbered(&rest, ANY_INTEGER, &field)) {
        return parse_unsigned(text_of_value(reader, value), id);
    }
    *id = proto_signed(&field);
    return true;
}

static bool fills_column(const OtlpReader *reader, Text key, ProtoMessage value, Context *context) {
    if (text_is(key, "thread.name")) {
        context->thread = profile_optional_string(reader->profile, text_of_value(reader, value));
        return true;
    }
    return (text_is(key, "thread.id") && take_id(reader, value, &context->tid)) ||
           (text_is(key, "process.pid") && take_id(reader, value, &context->pid));
}

static bool key_is_before(const void *a, const void *b, const void *profile) {
    return text_compare(profile_text(profile, ((const OtlpAttribute *)a)->key),
                        profile_text(profile, ((const OtlpAttribute *)b)->key)) < 0;
}

/* A sample's attribute wins over its resource's of the same key. */
static ContextId new_context(OtlpReader *reader) {
    Profile *profile = reader->profile;
    Heap *heap = heap_child(reader->heap);
    ARRAY(OtlpAttribute) all = {0};
    for (size_t i = 0; i < reader->attributes.count; i++) {
        array_append(heap, &all, reader->attributes.items[i]);
    }
    ProtoMessage run = {buffer_text(&reader->indexes), reader->place};
    for (uint64_t index; proto_next_varint(&run, &index);) {
        ProtoMessage pair = entry(reader, TABLE_ATTRIBUTES, index);
        OtlpAttribute attribute = {string_in(reader, pair, PAIR_KEY), message_in(pair, PAIR_VALUE)};
        array_append(heap, &all, attribute);
    }
    array_sort(heap, &all, key_is_before, profile);
    Context context = {.pid = UNKNOWN, .tid = UNKNOWN};
    reader->text.len = 0;
    for (size_t i = 0; i < all.count; i++) {
        const OtlpAttribute *attribute = &all.items[i];
        Text key = profile_text(profile, attribute->key);
        bool is_last = i + 1 == all.count || attribute[1].key != attribute->key;
        if (key.len && is_last && !fills_column(reader, key, attribute->value, &context)) {
            json_put_key(&reader->text, key);
            put_value(reader, attribute->value);
        }
    }
    heap_release(heap);
    context.labels = profile_string(profile, json_end_object(&reader->text));
    return profile_intern_context(profile, context);
}

static ContextId context_of_indexes(OtlpReader *reader) {
    StringId list = strings_intern(reader->resource_heap, &reader->attribute_lists,
                                   buffer_text(&reader->indexes));
    if (list > reader->contexts.count) {
        array_append(reader->heap, &reader->contexts, new_context(reader));
    }
    return reader->contexts.items[list - 1];
}

/* Metrics and samples. */

static OtlpType type_in(const OtlpReader *reader, ProtoMessage profile, uint32_t number) {
    ProtoMessage type = message_in(profile, number);
    return (OtlpType){string_in(reader, type, TYPE_NAME), string_in(reader, type, TYPE_UNIT)};
}

static Metric *metric_of(OtlpReader *reader, OtlpType type) {
    Profile *profile = reader->profile;
    uint32_t *index = id_map_at(reader->heap, &reader->metrics, id_pair(type.name, type.unit));
    if (*index == NO_ID) {
        *index = (uint32_t)profile->metrics.count;
        Text name = type.name ? profile_text(profile, type.name) : text_of("value");
        Text unit = profile_text(profile, type.unit);
        bool is_count = text_is(name, "samples") && text_is(unit, "count");
        Metric *metric = profile_add_distinct_metric(profile, name, is_count ? name : unit);
        if (is_count) {
            metric->counting = COUNT_BY_PERIOD;
            metric->period = 1;
        }
    }
    return profile->metrics.items[*index];
}

static double note_time(OtlpReader *reader, uint64_t time) {
    reader->first_time = reader->first_time ? reader->first_time : time;
    double ticks = (double)(int64_t)(time - reader->first_time);
    reader->start = fmin(reader->start, ticks);
    reader->end = fmax(reader->end, ticks);
    return ticks;
}

/* Fills `values`, `times` and `indexes`. */
static void decode_sample(OtlpReader *reader, ProtoMessage sample) {
    reader->values.count = reader->times.count = reader->indexes.len = 0;
    for (ProtoField field; proto_next_field(&sample, &field);) {
        if (field.number == (reader->is_old ? OLD_SAMPLE_VALUES : SAMPLE_VALUES)) {
            ProtoMessage run = proto_varints(&field);
            for (uint64_t value; proto_next_varint(&run, &value);) {
                array_append(reader->heap, &reader->values, (int64_t)value);
            }
        } else if (field.number == (reader->is_old ? OLD_SAMPLE_ATTRIBUTES : SAMPLE_ATTRIBUTES)) {
            buffer_add(&reader->indexes, proto_varints(&field).rest);
        } else if (field.number == SAMPLE_TIMES) {
            for (ProtoMessage run = {field.bytes, field.place}; run.rest.len;) {
                array_append(reader->heap, &reader->times, note_time(reader, take_fixed(&run)));
            }
        }
    }
}

/* `timed` may be NULL; else it gets each value times `period`. */
static void add_samples(OtlpReader *reader, ProtoMessage sample, Metric *metric, Metric *timed,
                        double period) {
    Profile *profile = reader->profile;
    decode_sample(reader, sample);
    StackId stack = stack_of(reader, number_in(sample, SAMPLE_STACK));
    ContextId context = context_of_indexes(reader);
    size_t values = reader->values.count;
    bool has_times = reader->times.count && (!values || values == reader->times.count);
    double sum = 0;
    for (size_t i = 0; i < values; i++) {
        sum += (double)reader->values.items[i];
    }
    for (size_t i = 0; i < (has_times ? reader->times.count : 1); i++) {
        SampleId id = profile_add_sample(profile, stack);
        double value = sum;
        if (has_times) {
            value = values ? (double)reader->values.items[i] : 1;
            sample_set_time(profile, id, reader->times.items[i]);
        }
        sample_set_context(profile, id, context);
        metric_add_value(profile, metric, id, value);
        if (timed) {
            metric_add_value(profile, timed, id, value * period);
        }
        task_step(reader->place.task);
    }
}

static _Noreturn void fail_too_old(const OtlpReader *reader) {
    task_fail_at(reader->place.task, FAULT_ERROR, reader->place.offset,
                 "these OpenTelemetry profiles have no stack_table, so they are cut off or older "
                 "than OTLP 1.8; export them again with a newer collector");
}

static void read_profile(OtlpReader *reader, ProtoMessage message) {
    Profile *profile = reader->profile;
    ProtoMessage rest = message;
    ProtoField field;
    if (next_numbered(&rest, PROFILE_TIME, &field)) {
        if (field.type != PROTO_FIXED64) {
            fail_too_old(reader);
        }
        uint64_t time = take_fixed(&(ProtoMessage){field.bytes, field.place});
        if (time) {
            (void)note_time(reader, time);
            (void)note_time(reader, time + number_in(message, PROFILE_DURATION));
        }
    }
    OtlpType type = type_in(reader, message, PROFILE_TYPE);
    OtlpType period_type = type_in(reader, message, PROFILE_PERIOD_TYPE);
    double period = (double)(int64_t)number_in(message, PROFILE_PERIOD);
    Metric *metric = metric_of(reader, type);
    Metric *timed = NULL;
    /* A profile that came from pprof states the time too, which must not count twice. */
    if (text_is(profile_text(profile, type.name), "samples") && period > 0 && period_type.name &&
        text_is(profile_text(profile, period_type.unit), "nanoseconds") &&
        id_map_get(&reader->stated_types, period_type.name) == NO_ID) {
        timed = metric_of(reader, period_type);
        if (!timed->values.count) {
            timed->counting = COUNT_BY_METRIC;
            timed->count_metric = metric;
        }
    } else if (metric->counting == COUNT_BY_METRIC) {
        metric->counting = COUNT_UNKNOWN;
    }
    while (next_numbered(&message, PROFILE_SAMPLES, &field)) {
        add_samples(reader, proto_message(&field), metric, timed, period);
    }
}

static void note_type(OtlpReader *reader, ProtoMessage profile) {
    StringId name = type_in(reader, profile, PROFILE_TYPE).name;
    *id_map_at(reader->resource_heap, &reader->stated_types, name) = 0;
}

static void each_profile(OtlpReader *reader, ProtoMessage resources,
                         void (*visit)(OtlpReader *, ProtoMessage)) {
    for (ProtoField field; next_numbered(&resources, RESOURCES_SCOPES, &field);) {
        for (ProtoMessage scope = proto_message(&field);
             next_numbered(&scope, SCOPE_PROFILES, &field);) {
            visit(reader, proto_message(&field));
        }
    }
}

static void read_resources(OtlpReader *reader, ProtoMessage resources) {
    reader->resource_heap = heap_child(reader->heap);
    reader->attribute_lists = (StringTable){0};
    reader->stated_types = (IdMap){0};
    reader->attributes.count = reader->contexts.count = 0;
    ProtoMessage resource = message_in(resources, RESOURCES_RESOURCE);
    for (ProtoField field; next_numbered(&resource, RESOURCE_ATTRIBUTES, &field);) {
        ProtoMessage pair = proto_message(&field);
        StringId key = profile_optional_string(reader->profile, message_in(pair, PAIR_KEY).rest);
        OtlpAttribute attribute = {key ? key : string_in(reader, pair, PAIR_KEY_INDEX),
                                   message_in(pair, PAIR_VALUE)};
        array_append(reader->heap, &reader->attributes, attribute);
    }
    each_profile(reader, resources, note_type);
    each_profile(reader, resources, read_profile);
    heap_release(reader->resource_heap);
}

static void read_message(OtlpReader *reader, ProtoMessage message) {
    reader->place = message.place;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        reader->tables[i].count = 0;
    }
    ProtoMessage rest = message;
    ProtoField field;
    ProtoMessage dictionary = message_in(message, DATA_DICTIONARY);
    while (proto_next_field(&dictionary, &field)) {
        if (field.bytes.len > INPUT_RECORD_LIMIT) {
            proto_fail(field.place, "a protobuf field is longer than the limit of %d MiB",
                       INPUT_RECORD_LIMIT / MIB);
        }
        if (field.number < TABLE_COUNT) {
            array_append(reader->heap, &reader->tables[field.number], proto_message(&field));
        }
    }
    for (size_t count = 0; next_numbered(&rest, DATA_DICTIONARY, &field);) {
        if (count++) {
            proto_fail(message.place, "messages are joined without their lengths");
        }
    }
    reader->stacks.count = reader->frame_starts.count = reader->location_frames.count = 0;
    array_pad(reader->heap, &reader->stacks, reader->tables[TABLE_STACKS].count + 1, NO_ID);
    array_pad(reader->heap, &reader->frame_starts, reader->tables[TABLE_LOCATIONS].count + 1,
              NO_ID);
    while (next_numbered(&message, DATA_RESOURCES, &field)) {
        if (!reader->tables[TABLE_STACKS].count) {
            fail_too_old(reader);
        }
        read_resources(reader, proto_message(&field));
    }
}

Profile *otlp_add_profile(Reading *reading, const OtlpMessages *messages, bool is_old) {
    Heap *heap = reading->scratch;
    Profile *profile = reading_add_profile(reading, true);
    OtlpReader reader = {.heap = heap,
                         .profile = profile,
                         .is_old = is_old,
                         .indexes = {.heap = heap},
                         .text = {.heap = heap}};
    for (size_t i = 0; i < messages->count; i++) {
        read_message(&reader, messages->items[i]);
        task_step(reading->task);
    }
    if (!profile->metrics.count) {
        task_fail(reading->task, "this OpenTelemetry file has no profiles; export it again");
    }
    Metric *cpu = profile_find_metric(profile, text_of("cpu"));
    profile->default_metric = cpu ? cpu : profile->metrics.items[0];
    profile->clock = (Clock){reader.start, NANOSECONDS_PER_MS};
    if (reader.end > reader.start) {
        profile->duration = (reader.end - reader.start) / NANOSECONDS_PER_MS;
    }
    return profile;
}
