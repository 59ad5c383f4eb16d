/* Reads the fields of a profile.proto into its tables. */
#include "formats/pprof/pprof.h"

#include <inttypes.h>

enum {
    FIRST_ROOM = 256, /* records of each kind */
};

typedef struct {
    PprofFile *file;
    Buffer stack; /* of the sample being read, if its ids come in several fields */
    Buffer labels;
} PprofDecoder;

static void add_id(PprofFile *file, Numbering *ids, uint64_t id, size_t place, const char *kind,
                   ProtoPlace at) {
    if (id == 0) {
        proto_fail(at, "a %s has no id", kind);
    }
    if (numbering_get(ids, id) != NO_ID) {
        proto_fail(at, "two %ss have the id %" PRIu64, kind, id);
    }
    numbering_put(file->heap, ids, id, (uint32_t)place);
}

static PprofValueType read_value_type(ProtoMessage message) {
    PprofValueType type = {.offset = message.place.offset};
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_VALUE_TYPE_TYPE) {
            type.type = proto_unsigned(&field);
        } else if (field.number == PPROF_VALUE_TYPE_UNIT) {
            type.unit = proto_unsigned(&field);
        }
    }
    return type;
}

static void read_mapping(PprofFile *file, ProtoMessage message) {
    PprofMapping mapping = {.offset = message.place.offset};
    uint64_t id = 0;
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_MAPPING_ID) {
            id = proto_unsigned(&field);
        } else if (field.number == PPROF_MAPPING_START) {
            mapping.start = proto_unsigned(&field);
        } else if (field.number == PPROF_MAPPING_LIMIT) {
            mapping.limit = proto_unsigned(&field);
        } else if (field.number == PPROF_MAPPING_FILE_OFFSET) {
            mapping.file_offset = proto_unsigned(&field);
        } else if (field.number == PPROF_MAPPING_FILENAME) {
            mapping.file = proto_unsigned(&field);
        } else if (field.number == PPROF_MAPPING_BUILD_ID) {
            mapping.build_id = proto_unsigned(&field);
        }
    }
    add_id(file, &file->mapping_ids, id, file->mappings.count, "mapping", message.place);
    array_append(file->heap, &file->mappings, mapping);
}

static void read_function(PprofFile *file, ProtoMessage message) {
    PprofFunction function = {.offset = message.place.offset};
    uint64_t id = 0;
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_FUNCTION_ID) {
            id = proto_unsigned(&field);
        } else if (field.number == PPROF_FUNCTION_NAME) {
            function.name = proto_unsigned(&field);
        } else if (field.number == PPROF_FUNCTION_SYSTEM_NAME) {
            function.system_name = proto_unsigned(&field);
        } else if (field.number == PPROF_FUNCTION_FILENAME) {
            function.file = proto_unsigned(&field);
        } else if (field.number == PPROF_FUNCTION_START_LINE) {
            function.start_line = proto_signed(&field);
        }
    }
    add_id(file, &file->function_ids, id, file->functions.count, "function", message.place);
    array_append(file->heap, &file->functions, function);
}

static PprofLine read_line(ProtoMessage message) {
    PprofLine line = {0};
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_LINE_FUNCTION_ID) {
            line.function_id = proto_unsigned(&field);
        } else if (field.number == PPROF_LINE_LINE) {
            line.line = proto_signed(&field);
        }
    }
    return line;
}

static void read_location(PprofFile *file, ProtoMessage message) {
    PprofLocation location = {.first_line = (uint32_t)file->lines.count,
                              .offset = message.place.offset};
    uint64_t id = 0;
    for (ProtoField field; proto_next_field(&message, &field);) {
        if (field.number == PPROF_LOCATION_ID) {
            id = proto_unsigned(&field);
        } else if (field.number == PPROF_LOCATION_MAPPING_ID) {
            location.mapping_id = proto_unsigned(&field);
        } else if (field.number == PPROF_LOCATION_ADDRESS) {
            location.address = proto_unsigned(&field);
        } else if (field.number == PPROF_LOCATION_LINE) {
            array_append(file->heap, &file->lines, read_line(proto_message(&field)));
            location.line_count++;
        }
    }
    add_id(file, &file->location_ids, id, file->locations.count, "location", message.place);
    array_append(file->heap, &file->locations, location);
}

