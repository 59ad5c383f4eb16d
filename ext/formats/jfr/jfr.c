/* Reading a file chunk by chunk. Types and constants follow their users, so a chunk is held whole.
 */
#include "formats/jfr/jfr.h"

#include <limits.h>

#include "base/json_write.h"

enum {
    READ_VERSION = 2,
    NS_PER_MS = 1000 * 1000,
    NS_PER_SECOND = 1000 * NS_PER_MS,
    LARGEST_CHUNK_MIB = 4000, /* so that an offset has 32 bits */
    KNOWN_FLAGS = 0x3,        /* integers are compressed; the chunk is the JVM's last */
};

/* Offsets in a chunk's header, whose numbers are big-endian. */
enum {
    AT_MAJOR = 4,
    AT_MINOR = 6,
    AT_SIZE = 8,
    AT_CHECKPOINT = 16,
    AT_METADATA = 24,
    AT_START_NS = 32,
    AT_DURATION_NS = 40,
    AT_START_TICKS = 48,
    AT_TICKS_PER_SECOND = 56,
    AT_STATE = 64, /* 0 once the chunk is finished */
    AT_FLAGS = 67,
};

static const Text MAGIC = {"FLR\0", 4};

typedef struct {
    Reading *reading;
    Profile *profile;
    JfrSamples *samples;
    JfrSchema schema;
    Buffer bytes; /* of one chunk */
    size_t chunk_count;
    uint64_t first_start; /* ns since 1970 */
    double earliest;      /* ns after that */
    double latest;
} JfrFile;

static uint64_t big_endian(const char *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << CHAR_BIT | (uint8_t)bytes[i];
    }
    return value;
}

static uint64_t header_word(const char *header, size_t at) {
    return big_endian(header + at, sizeof(uint64_t));
}

/* True also of the first bytes of the magic number alone. */
static bool may_start_chunk(Text bytes) {
    return text_equal(text_head(bytes, MAGIC.len), text_head(MAGIC, bytes.len));
}

static void check_version(const Input *input) {
    unsigned major = (unsigned)big_endian(input->pos + AT_MAJOR, sizeof(uint16_t));
    unsigned minor = (unsigned)big_endian(input->pos + AT_MINOR, sizeof(uint16_t));
    if (major != READ_VERSION) {
        input_fail(input,
                   "this is version %u.%u of the Flight Recorder's format, and only version 2 is "
                   "read; record with OpenJDK 8u262, JDK 11 or a later one, or with async-profiler",
                   major, minor);
    }
    if ((uint8_t)input->pos[AT_FLAGS] & ~KNOWN_FLAGS) {
        input_fail(input, "a chunk has flags that are not known; it is damaged, or from a JDK that "
                          "is newer than this reader");
    }
}

/* Memory grows with the bytes that are there, and not with the size that is stated. */
static bool load_chunk(JfrFile *file, uint64_t size) {
    Input *input = file->reading->input;
    Buffer *bytes = &file->bytes;
    bytes->len = 0;
    while (bytes->len < size && input_need(input, 1)) {
        Text piece = text_head(input_window(input), (size_t)size - bytes->len);
        buffer_add(bytes, piece);
        input->pos += piece.len;
    }
    return bytes->len == size;
}

