/* The run of records that files and pipes have in common, and the zstd stream inside it. */
#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/perf_data/perf_data.h"

enum {
    UNPACKED_BLOCK_SIZE = 128 * KIB,
    UPDATE_OF_NAME = 2,
};

/* All compressed records form one stream, and a record inside it can span two of them. */
struct PerfUnpacker {
    ZSTD_DStream *zstd;
    Buffer bytes; /* between blocks, the start of a record */
};

static void read_attributes(PerfData *data, const PerfRecord *record) {
    PerfFields start = {.rest = record->body};
    (void)take_u32(&start); /* the type */
    PerfFields fields = {.rest = record->body};
    Text attributes = take_bytes(&fields, take_u32(&start));
    perf_data_add_event(data, attributes, fields.rest);
}

static void read_event_update(PerfData *data, PerfFields *fields) {
    uint64_t kind = take_u64(fields);
    PerfAttributes *event = perf_data_event_with_id(data, take_u64(fields));
    if (event && kind == UPDATE_OF_NAME) {
        event->name = heap_text(data->heap, before_nul(fields->rest));
    }
}

static void read_record(PerfData *data, const PerfRecord *record) {
    PerfFields fields = {.rest = record->body};
    switch (record->type) {
    case RECORD_SAMPLE:
    case RECORD_DEFERRED_CHAIN:
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_KSYMBOL:
        perf_data_enqueue(data, record);
        break;
    case RECORD_END_OF_ROUND:
        perf_data_end_round(data);
        break;
    case RECORD_LOST:
        (void)take_u64(&fields); /* the event's id */
        data->lost_records += take_u64(&fields);
        break;
    case RECORD_LOST_SAMPLES:
        data->lost_samples += record->misc & MISC_LOST_TO_FILTER ? 0 : take_u64(&fields);
        break;
    case RECORD_ATTRIBUTES:
        read_attributes(data, record);
        break;
    case RECORD_EVENT_UPDATE:
        read_event_update(data, &fields);
        break;
    case RECORD_BUILD_ID:
        perf_data_read_build_id(data, record);
        break;
    case RECORD_FEATURE: {
        uint64_t feature = take_u64(&fields);
        perf_data_refuse_feature(data, feature);
        perf_data_read_feature(data, feature, fields.rest);
        break;
    }
    case RECORD_HARDWARE_TRACE:
        input_fail(data->input, "this holds a hardware trace, which only perf can decode; "
                                "convert it with: perf script > perf.txt");
    default:
        break;
    }
}

/* --- Compressed records --- */

static void free_unpacker(void *block) {
    (void)ZSTD_freeDStream(((PerfUnpacker *)block)->zstd);
}

static PerfUnpacker *unpacker_of(PerfData *data) {
    if (!data->unpacker) {
        data->unpacker = heap_resource(data->heap, sizeof *data->unpacker, free_unpacker);
        data->unpacker->bytes.heap = data->heap;
        data->unpacker->zstd = ZSTD_createDStream();
        if (!data->unpacker->zstd) {
            task_fail_memory(data->task);
        }
    }
    return data->unpacker;
}

/* False if a record is damaged. */
static bool read_unpacked(PerfData *data, Buffer *bytes) {
    Text rest = buffer_text(bytes);
    while (rest.len >= RECORD_HEADER_SIZE) {
        PerfRecord record = perf_record_at(rest.ptr);
        if (record.size < RECORD_HEADER_SIZE) {
            return false;
        }
        if (record.size > rest.len) {
            break;
        }
        read_record(data, &record);
        rest = text_from(rest, record.size);
    }
    memmove(bytes->data, rest.ptr, rest.len);
    bytes->len = rest.len;
    return true;
}

static bool read_compressed(PerfData *data, const PerfRecord *record) {
    PerfUnpacker *unpacker = unpacker_of(data);
    PerfFields fields = {.rest = record->body};
    Text packed =
        record->type == RECORD_COMPRESSED2 ? take_bytes(&fields, take_u64(&fields)) : fields.rest;
    ZSTD_inBuffer from = {packed.ptr, packed.len, 0};
    for (bool has_more = packed.len > 0; has_more;) {
        task_poll(data->task);
        Buffer *bytes = &unpacker->bytes;
        ZSTD_outBuffer to = {buffer_room(bytes, UNPACKED_BLOCK_SIZE), UNPACKED_BLOCK_SIZE, 0};
        size_t status = ZSTD_decompressStream(unpacker->zstd, &to, &from);
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) {
            task_fail_memory(data->task);
        }
        bytes->len += to.pos;
        if (ZSTD_isError(status) || !read_unpacked(data, bytes)) {
            return false;
        }
        has_more = from.pos < from.size || to.pos == to.size;
    }
    return !fields.is_short;
}

/* --- The run --- */

static bool lose_rest(PerfData *data, const char *cause) {
    profile_lose(data->profile, input_offset(data->input), "%s; the samples after it are missing",
                 cause);
    return false;
}

/* False, with a loss, if nothing more can be read. */
static bool read_next(PerfData *data, uint64_t room) {
    static const char CUT[] = "the recording is cut off";
    Input *input = data->input;
    if (!input_need(input, RECORD_HEADER_SIZE)) {
        return lose_rest(data, CUT);
    }
    size_t size = perf_record_at(input->pos).size;
    if (size < RECORD_HEADER_SIZE || size > room) {
        return lose_rest(data, "the size of a record is damaged");
    }
    if (!input_need(input, size)) {
        return lose_rest(data, CUT);
    }
    PerfRecord record = perf_record_at(input->pos);
    if (record.type != RECORD_COMPRESSED && record.type != RECORD_COMPRESSED2) {
        read_record(data, &record);
    } else if (!read_compressed(data, &record)) {
        return lose_rest(data, "a compressed record is damaged");
    }
    input->pos += size;
    if (record.type == RECORD_TRACING_DATA) {
        /* Its size does not count the data. */
        PerfFields fields = {.rest = record.body};
        return input_take(input, take_u32(&fields), NULL) || lose_rest(data, CUT);
    }
    return true;
}

bool perf_data_read_records(PerfData *data, uint64_t end) {
    Input *input = data->input;
    for (uint64_t at; (at = (uint64_t)input_offset(input)) < end;) {
        if (end == PERF_NO_END && !input_need(input, 1)) {
            break;
        }
        if (!read_next(data, end - at)) {
            return false;
        }
    }
    if (data->unpacker && data->unpacker->bytes.len) {
        (void)lose_rest(data, "the compressed data ends inside a record");
    }
    return true;
}

void perf_data_note_losses(PerfData *data) {
    /* Since Linux 6.0 perf tells of the same samples in both ways. */
    uint64_t lost =
        data->lost_records > data->lost_samples ? data->lost_records : data->lost_samples;
    if (lost) {
        profile_warn(data->profile, NO_POSITION,
                     "perf lost %" PRIu64 " samples or other records, so costs are too low; "
                     "record with a larger -m or a lower -F",
                     lost);
    }
}