/* `count` is how many the sample has had so far. Returns the new number. */
static inline size_t read_values(PprofFile *file, ProtoMessage run, size_t count) {
    for (uint64_t value; proto_next_varint(&run, &value); count++) {
        /* A file with more is refused once its sample types are known. */
        if (count < MOST_METRICS) {
            array_pad(file->heap, &file->columns, count + 1, (RealArray){0});
            array_append(file->profile->heap, &file->columns.items[count], (double)(int64_t)value);
        }
    }
    return count;
}

static void check_value_count(PprofFile *file, size_t count, ProtoPlace place) {
    if (file->sample_count && count != file->values_per_sample) {
        proto_fail(place, "a sample has %zu values, and the one before it %zu", count,
                   file->values_per_sample);
    }
    file->values_per_sample = count;
}

/* `start` is in the buffer already, unless that is empty. */
static Text joined(Buffer *buffer, Text start, Text more) {
    if (buffer->len == 0) {
        buffer_add(buffer, start);
    }
    buffer_add(buffer, more);
    return buffer_text(buffer);
}

static void read_sample(PprofDecoder *decoder, ProtoMessage message) {
    PprofFile *file = decoder->file;
    size_t value_count = 0;
    Text stack = NO_TEXT;
    decoder->stack.len = 0;
    decoder->labels.len = 0;
    const char *start = message.rest.ptr;
    for (ProtoField field; proto_next_field(&message, &field); start = message.rest.ptr) {
        if (field.number == PPROF_SAMPLE_LOCATION_ID) {
            Text ids = proto_varints(&field).rest;
            stack = stack.len ? joined(&decoder->stack, stack, ids) : ids;
        } else if (field.number == PPROF_SAMPLE_VALUE) {
            value_count = read_values(file, proto_varints(&field), value_count);
        } else if (field.number == PPROF_SAMPLE_LABEL) {
            buffer_add(&decoder->labels, text_between(start, message.rest.ptr));
        }
    }
    check_value_count(file, value_count, message.place);
    pprof_set_stack(file, file->sample_count, stack, message.place.offset);
    pprof_add_run(file, &file->labels, file->sample_count, buffer_text(&decoder->labels),
                  message.place.offset);
    file->sample_count++;
}

static void read_string(PprofFile *file, ProtoMessage string) {
    if (file->strings.count == 0 && string.rest.len) {
        proto_fail(string.place, "the string table does not start with the empty string");
    }
    array_append(file->heap, &file->strings, profile_optional_string(file->profile, string.rest));
}

static void read_comments(PprofFile *file, ProtoMessage run) {
    for (PprofString comment; proto_next_varint(&run, &comment);) {
        array_append(file->heap, &file->comments, comment);
    }
}

/* Joined files are one valid message, but the second one's indexes mean the wrong strings. */
static void read_time(PprofFile *file, const ProtoField *field) {
    if (file->time_nanos) {
        task_fail_at(file->task, FAULT_ERROR, field->place.offset,
                     "a second profile is joined to the first; keep each in a file of its own");
    }
    file->time_nanos = proto_signed(field);
}

static void read_header_field(PprofFile *file, const ProtoField *field) {
    switch (field->number) {
    case PPROF_PROFILE_SAMPLE_TYPE:
        array_append(file->heap, &file->sample_types, read_value_type(proto_message(field)));
        break;
    case PPROF_PROFILE_DROP_FRAMES:
        file->drop_frames = proto_unsigned(field);
        break;
    case PPROF_PROFILE_KEEP_FRAMES:
        file->keep_frames = proto_unsigned(field);
        break;
    case PPROF_PROFILE_TIME_NANOS:
        read_time(file, field);
        break;
    case PPROF_PROFILE_DURATION_NANOS:
        file->duration_nanos = proto_signed(field);
        break;
    case PPROF_PROFILE_PERIOD_TYPE:
        file->period_type = read_value_type(proto_message(field));
        break;
    case PPROF_PROFILE_PERIOD:
        file->period = proto_signed(field);
        break;
    case PPROF_PROFILE_COMMENT:
        read_comments(file, proto_varints(field));
        break;
    case PPROF_PROFILE_DEFAULT_SAMPLE_TYPE:
        file->default_sample_type = proto_unsigned(field);
        break;
    case PPROF_PROFILE_DOC_URL:
        file->doc_url = proto_unsigned(field);
        break;
    default:
        break;
    }
}