static void read_chunk(JfrFile *file, int64_t position) {
    const char *header = file->bytes.data;
    int64_t ticks_per_second = (int64_t)header_word(header, AT_TICKS_PER_SECOND);
    if (ticks_per_second <= 0) {
        task_fail_at(file->reading->task, FAULT_ERROR, position,
                     "a chunk's clock has no speed; the file is damaged");
    }
    if (file->chunk_count++ == 0) {
        file->first_start = header_word(header, AT_START_NS);
    }
    JfrChunk chunk = {
        .heap = heap_child(file->reading->scratch),
        .task = file->reading->task,
        .threads = file->reading->threads,
        .schema = &file->schema,
        .position = position,
        .bytes = (const uint8_t *)header,
        .size = file->bytes.len,
        .metadata_offset = header_word(header, AT_METADATA),
        .checkpoint_offset = header_word(header, AT_CHECKPOINT),
        .start = (double)(int64_t)(header_word(header, AT_START_NS) - file->first_start),
        .start_ticks = header_word(header, AT_START_TICKS),
        .ticks_per_ns = (double)ticks_per_second / NS_PER_SECOND,
    };
    double duration = (double)(int64_t)header_word(header, AT_DURATION_NS);
    file->earliest = fmin(file->earliest, chunk.start);
    file->latest = fmax(file->latest, chunk.start + duration);
    jfr_read_types(file->reading->scratch, &chunk);
    jfr_index_constants(&chunk);
    jfr_add_samples(file->samples, &chunk);
    heap_release(chunk.heap);
    if (header[AT_STATE]) {
        profile_warn(file->profile, position,
                     "the JVM had not finished this chunk; it is read up to its last flush");
    }
}

/* NULL if the chunk is read, else why the rest of the file is lost. */
static const char *read_next_chunk(JfrFile *file) {
    static const char cut[] = "the file is cut off in this chunk";
    Input *input = file->reading->input;
    int64_t position = input_offset(input);
    bool has_header = input_need(input, JFR_HEADER_SIZE);
    if (!may_start_chunk(input_window(input))) {
        return "what follows the last chunk is not a chunk";
    }
    if (!has_header) {
        return cut;
    }
    check_version(input);
    uint64_t size = header_word(input->pos, AT_SIZE);
    if (!header_word(input->pos, AT_METADATA) || !header_word(input->pos, AT_CHECKPOINT)) {
        return "the recorder did not finish this chunk";
    }
    if (size < JFR_HEADER_SIZE) {
        input_fail(input, "a chunk is smaller than its header; the file is damaged");
    }
    if (size > (uint64_t)LARGEST_CHUNK_MIB * MIB) {
        input_fail(input, "a chunk is larger than the limit of %d MiB; record smaller chunks",
                   LARGEST_CHUNK_MIB);
    }
    if (!load_chunk(file, size)) {
        return cut;
    }
    read_chunk(file, position);
    return NULL;
}

static void describe_recording(const JfrFile *file) {
    Profile *profile = file->profile;
    profile->clock = (Clock){.origin = file->earliest, .ticks_per_ms = NS_PER_MS};
    json_put_number_member(&profile->meta, "chunks", (double)file->chunk_count);
    if (file->chunk_count) {
        profile->duration = (file->latest - file->earliest) / NS_PER_MS;
        double start = (double)file->first_start + file->earliest;
        json_put_number_member(&profile->meta, "start_ms", floor(start / NS_PER_MS));
    }
}

static void read_jfr(Reading *reading) {
    Input *input = reading->input;
    if (!input_need(input, MAGIC.len) || !may_start_chunk(input_window(input))) {
        return;
    }
    JfrFile file = {
        .reading = reading,
        .profile = reading_add_profile(reading, true),
        .bytes = {.heap = reading->scratch},
    };
    file.samples = jfr_samples_new(reading->scratch, file.profile);
    while (input_need(input, 1)) {
        int64_t position = input_offset(input);
        const char *loss = read_next_chunk(&file);
        if (loss) {
            profile_lose(file.profile, position, "%s; the events from here on are left out", loss);
            break;
        }
    }
    jfr_finish_samples(file.samples);
    describe_recording(&file);
}

static Bid bid_jfr(const Probe *probe) {
    return strong_bid_if(text_equal(text_head(probe->head, MAGIC.len), MAGIC));
}

const Format jfr_format = {
    .name = "jfr",
    .description = "Java Flight Recorder files, from the JDK or async-profiler",
    .produced_by = "java -XX:StartFlightRecording=filename=app.jfr,settings=profile Main",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid_jfr,
    .read = read_jfr,
};