static void read_field(PprofDecoder *decoder, const ProtoField *field) {
    switch (field->number) {
    case PPROF_PROFILE_SAMPLE:
        read_sample(decoder, proto_message(field));
        break;
    case PPROF_PROFILE_MAPPING:
        read_mapping(decoder->file, proto_message(field));
        break;
    case PPROF_PROFILE_LOCATION:
        read_location(decoder->file, proto_message(field));
        break;
    case PPROF_PROFILE_FUNCTION:
        read_function(decoder->file, proto_message(field));
        break;
    case PPROF_PROFILE_STRING_TABLE:
        read_string(decoder->file, proto_message(field));
        break;
    default:
        read_header_field(decoder->file, field);
    }
}

static void check_whole(const PprofFile *file, ProtoPlace end) {
    if (file->strings.count == 0) {
        proto_fail(end, "the profile ends without a string table");
    }
    if (file->sample_count && file->sample_types.count == 0) {
        proto_fail(end, "the profile has samples, but no sample types");
    }
    if (file->sample_count && file->values_per_sample != file->sample_types.count) {
        proto_fail(end, "the samples have %zu values, for %zu sample types",
                   file->values_per_sample, file->sample_types.count);
    }
}

/* Growing from nothing would take a small file as long as decoding it does. */
static void make_first_room(PprofFile *file) {
    Heap *heap = file->heap;
    array_reserve(heap, &file->strings, FIRST_ROOM);
    array_reserve(heap, &file->functions, FIRST_ROOM);
    array_reserve(heap, &file->locations, FIRST_ROOM);
    array_reserve(heap, &file->lines, FIRST_ROOM);
    array_reserve(heap, &file->function_ids.small, FIRST_ROOM);
    array_reserve(heap, &file->location_ids.small, FIRST_ROOM);
    array_reserve(heap, &file->leaf_runs.small, FIRST_ROOM);
    strings_reserve(file->runs_heap, &file->leaves.runs, FIRST_ROOM);
    strings_reserve(file->runs_heap, &file->callers.runs, FIRST_ROOM);
    strings_reserve(file->profile->heap, &file->profile->strings, FIRST_ROOM);
}

PprofFile *pprof_file_read(Reading *reading, Profile *profile) {
    Heap *heap = reading->scratch;
    PprofFile *file = HEAP_NEW(heap, PprofFile);
    file->task = reading->task;
    file->heap = heap;
    file->runs_heap = heap_child(heap);
    file->profile = profile;
    make_first_room(file);
    PprofDecoder decoder = {.file = file, .stack = {.heap = heap}, .labels = {.heap = heap}};
    ProtoField field;
    while (proto_read_field(reading->input, &field)) {
        read_field(&decoder, &field);
    }
    check_whole(file, field.place);
    pprof_settle_runs(file);
    hash_free(file->runs_heap, &file->callers.runs.index);
    hash_free(file->runs_heap, &file->labels.runs.index);
    return file;
}

StringId pprof_string(const PprofFile *file, PprofString index, int64_t offset) {
    if (index >= file->strings.count) {
        proto_fail((ProtoPlace){file->task, offset},
                   "string %" PRIu64 " is wanted, but the string table has only %zu", index,
                   file->strings.count);
    }
    return file->strings.items[index];
}

Text pprof_text(const PprofFile *file, PprofString index, int64_t offset) {
    return profile_text(file->profile, pprof_string(file, index, offset));
}
